"""Elements that state no unit. Clean air in ng/m³ has the numbers of foul air in µg/m³."""

from collections.abc import Sequence

from .... import catalogue
from ....data.observations import Floats
from ...reading import listing
from .columns import Column, median

CRUSTAL = ("Na", "Mg", "Al", "Si", "S", "Cl", "K", "Ca", "Fe")
_MOST = {
    **dict.fromkeys(("Al", "Si", "Ca"), 60),
    **dict.fromkeys(("Na", "Mg", "S", "Cl", "K", "Fe"), 30),
    **dict.fromkeys(("Ti", "Zn", "Pb", "P"), 2),
    **dict.fromkeys(("Mn", "Cu", "Ba", "Br"), 1),
    **dict.fromkeys(("V", "Cr", "Ni", "Sr", "Zr", "Sn", "Sb"), 0.5),
    **dict.fromkeys(("As", "Cd", "Hg", "Tl", "Se", "Co"), 0.1),
}
"""The highest median of a record in µg/m³, set well above polluted cities."""
_MOST_OF_OTHERS = 0.2
_MOST_TRACE_SHARE = 0.15
# The elements may be of PM10, which in dust is several times the finer mass.
_ROOM = {"pm10": 1, "pm": 1, "pm4": 2, "pm25": 2, "pm1": 4}


def refuse_nanograms(columns: Sequence[Column], cells: Sequence[Floats]) -> None:
    """Hold the elements against the table's PM, and each against what air holds of it."""
    pairs = list(zip(columns, cells, strict=True))
    bare = {c: numbers for c, numbers in pairs if c.assumed and _is_measured_by_xrf(c.name)}
    # Alone, a P, V or Sr is as often a pressure, a voltage or sunshine.
    if {column.name.lower() for column in bare} <= {"p", "v", "sr"}:
        return
    # Higher numbers are marks of gaps, or are refused in any table.
    usual = {c: level for c, numbers in bare.items() if (level := median(numbers)) < 99}
    masses = (median(n) * c.scale * _ROOM[c.name] for c, n in pairs if c.name in _ROOM)
    room = max((mass for mass in masses if mass > 0.5), default=0)
    traces = sum(level for c, level in usual.items() if c.name.capitalize() not in CRUSTAL)
    # Dust storms and fireworks pass the limits, and their PM shows it.
    most = {c: _MOST.get(c.name.capitalize(), _MOST_OF_OTHERS) * max(room / 100, 1) for c in usual}
    if high := [column.title for column in usual if usual[column] > most[column]]:
        cause = f"air does not hold so much {listing(high)}"
    elif room and (sum(usual.values()) > room or traces > _MOST_TRACE_SHARE * room):
        cause = "they add up to more than the table's PM can hold"
    else:
        return
    units = ", ".join(f'"{column.title}" = "ng/m3"' for column in bare)
    raise ValueError(
        f"elements state no unit, and in µg/m³ {cause}: set the unit of each, as in "
        f"units = {{ {units} }}, for the instrument in the config"
    )


def _is_measured_by_xrf(name: str) -> bool:
    variable = catalogue.lookup(name)
    return variable is not None and variable.kinds == catalogue.VARIABLES["Fe"].kinds
