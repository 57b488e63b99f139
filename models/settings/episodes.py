"""Settings of the rule for city-wide episodes."""

from typing import Annotated

from msgspec import Meta

from . import Settings


class EpisodeSettings(Settings, frozen=True):
    threshold: Annotated[float, Meta(gt=0, le=1e6)] = 25.0
    """The PM2.5 that stations must exceed, µg/m³."""
    min_stations: Annotated[int, Meta(ge=1)] = 4
    """How many stations must exceed it."""
    min_hours: Annotated[int, Meta(ge=1, le=240)] = 6
    """For how many hours on end."""
    max_gap: Annotated[int, Meta(ge=0, le=24)] = 2
    """Missing hours that are bridged. 0 is the paper's strict rule."""
    clear_hours: Annotated[int, Meta(ge=1, le=240)] = 3
    """Clean hours before an all-clear."""
    out_of_service_hours: Annotated[int, Meta(ge=1, le=720)] = 24
    """A longer silence puts a station out of service."""
