"""The experiments of `fit kinetics`, from files or a station, made ready for the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from ....models.kinetics import Experiment, Priors
from ....models.kinetics.grid import averaged
from ....models.settings import SECOND, duration
from ....models.settings.kinetics import AgingSettings, Light
from ....stream.config import Config
from ....stream.methods.aging import variables as aging
from ....stream.methods.aging.config import AgingConfig, ExperimentMark
from ....stream.methods.aging.variables import Recording


@dataclass(frozen=True)
class Choices:
    """What to take from the experiments."""

    variables: Sequence[str] = ()
    skip: str | None = None
    until: str | None = None
    exact_step: bool = False
    light: Light | None = None


def study_files(
    fitted: Sequence[Recording],
    predicted: Sequence[Recording],
    priors: Priors,
    settings: AgingSettings,
    choices: Choices,
) -> aging.Study:
    files = [_spelt_as(fitted[0].experiment, file) for file in (*fitted, *predicted)]
    runs = [_gridded(file.experiment, settings, choices) for file in files]
    ions = aging.masses(runs[0].variables)
    reduce = ions and not ions.keys() & choices.variables
    factors = aging.factors_of(runs[: len(fitted)], settings) if reduce else None
    files = [
        replace(file, experiment=aging.reduced(run, factors, settings))
        for file, run in zip(files, runs, strict=True)
    ]
    fitted, predicted = files[: len(fitted)], files[len(fitted) :]
    return aging.study(
        fitted, predicted, priors, settings, choices.variables, choices.light, factors
    )


def study_station(
    config: Config,
    station: str,
    predicted: Sequence[str],
    priors: Priors,
    settings: AgingConfig,
    choices: Choices,
) -> aging.Study:
    """Fit a station's marked experiments from its samples, whether or not the service is up."""
    from ....connectors.store import Store
    from ....stream.engine.ledger import Ledger
    from ....stream.methods.aging import table as aging_table

    marks = _marks(settings, predicted, choices)
    with Store(config.data_path) as store:
        ctx = Ledger(config, store).context(station)
        spans = [mark.span for mark in settings.experiments.values() if not mark.predict]
        factors = aging_table.station_factors(ctx, settings, spans)
        return aging_table.study_marks(ctx, settings, marks, factors, priors)


def _marks(
    settings: AgingConfig, predicted: Sequence[str], choices: Choices
) -> dict[str, ExperimentMark]:
    if choices.skip or choices.until:
        raise ValueError("--skip and --until are for files: set `start` and `end` in the config")
    if unknown := set(predicted) - settings.experiments.keys():
        raise ValueError(f"the config marks no experiment called {min(unknown)}")
    marks = {
        name: structs.replace(mark, predict=mark.predict or name in predicted)
        for name, mark in settings.experiments.items()
        if choices.light in (None, mark.light)
    }
    if len({mark.light for mark in marks.values()}) > 1:
        raise ValueError("dark and UV experiments are fitted apart: choose with --light")
    if all(mark.predict for mark in marks.values()):
        raise ValueError("no experiment to fit is marked under `aging.experiments` in the config")
    return marks


def _gridded(run: Experiment, settings: AgingSettings, choices: Choices) -> Experiment:
    first = duration(choices.skip) / SECOND if choices.skip else 0.0
    last = duration(choices.until) / SECOND if choices.until else float("inf")
    rows = (run.time >= first) & (run.time <= last)
    if not rows.any():
        raise ValueError(f"{run.name} has no rows in the span to fit")
    if not run.variables:
        raise ValueError(f"{run.name} has no column of numbers beside its times")
    run = aging.with_modes(replace(run, time=run.time[rows], values=run.values[rows]))
    step, max_gap = duration(settings.step), duration(settings.max_gap)
    return averaged(run, step, max_gap, always=choices.exact_step)


def _spelt_as(first: Experiment, file: Recording) -> Recording:
    """The file with the first run's spellings, unless that would merge two of its variables."""
    old = file.experiment.variables
    new = tuple(aging.spelt_as(first, name) for name in old)
    if len(set(new)) < len(new):
        return file
    units = {name: file.units[was] for name, was in zip(new, old, strict=True)}
    return replace(file, experiment=replace(file.experiment, variables=new), units=units)
