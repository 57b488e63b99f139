"""A sample as one row of the store, and rows as arrays."""

import math
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, cast

import msgspec
import numpy as np

from ...data import flags as ebas
from ...data import limits
from ...data.names import check_variable
from ...data.observations import Bools, Floats, Observations
from ...data.times import DAY, EPOCH, HOUR, MICROSECOND, parse_time
from ...mqtt.messages import Flags, Sample
from ..feeds import CLOCK_TOLERANCE
from ..layouts import Layouts, in_natural_order
from .versions import DOUBLE, FUTURE, RECEIVED, Version, as_version

_EARLIEST = parse_time(f"{limits.FIRST_YEAR}-01-01")
_LONGEST = limits.SAMPLE_DAYS * DAY

sorted_names = lru_cache(maxsize=256)(in_natural_order)


def is_from_the_future(start: int, end: int, now: int) -> bool:
    """An hour under way may be reported early, but no more of the future."""
    return start > now + CLOCK_TOLERANCE or end > now + CLOCK_TOLERANCE + HOUR


def has_sound_times(start: int, end: int) -> bool:
    return _EARLIEST <= start < end <= start + _LONGEST


class Packer:
    """Lays out the samples of one feed, which mostly have the variables of the one before."""

    def __init__(self, layouts: Layouts) -> None:
        self._layouts = layouts
        self._names: tuple[str, ...] | None = None

    def pack(self, sample: Sample, received: int, arrival: int, origin: str | None) -> Version:
        """Check what the decoder cannot, and mark a sample from the future."""
        start, end = (sample.start - EPOCH) // MICROSECOND, (sample.end - EPOCH) // MICROSECOND
        if not has_sound_times(start, end):
            raise ValueError(_fault_of_times(sample, start, end))
        values, errors = sample.values, sample.errors
        if (names := tuple(values)) != self._names:
            check_names(names)
            self._doubles, self._layout = struct.Struct(f"<{len(names)}d"), self._layouts.id(names)
            self._names = names
        if errors and not errors.keys() <= values.keys():
            raise ValueError(
                f"error given for {min(errors.keys() - values.keys())[:100]!r}, which has no value"
            )
        fields = (
            start,
            end,
            sample.revision or 0,
            self._layout,
            self._numbers(values.values()),
            self._numbers(list(map(errors.get, names))) if errors else None,
            flag_text(sample.flags, values) if sample.flags else None,
            received,
            arrival,
            origin,
            FUTURE if is_from_the_future(start, end, received) else RECEIVED,
        )
        return as_version(fields)

    def _numbers(self, numbers: Any) -> bytes:
        try:
            return self._doubles.pack(*numbers)
        except struct.error:
            return self._doubles.pack(*[math.nan if one is None else one for one in numbers])


def _fault_of_times(sample: Sample, start: int, end: int) -> str:
    if end <= start:
        return f"end {sample.end.isoformat()} is not after start {sample.start.isoformat()}"
    if start < _EARLIEST:
        return f"start is before {limits.FIRST_YEAR}"
    return f"sample is longer than the limit of {limits.SAMPLE_DAYS} days"


def unpack(rows: Sequence[Version], layouts: Layouts) -> Observations:
    """Rows as arrays, in the order given, with variables in natural order."""
    if not rows:
        return Observations.empty()
    starts, ends, _, ids, values, errors, flags = columns_of(rows, 7)
    groups = group_rows(ids)
    names = sorted_names(frozenset().union(*map(layouts.names, groups)))
    return Observations(
        np.array(starts, np.int64),
        np.array(ends, np.int64),
        names,
        gather(values, groups, layouts, names)[:, 0],
        gather(errors, groups, layouts, names)[:, 0],
        flag_masks(flags, names),
    )


def columns_of(rows: Sequence[tuple[Any, ...]], count: int | None = None) -> list[list[Any]]:
    """Unlike `zip(*rows)`, it makes no iterator for each row, which is slow for many."""
    return [list(map(itemgetter(column), rows)) for column in range(count or len(rows[0]))]


