"""Which columns of a plain table tell the time, and what they say."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from ...catalogue import recognise
from ...data.observations import Times
from ...data.times import DAY, HOUR, MINUTE, SECOND
from ...data.zones import fixed, offsets
from ..reading import Source, listing
from .cells import Cells
from .columns import split_unit
from .durations import UNITS
from .intervals import around, spans, table_stamps, time_zero, to_utc
from .layout import Layout
from .offset_columns import by_offset_column, moved_to_utc, refuse_against_unix_time
from .raw_table import RawTable
from .stamps import NO_TIME, Stamps, after, midnights, plausible, read_stamps
from .stated_times import NAMED_ZONE, stated_zone

_ZONE = rf"(?:{NAMED_ZONE.lower()}|local(?:time)?|lt|lst)?\d{{0,4}}"
_LAYOUT = r"(?:(?:yy|mm|dd|hh|ss)+)?"
_DATETIME = "datetime|dateandtime|timestamp|date|time"
_TIME = f"(?:{_DATETIME}|t)"
_ENDS = {"start": "(?:start|begin|from)", "end": "(?:end|stop|to|ending)"}
_FOREIGN_TIME = f"(?:{_DATETIME}|datum(?:tijd)?|(?:uhr)?zeit|tid|fecha|h?ora|heure|data)?"
_FOREIGN_ENDS = {
    "start": "start|on|von|fra|beginn?|anfang|de?but|ini[cz]io",
    "end": "off|bis|til|ei?nde?|fine?",
}
_SAYS_MIDDLE = re.compile(r"(?i)(?<![a-z])(mid(dle|point|time|date)?|cent(er|re))(?![a-z])").search
_DURATION = "(?:sample|sampling|collection|exposure)?duration.*|(?:sampling|exposure)time.+"
_AVERAGING = "(?:averaging|avg|integration)(?:time|period|interval).*"
_SAYS_END = re.compile(r"(?i)(?<![a-z])(end|stop|off|finish|until|fin|ende|bis)(?![a-z])").search
_OWNER = "(?:sample|sampling|period|acsm(?:utc|local)?)?"
_STAMP = (
    f"(?:acsm|sample|sampling|abs|reading|measurement|valid|oa)?{_ZONE}"
    f"(?:{_DATETIME}|tseries|tbase){_ZONE}{_LAYOUT}|utc|gmt|(?:yy|mm|dd){{3,4}}|hhmm(?:ss)?|hrmnsc|日期"
)
_PARTS = (
    "year|yyyy|yr|an?o|jahr|anno|anne?e|vuosi|年",
    "month|mon|mo|m|mes|monat|mese|mois|kk|kuukausi|月",
    "day|dd|d|dia|tag|giorno|jour|pi?v|日",
    "(?:utc|gmt|local)?(?:hour|hr|hh)(?:ending|beginning|of(?:the)?day)?"
    rf"(?:(?:{NAMED_ZONE.lower()})\d*)?|h?ora|stunde|heure|uhrzeit|klo|aika(?:paikallinenaika)?|時|时",
    "minute|min",
    "second|sec",
)
_BRIEF = ("m", "d", "pv", "月", "日")
_ANY_CLOCK = "(?!.*(?:end|stop|analy|weigh|updat|calib)).*(?:date|time|tseries|tbase).*"
_DAY_OF_YEAR = "doy|dayof(?:the)?year|jul(?:ian)?day|jday"
_ELAPSED = "(time)?elapsed.*|time(since|after).+|t(ime)?(s|secs?|seconds|min|minutes|h|hr|hours?)"
_DATE = r"\d{1,4}[-/. ]+(?:\d\d?|[A-Za-z]{3,9})[-/. ]+\d{1,4}"
_IS_DATE = re.compile(rf"{_DATE}|[A-Za-z]{{3,9}}\.? \d").match
_HOUR = r"(?:\d\d?:\d\d(?: ?[aApP][mM])?|\d\d? ?[aApP][mM])"
_RANGE = re.compile(rf"(?:.*[ T])??({_HOUR})( ?[-–~] ?| to )({_HOUR})").fullmatch
_RANGE_CUTS = (rf"( ?[-–~] ?| to ){_HOUR}$", rf"{_HOUR}( ?[-–~] ?| to )")
_TWO_DATES = re.compile(rf"{_DATE}.* (?:[-–~]|to) {_DATE}").match
_TWO_DATES_CUTS = (" ([-–~]|to) .*$", "^.* ([-–~]|to) ")
_IS_HOUR = re.compile(rf"{_HOUR}([\d:.,– ~-]|to|[aApP][mM])*").fullmatch
_ENDS_IN_Z = re.compile(r"(Z|\+00:?00)$").search
_SAYS_UTC = re.compile("utc|gmt").search
_IS_COUNT = re.compile(r"-?\d{1,8}([.,]\d*)?(e-\d+)?").fullmatch
_HEADER_DATE = re.compile(r"(?<![\d.])\d{1,4}([-/.])(?:\d\d?|[A-Za-z]{3})\1\d{2,4}(?![\d.])")
_OF_OTHER_DATES = re.compile(r"(?i)calibrat|export|print|creat|\bend|stop").search
# ICARTT's titles, whose seconds since midnight would pass for a spreadsheet's days.
_SECONDS_OF_DAY = re.compile(r"Time_(Start|Mid|Stop|End)|((Start|Mid|Stop|Time)_)?UTC").fullmatch
_IS_SECONDS = re.compile(r"\d{1,5}([.,][05]0*)?").fullmatch
_UNIT = re.compile(r"(?i)(?<![a-z])(sec|min|hour|hr|day|h\b|s\b)")
_SAYS_ENDING = re.compile(
    r"(?i)(hour|time|period)[ _-]?ending|end of (the )?(hour|period|interval)"
).search


@dataclass(frozen=True)
class Timing:
    """A table's stamps, before the rows are divided among stations."""

    table: RawTable
    columns: frozenset[int]
    first: Stamps
    last: Stamps | None
    marks: str
    zone: str | None
    lengths: Times | None = None

    def intervals(self, rows: np.ndarray | slice, usual: int | None) -> tuple[Times, Times]:
        source = self.table.source
        marks = source.options.stamps or self.marks
        stamps = self._utc(self.first, rows, self.last is None and marks == "end")
        if self.last is not None:
            return stamps, self._utc(self.last, rows, True)
        if self.lengths is not None:
            start, end = around(stamps, self.lengths[rows], marks)
            # A sample that is cut short still states its usual length.
            cut = np.flatnonzero((start[:-1] < start[1:]) & (start[1:] < end[:-1] - SECOND))
            end[cut] = start[cut + 1]
            return start, end
        if self.first.whole_days and not source.options.interval:
            if (months := _months(self.first.times[rows])) is not None:
                source.note(
                    "dates that open or close months or years stand for them (see --interval)"
                )
                return around(stamps + DAY * (months[1] == "end"), *months)
            return around(stamps, DAY, source.options.stamps or "start")
        return spans(source, stamps, self.marks, usual)

    def in_utc(self, series: Iterable[np.ndarray]) -> Self:
        """With the zone applied. Only the order of one series' rows can place a repeated hour."""
        zone = self.zone or self.table.source.options.timezone
        steady = self.first.utc.all() or not zone or len(set(offsets(zone))) == 1
        parts = [slice(None)] if steady else [rows for rows in series if len(rows)]

        def moved(stamps: Stamps, ends: bool) -> Stamps:
            times = np.full(len(stamps.times), NO_TIME)
            for rows in parts:
                times[rows] = self._utc(stamps, rows, ends)
            return replace(stamps, times=times, utc=np.ones(len(times), bool))

        first = moved(self.first, self.last is None and self.marks == "end")
        return replace(self, first=first, last=self.last and moved(self.last, True))

    def _utc(self, stamps: Stamps, rows: np.ndarray | slice, ends: bool) -> Times:
        part = Stamps(stamps.times[rows], stamps.utc[rows], ends=ends)
        return to_utc(self.table.source, part, self.table.lines[rows], self.zone)


