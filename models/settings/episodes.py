"""Settings of the rule for city-wide episodes."""

from typing import Annotated

from msgspec import Meta

from . import Settings


class EpisodeSettings(Settings, frozen=True):
    threshold: Annotated[float, Meta(gt=0, le=1e6)] = 25.0
    min_stations: Annotated[int, Meta(ge=1)] = 4
    min_hours: Annotated[int, Meta(ge=1, le=240)] = 6
    max_gap: Annotated[int, Meta(ge=0, le=24)] = 2
    clear_hours: Annotated[int, Meta(ge=1, le=240)] = 3
    out_of_service_hours: Annotated[int, Meta(ge=1, le=720)] = 24
