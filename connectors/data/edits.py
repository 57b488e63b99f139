"""What the audit trail records. Edits pass through the journal, like samples."""

from typing import Any

import msgspec
from msgspec import Struct

from .times import BEGINNING, FOREVER, Span

TOPIC = "$edit"
"""No broker delivers this topic to ingest, so only local commands can make an edit."""
_IMPORTED = "$import/"

FeedName = tuple[str, str]
"""Station and instrument."""


class _Scope(Struct, frozen=True, tag_field="kind", omit_defaults=True):
    id: str
    station: str = ""
    instrument: str = ""
    """Empty for all of the station's."""
    start: int = BEGINNING
    end: int = FOREVER


class Edit(_Scope, frozen=True, kw_only=True):
    reason: str = ""
    author: str = ""
    made: int = 0
    arrival: int = 0
    """Its place among the samples, which the store fills in."""
    undone: int | None = None
    """When it was taken back, which the trail fills in."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    def is_of(self, feed: FeedName) -> bool:
        return self.station == feed[0] and self.instrument in ("", feed[1])


class Flag(Edit, frozen=True, tag="flag"):
    """An EBAS code on every sample that overlaps the span, whenever it arrives."""

    code: int = 0
    variables: tuple[str, ...] = ()
    """Empty for all of them."""


class Move(Edit, frozen=True):
    """Acts on the samples that start in the span, and that arrived before it."""

    only_held: bool = False
    received_after: int = BEGINNING
    spared: tuple[Span, ...] = ()
    """Where held samples claim the time, those in the results stay as they are."""


class Erasure(Move, frozen=True, tag="erase"):
    pass


class Shift(Move, frozen=True, tag="shift"):
    """Held samples that it moves enter the results."""

    by: int = 0


class Acceptance(Move, frozen=True, tag="accept"):
    """Lets held samples into the results as they are stamped."""


class Renaming(Move, frozen=True, tag="rename"):
    new_station: str = ""
    new_instrument: str = ""
    """Empty where each keeps its name."""

    def new_name(self, feed: FeedName) -> FeedName:
        return self.new_station, self.new_instrument or feed[1]


class Retirement(Edit, frozen=True, tag="retire"):
    pass


class Note(Edit, frozen=True, tag="note"):
    """An entry of the logbook. Its text is the reason."""


class Undo(Edit, frozen=True, tag="undo"):
    target: str = ""


class ConfigChange(Edit, frozen=True, tag="config"):
    changes: dict[str, tuple[Any, Any]] = {}
    """Each key's value before and after, with None for its default."""


class CalibrationChange(ConfigChange, frozen=True, tag="calibration"):
    pass


class ImportedFile(Struct, frozen=True):
    """What one file gave to one feed."""

    origin: str
    """The mark on its samples."""
    family: str
    """The origin under which this file was first imported by the same rules."""
    name: str
    sha256: str
    piece: str
    """The sheet or variable that was taken from it."""
    rules: str
    """A digest of the options that it was read with."""
    station: str
    instrument: str
    start: int
    end: int
    samples: int
    values: str
    """A digest of its values without their times, to know it again once it has grown."""


class Removal(Struct, frozen=True):
    """The samples of an earlier import that start in a span."""

    origin: str
    station: str
    instrument: str
    start: int
    end: int


class Import(Edit, frozen=True, tag="import"):
    files: tuple[ImportedFile, ...] = ()
    replace: bool = False
    """Its samples outrank all earlier versions."""
    removes: tuple[Removal, ...] = ()


_KINDS = (
    Flag | Erasure | Shift | Acceptance | Renaming | Retirement | Note | Undo | Import
    | ConfigChange | CalibrationChange
)  # fmt: skip
_decode = msgspec.json.Decoder(_KINDS).decode


def encode_edit(edit: Edit) -> tuple[str, bytes]:
    """The journal's topic and payload for an edit."""
    return TOPIC, msgspec.json.encode(edit)


def decode_edit(payload: bytes) -> Edit:
    """Format 1 had flags alone, and named no kind."""
    named = payload.startswith(b'{"kind":')
    return _decode(payload) if named else msgspec.json.decode(payload, type=Flag)


def imported_topic(origin: str, topic: str) -> str:
    """The journal's topic for the samples of an import. No broker delivers it either."""
    return f"{_IMPORTED}{origin}/{topic}"


def split_origin(topic: str) -> tuple[str | None, str]:
    """The origin of a journal's topic if it is an import's, and the feed's own topic."""
    if not topic.startswith(_IMPORTED):
        return None, topic
    origin, _, own = topic.removeprefix(_IMPORTED).partition("/")
    return origin, own
