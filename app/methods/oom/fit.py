"""`supersite fit oom` and `supersite.fit.oom`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....models.settings.oom import OomSettings
from ..method import method

if TYPE_CHECKING:
    from ...inputs.checked import FitInputs
    from ..result import FitResult


@method(OomSettings)
def oom(
    inputs: "FitInputs",
    train: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Formulas and precursors [default: model-labelled]."),
    ] = None,
    signal: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A peak list's column of signals.")
    ] = None,
) -> "FitResult":
    """Apportion a peak list, or a time series of peaks, by precursor and volatility."""
    import numpy as np

    from ....models import oom
    from ....stream.methods.oom.peaks import read_peak_list, read_training_set
    from ..result import FitResult
    from .report import OomFit, oom_report, oom_summary, oom_tables

    settings, files = inputs.settings(inputs.site.oom), inputs.files
    sheet = inputs.reading.get("sheet")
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
    summary, same = oom_summary(fit), {"concentrations.csv": "oom"}
    units = {"precursors.csv:signal": "", "precursors.csv:log_c_star": "log10(µg/m³)"}
    units["precursors.csv:*"] = "1"
    return FitResult(
        oom_tables(fit), summary, report, stored_as=same, units=units, warnings=summary["warnings"]
    )
