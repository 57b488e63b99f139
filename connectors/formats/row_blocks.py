"""A text or Parquet file as blocks of rows, and any choice of those rows as a file again."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from .parsing.sheets.cells import Cells
from .parsing.sheets.open_file import PARQUET, OpenFile
from .parsing.sheets.parquet import TypedTable, flat_columns, parquet_file
from .reading import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, Source

_BYTES_A_CELL = 12
_LONGEST_LINE = 2**20
_MOST_CELLS_A_BYTE = 4
"""A small Parquet file can claim any number of rows."""


class WholeOnlyError(Exception):
    """Parts of this file do not show what the whole would give."""


class TextRows:
    """Each row is a line, with its line end."""

    def __init__(self, path: Path) -> None:
        self.path, self._size = path, path.stat().st_size
        self.cells, self.fits_whole = self._size // _BYTES_A_CELL, self._size <= MAX_BYTES

    def blocks(self, cells: int) -> Iterator[tuple[Cells, float]]:
        """Each with the share of the file that is read by its end."""
        with self.path.open("rb") as file:
            while block := file.read(cells * _BYTES_A_CELL):
                block += (rest := file.readline(_LONGEST_LINE))
                # Zeros show a binary format, or UTF-16, whose lines do not end at a byte.
                if len(rest) == _LONGEST_LINE or (file.tell() == len(block) and b"\0" in block):
                    raise WholeOnlyError
                yield Cells.of_bytes(block.splitlines(keepends=True)), file.tell() / self._size

    def joined(self, blocks: Sequence[Any]) -> Cells:
        return Cells.concat(blocks)

    def opened(self, source: Source, rows: Any) -> OpenFile:
        file = OpenFile(source, self.path)
        file.content = rows.characters
        return file


class ParquetRows:
    def __init__(self, path: Path) -> None:
        with parquet_file(path) as file:
            self.path, self._rows, self._width = path, file.metadata.num_rows, len(file.schema)
        cells, size = self._rows * self._width, path.stat().st_size
        is_sane = cells <= max(MAX_CELLS, _MOST_CELLS_A_BYTE * size) and self._width <= MAX_COLUMNS
        self.cells = cells if is_sane else 0
        self.fits_whole = size <= MAX_BYTES and cells <= MAX_CELLS

    def blocks(self, cells: int) -> Iterator[tuple[pa.Table, float]]:
        read = 0
        with parquet_file(self.path) as file:
            for batch in file.iter_batches(-(-cells // self._width), use_threads=False):
                read += len(batch)
                yield flat_columns(pa.Table.from_batches([batch])), read / self._rows

    def joined(self, blocks: Sequence[Any]) -> pa.Table:
        return pa.concat_tables(blocks).combine_chunks()

    def opened(self, source: Source, rows: Any) -> OpenFile:
        file = OpenFile(source, self.path)
        file.content, file.table = PARQUET, TypedTable(source, rows)
        return file


Rows = TextRows | ParquetRows
Block = Cells | pa.Table
