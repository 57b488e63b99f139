"""Made-up tables that lost their units, title lines or station codes on the way."""

import numpy as np
import pytest

from supersite.connectors.formats.feeds import Destination
from supersite.connectors.read_options import ReadOptions
from tests.connectors.formats.test_evidence import clock, hourly

NO2_PER_PPB = 1.9125


BY_MASS = "10,20,35.3", "20,31,61.7", "5,12,19.7"
IN_STEPS = [round(n * NO2_PER_PPB, 2) for n in (1, 2, 3, 6, 9, 14)]


@pytest.mark.parametrize("spell", [str.lower, str.upper, " {} ".format])
@pytest.mark.parametrize(
    ("titles", "rows"),
    [("O3,NO2", ["61,32"] * 2), ("WS,Pressure", ["11,960"] * 2), ("NO,NO2,NOx", BY_MASS)],
)
def test_letter_case_and_blanks_change_nothing(read, spell, titles, rows):
    data = read(hourly(",".join(map(spell, titles.split(","))), *rows)).observations
    assert data.variables == tuple(titles.lower().split(","))
    np.testing.assert_array_equal(data.values, read(hourly(titles, *rows)).observations.values)


def test_our_other_spellings_are_in_ppb_where_the_numbers_are_usual(read):
    data = read(hourly("Ozone,NO2,PM2.5,Temperature", "30,12,9,20", "31,13,9,20")).observations
    assert data.variables == ("o3", "no2", "pm25", "temp")
    assert data.values[0].tolist() == [30, 12, 9, 20]


@pytest.mark.parametrize(
    ("text", "no2"),
    [
        (hourly("no2,pm25", "20,5", "21,5"), 20),
        (hourly("NO,NO2,NOx", *BY_MASS), 20 / NO2_PER_PPB),
        (hourly("NO2", *IN_STEPS), 1),
        (hourly("NO,NO2,NOx", *(f"{5 * n},20,{20 + 5 * n}" for n in range(8))), 20),
        (
            "time,parameter,value\n"
            + "".join(
                f"2021-02-13 0{hour}:00,{gas},{value}\n"
                for hour, row in enumerate(BY_MASS)
                for gas, value in zip(("NO", "NO2", "NOx"), row.split(","), strict=True)
            ),
            20 / NO2_PER_PPB,
        ),
    ],
)
def test_gases_are_read_in_the_unit_that_their_names_or_numbers_show(read, text, no2):
    reading = read(text)
    assert reading.observations.value("no2")[0] == pytest.approx(no2, rel=2e-3)
    assert "ppb" in reading.notes[0] or "ug/m3" in reading.notes[0]


@pytest.mark.parametrize("titles", ["Nitrogen_dioxide,PM10", "no2,PM2.5", "NO2,PM10,AQI"])
def test_gases_in_doubt_are_no_gases_and_the_rest_is_read(read, titles):
    text = hourly(titles, *(row + ",40" * ("AQI" in titles) for row in ("70,5", "71,6")))
    reading = read(text)
    assert reading.observations.variables[0] == "no2 (no unit)"
    assert reading.observations.values[:, 1].tolist() == [5, 6]
    assert "--gases-in" in reading.notes[0]
    with pytest.raises(ValueError, match="--gases-in"):
        read(text, kind="gases")


@pytest.mark.parametrize(
    ("unit", "row", "expected"),
    [
        ("ppb", "20,0.5", [20, 0.5]),
        ("ppb", "20,500", [20, 0.5]),
        ("ppm", "0.02,0.5", [20, 0.5]),
        ("ug/m3", "38.25,0.5822", [20, 0.5]),
        ("ug/m3", "38.25,582.2", [20, 0.5]),
    ],
)
def test_one_option_settles_every_gas(read, unit, row, expected):
    data = read(hourly("NO2,CO", row, row), gases_in=unit).observations
    assert data.variables == ("no2", "co")
    np.testing.assert_allclose(data.values[0], expected, rtol=1e-3)


def test_bare_black_carbon_is_told_by_its_size(read):
    for cell in (1.5, 1500):
        assert read(hourly("BC", cell, cell)).observations.value("bc_880")[0] == 1.5
    with pytest.raises(ValueError, match="BC states no unit"):
        read(hourly("BC", 60, 60), kind="photometer")
    data = read(hourly("BC,PM2.5", "60,200", "60,200")).observations
    assert data.variables == ("BC (ug/m3 or ng/m3)", "pm25")


def test_pressure_in_inches_of_mercury(read):
    for title in ("BP_inHg", "BP"):
        data = read(hourly(title, 29.92, 29.92)).observations
        assert data.value("pressure")[0] == pytest.approx(1013.2, abs=0.1)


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
    assert read(hourly("no", *cells)).observations.value("no").tolist() == cells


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


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("PM2.5 (ug/m3)", (5, 99999)),
        ("NO2 (ppb)", (5, -99)),
        ("Temperature", (5, -200)),
        ("WD", (5, 999)),
        ("WS (m/s)", (5, 99.9)),
    ],
)
def test_a_loggers_mark_for_a_gap_is_missing(read, title, cells):
    np.testing.assert_array_equal(read(hourly(title, *cells)).observations.values.T, [[5, np.nan]])


