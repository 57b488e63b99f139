"""`supersite fit oom`."""

from pathlib import Path
from typing import Annotated

import typer

from ...cli.options import ConfigFile, DateOrder, Files, OptionalStation, OutputFolder, Timezone


def command(
    files: Files,
    output: OutputFolder,
    train: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Formulas and precursors [default: model-labelled]."),
    ] = None,
    classifier: Annotated[
        str | None, typer.Option(help="forest, or the published trees [default: forest].")
    ] = None,
    reagent: Annotated[
        str | None,
        typer.Option(help="nitrate, nitrate15, iodide, bromide, ammonium or proton."),
    ] = None,
    signal: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A peak list's column of signals.")
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet that holds the peak list.")] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of all random draws.")] = None,
    station: OptionalStation = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    config: ConfigFile = None,
) -> None:
    """Apportion a peak list, or a time series of peaks, by precursor and volatility."""
    import numpy as np

    from ....models import oom
    from ....stream.methods.oom.peaks import read_peak_list, read_training_set
    from ...cli.overrides import overridden
    from ...inputs.checked import FitInputs
    from ..output import write_fit
    from .report import OomFit, oom_report, oom_summary, oom_tables

    inputs = FitInputs.of(files, config, station=station, timezone=timezone, date_order=date_order)
    settings = overridden(inputs.site.oom, classifier=classifier, reagent=reagent, seed=seed)
    lists = [peaks for file in files if (peaks := read_peak_list(file, sheet, signal))]
    series, signals = None, None
    if not lists:
        series = inputs.feed(settings.feed).masked()
        labels = series.variables
    elif len(lists) < len(files):
        raise ValueError("give either peak lists or time series of peaks, not both")
    else:
        labels = [label for peaks in lists for label in peaks.labels]
        if len(known := [p.signals for p in lists if p.signals is not None]) == len(lists):
            signals = np.concatenate(known)

    path = train or (inputs.config.path(settings.train) if settings.train else None)
    training = read_training_set(path, settings.reagent)
    assignment = oom.assign_precursors(labels, settings, oom.train(training, settings))
    scores = oom.cross_validate(training, settings)
    fit = OomFit(assignment, training, scores, settings, signals, series)
    report = oom_report(fit, inputs.title, inputs.local_zone)
    write_fit(output, oom_tables(fit), oom_summary(fit), report)
