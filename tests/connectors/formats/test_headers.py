"""Made-up files whose header defines their flags, colours, zone or stamps."""

import pytest

from tests.connectors.formats.test_evidence import clock, hourly
from tests.connectors.formats.test_told_elsewhere import dated


def icartt(flag, comment="OTHER_COMMENTS: N/A", codes=(0, 1, 2, -9999)):
    head = ["PI", "Lab", "Monitors", "Campaign", "1, 1", "2021, 03, 14, 2021, 04, 01", "60"]
    head += ["Start_UTC, seconds", "3", "1, 1, 1", "-9999, -9999, -9999"]
    head += ["O3, ppbv", "NO2, ppbv", flag, "0", "2", comment]
    head += [f"Start_UTC, O3, NO2, {flag.partition(',')[0]}"]
    rows = [f"{60 * n}, 31, 7, {code}" for n, code in enumerate(codes)]
    return "\n".join([f"{len(head) + 1}, 1001", *head, *rows]) + "\n"


@pytest.mark.parametrize(
    ("flag", "comment", "ozone", "no2"),
    [
        ("qual_flag, none, 0=good; 1=poor, as in fog; 2=no errors found", "", [1], [1]),
        ("Flag, none, 0 = bad, 1 = good, 2 = zero air", "", [0, 2], [0, 2]),
        ("O3_flag, none", "DATA_INFO: O3_flag is 0: ambient, 1: plume, 2: calibration", [2], []),
        ("LegFlag, none", "LegFlag definition: 0 = on ground; 1 = ascent; 2 = level", [], []),
        ("Cloud_flag, none", "", [], []),
    ],
)
def test_icartt_flags_mean_what_the_header_says(read, flag, comment, ozone, no2):
    data = read(icartt(flag, comment or "OTHER_COMMENTS: N/A")).observations
    assert [column.nonzero()[0].tolist() for column in data.invalid.T[:2]] == [ozone, no2]
    assert data.value("o3").tolist() == [31] * 4


def test_icartt_flags_that_nothing_defines_are_asked_for(read):
    text = icartt("O3_flag, none")
    with pytest.raises(ValueError, match="codes of unknown meaning: 1, 2"):
        read(text)
    data = read(text, flags={"1": "valid", "2": "invalid"}).observations
    assert data.invalid[:, 0].tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("", ("bscat_550", "babs_530")),
        ("Ecotech nephelometer and CLAP", ("bscat_525", "babs_528")),
        ("AirPhoton nephelometer", ("BsG_S11", "babs_530")),
        ("AirPhoton scattering at 457/532/634 nm", ("bscat_532", "babs_530")),
        ("Absorption at 470 nm 522 nm and 660 nm", ("bscat_550", "babs_522")),
    ],
)
def test_colours_follow_the_header(read, header, names):
    text = f"{header}\ntime,BsG_S11,BaG_A11\n2021-03-14 00:00,20,2\n2021-03-14 01:00,21,3\n"
    assert read(text).observations.variables == names


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("(UTC) Coordinated Universal Time", "12:00"),
        ("(UTC+09:00) Osaka", "03:00"),
        ("(UTC+01:00) Amsterdam", "10:00"),
    ],
)
def test_a_zone_as_windows_names_it(read, line, start):
    rows = "2021-07-14 12:00,5,Sample\n2021-07-14 13:00,0,Zero\n"
    text = f"Data export\n{line}\n\nTime,O3 (ppb),Inlet\n{rows}"
    data = read(text, timezone="Europe/Berlin").observations
    assert clock(data.start[:1]) == [f"2021-07-14 {start}"]
    assert data.invalid[:, 0].tolist() == [False, True]


