"""`supersite fit protocol` and `supersite.fit.protocol`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....models.settings.protocol import ProtocolSettings
from ..method import method
from ..rcmb.fit import Errors, Tracers

if TYPE_CHECKING:
    from ....models.rcmb import ProfileSet
    from ...inputs.checked import FitInputs
    from ..result import FitResult


@method(ProtocolSettings)
def protocol(
    inputs: "FitInputs",
    profiles: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Anchors [default: from the typical published ones]."),
    ] = None,
    tracers: Tracers = None,
    errors: Errors = None,
) -> "FitResult":
    """Apportion organic mass spectra by rolling PMF with a-values and criteria (Chen et al.)."""
    from ....connectors.catalogue import MASS
    from ....models.protocol import fit_protocol
    from ...cli.progress import counting
    from ..rcmb.spectra import read_spectra
    from ..rcmb.units import UNITS
    from ..result import FitResult
    from .report import protocol_report
    from .tables import protocol_summary, protocol_tables

    settings = inputs.settings(ProtocolSettings())
    given = profiles and _anchors(profiles, settings.sources)
    preparation = settings.preparation(inputs.site.rcmb)
    spectra = read_spectra(inputs, preparation, tracers or (), errors or ())
    with counting("Fitting windows") as progress:
        result = fit_protocol(
            spectra, given, settings,
            preparation=preparation, timezone=inputs.local_zone, progress=progress,
        )  # fmt: skip
    summary = protocol_summary(result)
    if inputs.local_zone == "UTC" and not (settings.sources or given or "COA" in result.sources):
        summary["warnings"].append(
            "COA was left out, as it does not peak at lunch in UTC. If the site's clocks show "
            "another time, give --timezone."
        )
    report = protocol_report(result, summary, inputs.title, inputs.local_zone)
    units = {f"windows.csv:{name}": MASS for name in result.sources} | UNITS
    tables = protocol_tables(result)
    return FitResult(tables, summary, report, units=units, warnings=summary["warnings"])


def _anchors(path: Path, sources: tuple[str, ...] | None) -> "ProfileSet":
    """A file's profiles, with the bounds that it writes and no others. OOAs only if named."""
    from ....connectors.formats import read_profile_frame
    from ....models.rcmb import ProfileSet
    from ....models.sources.kinds import family_named

    frame = read_profile_frame(path)
    if not sources:
        every = ProfileSet.from_frame(frame).sources
        sources = tuple(name for name in every if family_named(name) != "OOA")
    if not sources:
        raise ValueError(f"{path} has no primary source, such as HOA: choose with --sources")
    # Wider than any a-value.
    return ProfileSet.from_frame(frame, sources, a_value=100)
