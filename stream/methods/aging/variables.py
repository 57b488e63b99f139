"""From a chamber's signals to the variables of the aging model: size modes, OH and factors."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ....connectors.catalogue import NUMBER, members
from ....connectors.data.observations import pick_columns
from ....models.arrays import Floats
from ....models.instruments.size_distribution import MODES, size_moments
from ....models.kinetics import Evolution, Experiment, KineticFit, Priors, fit_kinetics
from ....models.kinetics.factors import Factors, fit_factors
from ....models.kinetics.signals import oh_concentration
from ....models.settings import SECOND, duration
from ....models.settings.kinetics import AgingSettings, Light

OH = "oh"
UNITS: dict[str, str] = dict.fromkeys((OH, *MODES), NUMBER)

_ION_FAMILIES = ("mz", "cps", "signal")
_TRACER_NAME = re.compile(r"d9.?butanol|butanol.?d9|c4d9", re.IGNORECASE)
# C₄D₉⁺, which protonated d9-butanol leaves on losing water.
_TRACER_MASS = 66.126
# H₃O⁺, its water clusters, NO⁺ and O₂⁺, with their isotopes: the instrument's own ions.
_REAGENT_MASSES = np.array([19.018, 21.022, 37.028, 39.033, 55.039, 29.997, 31.989, 33.994])


@dataclass(frozen=True)
class Study:
    """A fit, its predictions, and what is known of its inputs."""

    fit: KineticFit
    predictions: Sequence[Evolution] = ()
    failures: Sequence[str] = ()
    """Why an experiment could not be predicted."""
    factors: Factors | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    origins: Mapping[str, int | None] = field(default_factory=dict)
    """The date of each experiment's time zero."""

    @property
    def evolutions(self) -> list[Evolution]:
        return [*self.fit.evolutions, *self.predictions]


def study(
    fitted: Sequence[Experiment],
    predicted: Sequence[Experiment],
    priors: Priors,
    settings: AgingSettings,
    light: Light | None,
) -> Study:
    fit = fit_kinetics(fitted, priors, settings, light=light)
    predictions, failures = [], []
    for run in predicted:
        try:
            predictions.append(fit.predict(run))
        except ValueError as error:
            failures.append(f"No prediction: {error}.")
    return Study(fit, predictions, failures)


def read_priors(path: Path) -> Priors:
    from ....connectors.formats import read_frame

    table = read_frame(path)
    try:
        return Priors.from_table(table)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def size_modes(variables: Sequence[str], values: Floats) -> dict[str, Floats]:
    """The four modes' numbers, if the variables hold a size distribution."""
    bins = members("dndlogdp", variables)
    if len(bins) < 2:
        return {}
    scans = pick_columns(values, variables, list(bins), np.nan)
    modes = size_moments(np.array(list(bins.values())), scans).modes
    return {name: n for name, n in zip(MODES, modes.T, strict=True) if not np.isnan(n).all()}


def masses(variables: Iterable[str]) -> dict[str, float]:
    """The m/z of each ion signal, of one family: mixing ratios if there are any."""
    variables = list(variables)
    return next(filter(None, (members(family, variables) for family in _ION_FAMILIES)), {})


def tracer_of(variables: Sequence[str], settings: AgingSettings) -> str | None:
    if settings.oh_tracer is not None:
        return settings.oh_tracer if settings.oh_tracer in variables else None
    named = (name for name in variables if _TRACER_NAME.search(name))
    weighed = (name for name, mz in masses(variables).items() if abs(mz - _TRACER_MASS) < 0.03)
    return next(named, None) or next(weighed, None)


def sample_ions(variables: Sequence[str], settings: AgingSettings) -> list[str]:
    """Of a PTR-MS's variables, those that tell of the sample: not the reagent or the tracer."""
    tracer, ions = tracer_of(variables, settings), masses(variables)
    reagents = {
        name
        for name, mz in ions.items()
        if mz in (19, 21, 37) or np.abs(_REAGENT_MASSES - mz).min() < 0.008
    }
    return [name for name in ions or variables if name != tracer and name not in reagents]


def oh_clock(time: Floats, tracer: Floats, settings: AgingSettings) -> tuple[Floats, Floats]:
    return oh_concentration(time, tracer, duration(settings.oh_window) / SECOND, settings.oh_rate)


def factors_of(runs: Sequence[Experiment], settings: AgingSettings) -> Factors | None:
    """One set of factors for all these PTR-MS records, or None if their ions are few."""
    ions = [
        ion
        for ion in sample_ions(runs[0].variables, settings)
        if all(ion in run.variables for run in runs)
    ]
    if len(ions) < 3 * settings.factors:
        return None
    spectra = np.concatenate([pick_columns(r.values, r.variables, ions, np.nan) for r in runs])
    return fit_factors(spectra, ions, settings.factors, settings.min_loading)


def factor_scores(factors: Factors, variables: Sequence[str], values: Floats) -> dict[str, Floats]:
    scores = factors.scores(pick_columns(values, variables, factors.ions, np.nan))
    return dict(zip(factors.names, scores.T, strict=True))


def with_modes(run: Experiment) -> Experiment:
    """The run with four modes in place of its size distribution."""
    modes = size_modes(run.variables, run.values)
    return _swapped(run, [*members("dndlogdp", run.variables), "n_total"] if modes else [], modes)


def reduced(run: Experiment, factors: Factors | None, settings: AgingSettings) -> Experiment:
    """The run with OH in place of its tracer, and factors in place of its ions."""
    old, new = [], {}
    if factors is not None:
        old += [name for family in _ION_FAMILIES for name in members(family, run.variables)]
        new |= factor_scores(factors, run.variables, run.values)
    if OH not in run.variables and (tracer := tracer_of(run.variables, settings)):
        old.append(tracer)
        new[OH] = oh_clock(run.time, run.values[:, run.variables.index(tracer)], settings)[0]
    return _swapped(run, old, new)


def _swapped(run: Experiment, old: Sequence[str], new: dict[str, Floats]) -> Experiment:
    columns = zip(run.variables, run.values.T, strict=True)
    return Experiment.of(run.name, run.time, {k: v for k, v in columns if k not in old} | new)
