"""`supersite fit rcmb`."""

from pathlib import Path
from typing import Annotated

import typer

from ...cli.options import ConfigFile, DateOrder, Files, OptionalStation, OutputFolder, Timezone


def command(
    files: Files,
    output: OutputFolder,
    profiles: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Profiles [default: the station's].")
    ] = None,
    sources: Annotated[
        str | None, typer.Option(metavar="A,B", help="Profile columns to use [default: all].")
    ] = None,
    tracers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Black carbon, NOx, CO, sulfate, nitrate, levoglucosan."),
    ] = None,
    average: Annotated[str | None, typer.Option(help="Length of a bin [default: 3h].")] = None,
    window: Annotated[str | None, typer.Option(help="Length of a window [default: 30d].")] = None,
    shift: Annotated[str | None, typer.Option(help="Step between windows [default: 10d].")] = None,
    resamples: Annotated[int | None, typer.Option(help="Fits a window [default: 100].")] = None,
    a_value: Annotated[
        float | None,
        typer.Option(help="Hard bounds where the file has none [default: the data may overrule]."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of all random draws.")] = None,
    station: OptionalStation = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    config: ConfigFile = None,
) -> None:
    """Apportion organic mass spectra to known sources by rolling relaxed chemical mass balance."""
    from ....models.rcmb import fit_rcmb
    from ....stream.methods.rcmb.spectra import read_profiles
    from ...cli.overrides import listed, overridden
    from ...cli.progress import counting
    from ...inputs.checked import FitInputs
    from ..output import write_fit
    from .report import rcmb_report, rcmb_summary, rcmb_tables
    from .spectra import read_spectra

    inputs = FitInputs.of(files, config, station=station, timezone=timezone, date_order=date_order)
    settings = overridden(
        inputs.site.rcmb, sources=listed(sources), average=average, window=window, shift=shift,
        resamples=resamples, a_value=a_value, seed=seed,
    )  # fmt: skip
    path = profiles or (settings.profiles and inputs.config.path(settings.profiles))
    if not path:
        raise ValueError("give --profiles FILE, or find profiles with `supersite fit discover`")
    given = read_profiles(path, settings)
    spectra = read_spectra(inputs, settings, tracers)
    with counting("Fitting windows") as progress:
        result = fit_rcmb(spectra, given, settings, progress=progress)
    report = rcmb_report(result, inputs.title, inputs.local_zone)
    write_fit(output, rcmb_tables(result), rcmb_summary(result), report)
