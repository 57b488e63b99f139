"""Made-up files whose dates, units and sites are told by a name, a header or another column."""

import numpy as np
import pytest

from supersite.connectors import catalogue
from tests.connectors.formats.test_evidence import clock, hourly


def dated(title, *dates):
    return f"{title},pm25\n" + "".join(f"{day} 0{n}:00,5\n" for n, day in enumerate(dates))


ONE_DAY = ["24/04/02"] * 2


@pytest.mark.parametrize(
    ("text", "name", "day"),
    [
        (dated("Date (YY/MM/DD)", *ONE_DAY), "a_2002.csv", "2024-04-02"),
        (dated("Date (d/m/y)", *ONE_DAY), "a.csv", "2002-04-24"),
        (dated("Date format: yy/mm/dd\ntime", *ONE_DAY), "a.csv", "2024-04-02"),
        (dated("Start: 02.04.2024\ntime", *ONE_DAY), "a.csv", "2024-04-02"),
        (dated("time", *ONE_DAY), "a_240402_094630.csv", "2024-04-02"),
        (dated("time", *ONE_DAY), "a_2024.csv", "2024-04-02"),
        (dated("time", *ONE_DAY), "a_20020424.csv", "2002-04-24"),
        (dated("time", "24/04/02", "24/04/03"), "a.csv", "2024-04-02"),
        (dated("time", "24/04/02", "25/04/02"), "a.csv", "2002-04-24"),
        (dated("time", "24.04.02", "24.04.02"), "a.csv", "2002-04-24"),
        (dated("time", "24/4/02", "24/4/02"), "a.csv", "2002-04-24"),
        (dated("time", "04/24/02", "04/24/02"), "a.csv", "2002-04-24"),
        (dated("time", "240402", "240402"), "a.csv", "2024-04-02"),
        (dated("time", "130421", "130421"), "a_2021.csv", "2021-04-13"),
        ("YY/MM/DD,HR:MN:SC,pm25\n24/04/02,00:00:00,5\n24/04/02,00:01:00,5\n", "a", "2024-04-02"),
        ("Date,Month,pm25\n1/2/2015 0:00,1,5\n1/2/2015 1:00,1,5\n", "a.csv", "2015-01-02"),
        ("Date,Month,Day,pm25\n1/2/2015 0:00,2,1,5\n1/2/2015 1:00,2,1,5\n", "a", "2015-02-01"),
    ],
)
def test_the_order_of_a_date_is_settled_by_evidence(read, text, name, day):
    assert clock(read(text, name).observations.start)[0] == f"{day} 00:00"


def test_a_year_that_may_stand_first_or_last_is_refused(read):
    with pytest.raises(ValueError, match="'24/04/02 00:00' may put the year first or last"):
        read(dated("time", *ONE_DAY))
    for order, day in (("ymd", "2024-04-02 00:00"), ("dmy", "2002-04-24 00:00")):
        assert clock(read(dated("time", *ONE_DAY), date_order=order).observations.start)[0] == day


def test_many_years_of_months_are_not_the_days_of_one_year(read):
    rows = (f"15/{month:02}/{year:02},5\n" for year in range(1, 21) for month in range(1, 13))
    starts = clock(read("date,pm25\n" + "".join(rows), "a_2001-2020.csv").observations.start)
    assert (starts[0], starts[-1]) == ("2001-01-15 00:00", "2020-12-15 00:00")


def test_scans_with_drifting_diameters_share_one_grid(read):
    def mode(nm):
        return 1000 * np.exp(-((np.log10(nm / 50) / 0.25) ** 2) / 2)

    bins = [f"Bin_{what}{n}" for what in ("Dia", "Conc") for n in range(1, 61)]
    lines = ["\t".join(["#Date", "Time", "Temp(C)", "Press(hPa)", "NumBins", *bins])]
    for minute, drift in enumerate((1.0, 0.98, 1.02)):
        sizes = drift * np.geomspace(8, 240, 60)
        cells = ["23/05/06", f"10:0{minute}:00", 31, 990, 60, *sizes, *mode(sizes)]
        lines.append("\t".join(map(str, cells)))
    reading, first = (read("\n".join(part)) for part in (lines, lines[:3]))
    data = reading.observations
    sizes = catalogue.members("dndlogdp", data.variables)
    assert (reading.kind, clock(data.start)[0]) == ("smps", "2023-05-06 10:00")
    assert set(data.variables) - set(sizes) == {"sample_temp", "sample_pressure"}
    assert set(first.observations.variables) <= set(data.variables)
    for name, nm in sizes.items():
        np.testing.assert_allclose(data.value(name), mode(nm), atol=2 if nm < 230 else 4)


