"""Made-up downloads of further networks, and clocks that only the rows or the user can settle."""

import h5py
import numpy as np
import pandas as pd
import pytest

from supersite.connectors.formats import read_file
from supersite.connectors.read_options import ReadOptions
from tests.connectors.formats.test_evidence import clock, hourly


def test_madrid(read):
    hours = ";".join(f"H{n:02d};V{n:02d}" for n in range(1, 25))
    rows = [
        f"28;079;4;{code};28079004_{code}_8;2024;11;01;{value};V;{value};N" + ";1;T" * 22
        for code, value in ((8, "019.1"), (6, "1.164"))
    ]
    titles = f"PROVINCIA;MUNICIPIO;ESTACION;MAGNITUD;PUNTO_MUESTREO;ANO;MES;DIA;{hours}"
    data = read("\n".join([titles, *rows])).stations["28079004"]
    np.testing.assert_allclose(data.select(["no2", "co"]).values[0], [10, 1], rtol=2e-3)
    assert clock(data.start)[0] == "2024-11-01 00:00"
    assert np.flatnonzero(data.invalid.all(axis=1)).tolist() == [1]


@pytest.mark.parametrize(
    ("kind", "hours", "starts"),
    [
        ("Ein-Stunden-Mittelwert", ["'23:00'", "'24:00'"], ["03-14 22:00", "03-15 23:00"]),
        ("Tagesmittel (1TMW)", ["-", "-"], ["03-14 00:00", "03-15 00:00"]),
        ("Acht-Stunden-Tagesmaxima", ["-", "-"], None),
    ],
)
def test_uba(read, kind, hours, starts):
    text = "Stationscode;Schadstoff;Auswertung;Datum;Uhrzeit;Messwert;Einheit\n" + "".join(
        f"DEBE010;Feinstaub (PM₁₀);{kind};'{14 + n}.03.2021';{hour};12;µg/m³\n"
        for n, hour in enumerate(hours)
    )
    if starts is None:
        with pytest.raises(ValueError, match="hourly or of daily means"):
            read(text)
        return
    data = read(text).stations["debe010"]
    assert (data.value("pm10")[0], clock(data.start)) == (12, [f"2021-{s}" for s in starts])


@pytest.mark.parametrize("encoding", ["utf-8", "cp949"])
def test_airkorea(read, encoding):
    text = "지역,측정소코드,측정일시,NO2,CO,PM10\n서울,111121,2019010124,0.054,0.6,39\n"
    data = read(text.encode(encoding)).stations["111121"]
    assert (data.values[0].tolist(), clock(data.end)) == ([54, 0.6, 39], ["2019-01-01 15:00"])


def test_spartan(read):
    parts = ("Year", "Month", "Day", "hour")
    clocks = ",".join(f"{edge}_{part}_local" for edge in ("Start", "End") for part in parts)
    rows = ["Sodium Ion PM2.5,0.5,Micro", "Sodium PM2.5,400,Nano", "Filter PM2.5 mass,9,Micro"]
    text = f"Site_Code,{clocks},Parameter_Name,Value,Units,Flag\n" + "".join(
        f"ABCD,2022,12,7,9.0,2022,12,15,8.0,{row}grams per cubic meter (x),XY\n" for row in rows
    )
    reading = read(text)
    data = reading.stations["abcd"]
    assert data.select(["na", "Na", "pm25"]).values.tolist() == [[0.5, 0.4, 9]]
    assert clock([*data.start, *data.end]) == ["2022-12-07 09:00", "2022-12-15 08:00"]
    assert "XY" in reading.notes[0]


def test_an_index_is_no_concentration(read):
    with pytest.raises(ValueError, match="index values"):
        read("date, pm25, pm10, o3\n2021/3/1, 152, 61, 9\n2021/3/2, 160, 70, 8\n")


def test_a_long_table_may_state_errors(read):
    text = "date,species,value,UNC,unit\n2021-03-14,Fe,600,40,ng/m3\n2021-03-14,SO4,2,0,ug/m3\n"
    np.testing.assert_allclose(read(text).observations.errors, [[0.04, np.nan]])


