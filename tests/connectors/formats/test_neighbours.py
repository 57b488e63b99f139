"""Temperatures and elements that state no unit, held against the rest of their table."""

import pytest

from tests.connectors.formats.test_evidence import hourly
from tests.connectors.formats.test_zeros import as_long

pytestmark = pytest.mark.parametrize("table", [hourly, as_long])


@pytest.mark.parametrize(
    ("titles", "row"),
    [("temp,Dew Point (F)", "41,30"), ("Temperature,Wind Chill (°F)", "41,35"),
     ("temp,dew_point,rh", "41,23,48"), ("temp,Dew Point (C),rh", "41,-5,48"),
     ("temp,ws (mph),BP", "41,5,29.9"), ("temp,Gust_mph,Rain (in)", "41,9,0.1"),
     ("temp,Pressure (inHg),rain (inches)", "41,29.9,0")],
)  # fmt: skip
def test_a_cold_day_in_fahrenheit_is_converted(read, table, titles, row):
    assert read(table(titles, row, row)).observations.value("temp") == pytest.approx([5, 5])


def test_deep_frost_in_both_units_stays_in_celsius(read, table):
    data = read(table("temp,Outdoor temp 2 (F)", "-25,-13", "-25,-13")).observations
    assert data.value("temp").tolist() == [-25, -25]


def test_a_dew_point_follows_the_temperature(read, table):
    data = read(table("Temp (F),Dew Point", "77,41", "77,41")).observations
    assert data.value("dew_point") == pytest.approx([5, 5])


@pytest.mark.parametrize(
    ("titles", "row"),
    [("temp,rh,ws", "20,50,3"), ("temp,ws (mph),Pressure", "20,5,1012"),
     ("temp,Feels like (F)", "20,68"), ("temp,Dew Point (F)", "20,50"),
     ("temp,ws (m/s),Pressure (inHg)", "20,5,29.9"), ("temp,RH_in,PM_F", "20,40,3"),
     ("temp,dew_point,rh,ws (mph),BP", "20,10,52,5,29.9")],
)  # fmt: skip
def test_celsius_stays_beside_other_units(read, table, titles, row):
    assert read(table(titles, row, row)).observations.value("temp").tolist() == [20, 20]


@pytest.mark.parametrize(
    ("titles", "rows"),
    [("temp,ws (mph)", "41,5 41,6"), ("temp,Shelter temp (F)", "41,70 41,70"),
     ("temp", "41 35 63"), ("temp,ws (knots),BP", "41,5,29.9 41,5,29.9"),
     ("temp,ws (mph),Pressure", "41,5,1012 41,5,1012")],
)  # fmt: skip
def test_one_sign_of_fahrenheit_leaves_the_temperature_in_doubt(read, table, titles, rows):
    text = table(titles, *rows.split())
    reading = read(text)
    assert "temp" not in reading.observations.variables
    assert "degC or degF, so is not temp until `units` says" in " ".join(reading.notes)
    assert read(text, units={"temp": "degF"}).observations.value("temp")[0] == pytest.approx(5)


@pytest.mark.parametrize(
    ("titles", "row", "cause"),
    [("Fe,Ca,K,PM10", "25,20,18,12", "add up"), ("Zn,Pb,PM2.5", "1.8,1.1,6", "add up"),
     ("Ni,V,Pb", "0.8,0.9,1.5", "so much Ni, V"), ("Fe,Zn", "55,1.5", "so much Fe"),
     ("Se,PM10", "0.3,20", "so much Se")],
)  # fmt: skip
def test_low_nanograms_are_refused_until_their_unit_is_given(read, table, titles, row, cause):
    text, elements = table(titles, row, row), [t for t in titles.split(",") if "PM" not in t]
    with pytest.raises(ValueError, match=f'{cause}.*"{elements[-1]}" = "ng/m3"'):
        read(text)
    data = read(text, units=dict.fromkeys(elements, "ng/m3")).observations
    assert data.value(elements[0])[0] == pytest.approx(float(row.split(",")[0]) / 1000)


@pytest.mark.parametrize(
    ("titles", "row"),
    [("Fe,Si,Al,Ti,PM10", "45,90,40,1.9,900"), ("Fe,Si,Ca,Al,PM2.5", "2,8,4,3,14"),
     ("Fe,Zn,Pb,Cl,Cu,Ni", "1.5,0.9,0.6,15,0.2,0.02"), ("Fe,Zn,PM10 (mg/m3)", "0.4,0.05,0.02"),
     ("Fe,K,Sr,Ba,PM2.5", "1,45,0.9,1.8,400")],
)  # fmt: skip
def test_dust_storms_and_foul_air_in_micrograms_are_read(read, table, titles, row):
    assert read(table(titles, row, row)).observations.value("Fe")[0] == float(row.split(",")[0])
