"""Text as lines, and lines as rows of cells that may differ in length."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute
from charset_normalizer import from_bytes

from ..reading import MAX_CELLS, check_size

# pyarrow makes its compute functions at import, where no type checker sees them.
pc: Any = pyarrow.compute

SPACES = " "
"""As a separator: any run of white space."""
HEAD = 300
"""A table's header lies within this many rows of the top."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_PADDING = " \t\"'"
_UNIT_SEPARATOR = "\x1f"
_SPACED = re.compile(r"\d +-?\d[\d,eE+-]* +-?\d[\d,eE+-]* +-?\d[\d,eE+-]* +-?\d").search
_FILLED = r'[^ \t",;|`\x1a]'
_ALPHANUMERIC = np.array([bytes([code]).isalnum() or code in b"/.-" for code in range(256)])
_PLAIN = {0xFEE0 + n: n for n in range(33, 127)} | str.maketrans("–−\u3000\u00a0", "--  ")
_LONGEST = 400
_LONGEST_LINE = 2**20
_MAX_LINES = 20_000_000


@dataclass(frozen=True)
class Grid:
    """The rows of a file that are not blank. Row i is `cells[first[i]:][:width[i]]`."""

    cells: pa.Array
    first: np.ndarray
    width: np.ndarray
    lines: np.ndarray
    separator: str = ""
    _columns: dict[int, pa.Array] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]]) -> Self:
        kept = [index for index, row in enumerate(rows) if any(row)]
        lists = pa.array([rows[index] for index in kept], pa.list_(pa.string()))
        return cls.of_lists(lists, np.array(kept, int) + 1)

    @classmethod
    def of_lists(cls, lists: pa.Array, lines: np.ndarray, separator: str = "") -> Self:
        offsets = lists.offsets.to_numpy()
        return cls(lists.values, offsets[:-1], np.diff(offsets), lines, separator)

    @classmethod
    def of_columns(cls, columns: Sequence[pa.Array], lines: np.ndarray, separator: str) -> Self:
        width, count = len(columns), len(lines)
        order = np.arange(width * count).reshape(width, count).T.ravel()
        cells = pa.concat_arrays(columns).take(order).fill_null("")
        return cls(cells, np.arange(count) * width, np.full(count, width), lines, separator)

    def __len__(self) -> int:
        return len(self.first)

    def take(self, rows: np.ndarray | slice) -> Self:
        return replace(self, first=self.first[rows], width=self.width[rows], lines=self.lines[rows])

    def row(self, index: int, most: int | None = None) -> list[str]:
        """A row's cells, or its first few, without the empty ones at its end."""
        width = int(self.width[index])
        cells = self.cells.slice(int(self.first[index]), min(width, most or width)).to_pylist()
        cells = [plain(cell[:_LONGEST]).strip().strip(_PADDING) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def block(self, columns: Iterable[int]) -> pa.Array:
        """These columns' cells, row after row. Those past a row's end are null."""
        wanted = np.fromiter(columns, np.int32)
        if self._is_whole(wanted):
            cells = self.cells.slice(int(self.first[0]), len(self) * len(wanted))
        else:
            ragged = wanted.max(initial=0) >= self.width.min(initial=MAX_CELLS)
            absent = (wanted >= self.width[:, None]).ravel() if ragged else None
            cells = self.cells.take(pa.array((self.first[:, None] + wanted).ravel(), mask=absent))
        text = characters(cells)
        padded = any(pad in text for pad in _PADDING.encode())
        return pc.ascii_trim(cells, _PADDING) if padded else cells

    def _is_whole(self, columns: np.ndarray) -> bool:
        """Whether these columns' cells lie in order with no others between them."""
        count = len(columns)
        if not len(self) or count != self.width[0] or (columns != np.arange(count)).any():
            return False
        return bool((self.width == count).all() and (np.diff(self.first) == count).all())

    def cell(self, row: int, column: int) -> str:
        text = self.cells[int(self.first[row]) + column].as_py() if column < self.width[row] else ""
        return text[:_LONGEST].strip(_PADDING)

    def column(self, index: int) -> pa.Array:
        if index not in self._columns:
            cells = self.block([index])
            self._columns[index] = cells.fill_null("") if cells.null_count else cells
        return self._columns[index]

    def matches(self, column: int, pattern: str) -> np.ndarray:
        return matches(self.column(column), pattern)


@dataclass(frozen=True)
class Text:
    lines: pa.Array
    quoted: int = 0
    """No line past this many has a quote. Often only the header has any."""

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
        quoted = _count(memoryview(text)[:last], "\n") + 1 if (last := text.rfind(b'"')) >= 0 else 0
        buffers = [None, pa.py_buffer(np.array([0, len(text)], np.int32)), pa.py_buffer(text)]
        whole = pa.Array.from_buffers(pa.string(), 1, buffers)
        return cls(pc.split_pattern(whole, "\n").values, quoted)

    def head(self, count: int = HEAD) -> list[str]:
        return self.lines[:count].to_pylist()

    @cached_property
    def separator(self) -> str:
        """The mark that most of the text is divided by. A comma may be decimal, so comes last."""
        step = max(len(self.lines) // 24, 1)
        sample = self.lines.take(np.arange(0, len(self.lines), step)).to_pylist()
        sample = ["".join(line[:2000].split('"')[::2]) for line in sample]
        total = sum(map(len, sample))
        # Between numbers that spaces divide, commas are decimal.
        sample = [line.replace(",", ".") if _SPACED(line) else line for line in sample]
        for mark in "\t;|,":
            # Between two marks, one number has few commas. More show a mark inside a cell.
            divided = (s for s in sample if mark in s and s.count(",") <= 2 * s.count(mark) + 2)
            if 2 * sum(map(len, divided)) > total:
                return mark
        return SPACES

    def grid(self, separator: str | None = None, skip: int = 0) -> Grid:
        separator = separator or self.separator
        lines = self.lines[skip:]
        numbers = np.flatnonzero(_filled(lines))
        unbroken = len(numbers) and numbers[-1] - numbers[0] == len(numbers) - 1
        lines = lines.slice(numbers[0], len(numbers)) if unbroken else lines.take(numbers)
        _check_cells(lines, separator)
        return Grid.of_lists(_split(lines, separator, self.quoted), numbers + skip + 1, separator)


def plain(text: str) -> str:
    """With the dashes of word processors and the wide letters of East Asian keyboards as ASCII."""
    return text if text.isascii() else text.translate(_PLAIN)


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    """Which texts hold a match of a regular expression, in any letter case."""
    found = pc.match_substring_regex(texts, pattern, ignore_case=True)
    return found.fill_null(False).to_numpy(zero_copy_only=False)


def split_by(which: np.ndarray) -> list[np.ndarray]:
    """The places of each number from zero up, in order."""
    return np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])


