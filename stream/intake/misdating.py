"""Which arriving samples a wrong clock has stamped. They are held until an operator has judged."""

from itertools import pairwise

import msgspec

from ...connectors.data.edits import Edit, FeedName
from ...connectors.data.times import BEGINNING, HOUR, MINUTE, format_time
from ...connectors.store import Store
from ...connectors.store.feeds import CLOCK_TOLERANCE, Feed
from ...connectors.store.notes import Event
from ...connectors.store.samples.revising import Reviser, Taken
from ...connectors.store.samples.versions import JUMPED, RECEIVED, TOO_LONG, Version, are_rivals

SAMPLES_FOR_A_JUMP = 3
COVERED_SAMPLES = 10
"""A sample that covers this many others of its variables is held."""
OVERWRITTEN = "overwritten"


def is_from_the_future(start: int, end: int, now: int) -> bool:
    """An hour under way may be reported early, but no more of the future."""
    return start > now + CLOCK_TOLERANCE or end > now + CLOCK_TOLERANCE + HOUR


class Rewrite(msgspec.Struct):
    """Samples in a row, each on a time that the feed already had, while nothing new came."""

    first: Version
    last: Version
    behind: int
    """How far before the feed's newest sample it began."""
    count: int = 1
    is_jump: bool = False

    def is_continued_by(self, version: Version) -> bool:
        gap = max(3 * _length(version), CLOCK_TOLERANCE)
        same_delay = self.is_jump and abs(_delay(version) - _delay(self.last)) <= gap
        return version.start >= self.last.start and (
            version.start <= self.last.end + gap or same_delay
        )

    def keeps_pace(self) -> bool:
        """Corrections come in a burst. A clock that was set back goes on ticking."""
        waited, covered = self.last.received - self.first.received, self.last.end - self.first.end
        return (
            self.count >= SAMPLES_FOR_A_JUMP
            and self.behind > CLOCK_TOLERANCE
            and max(covered / 2, MINUTE) <= waited <= 2 * covered
        )


