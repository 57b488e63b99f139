"""Tables out: `start` and `end` in ISO 8601 UTC, a column a variable, `<name>_err` its error."""

import logging
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext, suppress
from math import isqrt
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from .. import catalogue
from ..data.observations import Observations, as_datetimes
from ..data.pieces import rows_a_piece
from ..data.results import Results

log = logging.getLogger(__name__)

Columns = Mapping[str, Any]
"""A table as one array or list a column. A pandas frame serves too."""

# A spreadsheet runs a cell that begins with one of these.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# The writer holds one row group, and a description of each, which weighs as much as these rows.
_ROWS_LIKE_A_DESCRIPTION = 50
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_575, 16_384, 32_767


def value_columns(data: Observations, also: Collection[str] = ()) -> dict[str, Any]:
    """Times, values, and the errors of each variable that states any."""
    columns: dict[str, Any] = {"start": as_datetimes(data.start), "end": as_datetimes(data.end)}
    stated = np.atleast_1d(~np.isnan(data.errors).all(axis=0))
    for index, name in enumerate(data.variables):
        columns[name] = data.values[:, index]
        if stated[index] or f"{name}_err" in also:
            columns[f"{name}_err"] = data.errors[:, index]
    return columns


def observation_columns(data: Observations, also: Collection[str] = ()) -> dict[str, Any]:
    """Values and errors, then the flags.

    `flags` holds the codes that all of a row's variables carry, and `<name>_flags` the others.
    `valid` is false where flags rule out every value of the row. A column of errors or flags that
    would be empty stands only if `also` names it.
    """
    columns = value_columns(data, also)
    whole = {code: np.asarray(cells.all(axis=1)) for code, cells in data.flags.items()}
    partial = {code: cells & ~whole[code][:, None] for code, cells in data.flags.items()}
    for index, name in enumerate(data.variables):
        own = {code: cells[:, index] for code, cells in partial.items() if cells[:, index].any()}
        if own or f"{name}_flags" in also:
            columns[f"{name}_flags"] = _code_lists(own, len(data))
    columns["flags"] = _code_lists(whole, len(data))
    columns["valid"] = valid_rows(data)
    return columns


def valid_rows(data: Observations) -> np.ndarray:
    invalid = data.invalid
    return ~np.logical_and(invalid.any(axis=1), (invalid | np.isnan(data.values)).all(axis=1))


def result_columns(rows: Results) -> dict[str, Any]:
    """Values and errors, labels, `coverage` and `status`.

    `coverage` is the row's best, and `<name>_coverage` stands where a variable has less.
    """
    columns = value_columns(rows.data) | dict(rows.labels)
    best = rows.coverage.max(axis=1, initial=0.0)
    for name, own in zip(rows.data.variables, rows.coverage.T, strict=True):
        if ((own != best) & (own > 0)).any():
            columns[f"{name}_coverage"] = own
    return columns | {"coverage": best, "status": np.where(rows.final, "final", "provisional")}


def _catalogue_unit(column: str) -> str:
    return catalogue.unit(column.removesuffix("_err"))


def write_table(
    columns: Columns | Any, target: Path | BinaryIO, unit: Callable[[str], str] = _catalogue_unit
) -> None:
    """Write CSV, or Parquet or xlsx if the path ends so. `datetime64` columns are UTC.

    A workbook states the `unit` of each column of numbers.
    """
    arrays = {str(name): _plain(columns[name]) for name in columns}
    suffix = target.suffix.lower() if isinstance(target, Path) else ".csv"
    if suffix == ".parquet":
        import pyarrow.parquet as pq

        pq.write_table(_typed_table(arrays), target)
    elif suffix == ".xlsx":
        _write_sheet(_text_table(arrays), arrays, unit, target)
    else:
        _write_csv([arrays], target)


def write_in_pieces(
    pieces: Iterable[Columns], target: Path | BinaryIO, rows: int, fractional: Collection[str]
) -> None:
    """Write CSV or Parquet from pieces that have the same columns, and so many `rows` in all.

    `fractional` are the columns of times that have a fraction of a second anywhere.
    """
    parts = ({str(name): _plain(columns[name]) for name in columns} for columns in pieces)
    if isinstance(target, Path) and target.suffix.lower() == ".parquet":
        import pyarrow.parquet as pq

        groups = _row_groups(map(_typed_table, parts), isqrt(_ROWS_LIKE_A_DESCRIPTION * rows))
        with pq.ParquetWriter(target, (table := next(groups)).schema) as writer:
            while table is not None:
                writer.write_table(table)
                table = next(groups, None)
    else:
        _write_csv(parts, target, fractional)


def _row_groups(tables: Iterable[pa.Table], least: int) -> Iterator[pa.Table]:
    held: list[pa.Table] = []
    for table in tables:
        held.append(table)
        if sum(map(len, held)) >= least:
            yield pa.concat_tables(held)
            held = []
    if held:
        yield pa.concat_tables(held)


def _typed_table(arrays: Columns) -> pa.Table:
    return pa.table({name: _arrow(array) for name, array in arrays.items()})


def _text_table(arrays: Columns, fractional: Collection[str] = ()) -> pa.Table:
    texts = [_arrow(_as_text(array, name in fractional)) for name, array in arrays.items()]
    return pa.Table.from_arrays(texts, [_inert(name) for name in arrays])


