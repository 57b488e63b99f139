"""The audit trail, and where its edits put each version of a sample."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from ...data.edits import (
    Acceptance,
    Edit,
    Erasure,
    FeedName,
    Flag,
    Import,
    ImportedFile,
    Move,
    Removal,
    Renaming,
    Retirement,
    Shift,
    Undo,
    decode_edit,
    encode_edit,
)
from ...data.times import MINUTE, Span
from ..database import Database, seal
from ..layouts import Layouts
from .versions import DERIVED, FUTURE, HELD, REPLACED, Version, are_equal

_ON_TIME = 15 * MINUTE


class Region(NamedTuple):
    """The samples of a feed that start in a span."""

    feed: FeedName
    start: int
    end: int


class Placed(NamedTuple):
    """A version under the name and at the time that the edits give it."""

    feed: FeedName
    version: Version
    held: bool


class Trail:
    """Edits in their order. Versions are never altered, so undoing an edit is leaving it out."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        undone: dict[str, int] = {}
        for edit in reversed(edits):
            if isinstance(edit, Undo) and edit.id not in undone:
                undone[edit.target] = edit.made
        self.edits = {e.id: structs.replace(e, undone=undone.get(e.id, e.undone)) for e in edits}
        self.in_force = [edit for edit in self.edits.values() if edit.undone is None]
        self.retirements = [edit for edit in self.in_force if isinstance(edit, Retirement)]
        self._all_moves = [edit for edit in self.edits.values() if isinstance(edit, Move)]
        self._moves = [move for move in self._all_moves if move.undone is None]
        self._flags: dict[FeedName, list[Flag]] = defaultdict(list)
        self._files: dict[str, tuple[Import, ImportedFile]] = {}
        self._removed: dict[str, list[Removal]] = defaultdict(list)
        self.last_move = max((move.arrival for move in self._moves), default=0)
        """No edit moves a version that arrived after this."""
        for edit in self.edits.values():
            if isinstance(edit, Flag) and edit.undone is None:
                self._flags[self.present_name(edit)].append(edit)
            elif isinstance(edit, Import):
                self._files |= {file.origin: (edit, file) for file in edit.files}
                for removal in edit.removes if edit.undone is None else ():
                    self._removed[removal.origin].append(removal)

    def flags(self, feed: FeedName) -> list[Flag]:
        return self._flags.get(feed, [])

    def flagged_feeds(self) -> set[FeedName]:
        return set(self._flags)

    def retired_since(self, feed: FeedName) -> int | None:
        own = [e.made for e in self.retirements if self.present_name(e) in (feed, (feed[0], ""))]
        return max(own, default=None)

    def present_name(self, edit: Edit, name: FeedName | None = None) -> FeedName:
        """What an edit's feed, or another that it names, is called after the renamings since."""
        name = name or (edit.station, edit.instrument)
        for move in self._moves:
            if isinstance(move, Renaming) and move.arrival > edit.arrival and move.is_of(name):
                name = move.new_name(name)
        return name

    def file_of(self, version: Version) -> ImportedFile | None:
        found = self._files.get(version.origin or "")
        return found and found[1]

    def outranks_all(self, version: Version) -> bool:
        found = self._files.get(version.origin or "")
        return bool(found and found[0].replace)

    def is_replaced(self, file: ImportedFile) -> bool:
        removals = self._removed.get(file.origin, ())
        return any(r.start <= file.start and file.end <= r.end for r in removals)

    def is_withdrawn(self, version: Version) -> bool:
        """Its import was undone, or replaced by a later one of the same file."""
        if not (found := self._files.get(version.origin or "")):
            return False
        removals = self._removed.get(found[1].origin, ())
        return found[0].undone is not None or any(
            r.start <= version.start < r.end for r in removals
        )

    def repeats(
        self, feed: FeedName, version: Version, earlier: Iterable[Version], layouts: Layouts
    ) -> list[Version]:
        """The earlier versions that make this one a duplicate."""
        if self.outranks_all(version):
            return []
        return [
            other
            for other in earlier
            if are_equal(version, other, layouts)
            and not self.is_withdrawn(other)
            and not self._agree_by_chance(feed, version, other)
        ]

    def place(self, feed: FeedName, versions: Sequence[Version], layouts: Layouts) -> list[Placed]:
        """Where the versions that arrived with one start are now, but for those that are gone."""
        journeys = (
            self._follow(feed, version)
            for count, version in enumerate(versions)
            if version.mark != REPLACED
            and not self.is_withdrawn(version)
            and not (count and self.repeats(feed, version, versions[:count], layouts))
        )
        return [placed for placed in journeys if placed]

    def sources(self, region: Region) -> set[tuple[Region, int]]:
        """Where versions that are now in a region may have arrived, and how far they moved."""
        found = {(region, 0)}
        for move in reversed(self._all_moves):
            for (feed, start, end), moved in list(found):
                if isinstance(move, Shift) and move.is_of(feed):
                    low, high = max(start - move.by, move.start), min(end - move.by, move.end)
                    if low < high:
                        found.add((Region(feed, low, high), moved + move.by))
                elif isinstance(move, Renaming):
                    before = move.station, move.instrument or feed[1]
                    if move.new_name(before) == feed:
                        found.add((Region(before, start, end), moved))
        return found

    def reach(self, edit: Edit, feeds: Iterable[FeedName]) -> set[Region]:
        """Where the versions arrived whose place an edit may alter."""
        # The samples of an import follow it, so only undoing it has any of them to move.
        undoing = isinstance(edit, Undo)
        while isinstance(edit, Undo):
            edit = self.edits[edit.target]
        if isinstance(edit, Import):
            parts = (*edit.files, *edit.removes) if undoing else edit.removes
            return {Region((p.station, p.instrument), p.start, p.end) for p in parts}
        if not isinstance(edit, Move):
            return set()
        regions = (Region(feed, edit.start, edit.end) for feed in feeds if edit.is_of(feed))
        return {source for region in regions for source, _ in self.sources(region)}

    def _follow(self, feed: FeedName, version: Version) -> Placed | None:
        name, start, held = feed, version.start, version.mark in HELD
        for move in self._moves if version.arrival < self.last_move else ():
            if move.arrival > version.arrival and selects(
                move, name, start, version.received, held
            ):
                if isinstance(move, Erasure):
                    return None
                if isinstance(move, Renaming):
                    name = move.new_name(name)
                elif isinstance(move, Shift | Acceptance):
                    start, held = start + (move.by if isinstance(move, Shift) else 0), False
        if (name, start, held) != (feed, version.start, version.mark in HELD):
            end, mark = version.end + start - version.start, version.mark if held else DERIVED
            version = version._replace(start=start, end=end, mark=mark)
        return Placed(name, version, held)

    def _agree_by_chance(self, feed: FeedName, version: Version, other: Version) -> bool:
        """A true sample may equal the misdated one that had its time before."""
        if other.mark == FUTURE:
            punctual = version.received - version.end <= _ON_TIME
            return punctual and version.mark not in HELD
        new, old = self.file_of(version), self.file_of(other)
        if not new or not old or new.rules == old.rules:
            return False
        placed = self._follow(feed, other)
        return placed is None or placed.version.start != other.start


