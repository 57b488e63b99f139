"""Text as lines, and lines as rows of cells that may differ in length."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, product
from typing import Self

import numpy as np
from charset_normalizer import from_bytes

from ...reading import MAX_CELLS, check_size
from .cells import Cells, byte_set

SPACES = " "
"""As a separator: any run of white space."""
HEAD = 300
"""A table's header lies within this many rows of the top."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_PADDING = " \t\"'"
_UNIT_SEPARATOR = "\x1f"
_SPACED = re.compile(r"\d +-?\d[\d,eE+-]* +-?\d[\d,eE+-]* +-?\d[\d,eE+-]* +-?\d").search
_DATE_THEN_NUMBER = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d\d.*[\s;|,]-?[\d.]+(?![^\s;|,])")
_FILLING = ~byte_set(b' \t\n",;|`\x1a')
_PLAIN = {0xFEE0 + n: n for n in range(33, 127)} | str.maketrans("–−\u3000\u00a0", "--  ")
_LONGEST = 400
_LONGEST_LINE = 2**20
_MAX_LINES = 20_000_000
_BLOCK = 2**19


@dataclass(frozen=True)
class Grid:
    """The rows of a file that are not blank. Row i is `cells[first[i]:][:width[i]]`."""

    cells: Cells
    first: np.ndarray
    width: np.ndarray
    lines: np.ndarray
    separator: str = ""
    _columns: dict[int, Cells] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> Self:
        kept = [index for index, row in enumerate(rows) if any(row)]
        width = np.array([len(rows[index]) for index in kept], int)
        cells = Cells.of(cell for index in kept for cell in rows[index])
        return cls(cells, np.cumsum(width) - width, width, np.array(kept, int) + 1)

    @classmethod
    def of_columns(cls, columns: Sequence[Cells], lines: np.ndarray, separator: str) -> Self:
        width, count = len(columns), len(lines)
        cells = Cells.interleave(columns)
        return cls(cells, np.arange(count) * width, np.full(count, width), lines, separator)

    def __len__(self) -> int:
        return len(self.first)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, first=self.first[rows], width=self.width[rows], lines=self.lines[rows])

    def row(self, index: int, most: int | None = None) -> list[str]:
        """A row's cells, or its first few, without the empty ones at its end."""
        width = int(self.width[index])
        cells = self.cells[int(self.first[index]) :][: min(width, most or width)].tolist()
        cells = [plain(cell[:_LONGEST]).strip().strip(_PADDING) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def block(self, columns: Iterable[int]) -> Cells:
        """These columns' cells, row after row. Those past a row's end are empty."""
        wanted = np.fromiter(columns, np.int32)
        if self._is_whole(wanted):
            return self.cells[int(self.first[0]) :][: len(self) * len(wanted)].trimmed(_PADDING)
        places = (self.first[:, None] + wanted).ravel()
        if wanted.max(initial=0) < self.width.min(initial=MAX_CELLS):
            return self.cells.take(places).trimmed(_PADDING)
        present = (wanted < self.width[:, None]).ravel()
        cells = self.cells.take(places[present]).trimmed(_PADDING)
        return Cells(cells.data, cells.offsets[np.append(0, np.cumsum(present))])

    def _is_whole(self, columns: np.ndarray) -> bool:
        """Whether these columns' cells lie in order with no others between them."""
        count = len(columns)
        if not len(self) or count != self.width[0] or (columns != np.arange(count)).any():
            return False
        return bool((self.width == count).all() and (np.diff(self.first) == count).all())

    def cell(self, row: int, column: int) -> str:
        text = self.cells.at(int(self.first[row]) + column) if column < self.width[row] else ""
        return text[:_LONGEST].strip(_PADDING)

    def column(self, index: int) -> Cells:
        if index not in self._columns:
            self._columns[index] = self.block([index])
        return self._columns[index]

    def matches(self, column: int, pattern: str) -> np.ndarray:
        return self.column(column).matches(pattern)


@dataclass(frozen=True)
class Text:
    lines: Cells
    """Each with a line feed at its end."""

    @classmethod
    def decode(cls, content: bytes) -> Self:
        # Latin-1 reads any bytes, so there is always a match. The library's own ranking would
        # take the μ of a short UTF-8 file for two Windows letters.
        fitting = from_bytes(content, 1, 32, threshold=9.0, cp_isolation=_ENCODINGS)
        match = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding))
        text = content.removeprefix(BOM_UTF8) if match.encoding == "utf_8" else str(match).encode()
        del fitting, match
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if b"\xa0" in text:
            text = text.replace("\u00a0".encode(), b" ")
        if text[:4096].count(b"\0") > 64:
            raise ValueError("this is neither text nor a binary format that can be read")
        if len(text) > _MAX_LINES and _count(text, "\n") > _MAX_LINES:
            raise ValueError(f"the file is over the limit of {_MAX_LINES:,} lines: split it")
        return cls(_lines(text + b"\n"))

    def head(self, count: int = HEAD) -> list[str]:
        return [line[:-1] for line in self.lines[:count].tolist()]

    @cached_property
    def separator(self) -> str:
        """The mark that most of the text is divided by. A comma may be decimal, so comes last."""
        step = max(len(self.lines) // 24, 1)
        sample = self._bare(range(0, len(self.lines), step))
        last = [*filter(str.strip, self._bare(range(len(self.lines))[-8:]))][-3:]
        # Below a long preamble, only the last lines may be rows.
        if all(map(_DATE_THEN_NUMBER.search, last)) and not any(
            map(_DATE_THEN_NUMBER.match, sample)
        ):
            sample = last
        # The title lines of a short table may outweigh its rows.
        rows = [line for line in sample if line[:1].isdigit()]
        for lines, mark in product((sample, rows), "\t;|,"):
            # Between two marks, one number has few commas. More show a mark inside a cell.
            divided = (s for s in lines if mark in s and s.count(",") <= 2 * s.count(mark) + 2)
            if 2 * sum(map(len, divided)) > sum(map(len, lines)):
                return mark
        return SPACES

    def _bare(self, rows: range) -> list[str]:
        """Without quoted text. Between numbers that spaces divide, commas are decimal."""
        lines = ("".join(self.lines.at(row)[:-1][:2000].split('"')[::2]) for row in rows)
        return [line.replace(",", ".") if _SPACED(line) else line for line in lines]

    def grid(self, separator: str | None = None, skip: int = 0) -> Grid:
        separator = separator or self.separator
        lines = self.lines[skip:]
        numbers = np.flatnonzero(_filled(lines))
        unbroken = len(numbers) and numbers[-1] - numbers[0] == len(numbers) - 1
        lines = lines[numbers[0] : numbers[-1] + 1] if unbroken else lines.take(numbers)
        _check_cells(lines, separator)
        return Grid(*_rows(lines, separator), numbers + skip + 1, separator)


def plain(text: str) -> str:
    """With the dashes of word processors and the wide letters of East Asian keyboards as ASCII."""
    return text if text.isascii() else text.translate(_PLAIN)


def split_by(which: np.ndarray) -> list[np.ndarray]:
    """The places of each number from zero up, in order."""
    return np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])


