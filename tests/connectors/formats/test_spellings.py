"""Made-up tables whose titles, stations and statuses are spelt in their owners' ways."""

import pytest

from supersite.connectors.formats.feeds import Destination
from supersite.connectors.formats.parsing.stations import by_aliases, station_name
from supersite.connectors.read_options import ReadOptions
from tests.connectors.formats.test_evidence import hourly


@pytest.mark.parametrize(
    ("titles", "names"),
    [
        ("Amb.Wspeed,Amb.WDirection,Amb.Temp,Amb RelHum", "ws wd temp rh"),
        ("velocidad_viento,direccion_viento_grados,temperatura_ambiente_C,HUMI", "ws wd temp rh"),
        (
            "Velocidad del viento (km/h),Dirección del viento,direccion,temperatura_interna_C",
            "ws wd direccion temperatura_interna_C",
        ),
        ("OC_ftir,EC_TOR,K_XRF,K_IC", "oc ec K k"),
        ("OC_ftir,OC,OC_FTIR_ug,T_IC", "OC_ftir oc OC_FTIR_ug T_IC"),
    ],
)
def test_a_title_may_name_the_ambient_air_or_a_method(read, titles, names):
    data = read(hourly(titles, "4,3,2,5", "4,3,2,5")).observations
    assert data.variables == tuple(names.split())


def test_a_download_of_an_unknown_pollutant_names_the_columns_left_out(read):
    text = "Date,Site ID,POC,Daily Mean Soot Concentration,Units,Daily Obs Count\n"
    notes = read(text + "03/04/2021,060010007,1,7,ug/m3 LC,24\n").notes
    assert "not read: Daily Obs Count" in notes


def test_a_nanoscan_measures_on_while_it_fills_its_reservoir(read):
    sizes = "11.5,15.4,20.5,27.4,36.5,48.7,64.9,86.6,115.5,154.0,205.4,273.8,365.2"
    text = f"Model 3910\n\nDate Time,{sizes},Status\n" + "".join(
        f"2022/3/14 10:0{n}:00,{'70,' * 13}{status}\n"
        for n, status in enumerate(
            ("No errors", "Filling reservoir", "Filling reservoir; ", "Filling reservoir; Low flow")
        )
    )
    assert read(text).observations.invalid.all(axis=1).tolist() == [False, False, False, True]


def test_stations_that_differ_by_a_mark_stay_apart(read):
    names = ["かな", "がな", "カカ", "カガ", "バス", "パス", "दिल्ली", "종로구"]
    assert list(read(hourly("station,pm25", *(f"{n},5" for n in names))).stations) == names
    assert station_name("ｶﾞｽ") == station_name("カ゛ス") == "ガス"
    assert station_name("Parc ☀\ufe0f Été") == "parc-ete"


def test_an_alias_with_a_hyphen_for_a_mark_holds_unless_two_stations_fit():
    known = {"ハ-ス": "depot", "カカ": "hill"}
    assert by_aliases(["バス", "カガ", "カカ"], known) == ["depot", "カガ", "hill"]
    assert by_aliases(["バス", "パス"], known) == ["バス", "パス"]
    assert by_aliases(["カガ"], known) == ["カガ"]


@pytest.mark.parametrize("variable", [None, "pm25"])
def test_a_table_of_other_stations_is_refused_with_remedies_that_work(read, tmp_path, variable):
    def feeds(titles, station, aliases):
        target = Destination(
            "pm", ReadOptions(kind="pm"), tmp_path, station, variable, known_stations=aliases
        )
        found = target.feeds(read(hourly(titles, "7,9", "8,10")))[0]
        return {name: data.value("pm25").tolist() for name, data in found.items()}

    with pytest.raises(
        ValueError, match=r'aliases = \["동쪽"\] under \[stations.s\].*after listing'
    ):
        feeds("동쪽,서쪽", "s", {})
    assert feeds("동쪽,서쪽", "s", {"동쪽": "s"}) == {"s": [7, 8]}
    assert feeds("동쪽,서쪽", None, {"동쪽": "s", "서쪽": "t"}) == {"s": [7, 8], "t": [9, 10]}
    with pytest.raises(ValueError, match=r"leave --station out$"):
        feeds("east,west", "s", {})
    assert feeds("east,west", None, {}) == {"east": [7, 8], "west": [9, 10]}


@pytest.mark.parametrize(
    ("titles", "row", "name", "value"),
    [
        ("PM01,PM25", "15,20", "pm1", 15),
        ("PM01 (mg/m3),PM25", "0.015,20", "pm1", 15),
        ("PM01,PM25", "3,20", "PM01", 3),
        ("PM01,PM25", "900,20", "PM01", 900),
        ("PM01,PM10", "15,20", "PM01", 15),
        ("PM01,PM1,PM25", "12,15,20", "PM01", 12),
    ],
)
def test_pm01_is_pm1_only_where_it_is_too_much_for_ultrafine_mass(read, titles, row, name, value):
    data = read(hourly(titles, row, row)).observations
    assert (data.variables[0], data.values[0, 0]) == (name, pytest.approx(value))
