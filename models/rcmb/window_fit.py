"""Relaxed chemical mass balance of one window, and of new spectra on its profiles."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

import msgspec
import numpy as np

from ..arrays import Bools, Floats, Ints
from ..pmf import Cells, Options, PmfResult, apportion, factorise, fit_resamples, prepare
from ..settings.rcmb import RcmbSettings
from ..sources.doubt import unchecked_doubt, with_sums
from ..sources.span import STEADY
from .balance import Apportioned, SourceModel, balance, overall_ratio, whole_profiles
from .diagnostics import RESIDUAL_EDGES
from .overruling import (
    BAD_MISFIT,
    GOOD_MISFIT,
    Solution,
    can_check,
    free_span,
    is_noise,
    lasts,
    misfit,
    overrule,
    own_sources,
)
from .profiles import ProfileSet
from .second_opinion import contradicts, doubt_left
from .spectra import Spectra
from .windows import Window, resample_counts

TOLERANCE = 1e-4
"""Resamples differ in Q by percents, so finer convergence would change nothing."""


@dataclass(frozen=True)
class WindowFit:
    window: Window
    model: SourceModel
    rows: Apportioned
    residual_counts: Ints
    """Histogram of scaled residuals on `RESIDUAL_EDGES`. The end classes hold the tails."""
    mean_residuals: Floats
    """Mean scaled residual of each fitted m/z."""
    misfit: float = np.nan
    """Q within the bounds over Q of free profiles. NaN if the window is too short to tell."""
    overruled: bool = False
    """The given profiles served only as a prior."""
    tracers: dict[str, float] = field(default_factory=dict)
    """The trust in each tracer that took part."""

    @property
    def breaks_bounds(self) -> bool:
        return self.misfit > BAD_MISFIT and not self.overruled

    def to_bytes(self) -> bytes:
        return msgspec.msgpack.encode(self, enc_hook=_pack)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return msgspec.msgpack.decode(data, type=cls, dec_hook=_unpack)


def fit_window(
    spectra: Spectra,
    profiles: ProfileSet,
    window: Window,
    settings: RcmbSettings,
    *,
    hasty: bool = False,
) -> WindowFit:
    """Fit bounded profiles to bootstrap resamples of the spectra within `window`.

    Each resample starts from its own random profiles within the bounds, so that their spread
    holds the rotations that the bounds allow as well as the sampling error. Soft profiles are
    overruled unless they fit as well as free ones, and give the sources that free ones do.
    A `hasty` fit does not check them, and has wider errors instead.
    """
    spectra = spectra.between(*window)
    mz = profiles.fitted_mz(spectra.mz, settings)
    profiles = profiles.normalised(mz)
    fitted = np.isin(spectra.mz, mz)
    spectra = spectra.take(_apportionable(spectra, fitted, len(profiles.sources)))
    if not len(spectra):
        raise ValueError("no spectrum has half of the fitted m/z")
    core = spectra.select(fitted)
    cells, rng = core.cells(settings), window.random(settings.seed)
    checked = can_check(core) and not (hasty and profiles.soft)
    whole, span, model_error = _bounded_fit(cells, profiles, mz, settings), None, 0.0
    if checked and not is_noise(_scaled_residual(core, whole)):
        span = free_span(core, len(profiles.sources))
        # With an a-value, cells have the published weights.
        if settings.a_value is None:
            model_error = span.model_error
            cells = core.widened(model_error, span.scores @ span.basis).cells(settings)
            whole = _bounded_fit(cells, profiles, mz, settings)
    elif profiles.soft and not checked and whole.q_robust > BAD_MISFIT * max(whole.q_expected, 1):
        # Too few spectra to find the sources anew can still show that the bounds are too tight.
        profiles = profiles.loosened()
        whole = _bounded_fit(cells, profiles, mz, settings)
    g, f = whole.contributions, whole.profiles
    ratio = misfit(core, span, g, f) if span else 1.0 if checked else np.nan

    # Where profiles drift, wrong ones can fit as well as the right ones.
    drifts = span and span.model_error > STEADY and lasts(_scaled_residual(core, whole))
    doubted, posterior, own = bool(ratio > GOOD_MISFIT or drifts), None, None
    bounded = cache(lambda: _resample(spectra, fitted, cells, f, profiles, settings, rng))
    if profiles.soft and checked:
        span = span or free_span(core, len(profiles.sources), g @ f)
        posterior = own_sources(spectra, fitted, span, profiles, rng, lean=doubted)
        if doubted or contradicts(posterior, bounded(), fitted):
            own = overrule(spectra, fitted, span, cells, profiles, settings, posterior)
    if (found := own) is None:
        found = bounded()
        doubts = [] if profiles.doubt is None else [profiles.doubt]
        if ratio > BAD_MISFIT or (profiles.soft and not checked):
            doubts.append(unchecked_doubt(profiles.sources))
        if posterior:
            doubts.append(doubt_left(posterior, found, fitted))
        found = found._replace(doubt=np.sum(doubts, axis=0)) if doubts else found

    g, full = found.contributions, found.profiles
    typical_spread = found.spread.sum(axis=0) / max(g.sum(), 1e-300)
    model = SourceModel(
        found.sources, spectra.mz, fitted, full, typical_spread, overall_ratio(spectra, g @ full),
        model_error, found.doubt,
    )  # fmt: skip
    residual = (core.values - g @ full[:, fitted]) / core.errors
    known = ~np.isnan(residual)
    return WindowFit(
        window,
        model,
        balance(spectra, cells, model, g, found.spread),
        np.histogram(np.clip(residual[known], *RESIDUAL_EDGES[[0, -1]]), RESIDUAL_EDGES)[0],
        np.nansum(residual, axis=0) / np.maximum(known.sum(axis=0), 1),
        ratio,
        own is not None,
        {tracer.name: tracer.trust for tracer in posterior.tracers} if posterior else {},
    )


def apportion_spectra(spectra: Spectra, model: SourceModel, settings: RcmbSettings) -> Apportioned:
    """Contributions of a window's fitted profiles, held fixed, to other spectra."""
    spectra = spectra.at(model.mz)
    spectra = spectra.take(_apportionable(spectra, model.fitted, len(model.sources)))
    core, f = spectra.select(model.fitted), model.profiles[:, model.fitted]
    signal = apportion(prepare(core.values, core.errors), f, robust=False) @ f
    cells = core.widened(model.model_error, signal).cells(settings, signal)
    g = apportion(cells, f, robust=settings.robust)
    # Stored fits of the first format have no spread of sums.
    spread = model.spread if len(model.spread) > len(f) else model.spread @ with_sums(model.sources)
    return balance(spectra, cells, model, g, g.sum(axis=1, keepdims=True) * spread)


