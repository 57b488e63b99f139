"""HYSPLIT trajectory endpoint (`tdump`) files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..data.observations import Floats, Times

# A point's record: trajectory, grid, five time fields, forecast hour, age, position, height.
_FIXED_FIELDS, _AGE, _LATITUDE, _LONGITUDE = 12, 8, 9, 10


@dataclass(frozen=True)
class Trajectories:
    """Back trajectories. `arrival` and `height` have one entry each, the rest one a point."""

    arrival: Times
    height: Floats
    """Metres above ground at arrival."""
    trajectory: NDArray[np.int64]
    age: Floats
    """Hours before arrival."""
    latitude: Floats
    longitude: Floats


def read_trajectories(paths: Iterable[Path]) -> Trajectories:
    """Read files, and all files below folders. A forward run is refused."""
    starts: list[tuple[int, float]] = []
    tables = []
    for path in _files(paths):
        own_starts, points = _read(path)
        points[:, 0] += len(starts) - 1
        starts += own_starts
        tables.append(points[:, [0, _AGE, _LATITUDE, _LONGITUDE]])
    if not tables:
        raise ValueError("no trajectory file was found")
    number, age, latitude, longitude = np.concatenate(tables).T
    arrival, height = (np.array(column) for column in zip(*starts, strict=True))
    return Trajectories(arrival, height, number.astype(np.int64), -age, latitude, longitude)


def _files(paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from sorted(p for p in path.rglob("*") if p.is_file() and p.name[0] != ".")
        else:
            yield path


def _read(path: Path) -> tuple[list[tuple[int, float]], Floats]:
    lines = [line for line in path.read_text("utf-8-sig", "replace").splitlines() if line.strip()]
    try:
        grids = int(lines[0].split()[0])
        header = lines[grids + 1].upper()
        count = int(header.split()[0].rstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        first = grids + count + 3
        starts = [_start(line.split()) for line in lines[grids + 2 : first - 1]]
        width = _FIXED_FIELDS + int(lines[first - 1].split()[0])
        # Records with many diagnostics wrap over lines, so the numbers are read as one stream.
        numbers = np.array(" ".join(lines[first:]).split(), np.float64)
    except (ValueError, IndexError):
        raise ValueError(f"{path} is not a HYSPLIT trajectory endpoints file") from None
    if "BACKWARD" not in header:
        raise ValueError(
            f"{path} holds a forward run, which says where the air goes: "
            "time over land needs back trajectories"
        )
    if not len(numbers) or len(numbers) % width:
        raise ValueError(f"{path} is cut short: its last point is incomplete")
    points = numbers.reshape(-1, width)
    if set(points[:, 0]) != set(range(1, count + 1)) or not (abs(points[:, _LATITUDE]) <= 90).all():
        raise ValueError(f"{path} is damaged: its points do not match its header")
    return starts, points


def _start(fields: list[str]) -> tuple[int, float]:
    year, month, day, hour = map(int, fields[:4])
    # Two-digit years run from 1940, before the first reanalysis.
    year += 0 if year > 99 else 2000 if year < 40 else 1900
    return int(datetime(year, month, day, hour, tzinfo=UTC).timestamp()) * 10**6, float(fields[6])
