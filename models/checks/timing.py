"""Samples whose times cannot be right. Rows are in order of start, times in microseconds."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Bools, Times
from ..settings import DAY, SECOND

NEIGHBOURS = 5
LONG_FACTOR = 10
JITTER_SHARE, LEAST_JITTER = 0.1, 2 * SECOND
YEARS_APART = 2 * 365 * DAY
_STRAY_SHARE = 0.01
_RESET_CLOCKS_END = 11 * 366 * DAY
"""Clocks without a battery start in 1970 or 1980, or before."""

Span = tuple[int, int]


def overlaps(start: Times, end: Times, cycle: int | None = None) -> list[Span]:
    """The spans that a sample shares with earlier ones.

    Jitter is up to a tenth of the later sample's length, or 2 s. With a `cycle`, a sample is
    taken to last no longer than that, as a running mean does not.

    >>> minute = 60 * SECOND
    >>> overlaps(np.array([0, 10, 15]) * minute, np.array([10.1, 20, 25]) * minute)
    [(900000000, 1200000000)]
    """
    end = end if cycle is None else np.minimum(end, start + cycle)
    shared_to = np.minimum(np.maximum.accumulate(end)[:-1], end[1:])
    jitter = np.maximum(JITTER_SHARE * (end - start)[1:], LEAST_JITTER)
    rows = np.flatnonzero(shared_to - start[1:] > jitter)
    return [(int(start[row + 1]), int(shared_to[row])) for row in rows]


def long_samples(start: Times, end: Times) -> Bools:
    """Those over 10 times as long as the median of the 5 before them, and of the 5 after.

    So a feed that changes its pace has none. At least 3 neighbours are needed.

    >>> end = np.cumsum([1, 1, 1, 50, 1, 1, 1, 60, 60, 60, 60, 60, 60])
    >>> np.flatnonzero(long_samples(np.r_[0, end[:-1]], end))
    array([3])
    """
    lengths, found = end - start, np.zeros(len(start), bool)
    if len(start) <= 3 or lengths.max() <= LONG_FACTOR * lengths.min():
        return found
    padded = np.pad(lengths, NEIGHBOURS, "edge")
    shortest = np.lib.stride_tricks.sliding_window_view(padded, 2 * NEIGHBOURS + 1).min(axis=1)
    for row in np.flatnonzero(lengths > LONG_FACTOR * shortest):
        sides = lengths[max(row - NEIGHBOURS, 0) : row], lengths[row + 1 : row + 1 + NEIGHBOURS]
        found[row] = lengths[row] > LONG_FACTOR * max(np.median(s) for s in sides if len(s))
    return found


def stray_stretches(stretches: Sequence[Span]) -> list[Span]:
    """Of a feed's stretches of data, which lie years apart, those that a wrong clock stamped.

    Such a one lies before 1981, or is shorter than the longest later one and than 1 % of its
    distance from that. An earlier campaign is neither, and the newest stretch is never stray.

    >>> year = 365 * DAY
    >>> stray_stretches([(0, DAY), (45 * year, 46 * year), (56 * year, 56 * year + DAY)])
    [(0, 86400000000)]
    """
    found = []
    for at, (start, end) in enumerate(stretches[:-1]):
        first, last = max(stretches[at + 1 :], key=lambda span: span[1] - span[0])
        if start < _RESET_CLOCKS_END or end - start < min(
            last - first, _STRAY_SHARE * (first - end)
        ):
            found.append((start, end))
    return found


def holes(start: Times, end: Times, spacing: float) -> list[Span]:
    """The spans between samples in which one that comes each `spacing` is missing.

    >>> holes(np.array([0, 10, 30]), np.array([8, 18, 38]), 10)
    [(18, 30)]
    """
    covered = np.maximum.accumulate(end)[:-1]
    rows = np.flatnonzero((np.diff(start) > 1.75 * spacing) & (start[1:] - covered > spacing / 2))
    return [(int(covered[row]), int(start[row + 1])) for row in rows]
