"""`supersite fit rcmb` and `supersite.fit.rcmb`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....models.settings.rcmb import RcmbSettings
from ..method import method

if TYPE_CHECKING:
    from ...inputs.checked import FitInputs
    from ..result import FitResult

Tracers = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE", help="Black carbon, NOx, CO, sulfate, nitrate, levoglucosan. Repeatable."
    ),
]
Errors = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Errors as a table, once for each FILE in turn."),
]
STORED_AS = {
    "contributions.csv": "oa_sources",
    "diagnostics.csv": "oa_diagnostics",
}


@method(RcmbSettings, without=["tracers"])
def rcmb(
    inputs: "FitInputs",
    profiles: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Profiles [default: the station's].")
    ] = None,
    tracers: Tracers = None,
    errors: Errors = None,
) -> "FitResult":
    """Apportion organic mass spectra to known sources by rolling relaxed chemical mass balance."""
    from ....models.rcmb import fit_rcmb
    from ....stream.methods.rcmb.spectra import read_profiles
    from ...cli.progress import counting
    from ..result import FitResult
    from .report import rcmb_report, rcmb_summary, rcmb_tables
    from .spectra import read_spectra
    from .units import UNITS

    settings = inputs.settings(inputs.site.rcmb)
    path = profiles or (settings.profiles and inputs.config.path(settings.profiles))
    if not path:
        raise ValueError("give --profiles FILE, or find profiles with `supersite fit discover`")
    given = read_profiles(path, settings)
    spectra = read_spectra(inputs, settings, tracers or (), errors or ())
    with counting("Fitting windows") as progress:
        result = fit_rcmb(spectra, given, settings, progress=progress)
    report = rcmb_report(result, inputs.title, inputs.local_zone)
    return FitResult(
        rcmb_tables(result), rcmb_summary(result), report, stored_as=STORED_AS, units=UNITS
    )