def stamped(stamps):
    return "time,pm25\n" + "".join(f"{stamp},{n}\n" for n, stamp in enumerate(stamps))


def test_whole_days_from_one_to_midnight_need_their_stamps_said(read, tmp_path):
    text = stamped(pd.date_range("2021-03-14 01:00", periods=48, freq="h"))
    with pytest.raises(ValueError, match="--stamps"):
        read(text)
    assert clock(read(text, stamps="end").observations.start)[0] == "2021-03-14 00:00"
    growing = read_file(tmp_path / "file.txt", ReadOptions(timezone="UTC"), whole_lines=True)
    assert len(growing.observations) == 48


def test_dates_that_a_program_swapped_are_refused(read):
    days = pd.date_range("2021-03-01", periods=40)
    with pytest.raises(ValueError, match="day and month are swapped"):
        read(stamped(day.strftime("%Y-%d-%m" if day.day <= 12 else "%F") for day in days))
    for order in (np.arange(40)[::-1], np.roll(np.arange(40), 7)):
        assert len(read(stamped(days[order].strftime("%F"))).observations) == 40


def test_the_first_days_of_months_stand_for_them(read):
    data = read(stamped(["2021-01-01", "2021-02-01", "2021-03-01"])).observations
    assert clock(data.end) == ["2021-02-01 00:00", "2021-03-01 00:00", "2021-04-01 00:00"]


def test_a_spreadsheets_day_number_beside_an_hour(read):
    data = read("date,time,pm25\n44269,01:00,5\n44269,02:00,6\n").observations
    assert clock(data.start)[0] == "2021-03-14 01:00"


@pytest.mark.parametrize("title", ["Time since lights on (hour) (value)", "t (h)", "elapsed_hours"])
def test_elapsed_time_counts_from_the_time_given(read, title):
    text = f"{title},O3 (ppb)\n-0.5,1\n0,2\n0.5,3\n"
    data = read(text, time_zero="2021-03-14 09:00", timezone="UTC+1").observations
    assert clock(data.start) == ["2021-03-14 07:30", "2021-03-14 08:00", "2021-03-14 08:30"]
    with pytest.raises(ValueError, match="--time-zero"):
        read(text)


def test_a_matrix_that_pandas_saved_with_numbered_rows(tmp_path):
    with h5py.File(path := tmp_path / "city.h5", "w") as file:
        for name, scale in (("data", 1), ("error", 0.25)):
            file[f"{name}/axis0"], file[f"{name}/axis1"] = [43.0, 44.0], np.arange(2)
            file[f"{name}/block0_values"] = scale * np.array([[1.0, 2], [3, 4]])
    with pytest.raises(ValueError, match="--time-zero and --interval"):
        read_file(path)
    data = read_file(path, ReadOptions(time_zero="2021-03-14T00:00Z", interval="1h")).observations
    assert (data.value("org_44").tolist(), data.error("org_44").tolist()) == ([2, 4], [0.5, 1])
    assert clock(data.end) == ["2021-03-14 01:00", "2021-03-14 02:00"]


def test_fmi_has_its_zone_in_a_column(read):
    text = "Year,m,d,Time,Time zone,Particulate matter < 10 µm (ug/m3)\n2018,6,22,01:00,UTC,4\n"
    data = read(text, timezone="Europe/Helsinki").observations
    assert (data.variables, clock(data.start)) == (("pm10",), ["2018-06-22 00:00"])


def ebas(statistics, *components):
    count = len(components) + 1
    lines = ["a", "b", "c", "d", "1 1", "2021 01 01 2021 02 01", "0", "days", f"{count}"]
    lines += [" ".join("1" * count), " ".join(["999"] * count), "end_time", *components, "0", "3"]
    lines += ["Data definition: EBAS_1.1", f"Statistics: {statistics}", "titles"]
    return "\n".join([f"{len(lines) + 1} 1001", *lines, " ".join(map(str, range(count + 1)))])


