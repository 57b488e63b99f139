"""A column of text, held as one run of bytes so that numpy and Arrow's kernels work on it whole."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import nanoarrow
import numpy as np
from arro3.core import Array, DataType, dictionary_dictionary, dictionary_indices

from ....data.observations import Bools, Floats

_BYTES, _TEXT = nanoarrow.c_schema(nanoarrow.binary()), nanoarrow.c_schema(nanoarrow.string())
_CODED = DataType.dictionary(DataType.int32(), DataType.binary())
_TO_SHAPE = bytes.maketrans(b"23456789", b"11111111")
_TOO_LONG = "a column's text is over the limit of 2 GiB: split the file"
_USUAL_PADDING = 24


@dataclass(frozen=True, eq=False)
class Cells:
    """Cell i is `data[offsets[i] : offsets[i + 1]]`, in UTF-8.

    A pattern is tried once for each distinct shape, which is a cell with 1 for each digit but 0.
    So it cannot tell the digits 1 to 9 apart.
    """

    data: bytes
    offsets: np.ndarray

    @staticmethod
    def of(texts: Iterable[str]) -> "Cells":
        return Cells.of_bytes([text.encode() for text in texts])

    @staticmethod
    def of_bytes(cells: Sequence[bytes]) -> "Cells":
        return Cells.of_lengths(b"".join(cells), np.fromiter(map(len, cells), int, len(cells)))

    @staticmethod
    def of_lengths(data: bytes, lengths: np.ndarray) -> "Cells":
        if len(data) >= 2**31:
            raise ValueError(_TOO_LONG)
        offsets = np.zeros(len(lengths) + 1, np.int32)
        np.cumsum(lengths, dtype=np.int32, out=offsets[1:])
        return Cells(data, offsets)

    @staticmethod
    def of_arrow(array: Any) -> "Cells":
        """From any library's array of strings or bytes that has no nulls."""
        if not len(array):
            return Cells.of([])
        view = nanoarrow.c_array(array).view()
        offsets = np.frombuffer(view.buffer(1), np.int32)[view.offset :][: len(array) + 1]
        return Cells(bytes(memoryview(view.buffer(2))), offsets.copy())

    @staticmethod
    def repeat(text: str, count: int) -> "Cells":
        return Cells.of([text]).take(np.zeros(count, int))

    @staticmethod
    def concat(parts: Sequence["Cells"]) -> "Cells":
        lengths = np.concatenate([part.lengths for part in parts])
        return Cells.of_lengths(b"".join(part.characters for part in parts), lengths)

    @staticmethod
    def interleave(columns: Sequence["Cells"]) -> "Cells":
        """The columns' cells, row after row."""
        order = np.arange(sum(map(len, columns)), dtype=np.int32).reshape(len(columns), -1)
        return Cells.concat(columns).take(order.T.ravel())

    @staticmethod
    def join(columns: Sequence["Cells"], between: str = "") -> "Cells":
        """Each row's cells as one."""
        if len(columns) == 1:
            return columns[0]
        gap = [Cells.repeat(between, len(columns[0]))] if between else []
        parts = [part for column in columns for part in (*gap, column)][len(gap) :]
        cells = Cells.interleave(parts)
        return Cells(cells.data, cells.offsets[:: len(parts)].copy())

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, rows: slice) -> "Cells":
        first, stop, _ = rows.indices(len(self))
        return Cells(self.data, self.offsets[first : max(first, stop) + 1])

    def at(self, row: int) -> str:
        return self.data[self.offsets[row] : self.offsets[row + 1]].decode()

    def tolist(self) -> list[str]:
        return [self.data[first:stop].decode() for first, stop in pairwise(self.offsets.tolist())]

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def nbytes(self) -> int:
        return int(self.offsets[-1] - self.offsets[0]) + 4 * len(self)

    @property
    def characters(self) -> bytes:
        """All the cells' bytes, end to end."""
        return self.data[self.offsets[0] : self.offsets[-1]]

    @property
    def codes(self) -> np.ndarray:
        return np.frombuffer(self.data, np.uint8)

    def take(self, rows: np.ndarray) -> "Cells":
        """By their numbers, or by a truth value for each."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else np.ascontiguousarray(rows)
        try:
            return Cells.of_arrow(self._arrow(_BYTES).take(Array.from_numpy(rows)))
        except Exception as error:  # The library raises no narrower one.
            raise (ValueError(_TOO_LONG) if "overflow" in str(error) else error) from None

    def patched(self, rows: Bools, others: "Cells | None" = None) -> "Cells":
        """With other cells, or else empty ones, in these rows."""
        if not rows.any():
            return self
        order = np.arange(len(self))
        order[rows] = len(self) + (np.arange(len(others)) if others else 0)
        return Cells.concat([self, others or Cells.of([""])]).take(order)

    def distinct(self) -> tuple["Cells", np.ndarray]:
        """The different cells in the order that they come, and which of them each row has."""
        coded = self._arrow(_BYTES).cast(_CODED)
        return Cells.of_arrow(dictionary_dictionary(coded)), dictionary_indices(coded).to_numpy()

    def unique(self) -> "Cells":
        return self.distinct()[0]

    def mapped(self, change: Callable[[str], str]) -> "Cells":
        cells, which = self.distinct()
        return Cells.of(map(change, cells.tolist())).take(which)

    def translated(self, table: bytes) -> "Cells":
        """With bytes exchanged, by a table of `bytes.maketrans`."""
        return Cells(self.characters.translate(table), self.offsets - self.offsets[0])

    def trimmed(self, padding: str) -> "Cells":
        text, pads = self.characters, padding.encode()
        if not any(pad in text for pad in pads):
            return self
        codes, is_pad = self.codes, byte_set(pads)
        starts, ends = self.offsets[:-1].astype(int), self.offsets[1:].astype(int)
        for edge, step, inward in ((starts, 1, 0), (ends, -1, -1)):
            rows = np.flatnonzero(is_pad.take(codes.take(edge + inward, mode="clip")))
            for _ in range(_USUAL_PADDING):
                if not len(rows := rows[starts[rows] < ends[rows]]):
                    break
                edge[rows] += step
                rows = rows[is_pad.take(codes.take(edge[rows] + inward, mode="clip"))]
            # A step for each character would take long over a few very wide cells.
            for row in rows.tolist():
                cell = self.data[starts[row] : ends[row]][::step]
                edge[row] += step * (len(cell) - len(cell.lstrip(pads)))
        bounds = np.empty(2 * len(self), np.int32)
        bounds[::2], bounds[1::2] = starts, ends
        return Cells(self.data, bounds).take(np.arange(0, len(bounds), 2))

    def among(self, words: Iterable[str]) -> Bools:
        spelt = {word.encode() for word in words}
        # Few cells have the length and the first byte of a word, and only those are looked up.
        found = np.isin(self.lengths, [len(word) for word in spelt])
        found[found] = byte_set(bytes(w[0] for w in spelt))[self.codes[self.offsets[:-1][found]]]
        if found.any():
            cells, which = self.take(found).distinct()
            found[found] = np.array([cell.encode() in spelt for cell in cells.tolist()])[which]
        return found

    def matches(self, pattern: str) -> Bools:
        """Which cells hold a match of a regular expression, in any letter case."""
        search, (shapes, which) = re.compile(pattern, re.ASCII | re.IGNORECASE).search, self._shapes
        return np.array([search(shape) is not None for shape in shapes], bool)[which]

    def replaced(self, pattern: str, new: str = "") -> "Cells":
        r"""As `re.sub`, if `new` keeps a match's first digits in order, and adds none but 0.

        >>> Cells.of(["12.5(cm3)", "7"]).replaced(r"\(.*").tolist()
        ['12.5', '7']
        """

        def marked(match: re.Match[str]) -> str:
            # No shape has a 9, so that stands for a digit that is dropped.
            text = match.expand(new) if "\\" in new else new
            return text + "9" * (match[0].count("1") - text.count("1"))

        shapes, which = self._shapes
        replace = re.compile(pattern, re.ASCII).sub
        if (changed := [replace(marked, shape) for shape in shapes]) == shapes:
            return self
        spelt = Cells.of(changed).take(which).codes
        old, codes = np.frombuffer(self.characters, np.uint8), spelt.copy()
        codes[np.flatnonzero(spelt - ord("1") < 9)] = old.compress(old - ord("1") < 9)
        lengths = Cells.of(shape.replace("9", "") for shape in changed).lengths[which]
        return Cells.of_lengths(codes[spelt != ord("9")].tobytes(), lengths)

    def floats(self) -> Floats:
        """NaN where a cell is not a number as a program writes it."""
        if not len(self):
            return np.empty(0)
        view = nanoarrow.c_array(self._arrow(_TEXT).cast(DataType.float64())).view()
        values = np.frombuffer(view.buffer(1), np.float64, len(self)).copy()
        if view.null_count:
            known = np.frombuffer(view.buffer(0), np.uint8)
            values[np.unpackbits(~known, count=len(self), bitorder="little").view(bool)] = np.nan
        return values

    @cached_property
    def _shapes(self) -> tuple[list[str], np.ndarray]:
        shapes, which = self.translated(_TO_SHAPE).distinct()
        return shapes.tolist(), which

    def _arrow(self, kind: Any) -> Array:
        buffers = [None, self.offsets, self.data]
        return Array.from_arrow(nanoarrow.c_array_from_buffers(kind, len(self), buffers))


def byte_set(members: bytes) -> Bools:
    """For each byte, whether it is one of these."""
    return np.bincount(np.frombuffer(members, np.uint8), minlength=256) > 0
