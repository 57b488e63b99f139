"""What a table says of its units and clock in other places than its titles."""

import re
from dataclasses import replace

from ..reading import Source, listing
from .layout import Layout
from .raw_table import RawTable
from .timing import HOUR_ENDING, stated_zone
from .units import is_concentration

_ZONE_REMARK = re.compile(
    r"(?:time ?zone|all (?:data|times)|times? (?:is |are )?in)\W+(?:(?:are|in) )*((?:utc|gmt).*)",
    re.IGNORECASE,
)
_UNIT_REMARK = re.compile(
    r"(?im)(?:^\W*units?\W+|\b(?:concentrations|values|units|data) (?:are )?in )(\S+?(?: m-3)?)\W*$"
)


def with_remarks(source: Source, layout: Layout, remarks: str) -> Layout:
    """Title lines may state the zone, that stamps are ends, and a unit for all columns."""
    if not layout.zone and (match := _ZONE_REMARK.search(remarks)):
        layout = replace(layout, zone=stated_zone(match[1]))
        source.note(f"times are in {layout.zone}, as a title line says")
    if HOUR_ENDING.search(remarks):
        layout = replace(layout, marks="end")
    units = set(filter(is_concentration, _UNIT_REMARK.findall(remarks)))
    if len(units) == 1 and not layout.units and "*" not in source.options.units:
        layout = replace(layout, units={"*": units.pop()})
        source.note(f"columns with no unit are in {layout.units['*']}, as a title line says")
    return layout


def with_unit_columns(table: RawTable, layout: Layout) -> Layout:
    """UK-AIR follows each column of values with its status and unit, in one column or two.

    A table's only column of units speaks for the others too.
    """
    beside = table.find_all("units?|status(units?)?")
    plain = table.find_all("units?")
    for column in beside:
        owner = next((c for c in range(column, -1, -1) if c not in beside), column)
        cells = table.text(column).unique()[:100].to_pylist()
        words = {word for cell in cells for word in cell.split() if is_concentration(word)}
        units = set(cells) - {"", "-"} if column in plain else words
        if len(units) > 1:
            raise ValueError(f"{table.titles[owner]} changes its unit: {listing(sorted(units))}")
        for unit in units:
            table.units[owner] = unit
            if plain == [column] and is_concentration(unit):
                layout = replace(layout, units={"*": unit, **layout.units})
    return layout
