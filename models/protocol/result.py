"""The mean over all accepted runs that hold a bin."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..pmf.solver import OUTLIER
from ..rcmb import Apportioned, Spectra
from ..settings.protocol import ProtocolSettings
from ..sources.doubt import SUMS, sum_members, with_sums
from .anchors import published_profiles
from .criteria import correlations
from .seasons import Season
from .window import WindowRuns


@dataclass(frozen=True)
class ProtocolResult:
    """A row for each bin of `spectra`, in µg/m³. A bin that no accepted run holds is NaN."""

    settings: ProtocolSettings
    spectra: Spectra
    fitted: Bools
    sources: tuple[str, ...]
    seasons: tuple[Season, ...]
    windows: tuple[WindowRuns, ...]
    runs: Ints
    """The accepted runs that hold each bin."""
    values: Floats
    """A column for each source, and then for each of `SUMS`."""
    errors: Floats
    org: Floats
    modelled: Floats
    """The spectra as the fit gives them."""

    @property
    def contributions(self) -> Floats:
        return self.values[:, : len(self.sources)]

    @property
    def sums(self) -> dict[str, int]:
        """The column of each sum that some source is part of."""
        used = zip(SUMS, sum_members(self.sources).sum(axis=0), strict=True)
        return {name: len(self.sources) + i for i, (name, count) in enumerate(used) if count}

    @property
    def residuals(self) -> Floats:
        """(bin, m/z): measured less modelled."""
        return self.spectra.values - self.modelled

    @property
    def q_ratio(self) -> Floats:
        """Q(robust)/Qexp of each bin, with the errors as stated."""
        sizes = np.abs(self.residuals / self.spectra.errors)[:, self.fitted]
        squares = sizes * np.minimum(sizes, OUTLIER)
        freedom = np.maximum(np.isfinite(squares).sum(axis=1) - len(self.sources), 1)
        return np.where(self.runs > 0, np.nansum(squares, axis=1) / freedom, np.nan)

    def profiles(self) -> tuple[Floats, Floats]:
        """Mean and spread over all accepted runs as (source, m/z), weighted by mass."""
        weight, first, second = np.zeros((3, len(self.sources), len(self.fitted)))
        for each in (window for window in self.windows if window.accepted.any()):
            own = [self.sources.index(name) for name in each.sources]
            mass = each.accepted.sum() * np.maximum(each.means, 1e-30)[:, None]
            weight[own] += mass
            first[own] += mass * each.profiles
            second[own] += mass * (each.profiles**2 + each.profile_errors**2)
        mean = first / weight
        return mean, np.sqrt(np.maximum(second / weight - mean**2, 0))

    def correlations(self) -> dict[str, tuple[int, Floats]]:
        """For each tracer, the bins that it shares and Pearson's r with each source."""
        held = self.runs > 0
        return {
            name: (shared, correlations(values, self.contributions[held]))
            for name, values in self.spectra.take(held).tracer_series.items()
            if (shared := int(np.isfinite(values).sum())) > 2
        }

    def likeness(self) -> tuple[tuple[str, ...], Floats, Floats]:
        """The published kinds, then as (source, kind) the cosine and Pearson's r over m/z over 44.

        A few large peaks up to m/z 44 decide the cosine, and the small ones tell sources apart.
        """
        typical = published_profiles(self.spectra.mz[self.fitted])
        own, heavy = self.profiles()[0][:, np.isin(self.spectra.mz, typical.mz)], typical.mz > 44
        sizes = np.outer(np.linalg.norm(own, axis=1), np.linalg.norm(typical.values, axis=1))
        r = np.full(sizes.shape, np.nan)
        if heavy.sum() > 2:
            r = np.array([correlations(row[heavy], typical.values[:, heavy].T) for row in own])
        return typical.sources, own @ typical.values.T / np.maximum(sizes, 1e-300), r


class Totals:
    """Running sums over accepted runs, so that no window's rows need be kept."""

    def __init__(self, spectra: Spectra, sources: tuple[str, ...]) -> None:
        self.start, self.sources = spectra.start, sources
        self.runs, self.org = np.zeros(len(spectra), np.int64), np.zeros(len(spectra))
        self.first, self.second = np.zeros((2, len(spectra), len(sources) + len(SUMS)))
        self.modelled = np.zeros(spectra.values.shape)

    def add(self, window: WindowRuns, rows: Apportioned) -> None:
        """A source that the window's season lacks counts as zero."""
        count, bins = int(window.accepted.sum()), np.searchsorted(self.start, rows.start)
        own = np.array([*map(self.sources.index, window.sources), *range(-len(SUMS), 0)])
        values = rows.contributions @ with_sums(window.sources)
        errors = np.hstack([rows.errors, rows.sum_errors])
        self.runs[bins] += count
        self.org[bins] += count * rows.org
        self.first[np.ix_(bins, own)] += count * values
        self.second[np.ix_(bins, own)] += count * (values**2 + errors**2)
        unscaled = rows.contributions / np.maximum(rows.org_ratio, 1e-300)[:, None]
        self.modelled[bins] += count * unscaled @ window.profiles

    def means(self, sources: tuple[str, ...]) -> tuple[Floats, Floats, Floats, Floats]:
        """The values and errors of these sources and the sums, the organics, and the spectra."""
        runs = np.where(self.runs, self.runs, np.nan)[:, None]
        own = [*map(self.sources.index, sources), *range(-len(SUMS), 0)]
        values = self.first[:, own] / runs
        errors = np.sqrt(np.maximum(self.second[:, own] / runs - values**2, 0))
        return values, errors, self.org / runs[:, 0], self.modelled / runs