class ClockWatch:
    """Make it before a feed's batch is added, and let it judge afterwards."""

    def __init__(self, store: Store, name: FeedName) -> None:
        self._store, self._name = store, name
        self._before = store.feeds.get(*name)
        self._stored = store.get(_key(name))
        self._rewrite = self._stored and msgspec.msgpack.decode(self._stored, type=Rewrite)
        self._events: dict[int, Event] = {}

    @staticmethod
    def forget(store: Store, edit: Edit) -> None:
        """The operator says that the clock was right."""
        for feed in store.feeds.all_ever():
            if edit.is_of(feed.name):
                store.put(_key(feed.name), None)

    def judge(self, taken: Taken, reviser: Reviser) -> list[Event]:
        live = list(filter(_is_live, taken.kept))
        if not live or not (feed := self._store.feeds.ever(*self._name)):
            return []
        newest = self._before.last if self._before else BEGINNING
        in_order = live[0].start >= newest and all(b[0] >= a[1] for a, b in pairwise(live))
        if in_order and not self._rewrite:
            return []
        too_long = self._too_long(feed, live)
        if too_long:
            reviser.hold(self._name, too_long, TOO_LONG)
        for version in live:
            if version not in too_long and not self._follow(feed, version, newest, taken, reviser):
                newest = max(newest, version.end)
        if (state := self._rewrite and msgspec.msgpack.encode(self._rewrite)) != self._stored:
            self._store.put(_key(self._name), state)
        return list(self._events.values())

    def _follow(
        self, feed: Feed, version: Version, newest: int, taken: Taken, reviser: Reviser
    ) -> bool:
        """True if the version is held."""
        rewrite = self._rewrite
        related = rewrite and are_rivals(version, rewrite.last, self._store.layouts)
        if rewrite and rewrite.is_jump:
            if related and _delay(version) <= _delay(rewrite.first) - rewrite.behind // 2:
                self._rewrite = None
            elif related and rewrite.is_continued_by(version):
                rewrite.last = version
                reviser.hold(self._name, [version], JUMPED)
                return True
            return False
        corrects = version.arrival in taken.corrections
        if version.start >= newest or not (corrects or self._overlaps(feed, version)):
            if related and version.end > newest:
                self._rewrite = None
            return False
        if not (rewrite and related and rewrite.is_continued_by(version)):
            self._rewrite = Rewrite(version, version, newest - version.start)
            return False
        rewrite.count += version.start > rewrite.last.start
        rewrite.last = version
        if rewrite.keeps_pace():
            rewrite.is_jump = True
            self._events.pop(rewrite.first.received, None)
            reviser.hold(self._name, self._members(feed, rewrite), JUMPED)
        elif corrects and rewrite.count >= SAMPLES_FOR_A_JUMP:
            self._events[rewrite.first.received] = _overwritten(self._name, rewrite)
        return rewrite.is_jump

    def _members(self, feed: Feed, rewrite: Rewrite) -> list[Version]:
        first, last, samples = rewrite.first, rewrite.last, self._store.samples
        span = first.start, last.start + 1
        return [
            version
            for table in ("samples", "superseded")
            for version in samples.rows(table, feed, span)
            if first.arrival <= version.arrival <= last.arrival
            and _is_live(version)
            and are_rivals(version, first, self._store.layouts)
        ]

    def _overlaps(self, feed: Feed, version: Version) -> bool:
        """Whether a sample that came earlier has the middle of this one."""
        middle = (version.start + version.end) // 2
        others = self._store.samples.last_before(feed, middle + 1, 2)
        return any(other.end > middle and self._came_first(other, version) for other in others)

    def _too_long(self, feed: Feed, live: list[Version]) -> list[Version]:
        """The samples that now cover many others, whichever of them came first."""
        longest = max(feed.longest, *map(_length, live))
        shortest = min(feed.cadence, *map(_length, live))
        suspects = {version for version in live if _length(version) >= COVERED_SAMPLES * shortest}
        for version in live:
            if longest >= COVERED_SAMPLES * _length(version):
                before = self._store.samples.last_before(feed, version.start, COVERED_SAMPLES)
                suspects.update(other for other in before if other.end >= version.end)
        return [v for v in sorted(suspects, key=_length) if _is_live(v) and self._covers(feed, v)]

    def _covers(self, feed: Feed, version: Version) -> bool:
        others = self._store.samples.last_before(feed, version.end, 3 * COVERED_SAMPLES)
        inside = [
            other
            for other in others
            if version.start < other.start and COVERED_SAMPLES * _length(other) <= _length(version)
            if are_rivals(other, version, self._store.layouts)
        ]
        return len(inside) >= COVERED_SAMPLES

    def _came_first(self, other: Version, version: Version) -> bool:
        return other.arrival < version.arrival and are_rivals(other, version, self._store.layouts)


def _overwritten(name: FeedName, rewrite: Rewrite) -> Event:
    """A backlog hides its pace, so this may yet be a clock's doing."""
    first, last = rewrite.first, rewrite.last
    message = (
        f"{rewrite.count} samples in a row replaced earlier ones, and count as corrections. If a "
        f"wrong clock stamped them, move them with `supersite shift --station {name[0]} "
        f"--instrument {name[1]} --from {format_time(first.start)} --to {format_time(last.end)} "
        f"--received-after {format_time(first.received)} --by …`, and the earlier ones return"
    )
    return Event(name[0], OVERWRITTEN, name[1], first.received, last.received, False, message)


def _is_live(version: Version) -> bool:
    """Files and numbered revisions are meant to stand where they do."""
    return version.mark == RECEIVED and not version.origin and not version.revision


def _length(version: Version) -> int:
    return version.end - version.start


def _delay(version: Version) -> int:
    return version.received - version.end


def _key(name: FeedName) -> str:
    return f"rewrite/{name[0]}/{name[1]}"
