"""Columns that show how far each row's clock is ahead of UTC."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

import numpy as np

from ....data.times import EPOCH, MICROSECOND, MINUTE
from ....data.zones import ABBREVIATIONS, abbreviated, fixed, offsets, zone
from ..sheets.raw_table import RawTable
from .stamps import NO_TIME, Stamps, after, from_counts
from .stated_times import stated_zone

_OFFSET = "(?:(?:utc|gmt|tz|timezone)offset|offset(?:from|to)?(?:utc|gmt))(?:in)?(?:[hms][a-z]*)?"
_CELL = re.compile(
    r"(?i)(?:utc|gmt)? ?([+-]?)(\d{1,5})(?::(\d\d)(?::00)?|[.,](\d+))? ?h?"
).fullmatch


def by_offset_column(
    table: RawTable, given: Mapping[str, str], said: str
) -> tuple[int, np.ndarray] | None:
    """The column, and each row's minutes. `said` is the title of the stamps."""
    home = table.source.options.timezone
    for column in table.find_all(f"{_OFFSET}|timezone|tz(?:cd)?|aikavyhyke"):
        if (title := table.titles[column]).lower() in given:
            continue
        cells, which = table.distinct(column)
        of_offsets = "offset" in table.keys[column]
        # A zone's name may only say where the station is, but UTC tells of the clock.
        if not of_offsets and len(cells) == 1 and re.match("(?i)utc|gmt", cells[0]):
            stated = stated_zone(cells[0]) or "UTC"
            table.source.note(f"times are in {stated}, as the column {title} says")
            return column, np.full(len(table), offsets(stated)[0], float)
        minutes = np.array(
            [abbreviated(c, home) if c in ABBREVIATIONS else _minutes(c) for c in cells], float
        )
        unread = np.isnan(minutes).all()
        if unread and not (of_offsets and any(cells)):
            continue
        # Some tables are in UTC, and give the offset only for those who want local time.
        local = re.search("(?i)local|lst", said) and re.search("utc|gmt", table.keys[column])
        if unread or not (local or not home or np.isin(minutes, offsets(home)).any()):
            raise ValueError(
                f"the column {title} says {cells[0][:30]!r}, which does not fit the time zone: "
                "give the stamps' own zone as --timezone, and if they are not at that offset, set "
                f'columns = {{ "{title}" = "" }} in the config'
            )
        table.source.note(f"the stamps are taken as local times, at the offset in {title}")
        reason = f"no {title}; row left out"
        table.source.report(table.lines, np.isnan(minutes)[which], lambda _, why=reason: why)
        return column, minutes[which]
    return None


def refuse_against_unix_time(table: RawTable, stamps: Stamps, columns: list[int]) -> None:
    """An analyser's clock is often in another zone than its station, as its Unix time shows."""
    home = table.source.options.timezone
    rows = np.flatnonzero(stamps.times != NO_TIME)[:1]
    for column in columns if home and len(rows) and not stamps.whole_days else ():
        unix = from_counts(table.parse([column])[0][rows, 0])
        if unix is None or not unix.utc.all():
            continue
        moment = EPOCH + int(unix.times[0]) * MICROSECOND
        ahead = (stamps.times[rows[0]] - unix.times[0]) / MINUTE
        usual = (
            moment.astimezone(zone(home or "")).utcoffset() or timedelta()
        ).total_seconds() / 60
        if (
            abs(ahead) <= 840
            and abs(ahead - usual) > 14
            and abs(ahead - 15 * round(ahead / 15)) < 1
        ):
            title = table.titles[column]
            raise ValueError(
                f"by the column {title}, the stamps are in {fixed(15 * round(ahead / 15))}, not "
                f'{home}: give that as --timezone, or set columns = {{ "{title}" = "" }}'
            )


def moved_to_utc(stamps: Stamps, minutes: np.ndarray) -> Stamps:
    shift = after(0, np.nan_to_num(minutes), MINUTE) * ~stamps.utc
    lost = (stamps.times == NO_TIME) | (np.isnan(minutes) & ~stamps.utc)
    times = np.where(lost, NO_TIME, stamps.times - shift)
    return replace(stamps, times=times, utc=np.ones(len(times), bool))


def _minutes(cell: str) -> float:
    """Offsets are whole quarter hours up to 14 h, so their size tells their unit.

    >>> [_minutes(cell) for cell in ("-5", "5.5", "+05:30", "+0530", "330", "19800", "-300")]
    [-300.0, 330.0, 330.0, 330.0, 330.0, 330.0, -300.0]
    """
    if not (match := _CELL(cell)):
        return np.nan
    number = float(f"{match[2]}.{match[4] or 0}")
    if match[3] or number <= 14:
        minutes = 60 * number + int(match[3] or 0)
    elif len(match[2]) == 4 and number <= 1400:
        minutes = number // 100 * 60 + number % 100
    else:
        minutes = number if number <= 840 else number / 60
    return np.nan if minutes % 15 or minutes > 840 else -minutes if match[1] == "-" else minutes
