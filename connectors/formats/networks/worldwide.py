"""OpenAQ, SPARTAN, Sensor.Community, Meteostat, Open-Meteo, and the World Air Quality Index."""

from dataclasses import replace

from ...data.times import HOUR
from ...data.zones import fixed
from ..declaration import Format, Sign
from ..parsing.layout import Layout, on_filters
from ..parsing.plain import read_table
from ..parsing.sheets.header import table_below
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable
from ..parsing.statuses import Status
from ..reading import Reading, listing

_OPENAQ = Layout(
    "OpenAQ download",
    columns={"location(name)?": "station", "lastupdated": "time"},
    marks="end",
    usual=HOUR,
    sparse=True,
)
_OPENAQ_ROWS = ("location(name)?", "parameter|pollutant", "value")


def _was_openaq(file: OpenFile) -> bool:
    """A table that someone has reworked keeps some titles that only OpenAQ gives."""
    table = file.table
    pairs = ("sensortype|sourcename|attribution", "country"), ("locationid", "sensorsid")
    pairs += (
        ("datetimeutc", "datetimelocal", "location(name|id)"),
        ("ismobile", "isanalysis|ismonitor"),
    )
    return "date.utc" in map(str.lower, table.titles) or any(table.has(*pair) for pair in pairs)


def _with_flags_named(layout: Layout, table: RawTable, remarks: str) -> Layout:
    for column in table.find_all("flag"):
        if codes := sorted(set(table.distinct(column)[0]) - {""}):
            table.source.note(f"rows with these flags are kept as valid: {listing(codes)}")
    return layout


def _is_index(file: OpenFile) -> bool:
    """A station's download has no units, and a space after each comma."""
    table = file.table
    if table.has("specie", "median", "variance"):
        return True
    named = set(table.keys[1:]) <= {"pm25", "pm10", "o3", "no2", "so2", "co"}
    if not named or table.titles[:1] != ["date"] or file.source.options.units:
        return False
    spaced = file.container == "text" and file.head[0].startswith("date, pm")
    return (spaced or "air-quality" in file.source.name) and not any(
        "." in table.cell(row, column) or ":" in table.cell(row, 0)
        for row in range(min(len(table), 20))
        for column in range(1, len(table.titles))
    )


def _refuse_index(file: OpenFile) -> Reading:
    raise ValueError(
        "this table of the World Air Quality Index holds index values, not concentrations. If a "
        "station's table does hold them, set its `units` in the config"
    )


def _is_open_meteo(file: OpenFile) -> bool:
    return "time" in file.labels[2:3] and "utc_offset_seconds" in file.grid.row(0, 6)


def _read_open_meteo(file: OpenFile) -> Reading:
    """The offset in its first rows holds for the whole file, through summer time too."""
    place = dict(zip(file.grid.row(0), file.grid.row(1), strict=False))
    layout = Layout("Open-Meteo table", zone=fixed(int(place.get("utc_offset_seconds", "")) // 60))
    return read_table(table_below(file.source, file.grid, 2), layout)


def _refuse_wdcgg(file: OpenFile) -> Reading:
    raise ValueError(
        "WDCGG's format with numbered header lines cannot be read: keep the rows' first date and "
        "time and the gas, under titles such as `date time co2_ppm`"
    )


FORMATS = [
    Format(Sign.LINES, lambda file: "C01 TITLE:" in "".join(file.head[:1]), _refuse_wdcgg),
    replace(_OPENAQ, titles=(*_OPENAQ_ROWS, "locationid")),
    replace(_OPENAQ, titles=(*_OPENAQ_ROWS, "city", "country(code)?")),
    replace(_OPENAQ, also=_was_openaq, sign=Sign.SPECIES),
    Format(Sign.CELLS, _is_open_meteo, _read_open_meteo),
    Layout(
        "Sensor.Community archive",
        titles=("sensorid", "sensortype", "location", "lat", "lon", "timestamp"),
        columns={
            "p0": "pm1",
            "p1": "pm10",
            "p2": "pm25",
            "p4": "pm4",
            "sensorid": "station",
            "location|lat|lon|(dur|ratio)p[12]": "",
        },
        units={"pm*": "ug/m3", "pressure": "Pa"},
        zone="UTC",
    ),
    Layout(
        "Meteostat table",
        titles=("prcp", "wspd", "wpgt", "tsun"),
        columns={"pres": "sea_level_pressure", "tavg": "temp"},
        units={"ws": "km/h"},
    ),
    Layout(
        "SPARTAN file",
        titles=("sitecode", "(start)?yearlocal", "parametername", "value"),
        # UNC is not in the unit of its value.
        columns={"sitecode": "station", "methodcode": "monitor", "unc": ""},
        parameters=on_filters("{species} {cut}")
        | {"filter pm2.5 mass": "pm25", "filter pm10 mass": "pm10", "estimated pm2.5 mass": "pm25"},
        # The network removes invalid filters before it publishes, so the flags left are remarks.
        statuses=(Status("flag", sound=".*"),),
        adapt=_with_flags_named,
    ),
    Format(Sign.TITLES, _is_index, _refuse_index),
]
