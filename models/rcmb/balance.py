"""From contributions over the fitted m/z to each source's share of the measured organics."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from ..arrays import Bools, Floats, Ints, Times
from ..pmf import Cells, prepare
from ..pmf.kernels import normal_equations, pair, solve_bounded
from ..sources.doubt import SUMS, UNSEEN, variances, with_sums
from .diagnostics import explained_variation, repeating_residual
from .spectra import Spectra

UNEXPLAINED = ("unexplained_noise", "unexplained_real")
COPIES = (16, 17, 18, 28)
"""The m/z that an instrument's software usually computes from m/z 44."""
RATIO_SPREAD = 0.3
"""How much the ratio of total organics to the spectrum's sum is expected to vary between bins."""


@dataclass(frozen=True)
class SourceModel:
    """What is needed to apportion a spectrum: fitted profiles over every measured m/z."""

    sources: tuple[str, ...]
    mz: Ints
    fitted: Bools
    profiles: Floats
    """(source, m/z), each summing to one."""
    spread: Floats
    """Of each source and then each sum, between resamples, as a fraction of all sources."""
    org_ratio: float
    """Total organics over the spectrum's sum, or 1 if the feed reports no total."""
    model_error: float = 0.0
    doubt: Floats = field(default_factory=lambda: np.empty(0))
    """See `sources.doubt`. Empty if there is none."""


@dataclass(frozen=True)
class Apportioned:
    """One row a bin, in µg/m³."""

    start: Times
    contributions: Floats
    errors: Floats
    org: Floats
    """Measured organics: the feed's total, or else the sum of the spectrum."""
    org_ratio: Floats
    coverage: Floats
    q_ratio: Floats
    """Q/Qexp of the bin."""
    variation: Floats
    """Shares explained by each source, then unexplained in noisy cells and in the others."""
    repeating: Floats
    """The part of the residual that the bin before has too, as a share of the signal."""
    excess_mz: Floats
    """Where the measurement most exceeds the model."""
    sum_errors: Floats = field(default_factory=lambda: np.empty(0))
    """A column for each of `SUMS`."""

    def __post_init__(self) -> None:
        # Stored fits of the first format have none.
        if self.sum_errors.ndim == 1:
            object.__setattr__(self, "sum_errors", np.full((len(self.start), len(SUMS)), np.nan))

    @property
    def residual(self) -> Floats:
        return self.org - self.contributions.sum(axis=1)

    def take(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, part.name)[rows] for part in fields(self)))

    def spread_over(self, own: Sequence[str], sources: Sequence[str]) -> Self:
        """With columns for `sources`, which are zero where they are not among its `own`."""
        place = np.array([[a == b for b in sources] for a in own], np.float64)
        variation = np.hstack([self.variation[:, :-2] @ place, self.variation[:, -2:]])
        contributions, errors = self.contributions @ place, self.errors @ place
        errors += UNSEEN * np.abs(self.org)[:, None] * (1 - place.sum(axis=0))
        return replace(self, contributions=contributions, errors=errors, variation=variation)

    def sums(self, sources: Sequence[str]) -> dict[str, tuple[Floats, Floats]]:
        """The value and error of each sum that some source is part of."""
        members = with_sums(sources)[:, len(sources) :].T
        return {
            name: (self.contributions @ own, error)
            for name, own, error in zip(SUMS, members, self.sum_errors.T, strict=True)
            if own.any()
        }

    def columns(self, sources: tuple[str, ...]) -> dict[str, Floats]:
        columns: dict[str, Floats] = {}
        for a, name in enumerate(sources):
            columns[name], columns[f"{name}_err"] = self.contributions[:, a], self.errors[:, a]
        return columns | {"residual": self.residual, "org": self.org}

    def diagnostics(self, sources: Sequence[str]) -> dict[str, Floats]:
        shares = [*(f"explained_{name}" for name in sources), *UNEXPLAINED]
        return {
            "org": self.org,
            "org_ratio": self.org_ratio,
            "q_ratio": self.q_ratio,
            "repeating_residual": self.repeating,
            "excess_mz": self.excess_mz,
            **dict(zip(shares, self.variation.T, strict=True)),
        }


def whole_profiles(spectra: Spectra, fitted: Bools, g: Floats, f: Floats, given: Floats) -> Floats:
    """The profiles f, with the m/z that were not fitted. `given` is NaN or a guess for each m/z.

    A column that is a multiple of m/z 44, within its noise, follows each source's own m/z 44.
    """
    full = np.empty((len(f), len(fitted)))
    full[:, fitted] = f
    full[:, ~fitted] = _regressed(spectra.select(~fitted), g, given[:, ~fitted])
    for parent in np.flatnonzero(spectra.mz == 44):
        for copy in np.flatnonzero(np.isin(spectra.mz, COPIES) & ~fitted):
            both = ~np.isnan(spectra.values[:, [copy, parent]]).any(axis=1)
            x, errors = (
                part[both][:, [copy, parent]].T for part in (spectra.values, spectra.errors)
            )
            if x[1].sum() > 0:
                ratio = max(x[0].sum() / x[1].sum(), 0)
                off = (x[0] - ratio * x[1]) / np.hypot(errors[0], ratio * errors[1])
                if np.median(np.abs(off)) < 1:
                    full[:, copy] = ratio * full[:, parent]
    return full