def characters(texts: pa.Array) -> bytes:
    """All the texts' bytes, end to end."""
    offsets, data = _layout(texts)
    return data[offsets[0] : offsets[-1]].tobytes()


def _layout(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each text starts, with the last one's end, and the bytes."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return bounds, np.frombuffer(data or b"", np.uint8)


def _count(text: bytes | memoryview, mark: str) -> int:
    """Several times as fast as `bytes.count`."""
    data = np.frombuffer(text, np.uint8)
    blocks = (data[n : n + 2**18] for n in range(0, len(data), 2**18))
    return sum(int(np.count_nonzero(block == ord(mark))) for block in blocks)


def _filled(lines: pa.Array) -> np.ndarray:
    """Which lines hold more than separators. Most show it by their second character."""
    offsets, data = _layout(lines)
    filled = np.diff(offsets) > 1
    filled[filled] = _ALPHANUMERIC[data[offsets[:-1][filled] + 1]]
    doubtful = np.flatnonzero(~filled)
    filled[doubtful] = matches(lines.take(doubtful), _FILLED)
    return filled


def _check_cells(lines: pa.Array, separator: str) -> None:
    """Before the split, which takes memory for each cell."""
    lengths = pc.binary_length(lines).to_numpy()
    if lengths.max(initial=0) > _LONGEST_LINE:
        raise ValueError(f"a line is over the limit of {_LONGEST_LINE >> 20} MiB")
    # Spaces come in runs, so the file's size bounds their cells well enough.
    if separator != SPACES and lengths.sum() > MAX_CELLS:
        blocks = (characters(lines[n : n + 4096]) for n in range(0, len(lines), 4096))
        check_size(sum(_count(block, separator) for block in blocks), 1)


def _split(lines: pa.Array, separator: str, reach: int) -> pa.Array:
    """A list of cells for each line."""
    if separator == SPACES:
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    quoted = _hides_separator(lines, separator, reach)
    if not quoted.any():
        return pc.split_pattern(lines, separator)
    # Line by line, so that a quote left open by a cut takes no other row with it.
    parsed = [_unquote(line, separator) for line in lines.filter(quoted).to_pylist()]
    lines = pc.replace_substring(lines, separator, _UNIT_SEPARATOR)
    lines = pc.replace_with_mask(lines, pa.array(quoted), pa.array(parsed, pa.string()))
    return pc.split_pattern(lines, _UNIT_SEPARATOR)


def _hides_separator(lines: pa.Array, separator: str, reach: int) -> np.ndarray:
    """Which of the first lines have a separator inside quotes."""
    found = np.zeros(len(lines), bool)
    if reach:
        mark, inside = f"[{separator}]", '([^"]|"")*'
        found[:reach] = matches(lines[:reach], f'(^|{mark}) *"{inside}{mark}{inside}" *({mark}|$)')
    return found


def _unquote(line: str, separator: str) -> str:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError(f"a quoted cell cannot be read: {error}") from None
    return _UNIT_SEPARATOR.join(cells)
