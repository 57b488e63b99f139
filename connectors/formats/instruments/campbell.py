"""The TOA5 tables of Campbell Scientific's loggers, which stamp a record as its interval ends."""

from dataclasses import replace

from ...catalogue import VARIABLES
from ..declaration import Format, Sign
from ..parsing.layout import Layout
from ..parsing.plain import read_table
from ..parsing.quantities.units import conversion
from ..parsing.sheets.open_file import OpenFile
from ..parsing.sheets.raw_table import RawTable
from ..reading import MAX_COLUMNS, Reading

_NO_MEANS = ("max", "min", "std", "tmx", "tmn")


def _with_dew_point(layout: Layout, table: RawTable, remarks: str) -> Layout:
    """Only its unit tells a dew point `DP` from a difference of pressure."""
    for column in table.find_all("(dp|td)[cf]?(avg)?"):
        if conversion(VARIABLES["dew_point"], table.units[column]):
            return replace(layout, columns={**layout.columns, table.keys[column]: "dew_point"})
    return layout


_TOA5 = Layout(
    "Campbell TOA5 table",
    # Without its first line, a table still has these.
    titles=("timestamp", "record"),
    columns={"airtf(avg)?": "temp", "wsmsswvt": "ws", "winddird1wvt": "wd"},
    adapt=_with_dew_point,
    missing=(-6999, -7999),
    marks="end",
)


def read_toa5(file: OpenFile) -> Reading:
    """Below its first line stand the titles, their units, and how each was processed."""
    grid = file.grid.take(slice(file.labels.index("toa5") + 1, None))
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


FORMATS = [Format(Sign.CELLS, lambda file: "toa5" in file.labels[:-2][:4], read_toa5), _TOA5]