def test_ebas_statistics_and_matrices_make_other_variables(read):
    scattering = "aerosol_light_scattering_coefficient, 1/Mm, Wavelength=550 nm"
    cuts = [f"nitrate, ug/m3, Matrix={cut}" for cut in ("pm25", "pm10")]
    data = read(ebas("arithmetic mean", scattering, *cuts)).observations
    assert data.variables == ("bscat_550", "no3", "nitrate/pm10")
    assert read(ebas("maximum", "ozone, nmol/mol")).observations.variables == ("ozone_maximum",)


def test_gios(read):
    head = "Nr,1,2\nKod stacji,DsWroc,MzWar\nWskaźnik,NO2,NO2\nCzas uśredniania,1g,1g\n"
    data = read(head + "2021-01-01 01:00:00,5,19.125\n").stations["mzwar"]
    assert data.value("no2")[0] == pytest.approx(10, rel=1e-3)
    assert clock(data.start) == ["2020-12-31 23:00"]


def test_epa_keeps_an_element_apart_from_its_ion(read):
    rows = {"Sodium PM2.5 LC": 1, "Sodium Ion Pm2.5 LC": 2, "Total Nitrate PM2.5 LC": 3}
    text = "Site Num,POC,Parameter Name,Date Local,Arithmetic Mean\n" + "".join(
        f"1,1,{name},2021-01-13,{value}\n" for name, value in rows.items()
    )
    assert read(text).observations.select(["Na", "na", "no3"]).values.tolist() == [[1, 2, 3]]


def test_running_means_in_a_long_table_are_refused(read):
    with pytest.raises(ValueError, match="24h rolling"):
        read("date,parameter,averaging_period,value\n2021-01-13,PM2.5,24h rolling,5\n")


def test_an_ae33s_records_from_the_network(read):
    row = "AE33-S10-01394|1|10/08/2023 10:50:00 PM|10/08/2023 10:51:00 PM|11|8/1/2022 5:49:14 AM|"
    row += "9|8|7|" * 7 + "1|2|3|" * 5 + "400|500|600|1|2|3|" + "0.003|" * 7
    data = read(row + "10|101325|21.1|3667|1181|4848|30|41|31|0|10|10|0|4|182|68|1|30200|12\n")
    data = data.observations
    assert data.select(["bc_880", "sample_flow", "tape_advances"]).values.tolist() == [
        pytest.approx([0.6, 4.848, 182])
    ]
    assert (clock(data.start), data.invalid.all()) == (["2023-10-08 22:50"], True)


@pytest.mark.parametrize(
    ("titles", "row", "name", "value"),
    [
        ("Ref,Sen,ATN,Flow,Status,BC", "9,8,1,100,0,15", "bc_880", 0.015),
        ("temperature,pm2.5_atm,pm2.5_cf_1", "41,5,6", "temp", 5),
        ("Conc(mg/m3),Qtot(m3)", "0.985,0.834", "pm", np.nan),
        ("PM10 STP,PM10 Conc", "13,12", "pm10", 12),
        ("windspeed,temp", "24,5", "ws", np.nan),
        ("BP (mmHg),temp", "985,5", "pressure", np.nan),
    ],
)
def test_numbers_that_are_not_what_they_seem(read, titles, row, name, value):
    data = read(hourly(titles, row, row)).observations
    assert data.value(name)[0] == pytest.approx(value, nan_ok=True)


def test_errors_in_a_cpcs_header_rule_its_rows_out(read):
    text = "Start Date,08/14/23\nInstrument Errors,{}\n\nTime,Concentration (#/cm³)\n"
    text += "11:28:26,16157\n11:28:27,16902\n11:28:28,17236\n"
    assert read(text.format("Low Alcohol")).observations.invalid.all()
    assert not read(text.format("None")).observations.invalid.any()


def test_airnow_tech(read):
    text = "Site,Site AQS,Param,POC,Duration,Date (UTC),Time (UTC),Value,Unit,QC Code\n" + "".join(
        f"Hill,10030010,PM2.5-88101,1,1 Hr,02/03/2021,0{n}:00,7,UG/M3,{n}\n" for n in (0, 9)
    )
    data = read(text, timezone="UTC-5").stations["hill"]
    assert (data.variables, data.invalid.tolist()) == (("pm25",), [[False], [True]])
    assert str(data.end[0].view("M8[us]"))[:16] == "2021-02-03T01:00"


