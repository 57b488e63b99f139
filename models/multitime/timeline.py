"""Samples on their own intervals, and the time units that they share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..alignment import align
from ..arrays import Floats, Ints, Times, as_times
from ..settings import HOUR
from .solver import Coupling

MAX_UNITS = 1_000_000


@dataclass(frozen=True)
class SampleSet:
    """The samples of one instrument or method. NaN is a missing value or an unstated error."""

    name: str
    start: Times
    end: Times
    variables: tuple[str, ...]
    values: Floats
    errors: Floats

    @classmethod
    def from_table(cls, name: str, table: Mapping[str, Any] | Any) -> Self:
        """From a frame or mapping with `start`, `end`, variables, and `<variable>_err` columns."""
        if "start" not in table or "end" not in table:
            raise ValueError(f"{name} needs `start` and `end` columns")
        start, end = as_times(table["start"]), as_times(table["end"])
        names = tuple(c for c in table if c not in ("start", "end") and not c.endswith("_err"))
        blank = np.full(len(start), np.nan)
        values = np.array([table[c] for c in names], np.float64).T
        errors = np.array([table.get(f"{c}_err", blank) for c in names], np.float64).T
        return cls(name, start, end, names, values, errors)

    @property
    def resolution(self) -> int:
        """The usual length of a sample."""
        return int(np.median(self.end - self.start))

    @property
    def measured(self) -> list[str]:
        """The variables that have a value."""
        return [self.variables[j] for j in np.flatnonzero(~np.isnan(self.values).all(axis=0))]

    def take(self, rows: Any) -> Self:
        parts = {n: getattr(self, n)[rows] for n in ("start", "end", "values", "errors")}
        return replace(self, **parts)

    def select(self, names: Sequence[str]) -> Self:
        """Those of these variables that the feed has."""
        columns = [self.variables.index(name) for name in names if name in self.variables]
        variables = tuple(self.variables[column] for column in columns)
        return replace(
            self,
            variables=variables,
            values=self.values[:, columns],
            errors=self.errors[:, columns],
        )

    def checked(self) -> Self:
        """The samples in order of time. Reversed and overlapping intervals are refused."""
        for row in np.flatnonzero(self.end <= self.start).tolist():
            raise ValueError(
                f"{self.name}: the interval {self._span(row)} is reversed or empty: "
                "a sample must end after it starts"
            )
        feed = self.take(np.argsort(self.start, kind="stable"))
        for column, name in enumerate(feed.variables):
            rows = np.flatnonzero(~np.isnan(feed.values[:, column]))
            for n in np.flatnonzero(feed.start[rows[1:]] < feed.end[rows[:-1]]):
                raise ValueError(
                    f"{self.name}: the intervals {feed._span(rows[n])} and "
                    f"{feed._span(rows[n + 1])} overlap, and both give {name}: correct the times, "
                    "or put each sampler in a file of its own"
                )
        return feed

    def averaged(self, step: int) -> Self:
        """Means over `step`, if two samples or more usually start in each."""
        if len(self.start) < 2 or 2 * np.median(np.diff(self.start)) > step:
            return self
        bins = align(self.start, self.end, self.variables, self.values, self.errors, step=step)
        return replace(self, start=bins.start, end=bins.end, values=bins.values, errors=bins.errors)

    def _span(self, row: int) -> str:
        times = np.array([self.start[row], self.end[row]]).view("datetime64[us]")
        return " to ".join(np.datetime_as_string(times, "s", "UTC"))


@dataclass(frozen=True)
class Timeline:
    """The time units, in order, and how the samples average them."""

    start: Times
    end: Times
    coupling: Coupling

    @classmethod
    def of(cls, start: Times, end: Times, step: int | None = None) -> Self:
        """Units on the epoch's grid of `step`, or else as short as the shortest usual samples."""
        if step is None:
            low, high = _natural_units(start, end)
        else:
            edges = np.unique(np.concatenate([start // step, -(-end // step)])) * step
            low, high = _subdivide(*_covered(edges, start, end), step)
        sample, unit, overlap = overlaps(start, end, low, high)
        share = overlap / np.bincount(sample, overlap)[sample]
        # A random walk's variance grows with time, so a link loosens across a gap.
        links = HOUR / np.diff((low + high) / 2)
        return cls(low, high, Coupling(sample, unit, share, links))


def overlaps(start: Times, end: Times, low: Times, high: Times) -> tuple[Ints, Ints, Times]:
    """Each pair of a sample and one of the ordered units [low, high), with their shared time."""
    first = np.searchsorted(high, start, "right")
    sample, offset = _runs(np.searchsorted(low, end, "left") - first)
    unit = first[sample] + offset
    return sample, unit, np.minimum(end[sample], high[unit]) - np.maximum(start[sample], low[unit])


def _natural_units(start: Times, end: Times) -> tuple[Times, Times]:
    """The shortest samples as they are. Time that only longer ones cover is cut to match."""
    lengths = end - start
    # A few cut-off samples do not set the pace.
    step = int(np.quantile(lengths, 0.05, method="lower"))
    order = np.flatnonzero(lengths < 1.25 * step)
    order = order[np.argsort(start[order], kind="stable")]
    kept, reach = [], np.iinfo(np.int64).min
    for row, begins, ends in zip(order, start[order].tolist(), end[order].tolist(), strict=True):
        if begins >= reach:
            kept.append(row)
            reach = ends
    edges = np.unique(np.concatenate([start, end]))
    inside = np.searchsorted(start[kept], edges) > np.searchsorted(end[kept], edges, "right")
    low, high = _covered(edges[~inside], start, end)
    # Slivers between samples, such as a filter change, are left out unless one is all a sample has.
    wanted = (2 * (high - low) >= step) | np.isin(low, start[kept])
    sample, unit, _ = overlaps(start, end, low, high)
    wanted[unit[np.bincount(sample, wanted[unit])[sample] == 0]] = True
    return _subdivide(low[wanted], high[wanted], step)


def _covered(edges: Times, start: Times, end: Times) -> tuple[Times, Times]:
    """The pieces between edges that some sample touches."""
    low, high = edges[:-1], edges[1:]
    touched = np.searchsorted(np.sort(start), high) > np.searchsorted(np.sort(end), low, "right")
    return low[touched], high[touched]


def _subdivide(low: Times, high: Times, step: int) -> tuple[Times, Times]:
    counts = np.maximum(np.rint((high - low) / step), 1).astype(np.int64)
    if counts.sum() > MAX_UNITS:
        raise ValueError(
            f"the record has {counts.sum():,} time units, and the limit is {MAX_UNITS:,}: "
            "set a longer `step`, or fit a shorter period"
        )
    piece, offset = _runs(counts)
    length = ((high - low) // counts)[piece]
    first = low[piece] + offset * length
    return first, np.where(offset == counts[piece] - 1, high[piece], first + length)


def _runs(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths, each element's run and its place in it."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]
