"""The archive's files as bytes.

Columns are `start`, `end`, a column a variable, `<name>_err`, `flags` (JSON), `valid` and
`revision`. Values are as received, before any check or correction. What only `supersite` needs,
such as when and how each row arrived, is in the file's metadata. A file is written and read a row
group at a time.
"""

import base64
import os
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...data.arrow import as_arrow, as_numpy, texts_as_arrow
from ...data.observations import Floats, Observations
from ...data.times import BEGINNING, FOREVER, Span
from ...exports.tables import valid_rows
from ..layouts import Layouts
from ..samples.packing import as_blobs, columns_of, error_blobs, flag_masks, group_rows, unpack
from ..samples.versions import FORMAT_1_ARRIVAL, RECEIVED, REPLACED, Version, as_version
from .sealed import BLANK_SEAL

_FIXED = ("start", "end", "flags", "valid", "revision")
_TIME = pa.timestamp("us", "UTC")
_GROUPS_KEPT, _MOST_CELLS_KEPT = 4, 1_100_000
_recent: dict[object, pa.Table] = {}

Content = bytes | pa.NativeFile


class Source(msgspec.Struct, frozen=True):
    """The data folder that wrote a file, and the last journal entry that it had taken in."""

    folder: str
    through: int


class _Arrivals(msgspec.Struct):
    """Integers stand as differences, which compress well."""

    layouts: list[tuple[str, ...]]
    layout: list[int]
    received: list[int]
    arrival: list[int]
    origin: list[str | None]
    mark: list[int]
    outranked: list[int]


def encode_table(table: pa.Table, source: Source) -> bytes:
    """A Parquet file with a blank seal."""
    sink = pa.BufferOutputStream()
    with _writer(sink, table.schema) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(_provenance(source))
    content = sink.getvalue().to_pybytes()
    if not decode_table(content).equals(table):
        raise OSError("a Parquet file does not read back as written")
    return content


def decode_table(content: bytes) -> pa.Table:
    return _opened(content).read(use_threads=False)


def source_of(content: bytes) -> Source | None:
    """None for a file of format 1."""
    text = _metadata(_opened(content), b"supersite.source")
    return msgspec.json.decode(text, type=Source) if text else None


def write_versions(
    path: Path,
    pieces: Iterable[Sequence[Version]],
    variables: dict[str, bool],
    layouts: Layouts,
    source: Source,
    outranked: Collection[int] = (),
) -> None:
    """Write a file with a blank seal. `variables` tells of each whether any row states its error.

    `outranked` are the starts whose winning version is in another file.
    """
    fields = [("start", _TIME), ("end", _TIME)]
    for name, has_errors in variables.items():
        fields += [(name, pa.float64()), (f"{name}_err", pa.float64())][: 1 + has_errors]
    fields += [("flags", pa.string()), ("valid", pa.bool_()), ("revision", pa.int64())]
    schema, digests, how = pa.schema(fields), [], []
    with pa.OSFile(os.fsencode(path), "wb") as sink, _writer(sink, schema) as writer:
        for versions in pieces:
            table = _table(versions, variables, layouts, schema)
            writer.write_table(table, len(table))
            digests.append(_digest(table))
            how += [(v.layout, v.received, v.arrival, v.origin, v.mark) for v in versions]
        arrivals = {"supersite.arrivals": _packed(how, layouts, outranked)}
        writer.add_key_value_metadata(arrivals | _provenance(source))
    with pa.OSFile(os.fsencode(path)) as content:
        file = _opened(content)
        groups = (file.read_row_group(at, use_threads=False) for at in range(file.num_row_groups))
        if list(map(_digest, groups)) != digests:
            raise OSError(f"{path} does not read back as written")


def decode_variables(content: Content) -> tuple[str, ...]:
    return _variables(_opened(content).schema_arrow.names)


def decode_observations(
    content: Content, start: int, end: int, *, times_only: bool = False
) -> Iterator[Observations]:
    """The samples that overlap a span, in pieces."""
    file = _opened(content)
    for at, _, times in _groups(file):
        rows = np.flatnonzero((times.end > start) & (times.start < end))
        if len(rows) and times_only:
            yield times.take(rows)
        elif len(rows):
            table = _row_group(file, at)[rows[0] : rows[-1] + 1]
            yield _observations(table).overlapping(start, end)


def decode_versions(
    content: Content,
    layouts: Layouts,
    *,
    superseded: bool,
    alone: bool = False,
    span: Span = (BEGINNING, FOREVER),
) -> Iterator[Version]:
    """Those that start in a span.

    With `alone`, not those of a superseded file that lost to a version in the other file.
    """
    file = _opened(content)
    if packed := _metadata(file, b"supersite.arrivals"):
        arrivals = msgspec.msgpack.decode(zlib.decompress(base64.b64decode(packed)), type=_Arrivals)
    else:
        arrivals = _format_1_arrivals(_observations(file.read(use_threads=False)), superseded)
    received, arrival = np.cumsum(arrivals.received), np.cumsum(arrivals.arrival)
    left_out = set(arrivals.outranked if alone else ())
    for at, rows, times in _groups(file):
        if not ((times.start >= span[0]) & (times.start < span[1])).any():
            continue
        table = file.read_row_group(at, use_threads=False)
        fields = zip(
            times.start.tolist(),
            times.end.tolist(),
            table["revision"].to_pylist(),
            *_numbers(_observations(table), arrivals.layout[rows], arrivals.layouts, layouts),
            table["flags"].to_pylist(),
            received[rows].tolist(),
            arrival[rows].tolist(),
            arrivals.origin[rows],
            arrivals.mark[rows],
            strict=True,
        )
        for row in fields:
            if span[0] <= row[0] < span[1] and row[0] not in left_out:
                yield as_version(row)


