"""Each kind of edit, with the checks that keep a slip from doing harm."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec import structs

from ...connectors.catalogue import DERIVED
from ...connectors.data import flags, limits
from ...connectors.data.edits import (
    Acceptance,
    ConfigChange,
    Edit,
    Erasure,
    Flag,
    Move,
    Note,
    Renaming,
    Retirement,
    Shift,
    Undo,
)
from ...connectors.data.times import (
    BEGINNING,
    Span,
    format_time,
    merge_spans,
    parse_time,
    wall_clock,
)
from ...connectors.formats.reading import listing
from ...connectors.store import Store
from ...connectors.store.feeds import Feed
from ...connectors.store.files.volumes import record_volume, recorded_volume
from ...connectors.store.runs.view import current_runs
from ...connectors.store.samples.packing import is_from_the_future
from ...connectors.store.samples.trail import selects
from ...connectors.store.samples.versions import Version
from ...models.settings import duration
from ...stream.config import Config
from .committing import commit, new_id, settled_store, signed, whole_trail
from .overlaps import Intervals

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Editor:
    config: Config
    reason: str
    author: str | None = None
    made: dict[str, str] = field(default_factory=dict)
    """The last edit's `id`, and its `outcome` in words."""

    def flag(
        self, station: str, instrument: str, span: Span, code: int, variables: Sequence[str] = ()
    ) -> None:
        """Samples yet to come get the flag too."""
        if code not in flags.KNOWN:
            raise ValueError(
                f"{code} is not an EBAS flag: 699 or 456 invalidates, and 100 restores"
            )
        with settled_store(self.config) as store:
            (feed,) = _feeds(store, station, instrument)
            _check_variables(feed, sorted(store.feeds.variables(feed)), variables)
        if span[0] >= feed.last or span[1] <= feed.first:
            log.warning("No sample lies in this span yet: %s.", _extent(feed))
        meaning = (
            "valid" if code in flags.VALID else "invalid" if code in flags.INVALID else "missing"
        )
        edit = Flag(new_id(), station, instrument, *span, code, tuple(variables))
        self._commit(edit, f"Flagged {code:03d} ({meaning})")

    def erase(
        self, station: str, instrument: str | None, span: Span, held: bool, received_after: int
    ) -> None:
        edit = Erasure(new_id(), station, instrument or "", *span, held, received_after)
        with settled_store(self.config) as store:
            count = _count(store, edit)
        self._commit(edit, f"Erased {count} samples from every result")

    def shift(
        self, station: str, instrument: str, span: Span, by: int, held: bool, received_after: int
    ) -> None:
        edit = Shift(new_id(), station, instrument, *span, held, received_after, by=by)
        with settled_store(self.config) as store:
            (feed,) = _feeds(store, station, instrument)
            claimed = [v[:2] for v in store.samples.rows("held", feed, span)]
            edit = structs.replace(edit, spared=tuple(merge_spans(claimed, feed.cadence)))
            count = _count(store, edit)
            _check_landing(store, feed, edit, by)
            near = [f.id for f in store.edits.in_force(*feed.name) if _touch(f, span)]
        if near:
            log.warning("Flags stay on their times, and do not move along: %s.", listing(near))
        self._commit(edit, f"Moved {count} samples")

    def accept(self, station: str, instrument: str | None, span: Span) -> None:
        edit = Acceptance(new_id(), station, instrument or "", *span, only_held=True)
        with settled_store(self.config) as store:
            count = _count(store, edit)
            for feed in _feeds(store, station, instrument):
                _check_times(Intervals.of(_selected(store, feed, edit)), 0)
        self._commit(edit, f"Accepted {count} held samples as they are stamped")

    def rename(self, station: str, instrument: str | None, new_name: str) -> None:
        """`new_name` is a station, an instrument of the same station, or `station/instrument`."""
        *first, last = new_name.split("/", 1)
        if first and not instrument:
            raise ValueError("a name with / is for one feed: give --instrument")
        new = (first[0] if first else station, last) if instrument else (last, "")
        edit = Renaming(
            new_id(), station, instrument or "", new_station=new[0], new_instrument=new[1]
        )
        with settled_store(self.config) as store:
            count, feeds = _count(store, edit), _feeds(store, station, instrument)
            for feed in feeds:
                self._check_new_name(store, feed, edit)
            run = current_runs(store).get(station)
        for feed in feeds:
            if volume := recorded_volume(self.config.data_path, *feed.name):
                record_volume(self.config.data_path, *edit.new_name(feed.name), volume)
        self._commit(edit, f"Moved {count} samples to {'/'.join(filter(None, new))}")
        log.info("Messages that still use the old name would start that feed again.")
        if run:
            log.warning("The re-fit %s knows the old name only: make it again with `refit`.", run)

    def retire(self, station: str, instrument: str | None) -> None:
        with settled_store(self.config) as store:
            names = listing(["/".join(feed.name) for feed in _feeds(store, station, instrument)])
        edit = Retirement(new_id(), station, instrument or "")
        self._commit(edit, f"Retired {names}. The data stays, and silence raises no alert")

    def note(self, station: str, instrument: str | None, span: Span) -> None:
        if not self.reason.strip():
            raise ValueError("the note is empty")
        if station not in self.config.stations and station not in self.config.cities:
            with settled_store(self.config) as store:
                _feeds(store, station, instrument)
        self._commit(Note(new_id(), station, instrument or "", *span), "Noted")

    def undo(self, target: str) -> None:
        edit = whole_trail(self.config).edits.get(target)
        if edit is None:
            raise ValueError(f"there is no edit {target!r}: see `supersite export audit`")
        if isinstance(edit, ConfigChange):
            raise ValueError(f"{target} is a change of the config: take it back in that file")
        if edit.undone is not None:
            log.info("%s was undone at %s.", target, format_time(edit.undone))
            return
        undo = Undo(new_id(), edit.station, edit.instrument, edit.start, edit.end, target=target)
        self._commit(undo, f"The {edit.kind} {target} is undone")

    def _commit(self, edit: Edit, outcome: str) -> None:
        commit(self.config, signed(edit, self.reason, self.author))
        log.info("%s. To take it back: supersite undo %s", outcome, edit.id)
        self.made.update(id=edit.id, outcome=f"{outcome}.")

    def _check_new_name(self, store: Store, feed: Feed, edit: Renaming) -> None:
        config, new = self.config, edit.new_name(feed.name)
        if new == feed.name:
            raise ValueError(f"{'/'.join(new)} is its name already")
        if not config.hosts_station(new[0]):
            raise ValueError(f"station {new[0]!r} is not assigned to this host of the cluster")
        config.station(new[0]).instrument(new[1])
        declared = config.station(feed.station).instruments
        if (feed.instrument in declared and new[1] not in config.station(new[0]).instruments) or (
            not edit.instrument
            and feed.station in config.stations
            and new[0] not in config.stations
        ):
            raise ValueError(
                f"the config has settings for {'/'.join(feed.name)} and none for {'/'.join(new)}: "
                "rename its section first, and restart the service"
            )
        if not (there := store.feeds.ever(*new)):
            store.feeds.check_room(*new)
        elif there.samples:
            moving = Intervals.of(store.samples.current(feed))
            _refuse_clash(store, moving, Intervals.of(store.samples.current(there)), new)


