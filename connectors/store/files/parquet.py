"""The archive's files as bytes.

Columns are `start`, `end`, a column a variable, `<name>_err`, `flags` (JSON), `valid` and
`revision`. Values are as received, before any check or correction. What only `supersite` needs,
such as when and how each row arrived, is in the file's metadata.
"""

import base64
import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...data.observations import Floats, Observations
from ...exports.tables import valid_rows
from ..layouts import Layouts
from ..samples.packing import flag_masks, group_rows, unpack
from ..samples.versions import DOUBLE, FORMAT_1_ARRIVAL, RECEIVED, REPLACED, Version
from .sealed import BLANK_SEAL

_FIXED = ("start", "end", "flags", "valid", "revision")
_TIME = pa.timestamp("us", "UTC")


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


def encode_table(table: pa.Table, source: Source, more: Mapping[str, bytes] | None = None) -> bytes:
    """A Parquet file with a blank seal."""
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, table.schema, compression="zstd", use_dictionary=False) as writer:
        writer.write_table(table)
        metadata = {"supersite.source": msgspec.json.encode(source), **(more or {})}
        writer.add_key_value_metadata(metadata | {"supersite.seal": BLANK_SEAL})
    content = sink.getvalue().to_pybytes()
    if not decode_table(content).equals(table):
        raise OSError("a Parquet file does not read back as written")
    return content


def decode_table(content: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)


def source_of(content: bytes) -> Source | None:
    """None for a file of format 1."""
    text = _metadata(content, b"supersite.source")
    return msgspec.json.decode(text, type=Source) if text else None


def encode_versions(
    versions: Sequence[Version], layouts: Layouts, source: Source, outranked: Collection[int] = ()
) -> bytes:
    """`outranked` are the starts whose winning version is in another file."""
    data = unpack(versions, layouts)
    columns = {"start": pa.array(data.start, _TIME), "end": pa.array(data.end, _TIME)}
    for name, values, errors in zip(data.variables, data.values.T, data.errors.T, strict=True):
        columns[name] = pa.array(values, from_pandas=False, mask=np.isnan(values))
        if not np.isnan(errors).all():
            columns[f"{name}_err"] = pa.array(errors, mask=np.isnan(errors))
    columns["flags"] = pa.array([version.flags for version in versions], pa.string())
    columns["valid"] = pa.array(valid_rows(data))
    columns["revision"] = pa.array([version.revision for version in versions], pa.int64())
    used, layout = np.unique([version.layout for version in versions], return_inverse=True)
    arrivals = _Arrivals(
        [layouts.names(number) for number in used.tolist()],
        layout.tolist(),
        np.diff([version.received for version in versions], prepend=0).tolist(),
        np.diff([version.arrival for version in versions], prepend=0).tolist(),
        [version.origin for version in versions],
        [version.mark for version in versions],
        sorted(outranked),
    )
    packed = base64.b64encode(zlib.compress(msgspec.msgpack.encode(arrivals), 1))
    return encode_table(pa.table(columns), source, {"supersite.arrivals": packed})


def decode_observations(content: bytes) -> Observations:
    return _observations(decode_table(content))


def decode_versions(
    content: bytes, layouts: Layouts, *, superseded: bool, alone: bool = False
) -> list[Version]:
    """With `alone`, not those of a superseded file that lost to a version in the other file."""
    table = decode_table(content)
    data = _observations(table)
    arrivals = _arrivals(content) or _format_1_arrivals(data, superseded)
    own: list[Any] = [None] * len(data)
    for number, rows in group_rows(arrivals.layout).items():
        names = arrivals.layouts[number]
        part, layout = data.take(np.asarray(rows)).select(names), layouts.id(names)
        values, errors = (np.ascontiguousarray(a, DOUBLE) for a in (part.values, part.errors))
        stated = np.count_nonzero(~np.isnan(errors), axis=1)
        for at, row in enumerate(rows):
            own[row] = layout, values[at].tobytes(), errors[at].tobytes() if stated[at] else None
    fields = zip(
        data.start.tolist(),
        data.end.tolist(),
        table["revision"].to_pylist(),
        *zip(*own, strict=True),
        table["flags"].to_pylist(),
        np.cumsum(arrivals.received).tolist(),
        np.cumsum(arrivals.arrival).tolist(),
        arrivals.origin,
        arrivals.mark,
        strict=True,
    )
    left_out = set(arrivals.outranked if alone else ())
    return [Version._make(row) for row in fields if row[0] not in left_out]


def _arrivals(content: bytes) -> _Arrivals | None:
    if packed := _metadata(content, b"supersite.arrivals"):
        return msgspec.msgpack.decode(zlib.decompress(base64.b64decode(packed)), type=_Arrivals)
    return None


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


def _metadata(content: bytes, key: bytes) -> bytes | None:
    return (pq.read_metadata(pa.BufferReader(content)).metadata or {}).get(key)


def _observations(table: pa.Table) -> Observations:
    present = set(table.column_names)
    names = tuple(n for n in table.column_names if n not in _FIXED and not n.endswith("_err"))

    def matrix(suffix: str) -> Floats:
        numbers = np.full((len(names), len(table)), np.nan)
        for row, name in enumerate(names):
            if name + suffix in present:
                numbers[row] = table[name + suffix].to_numpy()
        return np.ascontiguousarray(numbers.T)

    start, end = (table[name].cast(pa.int64()).to_numpy() for name in ("start", "end"))
    flags = flag_masks(table["flags"].to_pylist(), names)
    return Observations(start.copy(), end.copy(), names, matrix(""), matrix("_err"), flags)