def _write_csv(
    parts: Iterable[Columns], target: Path | BinaryIO, fractional: Collection[str] = ()
) -> None:
    """Spelling out numbers is most of the work, so two threads do it while more is read."""
    opened = target.open("wb") if isinstance(target, Path) else nullcontext(target)
    with opened as file, ThreadPoolExecutor(2) as pool:
        texts: deque[Future[pa.Buffer]] = deque()
        for arrays in parts:
            table, rows = _text_table(arrays, fractional), rows_a_piece(4 * len(arrays))
            words = (table[at] for at, own in enumerate(arrays.values()) if own.dtype == object)
            quoting = _quoting(str(cell) for own in words for cell in own.unique().to_pylist())
            for first in range(0, max(len(table), 1), rows):
                texts.append(pool.submit(_csv, table[first : first + rows], quoting, not texts))
                if len(texts) > 4:
                    file.write(texts.popleft().result())
        for text in texts:
            file.write(text.result())


def _csv(table: pa.Table, quoting: str, header: bool) -> pa.Buffer:
    options = pyarrow.csv.WriteOptions(
        include_header=header, quoting_style=quoting, quoting_header=_quoting(table.column_names)
    )
    pyarrow.csv.write_csv(table, sink := pa.BufferOutputStream(), options)
    return sink.getvalue()


def _write_sheet(
    table: pa.Table, arrays: Columns, unit: Callable[[str], str], target: Path | BinaryIO
) -> None:
    if table.num_rows > _SHEET_ROWS or table.num_columns > _SHEET_COLUMNS:
        raise ValueError(
            f"a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, and this table "
            f"has {table.num_rows:,} and {table.num_columns:,}: write .csv or .parquet"
        )
    cut: list[int] = []

    def fit(text: str) -> str:
        text = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], text)
        units = text.encode("utf-16-le")  # What Excel counts.
        if len(units) <= 2 * _CELL_LENGTH:
            return text
        cut.append(len(text))
        return units[: 2 * _CELL_LENGTH - 2].decode("utf-16-le", "ignore") + "…"

    frame = table.to_pandas()
    titles, units = [], []
    for name, column, (given, array) in zip(frame, table.columns, arrays.items(), strict=True):
        is_time = array.dtype.kind == "M"
        if is_time:
            frame[name] = array
        elif column.type == pa.string():
            frame[name] = frame[name].map(fit, na_action="ignore")
        # A workbook's dates have no zone, so only the title keeps them from being read as local.
        titles.append(fit(f"{name} (UTC)" if is_time else str(name)))
        units.append(unit(given) if array.dtype.kind in "fiu" else "")
    _save_workbook(frame.set_axis(titles, axis=1), units, target)
    if cut:
        log.warning("%d cells are too long for a sheet, and end in …: .csv holds all", len(cut))


def _save_workbook(frame: Any, units: list[str], target: Path | BinaryIO) -> None:
    import pandas as pd

    with pd.ExcelWriter(target, engine="openpyxl") as writer:
        frame.to_excel(writer, index=False, freeze_panes=(1, 0))
        (sheet,) = writer.sheets.values()
        for cell, unit in zip(sheet[1], units, strict=False):
            # The format shows the unit, and programs still read the bare title.
            shown = f" ({unit})" if unit not in ("", "1") else ""
            cell.number_format = f'@"{shown}"' if shown else "@"
            width = 20 if str(cell.value).endswith("(UTC)") else len(f"{cell.value}{shown}") + 2
            sheet.column_dimensions[cell.column_letter].width = min(max(width, 11), 60)
        if any(units):
            pd.DataFrame([units], columns=frame.columns).to_excel(
                writer, sheet_name="units", index=False
            )


def _code_lists(rows_by_code: Mapping[int, np.ndarray], length: int) -> np.ndarray:
    lists = np.full(length, "", object)
    for code, rows in sorted(rows_by_code.items()):
        lists[rows] = [f"{text} {code:03d}".lstrip() for text in lists[rows]]
    return lists


def _plain(column: Any) -> np.ndarray:
    if getattr(getattr(column, "dtype", None), "tz", None) is not None:
        return np.asarray(column, "datetime64[us]")
    array = np.asarray(column)
    return array.astype(object) if array.dtype.kind == "U" else array


def _arrow(array: np.ndarray) -> pa.Array:
    if array.dtype.kind == "M":
        return pa.array(array.astype("datetime64[us]"), pa.timestamp("us", "UTC"))
    return pa.array(array, from_pandas=True)


def _as_text(array: np.ndarray, fractional: bool = False) -> np.ndarray:
    if array.dtype.kind == "M":
        known = ~np.isnat(array)
        whole_seconds = not fractional and (array == array.astype("datetime64[s]"))[known].all()
        text = np.datetime_as_string(array, "s" if whole_seconds else "us", "UTC")
        return np.where(known, text, "")
    if array.dtype.kind == "O":
        cells = array.tolist()
        with suppress(TypeError):
            # Most columns of text have few different cells.
            if not any(isinstance(cell, str) and _inert(cell) != cell for cell in set(cells)):
                return array
        return np.array([_inert(cell) if isinstance(cell, str) else cell for cell in cells], object)
    return array


def _inert(text: str) -> str:
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def _quoting(texts: Iterable[str]) -> str:
    joined = "".join(texts)
    return "needed" if any(mark in joined for mark in ',"\r\n') else "none"
