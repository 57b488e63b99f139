"""Made-up tables in other languages, with several rows of titles, or from sensors' services."""

from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest

from supersite.connectors.formats.parsing.clocks import stamps
from tests.connectors.formats.test_evidence import clock, hourly


@pytest.mark.parametrize("title", ["Stazione", "id_estacion", "Kod stacji", "測定局コード", "sn"])
def test_stations_under_other_titles_stay_apart(read, title):
    stations = read(hourly(f"{title},PM10", "a,1", "a,2", "b,3")).stations
    assert {name: len(data) for name, data in stations.items()} == {"a": 2, "b": 1}


def test_blocks_of_rows_that_cover_the_same_time_are_not_merged(read):
    rows = (f"2021-02-13 0{n}:{m}0,{name},5\n" for m, name in enumerate("ab") for n in range(3))
    text = "time,Owner,PM10\n" + "".join(rows)
    with pytest.raises(ValueError, match="each Owner go over the same times"):
        read(text)
    assert len(read(text, columns={"Owner": "station"}).stations) == 2


def test_a_column_of_words_is_no_stations_values(read):
    with pytest.raises(ValueError, match="which of Town hall, Level holds the value"):
        read(hourly("pollutant,Town hall,Level", "PM10,east,4", "PM10,east,5"))


def test_pollutants_whose_highest_is_the_index_are_indices(read):
    with pytest.raises(ValueError, match="index values"):
        read(hourly("pm25,pm10,o3,AQI", "70,40,20,70", "30,20,55,55"))
    assert "pm25" in read(hourly("pm25,pm10,o3,AQI", *["70,40,20,158"] * 2)).observations.variables


@pytest.mark.parametrize(
    "head", [",mg/m3,ng/m3\ntime,PM10,OC", "time,PM10,OC\n,Avg,Avg\n,mg/m3,ng/m3"]
)
def test_units_among_further_rows_of_titles(read, head):
    text = hourly("", *["0.3,20"] * 6).replace("time,", head)
    assert read(text).observations.values[0].tolist() == pytest.approx([300, 0.02])


def test_a_row_of_minus_ones_is_a_gap_but_frost_is_not(read):
    rows = "4,5,6", "-1,-1,-1", "0,0,0"
    assert np.isnan(read(hourly("pm1,pm25,pm10", *rows)).observations.values[1]).all()
    assert read(hourly("temp,T2,T3", *rows)).observations.values[1].tolist() == [-1] * 3


def test_no2_that_may_be_in_ppm_is_not_taken_as_ppb(read):
    assert "no2" not in read(hourly("no2,pm25", "0.02,5", "0.03,6")).observations.variables


def test_stamps_that_begin_as_ends_do(read):
    text = "time,PM10\n" + "".join(f"2021-02-13 0{n}:00,5\n" for n in (1, 2, 3))
    assert "one step after midnight" in read(text).notes[0]
    ranged = read(f"Period: 13/02/2021 01:00-14/02/2021 00:00\n{text}")
    assert clock(ranged.observations.start)[0] == "2021-02-13 00:00"


@pytest.mark.parametrize(
    ("text", "station", "start"),
    [
        (
            "sensor_id;sensor_type;location;lat;lon;timestamp;P1;P2\n"
            "7;SDS011;3;1.5;2.5;2021-02-13T05:00:00;9;4\n7;SDS011;3;1.5;2.5;2021-02-13T05:02:00;9;4\n",
            "7", "05:00",
        ),
        (
            "latitude,longitude,elevation,utc_offset_seconds,timezone\n1.5,2.5,9,7200,Europe/Rome\n\n"
            "time,pm10 (μg/m³)\n2021-02-13T05:00,9\n2021-02-13T06:00,9\n",
            "", "03:00",
        ),
        (
            ",AA:PM10,BB:PM10\n,Aa,Bb\n,AA,BB\n,PM 10,PM 10\n,PM10,PM10\n,microg/m3,microg/m3\n"
            "2021-02-13 05:00:00Z,1,9\n2021-02-13 06:00:00Z,2,8\n",
            "bb", "04:00",
        ),
        (
            "timestamp_local,timestamp,pm10\n2021-02-13T00:00:00Z,2021-02-13T05:00:00Z,9\n"
            "2021-02-13T00:01:00Z,2021-02-13T05:01:00Z,9\n",
            "", "05:00",
        ),
    ],
)  # fmt: skip
def test_services_with_a_clock_of_their_own(read, text, station, start):
    data = read(text, timezone="Asia/Taipei").stations[station]
    assert (clock(data.start)[0], data.value("pm10")[0]) == (f"2021-02-13 {start}", 9)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a", hourly("id,PM10", *["1,5", "2,6"] * 3), "each id go over the same times"),
        ("a", hourly("statistic,PM10", "max,5", "max,6"), "no means"),
        ("a", hourly("pm25,pm10", *["150,60"] * 5), "far over PM10"),
        ("a", hourly("PM10,NO2,Temp", "0,0.2,1", "0.5,1,0", "1,0,0.4"), "scaled"),
        ("a", hourly("PM10,NO2,Temp", "-1,0.2,1", "0.1,1,-1", "2,-1,0.4"), "scaled"),
        ("a", hourly("PM10,F_PM10", "5,V", "6,K"), "F_PM10 has codes of unknown meaning: K"),
        ("carbon_ngm3.csv", hourly("OC", 90, 80), "speaks of ngm3"),
        ("daily_max.csv", hourly("PM10", 90, 80), "daily max"),
    ],
)
def test_tables_that_are_not_what_their_titles_say(read, name, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, name)


