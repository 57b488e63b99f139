"""Tables as networks, loggers and other programs lay them out."""

import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

from supersite.connectors.formats import read_frame
from supersite.connectors.formats.joining import merge_shared
from tests.sample_files import SAMPLES

HOUR = 3600 * 10**6
MIDNIGHT = pd.Timestamp("2024-03-15").value // 1000
STAMP = "2024-03-15 0{n}:00"


def table(header, row, count=4):
    return header + "\n" + "".join(row.format(n=n, next=n + 1) + "\n" for n in range(count))


@pytest.mark.parametrize(
    ("header", "row", "first_hour"),
    [
        ("Date,Time,pm25", "2024-03-15,0{n}:00-0{next}:00,5", 0),
        ("Date,Time,pm25", "2024-03-15,0{n}:00 – 0{next}:00,5", 0),
        ("Time,pm25", STAMP + "-0{next}:00,5", 0),
        ("Time,pm25", STAMP + "-01:00,5", 1),
        ("Date,Time,pm25", "2024-03-15,0{n}:00-01:00,5", 1),
        ("Date,Hour Ending,pm25", "15/03/2024,{next},5", 0),
        ("Date (hour ending),pm25", "15/03/2024 0{next}:00,5", 0),
        ("All Data GMT hour ending\nDate,Time,pm25", "15/03/2024,0{next}:00,5", 0),
        ("acsm_utc_end_time,pm25", STAMP + ",5", -1),
        ("Time (UTC−5),pm25", STAMP + ",5", 5),
        ("Time (UTC+5.5),pm25", STAMP + ",5", -5.5),
        ("# Time zone: UTC+8\ntime,pm25", STAMP + ",5", -8),
        (",pm25", STAMP + ":00+08:00,5", -8),
        ("date,hour,pm25,min,max", "2024-03-15,{n},5,3,14", 0),
    ],
)
def test_clocks(read, header, row, first_hour):
    reading = read(table(header, row))
    data = reading.observations
    assert data.start.tolist() == [MIDNIGHT + (first_hour + n) * HOUR for n in range(4)]
    assert (data.end - data.start).tolist() == [HOUR] * 4
    assert (data.value("pm25").tolist(), reading.problems) == ([5] * 4, ())


def test_a_sample_may_end_as_summer_time_begins(read):
    rows = "".join(f"31.03.2024 0{h}:00,31.03.2024 0{h + 1}:00,1\n" for h in (0, 1, 3))
    data = read("start,end,pm25\n" + rows, timezone="Europe/Berlin").observations
    assert (data.end - data.start[0]).tolist() == [HOUR, 2 * HOUR, 3 * HOUR]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("time,O3 (μg/m3)", "60"),
        ("time,O3 [µg.m-3]", "60"),
        ("time,O3,sun,flow,lamp\n,ug/m3,W/m2,lpm,V", "60,1,2,3"),
        ("time,O3,a,b\nyyyy-mm-dd hh:mm,ug/m3,ug/Nm3,some unit", "60,1,2"),
        ("All concentrations in µg/m³\ntime,O3", "60"),
        ("time,Ozone,status,unit", "60,R,ugm-3"),
        ("time,O3,NO2,unit", "60,1,ug/m3"),
        ("time,Ozone,Status", "60,V ugm-3"),
    ],
)
def test_a_unit_counts_wherever_it_stands(read, header, cells):
    reading = read(table(header, f"{STAMP},{cells}"))
    assert reading.observations.value("o3") == pytest.approx(30.07, abs=0.01)
    assert not reading.problems


def test_a_frame_keeps_its_row_of_units(tmp_path):
    (tmp_path / "a.csv").write_text(table("time,A,B,C\nmin,a.u.,,molec/cm3", "{n},1,2,3"))
    frame = read_frame(tmp_path / "a.csv")
    assert list(frame) == ["time", "A", "B", "C"]
    assert frame.attrs["units"] == {"time": "min", "A": "a.u.", "C": "molec/cm3"}


def test_titles_that_only_resemble_a_variable_keep_their_names(read):
    titles = ["T_In", "Tin", "C_O", "o_a", "NO3(g)"]
    reading = read(table(",".join(["time", *titles, "K", "P"]), STAMP + ",1" * 7))
    assert reading.observations.variables == (*titles, "k", "P")
    assert read(table("time,Tin,Zinc", STAMP + ",0,1")).observations.variables == ("Sn", "Zn")


def test_marga_titles_may_name_the_phase(read):
    titles = "Time,SO2(g),HNO3_gas,NH3 (g),Cl(p),NO3_aerosol,sulphate in PM2.5"
    variables = read(table(titles, STAMP + ",1" * 6)).observations.variables
    assert variables == ("so2_mass", "hno3", "nh3", "chl", "no3", "so4")