@pytest.mark.parametrize(
    ("header", "title", "cell", "value"),
    [
        ("Barometric Pressure:,690,mmHg", "Ambient Pressure", 695, 926.6),
        ("Pressure units,mmHg", "BP", 695, 926.6),
        ("All pressures in mmHg", "pressure", 695, 926.6),
        ("Column 2: temperature [F]", "Temp", 41, 5),
        ("Wind speed in km/h, temperature is given in degrees Fahrenheit", "Temp", 41, 5),
        ("# Units: O3 (ppm), Flow (ml/min)", "Flow", 150, 0.15),
        ("NO2 and SO2 are in ug m-3.", "no2", 19.125, 10),
        ("Conc Units: mg/m3", "PM10", 0.3, 300),
        # A setting, a reference, another place and the column's own unit.
        ("Pressure: 760 mmHg", "Pressure", 1001, 1001),
        ("Temperature: 298 K", "Temp", 20, 20),
        ("O3: 0.4 ppm", "o3", 30, 30),
        ("Filter temperature in F", "Temp", 20, 20),
        ("Pressure in mmHg", "Pressure (hPa)", 900, 900),
    ],
)
def test_a_title_line_gives_the_unit_of_a_column_without_one(read, header, title, cell, value):
    data = read(f"{header}\n{hourly(title, cell, cell, cell)}").observations
    assert catalogue.lookup(data.variables[0])
    assert data.values[0, 0] == pytest.approx(value, rel=1e-3)


def test_a_title_line_gives_a_long_tables_unit(read):
    text = "Pressure in mmHg\n" + hourly("parameter,value", *["pressure,695"] * 2)
    assert read(text).observations.value("pressure")[0] == pytest.approx(926.6, abs=0.1)


def test_a_met_one_samplers_log_has_ends_and_mercury(read):
    titles = "Time,Ambient Temperature,Ambient Pressure,Filter 1 Temperature,Flow(1),\n"
    data = read(titles + "3/4/2020 0:05,1,750,2,16.7,\n3/4/2020 0:10,1,750,2,16.7,\n").observations
    assert clock(data.start)[0] == "2020-03-04 00:00"
    assert data.value("pressure")[0] == pytest.approx(999.9, abs=0.1)
    assert data.value("sample_flow")[0] == 16.7


AIRBASE = "".join(
    f"2005-03-0{day}" + "".join(f"\t{10 + h}.000\t{-1 if h == 2 else 1}" for h in range(24)) + "\n"
    for day in (1, 2)
)


@pytest.mark.parametrize("above", ["", "Hill station\n"])
def test_airbase_has_a_row_a_day_and_its_pollutant_in_its_name(read, above):
    reading = read(above + AIRBASE, "XY0001A0000700100hour.1-1-2005.31-12-2005")
    data = reading.stations["xy0001a"]
    assert (len(data), clock(data.start)[0]) == (48, "2005-03-01 00:00")
    assert data.value("o3")[0] == pytest.approx(10 / 1.9953, rel=1e-4)
    assert np.flatnonzero(data.invalid).tolist() == [2, 26]
    with pytest.raises(ValueError, match="only those of hourly means"):
        read(AIRBASE, "XY0001A0000700100hour8.1-1-2005.31-12-2005")


def test_a_table_of_which_nothing_is_known_is_refused(read):
    with pytest.raises(ValueError, match="the file has no titles"):
        read(AIRBASE)


