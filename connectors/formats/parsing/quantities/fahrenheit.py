"""Temperatures that state no unit. A winter in °F has the numbers of a summer in °C."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from .... import catalogue
from ....data.observations import Floats
from ...reading import Source
from .columns import Column, median, set_aside
from .units import FAHRENHEIT, KNOT, conversion

_SCALE, _OFFSET = FAHRENHEIT
_TEMPERATURES = ("temp", "dew_point")
_IMPERIAL = {"ws": "mph", "pressure": "inHg", "rain": "inches"}
# For columns of no known variable.
_IMPERIAL_TITLES = {
    "mph": re.compile(r"(?i)mph").search,
    "inHg": re.compile(r"(?i)in[ ._]?hg").search,
    "inches": re.compile(r"(?i)(?:rain|prec|snow).*[\W_]in(?:ch|ches)?\W*$").search,
    "°F": re.compile(r"(?i)(?:temp|dew|heat|chill|feel).*(?:[\W_]|deg)f(?:ahrenheit)?\W*$").search,
}
_OUTDOORS = re.compile(
    r"(?i)dew|chill|heat.?ind|feel|out|air|amb|^temp[a-z]*[\W_]+(?:deg)?f"
).search
MOST_CELSIUS = 48
"""A higher median is refused."""
_HOTTEST = 57
"""°C. No air has been hotter."""


def with_temperature_unit(
    source: Source, columns: Sequence[Column], cells: Sequence[Floats]
) -> list[Column]:
    """Converted where the rest of the table shows °F, and set aside where it only suggests it."""
    if not any(column.assumed and column.name in _TEMPERATURES for column in columns):
        return list(columns)
    held = {c: n for c, n in zip(columns, cells, strict=True) if not np.isnan(n).all()}
    # Kelvin is told by its size.
    bare = [c for c in held if c.assumed and c.name in _TEMPERATURES and median(held[c]) < 130]
    unit, evidence = _told(source, bare, held) if bare else ("°C", "")
    changed = {}
    for column in bare if unit != "°C" else ():
        if unit:
            source.note(f"{column.title} states no unit, and is read in °F, as {evidence} shows")
            changed[column] = replace(column, scale=_SCALE, offset=_OFFSET, assumed=False)
        elif column.name == "dew_point" or median(held[column]) <= MOST_CELSIUS:
            changed[column] = set_aside(source, column, "degC or degF")
    return [changed.get(column, column) for column in columns]


def _told(source: Source, bare: list[Column], held: Mapping[Column, Floats]) -> tuple[str, str]:
    """The unit, or an empty text if it is in doubt, and the evidence for °F."""
    if unit := _by_humidity(bare, held):
        return unit, "the humidity"
    signs = {column: _imperial_unit(source, column, held[column]) for column in held}
    own = min(bare, key=lambda column: column.name != "temp")
    for other in (column for column in held if signs[column] == "°F"):
        if other.name in _TEMPERATURES or _OUTDOORS(other.title):
            # Air is not far colder than its dew point, or than another thermometer says.
            alike = own.name == "temp" or "dew" in other.title.lower()
            level = median(held[other])
            least = max(level - 15, (level + level * _SCALE + _OFFSET) / 2)
            return "°C" if alike and median(held[own]) < least else "°F", other.title
    units = sorted({*signs.values()} - {""})
    # Knots go with either.
    metric = any(
        not signs[c] and (not c.assumed or c.name == "pressure") and c.scale != KNOT
        for c in held
        if c.name in (*_TEMPERATURES, *_IMPERIAL)
    )
    count = len(units) + int(np.mean((held[own] > _HOTTEST) & (held[own] < 130)) > 0.1)
    if count > 1:
        return "" if metric else "°F", f"the use of {' and '.join(units)}"
    # Britain has mph and aviation has inHg, beside °C and other metric units.
    mixed = metric and units in (["mph"], ["inHg"]) and median(held[own]) < 30
    return "" if count and not mixed else "°C", ""


def _imperial_unit(source: Source, column: Column, numbers: Floats) -> str:
    variable = catalogue.lookup(column.name)
    if not variable:
        title = f"{column.title} {source.other_units.get(column.name, '')}".strip()
        return next((unit for unit, found in _IMPERIAL_TITLES.items() if found(title)), "")
    if column.name == "pressure" and column.assumed:
        return "inHg" * (20 < median(numbers) < 32)
    unit = "°F" if variable.unit == "°C" else _IMPERIAL.get(column.name, "")
    return unit * (conversion(variable, unit) == (column.scale, column.offset)) if unit else ""


def _by_humidity(bare: list[Column], held: Mapping[Column, Floats]) -> str:
    """The unit in which temperature and dew point give the humidity, by Magnus's formula."""
    named = {column.name: column for column in held}
    trio = [named.get(name) for name in (*_TEMPERATURES, "rh")]
    if len(found := [c for c in trio if c]) < 3 or len({len(held[c]) for c in found}) > 1:
        return ""

    def misfit(scale: float, offset: float) -> float:
        temp, dew, rh = (
            held[c] * scale + offset if c in bare else held[c] * c.scale + c.offset for c in found
        )
        expected = 100 * np.exp(17.62 * (dew / (243.12 + dew) - temp / (243.12 + temp)))
        return median(np.abs(expected - rh))

    celsius, fahrenheit = misfit(1, 0), misfit(_SCALE, _OFFSET)
    if max(celsius, fahrenheit) > 3 * min(celsius, fahrenheit) + 2:
        return "°C" if celsius < fahrenheit else "°F"
    return ""
