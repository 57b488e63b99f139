"""Each row's stamp, from the columns that hold it whole, in parts or as time elapsed."""

import re
from dataclasses import replace

import numpy as np

from ....data.times import DAY, HOUR, MINUTE, SECOND
from ..sheets.cells import Cells
from ..sheets.raw_table import RawTable
from .durations import UNITS
from .intervals import table_stamps, time_zero
from .sample_edges import TIME_UNIT, as_ends
from .stamps import NO_TIME, Stamps, after, midnights, plausible, read_stamps
from .time_cells import (
    IS_COUNT,
    IS_HOUR,
    RANGE_CUTS,
    TWO_DATES,
    TWO_DATES_CUTS,
    holds,
    holds_ranges,
)

ELAPSED = "(time)?elapsed.*|time(since|after).+|t(ime)?(s|secs?|seconds|min|minutes|h|hr|hours?)"
_HEADER_DATE = re.compile(r"(?<![\d.])\d{1,4}([-/.])(?:\d\d?|[A-Za-z]{3})\1\d{2,4}(?![\d.])")
_OF_OTHER_DATES = re.compile(r"(?i)calibrat|export|print|creat|\bend|stop").search
# ICARTT's titles, whose seconds since midnight would pass for a spreadsheet's days.
_SECONDS_OF_DAY = re.compile(r"Time_(Start|Mid|Stop|End)|((Start|Mid|Stop|Time)_)?UTC").fullmatch
_PACKED_HOUR = re.compile("hhm[mi](ss)?$").search
_IS_SECONDS = re.compile(r"\d{1,5}([.,][05]0*)?").fullmatch


def row_stamps(
    table: RawTable, columns: list[int], parts: list[int | None], remarks: str, certain: bool
) -> tuple[Stamps, Stamps | None]:
    """Each row's stamp, and its end if the same cells hold that too."""
    if not columns:
        return from_parts(table, None, parts, certain), None
    if holds(table, columns[-1], TWO_DATES):
        first, last = (table_stamps(table, columns[-1], cut=cut) for cut in TWO_DATES_CUTS)
        return first, as_ends(first, last, False)
    if holds_ranges(table, columns[-1]):
        first, last = (table_stamps(table, *columns, cut=cut) for cut in RANGE_CUTS)
        return first, as_ends(first, last, True)
    if len(columns) > 1:
        return table_stamps(table, *columns, *table.find_all("ampm|meridiem")[:1]), None
    if table.source.options.time_zero and holds(table, columns[0], IS_COUNT):
        return _counted(table, columns[0], time_zero(table.source)), None
    opening = table.peek(columns[0])[:8].tolist()
    if _SECONDS_OF_DAY(table.titles[columns[0]]) and all(map(_IS_SECONDS, opening)):
        raise ValueError(
            f"{table.titles[columns[0]]} counts the seconds of a day that the table does not name: "
            "call it `time (s)`, and give that day as --time-zero"
        )
    if _is_elapsed(table, columns[0]) or holds(table, columns[0], IS_HOUR):
        return _from_header(table, columns[0], remarks), None
    stamps = table_stamps(table, *columns)
    if (stamps.times == NO_TIME).all() and holds(table, columns[0], IS_COUNT):
        raise ValueError(
            f"the numbers in {table.titles[columns[0]]} are no dates. If they are elapsed time, "
            "title them with their unit, as in `time (s)`. If they are part of a date, do not map "
            "them, but title its columns `year`, `month` and `day`"
        )
    if parts[3] is None or (stamps.times[stamps.times != NO_TIME] % DAY).any():
        return stamps, None
    if holds(table, parts[3], IS_HOUR):
        return row_stamps(table, [columns[0], parts[3]], parts, remarks, certain)
    return from_parts(table, stamps, parts, certain), None


