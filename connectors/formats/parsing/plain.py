"""Plain tables, for one station or several, read by what their layout declares."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice

import numpy as np
from msgspec import structs

from ... import catalogue
from ...data.observations import Observations
from ...data.zones import offsets
from ..joining import join_instruments, own_variables
from ..reading import MAX_NAMED, Reading, listing
from .clocks.intervals import samples
from .clocks.sample_edges import shortest_gap
from .clocks.timing import find_timing
from .layout import Layout
from .long_tables import hours_as_rows, long_shape, read_long, refuse_other_statistics
from .quantities.columns import split_unit
from .quantities.gases import settled
from .quantities.stated_units import with_unit_columns
from .quantities.units import is_unit
from .quantities.values import is_our_own, read_values
from .quantities.zero_rows import with_zero_rows_invalid
from .remarks import with_remarks
from .sheets.numbers import NUMBER
from .sheets.raw_table import RawTable
from .size_cuts import PM_CUT, of_one_cut
from .stations import (
    PLACES,
    STATION,
    group_rows,
    refuse_several_positions,
    refuse_unnamed_places,
    role_columns,
    station_name,
)

_PLACES = (
    *PLACES,
    "(?:sensor|device|monitor|node|pod|box|kit|logger)(?:id|index|name|no|number|serial)"
    "|serial(?:number|no)?|macaddress|alias|sensor|device|node|pod|sn",
)


def read_table(table: RawTable, layout: Layout, remarks: str = "") -> Reading:
    source = table.source
    source.usual_order = layout.order
    source.hint_from(source.name)
    _retitle_numbered(table)
    layout = layout.adapt(layout, table, remarks)
    source.usual_units = tuple(layout.units.values())
    _settle_options(table, layout)
    layout = with_remarks(table, layout, remarks)
    if not len(table):
        return source.reading(layout.name, {})
    table = hours_as_rows(table)
    given = layout.names(table)
    shape = long_shape(table, given)
    table = of_one_cut(table, given, shape.parameter if shape else None)
    refuse_other_statistics(table, given, shape)
    if shape:
        stations = settled(source, read_long(table, layout, given, shape, remarks))
        stations = {name: with_zero_rows_invalid(source, data) for name, data in stations.items()}
        return source.reading(layout.name, stations, layout.kind)
    reading = _read_wide(table, with_unit_columns(table, layout), given, remarks)
    reading = replace(reading, other_units=source.other_units)
    if (column := table.find("calibrated")) is not None:
        reading = replace(reading, calibrated=bool(table.text(column).matches("^true$").any()))
    cuts = PM_CUT.findall(f"{remarks} {source.name}")
    named = {catalogue.recognise(f"pm{cut}") for cut in cuts}
    return replace(reading, subject=named.pop()) if len(named) == 1 else reading


def _retitle_numbered(table: RawTable) -> None:
    """The config may call any column by its number, as it must where a title is repeated."""
    numbers = table.source.mapped.keys() - map(str.lower, table.titles)
    for index, title in enumerate(table.titles if numbers else ()):
        if (number := f"column {index + 1}") in numbers:
            unit, table.titles[index] = split_unit(title)[1], number
            table.units[index] = unit if is_unit(unit) else table.units[index]


def _settle_options(table: RawTable, layout: Layout) -> None:
    source, options = table.source, table.source.options
    kind, interval = layout.kind or options.kind, options.interval or layout.interval
    missing = (*options.missing, *layout.missing)
    source.options = structs.replace(options, kind=kind, interval=interval, missing=missing)
    if is_our_own(table):
        # The config tells of the instrument's files, and these numbers have been through that.
        source.options = structs.replace(source.options, units={}, flags={}, gases_in=None)
    elif absent := [t for t in options.columns if t.lower() not in map(str.lower, table.titles)]:
        source.note(f"the config maps columns that the file lacks: {listing(absent)}")
    if layout.zone and options.timezone and offsets(layout.zone) != offsets(options.timezone):
        source.note(f"this {layout.name} is in {layout.zone}, so {options.timezone} is not used")


def _names_places(table: RawTable, column: int) -> bool:
    """Under a bare `sensor`, numbers may be its readings."""
    cells = {*table.distinct(column)[0]} - {""}
    bare = table.keys[column] in ("sensor", "node", "pod", "serial", "sn")
    # Nor is 1.5 a station's number.
    pattern = NUMBER if bare else r"-?\d*[.,]\d*[1-9]\d*"
    return len(cells) > 1 and not any(re.fullmatch(pattern, cell) for cell in cells)


def _read_wide(table: RawTable, layout: Layout, given: Mapping[str, str], remarks: str) -> Reading:
    source = table.source
    timing = find_timing(table, given, layout, remarks)
    others = (n for title in _PLACES for n in role_columns(table, given, "station", title))
    varied = (n for n in others if _names_places(table, n))
    station = role_columns(table, given, "station", STATION) or list(islice(varied, 1))
    places = group_rows(table, station, station_name)
    if not layout.kind and not table.has("instrument"):
        refuse_unnamed_places(table, given, timing.first.times, next(iter(places.values())))
    if not station:
        refuse_several_positions(table, timing.first.times)
    rows = read_values(table, layout, given, {*timing.columns, *station})
    rows = settled(source, {"": rows})[""]
    if all(re.fullmatch(r"column \d+", name) for name in rows.variables):
        raise ValueError(
            "the file has no titles, so nothing says what its columns hold: put its first line "
            'back, or map them in the config, as in columns = { "column 2" = "pm25" }'
        )
    if layout.kind and (own := [name for name in rows.variables if not catalogue.describe(name)]):
        source.note(f"no known variables, and kept as they are: {listing(own, MAX_NAMED)}")

    usual = layout.usual or (shortest_gap(timing.first.times) if len(places) > 1 else None)

    def timed(chosen: np.ndarray | slice) -> Observations:
        start, end = timing.intervals(chosen, usual)
        part = replace(rows.take(chosen), start=start, end=end)
        part = samples(source, part, table.lines[chosen])
        return part if is_our_own(table) else with_zero_rows_invalid(source, part)

    instruments = group_rows(table, table.find_all("instrument")[:1], str)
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