def as_blobs(numbers: Floats) -> list[bytes]:
    """Each row as the store packs it."""
    if not numbers.size:
        return [b""] * len(numbers)
    return np.ascontiguousarray(numbers, DOUBLE).view(f"V{8 * numbers.shape[1]}").ravel().tolist()


def error_blobs(errors: Floats) -> list[bytes | None]:
    """A row that states none has none."""
    unstated: Any = np.isnan(errors).all(axis=1).tolist()
    return [None if none else own for own, none in zip(as_blobs(errors), unstated, strict=True)]


def group_rows(keys: Sequence[Any]) -> dict[Any, Sequence[int]]:
    """The positions of each key."""
    if keys.count(keys[0]) == len(keys):
        return {keys[0]: range(len(keys))}
    groups: dict[Any, Any] = defaultdict(list)
    for position, key in enumerate(keys):
        groups[key].append(position)
    return groups


def gather(
    blobs: Sequence[bytes | None],
    groups: dict[int, Sequence[int]],
    layouts: Layouts,
    names: tuple[str, ...],
    layers: int = 1,
) -> Floats:
    """Packed numbers as an array of rows, layers and names, with NaN for what a row lacks."""
    if len(groups) == 1 and layouts.names(*groups) == names and all(blobs):
        joined = bytearray().join(cast(Sequence[bytes], blobs))
        return np.frombuffer(joined, DOUBLE).reshape(len(blobs), layers, len(names))
    numbers = np.full((len(blobs), layers, len(names)), np.nan)
    for layout, positions in groups.items():
        own = layouts.names(layout)
        present = [position for position in positions if blobs[position]]
        if not present:
            continue
        joined = b"".join([blobs[position] or b"" for position in present])
        block = np.frombuffer(joined, DOUBLE).reshape(len(present), layers, len(own))
        if own == names:
            numbers[present] = block
        else:
            numbers[np.ix_(present, range(layers), _positions(own, names))] = block
    return numbers


def flag_masks(texts: Sequence[str | None], names: tuple[str, ...]) -> dict[int, Bools]:
    """The cells that carry each code, from each row's flags as JSON."""
    masks: dict[int, Bools] = defaultdict(lambda: np.zeros((len(texts), len(names)), bool))
    columns = {name: column for column, name in enumerate(names)} if any(texts) else {}
    for text, rows in group_rows(texts).items():
        flags = msgspec.json.decode(text) if text else []
        for name, codes in flags.items() if isinstance(flags, dict) else [(None, flags)]:
            for code in codes:
                masks[code][rows, slice(None) if name is None else columns[name]] = True
    return dict(masks)


@lru_cache(maxsize=256)
def _positions(own: tuple[str, ...], names: tuple[str, ...]) -> list[int]:
    columns = {name: column for column, name in enumerate(names)}
    return [columns[name] for name in own]


@lru_cache(maxsize=1024)
def check_names(names: tuple[str, ...]) -> None:
    if not names:
        raise ValueError("values is empty")
    if len(names) > limits.SAMPLE_VARIABLES:
        raise ValueError(f"sample has more than the limit of {limits.SAMPLE_VARIABLES} variables")
    for name in names:
        check_variable(name)


def flag_text(flags: Flags, names: Iterable[str]) -> str | None:
    canonical: Flags
    if isinstance(flags, list):
        canonical = _codes(flags)
    elif unknown := set(flags).difference(names):
        raise ValueError(f"flags given for {min(unknown)[:100]!r}, which has no value")
    else:
        canonical = {name: codes for name in sorted(flags) if (codes := _codes(flags[name]))}
    return msgspec.json.encode(canonical).decode() if canonical else None


def _codes(codes: list[int]) -> list[int]:
    if unknown := set(codes) - ebas.KNOWN:
        raise ValueError(f"flag {min(unknown)} is not a known EBAS code")
    return sorted(set(codes) - {0})
