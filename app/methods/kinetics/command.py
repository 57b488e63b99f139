"""`supersite fit kinetics`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ...cli.options import ConfigFile, DateOrder, OptionalStation, OutputFolder, Timezone


def command(
    output: OutputFolder,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help="A file an experiment [default: the station's]."),
    ] = None,
    priors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Allowed predictors of each response.")
    ] = None,
    predict: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="Predict this file or marked experiment from its start."),
    ] = None,
    method: Annotated[
        Literal["integral", "paper"] | None, typer.Option(help="[default: integral]")
    ] = None,
    light: Annotated[
        Literal["dark", "uv"] | None, typer.Option(help="In the dark, OH drives nothing.")
    ] = None,
    variables: Annotated[
        str | None, typer.Option(metavar="A,B", help="Variables to model [default: all].")
    ] = None,
    step: Annotated[str | None, typer.Option(help="Length of a mean [default: 2min].")] = None,
    skip: Annotated[str | None, typer.Option(help="Leave out this much, such as 10min.")] = None,
    until: Annotated[str | None, typer.Option(help="Stop at this time, such as 4h.")] = None,
    time_unit: Annotated[
        Literal["s", "min", "h", "d"] | None, typer.Option(help="Unit of elapsed time.")
    ] = None,
    resamples: Annotated[int | None, typer.Option(help="For stability [default: 20].")] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of all random draws.")] = None,
    station: OptionalStation = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    config: ConfigFile = None,
) -> None:
    """Learn the rate equations of aging from chamber experiments."""
    import logging

    from ....models.kinetics import Priors
    from ....models.settings.kinetics import AgingSettings
    from ....stream.methods.aging.variables import read_priors
    from ...cli.overrides import listed, overridden
    from ...inputs.checked import FitInputs
    from ...inputs.files import chosen_station
    from ..output import write_fit
    from .experiment_files import read_experiments
    from .report import kinetics_report, kinetics_summary, kinetics_tables
    from .study import Choices, study_files, study_station

    inputs = FitInputs.of(
        files or (), config, station=station, timezone=timezone, date_order=date_order
    )
    loaded, section = inputs.config, inputs.site.aging
    options = {"method": method, "step": step, "resamples": resamples, "seed": seed}
    path = priors or (section and section.priors and loaded.path(section.priors))
    rules = read_priors(path) if path else Priors()
    names = listed(variables) or []
    choices = Choices(names, skip, until, step is not None, light)
    if files:
        settings = overridden(section or AgingSettings(), **options)
        read = read_experiments([*files, *map(Path, predict or ())], inputs.table, time_unit)
        result = study_files(read[: len(files)], read[len(files) :], rules, settings, choices)
    elif section and (owner := chosen_station(loaded, station)):
        settings = overridden(section, **options, variables=names or None)
        result = study_station(loaded, owner, predict or (), rules, settings, choices)
    else:
        raise ValueError("give a file for each experiment, or a --station with an `aging` section")
    for warning in result.fit.warnings:
        logging.getLogger(__name__).warning("%s", warning)
    write_fit(
        output, kinetics_tables(result), kinetics_summary(result), kinetics_report(result, settings)
    )
    if result.failures:
        raise ValueError(" ".join(result.failures))
