"""Hourly OC, EC, ions and wind on one time axis, and the independent samples behind them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import Floats, Ints, Times
from ..settings import HOUR
from ..settings.soc import IONS, ErrorModel, SocSettings

SPECIES = ("oc", "ec", *IONS)
NO_WIND = -1


class Hourly(Protocol):
    """The part of `alignment.Aligned` that the split reads."""

    @property
    def start(self) -> Times: ...
    @property
    def variables(self) -> tuple[str, ...]: ...
    @property
    def values(self) -> Floats: ...
    @property
    def errors(self) -> Floats: ...
    @property
    def coverage(self) -> Floats: ...
    @property
    def longest_start(self) -> Times: ...


@dataclass(frozen=True)
class Hours:
    """The hours that have OC and EC and a row of ions. Columns follow `SPECIES`."""

    start: Times
    values: Floats
    errors: Floats
    coverage: Floats
    quadrant: Ints
    sample: Ints
    """The independent sample that each hour is part of: a row of the next two arrays."""
    sample_values: Floats
    sample_errors: Floats

    def previous(self) -> Ints:
        """For each sample, the one that ends where it starts, or −1."""
        firsts = np.flatnonzero(np.diff(self.sample, prepend=-1))
        follows = np.diff(self.start, prepend=self.start[:1])[firsts] == HOUR
        return np.where(follows, self.sample[firsts] - 1, -1)

    def by_ion(self) -> Floats:
        """The samples as the density takes them, stacked for each of `IONS` as the tracer."""
        columns = [[0, 1, 2 + ion] for ion in range(len(IONS))]
        both = np.dstack([self.sample_values[:, columns], self.sample_errors[:, columns] ** 2])
        return np.ascontiguousarray(both.swapaxes(0, 1))


def join_hours(carbon: Hourly, ions: Hourly, wind: Hourly | None, settings: SocSettings) -> Hours:
    """Join the feeds. Hours that share a longer sample of either are averaged into one sample."""
    measured = np.isfinite(_columns(carbon, carbon.values, SPECIES[:2])).all(axis=1)
    start = np.intersect1d(carbon.start[measured], ions.start, assume_unique=True)
    feeds = [
        (feed, np.searchsorted(feed.start, start), names)
        for feed, names in ((carbon, SPECIES[:2]), (ions, IONS))
    ]
    values = np.hstack([_columns(feed, feed.values, names)[rows] for feed, rows, names in feeds])
    errors = np.hstack([_columns(feed, feed.errors, names)[rows] for feed, rows, names in feeds])
    coverage = np.hstack([_columns(feed, feed.coverage, n)[rows] for feed, rows, n in feeds])
    if (errors <= 0).any():
        raise ValueError(f"an error of {SPECIES[np.nonzero(errors <= 0)[1][0]]} is not positive")

    begins = np.column_stack([_begins(feed, rows) for feed, rows, _ in feeds])
    carbon_hours, ion_hours = (_sample_hours(feed)[rows] for feed, rows, _ in feeds)
    # The feed with the longer samples decides where one ends.
    sample = np.cumsum(np.where(carbon_hours >= ion_hours, begins[:, 0], begins[:, 1])) - 1
    merged = [
        _merge(values[:, column], errors[:, column], sample, begins[:, int(name in IONS)])
        for column, name in enumerate(SPECIES)
    ]
    means, spreads = (np.column_stack(part) for part in zip(*merged, strict=True))
    return Hours(
        start,
        values,
        _with_defaults(values, errors, settings),
        coverage,
        _quadrants(start, wind),
        sample,
        means,
        _with_defaults(means, spreads, settings),
    )


def _columns(feed: Hourly, matrix: Floats, names: tuple[str, ...]) -> Floats:
    absent = np.full(len(feed.start), np.nan)
    return np.column_stack(
        [matrix[:, feed.variables.index(n)] if n in feed.variables else absent for n in names]
    )


def _begins(feed: Hourly, rows: Ints) -> np.ndarray:
    """Whether each hour is the first of its sample of this feed."""
    longest = feed.longest_start[rows]
    return np.diff(longest, prepend=longest[:1] - 1) != 0


def _sample_hours(feed: Hourly) -> Ints:
    _, own, counts = np.unique(feed.longest_start, return_inverse=True, return_counts=True)
    return counts[own]


def _merge(
    values: Floats, errors: Floats, sample: Ints, begins: np.ndarray
) -> tuple[Floats, Floats]:
    """Mean and error of each sample. Hours of one measurement share its error in full."""
    known = np.isfinite(values)
    firsts = np.flatnonzero(begins | (np.diff(sample, prepend=-1) != 0))
    if not len(firsts):
        return values, errors
    count = np.bincount(sample, known)
    count[count == 0] = np.nan
    variance = np.bincount(sample[firsts], np.add.reduceat(np.where(known, errors, 0), firsts) ** 2)
    return np.bincount(sample, np.where(known, values, 0)) / count, np.sqrt(variance) / count


def _with_defaults(values: Floats, errors: Floats, settings: SocSettings) -> Floats:
    models: list[ErrorModel] = [settings.oc_error, settings.ec_error]
    models += [settings.ion_error] * len(IONS)
    relative, absolute = np.array([(model.relative, model.absolute) for model in models]).T
    return np.where(np.isnan(errors), relative * np.abs(values) + absolute, errors)


def _quadrants(start: Times, wind: Hourly | None) -> Ints:
    quadrant = np.full(len(start), NO_WIND)
    if wind is not None:
        direction = _columns(wind, wind.values, ("wd",))[:, 0]
        known = np.isfinite(direction)
        _, ours, theirs = np.intersect1d(start, wind.start[known], return_indices=True)
        quadrant[ours] = direction[known][theirs] // 90 % 4
    return quadrant
