"""A file as bytes, lines, cells and a table. Each is made when a format first asks for it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ...reading import MAX_BYTES, Source
from .grid import HEAD, Grid, Text
from .header import find_table, is_value
from .raw_table import RawTable, key
from .workbooks import WORKBOOK, workbook_grid

HDF5, PARQUET = b"\x89HDF", b"PAR1"
_UTF16 = b"\xff\xfe"
_HEAD, _NOTES, _CELLS, _LONGEST = 20, 20, 8, 500
_IS_PROSE = re.compile(r"[^\W\d_]{3}").search


@dataclass
class OpenFile:
    source: Source
    path: Path
    whole_lines: bool = False

    @cached_property
    def magic(self) -> bytes:
        """The first bytes. A pipe has none to spare, since it can be read only once."""
        if not self.path.is_file():
            return b""
        with self.path.open("rb") as file:
            return file.read(4)

    @property
    def is_hdf5(self) -> bool:
        return self.magic == HDF5

    @contextmanager
    def hdf5(self) -> Iterator[Any]:
        """From disk, since raw spectra make these files far larger than the limit."""
        import h5py

        try:
            with h5py.File(self.path, "r", locking=False) as groups:
                yield groups
        except (OSError, KeyError, IndexError, TypeError, RuntimeError) as error:
            raise ValueError(f"this is no readable HDF5 file: {error}") from None

    def has_group(self, *names: str) -> bool:
        if not self.is_hdf5:
            return False
        with self.hdf5() as groups:
            return any(name in groups for name in names)

    @cached_property
    def content(self) -> bytes:
        with self.path.open("rb") as file:
            # A pipe has no size to ask for.
            size = self.path.stat().st_size
            content = b"" if size > MAX_BYTES else file.read(size or MAX_BYTES + 1)
        if max(size, len(content)) > MAX_BYTES:
            raise ValueError(f"the file is over the limit of {MAX_BYTES >> 20} MiB: split it")
        return content

    @cached_property
    def container(self) -> Literal["parquet", "workbook", "text"]:
        if self.content.startswith(PARQUET):
            return "parquet"
        return "workbook" if self.content.startswith(WORKBOOK) else "text"

    @cached_property
    def text(self) -> Text:
        # The bytes are let go, since a large file would otherwise be held twice.
        content, self.content = self.content, self.content[:4]
        return Text.decode(_whole_lines(content) if self.whole_lines else content)

    @cached_property
    def head(self) -> list[str]:
        return self.text.head(_HEAD)

    @cached_property
    def grid(self) -> Grid:
        if self.container == "workbook":
            return workbook_grid(self.source, self.content)
        return self.text.grid()

    @cached_property
    def labels(self) -> list[str]:
        """The `key` of the first cell in each of the first rows, unless it is a number."""
        cells = self.grid.take(slice(HEAD)).column(0).tolist()
        return ["" if cell[:1].isdigit() else key(cell[:40]) for cell in cells]

    @cached_property
    def table(self) -> RawTable:
        if self.container == "parquet":
            from .parquet import parquet_table

            return parquet_table(self.source, self.content)
        return find_table(self.source, self.grid)

    @cached_property
    def remarks(self) -> str:
        """The lines above the table, and the notes below it."""
        if self.container == "parquet" or not len(self.table):
            return ""
        above = int((self.grid.lines < self.table.lines[0]).sum()) - 1
        rows = [self.grid.row(n, _CELLS) for n in range(min(above, HEAD))]
        for index in range(len(self.grid) - 1, max(len(self.grid) - _NOTES, above + 1), -1):
            row = self.grid.row(index, _CELLS)
            if not _IS_PROSE(row[0] if row else "") or any(map(is_value, self.grid.row(index))):
                break
            rows.append(row)
        titles = self.table.titles[1:3]
        return "\n".join(" ".join(row)[:_LONGEST] for row in rows if row[1:3] != titles)


def _whole_lines(content: bytes) -> bytes:
    end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
    if content.startswith(_UTF16):
        end = max(content.rfind(b"\n\0"), content.rfind(b"\r\0"), 0) + 2
    return content[:end]
