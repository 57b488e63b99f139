"""Which columns of a plain table tell the time, and what they say."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...observations import Times
from ...times import DAY, HOUR, MINUTE, SECOND
from ..reading import listing
from .intervals import around, spans, table_stamps, to_utc
from .raw_table import RawTable
from .stamps import NO_TIME, Stamps, after, midnights

_ZONE = r"(?:utc|gmt|local|lt|lst)?\d{0,4}"
_LAYOUT = r"(?:(?:yy|mm|dd|hh|ss)+)?"
_DATETIME = "datetime|dateandtime|timestamp|date|time"
_TIME = f"(?:{_DATETIME}|t)"
_ENDS = {"start": "(?:start|begin|from)", "end": "(?:end|stop|to|ending)"}
_OWNER = "(?:sample|acsm(?:utc|local)?)?"
_STAMP = rf"(?:acsm|sample|sampling|abs)?{_ZONE}(?:{_DATETIME}|tseries|tbase)"
_PARTS = (
    "year|yyyy|yr",
    "month|mon|mo",
    "day|dd",
    "(?:hour|hr|hh)(?:ending|beginning)?",
    "minute|min",
    "second|sec",
)
_IS_DATE = re.compile(r"\d{1,4}[-/. ]+(\d\d?|[A-Za-z]{3,9})[-/. ]+\d|[A-Za-z]{3,9}\.? \d").match
_RANGE = re.compile(r"(?:.*[ T])?(\d\d?:\d\d)( ?[-–~] ?)(\d\d?:\d\d)").fullmatch
_RANGE_CUTS = (r" ?[-–~] ?\d\d?:\d\d$", r"\d\d?:\d\d ?[-–~] ?")
HOUR_ENDING = re.compile(r"(?i)(hour|time|period)[ _-]?ending")
_IS_HOUR = re.compile(r"\d\d?:\d\d[\d:. –~-]*([ap]m)?", re.IGNORECASE).fullmatch


@dataclass(frozen=True)
class Timing:
    """A table's clocks, before the rows are divided among stations."""

    table: RawTable
    columns: frozenset[int]
    first: Stamps
    last: Stamps | None
    marks: str
    zone: str | None

    def intervals(self, rows: np.ndarray | slice, usual: int | None) -> tuple[Times, Times]:
        source = self.table.source
        ends = self.last is None and (source.options.stamps or self.marks) == "end"
        stamps = self._utc(self.first, rows, ends)
        if self.last is not None:
            return stamps, self._ends(self.last, rows)
        if self.first.whole_days and not source.options.interval:
            return around(stamps, DAY, source.options.stamps or "start")
        return spans(source, stamps, self.marks, usual)

    def _utc(self, clock: Stamps, rows: np.ndarray | slice, ends: bool) -> Times:
        part = Stamps(clock.times[rows], clock.utc[rows], ends=ends)
        return to_utc(self.table.source, part, self.table.lines[rows], self.zone)

    def _ends(self, last: Stamps, rows: np.ndarray | slice) -> Times:
        # A day that a file gives as both start and end is that whole day.
        same_day = last.whole_days & (last.times == self.first.times) & (last.times != NO_TIME)
        return self._utc(replace(last, times=last.times + DAY * same_day), rows, True)


def find_timing(table: RawTable, given: Mapping[str, str], marks: str, zone: str | None) -> Timing:
    start, end = (_end_columns(table, given, which) for which in _ENDS)
    stamp = _stamp_columns(table)
    parts = [table.find(pattern) for pattern in _PARTS]
    if table.find("max") is not None:
        parts[4] = table.find("minute")
    used = {*start, *end, *table.find_all(f"{_STAMP}{_ZONE}{_LAYOUT}")}
    # Start and end may be times of day, beside one column of dates.
    start, end = (
        stamp[:1] + found if len(found) == 1 and _holds(table, found[0], _IS_HOUR) else found
        for found in (start, end)
    )
    columns = start or end or stamp
    last = table_stamps(table, *end) if start and end else None
    if ranged := bool(columns) and last is None and _holds_ranges(table, columns[-1]):
        first, last = (table_stamps(table, *columns, cut=cut) for cut in _RANGE_CUTS)
    elif columns and (len(columns) > 1 or parts[3] is None or not _is_bare_date(table, columns[0])):
        first = table_stamps(table, *columns)
    elif columns or None not in parts[:3]:
        if parts[3] is not None and HOUR_ENDING.search(table.titles[parts[3]]):
            marks = "end"
        first = _from_parts(
            table, columns, parts, bool(table.source.options.stamps) or marks != "start"
        )
    elif columns := _dated_columns(table):
        first = table_stamps(table, *columns)
    else:
        raise ValueError(
            f"no column of times among {listing(table.titles)}: call it `time`, or map it to "
            "`start` with `columns` in the config"
        )
    if last is not None and (ranged or start[0] == end[0]):
        past_midnight = (last.times <= first.times) & (last.times != NO_TIME)
        last = replace(last, times=last.times + DAY * past_midnight)
    if parts[0] is not None or parts[3] is not None:
        used |= {part for part in parts if part is not None}
    said = " ".join(f"{table.titles[c]} {table.units[c]}" for c in columns)
    ending = end or first.hour_24 or HOUR_ENDING.search(said)
    marks = "start" if start else "end" if ending else marks
    zone = stated_zone(said) or zone
    return Timing(table, frozenset(used | set(columns)), first, last, marks, zone)