def test_a_sites_code_is_no_status(read):
    assert list(read(hourly("Site,Site code,PM10", "a,AB1,5", "a,AB1,6")).stations) == ["a"]


def test_ions_of_rain_water_are_not_taken_for_airs(read):
    assert "so4" not in read(hourly("pH,Cond.,SO4", "5,12,1", "5,13,2")).observations.variables


def test_comments_that_rule_a_row_out(read):
    text = hourly("PM10,Comment", "5,no malfunction", "6,pump malfunction", "7,do not use")
    assert read(text).observations.invalid[:, 0].tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("name", "text", "start", "minutes"),
    [
        ("a_UTC.csv", hourly("PM10", 5, 6), "13 00:00", 60),
        ("a_1200_UTC.csv", hourly("PM10", 5, 6), "12 16:00", 60),
        ("a", "date,hour_utc,PM10\n2021-02-13,0,5\n2021-02-13,1,5\n", "13 00:00", 60),
        ("a", hourly("Averaging time,PM10", "10 min,5", "10 min,6"), "12 16:00", 10),
        ("a", "time,PM10\n13.2.2021 1:00 p. m.,5\n13.2.2021 2:00 p. m.,5\n", "13 05:00", 60),
        ("a", "t,PM10\n" + "".join(f"2021-02-1{n} 00:00,5\n" for n in "369"), "12 16:00", 1440),
    ],
)
def test_further_signs_of_a_samples_time(read, name, text, start, minutes):
    data = read(text, name, timezone="Asia/Taipei").observations
    assert clock(data.start)[0] == f"2021-02-{start}"
    assert data.end[0] - data.start[0] == minutes * 60_000_000


def test_titles_that_programs_have_reworked(read):
    data = read(hourly("OC..ng.m3.,PM10 in mg/m3,PM2.5mean", *["200,0.02,9"] * 2)).observations
    assert [data.value(name)[0] for name in ("oc", "pm10", "pm25")] == pytest.approx([0.2, 20, 9])


def test_whole_diameters_among_bins(read):
    data = read(hourly("Bin0.66,Bin1,Bin1.3", *["3,2,1"] * 2), kind="opc").observations
    assert data.value("dndlogdp_1000")[0] == 2


@pytest.mark.parametrize(
    ("head", "rows"),
    [
        ("site,sensor_id,PM10", ["a,1,5", "a,2,6"]),
        ("device,parameter,value", ["a,PM10,5", "b,PM10,6"]),
    ],
)
def test_sensors_that_take_turns_at_one_site_are_not_merged(read, head, rows):
    with pytest.raises(ValueError, match="go over the same times"):
        read(hourly(head, *rows * 3))


def test_each_pollutant_may_have_its_own_device(read):
    text = hourly("device,parameter,value", *["a,PM10,5", "b,PM2.5,4"] * 3)
    assert read(text).observations.variables == ("pm10", "pm25")


def test_a_year_and_a_month_stand_for_that_month(read):
    data = read("year,month,PM10\n2020,12,5\n2021,2,6\n").observations
    assert clock(data.end) == ["2021-01-01 00:00", "2021-03-01 00:00"]


def test_habit_does_not_put_a_table_in_the_future(read, monkeypatch):
    monkeypatch.setattr(stamps, "date", SimpleNamespace(today=lambda: date(2025, 1, 1)))
    text = "time,PM10\n21.12.31 02:00,5\n21.12.31 03:00,5\n"
    with pytest.raises(ValueError, match="year first or last"):
        read(text)


def test_ammonia_beside_mixing_ratios_has_its_unit_named(read):
    assert "NH3 states no unit" in read(hourly("no2,nh3", "9,2", "8,3")).notes[0]
