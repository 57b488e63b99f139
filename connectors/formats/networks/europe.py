"""The downloads of Europe's networks, and openair's tables."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...data.times import HOUR
from ..declaration import Format, Sign
from ..parsing.flagging import INVALIDATED
from ..parsing.layout import Layout
from ..parsing.plain import read_table
from ..parsing.sheets.cells import Cells
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable, key
from ..parsing.stations import station_name
from ..parsing.statuses import Status
from ..reading import MAX_COLUMNS, Reading

_BY_MASS = {"co": "mg/m3", "*": "ug/m3"}
_POLLUTANT_CODES = {
    "1": "so2", "5": "pm10", "7": "o3", "8": "no2", "9": "nox", "10": "co", "20": "benzene",
    "21": "toluene", "35": "nh3", "38": "no", "6001": "pm25", "6002": "pm1",
}  # fmt: skip
_EEA = Layout(
    "EEA download",
    titles=("airqualitystationeoicode", "airpollutant", "concentration", "validity"),
    columns={"airqualitystationeoicode": "station", "verification": ""},
    parameters=_POLLUTANT_CODES | {"c6h6": "benzene"},
    statuses=(Status("(value)?validity", sound="[1-4]", code=INVALIDATED),),
)
_UK_AIR = Layout(
    "UK-AIR download",
    columns={"gaseoussulphurdioxide": "so2_mass"},
    marks="end",
    zone="UTC",
    order="dmy",
    usual=HOUR,
)


def _hourly_zone(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """The agency brings hours to UTC+1, and leaves days as each country reports them."""
    kinds = {kind.lower() for n in table.find_all("aggtype") for kind in table.distinct(n)[0]}
    return replace(layout, zone="UTC+1") if kinds == {"hour"} else layout


def _means_only(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """Germany's agency offers maxima and running means in the same layout."""
    kinds = {key(k) for n in table.find_all(".*auswertung") for k in table.distinct(n)[0] if k}
    if kinds and all(kind.startswith("tagesmittel") for kind in kinds):
        return replace(layout, columns={**layout.columns, "uhrzeit": ""}, marks="start")
    if any(not kind.startswith("einstundenmittel") for kind in kinds):
        raise ValueError("only a download of hourly or of daily means can be read")
    return replace(layout, interval="1h")