def _end_columns(table: RawTable, given: Mapping[str, str], which: str) -> list[int]:
    mapped = [i for i, title in enumerate(table.titles) if given.get(title.lower()) == which]
    word = _ENDS[which]
    found = mapped or table.find_all(f"{_OWNER}{_TIME}?{word}{_TIME}?(?:buf)?{_ZONE}{_LAYOUT}")
    return _date_then_hour(table, found)


def _stamp_columns(table: RawTable) -> list[int]:
    found = table.find_all(f"{_STAMP}{_ZONE}{_LAYOUT}")
    in_utc = [column for column in found if stated_zone(table.titles[column])]
    if in_utc and _holds(table, in_utc[0], _IS_HOUR):
        in_utc += found
    return _date_then_hour(table, in_utc or found)


def _dated_columns(table: RawTable) -> list[int]:
    look = range(min(len(table.titles), 4))
    dated = [column for column in look if _holds(table, column, _IS_DATE)]
    return _date_then_hour(table, dated[:1] + list(look)) if dated else []


def _date_then_hour(table: RawTable, columns: list[int]) -> list[int]:
    """The one column that holds date and time, or the two that share them."""
    if len(columns) < 2:
        return columns
    hours = [column for column in columns if _holds(table, column, _IS_HOUR)]
    days = [column for column in columns if column not in hours]
    whole = [c for c in days if _holds(table, c, _IS_DATE) and not _is_bare_date(table, c)]
    if not whole and not hours and len(days) > 1 and table.keys[days[1]].startswith("time"):
        hours = days[1:]
    return whole[:1] or days[:1] + hours[:1]


def _holds(table: RawTable, column: int, test: Callable[[str], object]) -> bool:
    return any(test(table.cell(row, column)) for row in range(min(len(table), 2)))


def _holds_ranges(table: RawTable, column: int) -> bool:
    """Whether 08:00-09:00 is a sample's start and end, and not a time with its offset."""
    cells = (table.cell(row, column) for row in range(min(len(table), 8)))
    found = [match for cell in cells if (match := _RANGE(cell))]
    # Summer time makes two offsets, so it takes a third, or ends that are the next starts.
    follows = any(a[3] == b[1] and a[3] != b[3] for a, b in pairwise(found))
    alone = any(m[2] != "-" or (len(table) == 1 and m.start(1) == 0) for m in found)
    return alone or follows or len({match[3] for match in found}) > 2


def _is_bare_date(table: RawTable, column: int) -> bool:
    cells = [table.cell(row, column) for row in range(min(len(table), 3))]
    return not any(":" in cell.removesuffix(" 00:00:00") for cell in cells)


def _from_parts(table: RawTable, date: list[int], parts: list[int | None], stated: bool) -> Stamps:
    """A date, in one column or three, with the hour, minute and second in others."""
    blank = np.zeros(len(table))
    if date and parts[3] is not None and _holds(table, parts[3], _IS_HOUR):
        return table_stamps(table, date[0], parts[3])
    year, month, day, hour, minute, second = (
        blank if part is None or (date and index < 3) else table.number(part)
        for index, part in enumerate(parts)
    )
    days = table_stamps(table, *date).times if date else midnights(year, month, day)
    sound = (
        (hour >= 0) & (hour <= 24) & (minute >= 0) & (minute < 60) & (second >= 0) & (second < 61)
    )
    seconds = np.where(sound, hour * (HOUR // SECOND) + minute * (MINUTE // SECOND) + second, 0)
    times = np.where(sound & (days != NO_TIME), days + after(0, seconds, SECOND), NO_TIME)
    unreported = days != NO_TIME if date else True
    table.source.report(
        table.lines, (times == NO_TIME) & unreported, lambda _: "no such time; row left out"
    )
    if parts[3] is not None and not stated and not np.isin(hour, (0, 24)).any():
        table.source.settled = False
        table.source.note("the hours show neither 0 nor 24, and are taken as starts (see --stamps)")
    ending = (hour == 24).any() and not ((hour == 0) & (minute == 0)).any()
    return Stamps(times, blank > 0, parts[3] is None, bool(ending))


def stated_zone(text: str) -> str | None:
    """The fixed zone that a title names.

    >>> stated_zone("Time (GMT − 5)"), stated_zone("UTC+5.5"), stated_zone("time_utc")
    ('UTC-5', 'UTC+5:30', 'UTC')
    """
    match = re.search(r"(?i)(?:utc|gmt) ?(?:([+−–-]) ?(\d\d?(?::?\d\d)?)([.,]\d+)?)?", text)
    if not match or not match[1]:
        return match and "UTC"
    part = match[3] and float(match[3].replace(",", "."))
    # 5.30 is five hours and thirty minutes, as 5.5 is.
    minutes = f":{round(part * (100 if part in (0.3, 0.45) else 60)):02d}" if part else ""
    return f"UTC{'+' if match[1] == '+' else '-'}{match[2]}{minutes}"
