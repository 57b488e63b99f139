"""The audit trail, and where its edits put each version of a sample."""

import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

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
from .versions import DERIVED, FUTURE, HELD, REPLACED, Version, are_equal, are_rivals

_ON_TIME = 15 * MINUTE
_Edit = TypeVar("_Edit", bound=Edit)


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
        self._undone_at: dict[str, int] = {}
        for edit in reversed(edits):
            if isinstance(edit, Undo) and edit.id not in undone:
                undone[edit.target], self._undone_at[edit.target] = edit.made, edit.arrival
        self.edits = {e.id: structs.replace(e, undone=undone.get(e.id, e.undone)) for e in edits}
        self.in_force = [edit for edit in self.edits.values() if edit.undone is None]
        self.retirements = [edit for edit in self.in_force if isinstance(edit, Retirement)]
        self._renamings = [edit for edit in self.edits.values() if isinstance(edit, Renaming)]
        moves = (edit for edit in self.edits.values() if isinstance(edit, Move))
        self._all_moves = [own for move in moves for own in self._under_each_name(move)]
        self.moves = [move for move in self._all_moves if move.undone is None]
        self._flags: dict[FeedName, list[Flag]] = defaultdict(list)
        self._files: dict[str, tuple[Import, ImportedFile]] = {}
        self._families: dict[str, list[tuple[Import, ImportedFile]]] = defaultdict(list)
        self._removed: dict[str, list[Removal]] = defaultdict(list)
        self.last_move = max((move.arrival for move in self.moves), default=0)
        """No edit moves a version that arrived after this."""
        for edit in self.edits.values():
            if isinstance(edit, Flag) and edit.undone is None:
                for name in {self.present_name(own) for own in self._under_each_name(edit)}:
                    self._flags[name].append(edit)
            elif isinstance(edit, Import):
                for file in edit.files:
                    self._files[file.origin] = edit, file
                    self._families[file.family].append((edit, file))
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
        for move in self.moves:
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
        """Its import was undone, or replaced by a later one of the same file.

        A later import of the grown file stored no copies of these rows, so it keeps them in.
        """
        if not (found := self._files.get(version.origin or "")):
            return False
        edit, own = found
        return self._is_removed(own, version.start) or (
            edit.undone is not None
            and not any(
                later.undone is None
                and later.arrival > edit.arrival
                and file.sha256 != own.sha256
                and (file.station, file.instrument) == (own.station, own.instrument)
                and not self._is_removed(file, version.start)
                for later, file in self._families[own.family]
            )
        )

    def repeats(
        self, feed: FeedName, version: Version, earlier: Sequence[Version], layouts: Layouts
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
            and not _was_only_displaced(other, earlier, layouts)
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
        own = self._under_each_name(edit)
        regions = (Region(f, edit.start, edit.end) for f in feeds if any(e.is_of(f) for e in own))
        return {source for region in regions for source, _ in self.sources(region)}

    def _under_each_name(self, edit: _Edit) -> list[_Edit]:
        """What was done to renamed samples still holds for them once the renaming is undone."""
        names = [(edit, False)]
        for renaming in () if isinstance(edit, Renaming) else reversed(self._renamings):
            if renaming.arrival < edit.arrival < self._undone_at.get(renaming.id, edit.arrival + 1):
                names += [
                    (_before(renaming, own), is_apart or renaming.undone is not None)
                    for own, is_apart in names
                    if _is_of_renamed(own, renaming)
                ]
        return [edit, *(own for own, is_apart in names if is_apart)]

    def _is_removed(self, file: ImportedFile, start: int) -> bool:
        removals = self._removed.get(file.origin)
        return removals is not None and any(r.start <= start < r.end for r in removals)

    def _follow(self, feed: FeedName, version: Version) -> Placed | None:
        name, start, held, last = feed, version.start, version.mark in HELD, None
        for move in self.moves if version.arrival < self.last_move else ():
            if (
                move.arrival > version.arrival
                and move.id != last
                and selects(move, name, start, version.received, held)
            ):
                last = move.id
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


def _is_of_renamed(edit: Edit, renaming: Renaming) -> bool:
    instruments = {edit.instrument, renaming.new_instrument} - {""}
    return edit.station == renaming.new_station and len(instruments) < 2


def _before(renaming: Renaming, edit: _Edit) -> _Edit:
    """The edit under the old name, for the samples that had arrived by the renaming."""
    instrument = renaming.instrument or edit.instrument
    return structs.replace(
        edit, station=renaming.station, instrument=instrument, arrival=renaming.arrival
    )


def _was_only_displaced(version: Version, slot: Iterable[Version], layouts: Layouts) -> bool:
    """Format 1 let a message replace one of other variables."""
    return version.mark == REPLACED and not any(
        other.arrival > version.arrival and are_rivals(version, other, layouts) for other in slot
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
