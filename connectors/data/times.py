"""Times as microseconds since the UTC epoch, to and from text, and spans of them."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], int]
Span = tuple[int, int]

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
BEGINNING, FOREVER = -(2**60), 2**60

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def wall_clock() -> int:
    return time.time_ns() // 1000


def parse_time(text: str) -> int:
    """An ISO 8601 date or time, in UTC unless it states an offset."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(
            f"{text!r} is not a time such as 2021-02-01 or 2021-02-01T03:00Z"
        ) from None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // MICROSECOND


def parse_span(start: str | None, end: str | None) -> Span:
    """The span of `--from` and `--to`, open where either is left out."""
    span = (parse_time(start) if start else BEGINNING, parse_time(end) if end else FOREVER)
    if span[0] >= span[1]:
        raise ValueError(f"--to {end} is not after --from {start}")
    return span


def format_time(moment: int) -> str:
    return (EPOCH + int(moment) * MICROSECOND).isoformat().replace("+00:00", "Z")


def format_duration(length: float) -> str:
    """A rounded length for people to read, such as `3.5 h`."""
    for unit, name, least in ((DAY, "d", 2), (HOUR, "h", 2), (MINUTE, "min", 2)):
        if abs(length) >= least * unit:
            return f"{round(length / unit, 1):g} {name}"
    return f"{length / SECOND:.0f} s"


def whole_bins(start: int, end: int, step: int) -> Span:
    """Widen a span to the edges of a grid fixed to the epoch."""
    return start // step * step, -(-end // step) * step


def merge_spans(spans: list[Span], gap: int = 0) -> list[Span]:
    """Join spans that overlap or lie within `gap` of each other."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if not merged or start > merged[-1][1] + gap:
            merged.append((start, end))
        elif end > merged[-1][1]:
            merged[-1] = (merged[-1][0], end)
    return merged
