"""What a table says of its units and clock in other places than its titles."""

import re
from dataclasses import replace

import numpy as np

from ...catalogue import lookup, recognise
from ...data.zones import offsets
from ..reading import listing
from .intervals import spelt_order
from .layout import Layout
from .raw_table import RawTable, key
from .timing import HOUR_ENDING, stated_zone
from .units import conversion, is_concentration, is_unit

_ZONE_REMARK = re.compile(
    r"(?:time ?zone|all (?:data|times)|times? (?:is |are )?in)\W+(?:(?:are|in) )*(.*)",
    re.IGNORECASE,
)
_WINDOWS_ZONE = re.compile(r"(?im)^\((UTC(?:[+-]\d\d:\d\d)?)\) \w")
_UNIT_REMARK = re.compile(
    r"(?im)(?:^\W*(?:(?:conc\w*\.? |measurement |data )?units?|concentrations?)\W+"
    r"|\b(?:concentrations|values|units|data) (?:are )?in )(\S+?(?: m-3)?)\W*$"
)
_YEAR_IN_NAME = re.compile(r"(?<!\d)(?:20(\d\d)|(\d\d)[01]\d[0-3]\d[_T-]\d{6})(?!\d)")
_YEAR_IN_DATE = re.compile(r"\b20(\d\d)[-/.]\d\d?[-/.]\d|\d[-/.]\w{1,3}[-/.]20(\d\d)\b")
_FILLER = re.compile(
    r"(?i)\b(?:units?|is|are|in|and|all|given|reported|deg(?:rees?)?(?= [cfk]))\b|[#,;:=()\[\]]|\.$"
)


def with_remarks(table: RawTable, layout: Layout, remarks: str) -> Layout:
    """Title lines may state the zone, dates' order and year, that stamps are ends, and units."""
    source = table.source
    source.usual_order = spelt_order(remarks) or source.usual_order
    if not layout.kind:
        years = _YEAR_IN_NAME.findall(source.name) + _YEAR_IN_DATE.findall(remarks)
        source.years = {2000 + int(one or other) for one, other in years}
    texts = _ZONE_REMARK.findall(remarks) + ["LST"] * ("local standard time" in remarks.lower())
    # Windows names a zone by its standard offset. If that is the station's, summer time may apply.
    for text in _WINDOWS_ZONE.findall(remarks):
        home = source.options.timezone
        if not home or len(text) == 3 or offsets(stated_zone(text) or home)[0] != offsets(home)[0]:
            texts.append(text)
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
    stated = {} if layout.only else _stated_units(table, remarks)
    for name, unit in stated.items():
        source.note(f"{name} with no unit is in {unit}, as a title line says")
    return replace(layout, units={**stated, **layout.units} | stated)


def _stated_units(table: RawTable, remarks: str) -> dict[str, str]:
    """The variables' units in lines such as `Pressure: 690 mmHg` or `NO and NO2 in ppm`."""
    units = {}
    for line in re.sub(r"(?<=\d),(?=\d)", ".", remarks).replace(" m-3", "/m3").splitlines():
        words, number = [], None
        for word in _FILLER.sub(" ", line).split():
            if re.fullmatch(r"-?\d+(\.\d+)?", word):
                number = float(word)
            elif not is_unit(word):
                words, number = [*words[:8], word] if number is None else [word], None
            else:
                names = [recognise(w) or recognise(w.removesuffix("s")) for w in words]
                names = names if all(names) else [recognise(" ".join(words))]
                units |= {name: word for name in names if name and _fits(table, name, word, number)}
                words, number = [], None
    return units


def _fits(table: RawTable, name: str, unit: str, number: float | None) -> bool:
    """A setting of 760 mmHg says nothing of a column whose numbers are nearer to 1013."""
    factors = (variable := lookup(name)) and variable.unit and conversion(variable, unit)
    if not factors or number is None:
        return bool(factors)
    columns = [n for n, title in enumerate(table.titles) if recognise(title) == name]
    cells = np.arcsinh(100 * table.thinned().parse(columns[:1])[0])
    said, converted = np.arcsinh([100 * number, 100 * (number * factors[0] + factors[1])])
    return bool(np.nansum(abs(cells - said)) < np.nansum(abs(cells - converted)))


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
        cells = table.text(column).unique()[:100].tolist()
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
