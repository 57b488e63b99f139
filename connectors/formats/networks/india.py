"""India's Central Pollution Control Board, which gives gases by mass and NOx in ppb."""

import re
from dataclasses import replace

from ..declaration import Sign
from ..parsing.layout import Layout
from ..parsing.open_file import OpenFile
from ..parsing.stations import STATION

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
