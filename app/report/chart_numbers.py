"""The numbers behind a chart, before any thinning, on their way to its CSV button."""

import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

from ...models.arrays import Floats, as_times, local_times
from .figure import Figure, floats

Columns = dict[str, Any]
MOST_IN_A_FILE = 2_000_000
"""Numbers of one chart. They take about 5 MB of a report."""
MOST_WITH_SEVEN_DIGITS = 500_000
"""Numbers of one report. More are kept with the four digits that charts show."""


def local_clock(times: Any, timezone: str) -> np.ndarray:
    """Times as a place's clock shows them, for a table."""
    return _local_clock(as_times(times).tobytes(), timezone)


@lru_cache(16)
def _local_clock(times: bytes, timezone: str) -> np.ndarray:
    """The charts of a report ask for the same times."""
    local = local_times(np.frombuffer(times, np.int64), timezone).view("datetime64[us]")
    local.flags.writeable = False
    return local


def milliseconds(times: Any, timezone: str) -> list[int]:
    """Times as places on a chart's axis."""
    return (local_clock(times, timezone).view(np.int64) // 1000).tolist()


def time_columns(start: Any, end: Any, timezone: str) -> Columns:
    """A moment or an interval on the local clock, and in UTC, since a clock may repeat an hour."""
    edges = {"Time": start} if end is None else {"Start": start, "End": end}
    columns = {f"{name} ({timezone})": local_clock(own, timezone) for name, own in edges.items()}
    return columns | {f"{next(iter(edges))} (UTC)": as_times(start).view("datetime64[us]")}


def value_columns(name: str, quantity: str, values: Any, **others: Any) -> Columns:
    """A series, and those of its errors, bounds and the like that are not None.

    >>> [*value_columns("HOA", "Mass (µg/m³)", [1], error=[0.1], low=None)]
    ['HOA [Mass (µg/m³)]', 'HOA, error [Mass (µg/m³)]']
    """
    suffix = f" [{quantity}]" * (quantity not in ("", name))
    known = {f"{name}, {kind}": own for kind, own in others.items() if own is not None}
    return {title + suffix: own for title, own in ({name: values} | known).items()}


def joined(tables: Sequence[Mapping[str, Any]]) -> Columns:
    """Tables of the same columns, one under the other."""
    names = tables[0] if tables else ()
    return {name: np.concatenate([table[name] for table in tables]) for name in names}


def side_by_side(tables: Sequence[Columns]) -> Columns:
    """Tables that begin with the same `time_columns`, with a row for each of their intervals."""
    times = [name for name, own in tables[0].items() if np.asarray(own).dtype.kind == "M"]
    stamps = joined([{name: table[name] for name in times} for table in tables])
    start, end = (stamps[name].view(np.int64) for name in ("Start (UTC)", times[1]))
    # Complex numbers sort by both parts, far faster than rows do.
    _, first, row = np.unique(start + 1j * end, return_index=True, return_inverse=True)
    columns = {name: own[first] for name, own in stamps.items()}
    lengths = np.cumsum([len(table[times[0]]) for table in tables])
    for table, rows in zip(tables, np.split(row, lengths[:-1]), strict=True):
        for name in (name for name in table if name not in times):
            own = columns.setdefault(name, np.full(len(first), np.nan))
            own[rows] = np.fmax(own[rows], table[name])
    return columns


def drawn(chart: Figure) -> Figure:
    """A chart without its numbers, which the page fetches only when they are asked for."""
    return {key: value for key, value in chart.items() if key != "numbers"}


def sendable(column: Any) -> dict[str, list[Any]]:
    """A column as numbers.js takes it. Times are milliseconds."""
    array = np.asarray(column)
    if array.dtype.kind == "M":
        return {"times": array.astype("datetime64[ms]").view(np.int64).tolist()}
    return {"values": (array.astype(int) if array.dtype.kind == "b" else array).tolist()}


def packed(charts: Sequence[Figure]) -> dict[str, Any]:
    """The numbers of a report. A column that charts share is there once."""
    places: dict[Any, int] = {}
    columns: list[np.ndarray] = []

    def place(column: Any) -> int:
        array = np.asarray(column)
        key = array.dtype, tuple(array) if array.dtype == object else array.tobytes()
        if places.setdefault(key, len(places)) == len(columns):
            columns.append(array)
        return places[key]

    tables = [
        [(title, place(column)) for title, column in own.items()] if _fits_a_file(own) else None
        for own in (chart.get("numbers", {}) for chart in charts)
    ]
    is_long = sum(len(own) for own in columns if own.dtype.kind == "f") > MOST_WITH_SEVEN_DIGITS
    return {"tables": tables, "columns": [_packed(own, 4 if is_long else 7) for own in columns]}


def _packed(array: np.ndarray, digits: int) -> tuple[str, bytes]:
    """Its form, and its gzip. Times go as their steps, which mostly repeat."""
    if array.dtype.kind == "f":
        form, content = "decimals", _decimals(floats(array), digits)
    elif array.dtype.kind == "M":
        steps = np.diff(array.astype("datetime64[ms]").view(np.int64), prepend=0)
        form, content = "steps", msgspec.json.encode(steps.tolist())
    else:
        form, content = "values", msgspec.json.encode(sendable(array)["values"])
    # Digits are noise, in which a search for repeats finds only false ones.
    packer = zlib.compressobj(1, wbits=31, strategy=zlib.Z_RLE if form == "decimals" else 0)
    return form, packer.compress(content) + packer.flush()


def _decimals(values: Floats, digits: int) -> bytes:
    """Each number as a whole one of 4 bytes and its power of ten in 2, the first bytes first.

    The whole number's lowest bit is its sign. Minus zero stands for a missing value.
    """
    size = np.abs(np.nan_to_num(values))
    power = np.floor(np.log10(np.where(size > 0, size, 1)).clip(-300)) + 1 - digits
    cells = np.empty(len(values), "<u4, <i2")
    cells["f0"], cells["f1"] = 2 * np.round(size / 10.0**power) + ~(values >= 0), power
    return cells.view(np.uint8).reshape(-1, 6).T.tobytes()


def _fits_a_file(columns: Columns) -> bool:
    return sum(map(len, columns.values())) <= MOST_IN_A_FILE