def _count(text: bytes | memoryview, mark: str) -> int:
    """Several times as fast as `bytes.count`."""
    data = np.frombuffer(text, np.uint8)
    blocks = (data[n : n + _BLOCK] for n in range(0, len(data), _BLOCK))
    return sum(int(np.count_nonzero(block == ord(mark))) for block in blocks)


def _lines(text: bytes) -> Cells:
    codes, firsts = np.frombuffer(text, np.uint8), range(0, len(text), _BLOCK)
    ends = [np.flatnonzero(codes[n : n + _BLOCK] == ord("\n")) + n + 1 for n in firsts]
    return Cells(text, np.concatenate([[0], *ends], dtype=np.int32))


def _filled(lines: Cells) -> np.ndarray:
    """Which lines hold more than separators. Most show it by their second character."""
    filled = _FILLING[lines.codes[lines.offsets[:-1] + (lines.lengths > 1)]]
    if len(doubtful := lines.take(~filled)):
        marks = np.frombuffer(doubtful.data.translate(_FILLING.tobytes()), bool)
        filled[~filled] = np.logical_or.reduceat(marks, doubtful.offsets[:-1])
    return filled


def _check_cells(lines: Cells, separator: str) -> None:
    """Before the split, which takes memory for each cell."""
    if lines.lengths.max(initial=0) > _LONGEST_LINE + 1:
        raise ValueError(f"a line is over the limit of {_LONGEST_LINE >> 20} MiB")
    text = memoryview(lines.data)[lines.offsets[0] : lines.offsets[-1]]
    # Spaces come in runs, so the file's size bounds their cells well enough.
    if separator != SPACES and len(text) > MAX_CELLS:
        check_size(_count(text, separator), 1)


