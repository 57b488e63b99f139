"""Plain tables: times, names and units, and the faults that other tools are known for."""

import io

import numpy as np
import pandas as pd
import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.exports.tables import observation_columns, write_table
from supersite.connectors.formats import read_file, read_frame
from supersite.connectors.formats.reading import MAX_BYTES
from supersite.models.alignment import align

HOUR = 3_600_000_000


def table(header, *rows):
    return "\n".join([header, *rows, ""])


def hourly(header, *rows):
    return table(f"time,{header}", *(f"2021-02-01 {n:02d}:00,{row}" for n, row in enumerate(rows)))


def clock(times):
    return pd.to_datetime(times, unit="us").strftime("%d %H:%M").tolist()


@pytest.mark.parametrize(
    "stamp",
    ["2021-02-13T15:00:00+08:00", "2021-02-13 07:00Z", "2021/2/13 15:00", "13/02/2021 15:00",
     "2/13/21 3:00 PM", "13.02.2021 15:00:00,000", "13-Feb-2021 15:00", "Feb 13, 2021 3:00 pm",
     "Saturday, 13 February 2021 15:00", "202102131500", "2021021315", "44240.625", "1613199600",
     "3696073200", "2021-02-13 02:00 UTC-5"],
)  # fmt: skip
def test_spellings_of_one_time(read, stamp):
    data = read(f'time,oc\n"{stamp}",1\n', timezone="Asia/Taipei", interval="1h").observations
    assert data.start[0] == pd.Timestamp("2021-02-13 07:00").value // 1000


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (hourly("oc", 1, 2), {"timezone": None}, "no time zone"),
        (hourly("oc", 1, 2), {"timezone": "Mars/Base"}, "not a time zone"),
        (hourly("oc", 1), {}, "--interval"),
        (table("time,oc", "01/02/2021 23:00,1", "02/02/2021 00:00,1"), {}, "--date-order"),
        (table("time,oc", "13/02/2021,1", "02/14/2021,1"), {}, "differ in date order"),
        (table("time,oc", "13/02/2021,1"), {"date_order": "mdy"}, "does not fit"),
        (table("time\toc", "2021-02-01\t1,234"), {}, "decimals or thousands"),
        (hourly("oc,oc", "1,2", "1,2"), {}, "two columns"),
        (hourly("so4", 1, 2), {"units": {"so4": "ppb"}}, "cannot be converted"),
        (hourly("oc,ec", "1,2") + hourly("ec,oc", "1,2"), {}, "line 3 .* other columns"),
        (table("time,what,value", *(f"2021-02-01,v{n},{n}" for n in range(9))), {}, "share their"),
        (table("oc,ec", "1,2"), {}, "no column of times"),
        ("time,oc\n", {}, "no readable sample"),
        ("", {}, "empty"),
        (b"PK\x03\x04 cut", {}, "workbook"),
        (b"PAR1 cut", {}, "Parquet"),
        (b"\x89HDF cut", {}, "HDF5"),
    ],
)
def test_what_is_not_settled_is_refused_by_name(read, text, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(text, **options)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(ValueError, match="limit of 512 MiB"):
        read_file(tmp_path / "huge.csv")


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("date,hour,pm25", "2021-02-0{},{}", {}),
        ("year,month,day,hour,pm25", "2021,2,{},{}", {}),
        ("time,pm25", "2021-02-0{} {:02d}:00", {}),
        ("date,end time,pm25", "2021-02-0{},{:02d}:00", {}),
    ],
)
def test_hour_ending_stamps_do_not_shift_daily_means(read, header, row, options):
    rows = [f"{row.format(day, hour)},{day * 10}" for day in (1, 2) for hour in range(1, 25)]
    data = read(table(header, *rows), **options).observations
    days = align(data.start, data.end, data.variables, data.values, step=24 * HOUR)
    assert days.values[:, 0] == pytest.approx([10, 20])


def test_a_clock_that_follows_summer_time(read):
    hours = pd.date_range("2021-10-30 22:00", periods=12, freq="30min", tz="UTC")
    rows = [f"{time:%Y-%m-%d %H:%M},1" for time in hours.tz_convert("Europe/Berlin")]
    for ordered in (rows, rows[::-1]):
        data = read(table("time,o3", *ordered), timezone="Europe/Berlin").observations
        assert clock(data.start) == hours.strftime("%d %H:%M").tolist()


@pytest.mark.parametrize(("day", "word"), [("03-28", "never"), ("10-31", "twice")])
def test_a_clock_that_ignores_summer_time_is_reported(read, day, word):
    rows = [f"2021-{day} 0{hour}:00,1" for hour in range(5)]
    (problem,) = read(table("time,o3", *rows), timezone="Europe/Berlin").problems
    assert problem.line == 4 and word in problem.reason