def selects(move: Move, feed: FeedName, start: int, received: int, held: bool) -> bool:
    return (
        move.start <= start < move.end
        and move.is_of(feed)
        and received >= move.received_after
        and (held or not (move.only_held or _within(start, move.spared)))
    )


def _within(moment: int, spans: Iterable[Span]) -> bool:
    return any(start <= moment < end for start, end in spans)


class Edits:
    """The trail in the store."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._trail, self._edition = Trail([]), ""

    @property
    def edition(self) -> str | None:
        """Differs whenever the trail does, also after a rollback."""
        return self._db.scalar("SELECT value FROM meta WHERE key = 'trail'")

    @property
    def trail(self) -> Trail:
        with self._db.transaction(write=False):
            if (edition := self.edition) != self._edition:
                self._trail, self._edition = Trail(list(map(decode_edit, self.bodies()))), edition
        return self._trail

    def bodies(self) -> Iterator[bytes]:
        rows = self._db.checked("SELECT body, seal FROM edits ORDER BY rowid")
        return (body for (body,) in rows)

    def put(self, edit: Edit) -> None:
        body = encode_edit(edit)[1]
        self._db.execute(
            "INSERT INTO edits VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET body = excluded.body, seal = excluded.seal",
            (edit.id, edit.station, edit.instrument, body, seal([body])),
        )
        self._db.execute(
            "INSERT OR REPLACE INTO meta VALUES ('trail', ?, NULL)", (secrets.token_hex(8),)
        )

    def in_force(self, station: str, instrument: str) -> list[Flag]:
        return self.trail.flags((station, instrument))

    def all(self) -> list[Edit]:
        """The whole trail, undone edits too."""
        return list(self.trail.edits.values())
