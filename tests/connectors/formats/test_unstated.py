"""Made-up tables that lost their units, title lines or station codes on the way."""

import numpy as np
import pytest

from tests.connectors.formats.test_evidence import clock, hourly

NO2_PER_PPB = 1.9125


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (hourly("NO,NO2,NOx", "10,20,35.3", "20,31,61.7", "5,12,19.7"), "1.53 times NO"),
        (hourly("no2", *(round(n * NO2_PER_PPB, 2) for n in (1, 2, 3, 6, 9, 14))), "steps of 1.91"),
    ],
)
def test_gases_whose_numbers_show_mass_are_refused_until_their_unit_is_given(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)
    assert not read(text, units={"*": "ug/m3", "co": "mg/m3"}).notes


def test_gases_that_may_be_in_ppb_are_read_so_and_that_is_said(read):
    reading = read(hourly("NO,NO2,NOx,O3", *(f"{5 * n},20,{20 + 5 * n},{2 * n}" for n in range(8))))
    assert reading.observations.value("no2")[0] == 20
    assert "taken as ppb" in reading.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        hourly("OC,PM10", "2,999", "999,30", "999,30"),
        hourly("parameter,value", "OC,2", "OC,999", "OC,999"),
    ],
)
def test_nines_that_air_cannot_hold_are_missing(read, text):
    data = read(text).observations
    np.testing.assert_array_equal(data.value("oc"), [2, np.nan, np.nan])
    assert "pm10" not in data.variables or data.value("pm10")[0] == 999


def test_clean_air_near_zero_shows_no_steps(read):
    cells = [n / 1000 for n in range(1, 9)]
    assert read(hourly("NO", *cells)).observations.value("no").tolist() == cells


def test_uk_air_without_title_lines_or_units(read):
    titles = "Nitrogen dioxide,PM10 particulate matter (Hourly measured)"
    data = read(hourly(titles, "19.125,7", "19.125,8")).observations
    assert data.value("no2")[0] == pytest.approx(10, rel=1e-3)
    assert clock(data.end)[0] == "2021-02-13 00:00"


def test_uk_air_statuses_of_weather(read):
    titles = "Wind Direction,Status,Wind Speed,Status"
    data = read(hourly(titles, "200,N deg,3,N ms-1", "210,S deg,4,N ms-1")).observations
    assert data.invalid.tolist() == [[False, False], [True, False]]


def test_indian_station_names_mean_gases_by_mass(read):
    rows = ['"Park, Pune - MPCB",NO2,19.125'] * 2
    data = read(hourly("station_name,parameter,value", *rows)).observations
    assert data.value("no2")[0] == pytest.approx(10, rel=1e-3)


def test_cnemc_with_renamed_stations(read):
    text = "date,hour,type,east,west\n20210213,9,NO2,19.125,5\n20210213,9,AQI,50,60\n"
    data = read(text).stations["east"]
    assert data.variables == ("no2",)
    assert data.values[0, 0] == pytest.approx(10, rel=1e-3)
    assert clock(data.end) == ["2021-02-13 01:00"]


def test_taiwans_index_is_no_status(read):
    text = (
        "sitename,county,aqi,pollutant,status,o3,o3_8hr,pm2.5,publishtime,pm2.5_avg\n"
        "甲,乙,60,二氧化氮,普通,30,20,12,2021/02/13 09:00:00,15\n"
    )
    data = read(text).observations
    assert (data.variables, data.values.tolist()) == (("o3", "pm25"), [[30, 12]])
    assert not data.invalid.any()


def test_diameters_in_metres(read):
    data = read(hourly("1e-08,2.0e-08,1.0000000000000001e-07", "1,2,3", "1,2,3")).observations
    assert data.variables == ("dndlogdp_10", "dndlogdp_20", "dndlogdp_100")


def test_campbell_in_us_units(read):
    text = (
        "TOA5,site\nTIMESTAMP,AirTF_Avg,WS_Avg\nTS,Deg F,miles/hour\n,Avg,Avg\n"
        "2021-02-13 01:00:00,50,10\n2021-02-13 02:00:00,50,10\n"
    )
    data = read(text).observations
    assert data.variables == ("temp", "ws")
    np.testing.assert_allclose(data.values[0], [10, 4.4704])