def _regressed(left_out: Spectra, g: Floats, given: Floats) -> Floats:
    """Regress m/z that were not fitted on the contributions g, with coefficients ≥ 0.

    A prior as wide as its own value settles what a short record cannot. It is the `given`
    profile where that has the m/z, and otherwise the same fraction of every source.
    """
    x, precision, counts = prepare(left_out.values, left_out.errors, left_out.share)
    weights = np.ascontiguousarray((precision**2 * counts).T)
    signal = np.maximum(((precision > 0) * counts) @ g.sum(axis=1), 1e-30)
    common = np.maximum(x @ counts / signal, 0)
    prior = np.where(np.isnan(given), common, given)
    strength = 1 / (np.maximum(prior, common) ** 2 + 1e-12)
    gram, rhs = normal_equations(np.ascontiguousarray(g.T), weights, weights * x.T.copy())
    gram[[pair(a, a) for a in range(len(prior))]] += strength
    rhs += strength * prior
    solution = np.ascontiguousarray(prior)
    for _ in range(10):
        solve_bounded(gram, rhs, solution, np.zeros(rhs.shape), np.full(rhs.shape, np.inf))
    return solution


def spectrum_sum(spectra: Spectra, modelled: Floats) -> Floats:
    """The sum over m/z, with the model standing in for missing cells."""
    return np.where(np.isnan(spectra.values), modelled, spectra.values).sum(axis=1)


def overall_ratio(spectra: Spectra, modelled: Floats) -> float:
    reported = ~np.isnan(spectra.total)
    total, summed = spectra.total[reported].sum(), spectrum_sum(spectra, modelled)[reported].sum()
    return float(total / summed) if total > 0 and summed > 0 else 1.0


def balance(
    spectra: Spectra, cells: Cells, model: SourceModel, g: Floats, spread: Floats
) -> Apportioned:
    """Close the mass balance of spectra with the model's m/z, whose fitted columns are `cells`.

    g holds contributions to the whole spectrum. `spread` is the error that the profiles give
    them, and then their sums.
    """
    modelled = g @ model.profiles
    summed = spectrum_sum(spectra, modelled)
    ratio = _bin_ratios(spectra, summed, model.org_ratio)
    fitted, f = spectra.select(model.fitted), model.profiles[:, model.fitted]
    residual = np.nan_to_num((fitted.values - g @ f) / fitted.errors)
    freedom = np.maximum(np.count_nonzero(cells.precision, axis=0) - len(f), 1)
    q_ratio = (residual**2).sum(axis=1) / freedom
    widened = np.nan_to_num(
        (fitted.values - g @ f) / fitted.widened(model.model_error, g @ f).errors
    )
    excess, columns = np.maximum((widened**2).sum(axis=1) / freedom, 1), with_sums(model.sources)
    noise = (_noise_covariance(fitted, cells, f) @ columns * columns).sum(axis=1) * excess[:, None]
    shared = variances(model.doubt, g) if len(model.doubt) else 0
    errors = np.sqrt(spread**2 + np.maximum(noise, 0) + shared)
    errors *= np.where(ratio > 0, ratio, model.org_ratio)[:, None]
    repeating = repeating_residual(fitted, residual)
    return Apportioned(
        start=spectra.start,
        contributions=g * ratio[:, None],
        errors=errors[:, : len(f)],
        org=np.where(np.isnan(spectra.total), summed * ratio, spectra.total),
        org_ratio=ratio,
        coverage=spectra.coverage,
        q_ratio=q_ratio,
        variation=explained_variation(fitted, g, f),
        # Drift repeats too.
        repeating=np.where(repeating > 2 * model.model_error, repeating, 0),
        excess_mz=fitted.mz[residual.argmax(axis=1)].astype(np.float64),
        sum_errors=errors[:, len(f) :],
    )


def _bin_ratios(spectra: Spectra, summed: Floats, overall: float) -> Floats:
    """Total over sum in each bin, drawn to the overall ratio where the sum is lost in noise."""
    doubt = np.nansum(spectra.errors**2, axis=1) / RATIO_SPREAD**2
    ratio = (spectra.total * summed + doubt * overall) / (summed**2 + doubt)
    return np.where(np.isnan(ratio), overall, np.maximum(ratio, 0))


def _noise_covariance(fitted: Spectra, cells: Cells, f: Floats) -> Floats:
    """The covariance that each bin's own measurement errors give its contributions."""
    weights = cells.precision.T**2
    products = (f[:, None] * f[None]).reshape(-1, f.shape[1]).T
    gram = (weights @ products).reshape(-1, len(f), len(f))
    # However alike two profiles are, neither source can be off by more than the whole signal.
    whole = np.nansum(np.abs(fitted.values) + fitted.errors, axis=1)
    prior = np.eye(len(f)) / whole[:, None, None] ** 2
    return np.linalg.inv(gram * (1 + 1e-12 * np.eye(len(f))) + prior).astype(np.float64)
