"""`supersite fit pmf` and `supersite.fit.pmf`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....models.settings.pmf import PmfSettings
from ...cli.overrides import factor_counts
from ..method import method

if TYPE_CHECKING:
    from ...inputs.checked import FitInputs
    from ..result import FitResult


@method(PmfSettings)
def pmf(
    inputs: "FitInputs",
    factors: Annotated[
        str, typer.Option(metavar="N", help="Number of factors, or several to scan: 4-7, 4,6.")
    ],
    errors: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Errors of the values [default: its _err columns]."),
    ] = None,
    profiles: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Profiles and bounds of the first factors.")
    ] = None,
    weak: list[str] | None = None,
    bad: list[str] | None = None,
    displace: list[str] | None = None,
) -> "FitResult":
    """Find sources in a matrix of samples by positive matrix factorization."""
    from ....connectors.catalogue import MASS
    from ....connectors.formats import read_frame, read_profile_frame
    from ....models.pmf.analysis import analyse_pmf
    from ....models.pmf.constraints import ProfileTable
    from ...cli.progress import counting
    from ..result import FitResult
    from .matrices import Matrix, matrix_of, read_matrices
    from .report import pmf_report
    from .sample_times import sample_axis
    from .spectra import PreparedSpectra, holds_spectra
    from .tables import pmf_summary, pmf_tables

    counts, files = factor_counts(factors, "--factors"), inputs.files
    if errors and len(files) > 1:
        raise ValueError("--errors goes with one file of values")
    sheet = inputs.reading.get("sheet")
    table = read_matrices(files[0], errors, sheet) if errors else inputs.table(*files)
    names, spectra = table.variables, None
    settings = inputs.settings(
        PmfSettings(), weak=_names(weak, names), bad=_names(bad, names),
        displace=_names(displace, names),
    )  # fmt: skip
    if settings.acsm and holds_spectra(names):
        spectra = PreparedSpectra.of(table, inputs.site.rcmb, settings)
        matrix = spectra.matrix
    elif settings.average:
        raise ValueError("--average is for organic mass spectra, with columns such as org_44")
    else:
        matrix = (table if isinstance(table, Matrix) else matrix_of(table)).excusing(settings.bad)
    # High-resolution data keeps its profiles' ions apart.
    unit_masses = all(name.removeprefix("org_").isdigit() for name in matrix.variables)
    read_profiles = read_profile_frame if unit_masses else read_frame
    given = profiles and ProfileTable.from_frame(read_profiles(profiles), a_value=settings.a_value)
    with counting("Fitting") as progress:
        analysis = analyse_pmf(
            matrix.values, matrix.errors, matrix.variables, counts,
            spectra.settings if spectra else settings,
            given=given, weights=spectra.weights if spectra else None, progress=progress,
        )  # fmt: skip
    axis = sample_axis(matrix.labels, inputs.options(None), inputs.local_zone)
    report = pmf_report(analysis, axis, inputs.title, spectra)
    tables = pmf_tables(analysis, matrix.labels, spectra)
    summary = pmf_summary(analysis, spectra)
    ratios = ("profiles*", "intervals", "variables", "mapping", "scan")
    units = {f"{name}.csv:*": "1" for name in ratios}
    # Those of other data are sums over variables, whose units may differ.
    units["contributions*.csv:*"] = MASS if spectra else ""
    return FitResult(tables, summary, report, units=units, warnings=summary["warnings"])


def _names(options: list[str] | None, variables: tuple[str, ...]) -> list[str]:
    """Names split at commas, unless the comma is part of one, as in 1,3-butadiene."""
    from ....stream.qc.spellings import own_names

    parts = ([text] if text in variables else text.split(",") for text in options or ())
    return list(own_names(variables, (name.strip() for names in parts for name in names)))
