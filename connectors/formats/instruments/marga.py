"""A MARGA's table of ions and their gases."""

from dataclasses import replace

from ... import catalogue
from ...data.times import HOUR
from ..declaration import Sign
from ..parsing.layout import Layout
from ..parsing.quantities.columns import split_unit
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable, key


def _species(table: RawTable) -> dict[str, str | None]:
    return {title: catalogue.recognise(split_unit(title)[0]) for title in table.titles}


def _is_marga(file: OpenFile) -> bool:
    found = set(_species(file.table).values())
    if not {"hno3", "nh3", "so4", "no3"} <= found or found & {"o3", "nox", "no", "co", "so2_mass"}:
        return False
    # Only in our own tables is `so2` in ppb.
    return not (file.table.has("start", "end") and "so2" in file.table.titles)


def _so2_by_mass(layout: Layout, table: RawTable, remarks: str) -> Layout:
    titles = [title for title, name in _species(table).items() if name == "so2"]
    for title in set(titles) - table.source.options.columns.keys():
        table.source.note(f"{title} stands among a MARGA's species, so is so2_mass, in µg/m³")
    # Lithium bromide is the internal standard, and no part of the air.
    standard = {"br(u?gl)?": "Br standard"} if table.has("li(u?gl)?") else {}
    return replace(layout, columns=dict.fromkeys(map(key, titles), "so2_mass") | standard)


FORMATS = [Layout("MARGA table", also=_is_marga, sign=Sign.SPECIES, usual=HOUR, adapt=_so2_by_mass)]
