"""Made-up tables with a column that tells of each row's clock, or of where its values came from."""

import pytest

from tests.connectors.formats.test_evidence import clock, hourly


@pytest.mark.parametrize("cell", ["-5", "-5.0", "-05:00", "-0500", "UTC-5", "-300", "-18000"])
@pytest.mark.parametrize("zone", [None, "America/Chicago"])
def test_a_column_gives_the_offset(read, cell, zone):
    data = read(hourly("UTC offset,PM10", *[f"{cell},5"] * 2), timezone=zone).observations
    assert (clock(data.start)[0], data.variables) == ("2021-02-13 05:00", ("pm10",))


def test_offsets_place_the_repeated_hour(read):
    rows = "2021-10-31 02:00,2,PM10,5\n2021-10-31 02:00,1,PM10,6\n2021-10-31 03:00,,PM10,7\n"
    data = read("local time,utc_offset,parameter,value\n" + rows).observations
    assert clock(data.start) == ["2021-10-31 00:00", "2021-10-31 01:00"]


def test_an_offset_against_the_zone_is_refused_unless_stamps_say_utc(read):
    text = hourly("utc_offset,PM10", "8,5", "8,6")
    with pytest.raises(ValueError, match="does not fit the time zone"):
        read(text)
    for reading in (read(text, columns={"utc_offset": ""}), read(text.replace("time", "time_utc"))):
        assert clock(reading.observations.start)[0] == "2021-02-13 00:00"


@pytest.mark.parametrize(
    ("title", "no", "yes", "invalid"),
    [
        ("imputed", "False", "True", [True, True]),
        ("Gap-filled", "", "x", [True, True]),
        ("is_interpolated", "0", "1", [True, True]),
        ("imputation_flag", "0", "1", [True, True]),
        ("pm25_was_imputed", "0", "1", [False, True]),
        ("filled_PM10", "no", "yes", [True, False]),
        ("source", "measured", "linear interpolation", [True, True]),
        ("fill_method", "none", "kNN", [True, True]),
        ("quality", "observed", "imputed", [True, True]),
    ],
)
def test_values_that_were_filled_in_are_invalid(read, title, no, yes, invalid):
    data = read(hourly(f"PM10,PM2.5,{title}", f"9,5,{no}", f"8,4,{yes}")).observations
    assert data.invalid.tolist() == [[False, False], invalid]


def test_a_filled_series_beside_the_measured_one_is_no_status(read):
    data = read(hourly("PM10,PM10_imputed", "9,9", ",8.5", "8,8")).observations
    assert data.variables == ("pm10", "PM10_imputed") and not data.flags


@pytest.mark.parametrize(
    ("title", "start"), [("UTC Hour", "00:00"), ("Hour (WEST)", "23:00"), ("Hour of day", "22:00")]
)
def test_an_hour_with_more_in_its_title(read, title, start):
    text = f"Year,Month,Day,{title},PM10\n2021,2,13,0,5\n2021,2,13,1,6\n"
    assert clock(read(text, timezone="UTC+2").observations.start)[0][11:] == start


def test_a_column_titled_as_an_hour_may_hold_the_date_too(read):
    data = read(hourly("PM10", "5", "6").replace("time", "Local hour")).observations
    assert clock(data.start) == ["2021-02-13 00:00", "2021-02-13 01:00"]


def test_a_column_of_zone_abbreviations(read):
    text = "time,tz,PM10\n2021-07-13 00:00,EST,5\n2021-07-13 01:00,EST,6\n"
    assert clock(read(text, timezone="America/New_York").observations.start)[0][11:] == "05:00"


@pytest.mark.parametrize("title", ["global error", "Laser Fault", "pump_alarm"])
def test_a_fault_of_a_part_rules_its_row_out(read, title):
    data = read(hourly(f"PM10,{title}", "5,0", "6,1")).observations
    assert data.invalid.tolist() == [[False], [True]]


def test_unix_time_shows_a_wrong_zone(read):
    text = hourly("EPOCH_TIME,PM10", "1613174400,5", "1613178000,6")
    assert len(read(text).observations) == 2
    with pytest.raises(ValueError, match="are in UTC, not Europe/Rome"):
        read(text, timezone="Europe/Rome")


def test_a_bare_zone_in_long_title_lines_over_a_short_table(read):
    head = "These values have not been checked yet and may still change later on\nMEZ/CET\n"
    data = read(head + "time;PM10\n13.07.2021 05:00;5\n13.07.2021 06:00;6\n").observations
    assert clock(data.start)[0] == "2021-07-13 04:00"


@pytest.mark.parametrize(
    "titles", ["PM10,sd,flag,O3 (ppb),sd,flag", "PM10,PM10_err,flag,rh,n,flag"]
)
def test_a_status_reaches_past_a_values_error(read, titles):
    data = read(hourly(titles, "5,1,ok,3,1,ok", "6,1,invalid,3,1,ok")).observations
    assert data.select(["pm10"]).invalid.tolist() == [[False], [True]]


def test_columns_that_rule_no_row_out(read):
    text = hourly("PM10,Filled by,Not imputed,utc_offset", "5,Ann,1,", "6,Bob,1,")
    assert not read(text).observations.flags


@pytest.mark.parametrize("status", ["WindSpeed_imputed", "wspd_imputed", "wspd_flag"])
def test_statuses_of_every_sort_find_their_column_in_another_spelling(read, status):
    cells = ("0", "1") if "imputed" in status else ("ok", "bad")
    text = hourly(f"Wind speed (m/s),PM10,{status}", *(f"3,9,{cell}" for cell in cells))
    assert read(text).observations.invalid.tolist() == [[False, False], [True, False]]


@pytest.mark.parametrize(("cell", "hour"), [("UTC", "00:00"), ("GMT-5:30", "05:30")])
def test_a_column_that_names_utc_outranks_the_stations_zone(read, cell, hour):
    reading = read(hourly("Time zone,PM10", f"{cell},4", f"{cell},5"), timezone="Asia/Tokyo")
    assert clock(reading.observations.start)[0] == f"2021-02-13 {hour}"
