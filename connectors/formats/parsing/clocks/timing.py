"""Which columns of a plain table tell the time, and what they say."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ....catalogue import recognise
from ....data.observations import Times
from ....data.times import DAY, HOUR, SECOND
from ....data.zones import fixed, offsets
from ...reading import listing
from ..layout import Layout
from ..quantities.columns import split_unit
from ..sheets.raw_table import RawTable
from .intervals import around, spans, table_stamps, to_utc
from .offset_columns import by_offset_column, moved_to_utc, refuse_against_unix_time
from .row_stamps import ELAPSED, from_parts, row_stamps
from .sample_edges import (
    as_days,
    as_ends,
    dated_by_their_end,
    other_edge,
    read_lengths,
    refuse_doubtful_hours,
    scattered_length,
    stated_lengths,
    whole_periods,
    with_closing_midnight,
)
from .stamps import NO_TIME, Stamps, midnights, read_stamps
from .stated_times import NAMED_ZONE, stated_zone
from .time_cells import IS_DATE, IS_HOUR, holds, is_bare_date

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
_OWNER = "(?:sample|sampling|period|acsm(?:utc|local)?)?"
_STAMP = (
    f"(?:acsm|sample|sampling|abs|reading|measurement|valid|oa)?{_ZONE}"
    f"(?:{_DATETIME}|tseries|tbase){_ZONE}{_LAYOUT}|utc|gmt|(?:yy|mm|dd){{3,4}}|hhmm(?:ss)?|hrmnsc|日期"
    "|datetimes|timestamps"
)
_PARTS = (
    "year|yyyy|yr|an?o|any|jahr|anno|anne?e|vuosi|年",
    "month|mon|mo|m|me?s|monat|mese|mois|kk|kuukausi|月",
    "day|dd|d|di?a|tag|giorno|jour|pi?v|日",
    "(?:utc|gmt|local)?(?:hour|hr|hh)(?:ending|beginning|of(?:the)?day)?"
    rf"(?:(?:{NAMED_ZONE.lower()})\d*)?|h?ora|stunde|heure|uhrzeit|klo|aika(?:paikallinenaika)?|時|时"
    "|(?:h?ora|orario|horario|heure|stunde|(?:uhr)?zeit)hh(?:m[mi](?:ss)?)?",
    "minut[eoi]?|min",
    "se[cgk][ou]nd[eo]?|sec|segon",
)
_BRIEF = ("m", "ms", "d", "da", "pv", "月", "日")
# Days and years are spelt jj and aa in French, tt and jj in German, and gg and aa in Italian.
_FOREIGN_DATE = "(?:fecha|dat[ae]|datum|di?a|jour|giorno|tag)(?:yy|aa|mm|dd|jj|tt|gg)*"
_IS_PACKED = re.compile(r"\d{6}|\d{8}").fullmatch
_ANY_CLOCK = "(?!.*(?:end|stop|analy|weigh|updat|calib)).*(?:date|time|tseries|tbase).*"
_DAY_OF_YEAR = "doy|dayof(?:the)?year|jul(?:ian)?day|jday"
_ENDS_IN_Z = re.compile(r"(Z|\+00:?00)$").search
_SAYS_UTC = re.compile("utc|gmt").search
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
    sparse: bool = False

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
            if (months := whole_periods(self.first.times[rows])) is not None:
                source.note(
                    "dates that open or close months or years stand for them (see --interval)"
                )
                return around(stamps + DAY * (months[1] == "end"), *months)
            return around(stamps, DAY, source.options.stamps or "start")
        guessed = self.sparse and not (source.options.interval or source.options.stamps)
        if guessed and usual and (length := scattered_length(source, stamps, usual)):
            return around(stamps, length, marks)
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


def find_timing(table: RawTable, given: Mapping[str, str], layout: Layout, remarks: str) -> Timing:
    def free(pattern: str) -> list[int]:
        return [n for n in table.find_all(pattern) if table.titles[n].lower() not in given]

    def in_parts(word: str = "") -> list[int | None]:
        titles = (f"(?:{word}(?:{part})|(?:{part}){word})(?:local|lst|utc|gmt)?" for part in _PARTS)
        undated = ([n for n in free(title) if not holds(table, n, IS_DATE)] for title in titles)
        found = (
            sorted(columns, key=lambda n: bool(_SAYS_UTC(table.keys[n]))) for columns in undated
        )
        return [next(iter(columns), None) for columns in found]

    def foreign(which: str) -> list[int]:
        found = free(f"{_FOREIGN_TIME}(?:de)?(?:{_FOREIGN_ENDS[which]}){_FOREIGN_TIME}{_ZONE}")
        return [n for n in found if holds(table, n, IS_DATE) or holds(table, n, IS_HOUR)]

    if table.has(f"{_ENDS['start']}year.*|year{_ENDS['start']}"):
        edges = [in_parts(word) for word in _ENDS.values()]
        if None not in edges[0][:3] + edges[1][:3]:
            first, last = (from_parts(table, None, parts, True) for parts in edges)
            used = frozenset(n for parts in edges for n in parts if n is not None)
            return Timing(table, used, first, as_ends(first, last, False), "start", layout.zone)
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
        day + found if len(found) == 1 and holds(table, found[0], IS_HOUR) else found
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
    if None not in parts[:3] and len(columns) == 1 and holds(table, columns[0], IS_HOUR):
        columns, parts[3] = [], columns[0]
    if not columns and None in parts[:3]:
        packed = [n for n in free(_FOREIGN_DATE) if holds(table, n, _IS_PACKED)]
        columns = _dated_columns(table) or packed[:1] or free(ELAPSED)[:1]
        if (
            not columns
            and parts[0] is not None
            and parts[1] is not None
            and parts[2:] == [None] * 4
        ):
            return _whole_months(table, parts[0], parts[1], layout.zone)
        if not columns and len(table.titles) == 1:
            raise ValueError(
                "the lines do not divide into columns of times and values: if text stands above "
                "or below the table, take it out"
            )
        if not columns:
            raise ValueError(
                f"no column of times among {listing(table.titles)}: call it `time`, or map it to "
                "`start` with `columns` in the config. If the date is split over columns, title "
                "them `year`, `month` and `day`. If rows are only numbered, add their times to the "
                "file"
            )
    told = [*columns, *([] if parts[3] is None else parts[3:4])]
    said = " ".join(f"{table.titles[c]} {table.units[c]}" for c in told)
    marks = "start" if start else "end" if end or _SAYS_ENDING(said) else layout.marks
    marks = "middle" if marks == "start" and not start and _SAYS_MIDDLE(said) else marks
    certain = bool(start or table.source.options.stamps or layout.interval) or marks != "start"
    first, last = row_stamps(table, columns, parts, remarks, certain)
    if layout.name == Layout.name and columns:
        _refuse_other_clocks(table, first, [n for n in free(_ANY_CLOCK) if n > max(columns + end)])
    if start and end:
        last = as_ends(first, table_stamps(table, *end), start[0] == end[0])
    if last is not None:
        first, last = dated_by_their_end(table, first, last)
    elif layout.name == Layout.name and columns and not (mapped or table.source.options.stamps):
        others = free(".+")[:40] if (len(stamp) < 2 if end else marks == "start") else []
        if pair := other_edge(table, first, [n for n in others if n not in columns], bool(end)):
            first, last, marks, used = *pair[:2], "start", used | {pair[2]}
    if last is None and not start:
        first = with_closing_midnight(table, first, len(columns) > 1 and not certain)
        marks = "end" if first.hour_24 else marks
        if layout.name == Layout.name and not (certain or first.hour_24 or table.source.growing):
            refuse_doubtful_hours(table.source, first)
    for column in table.find_all(layout.offset)[:1] if layout.offset else ():
        first, used = moved_to_utc(first, np.nan_to_num(table.number(column))), used | {column}
    length = table.find(layout.length) if layout.length else None
    lengths = None if length is None else read_lengths(table, length)
    if layout.gapless and lengths is not None and len(lengths) > 2:
        # Whoever averages a table averages its time base too.
        lengths = None if (np.diff(first.times) >= 5 * lengths.max()).all() else lengths
    if layout.name == Layout.name and last is None and not first.whole_days:
        lengths = stated_lengths(table, free(_DURATION), free(_AVERAGING))
        first = as_days(first) if marks == "start" and lengths is None else first
    zone = stated_zone(said, table.source.options.timezone) or layout.zone
    if not (zone or first.utc.all()) and (stated := by_offset_column(table, given, said)):
        minutes, used = stated[1], used | {stated[0]}
        if (minutes == minutes[0]).all():
            zone = fixed(int(minutes[0]))
        else:
            first, last = moved_to_utc(first, minutes), last and moved_to_utc(last, minutes)
    if not (zone or first.utc.any()) and marks == "start":
        refuse_against_unix_time(table, first, free("(?:unix|epoch|posix){1,2}(?:time|timestamp)?"))
    used |= {*columns, *([] if length is None else [length])}
    return Timing(table, frozenset(used), first, last, marks, zone, lengths, layout.sparse)


def _whole_months(table: RawTable, years: int, months: int, zone: str | None) -> Timing:
    year, month = table.number(years), table.number(months)
    first, last = (
        Stamps(midnights(*edge, np.ones(len(table))), np.zeros(len(table), bool))
        for edge in ((year, month), (year + month // 12, month % 12 + 1))
    )
    table.source.report(table.lines, first.times == NO_TIME, lambda _: "no such month; left out")
    return Timing(table, frozenset((years, months)), first, last, "start", zone)


def _refuse_other_clocks(table: RawTable, stamps: Stamps, clocks: list[int]) -> None:
    """People paste records side by side, each behind its own column of times."""
    dated = [n for n in clocks if holds(table, n, IS_DATE)]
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


def _in_utc_first(table: RawTable, found: list[int]) -> list[int]:
    in_utc = [column for column in found if stated_zone(table.titles[column]) == "UTC"]
    if in_utc and holds(table, in_utc[0], IS_HOUR):
        in_utc += found
    # Some services write a Z after their local time too.
    posing = [n for n in found if "local" in table.keys[n] and holds(table, n, _ENDS_IN_Z)]
    return in_utc or [n for n in found if n not in posing] or found


def _dated_columns(table: RawTable) -> list[int]:
    """A date among the first columns, or the only one further on."""
    dated = [n for n in range(min(len(table.titles), 40)) if holds(table, n, IS_DATE)]
    if dated and dated[0] < 4:
        return _date_then_hour(table, dated[:1] + list(range(min(len(table.titles), 4))))
    return dated if len(dated) == 1 and not is_bare_date(table, dated[0]) else []


def _date_then_hour(table: RawTable, columns: list[int]) -> list[int]:
    """The one column that holds date and time, or the two that share them."""
    if len(columns) < 2:
        return columns
    hours = [column for column in columns if holds(table, column, IS_HOUR)]
    days = [column for column in columns if column not in hours]
    whole = [c for c in days if holds(table, c, IS_DATE) and not is_bare_date(table, c)]
    packed = len(days) > 1 and table.keys[days[1]].startswith(("time", "hhmm"))
    if packed and not whole and not hours:
        hours = days[1:]
    # A program may have numbered the rows under a clock's title.
    dates = [column for column in days if holds(table, column, IS_DATE)] or days
    return whole[:1] or dates[:1] + hours[:1]