def test_an_actris_spectrum_is_one_sample(read):
    text = "ACSM_time\tamus\tOrgspecs_err\tOrg_Specs\n2024/03/15 01:00:00\t12\t0.1\t1\n"
    data = read(text + "\t13\t0.2\t2\n\t15\t0.3\t-3\n\t16\t0.4\t4\n").observations
    assert (data.start[0], data.end[0]) == (MIDNIGHT + HOUR / 2, MIDNIGHT + HOUR)
    assert (data.value("org_15")[0], data.error("org_15")[0]) == (-3, 0.3)


def test_aim_diameters_may_have_underscores(read):
    titles = "Units,dw/dlogDp\nWeight,Number\nScan Number,DateTime Sample Start,_13.10,_13.34"
    data = read(table(titles, "{next},15/03/2024 0{n}:00:00,1,2")).observations
    assert data.variables == ("dndlogdp_13.1", "dndlogdp_13.34")


def test_epd_needs_no_zone(read):
    text = table("DATE,HOUR,STATION,FSP", "15/3/2024,0{next},CENTRAL,23")
    assert read(text, timezone=None).observations.start[0] == MIDNIGHT - 8 * HOUR


@pytest.mark.parametrize(("name", "title"), [("ae33", "Other0"), ("sunset", "Sample ID")])
def test_columns_that_are_not_read_are_named(read, name, title):
    assert any(n.startswith("not read") and title in n for n in read(SAMPLES[name].text(3)).notes)


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with an rlimit")
def test_a_sparse_workbook_is_refused_in_little_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["time", "pm25"])
    book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    script = (
        "import resource, sys; from supersite.connectors.formats import read_file\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31)); read_file(sys.argv[1])"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "a.xlsx"], capture_output=True)
    assert b"reaches to XFD1048576 with only 3 cells" in done.stderr


def test_two_size_grids_never_share_a_sample(read):
    titles = ("time,dndlogdp_10,dndlogdp_20", "time,dndlogdp_11,dndlogdp_21")
    parts = [read(table(title, STAMP + ",1,2")).observations for title in titles]
    assert [part.variables for part in merge_shared(parts)] == [part.variables for part in parts]


def test_names_that_spell_a_unit_are_no_row_of_units(tmp_path):
    (tmp_path / "a.csv").write_text("response,predictor\nd,c\nh,a\n")
    assert read_frame(tmp_path / "a.csv")["response"].tolist() == ["d", "h"]


@pytest.mark.parametrize(("units", "cells"), [("dW/dDp", "10,1"), ("dW", "7,9")])
def test_an_ops_exports_uneven_bins_have_their_stated_widths(read, units, cells):
    text = (
        f"Sample File,a.O30\nSample Length (s),60\nUnits,{units}\nWeight,Number\n\n"
        ",,,,LB,0.3,1,\n,,,,UB,1,10,\n"
        "Sample #,Date,Start Time,Total Conc. (#/cm3),Midpoint Diameter,0.650,5.500,,\n"
        f"1,02/13/2021,10:00:00,16,,{cells},,\n"
    )
    data = read(text).observations
    assert data.variables == ("dndlogdp_650", "dndlogdp_5500", "n_total")
    assert data.values[0].tolist() == pytest.approx([13.387, 9, 16], rel=1e-4)


def test_a_loggers_array_index_is_no_unit(read):
    text = (
        "TOA5,site\nTIMESTAMP,AirT_C(1),RH_Avg(3)\nTS,Deg C,%\n,Smp,Avg\n"
        "2021-02-13 01:00:00,5,60\n2021-02-13 02:00:00,6,61\n"
    )
    assert read(text).observations.variables == ("temp", "rh")


@pytest.mark.parametrize("ends", [("", ""), (";", "")])
def test_date_and_time_may_title_one_cell(read, ends):
    text = (
        "Date;Time;Unit name;Air Pressure(hPa);Outdoor Temp.('C);Rel.Humidity(%)\n"
        f"13.02.2021 10:00:00;LVS 3;985,0;-4,5;71,0{ends[0]}\n"
        f"13.02.2021 11:00:00;LVS 3;986,0;-3,5;70,0{ends[1]}\n"
    )
    data = read(text).observations
    assert data.variables == ("pressure", "temp", "rh")
    assert data.values.tolist() == [[985, -4.5, 71], [986, -3.5, 70]]


def test_a_time_beside_a_full_stamp_keeps_its_column(read):
    text = (
        "Date,Time,pm25,pm10\n2021-02-13 10:00,10:00,5,8\n"
        "2021-02-13 11:00,11:00,6,9\n2021-02-13 12:00,12:00,7\n"
    )
    assert read(text).observations.value("pm25").tolist() == [5, 6]


