"""Whether samples that are about to join a feed would overlap those that it has."""

from collections.abc import Iterable
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from ...connectors.data.observations import Bools, Times
from ...connectors.store.layouts import Layouts
from ...connectors.store.samples.versions import Version, share_a_quantity

JITTER = 0.2
"""The share of a sample's length by which it may overlap others."""


def overlapped(start: Times, end: Times, other_start: Times, other_end: Times) -> Bools:
    """Which intervals the others cover by more than jitter. The sums count each other one."""
    if not len(other_start) or not len(start):
        return np.zeros(len(start), bool)
    origin = min(start.min(), other_start.min())

    def passed(edges: Times, moments: Times) -> np.ndarray:
        edges = np.sort(edges) - origin
        count = np.searchsorted(edges, moments - origin)
        # These may wrap round, and their difference is right all the same.
        return count * (moments - origin) - np.append(0, np.cumsum(edges))[count]

    def covered_until(moments: Times) -> np.ndarray:
        return passed(other_start, moments) - passed(other_end, moments)

    shortest = np.minimum(end - start, np.median(other_end - other_start))
    return covered_until(end) - covered_until(start) > JITTER * shortest


class Intervals(NamedTuple):
    """Samples without their values, since there may be years of them."""

    start: Times
    end: Times
    layout: Times
    content: Times

    @classmethod
    def of(cls, versions: Iterable[Version]) -> Self:
        rows = ((v.start, v.end, v.layout, crc32(v.vals)) for v in versions)
        return cls(*np.fromiter(rows, np.dtype((np.int64, 4))).T)

    def moved(self, by: int) -> Self:
        return self._replace(start=self.start + by, end=self.end + by)

    def clashes(self, others: Self, layouts: Layouts) -> Bools:
        """Which of these overlap another that has a variable in common, and is not equal."""
        known = set(zip(others.start.tolist(), others.content.tolist(), strict=True))
        pairs = zip(self.start.tolist(), self.content.tolist(), strict=True)
        clashing = np.zeros(len(self.start), bool)
        for layout in np.unique(self.layout).tolist():
            names, own = layouts.names(layout), self.layout == layout
            rivals = [
                other
                for other in np.unique(others.layout).tolist()
                if share_a_quantity(names, layouts.names(other))
            ]
            near = np.isin(others.layout, rivals)
            times = self.start[own], self.end[own], others.start[near], others.end[near]
            clashing[own] = overlapped(*times)
        return clashing & np.array([pair not in known for pair in pairs], bool)
