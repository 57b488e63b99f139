"""Each window's profiles: from unconstrained PMF of its resamples, or from known contributions."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..pmf import Options, factorise, random_profiles
from ..rcmb import Spectra, Window, resample_counts
from ..rcmb.window_fit import TOLERANCE
from ..settings.rcmb import RcmbSettings
from .clustering import Clustering, labelled, quartiles, scan, summing_to_one

DRIFT = 0.15
"""How far a peak is expected to lie from the record's in one window, as a share of itself."""


@dataclass(frozen=True)
class WindowClasses:
    """The classes of one window's profiles."""

    window: Window
    quartiles: Floats
    """(class, lower quartile | median | upper quartile, m/z)."""
    silhouette: float
    q_ratio: float


def published_classes(
    spectra: Spectra, window: Window, factors: int, scaling: Floats, settings: RcmbSettings
) -> WindowClasses | None:
    """The first phase of clustering, with a random start for each resample."""
    part, rng = spectra.take(rows_in(spectra, window)), window.random(settings.seed)
    if len(np.unique(part.sample)) < 8 * factors:
        return None
    cells, options = part.cells(settings), Options(settings.robust, tolerance=TOLERANCE / 10)
    resampled = [cells._replace(counts=c) for c in resample_counts(part, settings.resamples, rng)]
    fits = [factorise(one, random_profiles(one, factors, rng), None, options) for one in resampled]
    q_ratio = float(np.mean([fit.q_robust / fit.q_expected for fit in fits]))
    profiles = np.vstack([fit.profiles for fit in fits])
    choices = scan(profiles, scaling, range(2, max(5, factors + 2)), 0)
    classes = max(choices.values(), key=lambda choice: choice.score, default=None)
    return classes and WindowClasses(window, _summary(profiles, classes), classes.score, q_ratio)


def drifted_classes(
    spectra: Spectra, window: Window, g: Floats, f: Floats, model_error: float, scaling: Floats
) -> WindowClasses:
    """The window's spectra regressed on the record's contributions g, near its profiles f."""
    rows = rows_in(spectra, window)
    part, g, k = spectra.take(rows), g[rows], len(f)
    weights = np.nan_to_num(part.widened(model_error, g @ f).errors ** -2)
    residual = np.nan_to_num(part.values - g @ f)
    gram = (weights.T @ (g[:, :, None] * g[:, None]).reshape(len(g), -1)).reshape(-1, k, k)
    gram += np.eye(k) / (DRIFT * (f.T + 0.01 * f.mean()))[:, :, None] ** 2
    change = np.linalg.solve(gram, ((weights * residual).T @ g)[..., None])[..., 0].T
    profiles = summing_to_one(np.maximum(f + change, 0))
    scaled = (residual - g @ change) / part.errors
    freedom = max(np.count_nonzero(weights) - g.size - f.size, 1)
    silhouette = labelled(profiles, scaling, np.arange(k)).score
    members = np.repeat(profiles[:, None], 3, axis=1)
    return WindowClasses(window, members, silhouette, float(np.nansum(scaled**2) / freedom))


def rows_in(spectra: Spectra, window: Window) -> slice:
    return slice(*np.searchsorted(spectra.start, window))


def _summary(profiles: Floats, classes: Clustering) -> Floats:
    members = (classes.labels == label for label in classes.classes)
    return np.array([quartiles(profiles[rows], classes.silhouettes[rows]) for rows in members])
