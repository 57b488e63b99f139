"""Tables that name the pollutant in each row, beside a value, or stations or hours in columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ... import catalogue
from ...data.observations import Bools, Floats, Observations, Times
from ...data.times import DAY
from ..reading import MAX_COLUMNS, check_size, listing
from .clocks.intervals import have_intervals, report_rivals
from .clocks.sample_edges import distinct_gaps, shortest_gap
from .clocks.stamps import NO_TIME
from .clocks.timing import find_timing
from .flagging import INVALIDATED
from .layout import Layout
from .quantities.columns import Column, name_columns, own_name, split_unit
from .quantities.named_instruments import OF_MAAP, maap_rows
from .quantities.plausible import held_against_air, held_against_neighbours
from .quantities.units import meaning
from .quantities.values import without_sentinels
from .sheets.cells import Cells
from .sheets.grid import split_by
from .sheets.numbers import MISSING_WORDS, NUMBER
from .sheets.raw_table import RawTable
from .stations import (
    PLACES,
    STATION,
    group_rows,
    is_station,
    refuse_unnamed_places,
    role_columns,
    station_name,
    told_apart,
)
from .statuses import find_verdicts

_PARAMETER = (
    "(?:air)?(?:parameter|pollutant|species|variable|component|item)(?:name|engname)?|測項"
    "|schadstoff|polluant|poluente|contaminante|inquinante",
    "(?:parameter|pollutant)(?:id|code)|param(?:name)?|type|metric|name|gas|analyte",
)
_VALUE = (
    "value|concentration|conc|measurement|result|reading|scaledvalue|資料|數值|(?:mess)?wert|valeur"
    "|valore?|param(?:eter)?value|(?:meet)?waarde|warto(?:sc)?|verdi|hodnota|arvo|nilai"
)
_UNIT = (
    "(?:conc|item|reporting|param)?units?(?:ofmeasure(?:ment)?)?|單位|e[ie]nhei[td]|unidad(?:es)?"
)
_MONITOR = "poc|samplingpoint|sensors?id"
_ERROR = "(?:value)?unc(?:ertainty)?|valueerr(?:or)?"
_STATISTIC = "(?:averaging|aggregation)(?:period|time|type)?|stat(?:istics?)?|metric"
_NO_MEAN = r"roll|running|moving|\bmax|(?<!\d[ -])\bmin$|minimum|percentile"
_REMARK = "remarks?|comments?|notes?"
_HOUR = re.compile(
    r"(?:h|hr|hour|monitorvalue)?[ _]?(\d\d?)(?:[:.,]00?)?h?(?://h\d\d)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Shape:
    parameter: int | None
    """None if all rows are of the variable that the value's title names."""
    value: int | None
    """None if each station has a column."""


def hours_as_rows(table: RawTable) -> RawTable:
    """A table with a column for each hour of the day, as one with columns `hour` and `value`."""
    if not 25 <= len(table.titles) < 100:
        return table
    hours = {n: int(m[1]) for n, title in enumerate(table.titles) if (m := _HOUR.fullmatch(title))}
    if sorted(hours.values()) not in (list(range(24)), list(range(1, 25))):
        return table
    rows = np.repeat(np.arange(len(table)), 24)
    statuses = [n + 1 for n in hours if table.keys[n + 1 : n + 2] == [f"v{table.keys[n][1:]}"]]
    others = (n for n in range(len(table.titles)) if n not in (*hours, *statuses))
    cells = {table.titles[n] or f"column {n + 1}": table.text(n).take(rows) for n in others}
    cells["hour"] = Cells.of(map(str, hours.values())).take(np.tile(np.arange(24), len(table)))
    for title, columns in (("value", hours), ("status", statuses)):
        if len(columns) == 24:
            cells[title] = Cells.interleave([table.text(column) for column in columns])
    return table.with_cells(cells, table.lines[rows])