def test_sites_that_share_a_name_stay_apart(read):
    rows = ["A,42.50,27.30,pm25,1", "A,43.20,-7.90,pm10,2", "A,42.501,27.30,pm25,3"]
    rows += ["B,40.00,20.00,pm25,4", "B,40.001,20.00,pm25,5", "B,,,pm25,6"]
    reading = read(hourly("site,latitude,longitude,parameter,value", *rows))
    assert {name: data.values.ravel().tolist() for name, data in reading.stations.items()} == {
        "a_42.50_27.30": [1, 3],
        "a_43.20_-7.90": [2],
        "b": [4, 5, 6],
    }
    assert "several sites are called a" in " ".join(reading.notes)


def test_one_hour_of_chinas_network(read):
    titles = "timepoint,stationcode,aqi,pm2_5,pm2_5_24h,so2,co\n"
    rows = "".join(f"2022-05-06T08:00:00,100{n}A,20,1{n},30,4,0.5\n" for n in (1, 2))
    data = read(titles + rows).stations["1002a"]
    assert (clock(data.start), data.value("pm25")[0]) == (["2022-05-06 07:00"], 12)


def test_an_ebas_header_may_lack_its_counts_of_comments_but_no_other_line(read):
    lines = ["16 1001", "A", "B", "C", "D", "1 1", "2020 03 01 2020 04 01", "0.041667"]
    lines += ["days from file reference point", "2", "1 1", "999.999 99.9"]
    lines += ["end_time of measurement, days from the file reference point", "sulphate, ug/m3"]
    lines += ["Station name: Hill", "starttime endtime SO4", "0.0 0.5 2.5", "0.5 1.0 99.9"]
    data = read("\n".join(lines)).observations
    np.testing.assert_array_equal(data.value("so4"), [2.5, np.nan])
    with pytest.raises(ValueError, match="lines were added, lost or changed"):
        read("\n".join(lines[:14] + lines[15:]))


def test_wdcggs_old_format_is_refused_by_name(read):
    with pytest.raises(ValueError, match="WDCGG's format"):
        read("C01 TITLE: CO2\nC02 DATE TIME CO2\n2004-01-01 00:00 380.1\n")


@pytest.mark.parametrize(
    ("titles", "row", "name", "expected"),
    [
        ("pm1_0,pm2_5", "3,5", "a", {"pm1": 3, "pm25": 5}),
        ("PM1p0,pm10_0", "3,5", "a", {"pm1": 3, "pm10": 5}),
        ("pm2.5_atm,pm10_atm,pm2.5_cf_1", "3,5,4", "a", {"pm25": 3, "pm10": 5, "pm2.5_cf_1": 4}),
        ("S.No,pm25", "7,5", "a", {"pm25": 5}),
        (
            "BsG1_S11,BsG0_S11,BaG0_A11",
            "3,5,1",
            "a",
            {"BsG1_S11": 3, "bscat_550": 5, "babs_530": 1},
        ),
        (
            "BsG10_STP,BbsG10_STP,BbsB10_STP",
            "5,1,2",
            "a",
            {"bscat_550": 5, "bback_550": 1, "bback_450": 2},
        ),
        ("Bs_G_Dry_1um_Neph3W_1", "5", "aurora.csv", {"bscat_525": 5}),
        ("bag,bar,pm25", "1,2,3", "a", {"bag": 1, "bar": 2, "pm25": 3}),
        ("BC6,BCbb,BCff", "300,100,200", "a", {"bc_880": 0.3, "biomass_bc": 0.1, "fossil_bc": 0.2}),
        ("BC6,BCbb\n,-,-", "300,100", "a", {"bc_880": 0.3, "biomass_bc": 0.1}),
        ("BC_FF,eBC_wb (ng/m3)", "0.8,300", "a", {"bc_ff": 0.8, "bc_bb": 0.3}),
        ("BC6 (ug/m3),BCbb", "3.5,1", "a", {"bc_880": 3.5, "biomass_bc": 1}),
        (
            "BC6,Temperature,FlowC",
            "300,25,5000",
            "a",
            {"bc_880": 0.3, "reference_temp": 25, "sample_flow": 5},
        ),
    ],
)
def test_titles(read, titles, row, name, expected):
    data = read(hourly(titles, row, row), name).observations
    assert dict(zip(data.variables, data.values[0], strict=True)) == pytest.approx(expected)
