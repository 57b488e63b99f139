"""A `[cities.NAME]` section."""

from ....connectors.data.names import check_name
from ....models.settings.episodes import EpisodeSettings


class CityConfig(EpisodeSettings, frozen=True):
    stations: tuple[str, ...] = ()
    feed: str = "pm"
    supersites: tuple[str, ...] = ()
    """Further stations whose composition describes each episode, but that do not vote."""

    def __post_init__(self) -> None:
        for name in self.supersites:
            check_name(name, "station")
        check_name(self.feed, "instrument")
        if len(set(self.stations)) < len(self.stations):
            raise ValueError("stations names a station twice")