def _months(days: Times) -> tuple[Times, str] | None:
    """The lengths of the months or years, and the edge that the days are at."""
    if len(days) < 3 or (np.abs(np.diff(days[:3])) < 28 * DAY).any():
        return None
    for kind in ("M8[Y]", "M8[M]"):
        whole = days.view("M8[us]").astype(kind)
        start, end = (edge.astype("M8[us]").view(np.int64) for edge in (whole, whole + 1))
        for edge, at in (("start", start), ("end", end - DAY)):
            if (at == days).all():
                return end - start, edge
    return None


def find_timing(table: RawTable, given: Mapping[str, str], layout: Layout, remarks: str) -> Timing:
    def free(pattern: str) -> list[int]:
        return [n for n in table.find_all(pattern) if table.titles[n].lower() not in given]

    def in_parts(word: str = "") -> list[int | None]:
        titles = (f"(?:{word}(?:{part})|(?:{part}){word})(?:local|lst|utc|gmt)?" for part in _PARTS)
        undated = ([n for n in free(title) if not _holds(table, n, _IS_DATE)] for title in titles)
        found = (
            sorted(columns, key=lambda n: bool(_SAYS_UTC(table.keys[n]))) for columns in undated
        )
        return [next(iter(columns), None) for columns in found]

    def foreign(which: str) -> list[int]:
        found = free(f"{_FOREIGN_TIME}(?:de)?(?:{_FOREIGN_ENDS[which]}){_FOREIGN_TIME}{_ZONE}")
        return [n for n in found if _holds(table, n, _IS_DATE) or _holds(table, n, _IS_HOUR)]

    if table.has(f"{_ENDS['start']}year.*|year{_ENDS['start']}"):
        edges = [in_parts(word) for word in _ENDS.values()]
        if None not in edges[0][:3] + edges[1][:3]:
            first, last = (_from_parts(table, None, parts, True) for parts in edges)
            used = frozenset(n for parts in edges for n in parts if n is not None)
            return Timing(table, used, first, _as_ends(first, last, False), "start", layout.zone)
    stamps, mapped = free(_STAMP), table.titled(given, "time")
    stamp = _date_then_hour(table, mapped or _in_utc_first(table, stamps))
    start, end = (
        table.titled(given, which)
        or ([] if mapped else free(f"{_OWNER}{_TIME}?{word}{_TIME}?(?:buf)?{_ZONE}{_LAYOUT}"))
        or ([] if stamp else free(f".+(?:(?:{_DATETIME}){word}|{word}(?:{_DATETIME})){_ZONE}"))
        or ([] if mapped else foreign(which))
        for which, word in _ENDS.items()
    )
    used = {*start, *end, *stamps, *mapped}
    if stamp:
        start, end = ([n for n in found if table.peek(n).characters] for found in (start, end))
    start, end = (_date_then_hour(table, _in_utc_first(table, found)) for found in (start, end))
    # Start and end may be times of day, beside one column of dates.
    day = start[:1] if len(start) == 2 else stamp[:1]
    start, end = (
        day + found if len(found) == 1 and _holds(table, found[0], _IS_HOUR) else found
        for found in (start, end)
    )
    parts = in_parts()
    if table.has("max"):
        parts[4] = table.find("minute")
    if parts[0] is not None and None in parts[1:3]:
        parts[1:3] = [parts[0], *days] if (days := free(_DAY_OF_YEAR)[:1]) else parts[1:3]
    if parts[0] is None:
        parts[1:3] = [None if n is None or table.keys[n] in _BRIEF else n for n in parts[1:3]]
    if parts[0] is not None or parts[3] is not None:
        used |= {part for part in parts if part is not None}
    columns = start or end or stamp
    if None not in parts[:3] and len(columns) == 1 and _holds(table, columns[0], _IS_HOUR):
        columns, parts[3] = [], columns[0]
    if not columns and None in parts[:3]:
        columns = _dated_columns(table) or free(_ELAPSED)[:1]
        if (
            not columns
            and parts[0] is not None
            and parts[1] is not None
            and parts[2:] == [None] * 4
        ):
            return _whole_months(table, parts[0], parts[1], layout.zone)
        if not columns:
            raise ValueError(
                f"no column of times among {listing(table.titles)}: call it `time`, or map it to "
                "`start` with `columns` in the config"
            )
    told = [*columns, *([] if parts[3] is None else parts[3:4])]
    said = " ".join(f"{table.titles[c]} {table.units[c]}" for c in told)
    marks = "start" if start else "end" if end or _SAYS_ENDING(said) else layout.marks
    marks = "middle" if marks == "start" and not start and _SAYS_MIDDLE(said) else marks
    certain = bool(start or table.source.options.stamps or layout.interval) or marks != "start"
    first, last = _read_stamps(table, columns, parts, remarks, certain)
    if layout.name == Layout.name and columns:
        _refuse_other_clocks(table, first, [n for n in free(_ANY_CLOCK) if n > max(columns + end)])
    if start and end:
        last = _as_ends(first, table_stamps(table, *end), start[0] == end[0])
    if last is not None:
        first, last = _dated_by_their_end(table, first, last)
    elif layout.name == Layout.name and columns and not (mapped or table.source.options.stamps):
        others = free(".+")[:40] if (len(stamp) < 2 if end else marks == "start") else []
        if pair := _other_edge(table, first, [n for n in others if n not in columns], bool(end)):
            first, last, marks, used = *pair[:2], "start", used | {pair[2]}
    if last is None and not start:
        first = _with_closing_midnight(table, first, len(columns) > 1 and not certain)
        marks = "end" if first.hour_24 else marks
        if layout.name == Layout.name and not (certain or first.hour_24 or table.source.growing):
            _refuse_doubtful_hours(table.source, first)
    for column in table.find_all(layout.offset)[:1] if layout.offset else ():
        first, used = moved_to_utc(first, np.nan_to_num(table.number(column))), used | {column}
    length = table.find(layout.length) if layout.length else None
    lengths = None if length is None else _lengths(table, length)
    if layout.gapless and lengths is not None and len(lengths) > 2:
        # Whoever averages a table averages its time base too.
        lengths = None if (np.diff(first.times) >= 5 * lengths.max()).all() else lengths
    if layout.name == Layout.name and last is None and not first.whole_days:
        lengths = _stated_lengths(table, free(_DURATION), free(_AVERAGING))
        first = _as_days(first) if marks == "start" and lengths is None else first
    zone = stated_zone(said, table.source.options.timezone) or layout.zone
    # A zone's name there may only say where the station is, but UTC tells of the clock.
    for column in [] if zone else free("timezone|tz|aikavyhyke")[:1]:
        if len(cells := table.distinct(column)[0]) == 1 and re.match("(?i)utc|gmt", cells[0]):
            zone, used = stated_zone(cells[0]), used | {column}
            table.source.note(f"times are in {zone}, as the column {table.titles[column]} says")
    if not (zone or first.utc.any()) and (stated := by_offset_column(table, given, said)):
        minutes, used = stated[1], used | {stated[0]}
        if (minutes == minutes[0]).all():
            zone = fixed(int(minutes[0]))
        else:
            first, last = moved_to_utc(first, minutes), last and moved_to_utc(last, minutes)
    if not (zone or first.utc.any()) and marks == "start":
        refuse_against_unix_time(table, first, free("(?:unix|epoch|posix){1,2}(?:time|timestamp)?"))
    used |= {*columns, *([] if length is None else [length])}
    return Timing(table, frozenset(used), first, last, marks, zone, lengths)


