"""Made-up files as their owners cut, average or retitle them."""

import numpy as np
import pandas as pd
import pytest

from supersite.connectors.formats import read_file
from supersite.connectors.read_options import ReadOptions
from tests.connectors.formats.test_evidence import hourly

AE33 = "Timebase,Status,BC1,BC6,BC7"
XACT = """\
, Sample Start Time = ,02/13/2021 08:00:00,
At Sym, At No, Mass, Mass Unc, Concentration, Concentration Unc
K ,19,98,9.8,100,10,,
Fe,26,588,39,600,40,,
,*****,
, Sample Time (min) = ,60,
, Alarm = , 0,
, Sample Type = ,{}
"""


def first(reading):
    """The first sample's start, its minutes and its values."""
    data = reading.observations
    start = str(data.start[:1].view("M8[us]")[0])[:16]
    values = dict(zip(data.variables, data.values[0].round(3).tolist(), strict=True))
    return start, (data.end - data.start)[0] / 6e7, values


def stamped(titles, *rows, minutes=60):
    times = pd.date_range("2021-02-13 09:00", periods=len(rows), freq=f"{minutes}min")
    return titles + "\n" + "".join(f"{t},{row}\n" for t, row in zip(times, rows, strict=True))


@pytest.mark.parametrize(
    ("titles", "row", "values"),
    [
        ("Time,Conc (mg/m3)", "0.012", {"pm": 12}),
        (
            "Time,ConcRT(ug/m3),ConcHR(ug/m3),RH(%),FRH(%)",
            "9,12,80,30",
            {"pm": 12, "sample_rh": 30},
        ),
        ("TIMESTAMP,RECORD,WS_ms_S_WVT", "1,3", {"ws": 3}),
        ("date.utc,location,parameter,value", "a,pm25,7", {"pm25": 7}),
        ("Date,Country,PM2.5,sensorType", "GH,7,reference grade", {"pm25": 7}),
    ],
)
def test_a_table_keeps_the_end_stamps_of_what_it_was_cut_from(read, titles, row, values):
    assert first(read(stamped(titles, row, row))) == ("2021-02-13T08:00", 60, values)


def test_a_bam_gives_its_running_value_for_rows_within_an_hour(read):
    text = stamped("Time,ConcRT(ug/m3),ConcHR(ug/m3)", "9,12", "99999,12", "8,12", minutes=15)
    np.testing.assert_array_equal(read(text).observations.value("pm"), [9, np.nan, 8])


def test_an_averaged_aethalometer_table_is_not_of_its_time_base(read):
    rows = ["60,0,1500.5,1100.5,1000"] * 3
    assert first(read(stamped(f"time,{AE33}", *rows)))[1] == 60
    assert first(read(stamped(f"time,{AE33}", *rows, minutes=1)))[1] == 1


def test_an_aethalometer_table_in_micrograms_is_refused(read):
    with pytest.raises(ValueError, match="BC6 states no unit"):
        read(stamped(f"time,{AE33}", *["60,0,1.5,1.1,1.0"] * 2))


@pytest.mark.parametrize(("titles", "fault"), [("BC6,Status", 3), ("IR BCc,Status", 4)])
def test_a_few_channels_keep_their_unit_and_status(read, titles, fault):
    data = read(hourly(titles, "1100,0", f"0,{fault}")).observations
    assert data.value("bc_880")[0] == pytest.approx(1.1)
    assert data.invalid.any(axis=1).tolist() == [False, True]


@pytest.mark.parametrize(
    ("title", "cells", "missing"),
    [
        ("PM2.5", (12, 985, 14, 985), (1, 3)),
        ("PM2.5", (12, 999.9, 14, 15), (1,)),
        ("PM2.5", (700, 985, 850, 600), ()),
        ("pm25", (12, 999, 14, 15), ()),
        ("PM2.5", (12, -1, 14, 15), (1,)),
        ("PM2.5", (2, -1, 0, 1), ()),
        ("Temperature", (3, -1, 4, 5), ()),
        ("SO4", (1.5, -7777, -8888, 2), (1, 2)),
        ("RH", (60, 7999, 61, 62), (1,)),
    ],
)
def test_a_mark_for_a_gap_is_told_by_standing_far_from_the_values(read, title, cells, missing):
    values = read(hourly(title, *cells)).observations.values[:, 0]
    assert tuple(np.flatnonzero(np.isnan(values))) == missing


