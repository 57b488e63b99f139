"""Percentiles of the samples in a bin, weighted by their overlap as the bin's mean is."""

from collections.abc import Sequence

import numpy as np

from .arrays import Floats, Ints, Times


def weighted_percentiles(
    values: Floats, weights: Times, groups: Ints, count: int, shares: Sequence[float]
) -> Floats:
    """A row for each of `shares`, in %, and a column for each of `count` groups. NaN is left out.

    The sorted values fill [0, 1] by their weights w. Percentile p is their mean over a window of
    width d = Σw² / (Σw)² that starts at p(1 − d). With equal weights that is `np.percentile`.

    >>> weighted_percentiles(np.array([1.0, 3]), np.array([1, 1]), np.array([0, 0]), 1, [25])
    array([[1.5]])
    """
    order = np.lexsort((values, groups))
    order = order[~np.isnan(values[order])]
    values, weights, groups = values[order], weights[order], groups[order]
    totals = np.bincount(groups, weights, count)
    before = np.cumsum(weights) - weights
    low = (before - before[np.searchsorted(groups, groups)]) / totals[groups]
    part = weights / totals[groups]
    width = np.bincount(groups, part**2, count)[groups]
    found = np.empty((len(shares), count))
    for row, share in enumerate(shares):
        first = share / 100 * (1 - width)
        inside = np.minimum(low + part, first + width) - np.maximum(low, first)
        found[row] = np.bincount(groups, values * inside.clip(0) / width, count)
    return np.where(totals > 0, found, np.nan)