def _from_header(table: RawTable, column: int, remarks: str) -> Stamps:
    """Times of day or elapsed seconds, which count from a date in the header or the name."""
    source = table.source
    lines = remarks.splitlines()
    starts = [line for line in lines if "start" in line.lower()]
    lines = starts + [line for line in lines if not _OF_OTHER_DATES(line)]
    days = [m[0] for line in lines if (m := _HEADER_DATE.search(line))] + [*map(str, source.hints)]
    hours = re.findall(r"(?i)start.*?(\d+:\d\d[\d:]*(?: ?[ap]m)?)", "\n".join(starts))
    elapsed = _is_elapsed(table, column)
    if elapsed and not (days and hours):
        raise ValueError(
            f"the column {table.titles[column]} has no dates, and the header does not say when it "
            "starts: give --time-zero"
        )
    if not days:
        raise ValueError(
            f"the column {table.titles[column]} has no dates, and neither the header nor the "
            "file's name says when it starts: put the date in the name, as in 2024-03-15.csv"
        )
    if elapsed:
        origin = read_stamps(source, Cells.of([f"{days[0]} {hours[0]}"])).times[0]
        return _counted(table, column, max(int(origin), -(2**61)), SECOND)
    stamps = table_stamps(table, column, day=days[0])
    times, known = stamps.times.copy(), stamps.times != NO_TIME
    times[known] += DAY * np.cumsum(np.diff(times[known], prepend=times[known][:1]) < -DAY / 2)
    return replace(stamps, times=times)


def _is_elapsed(table: RawTable, column: int) -> bool:
    return bool(re.fullmatch(ELAPSED, table.keys[column])) and holds(table, column, IS_COUNT)


def _counted(table: RawTable, column: int, origin: int, step: int = 0) -> Stamps:
    """Time since an origin, in the column's unit. With no usual `step`, the origin is in UTC."""
    unit = TIME_UNIT.search(f"{table.titles[column]} {table.units[column]}")
    if not unit and not step:
        raise ValueError(f"the column {table.titles[column]} needs its unit, as in `time (min)`")
    counts = table.number(column) * (UNITS[unit[1].lower()] if unit else step)
    times = after(origin, np.round(counts / 1000), 1000)
    table.source.report(table.lines, times == NO_TIME, lambda _: "no such time; row left out")
    return Stamps(times, np.full(len(table), not step))


def from_parts(
    table: RawTable, date: Stamps | None, parts: list[int | None], certain: bool
) -> Stamps:
    """A date, in one column or three, with the hour, minute and second in others."""
    blank = np.zeros(len(table))
    as_text = parts[3] is not None and holds(table, parts[3], IS_HOUR)
    year, month, day, hour, minute, second = (
        blank if part is None or (date and n < 3) or (as_text and n > 2) else table.number(part)
        for n, part in enumerate(parts)
    )
    if as_text and parts[3] is not None:
        hour = table_stamps(table, parts[3], day="1970-01-01").times / HOUR
    elif parts[3] is not None and (packed := _PACKED_HOUR(table.keys[parts[3]])):
        hour, second = np.divmod(hour, 100) if packed[1] else (hour, second)
        hour, minute = np.divmod(hour, 100)
    elif parts[4] is None and (hour >= 100).any() and not (hour % 100 >= 60).any():
        hour, minute = np.divmod(hour, 100)
    if not date and parts[0] == parts[1]:
        # The year stands in for the month where the day is that of the year.
        days = midnights(year, blank + 1, blank + 1) + after(0, np.nan_to_num(day) - 1, DAY)
        days = np.where(np.isin(day, np.arange(1, 367)), plausible(days), NO_TIME)
    else:
        days = date.times if date else midnights(year, month, day)
    sound = (np.minimum(np.minimum(hour, minute), second) >= 0) & (hour <= 24)
    sound &= (minute < 60) & (second < 61)
    seconds = np.where(sound, hour * (HOUR // SECOND) + minute * (MINUTE // SECOND) + second, 0)
    times = np.where(sound & (days != NO_TIME), days + after(0, seconds, SECOND), NO_TIME)
    unreported = days != NO_TIME if date else True
    table.source.report(
        table.lines, (times == NO_TIME) & unreported, lambda _: "no such time; row left out"
    )
    if parts[3] is not None and not certain and not np.isin(hour, (0, 24)).any():
        table.source.settled = False
        table.source.note("the hours show neither 0 nor 24, and are taken as starts (see --stamps)")
    ending = (hour == 24).any() and not ((hour == 0) & (minute == 0)).any()
    return Stamps(times, blank > 0, parts[3] is None, bool(ending))
