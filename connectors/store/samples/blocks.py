"""An import's samples in the journal, with their numbers as the store packs them.

As messages they would take four times the room, and most of an import's time.
"""

from collections.abc import Iterator
from itertools import count, repeat

import msgspec
import numpy as np

from ...data import limits
from ...data.observations import Observations
from ...mqtt import messages
from ..layouts import Layouts
from .packing import (
    as_blobs,
    check_names,
    error_blobs,
    flag_masks,
    flag_text,
    has_sound_times,
    is_from_the_future,
)
from .versions import DOUBLE, FUTURE, RECEIVED, Version, as_version

_MARK = b"\0block"
_CELLS_A_BLOCK = 30_000
_LEAST_WEIGHT = 2**18


class _Block(msgspec.Struct):
    variables: tuple[str, ...]
    start: list[int]
    end: list[int]
    values: list[bytes]
    errors: list[bytes | None]
    flags: list[str | None]


def encode_import(data: Observations) -> Iterator[bytes]:
    """Payloads for the journal. What may be refused goes as messages, which quarantine can show."""
    for first in range(0, len(data), rows := _CELLS_A_BLOCK // max(len(data.variables), 10) + 1):
        part = data.take(slice(first, first + rows))
        try:
            yield _MARK + msgspec.msgpack.encode(_block(part))
        except ValueError:
            yield from messages.encode(part)


def is_block(payload: bytes, origin: str | None) -> bool:
    """Only an import has an origin, so nothing from a broker escapes its checks this way."""
    return origin is not None and payload.startswith(_MARK)


def weight_of(payload: bytes) -> int:
    """The journal is read by the byte, and a narrow block has many samples for its size."""
    return max(len(payload), _LEAST_WEIGHT * payload.startswith(_MARK))


def block_versions(
    payload: bytes, layouts: Layouts, received: int, arrival: int, origin: str | None
) -> Iterator[Version]:
    block = _decoded(payload)
    future = map(is_from_the_future, block.start, block.end, repeat(received))
    fields = zip(
        block.start, block.end, repeat(0), repeat(layouts.id(block.variables)),
        block.values, block.errors, block.flags, repeat(received), count(arrival), repeat(origin),
        (FUTURE if held else RECEIVED for held in future),
    )  # fmt: skip
    return map(as_version, fields)


def as_message(payload: bytes) -> bytes:
    """The same samples as one JSON list."""
    block = _decoded(payload)
    unstated = np.full(len(block.variables), np.nan, DOUBLE).tobytes()
    values, errors = (
        np.frombuffer(b"".join(row or unstated for row in rows), DOUBLE).reshape(len(rows), -1)
        for rows in (block.values, block.errors)
    )
    times, flags = np.array([block.start, block.end]), flag_masks(block.flags, block.variables)
    data = Observations(times[0], times[1], block.variables, values, errors, flags)
    return b"[" + b",".join(own[1:-1] for own in messages.encode(data)) + b"]"


def _decoded(payload: bytes) -> _Block:
    return msgspec.msgpack.decode(memoryview(payload)[len(_MARK) :], type=_Block)


def _block(data: Observations) -> _Block:
    check_names(data.variables)
    start, end = data.start.tolist(), data.end.tolist()
    absurd = (np.abs(data.values) > limits.MAGNITUDE) | (data.errors > limits.MAGNITUDE)
    if (absurd | (data.errors <= 0)).any() or not all(map(has_sound_times, start, end)):
        raise ValueError("these samples go as messages")
    flags: list[str | None] = [None] * len(data)
    for row in np.flatnonzero(data.flagged(data.flags).any(axis=1)).tolist():
        flags[row] = flag_text(messages.row_flags(data, row), data.variables)
    return _Block(
        data.variables, start, end, as_blobs(data.values), error_blobs(data.errors), flags
    )
