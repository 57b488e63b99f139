"""`supersite fit pmf`."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ...cli.options import ConfigFile, DateOrder, Files, OptionalStation, OutputFolder, Timezone


def command(
    files: Files,
    output: OutputFolder,
    factors: Annotated[
        str, typer.Option(metavar="N", help="Number of factors, or several to scan: 4-7, 4,6.")
    ],
    errors: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Errors of the values [default: its _err columns]."),
    ] = None,
    runs: Annotated[int | None, typer.Option(help="Random starts [default: 20].")] = None,
    g_min: Annotated[
        float | None,
        typer.Option(help="Floor of contributions, times their mean [default: 0; EPA: -0.2]."),
    ] = None,
    robust: Annotated[bool, typer.Option(help="Weigh outliers down.")] = True,
    weak: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Variables whose errors to triple.")
    ] = None,
    bad: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Variables to leave out.")
    ] = None,
    by_snr: Annotated[
        bool, typer.Option("--by-snr", help="Mark variables weak or bad by signal to noise.")
    ] = False,
    profiles: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Profiles and bounds of the first factors.")
    ] = None,
    a_value: Annotated[
        float | None, typer.Option(help="Bounds where that file has none [default: 0.3].")
    ] = None,
    bootstrap: Annotated[int | None, typer.Option(metavar="N", help="Resamples to fit.")] = None,
    block: Annotated[int | None, typer.Option(help="Samples in a bootstrap block.")] = None,
    disp: Annotated[bool, typer.Option("--disp", help="Find displacement intervals.")] = False,
    dq_max: Annotated[float | None, typer.Option(help="Their rise of Q [default: 4].")] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of all random draws.")] = None,
    station: OptionalStation = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    config: ConfigFile = None,
) -> None:
    """Find sources in a matrix of samples by positive matrix factorization."""
    from ....connectors.formats import read_frame, read_profile_frame
    from ....models.pmf.analysis import analyse_pmf
    from ....models.pmf.constraints import ProfileTable
    from ....models.settings.pmf import PmfSettings
    from ...cli.overrides import overridden
    from ...cli.progress import counting
    from ...inputs.checked import FitInputs
    from ..output import write_fit
    from .matrices import matrix_of, read_matrices
    from .report import pmf_report, pmf_summary, pmf_tables

    counts = _counts(factors)
    inputs = FitInputs.of(files, config, station=station, timezone=timezone, date_order=date_order)
    if errors is None:
        matrix = matrix_of(inputs.table(*files))
    elif len(files) == 1:
        matrix = read_matrices(files[0], errors)
    else:
        raise ValueError("--errors goes with one file of values")
    settings = overridden(
        PmfSettings(), runs=runs, g_min=g_min, robust=robust, by_snr=by_snr, a_value=a_value,
        weak=_names(weak, matrix.variables), bad=_names(bad, matrix.variables),
        bootstrap=bootstrap, block=block, disp=disp, dq_max=dq_max, seed=seed,
    )  # fmt: skip
    matrix = matrix.excusing(settings.bad)
    # High-resolution data keeps its profiles' ions apart.
    unit_masses = all(name.removeprefix("org_").isdigit() for name in matrix.variables)
    read_profiles = read_profile_frame if unit_masses else read_frame
    given = profiles and ProfileTable.from_frame(read_profiles(profiles), a_value=settings.a_value)
    with counting("Fitting") as progress:
        analysis = analyse_pmf(
            matrix.values, matrix.errors, matrix.variables, counts, settings,
            given=given, progress=progress,
        )  # fmt: skip
    report = pmf_report(analysis, matrix.labels, inputs.title)
    write_fit(output, pmf_tables(analysis, matrix.labels), pmf_summary(analysis), report)


def _counts(text: str) -> list[int]:
    counts: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,3})(?:-(\d{1,3}))?\s*", part)
        listed = range(int(match[1]), int(match[2] or match[1]) + 1) if match else ()
        if not listed:
            raise ValueError(f"--factors {text!r} is not a number, a range (4-7) or a list (4,6)")
        counts += listed
    return counts


def _names(options: list[str] | None, variables: tuple[str, ...]) -> list[str]:
    """Names split at commas, unless the comma is part of one, as in 1,3-butadiene."""
    parts = ([text] if text in variables else text.split(",") for text in options or ())
    return [name.strip() for names in parts for name in names]