def _apportionable(spectra: Spectra, fitted: Bools, n_sources: int) -> Bools:
    measured = (~np.isnan(spectra.values[:, fitted])).sum(axis=1)
    return (2 * measured >= fitted.sum()) & (measured >= n_sources)


def _bounded_fit(cells: Cells, profiles: ProfileSet, mz: Ints, settings: RcmbSettings) -> PmfResult:
    limits = profiles.bounds(mz).limits()
    centre = np.clip(profiles.at(mz, profiles.values), limits.low, limits.high)
    return factorise(cells, centre, limits, Options(settings.robust))


def _scaled_residual(core: Spectra, fit: PmfResult) -> Floats:
    return np.nan_to_num((core.values - fit.contributions @ fit.profiles) / core.errors)


def _resample(
    spectra: Spectra,
    fitted: Bools,
    cells: Cells,
    whole: Floats,
    profiles: ProfileSet,
    settings: RcmbSettings,
    rng: np.random.Generator,
) -> Solution:
    """The mean and spread over resamples. `whole` holds the profiles fitted to all the cells."""
    limits = profiles.bounds(spectra.mz[fitted]).limits()
    centre = np.clip(profiles.at(spectra.mz[fitted], profiles.values), limits.low, limits.high)
    options = Options(settings.robust, tolerance=TOLERANCE)
    all_counts = resample_counts(spectra, settings.resamples, rng)
    move = rng.uniform(-1, 1, (settings.resamples, *centre.shape))
    anchors = centre + move * np.minimum(centre - limits.low, limits.high - centre)
    width = limits.high - limits.low
    starts = _nearest_rotations(whole, anchors, width)
    g, f = fit_resamples(cells, all_counts, starts, limits, options)
    given = profiles.at(spectra.mz, profiles.values)
    full = whole_profiles(spectra, fitted, g.mean(axis=0), f.mean(axis=0), given)
    mass = full.sum(axis=1)
    # Where bounds or the floor at zero bind, all resamples agree, but not because they are right.
    unbound = apportion(
        cells, _nearest_rotations(whole, centre[None], width)[0], robust=settings.robust
    )
    columns = mass[:, None] * with_sums(profiles.sources)
    variance = (g @ columns).var(axis=0, ddof=1) + ((unbound - g.mean(axis=0)) @ columns) ** 2
    mean, full = g.mean(axis=0) * mass, full / mass[:, None]
    return Solution(profiles.sources, mean, full, np.sqrt(variance), np.empty(0))


def _nearest_rotations(f: Floats, anchors: Floats, width: Floats) -> Floats:
    """For each anchor, the nearest mixture of the rows of f, in units of the bounds' width."""
    rotated = np.empty(anchors.shape)
    for a in range(len(f)):
        # A fixed element, or one near zero, must not decide the whole rotation.
        scale = width[a] + 0.1 * width[a].mean() + 1e-12
        rotated[:, a] = (anchors[:, a] / scale) @ np.linalg.pinv(f / scale) @ f
    return rotated


def _pack(array: np.ndarray) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def _unpack(_: type, packed: Any) -> np.ndarray:
    dtype, shape, data = packed
    return np.frombuffer(data, dtype).reshape(shape).copy()