def long_shape(table: RawTable, given: Mapping[str, str]) -> Shape | None:
    values = role_columns(table, given, "value", f"(?:{_VALUE})(?:[un]gm3|pp[bm])?")
    value = next(iter(values), None)
    if mapped := table.titled(given, "parameter"):
        return Shape(mapped[0], value)
    if any(table.titles[n].lower() in given and _variable(table.titles[n]) for n in values[:1]):
        return Shape(None, value)
    for column in table.find_all(r"column\d+"):
        title, cell = table.titles[column], table.cell(0, column)
        if title.lower() not in given and cell.lower() not in MISSING_WORDS and _variable(cell):
            raise ValueError(
                f"{title} names each row's pollutant, but the file has no titles: put its first "
                "line back, or map columns to `parameter`, `value` and `unit` in the config"
            )
    titled = [n for pattern in _PARAMETER for n in table.find_all(pattern)]
    for column in titled or (range(len(table.titles)) if value is not None else ()):
        cells = table.peek(column)[:2000].unique()[:200].tolist()
        named = table.titles[column].lower() not in given and any(map(_variable, cells))
        if named and (value is not None or not any(map(_variable, table.titles))):
            return Shape(column, value)
    if value is not None and (table.titled(given, "value") or table.has(_PARAMETER[0])):
        return Shape(table.find(_PARAMETER[0]), value)
    return None


def _variable(text: str) -> str | None:
    return catalogue.recognise(split_unit(text)[0]) if len(text) > 1 else None


def read_long(
    table: RawTable, layout: Layout, given: Mapping[str, str], shape: Shape, remarks: str
) -> dict[str, Observations]:
    timing = find_timing(table, given, layout, remarks)
    verdicts = find_verdicts(table, layout.statuses, given)
    station = role_columns(table, given, "station", STATION, *PLACES)
    places = told_apart(table, group_rows(table, station, station_name))
    taken = {*timing.columns, *station, *(verdict.column for verdict in verdicts), shape.parameter}
    holders = [shape.value] if shape.value is not None else _station_columns(table, given, taken)
    if station and shape.value is None:
        raise _no_value_column([table.titles[column] for column in holders])
    values, flags = _numbers(table, holders, layout.invalid_marks)
    if shape.value is not None and not table.titled(given, "value") and layout.name == Layout.name:
        _refuse_emptier_value(table, shape.value, values[:, 0])
    for code, rows in (pair for verdict in verdicts for pair in verdict.codes.items()):
        flags[code] = flags.get(code, np.zeros(values.shape, bool)) | rows[:, None]
    errors = np.full(values.shape, np.nan)
    if shape.value is not None and (stated := role_columns(table, given, "value_err", _ERROR)):
        errors = table.numbers(stated[:1])
        errors[errors <= 0] = np.nan
    names, variable = _convert(table, layout, given, shape, values, errors)
    start, end = np.full((2, len(table)), NO_TIME)
    cells = Observations(start, end, (), values, errors, flags)
    rank = _monitor_rank(table, given, cells)
    table.asked.update(taken - {None})
    table.note_unread()
    every = np.arange(len(table))
    series = [every[rows][its] for rows in places.values() for its in split_by(variable[rows] + 1)]
    if layout.name == Layout.name and rank is None:
        # The first of a station's parts holds the rows of no variable.
        for rows in series[1:2]:
            refuse_unnamed_places(table, given, timing.first.times, rows)
    timing = timing.in_utc(series)
    daily = _daily(timing.first.times, variable, len(names))[variable]
    usual, stations = layout.usual or shortest_gap(timing.first.times), {}
    for name, rows in places.items():
        rows = every[rows][variable[rows] >= 0]
        for part in (rows[daily[rows]], rows[~daily[rows]]):
            if len(part):
                start[part], end[part] = timing.intervals(part, usual)
        parts = _pivot(cells, _one_a_cell(table, cells, rows, variable, rank), variable, names)
        called = [station_name(table.titles[n]) for n in holders] if shape.value is None else [name]
        stations |= {name: data for name, data in zip(called, parts, strict=True) if len(data)}
    return stations


def refuse_other_statistics(table: RawTable, given: Mapping[str, str], shape: Shape | None) -> None:
    for column in table.find_all(_STATISTIC):
        title, cells = table.titles[column], table.text(column).unique()
        odd = cells.take(cells.matches(_NO_MEAN))
        if len(odd) and title.lower() not in given and column != (shape and shape.parameter):
            raise ValueError(
                f"rows whose {title} is {odd.at(0)!r} are no means of their own interval: "
                "take them out of the file"
            )


