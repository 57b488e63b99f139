"""Overlap-weighted means of interval samples on a grid fixed to the UTC epoch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Floats, Ints, Times, as_times
from .compiling import compiled_when_busy
from .settings import HOUR

MIN_COVERAGE = 0.5


@dataclass(frozen=True)
class Aligned:
    """One row for each bin that a sample touches, and one column a variable."""

    start: Times
    end: Times
    variables: tuple[str, ...]
    values: Floats
    errors: Floats
    coverage: Floats
    longest_start: Times
    """Start of the longest sample in each bin. Bins that share one are not independent."""
    longest_length: Times
    share: Floats
    """How much of one sample each bin holds, at most 1: its weight in a fit."""


def align(
    start: Any,
    end: Any,
    variables: Sequence[str],
    values: Floats,
    errors: Floats | None = None,
    *,
    step: int = HOUR,
    cycle: int | None = None,
    min_coverage: float = MIN_COVERAGE,
) -> Aligned:
    """Average samples on [start, end) into bins of `step` microseconds.

    With w the overlap of a sample and a bin, the mean is Σwx / Σw and its error is
    √Σ(wσ)² / Σw, or NaN unless every sample states one. NaN values are left out and negative
    ones stay. A bin covered for less than `min_coverage` of its length is NaN. A sample shorter
    than `cycle` stands for its whole cycle. Direction `wd` is the direction of the mean wind
    vector, weighted by `ws` where that is given.

    >>> align([0, HOUR // 4], [HOUR // 4, HOUR], ["oc"], np.array([[1.0], [5.0]])).values
    array([[4.]])
    """
    variables = tuple(variables)
    start, end = as_times(start), as_times(end)
    values = np.asarray(values, dtype=np.float64).reshape(len(start), len(variables))
    errors = np.full(values.shape, np.nan) if errors is None else np.asarray(errors, np.float64)
    if errors.shape != values.shape or end.shape != start.shape:
        raise ValueError("start, end, values and errors must have one row for each sample")
    if (end <= start).any():
        raise ValueError("every sample must end after it starts")
    if (np.diff(start) < 0).any():
        order = np.argsort(start, kind="stable")
        start, end, values, errors = start[order], end[order], values[order], errors[order]
    if cycle is not None:
        start, end = _whole_cycles(start, end, cycle)
    if "wd" in variables:
        values = np.hstack([values, _wind_vectors(variables, values)])
        errors = np.hstack([errors, np.full((len(start), 2), np.nan)])

    bins = np.unique(_touched_bins(start, end, step)[1])
    # One memory layout, so that the kernel is compiled once.
    arrays: list[Any] = [
        np.require(array, None, ["C", "W"]) for array in (start, end, values, errors)
    ]
    means, spread, coverage, longest_start, longest, share = _average(bins, int(step), *arrays)
    if "wd" in variables:
        east, north = means[:, -2], means[:, -1]
        # Rounding keeps a steady wind of 90° in its own quadrant.
        direction = np.degrees(np.arctan2(east, north)).round(9) % 360
        means[:, variables.index("wd")] = np.where(np.hypot(east, north) > 1e-15, direction, np.nan)
        means, spread, coverage = means[:, :-2], spread[:, :-2], coverage[:, :-2]
    means[coverage < min_coverage] = np.nan
    spread[np.isnan(means)] = np.nan
    return Aligned(
        bins * step,
        (bins + 1) * step,
        variables,
        means,
        spread,
        coverage,
        longest_start,
        longest,
        share,
    )


def overlaps(start: Times, end: Times, step: int, cycle: int | None) -> tuple[Ints, Times, Times]:
    """For each sample and bin that meet: the sample's row, the bin's start, and the time shared."""
    if cycle is not None:
        start, end = _whole_cycles(start, end, cycle)
    rows, numbers = _touched_bins(start, end, step)
    bins = numbers * step
    return rows, bins, np.minimum(end[rows], bins + step) - np.maximum(start[rows], bins)


def _whole_cycles(start: Times, end: Times, cycle: int) -> tuple[Times, Times]:
    """Stretch short samples over the cycle of the epoch grid that holds their middle."""
    short = end - start < cycle
    first = (start + end) // 2 // cycle * cycle
    return np.where(short, first, start), np.where(short, first + cycle, end)


def _wind_vectors(variables: tuple[str, ...], values: Floats) -> Floats:
    angle = np.radians(values[:, variables.index("wd")])
    speed = values[:, variables.index("ws")] if "ws" in variables else np.full(len(angle), np.nan)
    # A direction without a speed counts only in bins where no sample has both.
    speed = np.where(np.isnan(speed), 1e-6, speed)
    return np.column_stack([speed * np.sin(angle), speed * np.cos(angle)])


def _touched_bins(start: Times, end: Times, step: int) -> tuple[Ints, Ints]:
    """For each sample and bin that meet: the sample's row and the bin's number."""
    first = start // step
    counts = (end - 1) // step - first + 1
    rows = np.repeat(np.arange(len(start)), counts)
    return rows, first[rows] + np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]


@compiled_when_busy
def _average(
    bins: Ints, step: int, start: Times, end: Times, values: Floats, errors: Floats
) -> tuple[Floats, Floats, Floats, Times, Times, Floats]:
    shape = (len(bins), values.shape[1])
    weight, total, variance = np.zeros(shape), np.zeros(shape), np.zeros(shape)
    covered = np.zeros(shape, np.int64)
    covered_to = np.zeros(shape, np.int64)
    longest, longest_start = np.zeros(len(bins), np.int64), np.zeros(len(bins), np.int64)
    share, unit = np.zeros(len(bins)), np.zeros(len(bins), np.int64)
    for i in range(len(start)):
        length = end[i] - start[i]
        row = np.searchsorted(bins, start[i] // step)
        while row < len(bins) and bins[row] * step < end[i]:
            low, high = max(start[i] - bins[row] * step, 0), min(end[i] - bins[row] * step, step)
            # In units of the bin's first overlap, so that equal weights are exactly 1.
            unit[row] = unit[row] or high - low
            w = (high - low) / unit[row]
            share[row] = min(share[row] + (high - low) / length, 1.0)
            if length > longest[row]:
                longest[row], longest_start[row] = length, start[i]
            for j in range(shape[1]):
                if not np.isnan(values[i, j]):
                    weight[row, j] += w
                    total[row, j] += w * values[i, j]
                    spread = w * errors[i, j]
                    variance[row, j] += spread * spread
                    # Time that two samples share is covered once.
                    covered[row, j] += max(high - max(low, covered_to[row, j]), 0)
                    covered_to[row, j] = max(covered_to[row, j], high)
            row += 1
    return total / weight, np.sqrt(variance) / weight, covered / step, longest_start, longest, share
