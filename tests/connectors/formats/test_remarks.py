"""Made-up tables with title lines, foot notes, marks for gaps and columns that judge rows."""

import numpy as np
import pytest

from tests.connectors.formats.test_evidence import clock, hourly

TABLE = hourly("PM10", 5, 6, 7)


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("Hours are given in UTC", "13 00:00"),
        ("Zeitangaben in MESZ", "12 22:00"),
        ("Times: Eastern Standard Time", "13 05:00"),
        ("Time zone: Asia/Taipei", "12 16:00"),
        ("Time zone: CET/CEST", "12 23:00"),
        ("Die Zeit ist die Ortszeit", "12 23:00"),
        ("L'heure est locale", "12 23:00"),
        ("Download time 2021-03-01 10:00 UTC", "12 23:00"),
        ("Subtract one hour to get UTC", "12 23:00"),
        ("Times are local and not UTC", "12 23:00"),
        ("Hourly data of the site WEST", "12 23:00"),
        ("Stamps mark the end of each hour", "12 22:00"),
        ("The time is the middle of the interval", "12 22:30"),
        ("Report for the period ending 28 February", "12 23:00"),
        ("Filters were weighed at the end of sampling", "12 23:00"),
    ],
)
def test_a_line_moves_the_clock_only_if_it_tells_of_the_stamps(read, line, start):
    for text in (f"{line}\n{TABLE}", f"{TABLE}{line}\n"):
        assert clock(read(text, timezone="Europe/Rome").observations.start)[0] == f"2021-02-{start}"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("All values in ug/m3 except CO (mg/m3)", {"no2": 10.46, "co": 0.859}),
        ("All values in ug/m3 except CO", {"no2": 10.46, "co": 0.859}),
        ("Hourly means at the harbour (ug/m3)", {"no2": 10.46, "co": 0.859}),
        ("Gases in ppb, particles in ug/m3", {"no2": 20, "oc": 3}),
        ("Levoglucosan is given in ng/m3", {"oc": 3}),
        ("Detection limit in ng/m3", {"oc": 3}),
        ("The carbon (OC) is in ng/m3", {"oc": 0.003}),
    ],
)
def test_a_unit_holds_for_what_its_line_speaks_of(read, line, expected):
    data = read(f"{line}\n" + hourly("NO2,CO,OC,Levoglucosan", *["20,1,3,40"] * 3)).observations
    assert {name: data.value(name)[0] for name in expected} == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"Harbour campaign (mg/m3)\n{TABLE}", "speaks of mg/m3"),
        (f"24-hour running mean\n{TABLE}", "running mean"),
        ("Flag: 0 = good, 1 = door open\n" + hourly("PM10,Flag", "5,0", "6,1"), "unknown meaning"),
        (hourly("PM10,Pump status", "5,on", "6,fault"), "Pump status says 'fault'"),
        (hourly("PM10,N", "5,987", "6,1.013", "7,950"), "may be thousands"),
        ("Date;Time;PM10;PM2.5\n2021-02-13 01:00;9;5;\n2021-02-13 02:00;8;4;\n", "one cell"),
        (
            "time,lat,lon,PM10\n2021-02-13 01:00:01,40,3,5\n2021-02-13 01:00:02,45,9,6\n"
            "2021-02-13 01:00:03,51,1,7\n",
            "several places",
        ),
    ],
)
def test_what_stays_in_doubt_is_refused(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("line", "title", "cells", "missing"),
    [
        ("Missing values: -5", "temp", (3, -5, 4), [1]),
        ("Channel 2: no data", "PM10", (3, 2, 4), []),
        ("Flag: 0 = good, -1 = missing", "temp", (3, -1, 4), []),
        ("", "PM10", (3, 65535, 9999, 4), [1, 2]),
        ("", "NO2 (ppb)", (3, 9.9e37, 4), [1]),
        ("", "Pressure", (1001, 0, 999), [1]),
        ("", "Pressure", (99870, 99900, 99990), []),
        ("", "BC", (450, 999, 700), []),
        ("", "BC", (450, -99, 700), []),
        ("", "Radiation", (30, -99, 70), [1]),
        ("", "RSSI", (-80, -99, -70), []),
    ],
)
def test_only_marks_for_gaps_become_missing(read, line, title, cells, missing):
    values = read(f"{line}\n" + hourly(title, *cells)).observations.values
    assert np.flatnonzero(np.isnan(values[:, 0])).tolist() == missing


@pytest.mark.parametrize(
    ("line", "title", "cells", "invalid"),
    [
        ("Flag: 1 = valid, 2 = calibration", "Flag", (1, 2), [False, True]),
        ("", "Flag (1=good; 0=bad)", (1, 0), [False, True]),
        ("", "Excluded", ("no", "yes"), [False, True]),
        ("", "Calibration", (0, 1), [False, True]),
        ("", "Span", (1, 1), [False, False]),
        ("", "Manual QC result", ("pass", "fail"), [False, True]),
    ],
)
def test_columns_that_judge_rows(read, line, title, cells, invalid):
    text = f"{line}\n" + hourly(f"PM10,{title}", *(f"5,{cell}" for cell in cells))
    assert read(text).observations.invalid[:, 0].tolist() == invalid
