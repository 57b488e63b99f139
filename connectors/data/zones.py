"""Time zones by name or by offset."""

import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

ABBREVIATIONS = {
    "UTC": (0,), "GMT": (0,), "WET": (0,), "WEST": (1,), "BST": (1, 6), "CET": (1,), "CEST": (2,),
    "MEZ": (1,), "MESZ": (2,), "EET": (2,), "EEST": (3,), "MSK": (3,), "SAST": (2,), "EAT": (3,),
    "IST": (5.5, 1, 2), "HKT": (8,), "SGT": (8,), "JST": (9,), "KST": (9,), "AWST": (8,),
    "ACST": (9.5,), "AEST": (10,), "AEDT": (11,), "NZST": (12,), "NZDT": (13,), "AST": (-4, 3),
    "ADT": (-3,), "EST": (-5, 10), "EDT": (-4,), "CST": (-6, 8), "CDT": (-5,), "MST": (-7,),
    "MDT": (-6,), "PST": (-8, 8), "PDT": (-7,), "AKST": (-9,), "AKDT": (-8,), "HST": (-10,),
}  # fmt: skip
"""Hours ahead of UTC, the usual meaning first."""
_NO_USUAL_MEANING = ("IST", "AST", "CST")


def zone(name: str) -> tzinfo:
    """A named zone, or a fixed offset such as UTC+8."""
    if match := re.fullmatch(r"(?:UTC|GMT)?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name.upper()):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    try:
        return ZoneInfo("UTC" if name.upper() == "UTC" else name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone such as Asia/Taipei or UTC+8") from None


def abbreviated(abbreviation: str, home: str | None) -> int:
    """Minutes ahead of UTC. Of several meanings, that of the station's own zone counts.

    >>> abbreviated("cest", None), abbreviated("CST", "Asia/Taipei")
    (120, 480)
    """
    abbreviation = abbreviation.upper()
    meanings = [round(60 * hours) for hours in ABBREVIATIONS[abbreviation]]
    own = [minutes for minutes in meanings if home and minutes in offsets(home)]
    if not own and abbreviation in _NO_USUAL_MEANING:
        raise ValueError(f"{abbreviation} stands for several time zones: say which with --timezone")
    return (own or meanings)[0]


def offsets(name: str) -> list[int]:
    """A zone's minutes ahead of UTC in standard time, then in summer time."""
    seasons = (zone(name).utcoffset(datetime(2024, month, 1)) for month in (1, 7))
    return sorted((offset or timedelta()) // timedelta(minutes=1) for offset in seasons)


def fixed(minutes: int) -> str:
    """The name of an offset.

    >>> fixed(330), fixed(-300), fixed(0)
    ('UTC+5:30', 'UTC-5', 'UTC')
    """
    hours, rest = divmod(abs(minutes), 60)
    name = f"UTC{'-' if minutes < 0 else '+'}{hours}:{rest:02d}".removesuffix(":00")
    return name if minutes else "UTC"
