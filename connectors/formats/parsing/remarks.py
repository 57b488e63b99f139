"""What a table says of its units and clock in other places than its titles."""

import re
from dataclasses import replace

from ..reading import Source, listing
from .layout import Layout
from .raw_table import RawTable, key
from .timing import HOUR_ENDING, stated_zone
from .units import is_concentration

_ZONE_REMARK = re.compile(
    r"(?:time ?zone|all (?:data|times)|times? (?:is |are )?in)\W+(?:(?:are|in) )*(.*)",
    re.IGNORECASE,
)
_UNIT_REMARK = re.compile(
    r"(?im)(?:^\W*units?\W+|\b(?:concentrations|values|units|data) (?:are )?in )(\S+?(?: m-3)?)\W*$"
)


def with_remarks(source: Source, layout: Layout, remarks: str) -> Layout:
    """Title lines may state the zone, that stamps are ends, and a unit for all columns."""
    texts = _ZONE_REMARK.findall(remarks) + ["LST"] * ("local standard time" in remarks.lower())
    said = (stated_zone(text, source.options.timezone) for text in texts)
    if not layout.zone and (zone := next(filter(None, said), None)):
        layout = replace(layout, zone=zone)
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
    beside = table.find_all(r"(units?|status(units?)?)\d*")
    plain = table.find_all(r"units?\d*")
    places = {key(title): index for index, title in enumerate(table.titles)}
    named = {
        n: places.get(re.sub("units?$", "", table.keys[n])) for n in table.find_all(".+units?")
    }
    named = {column: owner for column, owner in named.items() if owner is not None}
    for column in {*beside, *named}:
        before = (c for c in range(column, -1, -1) if c not in beside)
        owner = next(before, column) if column in beside else named[column]
        cells = table.text(column).unique()[:100].to_pylist()
        words = {word for cell in cells for word in cell.split() if is_concentration(word)}
        units = set(cells) - {"", "-"} if column in plain or column not in beside else words
        # The method in brackets may change, as from ugm-3 (TEOM FDMS) to ugm-3 (BAM).
        units = {re.sub(r"(?<=\S) *\(.*", "", unit) for unit in units}
        if len(units) > 1:
            raise ValueError(f"{table.titles[owner]} changes its unit: {listing(sorted(units))}")
        for unit in units:
            table.units[owner] = unit
            if plain == [column] and is_concentration(unit):
                layout = replace(layout, units={**layout.units, "*": unit})
    return layout
