"""Simulated campaigns with known sources: hourly metals and absorption, and 12 h filters."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.signal import lfilter

from supersite.connectors.data.observations import Observations
from supersite.connectors.exports.tables import value_columns, write_table
from supersite.models.multitime import SampleSet
from supersite.models.settings import HOUR

START = 1_609_459_200_000_000
WAVELENGTHS = (405, 532, 635, 780)
METALS = ("Na", "Mg", "Al", "Si", "S", "K", "Ca", "Cr", "Mn", "Fe", "Cu", "Zn", "Pb")
HOURLY = (*METALS, *(f"babs_{nm}" for nm in WAVELENGTHS))
FILTER = ("ec", "oc", "levoglucosan", "no3", "pm10")
VARIABLES = HOURLY + FILTER

# Mean mass in µg/m³, then shares of that mass in per cent.
SOURCES = {
    "traffic": (
        3.0,
        {
            "ec": 32,
            "oc": 35,
            "Fe": 12,
            "Cu": 1,
            "Cr": 0.1,
            "Pb": 0.1,
            "Zn": 0.3,
            "Mn": 0.1,
            "Ca": 1,
        },
    ),
    "biomass": (
        4.0,
        {"ec": 12, "oc": 50, "levoglucosan": 7, "K": 5, "Zn": 0.1, "S": 0.5, "Pb": 0.02},
    ),
    "sulfate": (7.0, {"S": 12, "oc": 18, "Pb": 0.02, "K": 0.2}),
    "dust": (
        3.5,
        {"Si": 15, "Al": 5, "Mg": 1.2, "Ca": 5, "Fe": 3, "K": 1.2, "Mn": 0.08, "Na": 0.4, "oc": 10},
    ),
    "nitrate": (9.0, {"no3": 45, "oc": 12}),
    "construction": (4.5, {"Ca": 13, "Si": 4, "Fe": 3, "Mg": 0.5, "Al": 0.7, "oc": 20, "S": 1}),
    "industry": (1.2, {"Zn": 5, "Mn": 0.8, "Fe": 5, "Pb": 0.7, "Cr": 0.15, "Cu": 0.2, "oc": 20}),
    "sea_salt": (1.6, {"Na": 20, "Mg": 2.4, "Ca": 0.8, "K": 0.7, "S": 2.5, "no3": 8}),
}
# Ångström exponent, and MAC in m²/g at 780 nm.
OPTICS = {"traffic": (0.9, 8.0), "biomass": (1.85, 9.0)}


@dataclass(frozen=True)
class Campaign:
    feeds: list[SampleSet]
    sources: tuple[str, ...]
    contributions: np.ndarray
    """(hour, source), each with a mean of one."""
    profiles: np.ndarray
    """(source, variable), in the order of `VARIABLES`."""

    def match(self, start, contributions):
        """The fitted factor that follows each planted source most closely."""
        n = len(self.sources)
        r = np.corrcoef(self.contributions[(start - START) // HOUR].T, contributions.T)[:n, n:]
        return dict(zip(self.sources, linear_sum_assignment(-r)[1], strict=True))

    def errors(self, fit):
        """The worst error of the absorbers' exponents, and of their MAC at any wavelength."""
        found, exponents, macs = self.match(fit.start, fit.contributions), [], []
        for name, (exponent, mac) in OPTICS.items():
            planted = mac * (np.array(WAVELENGTHS) / 780) ** -exponent
            exponents.append(fit.optics.aae.value[found[name]] - exponent)
            macs.append(fit.optics.mac.value[found[name]] / planted - 1)
        return np.abs(exponents).max(), np.abs(macs).max()


def simulate(
    n_sources=4, seed=0, *, hours=1440, noise=0.08, spread=0.8, memory=0.85, impurity=0.0,
    dilution=0.0, episodic=False,
):  # fmt: skip
    """Log-normal sources with daily cycles.

    `impurity` leaks every species into every source, up to that share of its largest load.
    `dilution` is the spread of a factor that all sources share, as a boundary layer gives.
    With `episodic`, each source is also absent for part of the time.
    """
    random = np.random.default_rng(seed)
    names = tuple(SOURCES)[:n_sources]
    series = lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=(9, hours)))
    phase = 2 * np.pi * (np.arange(hours) / 24 + random.random((n_sources, 1)))
    g = np.exp(spread * series[:n_sources] + 0.4 * np.sin(phase) + dilution * series[-1]).T
    if episodic:
        g = np.maximum(g - np.quantile(g, 0.15, axis=0), 0)
    g /= g.mean(axis=0)
    f = _profiles(names, impurity, random)
    truth = g @ f
    floor = 0.02 * np.where(f.any(axis=0), f.sum(axis=0), 1e-3)

    def feed(name, variables, length):
        columns = [VARIABLES.index(v) for v in variables if f[:, VARIABLES.index(v)].any()]
        count = hours // length
        means = truth[: count * length, columns].reshape(count, length, -1).mean(axis=1)
        errors = np.hypot(noise * means, floor[columns])
        start = START + np.arange(count) * length * HOUR
        values = means + errors * random.normal(size=means.shape)
        kept = tuple(VARIABLES[column] for column in columns)
        return SampleSet(name, start, start + length * HOUR, kept, values, errors)

    return Campaign([feed("hourly", HOURLY, 1), feed("filters", FILTER, 12)], names, g, f)


def _profiles(names, impurity, random):
    f = np.zeros((len(names), len(VARIABLES)))
    for row, name in zip(f, names, strict=True):
        mass, shares = SOURCES[name]
        for variable, share in shares.items():
            row[VARIABLES.index(variable)] = mass * share / 100
        row[-1] = mass
    f += impurity * random.random(f.shape) * f.max(axis=0) * (f == 0)
    for row, name in zip(f, names, strict=True):
        exponent, mac = OPTICS.get(name, (1.0, 8.0))
        spectrum = mac * (np.array(WAVELENGTHS) / 780) ** -exponent
        row[len(METALS) : len(HOURLY)] = row[VARIABLES.index("ec")] * spectrum
    return f


def write_feed(feed, path):
    data = Observations(feed.start, feed.end, feed.variables, feed.values, feed.errors)
    write_table(value_columns(data), path)
    return path
