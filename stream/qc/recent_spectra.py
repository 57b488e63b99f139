"""Keeps the checked samples around a station's newest spectra, which several steps read in turn."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ...connectors.data.observations import Observations
from ...connectors.data.times import Span, whole_bins
from ...connectors.store import Store
from ...connectors.store.feeds import Feed
from ..config import Config
from .checked import reach
from .stored_samples import checked_samples, cycle_of

T = TypeVar("T")
# The steps of rCMB read this many of its bins on either side of a change.
_BINS_AROUND = 3
_MOST_SAMPLES = 500


@dataclass
class _Checked:
    span: Span
    versions: object
    data: Observations
    derived: dict[Hashable, Any] = field(default_factory=dict)


class RecentSpectra:
    """A new spectrum is then checked once, and put into bins once."""

    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._config = store, config
        self._kept: dict[int, _Checked] = {}

    def samples(self, feed: Feed, start: int, end: int) -> Observations:
        return self._around(feed, start, end).data.overlapping(start, end)

    def derive(self, feed: Feed, span: Span, key: Hashable, make: Callable[[Observations], T]) -> T:
        """What `make` gives for the checked samples of this span or a wider one."""
        checked = self._around(feed, *span)
        if key not in checked.derived:
            checked.derived[key] = make(checked.data)
        return checked.derived[key]

    def _around(self, feed: Feed, start: int, end: int) -> _Checked:
        station, kept = self._config.station(feed.station), self._kept.get(feed.id)
        is_inside = kept and kept.span[0] <= start and end <= kept.span[1]
        if kept and is_inside and kept.versions == self._versions(feed, kept.span):
            return kept
        around = _BINS_AROUND * station.rcmb.step
        is_few = end - start + 2 * around <= _MOST_SAMPLES * feed.cadence
        if feed.instrument != station.rcmb.feed or not is_few:
            data = checked_samples(self._store, self._config, feed, start, end)
            return _Checked((start, end), None, data)
        around += 2 * (cycle_of(station.instrument(feed.instrument)) or 0)
        span = whole_bins(start - around, end + around, station.rcmb.step)
        data = checked_samples(self._store, self._config, feed, *span)
        self._kept[feed.id] = _Checked(span, self._versions(feed, span), data)
        return self._kept[feed.id]

    def _versions(self, feed: Feed, span: Span) -> object:
        """It differs once a sample or a flag has changed that the checks of this span look at."""
        instrument = self._config.station(feed.station).instrument(feed.instrument)
        distance = reach(instrument, feed.longest) + 2 * feed.longest
        partitions = self._store.partitions.of(feed, span[0] - distance, span[1] + distance)
        return self._store.edits.edition, [(own.start, own.version) for own in partitions]
