"""The data files of the Magee AE33 and AE31 aethalometers."""

import re

import numpy as np

from ...instrument_status import flag_status
from ...observations import Floats, Observations
from ...times import MINUTE, SECOND
from ..declaration import Format, Sign
from ..parsing.grid import SPACES, Grid, Text
from ..parsing.intervals import around, samples, spans, table_stamps, to_utc
from ..parsing.open_file import OpenFile
from ..parsing.raw_table import RawTable, key
from ..reading import Reading, Source

WAVELENGTHS = (370, 470, 520, 590, 660, 880, 950)

_NAMES = [f"bc_{wavelength}" for wavelength in WAVELENGTHS]
# Files that were joined repeat these lines.
_AE33_HEAD = "^(aethalometer|serial|application|number|date)"
_AE31_DATE = re.compile(r"\d\d?-[a-z]{3}-\d\d(\d\d)?", re.IGNORECASE)
# After date and time: seven BC values, the flow, and six signals for each wavelength.
_AE31_FIELDS = 2 + 7 + 1 + 7 * 6


def ae33_header(head: list[str]) -> int | None:
    found = (n for n, line in enumerate(head) if re.search(r"(?i)timebase\W+ref\W?ch1", line))
    return next(found, None)


def read_ae33(file: OpenFile) -> Reading:
    """The header is divided by semicolons and the data by spaces, unless someone re-saved it."""
    source, text, header = file.source, file.text, ae33_header(file.head) or 0
    titles = re.split(
        r"\s*[;,\t][\s;,]*", text.head(header + 1)[-1].replace('"', "").strip(" ;,\t")
    )
    titles = titles if len(titles) > 1 else titles[0].split()
    body = Text(text.lines[header + 1 :])
    opening = next((line for line in body.head(20) if re.match(r"\W*\d", line)), "")
    spaced = len(re.findall(r"\d +-?\d", opening)) > len(titles) / 2
    grid = text.grid(SPACES if spaced else body.separator, skip=header + 1)
    grid = _one_width(source, grid.take(~grid.matches(0, _AE33_HEAD)), len(titles))
    table = RawTable.of(source, titles, grid, extra=True)
    return read_ae33_table(table)


def read_ae33_table(table: RawTable) -> Reading:
    source = table.source
    wanted = [*(f"BC{n}" for n in range(1, 8)), "Status", "Timebase"]
    *carbon, status, seconds = table.numbers([table.need(key(t), t) for t in wanted]).T
    clock = table_stamps(table, table.need("date.*", "Date"), table.need("time(hh.*)?", "Time"))
    lengths = np.where((seconds > 0) & (seconds < 1e5), seconds * SECOND, 0).astype(np.int64)
    stamps = to_utc(source, clock, table.lines)
    start, end = around(stamps, lengths, source.options.stamps or "start")
    rows = Observations.of(start, end, _black_carbon(carbon) | {"status_code": status})
    table.note_unread()
    return source.reading(
        "AE33 file", samples(source, flag_status(rows), table.lines), "photometer"
    )


def ae31_date_column(grid: Grid) -> int | None:
    """An AE31 writes no header. A logger may put its own time and a serial number in front."""
    for index in range(min(len(grid), 8)):
        cells = grid.row(index, 4)
        for column, cell in enumerate(cells[:-1]):
            wide = grid.width[index] >= column + _AE31_FIELDS
            if wide and _AE31_DATE.fullmatch(cell) and ":" in cells[column + 1]:
                return column if _is_headerless(grid, index) else None
    return None


def read_ae31(file: OpenFile) -> Reading:
    source, grid, date = file.source, file.grid, ae31_date_column(file.grid) or 0
    titles = [f"{n + 1}" for n in range(date + _AE31_FIELDS)]
    table = RawTable.of(source, titles, grid)
    stamps = to_utc(source, table_stamps(table, date, date + 1), table.lines)
    carbon = table.numbers(range(date + 2, date + 9)).T
    rows = Observations.of(*spans(source, stamps, usual=5 * MINUTE), _black_carbon(list(carbon)))
    source.note_unread(["the flow and the raw signals"])
    return source.reading("AE31 file", samples(source, rows, table.lines), "photometer")


def _black_carbon(nanograms: list[Floats]) -> dict[str, Floats]:
    return {name: values / 1000 for name, values in zip(_NAMES, nanograms, strict=True)}


def _is_headerless(grid: Grid, first: int) -> bool:
    return all(len(grid.row(index)) < _AE31_FIELDS for index in range(first))


def _one_width(source: Source, grid: Grid, named: int) -> Grid:
    """Rows end in unnamed fields, so only their neighbours show that one has lost a field."""
    if len(grid) < 3:
        return grid
    before = np.append(grid.width[1], grid.width[:-1])
    after = np.append(grid.width[1:], grid.width[-2])
    odd = (grid.width != before) & (before == after) & (grid.width >= named) & (before >= named)
    odd[[0, -1]] &= [grid.width[1] == grid.width[2], grid.width[-2] == grid.width[-3]]
    source.report(
        grid.lines, odd, lambda i: f"{grid.width[i]} fields, not {before[i]}; row left out"
    )
    return grid.take(~odd)


FORMATS = [
    Format(Sign.LINES, lambda file: ae33_header(file.head) is not None, read_ae33),
    Format(Sign.CELLS, lambda file: ae31_date_column(file.grid) is not None, read_ae31),
    Format(
        Sign.TITLES,
        lambda file: file.table.has("timebase", "bc1", "bc7", "status"),
        lambda file: read_ae33_table(file.table),
    ),
]