def _nabel(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """Hours are named for their end. Beside the means of days, ozone is the highest hour's."""
    if "stundenmittelwerte" in remarks.lower():
        return replace(layout, marks="end", interval="1h")
    return replace(layout, columns={"o3.*": "o3_max"} if "maximal" in remarks.lower() else {})


def is_uk_air(file: OpenFile) -> bool:
    return (
        file.table.has("(end)?date", "(end)?time", "status.*")
        and "gmt hour ending" in file.remarks.lower()
    )


def read_uk_air(file: OpenFile) -> Reading:
    """Sites stand side by side, each named above its first column."""
    table, grid = file.table, file.grid
    header = next(n for n in range(len(grid)) if grid.row(n, 2) == table.titles[:2])
    above = (grid.row(row) for row in range(header))
    names = next((r for r in above if len(r) > 2 and r[0].lower() in ("", "site name")), [])
    firsts = [column for column, name in enumerate(names) if name and column > 1] or [2]
    stations = {}
    for first, following in zip(firsts, [*firsts[1:], len(table.titles)], strict=True):
        part = table.picked([0, 1, *range(first, following)])
        reading = read_table(part, _UK_AIR)
        stations[station_name(names[first]) if names else ""] = reading.observations
    return file.source.reading(_UK_AIR.name, stations)


_GIOS = Layout("GIOŚ file", units=_BY_MASS, zone="UTC+1")


def is_gios(file: OpenFile) -> bool:
    return "kodstacji" in file.labels[:8] and bool({"wskanik", "wskaznik"} & {*file.labels[:8]})


def read_gios(file: OpenFile) -> Reading:
    """A file has one pollutant, a column a station, and several rows of titles."""
    grid, labels = file.grid, enumerate(file.labels[:8])
    head = {label: grid.row(n, MAX_COLUMNS + 1)[1:] for n, label in labels if label}
    said = {label[:4]: set(cells) for label, cells in head.items()}
    pollutants, units, lengths = (said.get(label, {""}) for label in ("wska", "jedn", "czas"))
    if any(len(cells) != 1 for cells in (pollutants, units, lengths)):
        raise ValueError("a GIOŚ file must hold one pollutant, in one unit and averaging time")
    table = RawTable.of(
        file.source, ["time", *head["kodstacji"]], grid.take(grid.matches(0, r"^\d"))
    )
    cells = {title: table.text(column) for column, title in enumerate(table.titles)}
    for title, (text,) in (("parameter", pollutants), ("unit", units)):
        # As(PM10) is the arsenic in PM10.
        cells[title] = Cells.repeat(re.sub(r"(?<=.)\(PM[\d.]+\)$", "", text), len(table))
    if "24g" in lengths:
        # Copies write a day's 00:00 as 12:00.
        cells["time"] = cells["time"].replaced(r" \d+:.*")
    hourly = replace(_GIOS, marks="end", interval="1h")
    return read_table(table.with_cells(cells, table.lines), hourly if "1g" in lengths else _GIOS)


_GIOS_SERIES = re.compile(r"([A-Z][a-z][A-Z]\w+)-(.+)-(?:1|24)g").fullmatch


def is_gios_copy(file: OpenFile) -> bool:
    return len(titles := file.table.titles) > 1 and all(map(_GIOS_SERIES, titles[1:]))


def read_gios_copy(file: OpenFile) -> Reading:
    """Of the rows of titles, only the series' codes are left. The clock may have been moved."""
    series = [match.groups() for match in map(_GIOS_SERIES, file.table.titles[1:]) if match]
    stations, pollutants = zip(*series, strict=True)
    table = _by_series(file.table, {"station": stations, "parameter": pollutants})
    return read_table(table, Layout(units=_BY_MASS))


def _by_series(table: RawTable, heads: Mapping[str, Sequence[str]]) -> RawTable:
    """A long table, from one of times and a column a series, which `heads` describe."""
    count = len(table.titles) - 1
    rows, columns = np.divmod(np.arange(len(table) * count), count)
    cells = {title: Cells.of(texts).take(columns) for title, texts in heads.items()}
    cells["time"] = table.text(0).take(rows)
    cells["value"] = table.rows.block(range(1, count + 1))
    return table.with_cells(cells, table.lines[rows])


def is_airparif(file: OpenFile) -> bool:
    titles = file.grid.row(0, 4) if len(file.grid) > 6 else []
    paired = len(titles) > 1 and all(re.fullmatch(r"[\w-]+:\w+", title) for title in titles[1:])
    return paired and not any(file.labels[:6])


def read_airparif(file: OpenFile) -> Reading:
    """Six rows of titles give each column's station, pollutant and unit. Stamps are ends."""
    grid = file.grid
    titles, units = (grid.row(n, MAX_COLUMNS + 1)[1:] for n in (0, 5))
    table = RawTable.of(file.source, ["time", *titles], grid.take(slice(6, None)))
    stations, pollutants = zip(*(title.partition(":")[::2] for title in titles), strict=True)
    heads = {"station": stations, "parameter": pollutants, "unit": (*units, *[""] * len(titles))}
    layout = Layout("Airparif download", marks="end", interval="1h")
    return read_table(_by_series(table, heads), layout)


_MAGNITUDES = {
    1: "so2", 6: "co", 7: "no", 8: "no2", 9: "pm25", 10: "pm10", 12: "nox", 14: "o3", 20: "toluene",
    30: "benzene", 81: "ws", 82: "wd", 83: "temp", 86: "rh", 87: "pressure", 89: "rain",
}  # fmt: skip
_MADRID = Layout(
    "Madrid hourly file",
    titles=("magnitud", "puntomuestreo", "h24", "v24"),
    columns={"magnitud": "parameter", "puntomuestreo": "station"},
    parameters={f"{code:0{n}}": name for code, name in _MAGNITUDES.items() for n in (1, 2)},
    units=_BY_MASS,
    # T is not yet validated.
    statuses=(Status("status", sound="[vt]", code=INVALIDATED),),
    marks="end",
    interval="1h",
)


def read_madrid(file: OpenFile) -> Reading:
    """A sampling point is its station's code, then its pollutant's and its method's."""
    table = file.table
    cells = {title: table.text(column) for column, title in enumerate(table.titles)}
    point = table.titles[table.need("puntomuestreo", "PUNTO_MUESTREO")]
    cells[point] = cells[point].replaced("_.*")
    return read_table(table.with_cells(cells, table.lines), _MADRID)


_AIRBASE_NAME = re.compile(r"(?i)([a-z]{2}\w{5})(\d{5})\d{5}(hour8?|day|dymax)\.\d").search


def is_airbase(file: OpenFile) -> bool:
    return bool(_AIRBASE_NAME(file.source.name) and (file.grid.width > 48).any())


def read_airbase(file: OpenFile) -> Reading:
    """A row is a day, with a value and a flag for each hour. The name has station and pollutant."""
    named = _AIRBASE_NAME(file.source.name)
    if not named or named[3].lower() != "hour":
        raise ValueError("of AirBase's raw files, only those of hourly means can be read")
    titles = ["date", *(f"{part}{hour:02}" for hour in range(24) for part in "hv")]
    table = RawTable.of(file.source, titles, file.grid.take(file.grid.matches(0, r"^\d")))
    cells = {title: table.text(column) for column, title in enumerate(titles)}
    for title, text in (("station", named[1]), ("parameter", named[2].lstrip("0"))):
        cells[title] = Cells.repeat(text, len(table))
    statuses = (Status("status", sound="[1-9]", code=INVALIDATED),)
    layout = Layout("AirBase file", parameters=_POLLUTANT_CODES, units=_BY_MASS, statuses=statuses)
    return read_table(table.with_cells(cells, table.lines), layout)


# A title's key lacks its letters with dots.
_FMI_IN_FINNISH = Layout(
    "FMI download",
    titles=("havaintoasema|aikavyhyke", "vuosi"),
    columns={
        "havaintoasema": "station",
        "hengitettvthiukkaset.*": "pm10",
        "pienhiukkaset.*": "pm25",
        "typpidioksidi.*": "no2",
        "typpimonoksidi.*": "no",
        "rikkidioksidi.*": "so2",
        "hiilimonoksidi.*": "co",
        "otsoni.*": "o3",
        "ilmanlmptila(deg)?c": "temp",
        "kastepistelmptila(deg)?c": "dew_point",
        "suhteellinenkosteus": "rh",
        "tuulensuunta(deg)?": "wd",
        "tuulennopeusms": "ws",
    },
)


FORMATS = [
    Format(Sign.CELLS, is_airbase, read_airbase),
    _EEA,
    replace(
        _EEA,
        titles=("airqualitystation", *_EEA.titles[1:]),
        columns={"airqualitystation": "station"},
    ),
    replace(
        _EEA,
        titles=("stationcode", "valuedatetimebegin", "valuenumeric", "valuevalidity"),
        columns={"stationcode": "station", "valuenumeric": "value", "valueunit": "unit"},
    ),
    replace(
        _EEA,
        titles=("samplingpoint", "pollutant", "value", "start"),
        columns={"samplingpoint": "station", "pollutant": "parameter"},
        adapt=_hourly_zone,
    ),
    Layout(
        "LCSQA download",
        titles=("codesite", "polluant", "valeur", "validite?"),
        columns={
            "datedede?but": "start",
            "datedefin": "end",
            "codesite": "station",
            "polluant": "parameter",
            "valeur": "value",
            "unite?demesure": "unit",
        },
        statuses=(Status("validite?", sound="[1-4]", code=INVALIDATED),),
    ),
    Layout(
        "UBA download",
        titles=("stationscode", "schadstoff", "datum", "messwert"),
        columns={"stationscode": "station", "datum": "time"},
        statuses=(Status("datenqualita?t", "(vorl|endg|gepr|valid).*", code=INVALIDATED),),
        marks="end",
        adapt=_means_only,
    ),
    Layout(
        "FMI download",
        titles=("observationstation|timezone", "year", "m(onth)?", "d(ay)?", "time(utc|local.*)?"),
        also=lambda file: file.table.has("(particulatematter|nitrogen|ozone|sulphur).*"),
        marks="end",
        interval="1h",
    ),
    replace(
        _FMI_IN_FINNISH,
        also=lambda file: file.table.has(".*(hiukkaset|oksidi|otsoni).*"),
        marks="end",
        interval="1h",
    ),
    _FMI_IN_FINNISH,
    Layout(
        "ICOS atmosphere file",
        titles=("site", "samplingheight", "decimaldate", ".*nbpoints"),
        columns={"ap": "pressure", "decimaldate|qualityid": ""},
        units={"ch4": "ppb", "co": "ppb"},
        zone="UTC",
        usual=HOUR,
    ),
    Layout(
        "NABEL download",
        titles=("datumzeit",),
        also=lambda file: "nabel" in file.remarks.lower(),
        zone="UTC+1",
        adapt=_nabel,
    ),
    Format(Sign.TITLES, is_uk_air, read_uk_air),
    # With its title lines and units cut off, a download still has these titles.
    replace(
        _UK_AIR,
        titles=("pm.*hourlymeasured|nitrogenoxidesasnitrogendioxide",),
        units=_BY_MASS,
        sign=Sign.SPECIES,
    ),
    Layout(
        "London Air download",
        titles=("site", "species", "readingdatetime", "value"),
        zone="UTC",
        order="dmy",
    ),
    Layout(
        "openair table",
        titles=("site", "code", "date", "nox|no2|o3|so2"),
        columns={"code|latitude|longitude|sitetype": ""},
        units=_BY_MASS,
        sign=Sign.SPECIES,
    ),
    Format(Sign.CELLS, is_airparif, read_airparif),
    Format(Sign.CELLS, is_gios, read_gios),
    Format(Sign.TITLES, is_gios_copy, read_gios_copy),
    Format(Sign.TITLES, _MADRID.recognises, read_madrid),
    replace(
        _MADRID,
        name="Barcelona hourly file",
        titles=("codicontaminant", "estacio?", "h24", "v24"),
        columns={"codicontaminant": "parameter", "estacio?": "station"},
    ),
]