@pytest.mark.parametrize(
    ("dates", "name", "day"),
    [
        (["24-Apr-02", "24-Apr-03"], "a.csv", "2024-04-02"),
        (["24.04.02", "24.04.03"], "a.csv", "2024-04-02"),
        (["24-Apr-02", "25-Apr-02"], "a.csv", "2002-04-24"),
        (["24-Apr-02", "24-Apr-02"], "a.csv", "2002-04-24"),
        (["24-Apr-02", "24-Apr-02"], "20240402.csv", "2024-04-02"),
        (["01-Jan-19", "01-Jan-20", "01-Jan-21"], "a.csv", "2019-01-01"),
        (["31.12.19", "31.12.20", "31.12.21"], "a.csv", "2019-12-31"),
    ],
)
def test_a_short_year_beside_dots_or_a_months_name(read, dates, name, day):
    data = read(dated("time", *dates), name, interval="1h").observations
    assert clock(data.start[:1]) == [f"{day} 00:00"]


@pytest.mark.parametrize("day", ["24-Apr-02", "24.04.02"])
def test_a_name_that_speaks_against_the_usual_order_leaves_it_open(read, day):
    with pytest.raises(ValueError, match="year first or last"):
        read(dated("time", day, day), "site_2024.csv")


@pytest.mark.parametrize(
    ("title", "value", "name", "kept"),
    [
        ("BP", 695, "pressure", False),
        ("pressure", 655, "pressure", True),
        ("Pressure", 758, "pressure", False),
        ("P", 745, "pressure", False),
        ("pressure (hPa)", 695, "pressure", True),
        ("BP", 850, "pressure", True),
        ("FlowRate", 550, "sample_flow", False),
        ("FlowRate", 16.7, "sample_flow", True),
    ],
)
def test_a_pressure_or_flow_that_fits_another_unit(read, title, value, name, kept):
    data = read(hourly(title, value, value + 1)).observations
    assert (name in data.variables) == kept
    assert data.values[0, 0] == value


def test_trakpro_stamps_are_ends_in_the_order_under_the_title(read):
    head = "TrakPro Version 4.70 ASCII Data File\nStart Time:,08:00:00\n\n"
    head += "Date,Time,PM2.5,RESP\ndd-MM-yyyy,hh:mm:ss,mg/m^3,mg/m^3\n"
    rows = "".join(f"04-03-2021,08:0{n}:00,0.012,0.015\n" for n in (1, 2, 3))
    data = read(head + rows).observations
    assert clock(data.start[:1]) == ["2021-03-04 08:00"]
    assert data.select(["pm25", "pm4"]).values[0].tolist() == [12, 15]


def test_a_discmini_stamps_the_middle(read):
    rows = "".join(f"14-03-2021 08:0{n}:30\t9100\t41,5\t20,2\n" for n in range(3))
    data = read("TimeStamp\tNumber\tSize\tLDSA\n" + rows).observations
    assert data.start[0] % 60_000_000 == 0
    assert data.value("n_total")[0] == 9100


def test_a_relayed_bam_loses_no_hour_to_a_line_without_values(read):
    text = (
        "Date/Time/GMT,Start Date/Time (GMT),ConcHr,Flow,Sys. Volts\n"
        "3/14/2021 5:00:00 AM,,0.011,16.7,\n3/14/2021 6:00:00 AM,,0.012,16.7,\n"
        "3/14/2021 6:00:00 AM,,,,13.1\n3/14/2021 7:00:00 AM,,0.013,16.7,\n"
    )
    data = read(text, timezone="UTC-8", units={"ConcHr": "mg/m3"}).observations
    assert clock(data.start[:1]) == ["2021-03-14 04:00"]
    assert data.value("pm").tolist() == [11, 12, 13]


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("pm2_5MassConc[ug/m3]", "pm25"),
        ("no2Conc[ppb]", "no2"),
        ("relHumidity[%]", "rh"),
        ("%RH", "rh"),
        ("pm10NumConc", "pm10NumConc"),
    ],
)
def test_titles_whose_words_are_joined(read, title, name):
    assert read(hourly(title, 14, 15)).observations.variables == (name,)


def test_elapsed_time_without_a_unit_is_refused_with_a_remedy_that_works(read):
    text = "Start: 14.3.2021 08:00:00\ntime\tpm25\n0.0\t5\n60.0\t6\n120.0\t7\n"
    with pytest.raises(ValueError, match=r"as in `time \(s\)`"):
        read(text)
    data = read(text.replace("time", "time (s)")).observations
    assert clock(data.start[:2]) == ["2021-03-14 08:00", "2021-03-14 08:01"]
