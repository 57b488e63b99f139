"""Made-up files that state a unit, an instrument or a clock beside the values."""

import numpy as np
import pytest


def ebas(columns):
    count = len(columns) + 2
    head = [
        "A", "B", "C", "D", "1 1", "2021 01 01 2021 06 30", "0.041667", "days", f"{count}",
        "1 " * count, "99999.9 " * count, "end_time, days", *columns, "numflag, no unit", "0", "3",
        "Data definition: EBAS_1.1", "Timezone: UTC", "starttime endtime" + " x" * (count - 1),
    ]  # fmt: skip
    row = " ".join(map(str, [0, 0.041667, *columns.values(), "0.000\n"]))
    return "\n".join([f"{len(head) + 1} 1001", *head, row])


@pytest.mark.parametrize(
    ("name", "statistic", "means", "statistics", "expected"),
    [
        ("ozone", "maximum", {"ug/m3": 80, "nmol/mol": 40}, {"ug/m3": 90, "nmol/mol": 45}, 45),
        ("ozone", "minimum", {"nmol/mol": 40}, {"ug/m3": 59.86}, 30),
        ("ozone", "median", {}, {"ug/m3": 59.86}, 30),
        ("lead", "percentile:84.13", {"ng/m3": 4}, {"ng/m3": 6}, 0.006),
        ("sulphate_total", "stddev", {"ug S/m3": 2}, {"ug S/m3": 1}, 2.996),
        ("temperature", "maximum", {"K": 280}, {"K": 283.15}, 10),
        ("temperature", "stddev", {"K": 280}, {"K": 2}, 2),
        ("ethane", "maximum", {"pmol/mol": 900, "ng/m3": 1}, {"ng/m3": 2, "pmol/mol": 950}, 950),
    ],
)
def test_an_ebas_statistic_is_in_its_variables_unit(
    read, name, statistic, means, statistics, expected
):
    columns = {f"{name}, {unit}": value for unit, value in means.items()}
    columns |= {f"{name}, {u}, Statistics={statistic}": value for u, value in statistics.items()}
    data = read(ebas(columns)).observations
    assert data.value(f"{name}_{statistic}")[0] == pytest.approx(expected, rel=1e-3)


def test_an_ebas_uncertainty_in_another_unit_is_converted(read):
    columns = {"nitrate, ug/m3": 9, "nitrate, ug N/m3, Statistics=uncertainty": 0.1}
    np.testing.assert_allclose(read(ebas(columns)).observations.errors, 0.4427, rtol=1e-3)


def hours(titles, *rows):
    return f"time,{titles}\n" + "".join(f"2021-03-14 0{n}:00,{row}\n" for n, row in enumerate(rows))


def test_a_named_maap_gives_the_wavelength(read):
    reading = read(hours("BC,BC method", "1.5,MAAP", "2.5,"))
    assert reading.observations.variables == ("bc_637",)
    assert "bc_880" not in str(reading.notes)
    mapped = read(hours("BC,BC method", "1.5,MAAP", "2.5,"), columns={"BC": "bc_880"})
    assert mapped.observations.variables == ("bc_880",)


@pytest.mark.parametrize(("titles", "lead"), [("BC,Model", ""), ("parameter,value,Model", "BC,")])
def test_each_row_has_its_own_instruments_wavelength(read, titles, lead):
    data = read(hours(titles, f"{lead}1.5,Thermo MAAP 5012", f"{lead}2.5,AE33")).observations
    expected = [[1.5, np.nan], [np.nan, 2.5]]
    np.testing.assert_array_equal(data.select(["bc_637", "bc_880"]).values, expected)


def test_a_gap_mark_of_one_column_holds_in_the_others(read):
    rows = ["999,999,999,999,870", "999,999,999,21,999", "999,999,999,25,910"]
    data = read(hours("ratio,OC,pressure,pm25,radiation", *rows)).observations
    assert np.isnan(data.values).sum(axis=0).tolist() == [3, 3, 0, 1, 0]
    assert read(hours("ratio,OC", "999,2.5", "999,3.5")).observations.value("ratio")[0] == 999