def _whole_months(table: RawTable, years: int, months: int, zone: str | None) -> Timing:
    year, month = table.number(years), table.number(months)
    first, last = (
        Stamps(midnights(*edge, np.ones(len(table))), np.zeros(len(table), bool))
        for edge in ((year, month), (year + month // 12, month % 12 + 1))
    )
    table.source.report(table.lines, first.times == NO_TIME, lambda _: "no such month; left out")
    return Timing(table, frozenset((years, months)), first, last, "start", zone)


def _read_stamps(
    table: RawTable, columns: list[int], parts: list[int | None], remarks: str, certain: bool
) -> tuple[Stamps, Stamps | None]:
    """Each row's stamp, and its end if the same cells hold that too."""
    if not columns:
        return _from_parts(table, None, parts, certain), None
    if _holds(table, columns[-1], _TWO_DATES):
        first, last = (table_stamps(table, columns[-1], cut=cut) for cut in _TWO_DATES_CUTS)
        return first, _as_ends(first, last, False)
    if _holds_ranges(table, columns[-1]):
        first, last = (table_stamps(table, *columns, cut=cut) for cut in _RANGE_CUTS)
        return first, _as_ends(first, last, True)
    if len(columns) > 1:
        return table_stamps(table, *columns, *table.find_all("ampm|meridiem")[:1]), None
    if table.source.options.time_zero and _holds(table, columns[0], _IS_COUNT):
        return _counted(table, columns[0], time_zero(table.source)), None
    opening = table.peek(columns[0])[:8].tolist()
    if _SECONDS_OF_DAY(table.titles[columns[0]]) and all(map(_IS_SECONDS, opening)):
        raise ValueError(
            f"{table.titles[columns[0]]} counts the seconds of a day that the table does not name: "
            "call it `time (s)`, and give that day as --time-zero"
        )
    if _is_elapsed(table, columns[0]) or _holds(table, columns[0], _IS_HOUR):
        return _from_header(table, columns[0], remarks), None
    stamps = table_stamps(table, *columns)
    if (stamps.times == NO_TIME).all() and _holds(table, columns[0], _IS_COUNT):
        raise ValueError(
            f"the numbers in {table.titles[columns[0]]} are no dates. If they are elapsed time, "
            "title them with their unit, as in `time (s)`"
        )
    if parts[3] is None or (stamps.times[stamps.times != NO_TIME] % DAY).any():
        return stamps, None
    if _holds(table, parts[3], _IS_HOUR):
        return _read_stamps(table, [columns[0], parts[3]], parts, remarks, certain)
    return _from_parts(table, stamps, parts, certain), None


def _as_ends(first: Stamps, last: Stamps, one_date: bool) -> Stamps:
    """An end may lie past midnight, and a day that is both start and end is that whole day."""
    if one_date:
        next_day = last.times <= first.times
    else:
        next_day = last.whole_days & (last.times == first.times)
        # Weeks that run from Monday to Sunday include their Sunday.
        weeks = (first.times[1:] - last.times[:-1] == DAY) & (np.diff(first.times) >= 7 * DAY)
        next_day |= last.whole_days and first.whole_days and 2 * weeks.sum() >= len(next_day) > 1
    return replace(last, times=last.times + DAY * (next_day & (last.times != NO_TIME)))


def _dated_by_their_end(table: RawTable, first: Stamps, last: Stamps) -> tuple[Stamps, Stamps]:
    """A network may give 23:00-00:00 the date of the day that follows, and list it first."""
    rows = np.flatnonzero(np.diff(first.times, prepend=NO_TIME) != 0)
    start, end = first.times[rows], last.times[rows]
    closing = (end % DAY == 0) & (start % DAY >= 21 * HOUR) & (start != NO_TIME)
    unfollowed = np.append(True, end != np.roll(start, -1))[:-2]
    early = closing[:-1] & (start[1:] == end[:-1] - DAY) & unfollowed
    if not early.any() or 2 * early.sum() < closing.sum():
        return first, last
    table.source.note("a sample that ends at 00:00 opens its day's rows, so is of the day before")
    shift = DAY * np.isin(first.times, start[closing])
    return replace(first, times=first.times - shift), replace(last, times=last.times - shift)


def _refuse_other_clocks(table: RawTable, stamps: Stamps, clocks: list[int]) -> None:
    """People paste records side by side, each behind its own column of times."""
    dated = [n for n in clocks if _holds(table, n, _IS_DATE)]
    known = [n for n, t in enumerate(table.titles) if dated and recognise(split_unit(t)[0])]
    for column in (n for n in dated if known and known[0] < n < known[-1]):
        other = read_stamps(table.source, table.peek(column))
        both = (stamps.times != NO_TIME) & (other.times != NO_TIME)
        apart = (other.times - stamps.times)[both]
        if len(apart) < 2 or other.whole_days != stamps.whole_days:
            continue
        # One clock in two zones is whole hours apart, give or take its drift.
        drift = (apart - apart[0] + HOUR // 2) % HOUR - HOUR // 2
        if abs(apart).max() > 15 * HOUR or np.ptp(apart - drift) > HOUR or np.ptp(drift) > HOUR / 6:
            raise ValueError(
                f"the columns after {table.titles[column]} have times of their own: make a file of "
                f'each record, or set columns = {{ "{table.titles[column]}" = "" }} in the config'
            )


def _other_edge(
    table: RawTable, stamps: Stamps, others: list[int], ends: bool
) -> tuple[Stamps, Stamps, int] | None:
    """Start, end and the other's column, if a second clock bounds the samples."""
    for column in (n for n in others if _holds(table, n, _IS_DATE)):
        if _is_bare_date(table, column) != stamps.whole_days:
            continue
        with suppress(ValueError):
            other = read_stamps(table.source, table.text(column))
            known = (stamps.times != NO_TIME) & (other.times != NO_TIME)
            gaps = np.diff(np.unique(stamps.times[known]))
            if not len(gaps) or known.mean() < 0.9 or stamps.utc[0] != other.utc[0]:
                continue
            share = np.median((other.times - stamps.times)[known]) / np.median(gaps)
            share *= -1 if ends else 1
            # Half way is a sample's middle, and a title must vouch for anything but a filled gap.
            vouched = (ends or _SAYS_END(table.titles[column])) and abs(share - 0.5) > 0.02
            if (vouched and share > 0) or 0.75 <= share <= 1.02:
                which, other = "start" if ends else "end", table_stamps(table, column)
                table.source.note(f"{table.titles[column]} is taken as each sample's {which}")
                first, last = (other, stamps) if ends else (stamps, other)
                return first, _as_ends(first, last, False), column
    return None


def _with_closing_midnight(table: RawTable, stamps: Stamps, in_doubt: bool) -> Stamps:
    """Some loggers write 24:00 as 00:00 of the day that it closes."""
    known = stamps.times[stamps.times != NO_TIME]
    times = known[np.diff(known, prepend=NO_TIME) != 0]
    zeros = np.flatnonzero(times % DAY == 0)
    hourly = len(times) and times[0] % DAY == HOUR and not (times % HOUR).any()
    if in_doubt and hourly and not len(zeros):
        table.source.settled = False
    if stamps.whole_days or not len(zeros) or zeros[0] == 0:
        return stamps
    late = times[zeros - 1] - times[zeros]
    following = np.append(times, times[-1] + 2 * DAY)[zeros + 1] - times[zeros]
    if not ((late > DAY / 2) & (late < DAY)).all() or not (following > DAY).any():
        return stamps
    table.source.note("00:00 follows its day's last hour, so closes that day, and stamps are ends")
    closing = (stamps.times != NO_TIME) & (stamps.times % DAY == 0)
    return replace(stamps, times=stamps.times + DAY * closing, hour_24=True)


def _refuse_doubtful_hours(source: Source, stamps: Stamps) -> None:
    times = stamps.times[stamps.times != NO_TIME]
    hours = times // HOUR
    if (np.diff(hours) == -11).any() and (hours % 24).min() == 1 and (hours % 24).max() == 12:
        raise ValueError("1:00 follows 12:00 on one day: write AM and PM in the cell of the time")
    # Whole days run from 01:00 to 00:00 if stamps are ends, or if they were moved by an hour.
    if len(times) < 3 or not 0 < (step := times.min() % DAY) <= HOUR:
        return
    if times.min(initial=2**62, where=times > times.min()) - times.min() != step:
        return
    if len(times) >= 24 and not times.max() % DAY and not stamps.utc.any():
        raise ValueError(
            "the stamps begin one step after midnight and stop at midnight, as the ends of samples "
            "do: give --stamps end or start, or set `stamps` for the instrument in the config"
        )
    source.note(
        "the stamps begin one step after midnight, as the ends of samples do, but are taken as "
        "starts (see --stamps)"
    )


def _as_days(stamps: Stamps) -> Stamps:
    """Programs write 00:00 after a date, and a filter of every third day lasts no three days."""
    times = stamps.times[stamps.times != NO_TIME]
    if (times[:3] % DAY).any() or (times % DAY).any():
        return stamps
    gaps = np.diff(np.unique(times))
    return replace(stamps, whole_days=len(gaps) > 1 and bool(gaps.min() > DAY))


def _stated_lengths(table: RawTable, durations: list[int], averaged: list[int]) -> Times | None:
    """Samples of an hour or more, such as filters, seldom last until the next begins."""
    for column in (durations or averaged)[:1] if not table.source.options.interval else ():
        if _UNIT.search(f"{table.titles[column]} {table.cell(0, column)}"):
            lengths = _lengths(table, column)
            if (lengths >= (HOUR if durations else MINUTE)).mean() > 0.9:
                table.source.note(f"{table.titles[column]} is taken as each sample's length")
                return lengths
    return None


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
    return bool(re.fullmatch(_ELAPSED, table.keys[column])) and _holds(table, column, _IS_COUNT)


def _counted(table: RawTable, column: int, origin: int, step: int = 0) -> Stamps:
    """Time since an origin, in the column's unit. With no usual `step`, the origin is in UTC."""
    unit = _UNIT.search(f"{table.titles[column]} {table.units[column]}")
    if not unit and not step:
        raise ValueError(f"the column {table.titles[column]} needs its unit, as in `time (min)`")
    counts = table.number(column) * (UNITS[unit[1].lower()] if unit else step)
    times = after(origin, np.round(counts / 1000), 1000)
    table.source.report(table.lines, times == NO_TIME, lambda _: "no such time; row left out")
    return Stamps(times, np.full(len(table), not step))


def _lengths(table: RawTable, column: int) -> Times:
    """From cells such as `60`, `01:00` or `24 HOUR`. One that cannot be read has no length."""
    cells, which = table.distinct(column)
    lengths = np.zeros(len(cells), np.int64)
    for index, cell in enumerate(cells):
        if re.fullmatch(r"\d{1,3}(:\d\d){1,2}", cell):
            parts = reversed(cell.split(":"))
            lengths[index] = SECOND * sum(int(part) * 60**n for n, part in enumerate(parts))
        elif number := re.match(r"\d{1,5}([.,]\d+)?(?!\d)", cell):
            unit = _UNIT.search(cell) or _UNIT.search(table.titles[column])
            step = UNITS[unit[1].lower()] if unit else SECOND
            lengths[index] = float(number[0].replace(",", ".")) * step
    return lengths[which]


def _in_utc_first(table: RawTable, found: list[int]) -> list[int]:
    in_utc = [column for column in found if stated_zone(table.titles[column]) == "UTC"]
    if in_utc and _holds(table, in_utc[0], _IS_HOUR):
        in_utc += found
    # Some services write a Z after their local time too.
    posing = [n for n in found if "local" in table.keys[n] and _holds(table, n, _ENDS_IN_Z)]
    return in_utc or [n for n in found if n not in posing] or found


def _dated_columns(table: RawTable) -> list[int]:
    """A date among the first columns, or the only one further on."""
    dated = [n for n in range(min(len(table.titles), 40)) if _holds(table, n, _IS_DATE)]
    if dated and dated[0] < 4:
        return _date_then_hour(table, dated[:1] + list(range(min(len(table.titles), 4))))
    return dated if len(dated) == 1 and not _is_bare_date(table, dated[0]) else []


def _date_then_hour(table: RawTable, columns: list[int]) -> list[int]:
    """The one column that holds date and time, or the two that share them."""
    if len(columns) < 2:
        return columns
    hours = [column for column in columns if _holds(table, column, _IS_HOUR)]
    days = [column for column in columns if column not in hours]
    whole = [c for c in days if _holds(table, c, _IS_DATE) and not _is_bare_date(table, c)]
    packed = len(days) > 1 and table.keys[days[1]].startswith(("time", "hhmm"))
    if packed and not whole and not hours:
        hours = days[1:]
    # A program may have numbered the rows under a clock's title.
    dates = [column for column in days if _holds(table, column, _IS_DATE)] or days
    return whole[:1] or dates[:1] + hours[:1]


def _holds(table: RawTable, column: int, test: Callable[[str], object]) -> bool:
    return any(test(table.cell(row, column)) for row in range(min(len(table), 2)))


def _holds_ranges(table: RawTable, column: int) -> bool:
    """Whether 08:00-09:00 is a sample's start and end, and not a time with its offset."""
    cells = (table.cell(row, column) for row in range(min(len(table), 8)))
    found = [match for cell in cells if (match := _RANGE(cell))]
    # Summer time makes two offsets, so it takes a third, or ends that are the next starts.
    follows = any(a[3] == b[1] and a[3] != b[3] for a, b in pairwise(found))
    alone = any(
        m[2] != "-" or m[3][-1] in "mM" or (len(table) == 1 and m.start(1) == 0) for m in found
    )
    return alone or follows or len({match[3] for match in found}) > 2


def _is_bare_date(table: RawTable, column: int) -> bool:
    cells = [table.cell(row, column) for row in range(min(len(table), 3))]
    return not any(":" in cell.removesuffix(" 00:00:00") for cell in cells)


def _from_parts(
    table: RawTable, date: Stamps | None, parts: list[int | None], certain: bool
) -> Stamps:
    """A date, in one column or three, with the hour, minute and second in others."""
    blank = np.zeros(len(table))
    as_text = parts[3] is not None and _holds(table, parts[3], _IS_HOUR)
    year, month, day, hour, minute, second = (
        blank if part is None or (date and n < 3) or (as_text and n > 2) else table.number(part)
        for n, part in enumerate(parts)
    )
    if as_text and parts[3] is not None:
        hour = table_stamps(table, parts[3], day="1970-01-01").times / HOUR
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
