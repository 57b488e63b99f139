"""Block bootstrap of a PMF solution, with each resample's factors mapped to the base ones."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..settings.pmf import PmfSettings
from .batch import in_parallel
from .fit import TOLERANCE, factorise
from .problem import PmfResult
from .solver import Cells, Limits, Options

PERCENTILES = (5, 25, 50, 75, 95)


class Base(NamedTuple):
    """A fit whose errors are wanted, with what it was made from."""

    cells: Cells
    fit: PmfResult
    limits: Limits | None
    settings: PmfSettings


@dataclass(frozen=True)
class Bootstrap:
    mapping: Ints
    """How often a resample's factor (row) matched each base factor, and last, none."""
    percentiles: Floats
    """`PERCENTILES` of the profiles mapped to each factor, as (percentile, factor, variable)."""
    block: int


def block_length(base: Base) -> int:
    size = np.count_nonzero(base.cells.precision.any(axis=0))
    if (block := base.settings.block or max(round(size ** (1 / 3)), 1)) >= size:
        raise ValueError(f"a bootstrap block must be shorter than the {size} samples")
    return block


def resample(base: Base, run: int) -> tuple[Base, Ints]:
    """Blocks of consecutive samples, fitted from the base, and the factor that each maps to.

    That is the one whose contributions it follows best, if their correlation reaches
    `min_correlation`, and otherwise the number of factors. Each run has a seed of its own.
    """
    (cells, start, limits, settings), block = base, block_length(base)
    measured = np.flatnonzero(cells.precision.any(axis=0))
    generator, size = np.random.default_rng([settings.seed, 1, run]), len(measured)
    firsts = generator.integers(size, size=size // block + 1)
    drawn = measured[(firsts[:, None] + np.arange(block)).ravel()[:size] % size]
    cells = cells._replace(counts=cells.counts * np.bincount(drawn, minlength=len(cells.counts)))
    fit = factorise(cells, start, limits, Options(settings.robust, settings.g_min, TOLERANCE))
    r = correlations(fit.contributions, start.contributions)
    mapped = r.max(axis=1) >= settings.min_correlation
    return Base(cells, fit, limits, settings), np.where(mapped, r.argmax(axis=1), len(r))


def bootstrap(base: Base, workers: int | None = None) -> Bootstrap:
    """Refit the resamples, and gather the profiles that map to each base factor."""
    runs = in_parallel(partial(resample, base), range(base.settings.bootstrap), workers)
    refits, (k, m) = [(targets, own.fit.profiles) for own, targets in runs], base.fit.profiles.shape
    targets, profiles = (np.array(part) for part in zip(*refits, strict=True))
    percentiles = np.full((len(PERCENTILES), k, m), np.nan)
    for a in np.unique(targets[targets < k]):
        percentiles[:, a] = np.percentile(profiles[targets == a], PERCENTILES, axis=0)
    mapping = np.array([np.bincount(column, minlength=k + 1) for column in targets.T])
    return Bootstrap(mapping, percentiles, block_length(base))


def correlations(first: Floats, second: Floats) -> Floats:
    """Pearson's r of each column of one set of contributions with each of another, 0 if flat."""
    known = ~np.isnan(first[:, 0])
    return standardised(first[known].T) @ standardised(second[known].T).T


def standardised(g: Floats) -> Floats:
    """Rows whose products are Pearson's r."""
    g = g - g.mean(axis=1, keepdims=True)
    return g / np.maximum(np.sqrt(np.einsum("ai,ai->a", g, g)), 1e-300)[:, None]