def parse_offset(text: str) -> int:
    """A signed length of time, in one unit or several.

    >>> parse_offset("-1h30min") // 60_000_000
    -90
    """
    unsigned = text.strip().removeprefix("+").removeprefix("-")
    pieces = re.split(r"(?<=[a-zA-Z]) ?(?=\d)", unsigned)
    return sum(map(duration, pieces)) * (-1 if text.strip().startswith("-") else 1)


def _feeds(store: Store, station: str, instrument: str | None) -> list[Feed]:
    """A slip in a name would change nothing, and leave the bad data in."""
    held = store.samples.held_counts()
    feeds = [
        feed
        for feed in store.feeds.all_ever()
        if feed.samples or any(topic.endswith(f"/{'/'.join(feed.name)}") for topic in held)
    ]
    if own := [f for f in feeds if f.station == station and instrument in (None, f.instrument)]:
        return own
    known = listing(["/".join(feed.name) for feed in feeds]) or "none"
    name = "/".join(filter(None, [station, instrument]))
    raise ValueError(f"{name} has no samples; the feeds are: {known}")


def _selected(store: Store, feed: Feed, move: Move) -> Iterator[Version]:
    span = move.start, move.end
    held = store.samples.rows("held", feed, span)
    current = () if move.only_held else store.samples.current(feed, *span)
    for versions, is_held in ((held, True), (current, False)):
        yield from (v for v in versions if selects(move, feed.name, v.start, v.received, is_held))


def _count(store: Store, move: Move) -> int:
    feeds = _feeds(store, move.station, move.instrument or None)
    if count := sum(1 for feed in feeds for _ in _selected(store, feed, move)):
        return count
    which = "held sample" if move.only_held else "sample"
    late = " and arrived that late" * (move.received_after > BEGINNING)
    extents = "; ".join(_extent(feed) for feed in feeds if feed.samples)
    raise ValueError(f"no {which} starts in this span{late}. {extents}")


def _check_landing(store: Store, feed: Feed, edit: Shift, by: int) -> None:
    moving = Intervals.of(_selected(store, feed, edit))
    _check_times(moving, by)
    landed = moving.moved(by)
    there = store.samples.current(
        feed, int(landed.start.min()) - feed.longest, int(landed.end.max())
    )
    staying = (v for v in there if not selects(edit, feed.name, v.start, v.received, False))
    _refuse_clash(store, landed, Intervals.of(staying), feed.name)


def _check_times(samples: Intervals, by: int) -> None:
    now, earliest = wall_clock(), parse_time(f"{limits.FIRST_YEAR}-01-01")
    for at in (samples.start.argmin(), samples.end.argmax()) if len(samples.start) else ():
        start, end = int(samples.start[at]), int(samples.end[at])
        if start + by < earliest or is_from_the_future(start + by, end + by, now):
            where = f"before {limits.FIRST_YEAR}" if start + by < earliest else "in the future"
            raise ValueError(f"the sample from {format_time(start)} would lie {where}")


def _refuse_clash(store: Store, new: Intervals, old: Intervals, name: tuple[str, str]) -> None:
    """Equal samples may meet, as when a file was imported under both names."""
    if len(clashing := np.flatnonzero(new.clashes(old, store.layouts))):
        first, last = map(format_time, new.start[clashing[[0, -1]]].tolist())
        raise ValueError(
            f"{len(clashing)} samples would overlap others of {'/'.join(name)}, from {first} to "
            f"{last}: erase one or the other first"
        )


def _check_variables(feed: Feed, names: list[str], patterns: Sequence[str]) -> None:
    from ...stream.qc.spellings import matching

    absorption = [name.replace("bc_", "babs_") for name in names]
    for pattern in patterns:
        if not matching([*names, *absorption, *DERIVED, "n_total"], [pattern]).any():
            only = listing(names, 20)
            raise ValueError(f"{feed.instrument} has no variable {pattern!r}, only {only}")


def _touch(edit: Edit, span: Span) -> bool:
    return edit.start < span[1] and edit.end > span[0]


def _extent(feed: Feed) -> str:
    return f"{feed.instrument} runs from {format_time(feed.first)} to {format_time(feed.last)}"