@pytest.mark.parametrize(
    ("titles", "row", "names"),
    [
        ("FE,ZN,PB,CO,CA", "0.2,0.03,0.004,0.001,0.3", ("Fe", "Zn", "Pb", "Co", "Ca")),
        ("So2 (ppb),O3 (ppb),Co (ppm)", "2,30,0.2", ("so2", "o3", "co")),
        ("Cl,NO2,NO3,SO4,Na,K", "1,0.1,3,2,1,1", ("chl", "nitrite", "no3", "so4", "na", "k")),
        ("pm10,pm25,pm100", "5,8,11", ("pm1", "pm25", "pm10")),
        ("pm25,pm10,pm100", "5,8,11", ("pm25", "pm10", "pm100")),
    ],
)
def test_a_title_with_two_meanings_follows_its_neighbours(read, titles, row, names):
    assert read(hourly(titles, row, row)).observations.variables == names


@pytest.mark.parametrize(
    ("titles", "row", "doubted"),
    [
        ("BC880,RH", "62,50", "bc_880"),
        ("P,RH", "0.2,50", "P"),
        ("PM1,PM2.5,PM10", "400,40,2", "pm25"),
        ("m21,m59,m79", "20000,2200,150", "mz_79"),
        ("Temperature,Pressure", "35,29.9", "temp"),
        ("Pressure_psi,RH", "40,50", "pressure"),
    ],
)
def test_a_column_whose_unit_is_in_doubt_is_not_read_as_the_variable(read, titles, row, doubted):
    reading = read(hourly(titles, row, row))
    assert doubted not in reading.observations.variables
    assert any(f"is not {doubted} until" in note for note in reading.notes)


def test_black_carbon_in_hundreds_is_in_nanograms(read):
    assert first(read(hourly("BC880", 850, 900)))[2] == {"bc_880": 0.85}


def test_arsenic_in_nanograms_is_refused(read):
    with pytest.raises(ValueError, match='"As" = "ng/m3"'):
        read(hourly("As,PM10", "0.4,18", "0.5,20"))


def test_an_xacts_file_of_one_sample(read):
    reading = read(XACT.format(1))
    assert first(reading) == ("2021-02-13T08:00", 60, {"K": 0.1, "Fe": 0.6})
    assert reading.observations.errors[0].tolist() == pytest.approx([0.01, 0.04])
    assert read(XACT.format(2)).observations.invalid.all()
    with pytest.raises(ValueError, match="cut short"):
        read(XACT[: XACT.index(", Alarm")])


def test_a_margas_internal_standard_is_no_bromine(read):
    text = hourly("HNO3,NH3,NO3,SO4,Li,Br", *["0.3,4,3,2,320,3680"] * 2)
    assert "Br" not in read(text).observations.variables


@pytest.mark.parametrize(
    "titles",
    [
        "Samplingpoint,Pollutant,Start,End,Value,Unit,Validity",
        "station_code,pollutant,value_datetime_begin,value_datetime_end,value_numeric,value_unit,"
        "value_validity",
    ],
)
def test_other_tables_of_the_eea(read, titles):
    row = "a,6001,2021-02-13 0{}:00,2021-02-13 0{}:00,12,ug.m-3,{}\n".format
    reading = read(f"{titles}\n{row(0, 1, 4)}{row(1, 2, -1)}")
    assert first(reading) == ("2021-02-13T00:00", 60, {"pm25": 12})
    assert reading.observations.invalid[:, 0].tolist() == [False, True]


@pytest.mark.parametrize(
    ("titles", "row", "no2"),
    [
        ("AQI,PM2.5,SO2,CO,O3_8h,NO2", "80,55,10,1.1,30,38.25", 20),
        ("AMB_TEMP,WS_HR,PM2.5,NO2", "16,2,55,70", 70),
    ],
)
def test_a_networks_own_titles_show_the_unit_of_its_gases(read, titles, row, no2):
    assert first(read(hourly(titles, row, row)))[2]["no2"] == pytest.approx(no2, abs=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "Date,Hour,pm25\n2021-02-13,900,5\n2021-02-13,930,6\n",
        "Year,DOY,Hour,Minute,pm25\n2021,44,9,0,5\n2021,44,9,30,6\n",
    ],
)
def test_packed_hours_and_days_of_the_year(read, text):
    assert first(read(text)) == ("2021-02-13T09:00", 30, {"pm25": 5})


