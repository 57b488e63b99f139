"""The downloads of the US EPA's Air Quality System, AirNow, IMPROVE, NAPS and Mexico's RAMA."""

import re
from dataclasses import replace

from ... import catalogue
from ...data.times import HOUR
from ..declaration import Format, Sign
from ..parsing.flagging import INVALIDATED
from ..parsing.layout import Layout, on_filters
from ..parsing.plain import read_table
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable
from ..parsing.statuses import Status
from ..reading import Reading

_AQS = Layout(
    "EPA AQS download",
    columns={
        "statecode|countycode|sitenum(ber)?": "station",
        "parameter(name)?": "parameter",
        "samplemeasurement|arithmeticmean": "value",
    },
    parameters={"acceptable pm2.5 aqi & speciation mass": "pm25"}
    | on_filters("{species} {cut} lc")
    | {"oc pm2.5 lc tor": "oc", "ec pm2.5 lc tor": "ec"},
    # A value that a qualifier voids is left empty. A day with an event is listed without it too.
    statuses=(
        Status("qualifier|validityindicator", sound="[^n].*|n.+", code=INVALIDATED),
        Status("eventtype", sound="(?!.*excluded).*", code=INVALIDATED),
    ),
)
_HOURLY_TITLES = ["date", "time", "site", "name", "offset", "parameter", "unit", "value", "agency"]
_IS_HOURLY = re.compile(r"[\d/]+\|\d\d:00\|\w{9,12}\|[^|]*\|-?[\d.,]+\|[A-Za-z]").match
_AIRNOW = Layout("AirNow file", zone="UTC", order="mdy", interval="1h")
_IMPROVE = {
    **{f"{name.lower()}f": name for name, v in catalogue.VARIABLES.items() if "xrf" in v.kinds},
    **{f"{name}f": name for name in ("oc", "ec", "so4", "no3", "nh4", "chl")},
    "mf": "pm25",
    "mt": "pm10",
}


def is_hourly_data(file: OpenFile) -> bool:
    rows = [file.grid.row(n, 10) for n in range(min(len(file.grid), 6))]
    return any(len(row) == 9 and _IS_HOURLY("|".join(row)) for row in rows) and not any(
        len(row) == 9 and not row[0][:1].isdigit() for row in rows
    )


def read_hourly_data(file: OpenFile) -> Reading:
    rows = file.grid.take(slice(int(file.grid.matches(1, r"^\d\d:00$").argmax()), None))
    return read_table(RawTable.of(file.source, _HOURLY_TITLES, rows), _AIRNOW)


FORMATS = [
    replace(
        _AQS, titles=("poc", "dategmt", "samplemeasurement"), length="sampleduration", usual=HOUR
    ),
    replace(
        _AQS,
        titles=("poc", "datelocal", "arithmeticmean"),
        columns={**_AQS.columns, "datelocal": "start", "1stmaxhour|firstmaxhour": ""},
    ),
    Layout(
        "EPA daily download",
        titles=("poc", "(aqs)?siteid", "daily.*concentration"),
        columns={"(aqs)?siteid": "station", "daily.*concentration": "value", ".*parameter.*": ""},
        order="mdy",
    ),
    Layout(
        "IMPROVE download",
        titles=("sitecode", "date", f"({'|'.join(_IMPROVE)})val(ue)?"),
        columns={f"{code}val(ue)?": name for code, name in _IMPROVE.items()}
        | {f"{code}unc": f"{name}_err" for code, name in _IMPROVE.items()},
        only=True,
        units={"*": "ug/m3"},
        order="mdy",
    ),
    Format(Sign.CELLS, is_hourly_data, read_hourly_data),
    replace(
        _AIRNOW,
        titles=("aqsid", "validdate", "validtime"),
        columns={
            "aqsid": "station",
            "(pm25|pm10|no2|so2|co)": r"\1",
            "ozone": "o3",
        },
        only=True,
    ),
    Layout(
        "AirNow-Tech download",
        titles=("siteaqs", "param", "value", "qccode"),
        columns={"param": "parameter"},
        parameters={
            f"{name}-{code}": catalogue.recognise(name) or name
            for name, codes in {"pm2.5": (88101, 88502), "pm10": (81102, 85101)}.items()
            for code in codes
        },
        # 1 and 2 are adjusted and averaged values. 3 is interpolated, 4 an estimate, 5 suspect.
        statuses=(Status("qccode", sound="[0-2]", code=INVALIDATED),),
        order="mdy",
        length="duration",
    ),
    Layout(
        "AirNow embassy file",
        titles=("site", "parameter", "datelt", "rawconc"),
        columns={"rawconc": "value", "datelt": "end"},
        interval="1h",
    ),
    Layout(
        "RAMA download",
        titles=("date", "idstation", "idparameter", "value", "unit"),
        # Its units are codes, and each pollutant has only one.
        columns={"idstation": "station", "idparameter": "parameter", "unit": ""},
        parameters={"tmp": "temp", "wsp": "ws", "wdr": "wd"},
        units={"co": "ppm", "pm*": "ug/m3", "ws": "m/s", "*": "ppb"},
        marks="end",
        order="dmy",
        interval="1h",
    ),
    Layout(
        "NAPS hourly file",
        titles=("pollutant(polluant)?", "napsid.*", "(h24){1,2}"),
        columns={"pollutant(polluant)?": "parameter", "napsid.*": "station", "(date){1,2}": "time"},
        units={"co": "ppm", "pm*": "ug/m3", "*": "ppb"},
        marks="end",
        interval="1h",
    ),
]
