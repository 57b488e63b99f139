"""Where samples begin and end, by a second clock, a length or the run of the stamps."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ....data.observations import Times
from ....data.times import DAY, HOUR, MINUTE, SECOND
from ...reading import Source
from ..sheets.raw_table import RawTable
from .durations import UNITS
from .intervals import table_stamps
from .stamps import NO_TIME, Stamps, read_stamps
from .time_cells import IS_DATE, holds, is_bare_date

_SAYS_END = re.compile(r"(?i)(?<![a-z])(end|stop|off|finish|until|fin|ende|bis)(?![a-z])").search
TIME_UNIT = re.compile(r"(?i)(?<![a-z])(sec|min|hour|hr|day|h\b|s\b)")


def whole_periods(days: Times) -> tuple[Times, str] | None:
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


def as_ends(first: Stamps, last: Stamps, one_date: bool) -> Stamps:
    """An end may lie past midnight, and a day that is both start and end is that whole day."""
    if one_date:
        next_day = last.times <= first.times
    else:
        next_day = last.whole_days & (last.times == first.times)
        # Weeks that run from Monday to Sunday include their Sunday.
        weeks = (first.times[1:] - last.times[:-1] == DAY) & (np.diff(first.times) >= 7 * DAY)
        next_day |= last.whole_days and first.whole_days and 2 * weeks.sum() >= len(next_day) > 1
    return replace(last, times=last.times + DAY * (next_day & (last.times != NO_TIME)))


def dated_by_their_end(table: RawTable, first: Stamps, last: Stamps) -> tuple[Stamps, Stamps]:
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


def other_edge(
    table: RawTable, stamps: Stamps, others: list[int], ends: bool
) -> tuple[Stamps, Stamps, int] | None:
    """Start, end and the other's column, if a second clock bounds the samples."""
    for column in (n for n in others if holds(table, n, IS_DATE)):
        if is_bare_date(table, column) != stamps.whole_days:
            continue
        with suppress(ValueError):
            other = read_stamps(table.source, table.text(column))
            known = (stamps.times != NO_TIME) & (other.times != NO_TIME)
            gaps = distinct_gaps(stamps.times[known])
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
                return first, as_ends(first, last, False), column
    return None


def with_closing_midnight(table: RawTable, stamps: Stamps, in_doubt: bool) -> Stamps:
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


def refuse_doubtful_hours(source: Source, stamps: Stamps) -> None:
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


def as_days(stamps: Stamps) -> Stamps:
    """Programs write 00:00 after a date, and a filter of every third day lasts no three days."""
    times = stamps.times[stamps.times != NO_TIME]
    if (times[:3] % DAY).any() or (times % DAY).any():
        return stamps
    gaps = distinct_gaps(times)
    return replace(stamps, whole_days=len(gaps) > 1 and bool(gaps.min() > DAY))


def stated_lengths(table: RawTable, durations: list[int], averaged: list[int]) -> Times | None:
    """Samples of an hour or more, such as filters, seldom last until the next begins."""
    for column in (durations or averaged)[:1] if not table.source.options.interval else ():
        if TIME_UNIT.search(f"{table.titles[column]} {table.cell(0, column)}"):
            lengths = read_lengths(table, column)
            if (lengths >= (HOUR if durations else MINUTE)).mean() > 0.9:
                table.source.note(f"{table.titles[column]} is taken as each sample's length")
                return lengths
    return None


def read_lengths(table: RawTable, column: int) -> Times:
    """From cells such as `60`, `01:00` or `24 HOUR`. One that cannot be read has no length."""
    cells, which = table.distinct(column)
    lengths = np.zeros(len(cells), np.int64)
    for index, cell in enumerate(cells):
        if re.fullmatch(r"\d{1,3}(:\d\d){1,2}", cell):
            parts = reversed(cell.split(":"))
            lengths[index] = SECOND * sum(int(part) * 60**n for n, part in enumerate(parts))
        elif number := re.match(r"\d{1,5}([.,]\d+)?(?!\d)", cell):
            unit = TIME_UNIT.search(cell) or TIME_UNIT.search(table.titles[column])
            step = UNITS[unit[1].lower()] if unit else SECOND
            lengths[index] = float(number[0].replace(",", ".")) * step
    return lengths[which]


def distinct_gaps(times: Times) -> Times:
    # A stable sort takes one pass over times that are in order, and `np.unique` hashes them all.
    gaps = np.diff(np.sort(times[times != NO_TIME], kind="stable"))
    return gaps[gaps > 0]


def shortest_gap(times: Times) -> int | None:
    return int(gaps.min()) if len(gaps := distinct_gaps(times)) else None


def scattered_length(source: Source, ends: Times, usual: int) -> int | None:
    """Where most samples are missing, only the shortest gap shows how long they are."""
    # A logger's stamps wander by seconds.
    gaps = (distinct_gaps(ends) + MINUTE // 2) // MINUTE * MINUTE
    step = int(gaps.min()) if len(gaps) else 0
    if step == usual:
        return usual
    if step > DAY or (usual < step < DAY and len(gaps) < 3):
        # A list of latest values has a site's pollutants hours or months apart.
        # Filters are whole days apart, but for the hour of summer time.
        length = usual if ((gaps + HOUR) % DAY > 2 * HOUR).any() else DAY
        source.note(
            f"rows too few or far apart to show a cadence are taken as {length // MINUTE} min "
            "(see --interval)"
        )
        return length
    if step < 5 * MINUTE or usual % step or (gaps % step).any():
        return None
    # A station may have changed from one cadence to the other, and its rows then show both.
    if ((gaps == step) | (gaps % usual == 0)).mean() >= 0.5:
        return None
    source.note(
        f"the rows are scattered, so their shortest gap, {step // MINUTE} min, is taken as each "
        "sample's length (see --interval)"
    )
    return step
