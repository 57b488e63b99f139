"""What a re-fit's rows were made from, and the hours in which that has changed since.

Input is judged by content, as a fingerprint of each feed's hourly means. So it counts as unchanged
again once an edit is undone, and after the store has been rebuilt.
"""

import zlib
from collections.abc import Iterator
from typing import NamedTuple, Self

import msgspec
import numpy as np

from ...data.edits import FeedName
from ...data.observations import Bools, Observations, Times
from ...data.results import Results
from ...data.times import BEGINNING, DAY, FOREVER, HOUR, Span
from .. import Store
from ..feeds import closed_until

MEASURED = "aligned"
_BLOCK = 30 * DAY
_NO_HOURS = np.empty(0, np.int64)


class Dependence(msgspec.Struct, frozen=True):
    """The feeds that a table draws on, and how far before and after each row."""

    feeds: list[FeedName]
    before: int = 0
    after: int = 0

    def save(self, store: Store, table: str, owner: str) -> None:
        store.notes.put_document(owner, f"inputs/table/{table}", msgspec.json.encode(self))


class Prints(NamedTuple):
    """A fingerprint for each hour that has a valid value."""

    hours: Times
    marks: np.ndarray

    @classmethod
    def of(cls, store: Store, feed: FeedName, span: Span) -> Self:
        first, last = store.results.extent(MEASURED, *feed) or (0, 0)
        hours, marks = [_NO_HOURS], [_NO_HOURS]
        end = min(last, span[1])
        for start in range(max(first, span[0]), end, _BLOCK):
            rows = store.results.read(MEASURED, *feed, start, min(start + _BLOCK, end))
            own = _fingerprints(rows)
            hours.append(rows.data.start[own != 0])
            marks.append(own[own != 0])
        return cls(np.concatenate(hours), np.concatenate(marks))

    def at(self, hours: Times) -> np.ndarray:
        """0 for an hour without a valid value."""
        found = np.zeros(len(hours), np.int64)
        _, asked, own = np.intersect1d(hours, self.hours, True, return_indices=True)
        found[asked] = self.marks[own]
        return found


class Snapshot(msgspec.Struct, frozen=True):
    """One feed as a re-fit saw it."""

    closed: int
    """No row that was final could depend on a later hour."""
    table: bytes = b""
    """Three rows: the hours, and two fingerprints of each, either of which means no change."""

    @classmethod
    def of(cls, closed: int, hours: Times, own: np.ndarray, live: np.ndarray) -> Self:
        return cls(closed, np.array([hours, own, live], "<i8").tobytes())

    @classmethod
    def load(cls, store: Store, feed: FeedName) -> Self | None:
        body = store.notes.document(feed[0], f"inputs/feed/{feed[1]}")
        return msgspec.msgpack.decode(body, type=cls) if body else None

    def save(self, store: Store, feed: FeedName) -> None:
        store.notes.put_document(feed[0], f"inputs/feed/{feed[1]}", msgspec.msgpack.encode(self))

    def prints(self, span: Span) -> tuple[Prints, Prints]:
        table = np.frombuffer(self.table, "<i8").reshape(3, -1)
        hours, own, live = table[:, slice(*np.searchsorted(table[0], span))]
        return Prints(hours, own), Prints(hours, live)


class RunInputs:
    """Compares a run's input with the live store. It remembers its answers, so keep it briefly."""

    def __init__(self, run: Store, live: Store, span: Span, created: int) -> None:
        self._run, self._live, self._created = run, live, created
        self._span: Span = run.get("inputs from", span[0]), run.get("inputs until", span[1])
        self.is_noted = run.get("inputs from") is not None
        """False for a run of format 1, until the processor has started once."""
        self._snapshots: dict[FeedName, Snapshot] = {}
        self._changed: dict[tuple[FeedName, int], Times] = {}

    def dependence(self, table: str, owner: str, part: str = "") -> Dependence:
        if table == MEASURED:
            return Dependence([(owner, part)])
        if body := self._run.notes.document(owner, f"inputs/table/{table}"):
            return msgspec.json.decode(body, type=Dependence)
        feeds = [key[1:] for key in self._run.results.keys(MEASURED)]
        return Dependence([feed for feed in feeds if feed[0] == owner] or feeds, FOREVER, FOREVER)

    def outdated(self, data: Observations, needs: Dependence) -> Bools:
        """The rows that draw on an hour which has changed."""
        found = np.zeros(len(data), bool)
        if not len(data):
            return found
        start, end = data.start - needs.before, data.end + needs.after
        for feed in needs.feeds:
            hours = self.changed(feed, (int(start.min()), int(end.max())))
            settled = hours[hours < self.snapshot(feed).closed]
            found |= reach_into(start, end, settled) | reach_into(data.start, data.end, hours)
        return found

    def changed(self, feed: FeedName, span: Span) -> Times:
        """The starts of a feed's changed hours that overlap a span."""
        hours = np.concatenate([_NO_HOURS, *self._changed_by_block(feed, span)])
        return hours[(hours + HOUR > span[0]) & (hours < span[1])]

    def snapshot(self, feed: FeedName) -> Snapshot:
        if feed not in self._snapshots:
            snapshot = Snapshot.load(self._run, feed)
            if not self.is_noted:
                hours, marks = Prints.of(self._run, feed, self._span)
                snapshot = Snapshot.of(self._created, hours, marks, marks)
            self._snapshots[feed] = snapshot or Snapshot(closed_until(0, self._created))
        return self._snapshots[feed]

    def _changed_by_block(self, feed: FeedName, span: Span) -> Iterator[Times]:
        snapshot = self.snapshot(feed)
        seen = snapshot.prints((BEGINNING, FOREVER))[0].hours
        edges = [*seen[:1], *seen[-1:] + HOUR, *(self._live.results.extent(MEASURED, *feed) or ())]
        low, high = self._span
        first = max(span[0], low, int(min(edges, default=0)))
        last = min(span[1], high, int(max(edges, default=0)))
        for block in range(first // _BLOCK * _BLOCK, last, _BLOCK):
            if (feed, block) not in self._changed:
                within = max(block, low), min(block + _BLOCK, high)
                now, (own, live) = Prints.of(self._live, feed, within), snapshot.prints(within)
                hours = np.union1d(now.hours, own.hours)
                marks = now.at(hours)
                differs = (marks != own.at(hours)) & (marks != live.at(hours))
                self._changed[feed, block] = hours[differs]
            yield self._changed[feed, block]


def reach_into(start: Times, end: Times, hours: Times) -> Bools:
    """Which spans overlap one of some hours, given by their starts in order."""
    return np.searchsorted(hours, start - HOUR, "right") < np.searchsorted(hours, end)


def _fingerprints(rows: Results) -> np.ndarray:
    """Blind to the order of columns, to empty ones, and to rounding beyond single precision."""
    data = rows.data
    mixed = np.zeros(data.values.shape, np.uint64)
    mixed += np.array([zlib.crc32(name.encode()) + 1 for name in data.variables], np.uint64)
    for layer in (data.values, data.errors, rows.coverage):
        with np.errstate(over="ignore"):
            single = np.where(np.isnan(layer), np.inf, layer + 0.0).astype(np.float32)
        mixed = (mixed ^ single.view(np.uint32)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(31)
    mixed[np.isnan(data.values)] = 0
    return mixed.sum(axis=1, dtype=np.uint64).view(np.int64)
