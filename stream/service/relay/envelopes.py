"""What one host publishes for another, on `supersite-relay/TO/FROM`."""

from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ....connectors.data.times import BEGINNING, FOREVER

ROOT = "supersite-relay"
SINK_PREFIX = "host "
SEND_ALL = b"send all"
"""In place of a parcel, asks for all hours again."""

_Time = Annotated[int, Meta(ge=BEGINNING, le=FOREVER)]


def topic(receiver: str, sender: str) -> str:
    return f"{ROOT}/{receiver}/{sender}"


class Parcel(msgspec.Struct):
    """All hours of one feed in one span, and how far that feed has come."""

    station: str
    instrument: str
    span: tuple[_Time, _Time]
    extent: tuple[_Time, _Time] | None
    """None for a feed that is gone."""
    start: list[_Time]
    end: list[_Time]
    value: list[float]
    error: list[float]
    coverage: list[float]
    final: list[bool]

    def __post_init__(self) -> None:
        columns = self.end, self.value, self.error, self.coverage, self.final
        if any(len(column) != len(self.start) for column in columns):
            raise ValueError("its columns differ in length")
        if (np.diff([self.span[0] - 1, *self.start, self.span[1]]) <= 0).any():
            raise ValueError("its hours do not rise within its span")

    def rows(self) -> Results:
        data = Observations.of(
            np.array(self.start, np.int64),
            np.array(self.end, np.int64),
            {"pm25": np.array(self.value)},
            {"pm25": np.array(self.error)},
        )
        return Results.of(data, np.array(self.final, bool), np.array(self.coverage))


class Place(NamedTuple):
    """Of a payload. A round is one pass over the outbox, from its oldest payload on."""

    round: str = ""
    number: int = 0
    outbox_id: int = 0


class Envelope(msgspec.Struct):
    place: Place
    confirmed: Place
    """The last payload that has left the outbox. A receiver that lacks it has lost some."""
    payload: bytes = b""
    ping: int = 0
    """A ping has a number instead of a payload, and the place of the payload before it."""
