"""Organic spectra mixed from made-up profiles, with the truth beside them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, HOUR, parse_time
from supersite.models.rcmb import ProfileSet, prepare_spectra

# On the 10-day grid.
START = parse_time("2020-12-30") // (10 * DAY) * (10 * DAY)
MZ = np.array([15, 18, 27, 29, *range(41, 65), 105])
NAMES = tuple(f"org_{mz}" for mz in MZ)
SOURCES = ("HOA", "BBOA", "OOA")


def _profiles():
    shapes = np.random.default_rng(1).gamma(0.8, size=(4, len(MZ))) + 0.05
    shapes[:, 1] *= [0.2, 2, 12, 1]
    shapes[3, MZ == 60] = 15
    return shapes / shapes.sum(axis=1, keepdims=True)


PROFILES, STRANGER = _profiles()[:3], _profiles()[3]


@dataclass
class Planted:
    data: Observations
    truth: np.ndarray

    def spectra(self, settings=None):
        data = self.data
        return prepare_spectra(
            data.start, data.end, data.variables, data.values, data.errors, settings
        )


def planted(days, *, seed=0, start=START, step=3 * HOUR, noise=0.003, stranger=None):
    """`stranger` is a span of days in which a fourth source joins in."""
    rng = np.random.default_rng(seed)
    times = np.arange(start, start + int(days * DAY), step)
    truth = rng.lognormal(0, 0.7, (len(times), 3)) * [0.8, 1.0, 2.0]
    clean = truth @ PROFILES
    if stranger:
        day = (times - start) / DAY
        clean += np.outer(1.5 * ((day >= stranger[0]) & (day < stranger[1])), STRANGER)
    errors = np.hypot(noise, 0.03 * clean)
    values = clean + errors * rng.standard_normal(clean.shape)
    return Planted(Observations(times, times + step, NAMES, values, errors), truth)


def profile_frame(disturbance=0.0, seed=0):
    factors = 1 + disturbance * np.random.default_rng(seed).standard_normal(PROFILES.shape)
    return pd.DataFrame({"variable": NAMES} | dict(zip(SOURCES, PROFILES * factors, strict=True)))


def profile_set(disturbance=0.0, seed=0):
    return ProfileSet.from_frame(profile_frame(disturbance, seed))
