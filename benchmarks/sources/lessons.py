"""Records to learn from, and what the chains make of each."""

from functools import cache
from itertools import product
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from benchmarks.sources import mixing, records
from benchmarks.sources.library import derive
from supersite.models.rcmb import prepare_spectra
from supersite.models.settings import HOUR
from supersite.models.settings.rcmb import RcmbSettings
from supersite.models.sources import Posterior, Span, find_span, infer, library
from supersite.models.sources.kinds import GROUPS, family_named, grouped
from supersite.models.sources.naming import families_of
from supersite.models.sources.traits import Traits, traits_of

MIXTURES, CITIES, GUSTY = range(10_000, 15_000), range(20_000, 21_250), range(30_000, 36_000)
SWAPPED = 19
"""One record in so many has the two parts of its black carbon under each other's titles."""
SERIES = ("Barcelona", "made up", "cities", "Barcelona", "made up")


class Case(NamedTuple):
    number: int
    traced: bool
    span: Span
    posterior: Posterior
    traits: Traits
    truth: np.ndarray
    """(bin, group)."""
    planted: np.ndarray
    """(bin, source)."""

    @property
    def mass(self):
        return self.truth.sum(axis=1).mean()

    def off(self, posterior):
        """(bin, group), as a share of the mean organics."""
        return (posterior.contributions @ grouped(families_of(posterior)) - self.truth) / self.mass

    def best_groups(self):
        """(source, group): 1 where it brings the groups' series nearest to the true ones."""
        g = self.posterior.contributions
        ways = np.eye(len(GROUPS))[list(product(range(len(GROUPS)), repeat=g.shape[1]))]
        return ways[((g.T @ g @ ways - 2 * g.T @ self.truth) * ways).sum(axis=(1, 2)).argmin()]

    def true_shares(self):
        """Of the planted source that each found one is, or NaN if they are not as many."""
        g = self.posterior.contributions
        if g.shape != self.planted.shape:
            return np.full(g.shape[1], np.nan)
        order = linear_sum_assignment(-np.corrcoef(g.T, self.planted.T)[: len(g.T), len(g.T) :])[1]
        return self.planted.mean(axis=0)[order] / self.mass


@cache
def outside(name):
    """A simulated city's series and profiles."""
    made = records.load(name)
    profiles = np.linalg.lstsq(made.truth, made.values)[0].clip(0)
    return made.truth, pd.DataFrame(profiles, columns=made.values.columns)


def city(number):
    """One of those with its own kind of profiles, which do not drift, and its little noise."""
    rng, name = np.random.default_rng([7, number]), records.OUTSIDE[number % len(records.OUTSIDE)]
    truth, profiles = outside(name)
    truth, profiles = mixing.varied(truth, rng), mixing.whole(mixing.remeasured(profiles, rng))
    clean = pd.DataFrame(truth.to_numpy() @ profiles.to_numpy(), truth.index, profiles.columns)
    errors = rng.lognormal(0, 0.7) * np.hypot(0.004 * clean, 2e-4 * np.sqrt(1 + 50 * clean))
    values = clean + errors * rng.standard_normal(clean.shape)
    return records.Record(name, values, errors, truth, mixing.tracers(truth, rng)[0])


def record(number):
    rng, series = np.random.default_rng([7, number]), SERIES[number % len(SERIES)]
    days = int(rng.choice([10, 14, 14, 21, 30, 30, 60])) * (8 if rng.random() < 0.06 else 1)
    if series == "Barcelona":
        truth = mixing.contributions(records.barcelona(), days, rng)
    elif series == "made up":
        truth = mixing.made_up(days, rng)
    else:
        truth = outside(records.OUTSIDE[rng.integers(len(records.OUTSIDE))])[0]
    truth = mixing.varied(mixing.gusty(truth, rng) if number in GUSTY else truth, rng)
    drawn = mixing.unpublished if rng.random() < 0.6 else mixing.profiles
    profiles, own = drawn(records.published(), truth.columns, rng)
    values, errors, _ = mixing.spectra(truth, profiles, records.published(), rng)
    if rng.random() < (0.5 if series == "cities" else 0.12):
        steady = truth.to_numpy() @ profiles.to_numpy()
        errors = np.hypot(errors * rng.uniform(0.05, 0.5), 0.01 * steady)
        values = steady + errors * rng.standard_normal(steady.shape)
    tracers = mixing.tracers(truth, rng)[0]
    if number % SWAPPED == 0:
        tracers = tracers.rename(columns={"bc_ff": "bc_bb", "bc_bb": "bc_ff"})
    return records.Record(series, values, errors, truth, tracers, own)


def cases(number):
    """A record without and with its tracers, under a prior that has not seen its profiles."""
    made, settings = (city if number in CITIES else record)(number), RcmbSettings()
    start = made.values.index.as_unit("us").asi8
    hours, values, errors = (start, start + HOUR), made.values.to_numpy(), made.errors.to_numpy()
    spectra = prepare_spectra(*hours, made.values.columns, values, errors)
    spectra = spectra.with_tracers((*hours, list(made.tracers), made.tracers.to_numpy()))
    core = spectra.select(spectra.fitted(settings))
    planted = made.truth.groupby(start - start % settings.step).mean().loc[core.start]
    truth = planted.to_numpy() @ grouped([family_named(kind) for kind in planted])
    with patch.object(library, "published", return_value=derive(made.own_profiles)):
        span = find_span(core.values, core.errors, core.mz, 6)
        for tracers in ({}, core.tracer_series) if len(span.basis) > 1 else ():
            given = span, core.mz, core.start, spectra.summed, tracers, np.random.default_rng(0)
            posterior = infer(*given, chains=2, sweeps=200)
            traits = traits_of(posterior, span, core.mz, core.start)
            yield Case(number, bool(tracers), span, posterior, traits, truth, planted.to_numpy())