def _refuse_emptier_value(table: RawTable, column: int, values: Floats) -> None:
    if np.isnan(values).mean() > 0.5 and (rivals := table.find_all(f"(?:{_VALUE}).+")):
        fuller = (~np.isnan(table.parse(rivals)[0])).sum(axis=0) > 2 * (~np.isnan(values)).sum()
        if fuller.any():
            raise _no_value_column([table.titles[n] for n in (column, *np.array(rivals)[fuller])])


def _station_columns(table: RawTable, given: Mapping[str, str], taken: set) -> list[int]:
    free = [n for n in table.find_all(f"(?!(?:{_UNIT}|{_REMARK})$).*") if n not in taken]
    free = [n for n in free if table.titles[n] and table.titles[n].lower() not in given]
    words = table.thinned().parse(free)[1].all(axis=0).any()
    if not free or words or not all(is_station(table.titles[column]) for column in free):
        raise _no_value_column([table.titles[column] for column in free])
    return free


def _no_value_column(titles: list[str]) -> ValueError:
    return ValueError(
        f"each row names its pollutant, but which of {listing(titles)} holds the value is not "
        "clear: map it to `value` with `columns` in the config"
    )


def _numbers(table: RawTable, columns: list[int], marks: str) -> tuple[Floats, dict[int, Bools]]:
    flags = {}
    if marks:
        cells, title = table.text(columns[0]), table.titles[columns[0]]
        flags[INVALIDATED] = cells.matches(f"(?-i:[{marks}])$")[:, None]
        # Taiwan writes NR for no rain.
        cells = cells.replaced("NR", "0").replaced(f"(?<![{marks}])[{marks}]+$")
        table, columns = table.with_cells({title: cells}, table.lines), [0]
    return without_sentinels(table.source, table.numbers(columns)), flags


