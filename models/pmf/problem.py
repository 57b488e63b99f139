"""What a factorisation is given, checked once, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..arrays import Bools, Floats, Ints
from .batch import Team
from .kernels import kernel
from .solver import Cells, Limits

FEASIBLE = 1e-9
_CELLS_IN_CACHE = 50_000


@dataclass(frozen=True)
class PmfResult:
    """x ≈ contributions @ profiles. A sample with no value at all has NaN contributions."""

    contributions: Floats
    """(sample, factor), in the units of x."""
    profiles: Floats
    """(factor, variable). Each sums to one, unless its bounds fix another scale."""
    q_true: float
    q_robust: float
    q_expected: float
    """Cells with a value, less the numbers fitted."""
    iterations: int
    converged: bool


@dataclass(frozen=True)
class Bounds:
    """Limits on each element of the profiles, as (factor, variable)."""

    low: Floats
    high: Floats
    unit_sum: Bools | bool = True
    """Which profiles must also sum to one."""

    @classmethod
    def free(cls, n_factors: int, n_variables: int) -> Self:
        shape = (n_factors, n_variables)
        return cls(np.zeros(shape), np.full(shape, np.inf), False)

    def limits(self, names: Sequence[str] | None = None) -> Limits:
        """The bounds for the kernels. Infeasible ones are refused by the profile's name."""
        low, high = (np.array(side, np.float64, order="C") for side in (self.low, self.high))
        unit_sum = np.broadcast_to(self.unit_sum, len(low)).astype(bool)
        crossed = np.count_nonzero(~((low >= 0) & (low <= high)), axis=1) > 0
        unreachable = (low.sum(axis=1) > 1 + FEASIBLE) | (high.sum(axis=1) < 1 - FEASIBLE)
        for a in np.flatnonzero(crossed | (unreachable & unit_sum)).tolist():
            name = names[a] if names else f"profile {a + 1}"
            if crossed[a]:
                raise ValueError(f"the bounds of {name} must satisfy 0 <= low <= high")
            raise ValueError(
                f"the bounds of {name} are infeasible: it must sum to 1, but its lower bounds sum "
                f"to {low[a].sum():.4g} and its upper bounds to {high[a].sum():.4g}"
            )
        open_or_zero = (low == 0) & ((high == np.inf) | (high == 0))
        return Limits(low, high, unit_sum, open_or_zero.all(axis=1) & ~unit_sum)


def prepare(
    x: Any,
    sigma: Any,
    row_weights: Any = None,
    variables: Sequence[str] | None = None,
    workers: int = 1,
) -> Cells:
    """Check a (sample, variable) matrix and its errors. A cell that lacks either is missing."""
    if variables is None and hasattr(x, "columns"):
        variables = list(x.columns)
    x, sigma = np.asarray(x, np.float64), np.asarray(sigma, np.float64)
    if x.ndim != 2 or x.shape != sigma.shape:
        raise ValueError(
            f"values {x.shape} and errors {sigma.shape} must be matrices of the same shape"
        )
    counts = np.ones(len(x)) if row_weights is None else np.array(row_weights, np.float64)
    if counts.shape != (len(x),) or not (np.isfinite(counts) & (counts >= 0)).all():
        raise ValueError("row weights must be one number, zero or more, for each sample")
    cells = Cells(np.empty(x.T.shape), np.empty(x.T.shape), counts)
    step = _CELLS_IN_CACHE // max(x.shape[1], 1) + 1

    def lay_out(first: int, last: int) -> None:
        for rows in (slice(part * step, (part + 1) * step) for part in range(first, last)):
            values, errors = x[rows], sigma[rows]
            if np.isinf(values).any() or ((errors <= 0) & ~np.isnan(values)).any():
                _refuse(x, sigma, variables)
            known = np.isfinite(values) & np.isfinite(errors)
            cells.x[:, rows] = np.where(known, values, 0.0).T
            cells.precision[:, rows] = np.divide(1, errors, np.zeros(known.shape), where=known).T

    Team(-(-len(x) // step), x.size, workers).share(lay_out)
    return cells


def _refuse(x: Floats, sigma: Floats, variables: Sequence[str] | None) -> None:
    for bad, problem in (
        (np.isinf(x), "value is infinite"),
        ((sigma <= 0) & ~np.isnan(x), "error (sigma) is zero or negative"),
    ):
        if bad.any():
            row, column = np.argwhere(bad)[0]
            name = variables[column] if variables else f"column {column + 1}"
            raise ValueError(f"{name}, sample {row + 1}: the {problem} (cells so: {bad.sum()})")


def take_samples(cells: Cells, chosen: Bools) -> Cells:
    if chosen.all():
        return cells
    return Cells(*(np.compress(chosen, part, axis=-1) for part in cells))


def survey(cells: Cells, tolerance: float) -> tuple[Ints, np.dtype]:
    """How many cells each sample has, and the precision that the fit needs.

    Single precision is twice as fast. It serves unless the data are extremely precise, large or
    small, or the tolerance is finer than it can tell.
    """
    known, snr, least, most = _survey(cells.x, cells.precision)
    single = snr < 1e3 and least > 1e-8 and most < 1e8 and tolerance >= 1e-6
    return known, np.dtype(np.float32 if single else np.float64)


@kernel
def _survey(x: Floats, precision: Floats) -> tuple[Ints, float, float, float]:
    """Cells a sample; the highest and lowest root mean square, over variables, of x/σ and 1/σ."""
    known, snr, least, most = np.zeros(x.shape[1], np.int64), 0.0, np.inf, 0.0
    for j in range(len(x)):
        signal, weight = 0.0, 0.0
        for i in range(len(known)):
            known[i] += precision[j, i] > 0
            weight += precision[j, i] ** 2
            signal += (x[j, i] * precision[j, i]) ** 2
        if weight > 0:
            typical = np.sqrt(weight / len(known))
            snr, least, most = max(snr, signal), min(least, typical), max(most, typical)
    return known, np.sqrt(snr / max(len(known), 1)), least, most
