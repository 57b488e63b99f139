"""Tables whose rows are of several size cuts, such as a laboratory's PM2.5 and PM10 filters."""

import re

import numpy as np

from ..reading import listing
from .sheets.cells import Cells
from .sheets.raw_table import RawTable

PM_CUT = re.compile(r"(?i)(?<![a-z])pm[ _-]?(10|2[._,]?5|1)(?!\d)")
_TITLE = "(?:pm|particle|size)?(?:size|fraction|cut(?:off)?|inlet)|filtertype|matrix"
_BARE = re.compile(r"(?i)(10|2[.,]5|1)(?:[.,]?0*)(?: ?[uµμ]m)?").fullmatch
_COARSE = re.compile(r"(?i)coarse|(?:10|2[._,]?5)\W*(?:[-–_]|to)\W*(?:pm)?(?:10|2[._,]?5)").search


def of_one_cut(table: RawTable, given: dict[str, str], parameter: int | None) -> RawTable:
    """The rows of the instrument's `size_cut`. Without one, several cuts are refused.

    `parameter` is a long table's column of pollutants. A column that chose rows joins `given`.
    """
    wanted = table.source.options.size_cut
    for column in table.find_all(_TITLE):
        if (title := table.titles[column]).lower() in given or column == parameter:
            continue
        cells, which = table.peek(column).distinct()
        cuts = _cuts(cells)
        named = sorted({*cuts.tolist()} - {""})
        if len({*named, wanted or ""} - {""}) < 2:
            continue
        if not wanted and parameter is not None and _one_each(table, parameter, cuts[which]):
            continue
        if not wanted:
            raise ValueError(
                f"the column {title} names several size cuts ({listing(named)}), which are no one "
                'series: give an --instrument whose `size_cut` in the config, such as "pm10", '
                "chooses its rows, or make a file of each"
            )
        if wanted not in named:
            raise ValueError(
                f"the column {title} names only {listing(named)}, and the instrument's `size_cut` "
                f'is {wanted}: give another --instrument, or map {title} to "" in its `columns`'
            )
        table.source.note(f"only the rows whose {title} is {wanted} are read, as `size_cut` says")
        chosen = RawTable(table.source, table.titles, table.rows.take((cuts == wanted)[which]))
        chosen.units, chosen.asked = table.units, {*table.asked, column}
        table, given[title.lower()] = chosen, ""
    return table


def _one_each(table: RawTable, parameter: int, cuts: np.ndarray) -> bool:
    """Whether no pollutant comes in two cuts, so that each is one series."""
    which = table.peek(parameter).distinct()[1]
    held = np.concatenate([np.unique(which[cuts == cut]) for cut in np.unique(cuts) if cut])
    return len(held) == len(np.unique(held))


def _cuts(cells: Cells) -> np.ndarray:
    """Each cell's cut, spelt as in the config. Numbers count if all are cuts, and one is 2.5."""
    numbers = cells.take(cells.matches(r"^-?\d[\d.,]* ?(?:[uµμ]m)?$"))[:20].tolist()
    bare = all(map(_BARE, numbers)) and any(number[0] == "2" for number in numbers)

    def cut(cell: str) -> str:
        if _COARSE(cell):
            return "coarse"
        found = PM_CUT.findall(cell) or ([m[1]] if bare and (m := _BARE(cell)) else [])
        # Behind a PM10 head, a PM2.5 cyclone makes the cut.
        sizes = [2.5 if size[0] == "2" else int(size) for size in found]
        return f"pm{min(sizes)}" if sizes else "tsp" * (cell.lower() == "tsp")

    return np.array([cut(cell) for cell in cells.tolist()])
