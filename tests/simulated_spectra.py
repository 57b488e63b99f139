"""Simulated ACSM records with known sources, in several statistical families."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.signal import lfilter
from scipy.stats import gamma, norm

from supersite.connectors.data.observations import Observations
from supersite.connectors.exports.tables import value_columns, write_table
from supersite.models.settings import DAY, HOUR

START = 1_609_459_200_000_000
# Mean in µg/m³, day of the seasonal peak, hour of the daily peak.
CYCLES = {
    "LV-OOA": (2.0, 120, 14),
    "SV-OOA": (1.4, 200, 4),
    "HOA": (0.65, 15, 8),
    "BBOA": (0.8, 350, 21),
    "OOA": (1.0, 270, 17),
}
FAMILIES = (
    "lognormal",
    "narrow",
    "floor",
    "gamma",
    "softplus",
    "shared",
    "absent",
    "drift",
    "clipped",
)


@dataclass(frozen=True)
class Simulated:
    start: np.ndarray
    end: np.ndarray
    variables: tuple
    values: np.ndarray
    errors: np.ndarray
    contributions: np.ndarray
    profiles: np.ndarray

    def write(self, path):
        data = Observations(self.start, self.end, self.variables, self.values, self.errors)
        write_table(value_columns(data), path)


def compare(found, truth):
    """Match columns one to one. The lowest r, and the worst error of a mean as a share of all."""
    k = truth.shape[1]
    r = np.nan_to_num(np.corrcoef(truth.T, found.T)[:k, k:])
    ours, theirs = linear_sum_assignment(-r)
    errors = found.mean(axis=0)[theirs] - truth.mean(axis=0)[ours]
    return r[ours, theirs].min(), np.abs(errors).max() / truth.mean(axis=0).sum(), theirs


def simulate(reference, sources, *, days=365, seed=0, family="lognormal", noise=1.0):
    """Mix columns of `reference`, a frame indexed by variable, into 3-hourly spectra.

    At `noise` 1, a cell of value x has an error of 0.003 µg/m³ and 5 % of x, in quadrature.
    """
    rng = np.random.default_rng(seed)
    start = START + np.arange(days * 8) * 3 * HOUR
    day = (start - START)[:, None] / DAY
    mean, peak_day, peak_hour = np.array([CYCLES[name] for name in sources]).T
    season = np.cos(2 * np.pi * (day - peak_day) / 365.25)
    daily = 1 + 0.2 * np.cos(2 * np.pi * (day - peak_hour / 24))
    contributions = _series(family, season, rng) * daily
    contributions *= mean / contributions.mean(axis=0)
    profiles = reference[list(sources)].to_numpy().T
    clean = contributions @ profiles
    if family == "drift":
        change = 0.1 * rng.standard_normal(profiles.shape) * profiles
        change -= profiles * change.sum(axis=1, keepdims=True)
        clean += (contributions * np.roll(season, 700, axis=0)) @ change
    errors = noise * np.hypot(0.003, 0.05 * clean)
    values = clean + errors * rng.standard_normal(clean.shape)
    names = tuple(reference.index)
    return Simulated(start, start + 3 * HOUR, names, values, errors, contributions, profiles)


def _series(family, season, rng):
    n, k = season.shape
    memory = 0.9
    weather = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal((k + 1, n + 99)))
    own, common = weather[:k, 99:].T, weather[k, 99:, None]
    z = np.sqrt(0.6) * own + np.sqrt(0.4) * common
    cycle = 1 + 0.6 * season
    match family:
        case "narrow":
            return np.exp(0.5 * z) * (1 + 0.4 * season)
        case "floor":
            return 0.25 + np.exp(0.75 * z) * cycle
        case "gamma":
            return gamma.ppf(norm.cdf(z), 2.5) * cycle
        case "softplus":
            return 0.05 + np.logaddexp(0, 1 + 1.2 * z + season)
        case "clipped":
            return np.maximum(1 + 0.5 * z + 0.4 * season, 0.05)
        case "shared":
            return (np.exp(0.8 * own) + 0.4 * np.exp(0.8 * common)) * cycle
        case "absent":
            cycle[:, -1] = np.maximum(season[:, -1], 0) + 0.002
    return np.exp(0.75 * z) * cycle
