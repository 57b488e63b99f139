"""Plain tables: a row a sample and a column a variable, for one station or several."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
from msgspec import structs

from ... import catalogue
from ...instrument_status import flag_status
from ...observations import Floats, Observations
from ..joining import join_instruments, own_variables
from ..reading import MAX_NAMED, MAX_STATIONS, Reading, Source, listing
from .columns import Column, convert, name_columns, split_unit
from .flagging import INVALIDATED, listed_codes, with_codes
from .grid import matches, pc
from .intervals import samples
from .layout import Layout
from .raw_table import RawTable
from .remarks import with_remarks, with_unit_columns
from .timing import find_timing

_ERROR = re.compile(r"(.+?)[ _.](?:err|error|unc|uncertainty)", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    "valid|status(/units)?|units?|instrument|revision|run|city|(.+_)?(coverage|flags)"
)
_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw"
_COMPASS = pa.array(_POINTS.split())


def read_table(table: RawTable, layout: Layout, remarks: str = "") -> Reading:
    layout = with_unit_columns(table, layout.adapt(layout, table, remarks))
    layout = with_remarks(table.source, layout, remarks)
    source, options = table.source, table.source.options
    units = {**layout.units, **options.units}
    source.options = structs.replace(options, kind=layout.kind or options.kind, units=units)
    given = {
        title.lower(): name
        for title, name in {**layout.names(table), **source.options.columns}.items()
    }
    if absent := [
        t for t in source.options.columns if t.lower() not in map(str.lower, table.titles)
    ]:
        source.note(f"the config maps columns that the file lacks: {listing(absent)}")
    if not len(table):
        return source.reading(layout.name, {})
    timing = find_timing(table, given, layout.marks, layout.zone)
    station = _station_column(table, given)
    rows = _values(table, given, {*timing.columns, station})
    if layout.name != "table" and (own := [v for v in rows.variables if not catalogue.lookup(v)]):
        source.note(f"no known variables, and kept as they are: {listing(own, MAX_NAMED)}")
    for code, cells in layout.invalid.items():
        rows = rows.with_flag(code, cells)
    rows = flag_status(rows)

    def timed(chosen: np.ndarray | slice) -> Observations:
        start, end = timing.intervals(chosen, layout.usual)
        return samples(
            source, replace(rows.take(chosen), start=start, end=end), table.lines[chosen]
        )

    places = _groups(table, station, station_name)
    instruments = _groups(table, table.find("instrument"), str)
    if len(instruments) == 1:
        stations = {name: timed(chosen) for name, chosen in places.items()}
        return source.reading(layout.name, stations, layout.kind)
    every = np.arange(len(table))
    feeds = {
        name: {
            instrument: own_variables(instrument, timed(both))
            for instrument, its in instruments.items()
            if len(both := np.intersect1d(every[chosen], every[its], assume_unique=True))
        }
        for name, chosen in places.items()
    }
    stations = {name: join_instruments(its) for name, its in feeds.items()}
    return replace(source.reading(layout.name, stations, layout.kind), instruments=feeds)


def station_name(text: str) -> str:
    """A station as a file spells it, as a name.

    >>> station_name("TUNG CHUNG"), station_name("Central/Western")
    ('tung-chung', 'central-western')
    """
    return re.sub(r"[^\w.]+", "-", text.lower()).strip("-.")


def _station_column(table: RawTable, given: Mapping[str, str]) -> int | None:
    mapped = (i for i, title in enumerate(table.titles) if given.get(title.lower()) == "station")
    found = table.find("(?:station|site)(?:name|id|code)?")
    return next(mapped, None if found is None or table.titles[found].lower() in given else found)


def _groups(
    table: RawTable, column: int | None, as_name: Callable[[str], str]
) -> Mapping[str, np.ndarray | slice]:
    """The rows of each station, or instrument, that a column names."""
    if column is None:
        return {"": slice(None)}
    title, cells = table.titles[column], table.text(column).dictionary_encode()
    if len(cells.dictionary) > MAX_STATIONS:
        raise ValueError(f"the column {title} holds more than {MAX_STATIONS:,} names")
    spelt = [as_name(text) for text in cells.dictionary.to_pylist()]
    names = list(dict.fromkeys(spelt))
    if len(names) == 1:
        return {names[0]: slice(None)}
    which = np.array([names.index(name) for name in spelt])[cells.indices.to_numpy()]
    if "" in names:
        unnamed = which == names.index("")
        table.source.report(table.lines, unnamed, lambda _: f"no {title}; row left out")
    return {name: np.flatnonzero(which == index) for index, name in enumerate(names) if name}


def _values(table: RawTable, given: Mapping[str, str], taken: set[int | None]) -> Observations:
    """Every row's values, errors and flags, with no times yet."""
    source, titles = table.source, table.titles
    bookkeeping = {
        index
        for index, title in enumerate(map(str.lower, titles))
        if _BOOKKEEPING.fullmatch(title) and not given.get(title)
    }
    if any(table.keys[i] == "status" and table.cell(0, i).isdigit() for i in bookkeeping):
        source.note("the status numbers are not read: for an AE33, map them to `status_code`")
    dropped = {i for i, title in enumerate(titles) if not title or given.get(title.lower()) == ""}
    untitled = (i for i in sorted(dropped - taken) if i and not titles[i] and table.cell(0, i))
    source.note_unread([f"column {index + 1}, which has no title" for index in untitled])
    free = sorted(set(range(len(titles))) - taken - bookkeeping - dropped)
    error_of = _error_columns(titles, free, given)
    errors = set(error_of.values())
    wanted = [index for index in free if index not in errors and not _counts_rows(table, index)]
    columns = name_columns(
        source, [titles[i] for i in wanted], [table.units[i] for i in wanted], given
    )
    wanted, columns, values = _numeric(table, wanted, columns)
    if not wanted:
        raise ValueError(f"no column of numbers among {listing(titles)}")
    sigma = np.full(values.shape, np.nan)
    stated = [place for place, index in enumerate(wanted) if index in error_of]
    sigma[:, stated] = _without_sentinels(
        source, table.numbers([error_of[wanted[place]] for place in stated])
    )
    if stated and (unusable := (sigma <= 0).any(axis=1)).any():
        source.note(
            f"{unusable.sum()} rows, first line {table.lines[unusable.argmax()]}, have an error "
            "that is not positive: a fit refuses such rows, and the journal puts them in quarantine"
        )
    no_times = np.zeros(len(table), np.int64)
    rows = Observations(
        no_times,
        no_times,
        tuple(column.name for column in columns),
        convert(_without_sentinels(source, values), columns),
        convert(sigma, columns, differences=True) if stated else sigma,
    )
    return _with_flags(table, rows, [titles[index] for index in wanted])