def test_irregular_samples_stay_and_no_sample_spans_an_outage(read):
    minutes = [0, 10, 21, 30, 33, 43, 200, 210]
    rows = [f"2021-02-01 {m // 60:02d}:{m % 60:02d},1" for m in minutes]
    data = read(table("time,o3", *rows)).observations
    assert ((data.end - data.start) // 60e6).tolist() == [10, 11, 9, 3, 10, 9, 10, 9]


def test_missing_hours_do_not_stretch_the_others(read):
    hours = np.flatnonzero(np.random.default_rng(0).random(1000) < 0.5)
    times = pd.Timestamp("2021-02-01") + pd.to_timedelta(hours, "h")
    data = read(table("time,o3", *(f"{time},1" for time in times))).observations
    assert set(data.end - data.start) == {HOUR}


@pytest.mark.parametrize(
    ("title", "name", "value"),
    [("SO4-S", "so4", 2.996), ("sulphate (ug S/m3)", "so4", 2.996), ("NO3 as N", "no3", 4.427),
     ("Sulfate [ng m-3]", "so4", 0.001), ("O3_ppm", "o3", 1000), ("NO2 (µg/m³)", "no2", 0.5229),
     ("NO2-", "nitrite", 1), ("Temp (K)", "temp", -272.15), ("WS km/h", "ws", 0.2778),
     ("BC880 (ng/m3)", "bc_880", 0.001), ("S", "S", 1), ("SO4 (ppb)", "SO4 (ppb)", 1),
     ("Visibility (km)", "Visibility (km)", 1), ("=cmd()", "_=cmd()", 1)],
)  # fmt: skip
def test_names_and_units(read, title, name, value):
    data = read(hourly(title, 1, 1)).observations
    assert data.variables == (name,)
    assert data.values[0, 0] == pytest.approx(value, rel=1e-3)


def test_the_config_maps_columns_and_units(read):
    text = table("when,A,dA,B,junk", "2021-02-01 01:00,3000,30,1,1", "2021-02-01 02:00,1,1,1,1")
    columns = {"when": "end", "a": "oc", "dA": "oc_err", "B": "ec", "junk": ""}
    data = read(text, columns=columns, units={"oc": "ng/m3"}).observations
    assert (data.variables, clock(data.start)[0]) == (("oc", "ec"), "01 00:00")
    assert (data.value("oc")[0], data.error("oc")[0]) == (3, 0.03)


def test_a_row_of_units(read):
    text = table("time,OC,Temp", ",ng/m3,K", "2021-02-01,500,273.15")
    assert read(text).observations.values.tolist() == [[0.5, 0]]


def test_one_bad_cell_loses_no_record_and_negatives_stay(read):
    reading = read(hourly("oc,ec", "NaN,-0.2", "N.A.,2", "-999,3", "oops,4", "inf,5", "1,6"))
    assert reading.observations.value("ec").tolist() == [-0.2, 2, 3, 4, 5, 6]
    assert np.isnan(reading.observations.value("oc")).tolist() == [True] * 5 + [False]
    assert [problem.line for problem in reading.problems] == [5, 6]


def test_an_open_quote_takes_no_other_row(read):
    reading = read(hourly("note,oc", '"a, b",1', '"cut', '"c ""d"", e",3'))
    assert reading.observations.values.tolist() == [[1], [3]]
    assert [problem.line for problem in reading.problems] == [3]


def test_stations_in_a_column(read):
    rows = [
        f"2021-02-01 0{h}:00,{s},{h + len(s)}" for h in (0, 1) for s in ("Tap Mun", "Central/W")
    ]
    stations = read(table("time,Site,PM2.5", *rows)).stations
    assert {name: data.value("pm25").tolist() for name, data in stations.items()} == {
        "tap-mun": [7, 8],
        "central-w": [9, 10],
    }


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_our_own_tables_read_back(tmp_path, suffix):
    start = 1_600_000_000_000_000 + np.arange(4) * HOUR + 250_000
    values = {"oc": np.array([1.5, np.nan, -3, 4]), "a, b": np.arange(4.0), "Fe": np.ones(4)}
    data = Observations.of(start, start + HOUR, values, {"oc": np.array([0.1, np.nan, 0.3, 0.4])})
    data = data.with_flag(699, np.arange(4) == 2).with_flag(147, np.eye(4, 3, dtype=bool))
    extra = {"status": ["final"] * 4, "oc_coverage": np.ones(4)}
    write_table(observation_columns(data) | extra, tmp_path / f"table.{suffix}")
    back = read_file(tmp_path / f"table.{suffix}").observations
    assert back.variables == data.variables
    for part in ("start", "end", "values", "errors", "flags"):
        np.testing.assert_equal(getattr(back, part), getattr(data, part))


def test_rows_marked_not_valid_are_not_averaged_in(read):
    data = read(hourly("oc,valid", "1,true", "900,FALSE")).observations
    assert data.value("oc")[1] == 900
    assert np.nanmean(data.masked().values) == 1


def test_a_frame_keeps_its_titles_and_refuses_a_hole(tmp_path):
    path = tmp_path / "profiles.csv"
    path.write_text("Profiles\n\nvariable;HOA;'-x\nNa;0,25;1\n'=a;0,75;\n")
    expected = pd.read_csv(io.StringIO("variable,HOA,-x\nNa,0.25,1\n=a,0.75,\n"))
    pd.testing.assert_frame_equal(read_frame(path), expected)
    path.write_text("variable,HOA\na,1\nb,x\nc,3\n")
    with pytest.raises(ValueError, match="line 3: 'x' in column HOA"):
        read_frame(path)
