"""The TOA5 tables of Campbell Scientific's loggers, which stamp a record as its interval ends."""

from ..declaration import Format, Sign
from ..parsing.layout import Layout
from ..parsing.open_file import OpenFile
from ..parsing.plain import read_table
from ..parsing.raw_table import RawTable
from ..reading import MAX_COLUMNS, Reading

_NO_MEANS = ("max", "min", "std", "tmx", "tmn")
_TOA5 = Layout("Campbell TOA5 table", columns={"airtf(avg)?": "temp"}, marks="end")


def _opening(file: OpenFile) -> int | None:
    rows = range(min(len(file.grid) - 2, 4))
    return next((row for row in rows if file.grid.cell(row, 0).upper() == "TOA5"), None)


def read_toa5(file: OpenFile) -> Reading:
    """Below its first line stand the titles, their units, and how each was processed."""
    grid = file.grid.take(slice((_opening(file) or 0) + 1, None))
    titles, units = (grid.row(row, MAX_COLUMNS + 1) for row in (0, 1))
    heads = ~grid.matches(0, r"^\d")
    for column, process in enumerate(
        grid.row(2, len(titles)) if len(grid) > 2 and heads[2] else ()
    ):
        if process.lower() in _NO_MEANS and process.lower() not in titles[column].lower():
            titles[column] += f"_{process}"
    table = RawTable.of(file.source, titles, grid.take(~heads))
    table.units[: len(units)] = units[: len(titles)]
    return read_table(table, _TOA5)


FORMATS = [Format(Sign.CELLS, lambda file: _opening(file) is not None, read_toa5)]
