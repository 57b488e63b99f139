"""Given profiles as a prior: whether a window's spectra overrule them, and what follows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from ..pmf import Cells, Options, apportion, factorise
from ..pmf.solver import OUTLIER
from ..settings.rcmb import RcmbSettings
from ..sources import Posterior, Span, corrected, find_span, infer
from ..sources.doubt import posterior_doubt
from ..sources.naming import assign
from .balance import whole_profiles
from .profiles import ProfileSet
from .spectra import Spectra

GOOD_MISFIT, BAD_MISFIT = 1.1, 1.5
PATTERN = 1.25
"""By this factor noise alone seldom exceeds its expected strongest pattern."""
MOST_LOST = 0.05
FEWEST_SPECTRA, FEWEST_IONS = 32, 12


class Solution(NamedTuple):
    """A window's sources over the whole spectrum."""

    sources: tuple[str, ...]
    contributions: Floats
    profiles: Floats
    spread: Floats
    """Of each source and then each sum, between resamples."""
    doubt: Floats


def can_check(core: Spectra) -> bool:
    """Whether the spectra are enough to show their own sources."""
    enough = len(np.unique(core.sample)) >= FEWEST_SPECTRA and len(core.mz) >= FEWEST_IONS
    return enough and core.has_signal


def is_noise(residual: Floats) -> bool:
    """Whether scaled residuals hold no pattern and no memory, so that no freer fit would gain.

    The strongest pattern of n × m cells of noise has (√n + √m)² times their variance.
    """
    n, m = residual.shape
    strongest = np.linalg.eigvalsh(residual.T @ residual)[-1]
    edge = (np.sqrt(n) + np.sqrt(m)) ** 2 * np.mean(residual**2)
    return bool(strongest < PATTERN * edge) and not lasts(residual)


def lasts(residual: Floats) -> bool:
    """Whether scaled residuals last from one spectrum to the next, as drift does."""
    residual = np.clip(residual, -OUTLIER, OUTLIER)
    memory = (residual[1:] * residual[:-1]).sum() / max((residual**2).sum(), 1e-300)
    return bool(memory > 3 / np.sqrt(residual.size))


def free_span(core: Spectra, given: int, model: Floats | None = None) -> Span:
    """What the spectra show with no profiles given. A `model` that leaves only noise saves time."""
    most = min(max(given + 2, 6), len(np.unique(core.sample)) // 8, (len(core.mz) - 4) // 2)
    plain = None if model is None else _far_above_noise(model, core.errors)
    return find_span(core.values, core.errors, core.mz, most, plain=plain)


def _far_above_noise(model: Floats, errors: Floats) -> Floats:
    """The model's directions with over twice the strength that noise reaches."""
    errors = np.where(np.isnan(errors), np.nanmax(errors), errors)
    columns = np.sqrt(np.mean(errors**2, axis=0))
    rows = np.sqrt(np.mean((errors / columns) ** 2, axis=1, keepdims=True))
    scaled = model / rows / columns
    squares, directions = np.linalg.eigh(scaled.T @ scaled)
    strong = squares > (2 * np.sqrt(scaled.shape).sum()) ** 2
    return directions.T[strong][::-1] * columns


def misfit(core: Spectra, span: Span, g: Floats, f: Floats) -> float:
    """Robust Q/Qexp of g @ f over that of the span, both with the model's error."""
    free = span.scores @ span.basis
    errors = core.widened(span.model_error, free).errors
    ratios = []
    for model, rank in ((g @ f, len(f)), (free, len(span.basis))):
        size = np.abs(np.nan_to_num((core.values - model) / errors))
        freedom = max(np.count_nonzero(~np.isnan(errors)) - rank * sum(size.shape), 1)
        ratios.append(max((size * np.minimum(size, OUTLIER)).sum() / freedom, 0.01))
    return float(ratios[0] / ratios[1])


def without_negatives(
    posterior: Posterior, span: Span, cells: Cells, robust: bool
) -> tuple[Posterior, Floats]:
    """The posterior and its contributions to the fitted m/z, none below zero.

    Sources that are mostly noise can lose the fit when cut off at zero. Then all are refitted.
    """
    g = apportion(cells, posterior.profiles, robust=robust)
    if abs(g.sum() / (span.scores @ span.basis).sum() - 1) < MOST_LOST:
        return posterior, g
    fit = factorise(cells, posterior.profiles, None, Options(robust, tolerance=1e-3))
    sums = fit.profiles.sum(axis=1, keepdims=True)
    profiles = np.where(sums > 0, fit.profiles / np.maximum(sums, 1e-300), posterior.profiles)
    return replace(posterior, profiles=profiles), fit.contributions * sums.T


def own_sources(
    spectra: Spectra,
    fitted: Bools,
    span: Span,
    profiles: ProfileSet,
    rng: np.random.Generator,
    *,
    lean: bool,
) -> Posterior:
    """With `lean`, the given profiles are a prior. Otherwise they have no say."""
    mz = spectra.mz[fitted]
    # A short window is cheap, and usually the only one of its record.
    chains = int(np.clip(2 * (240 / len(spectra)) ** 2, 2, 8)) if lean else 1
    posterior = infer(
        span, mz, spectra.start, spectra.summed, spectra.tracer_series, rng,
        given=(profiles.sources, profiles.at(mz, profiles.values)), lean=lean, chains=chains,
        sweeps=250,
    )  # fmt: skip
    return corrected(posterior, span, mz, spectra.start)


def overrule(
    spectra: Spectra,
    fitted: Bools,
    span: Span,
    cells: Cells,
    profiles: ProfileSet,
    settings: RcmbSettings,
    posterior: Posterior,
) -> Solution | None:
    """The window's own sources under the given names, unless most of their mass would get none."""
    given = profiles.at(spectra.mz, profiles.values)
    posterior, g = without_negatives(posterior, span, cells, settings.robust)
    sources, parts = assign(posterior, profiles.sources, given[:, fitted])
    unknown = np.full((len(parts), len(fitted)), np.nan)
    found = whole_profiles(spectra, fitted, g, posterior.profiles, unknown)
    masses = g * found.sum(axis=1)
    if (masses @ parts).sum() < 0.5 * masses.sum():
        return None
    # A given source that the window does not show keeps its profile.
    full = (parts.T * (g.mean(axis=0) + 1e-30)) @ found
    unseen = np.flatnonzero(parts.sum(axis=0) == 0)
    full[unseen] = np.nan_to_num(given[unseen])
    doubt = posterior_doubt(posterior, sources, parts)
    return Solution(
        sources,
        masses @ parts,
        full / full.sum(axis=1, keepdims=True),
        np.zeros((len(g), len(doubt))),
        doubt,
    )
