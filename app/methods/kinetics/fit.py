"""`supersite fit kinetics` and `supersite.fit.kinetics`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ....models.settings.kinetics import AgingSettings, Light
from ...cli.overrides import listed
from ..method import method

if TYPE_CHECKING:
    from ...inputs.checked import FitInputs
    from ..result import FitResult

_Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="FILE...", help="A file an experiment [default: the station's]."),
]


@method(AgingSettings, without=["filter_window"], files=_Files)
def kinetics(
    inputs: "FitInputs",
    priors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Allowed predictors of each response.")
    ] = None,
    predict: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Predict this file or marked experiment from its start."),
    ] = None,
    light: Annotated[Light | None, typer.Option(help="In the dark, OH drives nothing.")] = None,
    variables: Annotated[
        str | None, typer.Option(metavar="A,B", help="Variables to model [default: all].")
    ] = None,
    skip: Annotated[str | None, typer.Option(help="Leave out this much, such as 10min.")] = None,
    until: Annotated[str | None, typer.Option(help="Stop at this time, such as 4h.")] = None,
    time_unit: Annotated[
        Literal["s", "min", "h", "d"] | None, typer.Option(help="Unit of elapsed time.")
    ] = None,
) -> "FitResult":
    """Learn the rate equations of aging from chamber experiments."""
    from ....models.kinetics import Priors
    from ....stream.methods.aging.variables import read_priors
    from ...inputs.files import chosen_station
    from ..result import FitResult
    from .experiment_files import read_experiments
    from .report import kinetics_report, kinetics_summary, kinetics_tables
    from .study import Choices, study_files, study_station

    files, loaded, section = inputs.files, inputs.config, inputs.site.aging
    path = priors or (section and section.priors and loaded.path(section.priors))
    rules = read_priors(path) if path else Priors()
    names = listed(variables) or []
    choices = Choices(names, skip, until, "step" in inputs.given, light)
    if files:
        settings = inputs.settings(section or AgingSettings())
        read = read_experiments([*files, *(predict or ())], inputs.table, time_unit)
        result = study_files(read[: len(files)], read[len(files) :], rules, settings, choices)
    elif section and (owner := chosen_station(loaded, inputs.station)):
        settings = inputs.settings(section, variables=names or None)
        marked = [str(name) for name in predict or ()]
        result = study_station(loaded, owner, marked, rules, settings, choices)
    else:
        raise ValueError("give a file for each experiment, or a --station with an `aging` section")
    return FitResult(
        kinetics_tables(result),
        kinetics_summary(result),
        kinetics_report(result, settings),
        stored_as={"evolution.csv": "aging_model"},
        units={**result.units, "elapsed_s": "s"},
        warnings=result.fit.warnings,
        failures=result.failures,
    )
