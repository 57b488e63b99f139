"""The rows below a header, as columns of text or numbers that remember their lines."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from ....data.observations import Bools, Floats
from ...reading import Source, check_size
from .cells import Cells
from .grid import Grid, plain
from .numbers import decimal_marks, refuse_doubtful_points, to_numbers

_BLOCK = 2**17
_ADVICE = {
    -1: ". If a title has no cells, remove it from the file",
    1: ". If a column has no title, add one to the file, or if it is the last, map `column {}` in "
    "`columns`. Make any decimal comma a point",
}


@lru_cache(maxsize=16384)
def key(title: str) -> str:
    """A title without what a re-save may change: letter case, spaces and punctuation."""
    return re.sub(r"[^a-z0-9\u4e00-\u9fff\uac00-\ud7a3]", "", title.lower())


@lru_cache(maxsize=1024)
def _in_lines(pattern: str) -> re.Pattern[str]:
    return re.compile(f"^(?:{pattern})$", re.MULTILINE)


class RawTable:
    def __init__(self, source: Source, titles: Sequence[str], rows: Grid) -> None:
        check_size(len(rows), len(titles))
        self.source, self.titles, self.rows = source, list(titles), rows
        self.lines = rows.lines
        self.units = [""] * len(titles)
        self._decimal = source.options.decimal
        self.asked: set[int] = set()

    @classmethod
    def of(cls, source: Source, titles: Sequence[str], rows: Grid, extra: bool = False) -> Self:
        """Keep the rows that have a cell for each title. `extra` allows further, unnamed cells."""
        count = len(titles)
        misfit = rows.width < count
        if not extra and (long := np.flatnonzero(rows.width > count)).size:
            misfit[long] = _has_cells_past(rows.take(long), count)
        # Which title has no cells cannot be told, and a guess would shift the columns.
        advice = (text for more, text in _ADVICE.items() if (rows.width == count + more).all())
        fate = "row left out" + next(advice, "").format(count + 1)
        source.report(rows.lines, misfit, lambda i: f"{rows.width[i]} fields, not {count}; {fate}")
        return cls(source, titles, rows.take(~misfit) if misfit.any() else rows)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def keys(self) -> list[str]:
        return [key(title) for title in self.titles]

    def find(self, pattern: str) -> int | None:
        """The first column whose title's `key` is matched in full."""
        return next(iter(self.find_all(pattern)), None)

    def has(self, *patterns: str) -> bool:
        return all(self.find_all(pattern) for pattern in patterns)

    def find_all(self, pattern: str) -> list[int]:
        if not _in_lines(pattern).search(self._key_lines):
            return []
        match = re.compile(pattern).fullmatch
        return [index for index, title in enumerate(self.keys) if match(title)]

    @cached_property
    def _key_lines(self) -> str:
        """Most searches find nothing, and one pass over all titles shows that."""
        return "\n".join(self.keys)

    def titled(self, given: Mapping[str, str], role: str) -> list[int]:
        """The columns that `given`, by titles in lower case, maps to a role."""
        titles = self.titles if role in given.values() else ()
        return [n for n, title in enumerate(titles) if given.get(title.lower()) == role]

    def distinct(self, column: int) -> tuple[list[str], np.ndarray]:
        """A column's different cells, and which of them each row has."""
        cells, which = self.text(column).distinct()
        return list(map(plain, cells.tolist())), which

    def picked(self, columns: Sequence[int]) -> "RawTable":
        rows = Grid.of_columns(list(map(self.text, columns)), self.lines, self.rows.separator)
        return RawTable(self.source, [self.titles[column] for column in columns], rows)

    def thinned(self) -> "RawTable":
        """Some hundred rows from all over the table, for a first look."""
        step = max(len(self) // 200, 1)
        return RawTable(self.source, self.titles, self.rows.take(slice(None, None, step)))

    def with_cells(self, cells: Mapping[str, Cells], lines: np.ndarray) -> "RawTable":
        """Another table of the same file, from a column of text for each title."""
        rows = Grid.of_columns(list(cells.values()), lines, self.rows.separator)
        return RawTable(self.source, list(cells), rows)

    def need(self, pattern: str, what: str) -> int:
        if (index := self.find(pattern)) is None:
            raise ValueError(f"the column {what} is missing")
        return index

    def text(self, column: int) -> Cells:
        self.asked.add(column)
        return self.peek(column)

    def peek(self, column: int) -> Cells:
        return self.rows.column(column)

    def note_unread(self) -> None:
        """Name the columns that the reader has not asked for."""
        counts = Counter(self.titles)
        unread = ((n, t) for n, t in enumerate(self.titles, 1) if t and n - 1 not in self.asked)
        self.source.note_unread(
            [t if counts[t] == 1 else f"{t} (`column {n}` in `columns`)" for n, t in unread]
        )

    def number(self, column: int) -> Floats:
        return self.numbers([column])[:, 0]

    def numbers(self, columns: Sequence[int]) -> Floats:
        """A matrix of these columns. A cell that is no number is reported, and is NaN."""
        self.asked.update(columns)
        values, bad = self.parse(columns)
        self.report_cells(columns, bad)
        return values

    def parse(self, columns: Sequence[int]) -> tuple[Floats, Bools]:
        """A matrix of these columns, and its cells that hold something else than a number."""
        shape = (len(self), len(columns))
        # Readers and writers go column by column.
        values, bad = np.empty(shape, order="F"), np.zeros(shape, bool, "F")
        # In blocks, which bounds memory and keeps one odd cell from slowing the whole file.
        step = _BLOCK // max(len(columns), 1)
        for first in range(0, len(self) if columns else 0, step):
            rows = slice(first, first + step)
            cells = self.rows.take(rows).block(columns)
            if self._decimal is None and b"," in cells.characters:
                self._decimal = self._find_decimal(cells)
            numbers, odd = to_numbers(cells, self._decimal or self._decimal_of_others)
            values[rows] = numbers.reshape(-1, shape[1])
            if odd.any():
                bad[rows] = odd.reshape(-1, shape[1])
        return values, bad

    @cached_property
    def _decimal_of_others(self) -> str:
        """Beside columns with decimal commas, 101.325 is a whole number."""
        if self.rows.separator != ";":
            return "."
        cells = self.rows.take(slice(8)).block(range(len(self.titles)))
        if b"," in cells.characters:
            return decimal_marks(cells, ";")
        refuse_doubtful_points(self.thinned().rows.block(range(len(self.titles))))
        return "."

    def _find_decimal(self, cells: Cells) -> str:
        """From cells with commas, and from whole rows, since other columns may leave less doubt."""
        rows = self.rows.take(slice(8)).block(range(len(self.titles)))
        head = cells[:1000]
        pool = head if head.characters.count(b",") >= 200 else cells
        commas = pool.take(pool.matches(","))
        sample = Cells.concat([commas[:200], head, rows])
        return decimal_marks(sample, self.rows.separator)

    def report_cells(self, columns: Sequence[int], bad: Bools) -> None:
        def reason(row: int) -> str:
            column = columns[int(bad[row].argmax())]
            cell = self.cell(row, column)[:40]
            return f"{cell!r} in column {self.titles[column]} is not a number; value left out"

        if bad.any():
            self.source.report(self.lines, bad.sum(axis=1) > 0, reason)

    def cell(self, row: int, column: int) -> str:
        return self.rows.cell(row, column)


def _has_cells_past(rows: Grid, count: int) -> Bools:
    extra = rows.width - count
    ends = np.cumsum(extra)
    places = np.repeat(rows.first + count - (ends - extra), extra) + np.arange(ends[-1])
    filled = rows.cells.take(places).trimmed(' "').lengths
    return np.add.reduceat(filled, ends - extra) > 0
