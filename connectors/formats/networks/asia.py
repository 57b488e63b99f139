"""The networks of China, Hong Kong, Taiwan, Korea and India, and the Beijing multi-site set."""

import re
from dataclasses import replace

from ...data.times import HOUR
from ..declaration import Format, Sign
from ..parsing.layout import Layout
from ..parsing.plain import read_table
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable, key
from ..parsing.stations import STATION
from ..reading import Reading


def _is_cnemc(file: OpenFile) -> bool:
    """Copies rename the stations, but keep the rows of the index or of running means."""
    table = file.table
    return table.has(r"\d{4}a|东四|北京") or (
        table.keys[:3] == ["date", "hour", "type"]
        and not table.has("value|concentration")
        and any(kind == "AQI" or kind.endswith("_24h") for kind in table.distinct(2)[0])
    )


def _is_epd(file: OpenFile) -> bool:
    return file.table.has("station", "fsp|rsp") or "allpollutantunit" in key(file.remarks)


def _epd(layout: Layout, table: RawTable, remarks: str) -> Layout:
    said = key(remarks)
    in_tens = "allpollutantunit" not in said or "whichisin10" in said
    return replace(layout, units={"co": "10ug/m3" if in_tens else "ug/m3", "*": "ug/m3"})


# The hour's mean wind. WIND_SPEED and WIND_DIREC are of its last ten minutes.
_WINDS = {"ws_hr": "ws", "wd_hr": "wd", "wind_speed": "ws_10min", "wind_direc": "wd_10min"}
_TAIWAN = Layout(
    "Taiwan hourly table",
    titles=("測項|itemengname",),
    columns={"itemengname": "parameter", "sitename": "station", "monitordate": "time"},
    parameters=_WINDS,
    units={"co": "ppm", "ch4": "ppm", "co2": "ppm", "*": "ppb"},
    invalid_marks="#*xA",
    zone="UTC+8",
    interval="1h",
)


def _lists_taiwans_items(file: OpenFile) -> bool:
    """Copies translate the titles, but keep the network's names before the 24 hours."""
    table = file.table
    by_hour = 26 <= len(table.titles) <= 28 and table.keys[-1] in ("23", "24") and len(table) > 1
    return by_hour and {"AMB_TEMP", "WS_HR"} <= set(table.distinct(len(table.titles) - 25)[0])


def _with_items(layout: Layout, table: RawTable, remarks: str) -> Layout:
    return replace(layout, columns={table.keys[-25]: "parameter"})


_KOREA = Layout(
    "AirKorea download",
    titles=("측정소코드", "측정일시"),
    columns={"측정소코드": "station", "측정일시": "time", "지역|망|측정소명|주소": ""},
    units={"pm*": "ug/m3", "*": "ppm"},
    marks="end",
    zone="UTC+9",
    interval="1h",
)


def _encoded(layout: Layout, title: str, encoding: str) -> Format:
    """A format that is published in its country's own encoding."""

    def read(file: OpenFile) -> Reading:
        file.content = file.content.decode(encoding, "replace").encode()
        return read_table(file.table, layout)

    return Format(Sign.BYTES, lambda file: title.encode(encoding) in file.content[:400], read)


_CPCB = Layout(
    "CPCB download",
    # `Temp` is the analysers' rack, and `AT` the air.
    columns={"temp.*": "rack_temp", "rf(mm)?": "rain", "sr(wmt?2)?": "solar_radiation"},
    units={"nox": "ppb", "co": "mg/m3", "*": "ug/m3"},
    zone="UTC+5:30",
    order="dmy",
)
_IS_STATION = re.compile(r".+ - (?:[A-Z]{1,4}PCB|[A-Z]{1,3}PCC|CECB|IMD|IITM)").fullmatch


def _names_its_stations(file: OpenFile) -> bool:
    """A station's name ends with the board that runs it."""
    table = file.table
    return bool(len(table)) and any(_IS_STATION(table.cell(0, n)) for n in table.find_all(STATION))


FORMATS = [
    _TAIWAN,
    replace(_TAIWAN, titles=(), also=_lists_taiwans_items, adapt=_with_items),
    Layout(
        "Taiwan AQI table",
        titles=("sitename", "county", "aqi|psi", "publishtime|datacreationdate"),
        # Its `status` and `pollutant` describe the index, and its `_avg` are running means.
        columns={
            "(so2|co|o3|pm10|pm25|no2|nox|no)": r"\1",
            "windspeed": "ws",
            "winddirec": "wd",
            "publishtime|datacreationdate": "time",
            "status|(major)?pollutant|unit": "",
        },
        only=True,
        units={"co": "ppm", "pm*": "ug/m3", "*": "ppb"},
        marks="end",
        zone="UTC+8",
        interval="1h",
    ),
    # Whoever turned its rows into columns may have moved the clock.
    replace(
        _TAIWAN,
        titles=("ambtemp", "wshr|winddirec"),
        columns={key(t): n for t, n in _WINDS.items()},
        zone=None,
        interval=None,
    ),
    _encoded(_TAIWAN, "測項", "cp950"),
    _KOREA,
    _encoded(_KOREA, "측정일시", "cp949"),
    Layout(
        "CNEMC table",
        titles=("date", "hour", "type"),
        also=_is_cnemc,
        parameters=dict.fromkeys(
            ["aqi", "o3_8h", "o3_8h_24h"]
            + [f"{name}_24h" for name in ("pm2.5", "pm10", "so2", "no2", "o3", "co")],
            "",
        ),
        units={"co": "mg/m3", "*": "ug/m3"},
        # The national standard names an hour's mean for the hour's end.
        marks="end",
        zone="UTC+8",
        interval="1h",
    ),
    Layout(
        "table of China's network",
        titles=("aqi.*", "pm25", "so2", "co", "o38h|pm2524h|质量等级"),
        columns={"timepoint|pubtime": "end", "stationcode": "station", "quality": ""},
        units={"co": "mg/m3", "*": "ug/m3"},
        usual=HOUR,
    ),
    Layout(
        "Hong Kong EPD export",
        titles=("date", "hour"),
        also=_is_epd,
        marks="end",
        zone="UTC+8",
        order="dmy",
        interval="1h",
        adapt=_epd,
    ),
    Layout(
        "Beijing multi-site table",
        titles=("year", "hour", "pm25", "dewp", "wspm", "station"),
        units={"*": "ug/m3"},
        usual=HOUR,
    ),
    replace(
        _CPCB,
        titles=("fromdate", "todate", "(pm25|pm10|no2|ozone).*"),
        also=lambda file: "central" in file.remarks.lower() or file.table.has("ozone.*|nh3.*"),
    ),
    replace(
        _CPCB,
        titles=("stationid|city", "pm25", "nh3", "aqibucket"),
        adapt=lambda layout, table, _: replace(layout, columns={"stationid|city": "station"}),
    ),
    # Whoever made a table of their own from it may have moved its clock.
    replace(_CPCB, also=_names_its_stations, zone=None, order=None, sign=Sign.SPECIES),
]
