"""Parquet files as tables. Of the readers only this needs pyarrow, so it is imported late."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet as pq

from ....data.observations import Bools, Floats
from ...reading import Source, check_size
from .cells import Cells
from .grid import Grid
from .numbers import to_numbers
from .raw_table import RawTable

# pyarrow makes its compute functions at import, where no type checker sees them.
pc: Any = pyarrow.compute


def parquet_table(source: Source, content: bytes) -> "TypedTable":
    with parquet_file(pa.BufferReader(content)) as file:
        check_size(file.metadata.num_rows, file.metadata.num_columns)
        return TypedTable(source, flat_columns(file.read(use_threads=False)))


@contextmanager
def parquet_file(opened: Any) -> Iterator[Any]:
    with _refusing():
        yield pq.ParquetFile(opened, buffer_size=2**16, pre_buffer=False)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"this is no readable Parquet file: {error}") from None


def flat_columns(table: pa.Table) -> pa.Table:
    table.validate(full=True)
    return table.select(
        [n for n, own in enumerate(table.schema) if not pa.types.is_nested(own.type)]
    )


class TypedTable(RawTable):
    """A table whose columns come with types, as Parquet's do."""

    def __init__(self, source: Source, table: pa.Table) -> None:
        self._columns = [column.combine_chunks() for column in table.columns]
        empty = np.zeros(len(table), np.int32)
        rows = Grid(Cells.of([]), empty, empty, np.arange(len(table)) + 1)
        super().__init__(source, table.column_names, rows)

    def peek(self, column: int) -> Cells:
        return self._as_text(self._columns[column])

    def thinned(self) -> RawTable:
        return self

    @staticmethod
    def _as_text(cells: pa.Array) -> Cells:
        with _refusing():
            if pa.types.is_timestamp(cells.type):
                # Much faster than formatting times that have a zone.
                text = cells.cast(pa.timestamp("us"), safe=False).cast(pa.string())
                text = pc.binary_join_element_wise(text, "Z" if cells.type.tz else "", "")
            else:
                text = pc.ascii_trim_whitespace(cells.cast(pa.string()))
        return Cells.of_arrow(text.fill_null(""))

    def parse(self, columns: Sequence[int]) -> tuple[Floats, Bools]:
        shape = (len(columns), len(self))
        values, bad = np.empty(shape), np.zeros(shape, bool)
        for index, column in enumerate(columns):
            cells = self._columns[column]
            if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
                values[index] = cells.to_numpy(zero_copy_only=False)
                bad[index] = np.isinf(values[index])
            else:
                values[index], bad[index] = to_numbers(self.text(column))
        values[bad] = np.nan
        return values.T, bad.T

    def cell(self, row: int, column: int) -> str:
        return self._as_text(self._columns[column][row : row + 1]).at(0)