def test_noise_in_nanograms_is_no_mark(read):
    data = read(hourly("BC (ng/m3),Zn (ng/m3)", "-99,-99", "999,999")).observations
    assert np.isfinite(data.values).all()


def test_a_pressure_that_may_be_in_mmhg_is_left_alone(read):
    assert "pressure" not in read(hourly("BP", 755, 756)).observations.variables
    data = read(hourly("BP", 750, 756), units={"BP": "mmHg"}).observations
    assert data.value("pressure")[0] == pytest.approx(1000, abs=0.1)


@pytest.mark.parametrize("unit", ["Âµg/m3", "?g/m3", "\ufffdg/m3", "Micrograms per cubic meter"])
def test_micrograms_in_other_spellings(read, unit):
    data = read(hourly(f"NO2 ({unit})", 19.125, 19.125)).observations
    assert data.value("no2")[0] == pytest.approx(10, rel=1e-3)


def test_points_between_semicolons_may_group_thousands(read):
    text = "time;n_total\n2021-02-13 00:00;1.301\n2021-02-13 01:00;987\n"
    with pytest.raises(ValueError, match="decimals or thousands"):
        read(text)
    assert read(text, decimal=",").observations.values[:, 0].tolist() == [1301, 987]


def test_numbers_as_accountants_and_wide_keyboards_write_them(read):
    data = read(hourly("pm25", "(1.5)", "2.5-", "３.５")).observations
    assert data.values[:, 0].tolist() == [-1.5, -2.5, 3.5]


@pytest.mark.parametrize("titles", ["PM2.5 (ug/m3),PM25_flag", "pm25,Device Status", "pm25,Estado"])
def test_more_status_titles(read, titles):
    assert read(hourly(titles, "5,ok", "6,bad")).observations.invalid.tolist() == [[False], [True]]


def test_a_column_that_says_invalid(read):
    data = read(hourly("pm25,isinvalid", "5,0", "6,1")).observations
    assert data.invalid.tolist() == [[False], [True]]


def test_several_sensors_are_several_stations(read):
    reading = read(hourly("sensor_id,pm25", "a,1", "b,2", "a,3", "b,4"))
    assert {name: len(data) for name, data in reading.stations.items()} == {"a": 2, "b": 2}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (hourly("Value,Unit", "19.125,ug/m3", "19.125,ug/m3"), {}),
        (hourly("Value (ppm)", 0.01, 0.01), {}),
        (hourly("hill,vale", "19.125,1", "19.125,1"), {"gases_in": "ug/m3"}),
        ("All concentrations in ug/m3\n" + hourly("hill,vale", "19.125,1", "19.125,1"), {}),
    ],
)
def test_a_column_that_the_user_names_keeps_its_unit(read, tmp_path, text, options):
    target = Destination("gases", ReadOptions("gases", **options), tmp_path, "hill", "no2")
    feeds, _ = target.feeds(read(text, **options))
    assert feeds["hill"].value("no2")[0] == pytest.approx(10, rel=1e-3)


def test_other_spellings_beside_unknown_columns_leave_gases_in_doubt(read):
    text = hourly("Ozone,PM2.5,Solar", "28,54,200", "27,90,170")
    assert read(text).observations.variables[0] == "o3 (no unit)"


def test_a_long_table_that_lost_its_titles_is_refused(read):
    text = "".join(f"Hill,2021-02-13 0{n}:00,pm25,{n},ug/m3\n" for n in range(3))
    with pytest.raises(ValueError, match="column 3 names each row's pollutant"):
        read(text)
    columns = {"column 3": "parameter", "column 4": "value", "column 5": "unit"}
    assert read(text, columns=columns).observations.value("pm25").tolist() == [0, 1, 2]


def test_a_missing_value_in_a_table_without_titles_is_no_sodium(read):
    text = "2021-02-13 00:00,1,NA\n2021-02-13 01:00,2,5\n"
    assert read(text, columns={"column 2": "pm25"}).observations.values[1].tolist() == [2, 5]


@pytest.mark.parametrize(
    ("row", "read_as_ppb"),
    [("{}.5,30,8,40", True), ("{},30,2,40", True), ("{},30,8,40", False), ("{}.5,75,2,40", False)],
)
def test_a_long_record_at_the_levels_of_a_network_by_mass_is_in_doubt(read, row, read_as_ppb):
    text = hourly("no2,o3,so2,pm25", *(row.format(no2) for no2 in range(10, 34)))
    assert ("no2" in read(text).observations.variables) == read_as_ppb


@pytest.mark.parametrize(
    ("gases", "units", "notes", "ppb"),
    [
        ("NO2,O3", {}, 1, 24.055),
        ("NO2 (ug/m3),NOx", {}, 0, 24.055),
        ("NO2,O3", {"*": "ppb"}, 0, 46.006),
    ],
)
def test_gases_that_only_their_network_shows_to_be_by_mass_get_one_note(
    read, gases, units, notes, ppb
):
    row = "Pune,30,9,Good,46.006,50"
    reading = read(hourly(f"City,PM2.5,NH3,AQI_Bucket,{gases}", row, row), units=units)
    assert reading.observations.value("no2")[0] == pytest.approx(ppb)
    assert sum("converted from mass" in note for note in reading.notes) == notes
