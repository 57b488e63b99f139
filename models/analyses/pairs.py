"""Two variables on shared intervals, and the line through them."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Times, rows_holding


@dataclass(frozen=True)
class Agreement:
    """y against x. All but `pairs` are NaN where too few pairs, or a constant, leave them open."""

    pairs: int
    slope: float = np.nan
    """By ordinary least squares of y on x, as is `intercept`."""
    intercept: float = np.nan
    r2: float = np.nan
    rma_slope: float = np.nan
    """Of the reduced major axis, sign(r) sd(y) / sd(x), which treats both variables alike."""
    mean_difference: float = np.nan
    """Of y − x, as is `rms_difference`."""
    rms_difference: float = np.nan


def agreement(x: Floats, y: Floats) -> Agreement:
    """
    >>> found = agreement(np.array([0.0, 1, 2, 3]), np.array([1.0, 3, 5, np.nan]))
    >>> found.pairs, found.slope, found.intercept, found.mean_difference
    (3, 2.0, 1.0, 2.0)
    """
    both = np.isfinite(x + y)
    x, y = x[both], y[both]
    if not len(x):
        return Agreement(0)
    bias, rms = float(np.mean(y - x)), float(np.sqrt(np.mean((y - x) ** 2)))
    if len(x) < 3 or not np.ptp(x) or not np.ptp(y):
        return Agreement(len(x), mean_difference=bias, rms_difference=rms)
    (xx, xy), (_, yy) = np.cov(x, y).tolist()
    intercept, rma = float(y.mean() - xy / xx * x.mean()), float(np.sign(xy) * np.sqrt(yy / xx))
    return Agreement(len(x), xy / xx, intercept, xy**2 / (xx * yy), rma, bias, rms)


def means_over(start: Times, end: Times, times: Times, values: Floats) -> Floats:
    """The mean of the values whose times lie in each interval.

    It is NaN where they are under half as dense as in the median interval that has any.

    >>> means_over(np.array([0, 4]), np.array([4, 8]), np.arange(5), np.arange(5.0)).tolist()
    [1.5, nan]
    """
    row = rows_holding(times, start, end)
    used = (row >= 0) & ~np.isnan(values)
    if not used.any():
        return np.full(len(start), np.nan)
    count = np.bincount(row[used], minlength=len(start))
    density = count / (end - start)
    enough = density >= np.quantile(density[count > 0], 0.5, method="higher") / 2
    sums = np.bincount(row[used], values[used], len(start))
    return np.where(enough, sums / np.maximum(count, 1), np.nan)
