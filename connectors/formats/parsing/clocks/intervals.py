"""From a file's clock to intervals in UTC, and from its rows to samples."""

import re
from datetime import timedelta
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .... import catalogue
from ....data.observations import Bools, Observations, Times
from ....data.times import DAY, EPOCH, HOUR, MICROSECOND, MINUTE
from ....data.zones import zone
from ...reading import Source
from ..sheets.cells import Cells
from ..sheets.raw_table import RawTable, key
from .durations import duration
from .stamps import NO_TIME, Stamps, midnights, read_stamps
from .summer_time import both_passes

_WINDOW = 32
_FIRST_GAPS = 3
_LEAST_RUN = 3
_SPELT_ORDER = re.compile(
    r"(?:(?:dd|mm|yy|aa|jj|tt|gg)[\W_]?){3,4}|\b[dmy]+[-/.][dmy]+[-/.][dmy]+\b"
)
_IS_FRACTION = re.compile(r"\d\d?[.,]([6-9]\d|\d{3,})").fullmatch


def table_stamps(
    table: RawTable, *columns: int, order: str | None = None, cut: str = "", day: str = ""
) -> Stamps:
    """The clock in one column, or in a date's and a time's. Unreadable stamps are reported.

    What matches `cut` is no part of a stamp. `day` is the date of a column of times of day.
    """
    first = columns[0]
    texts = table.text(first)
    if len(columns) > 1:
        hours = table.text(columns[1])
        opening = hours[:100].tolist()
        if sum(bool(_IS_FRACTION(hour)) for hour in opening) > 0.1 * len(opening):
            raise ValueError(f"{table.titles[columns[1]]} holds fractions: write times as 10:45")
        # A workbook's date cell has a time of its own.
        days = texts.replaced(" 00:00(:00)?") if b":" in texts.characters else texts
        if len(table) and re.fullmatch(r"[3-6]\d{4}([.,]0+)?", table.cell(0, first)):
            serial = read_stamps(table.source, days).times
            days = Cells.of(np.datetime_as_string(serial.view("M8[us]"), "D").tolist())
        texts = Cells.join([days, *map(table.text, columns[1:])], " ").patched(hours.lengths == 0)
    texts = texts.replaced(cut) if cut else texts
    texts = Cells.join([Cells.repeat(day, len(texts)), texts], " ") if day else texts
    clock = read_stamps(table.source, texts, order or _titled_order(table, first))

    def reason(row: int) -> str:
        stamp = " ".join(table.cell(row, column) for column in columns)[:60]
        return f"{stamp!r} is not a date and time; row left out"

    table.source.report(table.lines, clock.times == NO_TIME, reason)
    _refuse_swapped_dates(table, clock.times)
    return clock


def _refuse_swapped_dates(table: RawTable, times: Times) -> None:
    """A program that guesses each date's order swaps day and month up to the 12th, and no later."""
    lines, days = table.lines[times != NO_TIME], times[times != NO_TIME] // DAY
    if not len(back := np.flatnonzero(np.diff(days) < -15)):
        return
    months = days.astype("M8[D]").astype("M8[M]")
    year, month = np.divmod(months.view(np.int64), 12)
    day = days - months.astype("M8[D]").view(np.int64) + 1
    turned = midnights(year + 1970, np.minimum(day, 12), month + 1) // DAY
    swapped = np.where(day > 12, days, turned)
    if (day > 12).any() and 2 * np.abs(np.diff(swapped)).sum() < np.abs(np.diff(days)).sum():
        raise ValueError(
            f"day and month are swapped in the dates up to the 12th, as before line "
            f"{lines[back[0] + 1]}: a program has guessed their order, so take the file from before"
        )


