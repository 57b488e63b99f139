"""Keeps a station's newest spectra and the bins of older ones, which several steps read."""

from collections.abc import Callable, Hashable, Sized
from typing import Any, NamedTuple, TypeVar

from ...connectors.data.observations import Observations
from ...connectors.data.times import Span, whole_bins
from ...connectors.store import Store
from ...connectors.store.feeds import Feed
from ..config import Config
from ..engine.tasks import HISTORY
from .checked import reach
from .stored_samples import checked_samples, cycle_of

T = TypeVar("T", bound=Sized)
# The steps of rCMB read this many of its bins on either side of a change.
_BINS_AROUND = 3
_MOST_SAMPLES, _MOST_BINS = 500, 4000


class _Kept(NamedTuple):
    span: Span
    versions: object
    content: Any


class RecentSpectra:
    """A new spectrum is then checked once, and put into bins once."""

    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._config = store, config
        self._checked: dict[int, _Kept] = {}
        self._derived: dict[Hashable, _Kept] = {}
        """The least recently used comes first."""

    def samples(self, feed: Feed, start: int, end: int) -> Observations:
        if around := self._around(feed, start, end):
            return around.content.overlapping(start, end)
        return checked_samples(self._store, self._config, feed, start, end)

    def derive(self, feed: Feed, span: Span, key: Hashable, make: Callable[[Observations], T]) -> T:
        """What `make` gives for the checked samples of this span or a wider one."""
        span = around.span if (around := self._around(feed, *span)) else span
        key, versions = (feed.id, span, key), self._versions(feed, span)
        kept = self._derived.pop(key, None)
        if not kept or kept.versions != versions:
            kept = _Kept(span, versions, make(self.samples(feed, *span)))
        self._derived[key] = kept
        while sum(len(own.content) + 1 for own in self._derived.values()) > _MOST_BINS:
            del self._derived[next(iter(self._derived))]
        return kept.content

    def _around(self, feed: Feed, start: int, end: int) -> _Kept | None:
        """The samples of a wider span, if they are few spectra."""
        station, kept = self._config.station(feed.station), self._checked.get(feed.id)
        is_inside = kept and kept.span[0] <= start and end <= kept.span[1]
        if kept and is_inside and kept.versions == self._versions(feed, kept.span):
            return kept
        around = _BINS_AROUND * station.rcmb.step
        is_few = end - start <= min(_MOST_SAMPLES * feed.cadence - 2 * around, HISTORY)
        if feed.instrument != station.rcmb.feed or not is_few:
            return None
        around += 2 * (cycle_of(station.instrument(feed.instrument)) or 0)
        span = whole_bins(start - around, end + around, station.rcmb.step)
        data = checked_samples(self._store, self._config, feed, *span)
        self._checked[feed.id] = _Kept(span, self._versions(feed, span), data)
        return self._checked[feed.id]

    def _versions(self, feed: Feed, span: Span) -> object:
        """It differs once a sample or a flag has changed that the checks of this span look at."""
        instrument = self._config.station(feed.station).instrument(feed.instrument)
        distance = reach(instrument, feed.longest) + 2 * feed.longest
        partitions = self._store.partitions.of(feed, span[0] - distance, span[1] + distance)
        return self._store.edits.edition, [(own.start, own.version) for own in partitions]
