"""The values, errors and flags of a table that has a column for each variable."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import compress

import numpy as np

from .... import catalogue
from ....data.instrument_status import flag_status
from ....data.observations import Floats, Observations
from ....read_options import ROLES
from ...reading import MAX_NAMED, Source, listing
from ..flagging import INVALIDATED, with_codes
from ..layout import Layout
from ..sheets.raw_table import RawTable
from ..statuses import Verdict, find_verdicts
from .columns import Column, convert, name_columns, split_unit
from .named_instruments import OF_MAAP, maap_rows, with_maap_apart
from .plausible import held_against_air, held_against_neighbours
from .units import conversion

_ERROR = re.compile(r"(?i)(.+?)[ _.](?:err|error|unc|uncert|uncertainty)")
_BOOKKEEPING = re.compile(
    r"(.+[_ ])?units?(\.\d+)?|instrument|revision|run|city|calibrated|(.+_)?coverage"
)
_ROW_NUMBER = re.compile("(s[rl]?)?no|index|(row|rec(ord)?)(no|num(ber)?|id)?|unnamed0").fullmatch
_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw"
_COMPASS = {point: 22.5 * n for n, point in enumerate(_POINTS.split())}


def read_values(
    table: RawTable, layout: Layout, given: Mapping[str, str], taken: Collection[int] = ()
) -> Observations:
    """Every row, with no times yet. The columns `taken` hold times or stations."""
    source, titles = table.source, table.titles
    verdicts = find_verdicts(table, layout.statuses, given, guess=not layout.only)
    before = set(table.asked)
    made, made_values = layout.computed(table) if layout.computed else ((), None)
    taken = {*taken, *(verdict.column for verdict in verdicts), *(table.asked - before)}
    free = _free_columns(table, given, taken, layout.only)
    error_of = _error_columns(titles, free, given)
    errors = set(error_of.values())
    wanted = [index for index in free if index not in errors and not _counts_rows(table, index)]
    columns = name_columns(
        source, [titles[n] for n in wanted], [table.units[n] for n in wanted], given, layout.units
    )
    wanted, columns, values = _numeric(table, wanted, columns)
    if not wanted and not made:
        raise ValueError(f"no column of numbers among {listing(titles)}")
    values = without_sentinels(source, values)
    _refuse_thousands(table, wanted, values)
    names = [column.name for column in columns]
    maap = np.zeros(len(table), bool)
    if "bc_880" in names and OF_MAAP not in names:
        carbon = names.index("bc_880")
        if (maap := maap_rows(table, columns[carbon], given)).all():
            columns[carbon] = replace(columns[carbon], name=OF_MAAP)
    if not is_our_own(table):
        columns = held_against_neighbours(source, columns, given, list(values.T))
        columns = held_against_air(source, columns, values)
    values, names = convert(values, columns), tuple(column.name for column in columns)
    sigma = _errors(table, [error_of.get(index) for index in wanted], columns, values)
    if made_values is not None:
        new = [name not in names for name in made]
        values = np.hstack([made_values if all(new) else made_values[:, new], values])
        sigma = np.pad(sigma, ((0, 0), (sum(new), 0)), constant_values=np.nan)
        names = (*(name for name in made if name not in names), *names)
    no_times = np.zeros(len(table), np.int64)
    rows = Observations(no_times, no_times, names, values, sigma)
    if layout.only:
        table.note_unread()
    places = {index: place for place, index in enumerate(wanted, len(names) - len(wanted))}
    rows = flag_status(with_verdicts(table, rows, verdicts, places))
    return with_maap_apart(rows, maap) if "bc_880" in names and maap.any() else rows


def is_our_own(table: RawTable) -> bool:
    """An export is in the catalogue's units, whatever it holds."""
    opening = table.keys[:2] in (["start", "end"], ["startutc", "endutc"])
    return opening and (table.has("flags", "valid") or table.has("coverage", "status"))


def _free_columns(
    table: RawTable, given: Mapping[str, str], taken: set[int], only: bool
) -> list[int]:
    free, untitled = [], []
    for index, title in enumerate(map(str.lower, table.titles)):
        if index in taken:
            continue
        if title in given:
            free += [index] if given[title] not in ("", *ROLES) else []
        elif not title:
            untitled += [index] if index and len(table) and table.cell(0, index) else []
        elif not only and not _BOOKKEEPING.fullmatch(title):
            free.append(index)
    table.source.note_unread([f"column {index + 1}, which has no title" for index in untitled])
    return free


@lru_cache(maxsize=16384)
def _error_of(title: str) -> str | None:
    """What a title such as `Fe Uncert (ng/m3)` or `Fe (ng/m3)_err` is the error of."""
    match = _ERROR.fullmatch(title) or _ERROR.fullmatch(split_unit(title)[0])
    return match[1] if match else None