def _writer(sink: pa.NativeFile, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        sink, schema, compression="zstd", use_dictionary=False, write_page_checksum=True
    )


def _opened(content: Content) -> pq.ParquetFile:
    source = pa.BufferReader(content) if isinstance(content, bytes) else content
    return pq.ParquetFile(source, pre_buffer=False, page_checksum_verification=True)


def _provenance(source: Source) -> dict[str, Any]:
    return {"supersite.source": msgspec.json.encode(source), "supersite.seal": BLANK_SEAL}


def _groups(file: pq.ParquetFile) -> Iterator[tuple[int, slice, Observations]]:
    """Each row group's number, its rows in the file, and their times."""
    times, first = _observations(file.read(["start", "end"], use_threads=False)), 0
    for at in range(file.num_row_groups):
        rows = slice(first, first := first + file.metadata.row_group(at).num_rows)
        yield at, rows, times.take(rows)


def _row_group(file: pq.ParquetFile, at: int) -> pa.Table:
    """The last few are kept by their files' seals, since checks read on either side of a span."""
    key = _metadata(file, b"supersite.seal"), at
    if (table := _recent.get(key)) is None:
        table = file.read_row_group(at, use_threads=False)
    if key[0] and table.num_rows * table.num_columns <= _MOST_CELLS_KEPT:
        _recent.pop(key, None)
        _recent[key] = table
        for old in list(_recent)[:-_GROUPS_KEPT]:
            _recent.pop(old, None)
    return table


def _table(
    versions: Sequence[Version], variables: dict[str, bool], layouts: Layouts, schema: pa.Schema
) -> pa.Table:
    data = unpack(versions, layouts).select(variables)
    columns = [as_arrow(data.start, _TIME), as_arrow(data.end, _TIME)]
    for has_errors, *layers in zip(variables.values(), data.values.T, data.errors.T, strict=True):
        columns += map(as_arrow, layers[: 1 + has_errors])
    columns += [
        texts_as_arrow([version.flags for version in versions]),
        as_arrow(valid_rows(data)),
        as_arrow(np.array([version.revision for version in versions], np.int64)),
    ]
    return pa.Table.from_arrays(columns, schema=schema)


def _digest(table: pa.Table) -> list[object]:
    return [
        column.to_pylist()
        if column.type in (pa.string(), pa.bool_())
        else zlib.crc32(as_numpy(column).data)
        for column in table.columns
    ]


def _packed(how: list[tuple[Any, ...]], layouts: Layouts, outranked: Collection[int]) -> bytes:
    layout, received, arrival, origin, mark = columns_of(how)
    used, numbers = np.unique(layout, return_inverse=True)
    arrivals = _Arrivals(
        [layouts.names(number) for number in used.tolist()],
        numbers.tolist(),
        np.diff(received, prepend=0).tolist(),
        np.diff(arrival, prepend=0).tolist(),
        origin,
        mark,
        sorted(outranked),
    )
    return base64.b64encode(zlib.compress(msgspec.msgpack.encode(arrivals), 1))


def _numbers(
    data: Observations, numbers: list[int], lists: list[tuple[str, ...]], layouts: Layouts
) -> list[list[Any]]:
    """Each row's layout, values and errors as the store packs them."""
    own: list[Any] = [None] * len(data)
    for number, rows in group_rows(numbers).items():
        part, layout = data.take(np.asarray(rows)).select(lists[number]), layouts.id(lists[number])
        for row, *blobs in zip(rows, as_blobs(part.values), error_blobs(part.errors), strict=True):
            own[row] = layout, *blobs
    return columns_of(own)


def _format_1_arrivals(data: Observations, superseded: bool) -> _Arrivals:
    """Format 1 does not tell a missing value from an absent variable."""
    count, names = len(data), np.array(data.variables, object)
    patterns, layout = np.unique(~np.isnan(data.values), axis=0, return_inverse=True)
    first, step = (FORMAT_1_ARRIVAL - count, 1) if superseded else (FORMAT_1_ARRIVAL, 0)
    return _Arrivals(
        [tuple(names[stated]) or data.variables for stated in patterns],
        layout.ravel().tolist(),
        [0] * count,
        [first] + [step] * (count - 1),
        [None] * count,
        [REPLACED if superseded else RECEIVED] * count,
        data.start.tolist(),
    )


def _metadata(file: pq.ParquetFile, key: bytes) -> bytes | None:
    return (file.metadata.metadata or {}).get(key)


def _variables(columns: list[str]) -> tuple[str, ...]:
    return tuple(name for name in columns if name not in _FIXED and not name.endswith("_err"))


def _observations(table: pa.Table) -> Observations:
    present = set(table.column_names)
    names = _variables(table.column_names)

    def matrix(suffix: str) -> Floats:
        numbers = np.full((len(names), len(table)), np.nan)
        for row, name in enumerate(names):
            if name + suffix in present:
                numbers[row] = as_numpy(table[name + suffix])
        return np.ascontiguousarray(numbers.T)

    start, end = (as_numpy(table[name]) for name in ("start", "end"))
    flags = flag_masks(table["flags"].to_pylist(), names) if "flags" in present else {}
    return Observations(start.copy(), end.copy(), names, matrix(""), matrix("_err"), flags)