def test_an_unknown_quantity_keeps_its_unit(read):
    title = "Daily Max 8-hour Ozone Concentration"
    text = f"Date,Site ID,POC,{title},Units\n03/14/2021,1,1,0.05,ppm\n03/15/2021,1,1,0.06,ppm\n"
    assert read(text).observations.value(f"{title} (ppm)").tolist() == [0.05, 0.06]
    wide = read(hours("pm25,ethane\n,ug/m3,ppt", "5,900", "6,950"))
    assert "ethane in ppt" in wide.notes[-1]


def test_two_units_of_an_unknown_quantity_are_two_series(read):
    rows = ["o3,30,ppb", "ethane,900,ppt", "ethane,950,pptv", "ethane,1.1,ppb"]
    data = read(hours("parameter,value,unit", *rows)).observations
    assert np.nansum(data.select(["ethane (ppt)", "ethane (ppb)"]).values, 0).tolist() == [
        1850,
        1.1,
    ]


def test_a_dusttraks_total_is_suspended_mass(read):
    head = "Test Start Time,01:00:00 PM\nTest Start Date,03/14/2021\n\n"
    table = "Elapsed Time [s],PM2.5 [mg/m3],TOTAL [mg/m3],Errors\n60,0.01,0.03,\n120,0.01,0.04,\n"
    assert read(head + table).observations.value("tsp").tolist() == [30, 40]


@pytest.mark.parametrize("mark", ["   ", ",", "\t"])
@pytest.mark.parametrize(("days", "sites"), [(3, 1), (28, 1), (28, 20)])
def test_the_last_section_of_a_report_is_its_table(read, mark, days, sites):
    lines = [
        "Overview", *["Cite the network, its sponsors, and this report in all that you write."] * 9,
        "", "Sites", "Site|Code|State|Latitude|Longitude|Height|StartDate|Sponsor",
        *["Hill|HILL1|XX|40.5|-88.5|200|01/02/2001|Agency"] * sites,
        "", "Data", "Dataset|SiteCode|POC|Date|ECf:Val",
        *(f"NET|HILL1|1|03/{day + 1:02}/2021|0.25" for day in range(days)),
    ]  # fmt: skip
    reading = read("\n".join(lines).replace("|", mark))
    assert reading.stations["hill1"].value("ec").tolist() == [0.25] * days
    assert not reading.problems


@pytest.mark.parametrize("row", ["{time},1.5,2.5,0", "{n},{time},1.5,2.5", "{time},1.5,2.5,ok"])
def test_an_untitled_field_shifts_no_value(read, row):
    rows = (row.format(time=f"2021-03-14 0{n}:00", n=n + 1) for n in range(3))
    text, mapped = "\n".join(["time,pm25,pm10", *rows]), {}
    if row.startswith("{time}") and row[-1] in "0123456789}":
        with pytest.raises(ValueError, match="map `column 4`"):
            read(text)
        mapped = {"column 4": ""}
    data = read(text, columns=mapped).observations
    assert (data.variables, data.values.tolist()) == (("pm25", "pm10"), [[1.5, 2.5]] * 3)


@pytest.mark.parametrize(
    "row",
    [
        "{day} {hour},12,5,990",
        "{day},{hour},12.5,990",
        "{day} {hour},12.5,1,013.2",
        "{day} {hour}:00,250,12.5,990",
        "{day},7,12.5,990",
    ],
)
def test_a_field_that_may_be_half_a_value_is_refused(read, row):
    rows = (row.format(day="2021-03-14", hour=f"0{n}:00") for n in range(3))
    with pytest.raises(ValueError, match="no title, add one"):
        read("\n".join(["time,pm25,pressure", *rows]))


@pytest.mark.parametrize(
    ("titles", "names"),
    [
        ("DHT-RH,DHT22_T,sds-pm2.5", ("rh", "temp", "pm25")),
        ("pms_pm10,pms_pm25,pms_pm100", ("pm1", "pm25", "pm10")),
        ("SDS011 PM10,PM10,opc_temp", ("SDS011 PM10", "pm10", "opc_temp")),
    ],
)
def test_a_sensors_name_may_lead_a_title(read, titles, names):
    assert read(hours(titles, "11,12,13", "12,13,14")).observations.variables == names