def _convert(
    table: RawTable,
    layout: Layout,
    given: Mapping[str, str],
    shape: Shape,
    values: Floats,
    errors: Floats,
) -> tuple[list[str], np.ndarray]:
    """Bring values to the catalogue's units, in place. Gives variables, and each row's or -1."""
    nothing = np.zeros(len(table), np.int64)
    title, own_unit = ("", "") if shape.value is None else split_unit(table.titles[shape.value])
    named = shape.parameter
    titles, which = ([title], nothing) if named is None else table.distinct(named)
    unit = role_columns(table, given, "unit", _UNIT)
    units, unit_of = table.distinct(unit[0]) if unit else ([own_unit], nothing)
    pairs, pair_of = np.unique(which.astype(np.int64) * len(units) + unit_of, return_inverse=True)
    if len(pairs) > MAX_COLUMNS:
        raise ValueError(f"the rows name over {MAX_COLUMNS:,} variables, which is the limit")
    source = table.source
    mapped, among = {**layout.parameters, **source.mapped}, tuple(titles)
    found: list[tuple[Column, np.ndarray]] = []
    said = [(titles[pair // len(units)], units[pair % len(units)]) for pair in pairs.tolist()]
    spelt: dict[str, dict[object, str]] = {}
    for title, unit in (pair for pair in said if meaning(pair[1])):
        spelt.setdefault(title, {}).setdefault(meaning(unit), unit)
    for (title, unit), rows in zip(said, split_by(pair_of), strict=True):
        if not title:
            source.report(table.lines[rows], rows >= 0, lambda _: "no pollutant; row left out")
        elif mapped.get(title.lower()) != "":
            column = name_columns(source, [title], [unit], mapped, layout.units, among)[0]
            if column.name == title and meaning(unit) and not catalogue.lookup(title):
                # An unknown quantity is not converted, so each of its units is a series.
                apart = named is None or len(spelt[title]) > 1
                name = own_name(f"{title} ({spelt[title][meaning(unit)]})") if apart else title
                column = replace(column, name=name)
            # A row with no value often has no unit either.
            empty = column.assumed and np.isnan(values[rows]).all()
            column = replace(column, assumed=False) if empty else column
            maap = maap_rows(table, column, mapped)[rows]
            parts = (column, rows[~maap]), (replace(column, name=OF_MAAP), rows[maap])
            found += [part for part in parts if len(part[1])]
    names: dict[str, int] = {}
    variable = np.full(len(table), -1)
    numbers = [values[rows].ravel() for _, rows in found]
    columns = held_against_neighbours(source, [column for column, _ in found], mapped, numbers)
    for column, (_, rows) in zip(columns, found, strict=True):
        cells = values[rows].reshape(-1, 1)
        column = held_against_air(source, [column], cells)[0]
        values[rows] = cells.reshape(len(rows), -1) * column.scale + column.offset
        errors[rows] *= column.scale
        variable[rows] = names.setdefault(column.name, len(names))
    values[np.isinf(values)] = np.nan
    return list(names), variable


def _monitor_rank(
    table: RawTable, given: Mapping[str, str], cells: Observations
) -> np.ndarray | None:
    """Where a station has several monitors: a valid value first, then the lowest number."""
    if not (column := role_columns(table, given, "monitor", _MONITOR)):
        return None
    names, which = table.distinct(column[0])
    numbers = [float(n.replace(",", ".")) if re.fullmatch(NUMBER, n) else 0 for n in names]
    order = np.lexsort((names, numbers)).argsort()[which]
    return order + len(names) * (cells.invalid | np.isnan(cells.values)).all(axis=1)


def _daily(times: Times, variable: np.ndarray, count: int) -> Bools:
    """The variables that are sampled once a day or less, as a filter is among hourly gases."""
    daily = np.zeros(count + 1, bool)
    for index, rows in enumerate(split_by(variable + 1)[1:]):
        gaps = distinct_gaps(times[rows])
        daily[index] = len(gaps) > 1 and gaps.min() > 0.9 * DAY
    return daily


def _one_a_cell(
    table: RawTable,
    cells: Observations,
    rows: np.ndarray,
    variable: np.ndarray,
    rank: np.ndarray | None,
) -> np.ndarray:
    """A station's rows in order of time, with one for each interval and variable."""
    start, end, lines = cells.start, cells.end, table.lines
    rows = rows[have_intervals(table.source, start[rows], end[rows], lines[rows])]
    filled = ~np.isnan(cells.values[rows]).all(axis=1)
    first = [filled] if rank is None else [-rows, -rank[rows]]
    rows = rows[np.lexsort((*first, variable[rows], end[rows], start[rows]))]
    same = [np.diff(part[rows]) == 0 for part in (start, end, variable)]
    old = np.flatnonzero(same[0] & same[1] & same[2])
    if len(old):
        one, other = cells.values[rows[old]], cells.values[rows[old + 1]]
        rivals = np.count_nonzero(np.abs(one - other) > 0, axis=1) > 0
        if rank is None:
            report_rivals(table.source, lines[rows], old, old + 1, rivals)
        elif rivals.any():
            table.source.note("of a station's monitors for one time, the first valid one is read")
    return np.delete(rows, old)


def _pivot(
    cells: Observations, rows: np.ndarray, variable: np.ndarray, names: list[str]
) -> list[Observations]:
    """These rows as samples, for each column of values."""
    start, end = cells.start[rows], cells.end[rows]
    opens = (np.diff(start, prepend=NO_TIME) != 0) | (np.diff(end, prepend=NO_TIME) != 0)
    present, column = np.unique(variable[rows], return_inverse=True)
    place = (slice(None), np.cumsum(opens) - 1, column)
    shape = (cells.values.shape[1], int(opens.sum()), len(present))
    check_size(shape[0] * shape[1], shape[2])
    values, errors = np.full((2, *shape), np.nan)
    values[place], errors[place] = cells.values[rows].T, cells.errors[rows].T
    flags = {code: np.zeros(shape, bool) for code, its in cells.flags.items() if its[rows].any()}
    for code, flagged in flags.items():
        flagged[place] = cells.flags[code][rows].T
    variables = tuple(names[index] for index in present.tolist())
    return [
        Observations(
            start[opens], end[opens], variables, matrix, errors[n],
            {code: flagged[n] for code, flagged in flags.items()},
        )
        for n, matrix in enumerate(values)
    ]  # fmt: skip
