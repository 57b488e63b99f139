"""The length of a sample, as a user writes it."""

import re

from ....data.times import DAY, HOUR, MINUTE, SECOND

_SPELLINGS = {
    SECOND // 1000: "ms milli millis millisecond milliseconds",
    SECOND: "s sec second seconds",
    MINUTE: "m min minute minutes",
    HOUR: "h hr hour hours",
    DAY: "d day days",
    7 * DAY: "w",
}
UNITS = {word: length for length, words in _SPELLINGS.items() for word in words.split()}
_PART = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+) *([a-z]+)[ ,]*")
_LONGEST = 100_000 * DAY


def duration(text: str) -> int:
    """Microseconds.

    >>> duration("1h 30min") == duration("1.5 hours") == duration("01:30:00") == 90 * MINUTE
    True
    """
    spelt = re.sub(r"(\d+):(\d\d):([\d.]+)$", r"\1h\2m\3s", text.strip().lower())
    parts = _PART.findall(spelt)
    if not _PART.sub("", spelt) and all(unit in UNITS for _, unit in parts):
        length = round(sum(float(number) * UNITS[unit] for number, unit in parts))
        if UNITS["ms"] <= length <= _LONGEST:
            return length
    raise ValueError(f"interval {text!r} is not a duration such as 2s, 30min or 1h")
