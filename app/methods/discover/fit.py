"""`supersite fit discover` and `supersite.fit.discover`."""

from typing import TYPE_CHECKING

from ....models.settings.discovery import DiscoverySettings
from ....models.settings.rcmb import RcmbSettings
from ..method import method
from ..rcmb.fit import STORED_AS, Errors, Tracers

if TYPE_CHECKING:
    from ...inputs.checked import FitInputs
    from ..result import FitResult


@method(DiscoverySettings, RcmbSettings, without=["tracers", "sources", "a_value"])
def discover(inputs: "FitInputs", tracers: Tracers = None, errors: Errors = None) -> "FitResult":
    """Find the sources in organic mass spectra, name them, and apportion the record to them."""
    from ....models import discovery
    from ...cli.progress import counting
    from ..rcmb.spectra import read_spectra
    from ..rcmb.units import UNITS
    from ..result import FitResult
    from .report import discovery_report, discovery_summary, discovery_tables

    settings, rcmb = inputs.settings(inputs.site.discovery), inputs.settings(inputs.site.rcmb)
    spectra = read_spectra(inputs, rcmb, tracers or (), errors or ())
    with counting("Finding sources") as progress:
        found = discovery.discover(spectra, settings, rcmb, progress=progress)
    with counting("Rolling rCMB") as progress:
        result = discovery.apportion_discovered(spectra, found, rcmb, progress=progress)
    report = discovery_report(found, result, inputs.title, inputs.local_zone)
    tables, summary = discovery_tables(found, result), discovery_summary(found, result)
    return FitResult(tables, summary, report, stored_as=STORED_AS, units=UNITS)