def _titled_order(table: RawTable, column: int) -> str | None:
    """The order that the title spells out, or that columns of the month and day show."""
    if table.source.options.date_order:
        return None
    parts = {word[0]: n for word in ("year", "month", "day") for n in table.find_all(word)}
    fits = {"dmy", "mdy", "ymd"}
    for row in range(0, len(table) if parts else 0, len(table) // 50 + 1):
        if found := re.match(r"(\d\d?)\D(\d\d?)\D(\d\d)?(\d\d)", table.cell(row, column)):
            fields = [found[n].zfill(2) for n in (1, 2, 4)]
            fits -= {"ymd"} if found[3] else set()
            for part, cell in ((p, table.cell(row, n).zfill(2)[-2:]) for p, n in parts.items()):
                fits = {order for order in fits if fields[order.index(part)] == cell}
    spelt = spelt_order(table.titles[column] + table.units[column])
    return spelt or (fits.pop() if len(fits) == 1 else None)


def spelt_order(text: str) -> Literal["dmy", "mdy", "ymd"] | None:
    """The order in a text such as `Date (dd/mm/yyyy)`."""
    said = " ".join(_SPELT_ORDER.findall(text.lower()))
    # J is a German year and a French day.
    said = said.translate(str.maketrans("tjag", "dyyd" if "tt" in said else "ddyd"))
    said = re.sub(r"([dmy])\1+", r"\1", said)
    return next((order for order in ("dmy", "mdy", "ymd") if order in key(said)), None)


def to_utc(source: Source, clock: Stamps, lines: np.ndarray, stated: str | None = None) -> Times:
    """UTC, by the stamps' own offsets, else by the zone that the file states, else the option."""
    local = ~clock.utc & (clock.times != NO_TIME)
    if not local.any():
        return clock.times
    name = stated or source.options.timezone
    if name is None:
        raise ValueError(
            "the file states no time zone: give --timezone, or set the station's `timezone`"
        )
    wall, where = clock.times[local], zone(name)
    times = clock.times.copy()
    if (offset := where.utcoffset(None)) is not None:
        times[local] = wall - offset // timedelta(microseconds=1)
        return times
    early, late = both_passes(wall, where)
    times[local] = _unfold(wall, early, late)
    if clock.ends and (skipped := early == NO_TIME).any():
        # A sample may end at the very moment when the clock jumps forward.
        moments = both_passes(wall[skipped] - 1, where)[0]
        times[np.flatnonzero(local)[skipped]] = moments + (moments != NO_TIME)
    fix = "row left out. A clock without summer time needs a zone such as Etc/GMT-1"

    def reason(row: int) -> str:
        shown = EPOCH.replace(tzinfo=None) + int(wall[row]) * MICROSECOND
        return f"{shown} occurs {'never' if early[row] == NO_TIME else 'twice'} in {name}; {fix}"

    source.report(lines[local], times[local] == NO_TIME, reason)
    return times


def time_zero(source: Source) -> int:
    """The option of that name, in UTC. Without an offset, it is in the file's zone."""
    said = source.options.time_zero or ""
    clock = read_stamps(source, Cells.of([said]))
    if (time := int(to_utc(source, clock, np.zeros(1))[0])) == NO_TIME:
        raise ValueError(f"time zero {said!r} is no single date and time, such as 2024-03-15 09:30")
    return time


def _unfold(wall: Times, early: Times, late: Times) -> Times:
    """Place the hour that autumn repeats: the second pass begins where the clock steps back."""
    times = early.copy()
    twice = np.flatnonzero(early != late)
    if wall[0] > wall[-1] + HOUR:
        twice = twice[::-1]
    for night in np.unique(early[twice] // (30 * DAY)):
        rows = twice[early[twice] // (30 * DAY) == night]
        steps = np.diff(wall[rows])
        back = np.flatnonzero(steps < 0 if (steps < 0).any() else steps == 0)
        if len(back) == 1:
            times[rows[back[0] + 1 :]] = late[rows[back[0] + 1 :]]
        else:
            times[rows] = NO_TIME
    return times


def spans(
    source: Source, stamps: Times, marks: str = "start", usual: int | None = None
) -> tuple[Times, Times]:
    """Intervals for rows that have one stamp each.

    A sample reaches to its neighbour, unless that is over 1.5 cadences away. The cadence comes
    from the rows before it, so a file that grows keeps the intervals it had. `usual` is the
    format's own cadence, for a file of one row.
    """
    marks = source.options.stamps or marks
    known = stamps != NO_TIME
    points, place = stamps[known], slice(None)
    if (np.diff(points) <= 0).any():
        points = np.unique(points[_clock_errors(points) == 0])
        place = np.searchsorted(points, stamps[known])
    lengths = np.zeros(len(stamps), np.int64)
    if source.options.interval:
        lengths[:] = duration(source.options.interval)
    elif len(points) > 1:
        lengths[known] = _lengths(np.diff(points), marks)[place]
    elif usual:
        source.note(f"one row gives no cadence: taken as {usual / MINUTE:g} min (see --interval)")
        lengths[:] = usual
    elif len(points):
        raise ValueError("one row does not tell how long a sample is: give --interval")
    if not source.options.interval and marks != "start" and len(points) <= _FIRST_GAPS:
        source.settled = False
    return around(stamps, lengths, marks)


def around(stamps: Times, lengths: Times | int, marks: str) -> tuple[Times, Times]:
    """Intervals of known length whose start, middle or end the stamps mark."""
    before = lengths * ("start", "middle", "end").index(marks) // 2
    start = np.where(stamps == NO_TIME, NO_TIME, stamps - before)
    return start, np.where(stamps == NO_TIME, NO_TIME, start + lengths)


def _lengths(gaps: Times, marks: str) -> Times:
    if (gaps == gaps[0]).all():
        return np.full(len(gaps) + 1, gaps[0])
    # A low rank, not the median: rows go missing far more often than they come early.
    lead = gaps[: _WINDOW if marks == "start" else _FIRST_GAPS]
    opening = np.sort(lead)[(len(lead) + 3) // 8]
    history = np.concatenate([np.full(_WINDOW, opening), gaps])
    # In parts, since sorting copies each window.
    windows = np.array_split(sliding_window_view(history, _WINDOW), len(gaps) // 2**14 + 1)
    cadence = np.concatenate([np.sort(part)[:, _WINDOW // 8].copy() for part in windows])
    if marks == "middle":
        return cadence
    reach = np.append(gaps, cadence[-1]) if marks == "start" else np.insert(gaps, 0, cadence[0])
    return np.where(2 * reach <= 3 * cadence, reach, cadence)


def have_intervals(source: Source, start: Times, end: Times, lines: np.ndarray) -> Bools:
    timed = (start != NO_TIME) & (end != NO_TIME)
    backward = timed & (end <= start)
    source.report(lines, backward, lambda _: "the end is not after the start; row left out")
    return timed & ~backward


def samples(source: Source, rows: Observations, lines: np.ndarray) -> Observations:
    """The rows that have an interval, in order.

    Of two with one start the later stands, unless a clock that was wrong for a while stamped it.
    """
    # A damaged number may overflow when its unit is converted.
    for matrix in (rows.values, rows.errors):
        matrix[np.isinf(matrix)] = np.nan
    kept = np.flatnonzero(have_intervals(source, rows.start, rows.end, lines))
    if len(kept) == len(rows) and (np.diff(rows.start) > 0).all():
        source.sample_lines.append((rows.start, lines))
        return rows
    behind = _clock_errors(rows.start[kept], lines[kept], source.watched)
    source.report(lines[kept], behind > 0, lambda row: _wrong_clock(behind[row]))
    kept = kept[behind == 0]
    # A logger's line of its own state, with the values left empty, replaces no sample.
    known = [n for n, name in enumerate(rows.variables) if catalogue.lookup(name)]
    filled = np.isfinite(rows.values)[:, known].sum(axis=1) > 0
    kept = kept[np.lexsort((filled[kept], rows.start[kept]))]
    repeated = np.flatnonzero(np.diff(rows.start[kept]) == 0)
    old, new = kept[repeated], kept[repeated + 1]
    report_rivals(source, lines, old, new, _differ(rows.values[old], rows.values[new]))
    kept = np.delete(kept, repeated)
    source.sample_lines.append((rows.start[kept], lines[kept]))
    return rows.take(kept)


def _clock_errors(
    times: Times, lines: np.ndarray | None = None, watched: range | None = None
) -> Times:
    """How far each row's clock was behind, in runs that fall on earlier rows and leave a gap.

    An excerpt judges only rows that it answers for, so that its neighbours cannot differ.
    """
    errors = np.zeros(len(times), np.int64)
    back = np.append(False, times[1:] <= np.maximum.accumulate(times)[:-1])
    edges = np.flatnonzero(np.diff(back)) + 1
    runs = edges[: len(edges) // 2 * 2].reshape(-1, 2)
    sound = np.flatnonzero(~back[: len(times)])
    earlier = times[sound]
    for first, stop in runs[runs[:, 1] - runs[:, 0] >= _LEAST_RUN].tolist():
        run = times[first:stop]
        step = (run[-1] - run[0]) // (len(run) - 1)
        gap = times[stop] - times[first - 1] - step
        if (np.diff(run) <= 0).any() or 2 * abs(gap - len(run) * step) > step:
            continue
        # Rows that fill a hole are only out of order.
        under = np.searchsorted(earlier, run - step // 2)
        if np.mean(earlier[under] <= run + step // 2) <= 0.5:
            continue
        if watched is None or lines is None or lines[sound[under[0]]] in watched:
            errors[first:stop] = times[first - 1] + step - run[0]
    return errors


def _wrong_clock(error: int) -> str:
    size = f"{error / HOUR:.4g} h" if error >= HOUR else f"{error / MINUTE:.3g} min"
    return f"the clock was {size} behind, and earlier rows have these times; row left out"


def report_rivals(
    source: Source, lines: np.ndarray, old: np.ndarray, new: np.ndarray, rivals: Bools
) -> None:
    """Of pairs of rows with one time, those whose values differ. Many mean another layout."""
    if rivals.sum() >= max(len(lines) / 3, 4):
        raise ValueError(
            f"many rows share their time with another, as lines {lines[old[rivals][0]]} and "
            f"{lines[new[rivals][0]]} do: a table needs one row for each time and station"
        )
    source.report(
        lines[old], rivals, lambda i: f"line {lines[new[i]]} has the same time; row left out"
    )


def _differ(one: np.ndarray, other: np.ndarray) -> Bools:
    return ((one != other) & ~(np.isnan(one) & np.isnan(other))).any(axis=1)
