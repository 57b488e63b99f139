"""The `Period code` of an EBAS file: its span, rounded as NILU's checker expects."""

from calendar import monthrange
from datetime import UTC, datetime
from math import inf

_MINUTE, _HOUR, _DAY, _WEEK = 60, 3600, 86_400, 604_800
_YEAR = 365.2425 * _DAY
_MONTH = _YEAR / 12
_SECONDS = {
    "y": _YEAR,
    "mo": _MONTH,
    "w": _WEEK,
    "d": _DAY,
    "h": _HOUR,
    "quarter": 900,
    "mn": _MINUTE,
}
_MONTHS = {"y": 12, "mo": 1}
# A unit, the shortest span that it is for, and by how much it may miss. The first that fits holds.
_ROUNDINGS = (
    ("y", 0, 0), ("y", 2.5 * _YEAR, inf), ("mo", 0, 0), ("w", 0, 0),
    ("y", 1.5 * _YEAR, 3 * _WEEK - 1), ("y", 0, _WEEK - 1), ("mo", 1.5 * _YEAR, inf),
    ("mo", 0, _DAY / 2), ("w", 0, _DAY / 2), ("mo", 2.5 * _MONTH, _DAY),
    ("w", 11.5 * _WEEK, _DAY - 1), ("mo", 2.5 * _MONTH, inf), ("d", 0, 0),
    ("w", 2.5 * _WEEK, 2 * _DAY - 1), ("d", 4 * _DAY, inf), ("h", 23.5 * _HOUR, inf),
    ("h", 4.5 * _HOUR, 299), ("h", 0, 29), ("mn", 0, 0), ("h", 4.5 * _HOUR, inf),
    ("quarter", 0, 4), ("h", _HOUR, inf), ("mn", 0, 4), ("mn", 15.5 * _MINUTE, inf),
)  # fmt: skip


def span_code(start: int, end: int) -> str:
    """From the first sample's start to the last one's end. Months are those of the calendar.

    >>> span_code(0, 636_049_000_000), span_code(0, 2022 * 60_000_000), span_code(0, 2_000_000)
    ('1w', '34h', '2s')
    """
    first, seconds = datetime.fromtimestamp(start / 1e6, UTC), round((end - start) / 1e6)
    for unit, shortest, miss in _ROUNDINGS:
        count = round(seconds / _SECONDS[unit])
        if count and seconds >= shortest and abs(_length(first, count, unit) - seconds) <= miss:
            return f"{15 * count}mn" if unit == "quarter" else f"{count}{unit}"
    return f"{max(seconds, 1)}s"


def _length(first: datetime, count: int, unit: str) -> float:
    if unit not in _MONTHS:
        return count * _SECONDS[unit]
    year, month = divmod(first.year * 12 + first.month - 1 + count * _MONTHS[unit], 12)
    day = min(first.day, monthrange(year, month + 1)[1])
    return (first.replace(year, month + 1, day) - first).total_seconds()
