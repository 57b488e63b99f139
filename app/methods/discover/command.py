"""`supersite fit discover`."""

from pathlib import Path
from typing import Annotated

import typer

from ...cli.options import ConfigFile, DateOrder, Files, OptionalStation, OutputFolder, Timezone


def command(
    files: Files,
    output: OutputFolder,
    factors: Annotated[
        int | None, typer.Option(metavar="N", help="Number of sources [default: counted].")
    ] = None,
    rotate: Annotated[
        bool | None,
        typer.Option("--rotate/--no-rotate", help="--no-rotate gives the published workflow."),
    ] = None,
    tracers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Black carbon, NOx, CO, sulfate, nitrate, levoglucosan."),
    ] = None,
    average: Annotated[str | None, typer.Option(help="Length of a bin [default: 3h].")] = None,
    window: Annotated[str | None, typer.Option(help="Length of a window [default: 30d].")] = None,
    shift: Annotated[str | None, typer.Option(help="Step between windows [default: 10d].")] = None,
    resamples: Annotated[int | None, typer.Option(help="Fits a window [default: 100].")] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of all random draws.")] = None,
    station: OptionalStation = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    config: ConfigFile = None,
) -> None:
    """Find the sources in organic mass spectra, name them, and apportion the record to them."""
    from ....models.discovery import apportion_discovered, discover
    from ...cli.overrides import overridden
    from ...cli.progress import counting
    from ...inputs.checked import FitInputs
    from ..output import write_fit
    from ..rcmb.spectra import read_spectra
    from .report import discovery_report, discovery_summary, discovery_tables

    inputs = FitInputs.of(files, config, station=station, timezone=timezone, date_order=date_order)
    site = inputs.site
    settings = overridden(site.discovery, factors=factors, rotate=rotate)
    rcmb = overridden(
        site.rcmb, average=average, window=window, shift=shift, resamples=resamples, seed=seed
    )
    spectra = read_spectra(inputs, rcmb, tracers)
    with counting("Finding sources") as progress:
        found = discover(spectra, settings, rcmb, progress=progress)
    with counting("Rolling rCMB") as progress:
        result = apportion_discovered(spectra, found, rcmb, progress=progress)
    report = discovery_report(found, result, inputs.title, inputs.local_zone)
    write_fit(output, discovery_tables(found, result), discovery_summary(found, result), report)
