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
    assert read(table("time,Tin,Zinc", STAMP + ",1,1")).observations.variables == ("Sn", "Zn")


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