def _error_columns(titles: list[str], free: list[int], given: Mapping[str, str]) -> dict[int, int]:
    """For each column that has one, the column of its errors."""
    by_name: dict[str, int] = {}
    found = []
    for index in free:
        name = given.get(titles[index].lower()) or split_unit(titles[index])[0]
        if match := _ERROR.fullmatch(name):
            found.append((match[1], index))
        else:
            by_name.setdefault(name.lower(), index)
            by_name[name] = by_name[titles[index]] = index
        if match := _ERROR.fullmatch(titles[index]):
            found.append((match[1], index))
    owners = ((by_name.get(name, by_name.get(name.lower())), index) for name, index in found)
    return {owner: index for owner, index in owners if owner is not None}


def _counts_rows(table: RawTable, column: int) -> bool:
    """A column `No` of row numbers is no nitric oxide."""
    if table.keys[column] not in ("no", "index", "row", "record", "unnamed0"):
        return False
    if table.titles[column].lower() != "no" or table.titles[column] == "No":
        return True
    numbers = table.parse([column])[0][:, 0]
    return len(numbers) > 5 and bool((np.diff(numbers) == 1).all())


def _numeric(
    table: RawTable, wanted: list[int], columns: list[Column]
) -> tuple[list[int], list[Column], Floats]:
    """Leave out the columns of words, such as comments."""
    values, bad = table.parse(wanted)
    keep = np.ones(len(wanted), bool)
    for place in np.flatnonzero(bad.any(axis=0)).tolist() if bad.any() else ():
        if columns[place].name == "wd":
            point = pc.index_in(pc.ascii_lower(table.text(wanted[place])), _COMPASS)
            degrees = point.to_numpy(zero_copy_only=False) * 22.5
            values[:, place] = np.where(np.isnan(degrees), values[:, place], degrees)
            bad[:, place] &= np.isnan(degrees)
        numeric = np.isfinite(values[:, place]).sum() >= bad[:, place].sum()
        keep[place] = numeric or catalogue.lookup(columns[place].name) is not None
    if not keep.all():
        words = [column.title for column, kept in zip(columns, keep, strict=True) if not kept]
        table.source.note(
            f"columns of text are left out: {listing(list(dict.fromkeys(words)), MAX_NAMED)}"
        )
        wanted = [index for index, kept in zip(wanted, keep, strict=True) if kept]
        columns = [column for column, kept in zip(columns, keep, strict=True) if kept]
        values, bad = values[:, keep], bad[:, keep]
    table.report_cells(wanted, bad)
    return wanted, columns, values


def _without_sentinels(source: Source, values: Floats) -> Floats:
    lowest = np.fmin.reduce(values, axis=None, initial=np.inf)
    for sentinel in (number for number in source.options.missing if number >= lowest):
        if (found := values == sentinel).any():
            source.note(f"{sentinel:g} is read as a missing value")
            values[found] = np.nan
    return values


def _with_flags(table: RawTable, rows: Observations, titles: list[str]) -> Observations:
    """Apply the columns `flags`, `<name>_flags` and `valid` of our own tables."""
    place = {f"{title.lower()}_flags": index for index, title in enumerate(titles)}
    for column in table.find_all(".*flags"):
        title = table.titles[column].lower()
        if title == "flags" or title in place:
            codes = listed_codes(table, column)
            rows = with_codes(rows, codes, [place[title]] if title in place else slice(None))
    if (column := table.find("valid")) is not None:
        ruled_out = matches(table.text(column), r"^(false|no|f|n|0|0[.,]0)$")
        explained = (rows.invalid | np.isnan(rows.values)).all(axis=1)
        rows = rows.with_flag(INVALIDATED, ruled_out & ~explained)
    return rows