def test_row_numbers_under_a_clocks_title_are_no_dates(read):
    text = "DateTime_UTC,date_gmt,time_gmt,Param_Name,Param_Unit,Param_Value\n" + "".join(
        f"{n},2021-02-13,0{n}:00,O3,PPM,0.03\n" for n in range(2)
    )
    data = read(text).observations
    assert data.value("o3").tolist() == [30, 30]
    assert str(data.start[1].view("M8[us]"))[:16] == "2021-02-13T01:00"


def test_gios_days_of_a_metal(read):
    head = "Nr,1\nKod stacji,MzWar\nWskaźnik,Pb(PM10)\nCzas uśredniania,24g\nJednostka,ng/m3\n"
    data = read(head + "01/13/21 12:00,5\n01/14/21 12:00,6\n").stations["mzwar"]
    assert (data.value("Pb")[0], clock(data.start)[0]) == (0.005, "2021-01-12 23:00")


def test_gios_copy_with_only_the_codes(read):
    data = read(hourly("MzWarA-PM10-1g,MzWarA-NO2-1g,DsWrocB-PM10-1g", *["5,19.125,7"] * 2))
    assert data.stations["mzwara"].values[0].tolist() == pytest.approx([5, 10], rel=1e-3)
    assert data.stations["dswrocb"].value("pm10")[0] == 7


def test_fmi_in_finnish(read):
    head = "Havaintoasema,Vuosi,Kuukausi,Päivä,Aika [UTC],Pienhiukkaset <2.5 µm [µg/m3]\n"
    data = read(head + "Oulu,2021,2,3,11:00,5\n", timezone="UTC+2").stations["oulu"]
    assert (data.value("pm25")[0], clock(data.end)) == (5, ["2021-02-03 11:00"])


def test_only_purple_airs_own_titles_mean_fahrenheit(read):
    text = hourly("temperature,pm2.5_cf_1", "41,5", "41,6").replace("time,", "time_stamp,")
    assert read(text).observations.select(["temp", "pm25"]).values[0] == pytest.approx([5, 5])
    other = read(hourly("temperature,pm2_5_cf1,pm2_5_atm", *["20,6,5"] * 2)).observations
    assert "temp" not in other.variables


def test_palas_bins_hold_counts(read):
    text = hourly("dCn(µm) [1/cm³],0.316,1.0,3.162", *["->,1,2,3"] * 2)
    assert read(text, kind="opc").observations.value("n_total")[0] == 6


def test_nabel(read):
    head = "\nQuelle: NABEL\nDatum/Zeit;O3 [ug/m3]\n"
    hours = read(f"Stundenmittelwerte{head}13.07.2021 01:00;50\n").observations
    assert clock(hours.end) == ["2021-07-13 00:00"]
    days = f"O3: Maximales Stundenmittel{head}13.07.2021;50\n14.07.2021;60\n"
    assert read(days).observations.variables == ("o3_max",)
    with pytest.raises(ValueError, match="no mean of a row's time"):
        read(days.replace("NABEL", "Amt"))


def test_rama(read):
    rows = "02/01/2021 01:00,MER,O3,25,1\n02/01/2021 01:00,MER,PM10,30,2\n"
    data = read("date,id_station,id_parameter,value,unit\n" + rows).stations["mer"]
    assert data.select(["o3", "pm10"]).values.tolist() == [[25, 30]]
    assert clock(data.start) == ["2021-01-02 00:00"]


def test_german_words_for_sound_values(read):
    assert not read(hourly("PM10,Status", "5,bereinigt", "6,provisorisch")).observations.flags


def test_icos(read):
    head = "#Site;SamplingHeight;Year;Month;Day;Hour;Minute;DecimalDate;ch4;Stdev;NbPoints;Flag\n"
    data = read(head + "ABC;9;2021;2;3;0;0;2021.1;2000;1;9;K\n", timezone="UTC+1").stations["abc"]
    assert (data.value("ch4")[0], clock(data.start)) == (2, ["2021-02-03 00:00"])
    assert data.invalid.all()
