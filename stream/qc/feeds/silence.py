"""The state of a feed, and when it counts as silent."""

from ....connectors.data.times import DAY, HOUR, MINUTE
from ....connectors.store.feeds import Feed
from ....connectors.store.notes import State
from ....models.settings import duration
from ...config import Config
from ...config.instrument import InstrumentConfig

FEED_STATES = ("ok", "silent", "invalid", "retired")
_USUAL_DELAY = {"ocec": 2 * HOUR, "marga": 2 * HOUR, "filter": 60 * DAY}
_MISSED_SAMPLES = 3


def feed_state(config: Config, feed: Feed, stored: State | None, now: int) -> State:
    """Silence is judged by the clock, since stored health stands still while the processor does."""
    if feed.retired:
        return "retired"
    if now - feed.last > silence_limit(config, feed):
        return "silent"
    return "invalid" if stored == "invalid" else "ok"


def silence_limit(config: Config, feed: Feed) -> int:
    """How long after the end of its last sample."""
    station = config.station(feed.station)
    if stated := station.silent_after.get(feed.instrument):
        return duration(stated)
    declared = station.instruments.get(feed.instrument) or InstrumentConfig()
    spacing = max(feed.cadence, duration(declared.cycle) if declared.cycle else 0)
    delay = _USUAL_DELAY.get(declared.kind or feed.instrument, 0)
    return max(_MISSED_SAMPLES * spacing, 30 * MINUTE) + delay