def _rows(lines: Cells, separator: str) -> tuple[Cells, np.ndarray, np.ndarray]:
    """All cells, each line's first one, and how many it has. In blocks, which bounds memory."""
    edges = np.searchsorted(lines.offsets, range(lines.offsets[0], lines.offsets[-1], _BLOCK))
    parts, firsts, widths, count = [], [], [], 0
    for top, bottom in pairwise([0, *edges[1:].tolist(), len(lines)]):
        block = lines[top:bottom]
        cells, bounds = _split(block, separator)
        first, width = bounds[:-1], np.diff(bounds)
        if separator != SPACES and len(rows := _hiding(block, cells, bounds, separator)):
            # Line by line, so that a quote left open by a cut takes no other row with it.
            parsed = (_unquote(line[:-1], separator) + "\n" for line in block.take(rows).tolist())
            again, bounds = _split(Cells.of(parsed), _UNIT_SEPARATOR)
            first[rows], width[rows] = len(cells) + bounds[:-1], np.diff(bounds)
            cells = Cells.concat([cells, again])
        parts.append(cells)
        firsts.append((first + count).astype(np.int32))
        widths.append(width.astype(np.int32))
        count += len(cells)
    return Cells.concat(parts), np.concatenate(firsts), np.concatenate(widths)


def _split(lines: Cells, separator: str) -> tuple[Cells, np.ndarray]:
    """The cells, and the number of each line's first, with the count of all at the end."""
    text, tops = lines.characters, lines.offsets - lines.offsets[0]
    codes = np.frombuffer(text, np.uint8)
    if separator == SPACES:
        blank = (codes == ord(" ")) | (codes - ord("\t") < 5)
        starts, ends = np.flatnonzero(np.diff(blank, prepend=True)).reshape(-1, 2).T
        cells = Cells.of_lengths(text.translate(None, b" \t\n\v\f\r"), ends - starts)
    else:
        ends = np.flatnonzero((codes == ord(separator)) | (codes == ord("\n")))
        offsets = np.concatenate([[0], ends - np.arange(len(ends))], dtype=np.int32)
        cells = Cells(text.translate(None, f"{separator}\n".encode()), offsets)
    return cells, np.searchsorted(ends, tops)


def _hiding(lines: Cells, cells: Cells, bounds: np.ndarray, separator: str) -> np.ndarray:
    """The lines that have a separator inside quotes. It leaves a cell with an odd count of them."""
    if b'"' not in cells.data:
        return np.empty(0, int)
    holders = np.searchsorted(cells.offsets, np.flatnonzero(cells.codes == ord('"')), "right") - 1
    odd = np.flatnonzero(np.bincount(holders) & 1)
    rows = np.unique(np.searchsorted(bounds, odd, "right") - 1)
    mark = re.escape(separator)
    quoted = re.compile(f'(^|{mark}) *"([^"{mark}]|"")*+{mark}([^"]|"")*+" *({mark}|$)').search
    return rows[[bool(quoted(line)) for line in lines.take(rows).tolist()]]


def _unquote(line: str, separator: str) -> str:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"a quoted cell cannot be read: {error}") from None
    return _UNIT_SEPARATOR.join(cells)