@pytest.mark.parametrize(
    ("titles", "names"),
    [
        ("iron,calcium,sodium,sodium ion,total nitrate", ("Fe", "Ca", "Na", "na", "no3")),
        ("Fe,Calcium,Sodium,Na,Nitrate", ("Fe", "ca", "na", "Na", "no3")),
        ("Sulfate,Calcium,Sodium,Chloride,Nitrate", ("so4", "ca", "na", "chl", "no3")),
        ("iron,ca,na,Zinc,no3", ("Fe", "ca", "na", "Zn", "no3")),
    ],
)
def test_calcium_is_the_element_where_iron_is_spelt_out(read, titles, names):
    text = f"date,{titles}\n2021-02-13,0.1,0.2,0.3,0.04,2\n2021-02-14,0.2,0.1,0.4,0.03,3\n"
    assert read(text).observations.variables == names


@pytest.mark.parametrize(
    ("title", "cell", "name", "value"),
    [
        ("Pressure(atm)", 0.96, "pressure", 972.72),
        ("1-P %RH", 55, "rh", 55),
        ("AmbientTemperature", 21, "temp", 21),
        ("BarPressure", 990, "pressure", 990),
    ],
)
def test_weather_as_loggers_title_it(read, title, cell, name, value):
    text = f"time,{title}\n2021-02-13 10:00,{cell}\n2021-02-13 11:00,{cell}\n"
    assert read(text).observations.value(name)[0] == pytest.approx(value)


def test_a_serial_number_is_no_tin(read):
    text = "time,sn,pm25\n2021-02-13 10:00,BOX-7,5\n2021-02-13 11:00,BOX-7,6\n"
    assert read(text).observations.variables == ("pm25",)


def fmps(start="15. march 2024  10:00:00", weight="Concentration [#/cm³]", errors="No Errors"):
    return (
        f'Date/Time Start:,"{start}"\nTitle:,\nInstrument Errors:,"{errors}"\n\n'
        f"{weight},,,,,Total Concentration,[#/cm³],,\n"
        "Channel Size [nm]:,6.04,6.98,8.06,,,,,\n"
        '"Elapsed [s]",,,,,"Elapsed [s]",,,\n'
        "1.0,1,2,3,,1.0,6.0,,\n2.0,2,4,6,,2.0,12.0,,\n"
    )


@pytest.mark.parametrize(
    "start", ["15. march 2024  10:00:00", "Friday, March 15, 2024 10:00:00 AM"]
)
@pytest.mark.parametrize(
    ("weight", "first"), [("Concentration [#/cm³]", 16), ("dN/dlogDp [#/cm³]", 1)]
)
def test_an_fmps_export(read, start, weight, first):
    data = read(fmps(start, weight)).observations
    assert data.value("dndlogdp_6.04").tolist() == [first, 2 * first]
    assert (data.start[0], data.end[0]) == (MIDNIGHT + 10 * HOUR, MIDNIGHT + 10 * HOUR + 10**6)
    assert not data.invalid.any()


def test_an_fmps_export_by_mass_or_with_errors_gives_no_valid_numbers(read):
    assert read(fmps(errors="Sheath Flow Error")).observations.invalid.all()
    with pytest.raises(ValueError, match="not by number"):
        read(fmps(weight="Mass [µg/m³]"))


def test_empty_columns_between_scans_are_no_damage(read):
    text = (
        "Units,dw/dlogDp\nWeight,Number\nSample #,1,,2\nDate,02/13/21,,02/13/21\n"
        "Start Time,10:00:00,,10:02:00\nDiameter Midpoint\n20.2,5,,6\n20.9,7,,8\n"
        "Scan Up Time(s),100,,100\nRetrace Time(s),20,,20\nTotal Concentration(#/cm3),9,,10\n"
    )
    reading = read(text)
    assert reading.observations.value("dndlogdp_20.9").tolist() == [7, 8]
    assert not reading.problems


def test_atm_is_a_unit_only_of_a_pressure(read):
    text = "time,Baro (atm),Fine (atm)\n2021-02-13 10:00,1,5\n2021-02-13 11:00,1,6\n"
    data = read(text, columns={"Baro (atm)": "pressure", "Fine (atm)": "pm25"}).observations
    assert data.values[0].tolist() == [1013.25, 5]


def test_padded_rows_leave_it_open_whether_date_and_time_title_one_cell(read):
    text = (
        "Date,Time,Type,temp,rh\n2021-02-13 10:00,Sampler,5,70,\n2021-02-13 11:00,Sampler,6,71,\n"
    )
    with pytest.raises(ValueError, match="may title one cell"):
        read(text)


def test_a_spreadsheets_whole_days_last_a_day_as_dates_do(read):
    data = read("Date,Fe\n45366,0.1\n45369,0.2\n45372,0.3\n").observations
    assert (data.start[0], set(data.end - data.start)) == (MIDNIGHT, {24 * HOUR})