def _error_columns(titles: list[str], free: list[int], given: Mapping[str, str]) -> dict[int, int]:
    """For each column that has one, the column of its errors."""
    named = {index: given.get(titles[index].lower()) or titles[index] for index in free}
    found = {n: of for n in free if (of := _error_of(named[n]) or _error_of(titles[n]))}
    if not found:
        return {}
    by_name: dict[str, int] = {}
    for index in (index for index in free if not _error_of(named[index])):
        name = split_unit(named[index])[0]
        # An element's title may go on with its atomic number.
        for spelling in (name.lower(), re.sub(r" \d\d$", "", name)):
            by_name.setdefault(spelling, index)
        by_name[name] = by_name[titles[index]] = index
    owners = ((by_name.get(of, by_name.get(of.lower())), index) for index, of in found.items())
    return {owner: index for owner, index in owners if owner not in (None, index)}


def _errors(
    table: RawTable, sources: list[int | None], columns: list[Column], values: Floats
) -> Floats:
    """Errors are in the unit of their values, unless they state their own."""
    sigma = np.full_like(values, np.nan)
    stated = {place: index for place, index in enumerate(sources) if index is not None}
    if not stated:
        return sigma
    numbers = without_sentinels(table.source, table.numbers(list(stated.values())))
    for errors, (place, index) in zip(numbers.T, stated.items(), strict=True):
        unit = table.units[index] or split_unit(table.titles[index])[1]
        variable = catalogue.lookup(columns[place].name)
        factors = conversion(variable, unit) if unit and variable and variable.unit else None
        relative = unit == "%" and not factors
        scale = factors[0] if factors else columns[place].scale
        sigma[:, place] = errors * (np.abs(values[:, place]) / 100 if relative else scale)
    # Zero with an error of zero is how analysers write that they found nothing.
    sigma[(sigma == 0) & (values == 0)] = np.nan
    if (unusable := (sigma <= 0).any(axis=1)).any():
        table.source.note(
            f"{unusable.sum()} rows, first line {table.lines[unusable.argmax()]}, have an error "
            "that is not positive: a fit refuses such rows, and the journal puts them in quarantine"
        )
    return sigma


def _counts_rows(table: RawTable, column: int) -> bool:
    """A column `No` of row numbers is no nitric oxide."""
    if not _ROW_NUMBER(table.keys[column]):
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
    table.asked.update(wanted)
    keep = np.ones(len(wanted), bool)
    for place in np.flatnonzero(bad.any(axis=0)).tolist() if bad.any() else ():
        if columns[place].name == "wd":
            cells, which = table.text(wanted[place]).distinct()
            degrees = np.array([_COMPASS.get(c.lower(), np.nan) for c in cells.tolist()])[which]
            values[:, place] = np.where(np.isnan(degrees), values[:, place], degrees)
            bad[:, place] &= np.isnan(degrees)
        numeric = np.isfinite(values[:, place]).sum() >= bad[:, place].sum()
        # Words under `sn` are a serial number, and no tin.
        name = columns[place].name
        keep[place] = numeric or (name != "sn" and catalogue.lookup(name) is not None)
    if not keep.all():
        words = [column.title for column in compress(columns, ~keep)]
        named = listing(list(dict.fromkeys(words)), MAX_NAMED)
        table.source.note(f"columns of text are left out: {named}")
        wanted, columns = list(compress(wanted, keep)), list(compress(columns, keep))
        values, bad = values[:, keep], bad[:, keep]
    table.report_cells(wanted, bad)
    return wanted, columns, values


def _refuse_thousands(table: RawTable, wanted: list[int], values: Floats) -> None:
    """Among whole numbers like 987, the mark in 1,013 is not the file's decimal one."""
    low, high = (edge.reduce(values, axis=0, initial=np.nan) for edge in (np.fmin, np.fmax))
    doubtful = (low >= 1) & (low < 2) & (high > 500) & (high < 999) & (high % 1 == 0)
    for place in np.flatnonzero(doubtful).tolist() if not table.source.options.decimal else ():
        cells = table.peek(wanted[place]).take(~np.isnan(values[:, place]))
        grouped = cells.matches(r"^\d\d?[.,]\d{3}$")
        if (~grouped).sum() > 1 and (grouped | cells.matches(r"^\d{3}$")).all():
            raise ValueError(
                f"{cells.take(grouped).at(0)!r} in {table.titles[wanted[place]]} stands among "
                "whole hundreds, so may be thousands: take its mark out, or set `decimal`"
            )


def without_sentinels(source: Source, values: Floats) -> Floats:
    lowest = np.fmin.reduce(values, axis=None, initial=np.inf)
    for sentinel in (number for number in source.options.missing if number >= lowest):
        if (found := values == sentinel).any():
            source.note_cells(f"{sentinel:g} is read as a missing value")
            values[found] = np.nan
    return values


def with_verdicts(
    table: RawTable, rows: Observations, verdicts: list[Verdict], places: Mapping[int, int]
) -> Observations:
    for verdict in sorted(verdicts, key=lambda verdict: table.keys[verdict.column] == "valid"):
        codes = verdict.codes
        if table.keys[verdict.column] == "valid" and INVALIDATED in codes:
            # Our own tables have it beside the flags that give the reason.
            explained = (rows.invalid | np.isnan(rows.values)).all(axis=1)
            rows = rows.with_flag(INVALIDATED, codes[INVALIDATED] & ~explained)
        elif verdict.owner is None:
            rows = with_codes(rows, codes, slice(None))
        elif verdict.owner in places:
            rows = with_codes(rows, codes, [places[verdict.owner]])
    return rows
