"""Block bootstrap of a PMF solution, with each resample's factors mapped to the base ones."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..settings.pmf import PmfSettings
from .batch import in_parallel
from .fit import TOLERANCE, factorise
from .problem import PmfResult
from .solver import Cells, Limits, Options

PERCENTILES = (5, 25, 50, 75, 95)


@dataclass(frozen=True)
class Bootstrap:
    mapping: Ints
    """How often a resample's factor (row) matched each base factor, and last, none."""
    percentiles: Floats
    """`PERCENTILES` of the profiles mapped to each factor, as (percentile, factor, variable)."""
    block: int


class Resampling:
    """Resamples of blocks of consecutive samples. Each has a seed of its own."""

    def __init__(
        self, cells: Cells, base: PmfResult, limits: Limits | None, settings: PmfSettings
    ) -> None:
        self._cells, self._base, self._limits, self._settings = cells, base, limits, settings
        self._measured = np.flatnonzero(cells.precision.any(axis=0))
        size = len(self._measured)
        self.block = settings.block or max(round(size ** (1 / 3)), 1)
        if self.block >= size:
            raise ValueError(f"a bootstrap block must be shorter than the {size} samples")

    def refit(self, run: int) -> tuple[Cells, PmfResult, Ints]:
        """A resample, its fit from the base fit, and the base factor that each maps to.

        That is the one whose contributions it follows best, if their correlation reaches
        `min_correlation`, and otherwise the number of factors.
        """
        cells, base, settings, size = self._cells, self._base, self._settings, len(self._measured)
        generator = np.random.default_rng([settings.seed, 1, run])
        firsts = generator.integers(size, size=size // self.block + 1)
        drawn = self._measured[(firsts[:, None] + np.arange(self.block)).ravel()[:size] % size]
        cells = cells._replace(
            counts=cells.counts * np.bincount(drawn, minlength=len(cells.counts))
        )
        options = Options(settings.robust, settings.g_min, TOLERANCE)
        fit = factorise(cells, base, self._limits, options)
        r = correlations(fit.contributions, base.contributions)
        mapped = r.max(axis=1) >= settings.min_correlation
        return cells, fit, np.where(mapped, r.argmax(axis=1), len(r))


def bootstrap(
    cells: Cells,
    base: PmfResult,
    limits: Limits | None,
    settings: PmfSettings,
    workers: int | None = None,
) -> Bootstrap:
    """Refit the resamples, and gather the profiles that map to each base factor."""
    resampling, k = Resampling(cells, base, limits, settings), len(base.profiles)

    def refit(run: int) -> tuple[Ints, Floats]:
        _, fit, targets = resampling.refit(run)
        return targets, fit.profiles

    refits = list(in_parallel(refit, range(settings.bootstrap), workers))
    targets, profiles = (np.array(part) for part in zip(*refits, strict=True))
    percentiles = np.full((len(PERCENTILES), *base.profiles.shape), np.nan)
    for a in np.unique(targets[targets < k]):
        percentiles[:, a] = np.percentile(profiles[targets == a], PERCENTILES, axis=0)
    mapping = np.array([np.bincount(column, minlength=k + 1) for column in targets.T])
    return Bootstrap(mapping, percentiles, resampling.block)


def correlations(first: Floats, second: Floats) -> Floats:
    """Pearson's r of each column of one set of contributions with each of another, 0 if flat."""
    known = ~np.isnan(first[:, 0])
    return standardised(first[known].T) @ standardised(second[known].T).T


def standardised(g: Floats) -> Floats:
    """Rows whose products are Pearson's r."""
    g = g - g.mean(axis=1, keepdims=True)
    return g / np.maximum(np.sqrt(np.einsum("ai,ai->a", g, g)), 1e-300)[:, None]
