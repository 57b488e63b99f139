"""Lasting steps of about 1000-fold, as a change of unit makes them."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats

LASTING, _RISE_HOLDS, _FALL_HOLDS, _MEMORY = 6, 12, 24, 48
REACH = _MEMORY + LASTING
"""How many rows on either side can bear on a step."""
_LEAST_RATIO, _LEAST_SEPARATION, _LEAST_JUMP = 200.0, 50.0, 10.0
_MOST_SPREAD = 8.0


class UnitStep(NamedTuple):
    row: int
    """The first one after the step."""
    column: int
    ratio: float
    """The level after over that before."""
    is_new: bool
    """With 2 exceptions each, the 48 values before lie nearer to the old level, and the next 12
    (24 after a fall) to the new one.

    Other steps are returns, or the nights in which an instrument reads next to nothing.
    """


def unit_steps(values: Floats) -> list[UnitStep]:
    """Where the median of a column's next 6 values and of its last 6 are over 200-fold apart.

    Rows are in order of time, and NaN is skipped. Leaving out each side's lowest and highest
    value, the rest must be positive, within a factor of 8 of each other, and 50-fold apart from
    the other side's. So noise about zero, a plume and a gradual rise are no steps. Where several
    rows qualify, the step is at the largest jump.

    >>> unit_steps(np.array([[2.0, 3, 4] * 4 + [3000, 2000, 4000] * 4]).T)
    [UnitStep(row=12, column=0, ratio=1000.0, is_new=True)]
    """
    size = np.abs(values)
    largest = np.fmax.reduce(size, axis=0, initial=0.0)
    smallest = np.fmin.reduce(np.where(size > 0, size, np.inf), axis=0, initial=np.inf)
    found = []
    for column in np.flatnonzero(largest > _LEAST_RATIO * smallest):
        rows = np.flatnonzero(~np.isnan(values[:, column]))
        steps = _steps(values[rows, column])
        found += [UnitStep(int(rows[at]), int(column), ratio, new) for at, ratio, new in steps]
    return sorted(found)


def _steps(series: Floats) -> list[tuple[int, float, bool]]:
    if len(series) < 2 * LASTING:
        return []
    windows = np.sort(np.lib.stride_tricks.sliding_window_view(series, LASTING), axis=1)
    steady = (windows[:, 1] > 0) & (windows[:, -2] < _MOST_SPREAD * windows[:, 1])
    logs = np.log(np.where(steady[:, None], windows[:, 1:-1], np.nan))
    before, after = logs[:-LASTING], logs[LASTING:]
    rise = np.median(after, axis=1) - np.median(before, axis=1)
    apart = np.maximum(after[:, 0] - before[:, -1], before[:, 0] - after[:, -1])
    jumps = np.diff(np.log(np.abs(series) + 1e-300))[LASTING - 1 : 1 - LASTING] * np.sign(rise)
    fits = (np.abs(rise) > np.log(_LEAST_RATIO)) & (apart > np.log(_LEAST_SEPARATION))
    jumps = np.where(fits & (jumps > np.log(_LEAST_JUMP)), jumps, 0.0)
    found = []
    for at in np.flatnonzero(jumps).tolist():
        if (low := max(at - 2, 0)) + np.argmax(jumps[low : at + 3]) == at:
            row, ratio = at + LASTING, float(np.exp(rise[at]))
            between = np.exp(np.median(before[at]) + rise[at] / 2)
            holds = _RISE_HOLDS if ratio > 1 else _FALL_HOLDS
            earlier, later = series[max(row - _MEMORY, 0) : row], series[row : row + holds]
            early, late = (((np.abs(x) > between) == (ratio > 1)).sum() for x in (earlier, later))
            is_new = early <= 2 and late >= holds - 2
            found.append((row, float(f"{ratio:.3g}"), bool(is_new)))
    return found
