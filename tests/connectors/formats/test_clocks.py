"""Summer time and durations, against pandas."""

from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from supersite.connectors.formats.parsing.clocks.durations import duration
from supersite.connectors.formats.parsing.clocks.summer_time import both_passes


# Negative summer time, a summer of one week, a step of half an hour, and a day that was skipped.
@pytest.mark.parametrize(
    "zone", ["Europe/Dublin", "America/Boa_Vista", "Australia/Lord_Howe", "Pacific/Apia"]
)
def test_both_passes_are_those_of_pandas(zone):
    years = [np.arange(f"{y}", f"{y + 1}", 30, "M8[m]").astype("M8[us]") for y in (2011, 2000)]
    wall = np.concatenate([*years, years[0] - np.timedelta64(1, "us")])
    stamps, where = pd.DatetimeIndex(wall), ZoneInfo(zone)
    both = [stamps.tz_localize(where, np.full(len(wall), s), "NaT").asi8 for s in (True, False)]
    np.testing.assert_array_equal(both_passes(wall.view(np.int64), where), np.sort(both, axis=0))


@pytest.mark.parametrize(
    "text", ["2s", "100ms", "0.5 s", "30 minutes", "1h30min", "1 day", "1 days 02:00:30", "1W"]
)
def test_a_duration_is_that_of_pandas(text):
    assert duration(text) == pd.Timedelta(text).value // 1000


@pytest.mark.parametrize(
    "text", ["", "30", "0s", "-1h", "1:30", "1 month", "99999999d", "1h or so"]
)
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(ValueError, match="not a duration"):
        duration(text)


def _edges(reading):
    data = reading.observations
    return [
        str(time.view("M8[us]"))[5:16]
        for pair in zip(data.start, data.end, strict=True)
        for time in pair
    ]


@pytest.mark.parametrize(
    "titles",
    ["Date/Time,Date/time end", "Start (Local time),Stop (Local time)", "Pump on,Pump off"],
)
def test_a_second_clock_bounds_the_samples(read, titles):
    rows = "2012-01-09 12:00,2012-01-10 09:00,1\n2012-01-16 15:00,2012-01-18 12:00,2\n"
    assert _edges(read(f"{titles},so4\n{rows}")) == [
        "01-09T12:00", "01-10T09:00", "01-16T15:00", "01-18T12:00",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("title", "later", "end"),
    [("Ritiro", "10 10:00", "10T10:00"), ("Received", "09 12:01", "10T12:00"),
     ("Weighed", "25 08:00", "10T12:00")],
)  # fmt: skip
def test_a_clock_of_unknown_title_is_the_end_only_if_it_fills_the_gap(read, title, later, end):
    following = f"{int(later[:2]) + 1}{later[2:]}"
    rows = f"2012-01-09 12:00,2012-01-{later},1\n2012-01-10 12:00,2012-01-{following},2\n"
    assert _edges(read(f"time,{title},so4\n{rows}"))[1] == f"01-{end}"


@pytest.mark.parametrize("day", ["01", "02"])
def test_the_hour_before_midnight_may_bear_either_date(read, day):
    rows = f"2025-09-{day},23:00 - 0:00,7\n2025-09-02,0:00 - 1:00,20\n2025-09-02,1:00 - 2:00,9\n"
    assert _edges(read(f"Date,Time,pm25\n{rows}"))[:2] == ["09-01T23:00", "09-02T00:00"]


def test_the_last_days_of_months_are_those_months(read):
    reading = read("date,pm25\n2007-01-31,3\n2007-02-28,4\n2007-03-31,5\n")
    assert _edges(reading)[:4] == ["01-01T00:00", "02-01T00:00", "02-01T00:00", "03-01T00:00"]


def test_microseconds_are_no_status_of_a_maap(read):
    rows = "2008-07-25 01:00:00.028800,136.1,1\n2008-07-25 01:59:59.971200,136.5,2\n"
    assert read(f"Datetime,a,b\n{rows}").observations.variables == ("a", "b")


@pytest.mark.parametrize(
    ("titles", "one", "other", "edges"),
    [("Start,Duration (h)", "2020-01-13 09:00,24", "2020-01-16 09:00,12", "13T09:00 14T09:00"),
     ("Date on,Time on,Date off,Time off", "13/01/2020,09:00,14/01/2020,10:00",
      "16/01/2020,09:00,17/01/2020,10:00", "13T09:00 14T10:00"),
     ("Date de fin", "2020-01-13 05:00", "2020-01-13 06:00", "13T04:00 13T05:00"),
     ("Endzeit", "2020-01-13 05:00", "2020-01-13 06:00", "13T04:00 13T05:00"),
     ("Mid time", "2020-01-13 00:30", "2020-01-13 01:30", "13T00:00 13T01:00"),
     ("Start,End", "2020-01-13,2020-01-19", "2020-01-20,2020-01-26", "13T00:00 20T00:00"),
     ("Start,End", "2020-01-13,2020-01-14", "2020-01-15,2020-01-16", "13T00:00 14T00:00")],
)  # fmt: skip
def test_what_titles_say_of_a_sample_is_followed(read, titles, one, other, edges):
    reading = read(f"{titles},so4\n{one},1\n{other},2\n")
    assert [edge[3:] for edge in _edges(reading)[:2]] == edges.split()


def test_new_years_days_are_years(read):
    data = read("date,pm25\n2018-01-01,3\n2019-01-01,4\n2020-01-01,5\n").observations
    assert data.end[:-1].tolist() == data.start[1:].tolist()


def test_a_clock_of_twelve_hours_needs_am_and_pm(read):
    with pytest.raises(ValueError, match="AM and PM"):
        read("time,pm10\n2020-01-13 11:00,1\n2020-01-13 12:00,2\n2020-01-13 01:00,3\n")


def _hours(*runs):
    """Each row's value is the number of its run."""
    rows = ((n, hour) for n, run in enumerate(runs, 1) for hour in run)
    zero = pd.Timestamp("2026-06-01")
    return "time,pm25\n" + "".join(f"{zero + pd.Timedelta(hours=h)},{n}\n" for n, h in rows)


@pytest.mark.parametrize("stamps", ["start", "end"])
@pytest.mark.parametrize(("first", "size"), [(6, "24 h"), (6.25, "23.75 h"), (24, "6 h")])
def test_rows_of_a_clock_that_was_behind_for_a_while_are_left_out(read, stamps, first, size):
    reading = read(_hours(range(30), first + np.arange(6), range(36, 48)), stamps=stamps)
    data = reading.observations
    assert data.values[:, 0].tolist() == [1] * 30 + [3] * 12
    assert set(data.end - data.start) == {3600 * 10**6}
    assert [problem.line for problem in reading.problems] == list(range(32, 38))
    assert f"clock was {size} behind" in reading.problems[0].reason


@pytest.mark.parametrize(
    "runs",
    [
        (range(30), range(6, 12)),
        (range(30), range(6, 12), range(30, 48)),
        (range(30), range(6, 12), range(40, 48)),
        (range(30), range(6, 8), range(32, 48)),
        ([*range(6), *range(12, 30)], range(6, 12), range(36, 48)),
    ],
)
def test_other_rows_that_step_back_are_kept(read, runs):
    assert (read(_hours(*runs)).observations.values == 2).sum() == len(runs[1])
