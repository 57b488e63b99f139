"""Tables whose rows are of several size cuts, such as a laboratory's PM2.5 and PM10 filters."""

import re

import numpy as np

from ..reading import listing
from .sheets.raw_table import RawTable

PM_CUT = re.compile(r"(?i)(?<![a-z])pm[ _-]?(10|2[._,]?5|1)(?!\d)")
_TITLE = "(?:pm|particle|size)?(?:size|fraction|cut(?:off)?|inlet)|filtertype|matrix"
_SIZES = (1, 2.5, 10)
_BARE = re.compile(r"(?i)(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)(?: ?[uµμ]m)?").fullmatch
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
        cuts = _cuts(cells.tolist(), which)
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
        table.source.report(table.lines, (cuts == "")[which], lambda _: "no size cut; row left out")
        chosen = RawTable(table.source, table.titles, table.rows.take((cuts == wanted)[which]))
        chosen.units, chosen.asked = table.units, {*table.asked, column}
        table, given[title.lower()] = chosen, ""
    return table


def _one_each(table: RawTable, parameter: int, cuts: np.ndarray) -> bool:
    """Whether no pollutant comes in two cuts, so that each is one series."""
    which = table.peek(parameter).distinct()[1]
    held = np.concatenate([np.unique(which[cuts == cut]) for cut in np.unique(cuts) if cut])
    return len(held) == len(np.unique(held))


def _cuts(cells: list[str], which: np.ndarray) -> np.ndarray:
    """Each cell's cut, spelt as in the config. Numbers count if most rows have 1, 2.5 or 10."""
    numbers = [float(m[1].replace(",", ".")) if (m := _BARE(cell)) else np.nan for cell in cells]
    bare = 2.5 in numbers and np.isin(numbers, _SIZES)[which].mean() > 0.5

    def cut(cell: str, number: float) -> str:
        if _COARSE(cell):
            return "coarse"
        sizes = [2.5 if size[0] == "2" else int(size) for size in PM_CUT.findall(cell)]
        sizes += [number] * bool(bare and number in _SIZES)
        # Behind a PM10 head, a PM2.5 cyclone makes the cut.
        return f"pm{min(sizes):g}" if sizes else "tsp" * (cell.lower() == "tsp")

    return np.array(list(map(cut, cells, numbers)))
