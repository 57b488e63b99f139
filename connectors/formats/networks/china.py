"""Hong Kong's EPD export and the Beijing multi-site data set. Both give gases by mass."""

from dataclasses import replace

from msgspec import structs

from ...times import HOUR
from ..parsing.layout import Layout
from ..parsing.open_file import OpenFile
from ..parsing.raw_table import RawTable, key


def _is_epd(file: OpenFile) -> bool:
    return file.table.has("station", "fsp|rsp") or "allpollutantunit" in key(file.remarks)


def _epd(layout: Layout, table: RawTable, remarks: str) -> Layout:
    source, said = table.source, key(remarks)
    source.usual_order = "dmy"
    source.options = structs.replace(source.options, interval=source.options.interval or "1h")
    if (given := source.options.timezone) not in (None, "Asia/Hong_Kong", "UTC+8"):
        source.note(f"an EPD export is in Hong Kong time, so the zone {given} is not used")
    in_tens = "allpollutantunit" not in said or "whichisin10" in said
    return replace(layout, units={"*": "ug/m3", "co": "10ug/m3" if in_tens else "ug/m3"})


FORMATS = [
    Layout(
        "Hong Kong EPD export",
        titles=("date", "hour"),
        also=_is_epd,
        marks="end",
        zone="UTC+8",
        adapt=_epd,
    ),
    Layout(
        "Beijing multi-site table",
        titles=("year", "hour", "pm25", "dewp", "wspm", "station"),
        units={"*": "ug/m3"},
        usual=HOUR,
    ),
]
