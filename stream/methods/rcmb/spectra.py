"""The inputs of rCMB, from a feed's samples and a profile file."""

from collections.abc import Iterable
from pathlib import Path

from ....connectors.data.observations import Observations
from ....models.rcmb import ProfileSet, Spectra, prepare_spectra
from ....models.settings import duration
from ....models.settings.rcmb import RcmbSettings, tracer_named


def spectra_of(data: Observations, settings: RcmbSettings, cycle: str | None = None) -> Spectra:
    data = data.masked()
    length = duration(cycle) if cycle else None
    return prepare_spectra(
        data.start, data.end, data.variables, data.values, data.errors, settings, length
    )


def with_tracers(spectra: Spectra, feeds: Iterable[Observations]) -> Spectra:
    """`feeds` are hourly means, of which only the tracers count."""
    own = (feed.select(filter(tracer_named, feed.variables)) for feed in feeds)
    return spectra.with_tracers(
        *((t.start, t.end, t.variables, t.values) for t in own if t.variables)
    )


def read_profiles(path: Path, settings: RcmbSettings) -> ProfileSet:
    from ....connectors.formats import read_profile_frame

    frame = read_profile_frame(path)
    try:
        return ProfileSet.from_frame(frame, settings.sources, settings.a_value)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
