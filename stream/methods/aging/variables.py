"""From a chamber's signals to the fitted model of aging, for files and stations alike."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from ....connectors.catalogue import NUMBER, members, unit
from ....connectors.data.observations import Observations, pick_columns
from ....models.arrays import Floats
from ....models.instruments.size_distribution import MODES, size_moments
from ....models.kinetics import Evolution, Experiment, KineticFit, Priors, fit_kinetics
from ....models.kinetics.factors import Factors, fit_factors
from ....models.kinetics.signals import oh_concentration
from ....models.settings import SECOND, duration
from ....models.settings.kinetics import AgingSettings, Light
from ...qc.spellings import own_name

OH = "oh"
UNITS: dict[str, str] = dict.fromkeys((OH, *MODES), NUMBER)

_ION_FAMILIES = ("mz", "cps", "signal")
_TRACER_NAME = re.compile(r"d9.?butanol|butanol.?d9|c4d9", re.IGNORECASE)
# C₄D₉⁺, which protonated d9-butanol leaves on losing water.
_TRACER_MASS = 66.126
# H₃O⁺, its water clusters, NO⁺ and O₂⁺, with their isotopes: the instrument's own ions.
_REAGENT_MASSES = np.array([19.018, 21.022, 37.028, 39.033, 55.039, 29.997, 31.989, 33.994])


@dataclass(frozen=True)
class Recording:
    experiment: Experiment
    units: dict[str, str]
    origin: int | None = None
    """The date of time zero, in microseconds, if it has dates."""

    @classmethod
    def of(cls, name: str, data: Observations, origin: int | None = None) -> Self:
        """Valid samples, each at its middle. Unless given, time zero is the middle of the first."""
        middle = (data.start + data.end) // 2
        order = np.argsort(middle, kind="stable")
        origin = int(middle[order[0]]) if origin is None else origin
        time = (middle[order] - origin) / SECOND
        run = Experiment(name, time, data.variables, data.masked().values[order])
        return cls(run, {name: unit(name) for name in data.variables}, origin)

    def select(self, variables: Sequence[str]) -> Self:
        """These variables, however they are spelt. An empty list stands for all."""
        run = self.experiment
        names = list(dict.fromkeys(spelt_as(run, spelling) for spelling in variables))
        if unknown := [name for name in names if name not in run.variables]:
            raise ValueError(
                f"{run.name} has no {unknown[0]}, only {', '.join(run.variables[:30])}"
            )
        return replace(self, experiment=run.select(names)) if names else self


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
    fitted: Sequence[Recording],
    predicted: Sequence[Recording],
    priors: Priors,
    settings: AgingSettings,
    variables: Sequence[str],
    light: Light | None,
    factors: Factors | None,
) -> Study:
    """Fit these variables, or all, and predict. `factors` are those that the recordings hold."""
    every, first = [*fitted, *predicted], fitted[0].experiment
    runs = [each.select(variables).experiment for each in fitted]
    units = {name: _one_unit(every, name) for name in runs[0].variables}
    rules = tuple((spelt_as(first, a), spelt_as(first, b), rule) for a, b, rule in priors.rules)
    unused = (*priors.unused, *set(first.variables) - set(runs[0].variables))
    fit = fit_kinetics(runs, replace(priors, rules=rules, unused=unused), settings, light=light)
    predictions, failures = [], []
    for each in predicted:
        try:
            predictions.append(fit.predict(each.experiment))
        except ValueError as error:
            failures.append(f"No prediction: {error}.")
    origins = {each.experiment.name: each.origin for each in every}
    return Study(fit, predictions, failures, factors, units, origins)


def spelt_as(run: Experiment, spelling: str) -> str:
    """The run's name for a variable that a user spells as in the file, such as `Ozone`."""
    alike = (name for name in run.variables if name.lower() == spelling.lower())
    found = own_name(run.variables, spelling)
    return found if found in run.variables else next(alike, spelling)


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
        tracer = own_name(variables, settings.oh_tracer)
        return tracer if tracer in variables else None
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


def factors_and_oh(
    run: Experiment, factors: Factors | None, settings: AgingSettings
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """What a PTR-MS's signals are reduced to, and the errors that are known."""
    values, errors = {}, {}
    if factors is not None:
        scores = factors.scores(pick_columns(run.values, run.variables, factors.ions, np.nan))
        values = dict(zip(factors.names, scores.T, strict=True))
    if tracer := tracer_of(run.variables, settings):
        signal, window = run.values[:, run.variables.index(tracer)], duration(settings.oh_window)
        values[OH], errors[OH] = oh_concentration(
            run.time, signal, window / SECOND, settings.oh_rate
        )
    return values, errors


def with_modes(run: Experiment) -> Experiment:
    """The run with four modes in place of its size distribution."""
    modes = size_modes(run.variables, run.values)
    return _swapped(run, [*members("dndlogdp", run.variables), "n_total"] if modes else [], modes)


def reduced(run: Experiment, factors: Factors | None, settings: AgingSettings) -> Experiment:
    """The run with OH in place of its tracer, and factors in place of its ions."""
    new, _ = factors_and_oh(run, factors, settings)
    old = [name for kind in _ION_FAMILIES if factors for name in members(kind, run.variables)]
    if OH in run.variables:
        new.pop(OH, None)
    elif tracer := tracer_of(run.variables, settings):
        old.append(tracer)
    return _swapped(run, old, new)


def _one_unit(recordings: Sequence[Recording], name: str) -> str:
    stated = {text.lower(): text for each in recordings if (text := each.units.get(name))}
    if len(stated) > 1:
        raise ValueError(f"the files give {name} in {' and '.join(stated.values())}: use one")
    return next(iter(stated.values()), UNITS.get(name, ""))


def _swapped(run: Experiment, old: Sequence[str], new: dict[str, Floats]) -> Experiment:
    columns = zip(run.variables, run.values.T, strict=True)
    return Experiment.of(run.name, run.time, {k: v for k, v in columns if k not in old} | new)
