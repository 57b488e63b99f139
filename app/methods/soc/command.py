"""`supersite fit soc`."""

import logging
from typing import TYPE_CHECKING, Annotated

import typer

from ....models.settings.soc import IONS, Groups, Sampler, Tracer
from ...cli.options import ConfigFile, DateOrder, Files, OptionalStation, OutputFolder, Timezone

if TYPE_CHECKING:
    from ....connectors.data.results import Results
    from ....models.arrays import Floats, Times

_DRIVERS = ("ws", "wd", "temp", "rh", "o3", "no2", "no", "nox", "pm25", "water", "ph")


def command(
    files: Files,
    output: OutputFolder,
    groups: Annotated[
        Groups | None, typer.Option(help="What ratios are fitted on [default: rolling].")
    ] = None,
    tracer: Annotated[
        Tracer | None, typer.Option(help="Ion that SOC follows [default: so4].")
    ] = None,
    sampler: Annotated[
        Sampler | None, typer.Option(help="How to get the posterior [default: quadrature].")
    ] = None,
    seasons: Annotated[
        str | None, typer.Option(metavar="A,B", help="First days, as MM-DD or YYYY-MM-DD.")
    ] = None,
    draws: Annotated[int | None, typer.Option(help="PyMC draws a chain [default: 1000].")] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of PyMC's draws.")] = None,
    station: OptionalStation = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    config: ConfigFile = None,
) -> None:
    """Split hourly organic carbon into primary and secondary, by Bayesian inference."""
    from ....models.carbon.ratios import convergence_warning
    from ....models.carbon.split import record_bic, split_carbon
    from ....stream.methods.soc.rows import hourly_rows
    from ...cli.overrides import listed, overridden
    from ...inputs.checked import FitInputs
    from ..output import write_fit
    from .report import soc_report, soc_summary

    inputs = FitInputs.of(files, config, station=station, timezone=timezone, date_order=date_order)
    settings = overridden(
        inputs.site.soc, groups=groups, tracer=tracer, sampler=sampler, seasons=listed(seasons),
        draws=draws, seed=seed,
    )  # fmt: skip
    carbon_means, ion_means, weather = inputs.hourly(
        (settings.carbon_feed, ("oc", "ec")),
        (settings.ion_feed, IONS),
        (settings.wind_feed, _DRIVERS),
    )
    tracers = IONS if settings.tracer == "auto" else (settings.tracer,)
    for rows, names in ((carbon_means, ("oc",)), (carbon_means, ("ec",)), (ion_means, tracers)):
        _require_any(rows, names, inputs.title)
    carbon, ions, wind = map(hourly_rows, (carbon_means, ion_means, weather))
    split = split_carbon(carbon, ions, wind, settings, inputs.local_zone)
    if not len(split.start):
        raise ValueError(f"no hour has oc, ec and {' or '.join(tracers)} together")
    if warning := convergence_warning(split.values):
        logging.getLogger(__name__).warning(warning)
    summary = soc_summary(split, record_bic(carbon, ions, settings), settings)
    drivers = _at_hours(weather, split.start)
    report = soc_report(split, summary, drivers, inputs.title, inputs.local_zone)
    write_fit(output, {"carbon.csv": split.columns()}, summary, report)


def _require_any(rows: "Results", names: tuple[str, ...], files: str) -> None:
    import numpy as np

    if np.isnan(rows.data.select(names).values).all():
        raise ValueError(
            f"{files}: no hour is at least half covered by valid "
            f"{' or '.join(names)}. `supersite read` shows what was read; the config can map "
            "`columns`, and give the `cycle` of an instrument that samples for part of each hour"
        )


def _at_hours(rows: "Results", start: "Times") -> dict[str, "Floats"]:
    from ....models.arrays import at_times

    values = at_times(start, rows.data.start, rows.data.values)
    return dict(zip(rows.data.variables, values.T, strict=True))
