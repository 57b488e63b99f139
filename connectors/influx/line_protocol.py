"""Results as InfluxDB line protocol, one narrow point a cell.

An overwrite merges fields and a login may not delete, so a value that is gone is retracted with
`valid=false`, and an error that is gone is overwritten with 0, which no real error can be.
"""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from ..store.series import Revision, are_same

if TYPE_CHECKING:
    from influxdb_client.client.write.point import Point

Tags = tuple[tuple[str, str], ...]
_END_OF_SERIES = re.compile(r"(?<!\\) ")
_STATUS = np.array([',status="provisional",valid=true ', ',status="final",valid=true '], object)


def revision_lines(measurement: str, tags: Tags, revision: Revision) -> list[str]:
    """Points for the cells that a revision altered, with times in nanoseconds."""
    new = revision.new
    names = tuple(dict.fromkeys(new.data.variables + revision.old.data.variables))
    new, old = new.select(names), revision.old.select(names)
    prefixes = np.array([_series(measurement, (*tags, ("variable", n))) for n in names], object)
    stated, stale = ~np.isnan(new.data.values), ~np.isnan(old.data.values)
    errors = new.data.errors
    if len(old) and len(new):
        _, was, now = np.intersect1d(old.data.start, new.data.start, True, return_indices=True)
        before, after = old.take(was), new.take(now)
        stale[was] &= ~stated[now]
        a, b = before.data, after.data
        errors = errors.copy()
        errors[now] = np.where(np.isnan(b.errors) & ~np.isnan(a.errors), 0.0, b.errors)
        same = (a.values == b.values) & are_same(a.errors, b.errors)
        stated[now] &= ~same | (before.final != after.final)[:, None]
    rows, columns = np.nonzero(stale)
    gone = zip(prefixes[columns], old.data.start[rows].tolist(), strict=True)
    lines = [f"{prefix} valid=false {time}000" for prefix, time in gone]
    rows, columns = np.nonzero(stated)
    times = np.array([f"{time}000" for time in new.data.start.tolist()], object)
    endings = _STATUS[new.final.astype(np.intp)] + times
    known, texts = ~np.isnan(errors[stated]), np.full(len(rows), "", object)
    texts[known] = [f",error={error}" for error in _numbers(errors[stated][known])]
    values = _numbers(new.data.values[stated])
    cells = zip(
        prefixes[columns].tolist(), values, texts.tolist(), endings[rows].tolist(), strict=True
    )
    return lines + [f"{prefix} value={value}{error}{end}" for prefix, value, error, end in cells]


def point_line(
    measurement: str, tags: Tags, fields: Mapping[str, float | str | bool], time: int
) -> str:
    """One point with any fields, for what is not a table of numbers."""
    point = _point(measurement, tags).time(int(time) * 1000)
    for name, value in fields.items():
        # A line break would cut the point in two when a batch is split.
        point.field(name, " ".join(value.split()) if isinstance(value, str) else value)
    return point.to_line_protocol()


def corrections(
    measurement: str, lines: list[str], held: Iterable[tuple[Tags, int, bool]]
) -> tuple[list[str], list[str]]:
    """What must follow `lines` for the server to hold nothing else: retractions, and errors of 0.

    `held` has the tags and time of each valid point there, and whether it has an error.
    """
    stale = {(_series(measurement, tags), time * 1000): has_error for tags, time, has_error in held}
    errors = []
    for line in lines if stale else ():
        series = _END_OF_SERIES.split(line, 1)[0]
        time = int(line.rpartition(" ")[2])
        if stale.pop((series, time), False) and ",error=" not in line[len(series) :]:
            errors.append(f"{series} error=0.0 {time}")
    return [f"{series} valid=false {time}" for series, time in stale], errors


def measurement_of(line: bytes) -> bytes:
    return re.split(rb"[, ]", line, maxsplit=1)[0]


def run_of(line: bytes) -> str | None:
    return found[1].decode() if (found := re.search(rb"(?<!\\),run=([^, ]+)", line)) else None


def time_of(line: bytes) -> int:
    """In microseconds."""
    return int(line.rpartition(b" ")[2]) // 1000


def _numbers(numbers: np.ndarray) -> list[str]:
    """Shortest exact text of each number. The JSON encoder is ten times faster than `repr`."""
    return msgspec.json.encode(numbers.tolist())[1:-1].decode().split(",") if len(numbers) else []


@lru_cache(maxsize=200_000)
def _series(measurement: str, tags: Tags) -> str:
    """Measurement and tags, escaped by the client library."""
    return _point(measurement, tags).field("x", True).to_line_protocol().removesuffix(" x=true")


def _point(measurement: str, tags: Tags) -> "Point":
    from influxdb_client.client.write.point import Point

    point = Point(measurement)
    for name, value in tags:
        point.tag(name, value)
    return point