def test_blanks_are_invalid_in_parquet_too(tmp_path):
    times = pd.date_range("2021-02-13", periods=2, freq="h", tz="UTC")
    table = pd.DataFrame({"time": times, "Type": ["air", "blank"], "oc": [2.0, 0.1]})
    table.to_parquet(tmp_path / "file.parquet")
    data = read_file(tmp_path / "file.parquet", ReadOptions()).observations
    assert data.invalid[:, 0].tolist() == [False, True]


def test_six_digits_after_the_time_do_not_make_a_maap(read):
    text = stamped("time,n_total,rh", "145000,40", "012000,41")
    assert first(read(text))[2] == {"n_total": 145000, "rh": 40}


@pytest.mark.parametrize(
    "text",
    [
        "DATE     TIME     STATUS   CBC  MBC  AIR FLOW\n21-02-13 09:00:00 000000 1240 2.1 1020\n",
        "date,time,status,CBC,MBC,flow\n2021-02-13,09:00:00,0,1240,2.1,1020\n",
    ],
)
def test_a_maaps_whole_numbers_are_nanograms(read, text):
    assert first(read(text)) == ("2021-02-13T08:59", 1, {"bc_637": 1.24, "sample_flow": 17})


def test_a_channel_of_ten_is_not_one_of_seven(read):
    text = hourly("BC6 (ng/m3),BC9 (ng/m3)", "1200,900", "1200,900")
    assert "bc_880" not in read(text).observations.variables


@pytest.mark.parametrize(("unit", "total"), [("dN/L", 104), ("cumulative/L", 36)])
def test_optical_bins_too_full_for_a_cubic_centimetre_need_their_unit(read, unit, total):
    titles = "0.25-0.28 um,0.28-0.30 um,0.30-0.35 um,0.35-0.40 um"
    text = hourly(titles, *["45000,30000,20000,9000"] * 2)
    with pytest.raises(ValueError, match="size bins state no unit"):
        read(text)
    assert first(read(text, units={"*": unit}))[2]["n_total"] == total


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("Mode", ("Sample", "Zero")),
        ("Instrument state", ("Measuring", "Calibration")),
        ("is_outlier", ("False", "True")),
        ("Error", ("", "fault")),
    ],
)
def test_words_that_say_a_row_is_not_of_the_air_rule_it_out(read, title, cells):
    data = read(hourly(f"pm25,{title}", *(f"5,{cell}" for cell in cells))).observations
    assert data.invalid[:, 0].tolist() == [False, True]


def test_a_column_of_numbers_called_error_is_no_status(read):
    assert not read(hourly("pm25,Error", "5,0.5", "6,1")).observations.invalid.any()


def test_records_side_by_side_are_refused_unless_their_clocks_agree(read):
    def pasted(step):
        others = pd.date_range("2021-02-13 08:00", periods=3, freq=step)
        return hourly("pm25,time_bc,bc_880", *(f"5,{time},1" for time in others))

    assert len(read(pasted("h")).observations) == 3
    with pytest.raises(ValueError, match="after time_bc have times of their own"):
        read(pasted("min"))


@pytest.mark.parametrize(
    ("title", "cells", "cause"),
    [("size", ("PM2.5", "PM10"), "size cuts"), ("metric", ("max 8h", "max 8h"), "no means")],
)
def test_a_long_table_of_several_cuts_or_of_maxima_is_refused(read, title, cells, cause):
    with pytest.raises(ValueError, match=cause):
        read(hourly(f"species,value,{title}", *(f"SO4,2,{cell}" for cell in cells)))


def test_matlabs_days(read):
    assert first(read("time,oc\n738200.375,3\n738200.5,4\n")) == (
        "2021-02-13T09:00",
        180,
        {"oc": 3},
    )


def test_the_outside_temperature_outranks_a_bare_one(read):
    values = first(read(hourly("Temp (°C),AT (°C),p (Pa)", *["30,12,100100"] * 2)))[2]
    assert (values["temp"], values["pressure"]) == (12, 1001)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Time_Start,pm25\n36000,5\n36001,6\n", "seconds of a day"),
        ("time,pm25\n66000,5\n66010,6\n", "are no dates"),
        ("Date,Time,pm25\n2021-02-13,10.25,5\n2021-02-13,10.75,6\n", "fractions"),
    ],
)
def test_numbers_that_only_resemble_times_are_refused(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


def test_the_half_of_the_day_in_a_column_of_its_own(read):
    text = "Date,Time,AM/PM,pm25\n2021-02-13,1:00,PM,5\n2021-02-13,2:00,PM,6\n"
    assert first(read(text)) == ("2021-02-13T13:00", 60, {"pm25": 5})
