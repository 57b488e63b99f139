"""Simulated carbon data, and a dense grid that shares no code with the product."""

import numpy as np
from scipy.signal import lfilter

from supersite.models.alignment import align
from supersite.models.settings import HOUR
from supersite.models.settings.soc import SocSettings

FEEDS = {"ocec": ("oc", "ec"), "marga": ("so4", "no3", "nh4"), "weather": ("wd",)}


def planted_group(rng, n, k1=1.6, k2=0.3, correlation=0.3, precision=1.0):
    """Noisy OC, EC and sulfate, and their errors. `precision` scales the default errors."""
    a, b = rng.normal(size=(2, n))
    ec = np.exp(0.6 * a)
    so4 = 4 * np.exp(0.6 * (correlation * a + np.sqrt(1 - correlation**2) * b))
    true = np.column_stack([k1 * ec + k2 * so4, ec, so4])
    errors = precision * (true * [0.24, 0.24, 0.10] + [0.033, 0.013, 0.01])
    return true + errors * rng.normal(size=true.shape), errors


def random_group(rng):
    """A group that is often hard: tiny or large, on a bound, collinear, or with outliers."""
    case = {
        "n": int(rng.choice([1, 2, 3, 5, 10, 25, 90, 400])),
        "k1": float(rng.choice([0.0, 0.05, 1.0, 2.0, 7.0])),
        "k2": float(rng.choice([0.0, 0.01, 0.3, 1.5])),
        "correlation": float(rng.choice([0.0, 0.9, 0.99, 1.0])),
        "precision": float(rng.choice([0.2, 1.0, 1.0, 2.0])),
    }
    values, errors = planted_group(rng, **case)
    if outlier := rng.random() < 0.2:
        values[0, rng.integers(3)] *= 8
    bounded = rng.random() < 0.25
    settings = SocSettings(k1_bounds=(1, 5), k2_bounds=(0.1, 0.75)) if bounded else SocSettings()
    return values, errors, settings, case | {"outlier": outlier, "bounded": bounded}


def dense_grid(values, errors, settings=None, size=240):
    """Mean and sd of K1 and of K2 by the midpoint rule, on a box that closes in on the mass.

    Cells are even in the fourth root of each ratio, so that a narrow peak at zero is seen.
    """
    settings = settings or SocSettings()
    limits = np.minimum([settings.k1_bounds, settings.k2_bounds], [[40.0], [10.0]]) ** 0.25
    box = limits.copy()
    for cells in (size // 2, size // 2, size):
        width = (box[:, 1] - box[:, 0]) / cells
        roots = box[:, :1] + width[:, None] * (np.arange(cells) + 0.5)
        k1, k2 = roots[0, :, None] ** 4, roots[1, None, :] ** 4
        log = -0.5 * ((k1 - 2.0) ** 2 + ((k2 - 0.4) / 0.2) ** 2) + 0.75 * np.log(k1 * k2)
        for (oc, ec, ion), (oc_err, ec_err, ion_err) in zip(values, errors, strict=True):
            variance = oc_err**2 + (k1 * ec_err) ** 2 + (k2 * ion_err) ** 2
            log -= 0.5 * ((oc - k1 * ec - k2 * ion) ** 2 / variance + np.log(variance))
        held = log > log.max() - 20
        for axis, nodes in enumerate((roots[0, held.any(axis=1)], roots[1, held.any(axis=0)])):
            box[axis] = np.clip(nodes[[0, -1]] + np.array([-3, 3]) * width[axis], *limits[axis])
    mass = np.exp(log - log.max())
    moments = []
    for nodes, weights in ((k1.ravel(), mass.sum(axis=1)), (k2.ravel(), mass.sum(axis=0))):
        mean = np.average(nodes, weights=weights)
        moments += [mean, np.sqrt(np.average((nodes - mean) ** 2, weights=weights))]
    return np.array(moments)


def distance(ratios, grid):
    """The largest difference from the grid's moments, in posterior standard deviations."""
    found = np.array([ratios.k1, ratios.k1_err, ratios.k2, ratios.k2_err])
    return float(np.max(np.abs(found - grid) / grid[[1, 1, 3, 3]]))


def planted_record(rng, days, first="2021-01-01", k1=1.6, k2=0.3, tracer="so4", gaps=0.1):
    """Hourly columns with gaps. `k1` and `k2` may be functions of the hour's start and wind."""
    n = 24 * days
    start = np.datetime64(first, "us").view(np.int64) + HOUR * np.arange(n)
    wd = rng.uniform(0, 360, n)
    ratios = [k(start, wd) if callable(k) else k for k in (k1, k2)]
    values, _ = planted_group(rng, n, *ratios, precision=0.4)
    columns = {ion: 4 * np.exp(0.6 * rng.normal(size=n)) for ion in ("so4", "no3", "nh4")}
    columns |= {"oc": values[:, 0], "ec": values[:, 1], tracer: values[:, 2], "wd": wd}
    return start, {k: np.where(rng.random(n) < gaps / 3, np.nan, v) for k, v in columns.items()}


def wandering_record(rng, days, wander=(0.2, 0.4), precision=0.3, stated=False):
    """A table whose K1 and K2 wander with a memory of 12 h, and its true POC and SOC."""
    n = 24 * days

    def series(memory):
        keep = np.exp(-1 / memory)
        return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=n))

    local, regional = series(8), series(24)
    ec, so4 = np.exp(0.6 * local), 4 * np.exp(0.6 * (0.3 * local + 0.95 * regional))
    poc, soc = 1.6 * ec * np.exp(wander[0] * series(12)), 0.3 * so4 * np.exp(wander[1] * series(12))
    true = np.column_stack([poc + soc, ec, so4])
    errors = precision * (true * [0.24, 0.24, 0.10] + [0.033, 0.013, 0.01])
    values = true + errors * rng.normal(size=true.shape)
    columns = dict(zip(("oc", "ec", "so4"), values.T, strict=True)) | {"wd": rng.uniform(0, 360, n)}
    start = np.datetime64("2021-01-01", "us").view(np.int64) + HOUR * np.arange(n)
    errors = np.column_stack([errors, np.ones(n)]) if stated else None
    return hourly(start, columns, errors=errors), {"poc": poc, "soc": soc}


def against_truth(split, truth):
    """For each column of POC and SOC, the rms error and the share of hours within 2σ."""
    names = (name + end for name in truth for end in ("", "_given_oc"))
    off = {name: split.values[name] - truth[name[:3]] for name in names}
    return {
        name: (np.sqrt(np.mean(own**2)), np.mean(np.abs(own) < 2 * split.errors[name]))
        for name, own in off.items()
    }


def hourly(start, columns, length=HOUR, errors=None):
    return align(start, start + length, columns, np.column_stack([*columns.values()]), errors)