@pytest.mark.parametrize(
    ("titles", "stamp"),
    [
        ("FECHA (YYMMDD);HORA (HHMM)", "210403;00{}"),
        ("Data (AAAAMMDD);Hora (HHMMSS)", "20210403;00{}00"),
        ("Date (JJMMAA);Heure (HHMM)", "030421;{}"),
        ("Datum (TTMMJJJJ);Zeit (hhmm)", "03042021;00{}"),
        ("Datum (JJMMTT);Uhrzeit", "210403;00:{}"),
        ("Data (gg/mm/aa);Ora (hh:mm)", "03/04/21;00:{}"),
        ("Fecha;Hora", "20210403;00:{}"),
        ("ANY;MES;DIA;HORA;MINUT", "2021;4;3;0;{}"),
        ("Ano;Mês;Dia;Hora;Minuto", "2021;4;3;0;{}"),
        ("Año;Mes;Día;Hora;Minuto", "2021;4;3;0;{}"),
    ],
)
def test_clocks_titled_in_other_languages(read, titles, stamp):
    text = f"{titles};PM10\n" + "".join(f"{stamp.format(minute)};7\n" for minute in (15, 30, 45))
    data = read(text).observations
    assert data.variables == ("pm10",)
    assert str(data.start[1].astype("M8[us]"))[:19] == "2021-04-03T00:30:00"


def test_a_date_in_unknown_parts_gets_advice_that_works(read):
    rows = ",pm10\n2021,4,3,7\n2021,4,4,8\n"
    with pytest.raises(ValueError, match="`year`, `month` and `day`"):
        read("rok,mesic,den" + rows)
    assert len(read("year,month,day" + rows).observations) == 2


def test_barcelonas_hours(read):
    titles = "ESTACIO,CODI_CONTAMINANT,ANY,MES,DIA"
    titles += "".join(f",H{hour:02},V{hour:02}" for hour in range(1, 25))
    data = read(f"{titles}\n4,8,2021,4,3,19.125,V,5,N{',7,V' * 22}\n").stations["4"]
    assert str(data.start[0].astype("M8[us]"))[:16] == "2021-04-03T00:00"
    assert data.value("no2")[0] == pytest.approx(10, rel=1e-3)
    assert data.invalid[:3, 0].tolist() == [False, True, False]


def test_a_packed_date_is_no_count_of_days(read):
    data = read("Fecha;PM10\n030421;7\n040421;8\n", date_order="dmy").observations
    assert str(data.start[0].astype("M8[us]"))[:10] == "2021-04-03"


def test_a_repeated_title_is_mapped_by_its_number(read):
    text = hours("AT(F),AT(F)", "86,50", "86,59")
    with pytest.raises(ValueError, match='"column N" = "temp"'):
        read(text)
    data = read(text, columns={"column 3": "temp"}).observations
    assert data.value("temp") == pytest.approx([10, 15])


def test_a_bams_weather(read):
    text = hours("Conc(ug/m3),Qtot(m3),AT(C),WS(MPS),AT(C)", "9,0.8,30,2.5,12", "9,0.8,30,3.5,13")
    assert "AT(C) (`column 6` in `columns`)" in str(read(text).notes)
    data = read(text, columns={"column 6": "temp"}).observations
    assert data.select(["temp", "ws"]).values.tolist() == [[12, 2.5], [13, 3.5]]


@pytest.mark.parametrize(("co", "said"), [(0.5, "in ppb (co in ppm),"), (500, "in ppb, since")])
def test_the_note_names_the_unit_that_co_is_read_in(read, co, said):
    reading = read(hours("Nitric oxide,NO2,NOx,CO,other", *[f"10.5,20,30.5,{co},1"] * 3))
    assert reading.observations.value("co")[0] == pytest.approx(0.5)
    assert said in str(reading.notes)
