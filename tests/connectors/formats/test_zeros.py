"""Zeros that stand for gaps, and zeros that were measured."""

import numpy as np
import pytest

from tests.connectors.formats.test_evidence import hourly


def as_long(titles, *rows):
    return "time,parameter,value\n" + "".join(
        f"2021-02-13 {hour:02d}:00,{title},{cell}\n"
        for hour, row in enumerate(rows)
        for title, cell in zip(titles.split(","), row.split(","), strict=True)
    )


@pytest.mark.parametrize("title", ["Pressure (hPa)", "P", "sample_pressure", "Barometer"])
def test_a_pressure_of_zero_is_missing(read, title):
    data = read(hourly(f"temp,{title}", "3,1001", "0,0", "3,1002")).observations
    np.testing.assert_array_equal(data.masked().values, [[3, 1001], [0, np.nan], [3, 1002]])


@pytest.mark.parametrize("table", [hourly, as_long])
@pytest.mark.parametrize(
    ("titles", "usual"),
    [("PM2.5,PM10", "21,40"), ("OC,EC", "3.1,0.6"), ("so4,no3,nh4", "3,2,1"),
     ("Temp (F),RH,ws,rain", "50,61,2,0"), ("Fe,Zn,As", "0.4,0.03,0"), ("pm25,rh", "12,70")],
)  # fmt: skip
def test_rows_of_zeros_are_invalid(read, table, titles, usual):
    zeros = ",".join("0" for _ in usual.split(","))
    invalid = read(table(titles, zeros, usual, zeros, zeros, usual)).observations.invalid
    assert (invalid.T == [True, False, True, True, False]).all()


def test_pollutants_fail_while_the_weather_and_the_flow_go_on(read):
    text = hourly("pm25,pm10,temp,rain,Flow", "21,40,3,0,5", "0,0,4,0,5", "25,44,5,1,5")
    assert np.argwhere(read(text).observations.invalid).tolist() == [[1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("titles", "rows"),
    [("pm25", "20 0 20"), ("pm25,rain", "20,1 0,0 20,2"), ("pm25,pm10", "0,0 0,0"),
     ("pm1,pm25,pm10", "9,12,20 1,2,3 0,0,0 0,1,1"), ("no,so2", "8,0 0,0 9,4 0,5"),
     ("temp,dew_point,ws,wd,rain", "4,3,2,90,1 0,0,0,0,0 3,2,1,80,1"),
     ("As,Cd", "0.002,0.001 0,0 0.003,0.001"), ("cars,buses", "90,7 0,0 80,9"),
     ("dndlogdp_5000,dndlogdp_8000", "2,1 0,0 3,1"), ("Fe,P", "0.4,0.02 0.3,0 0.4,0.01"),
     ("pm25,Filter pressure", "9,40 8,0 9,41")],
)  # fmt: skip
def test_true_zeros_stay(read, titles, rows):
    data = read(hourly(titles, *rows.split())).observations.masked()
    assert data.values.tolist() == [list(map(float, row.split(","))) for row in rows.split()]


def test_each_station_is_held_against_its_own_rows(read):
    rows = {"town": ("30,50", "0,0", "32,55"), "peak": ("1,2", "0,0", "1,1")}
    text = "time,station,pm25,pm10\n" + "".join(
        f"2021-02-13 0{n}:00,{name},{rows[name][n]}\n" for n in range(3) for name in rows
    )
    assert [data.invalid.sum() for data in map(read(text).stations.get, rows)] == [2, 0]


def test_a_scan_with_no_particle_between_full_ones_is_invalid(read):
    scans = ("900 700 0 800", "0 0 0 0", "950 0 750 850")
    text = "0 0 1e-8 2e-8 4e-8\n" + "".join(f"101.{n} {scan}\n" for n, scan in enumerate(scans))
    invalid = read(text, "dm180411.sum").observations.invalid
    assert (invalid.T == [False, True, False]).all()
