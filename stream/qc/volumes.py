"""Whether a feed's concentrations are per ambient or per standard volume of air."""

from ...connectors.store.files.volumes import recorded_volume
from ..config import Config


def feed_volume(config: Config, station: str, instrument: str) -> str | None:
    """What the config declares, or else what the feed's imported files stated."""
    declared = config.station(station).instrument(instrument).volume
    return declared or recorded_volume(config.data_path, station, instrument)
