"""Columns held against what air can hold, and against their neighbours."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from .... import catalogue
from ....data.observations import Floats
from ...reading import Source
from .columns import IONS, Column, is_bare_carbon, set_aside
from .columns import median as median_of
from .elements import CRUSTAL, refuse_nanograms
from .fahrenheit import MOST_CELSIUS, with_temperature_unit
from .gap_marks import drop_gap_marks
from .gases import marked
from .units import conversion

_LOOK = 500
# The least and the most that a record's median can be, and the unit that it suggests beyond each.
_ANY = (0.0, "")
_MEDIANS = {
    **dict.fromkeys(("pm", "pm1", "pm25", "pm4", "pm10"), ((0.2, "mg/m3"), (5000, "ng/m3"))),
    **dict.fromkeys(("oc", "tc", "org", "so4", "no3", "nh4", "chl"), (_ANY, (300, "ng/m3"))),
    **dict.fromkeys(("bc", "ec", "na", "k", "mg", "ca", *CRUSTAL), (_ANY, (100, "ng/m3"))),
    "o3": ((0.2, "ppm"), (np.inf, "")),
    "co": (_ANY, (60, "ppb")),
    "ch4": (_ANY, (500, "ppb")),
    "bscat": ((1e-2, "1/m"), (np.inf, "")),
    "babs": ((1e-3, "1/m"), (np.inf, "")),
    "rh": ((1.0, "%"), (np.inf, "")),
    "temp": (_ANY, (MOST_CELSIUS, "degF")),
}
# Of single values, where that is not the limit of the median.
_MOST = {
    **dict.fromkeys(("o3", "no", "no2", "nox", "so2", "sample_flow"), 4000),
    **{"rh": 110, "wd": 360, "ws": 75, "rain": 900, "pressure": 1200, "dew_point": 60, "co": 900},
    **dict.fromkeys(("ec", "na", "k", "mg", "ca", *CRUSTAL), 100),
}
_MOST_BARE_CARBON = 25
_TRACE_ELEMENT, _OPEN = (_ANY, (2, "ng/m3")), (_ANY, (np.inf, ""))
# Where only one unit gives such numbers.
_TELLING = {
    "°C": [(180, 340, "K")],
    "hPa": [(3e4, 1.2e5, "Pa"), (50, 110, "kPa"), (20, 32, "inHg")],
}
_INDICES = ("max", "aqi", "api", "psi", "ispu", "ica", "iqa")
_INDEXED = ("pm25", "pm10", "o3", "no2", "so2", "co")
_OF_WATER = (re.compile(r"(?i)ph(?![a-z])").match, re.compile("(?i)cond").match)
_CUTS = ("pm1", "pm25", "pm10")
_IS_PM01 = re.compile(r"(?i)pm01( ?[(\[].*)?").fullmatch


def held_against_neighbours(
    source: Source, columns: Sequence[Column], given: Collection[str], cells: Sequence[Floats]
) -> list[Column]:
    """What a table's other columns say of those that state no unit. Their rows may differ."""
    columns = _with_pm01(source, columns, given, cells)
    if source.options.kind not in ("cims", "ptrms"):
        refuse_nanograms(columns, cells)
    return marked(source, with_temperature_unit(source, columns, cells), given, cells)


def _with_pm01(
    source: Source, columns: Sequence[Column], given: Collection[str], cells: Sequence[Floats]
) -> list[Column]:
    """PM01 also spells PM0.1, but that is a small part of PM2.5."""
    columns, names = list(columns), [column.name for column in columns]
    for place in (
        n for n, c in enumerate(columns) if _IS_PM01(c.title) and c.title.lower() not in given
    ):
        title, unit = columns[place].title, source.other_units.get(names[place])
        factors = conversion(catalogue.VARIABLES["pm1"], unit or catalogue.MASS)
        if factors and "pm25" in names and "pm1" not in names:
            fine = median_of(cells[names.index("pm25")]) * columns[names.index("pm25")].scale
            if fine / 2 < median_of(cells[place]) * factors[0] <= fine:
                source.note(f"{title} is over half of PM2.5, so is taken as pm1 and not as PM0.1")
                columns[place], names[place] = Column(title, "pm1", *factors, not unit), "pm1"
    return columns


def held_against_air(source: Source, columns: Sequence[Column], values: Floats) -> list[Column]:
    """The columns, converted where the numbers fit just one unit. Other misfits are refused.

    A logger's marks for a gap become missing, in place.
    """
    columns = list(columns)
    if source.options.kind in ("cims", "ptrms"):
        # Their NO3- is a reagent ion's signal.
        return columns
    _refuse_indices(columns, values)
    judged = [n for n, column in enumerate(columns) if _limits(column.name)]
    drop_gap_marks(source, columns, values, _most)
    # NaN sorts last.
    ordered = np.sort(values[:: max(len(values) // _LOOK, 1), judged], axis=0).T
    counts = np.count_nonzero(~np.isnan(ordered), axis=1).tolist()
    seen = {n: row[:count] for n, row, count in zip(judged, ordered, counts, strict=True) if count}
    usual = {columns[n].name: float(row[(len(row) - 1) // 2]) for n, row in seen.items()}
    _refuse_scaled({columns[n].name: row for n, row in seen.items() if columns[n].assumed})
    # Rain water is analysed for the same ions.
    in_water = not usual.keys().isdisjoint(IONS) and all(
        any(map(titled, (column.title for column in columns))) for titled in _OF_WATER
    )
    for index, numbers in seen.items():
        column = columns[index]
        barometric = column.name in ("p", "P") and 500 < usual[column.name] < 1100
        if barometric and _is_lone(usual) and "pressure" not in usual:
            source.note(f"by its numbers, {column.title} is a pressure after all")
            column = columns[index] = replace(column, name="pressure")
            usual["pressure"] = float(np.median(numbers))
        dissolved = in_water and column.assumed and column.name in IONS
        if units := "ug/m3 or mg/L" if dissolved else _doubt(source, column, numbers, usual):
            columns[index] = set_aside(source, column, units)
        elif column.assumed:
            columns[index] = _in_its_unit(source, column, numbers, usual[column.name])
    return columns


def _refuse_indices(columns: Sequence[Column], values: Floats) -> None:
    """An air quality index is the highest of its pollutants' indices, and most often PM2.5's."""
    values = values[:: max(len(values) // _LOOK, 1)]
    cuts = {c.name: values[:, n] for n, c in enumerate(columns) if c.assumed and c.name in _CUTS}
    if cuts.keys() == {"pm25", "pm10"}:
        both = (cuts["pm10"] > 5) & (cuts["pm25"] > 0)
        if both.sum() > 4 and np.median(cuts["pm25"][both] / cuts["pm10"][both]) > 1.4:
            raise ValueError(
                "PM2.5 is far over PM10, as it is in index values, or if their titles are swapped. "
                "If they are concentrations, set their `units` in the config"
            )
    for place in (n for n, c in enumerate(columns) if c.name.lower() in _INDICES):
        names = (c.name.split()[0] if c.assumed else "" for c in columns)
        parts = [n for n, name in enumerate(names) if name in _INDEXED]
        index = values[:, place]
        highest = np.fmax.reduce(values[:, parts], axis=1, initial=0)
        # Up to 50, an index may equal a concentration.
        if len(parts) > 2 and (index > 50).any() and np.mean((index == highest)[index > 0]) > 0.9:
            raise ValueError(
                f"{columns[place].title} is the highest of the pollutants in each row, so they are "
                "index values. If they are concentrations, set their `units` in the config"
            )


def _refuse_scaled(ordered: Mapping[str, Floats]) -> None:
    """Tables for machine learning have every column scaled to 0-1, or to a mean of 0."""
    if len(ordered) < 3 or not ordered.keys() & _CUTS or ordered.keys() <= {*_CUTS, "pm4"}:
        return
    low, high = (np.array([numbers[end] for numbers in ordered.values()]) for end in (0, -1))
    fine = next(numbers for name, numbers in ordered.items() if name in _CUTS)
    centred = np.mean(low < 0) > 0.6 and high.max() < 20 and np.median(fine) < 0.5
    if len(fine) > 2 and (centred or (low.min() >= 0 and 0.2 < high.max() <= 1)):
        raise ValueError(
            "all values are near 0, as if they were scaled for a model: take the table from "
            "before, or set its `units` in the config"
        )


def _doubt(source: Source, column: Column, numbers: Floats, usual: Mapping[str, float]) -> str:
    """The units between which nothing decides. The file is then read without this variable."""
    name, median = column.name, usual[column.name]
    if name == "pressure" and not column.has_our_name and median * column.scale > 1100:
        return "hPa or mmHg" if 700 < median < 1500 else "another unit" * (not column.assumed)
    if not column.assumed:
        return ""
    if name.lower() in ("p", "v", "sr") and _is_lone(usual):
        # Beside weather, these are a pressure or rain, a wind, and sunshine.
        return "ug/m3 or another unit" * bool(usual.keys() & {"temp", "rh", "ws", "wd"})
    if name in _CUTS and all(usual.get(a, 0) > 2 * usual.get(b, 1e9) for a, b in pairwise(_CUTS)):
        # A counter titles its channels so, and the larger a size, the fewer particles are over it.
        return "ug/m3 or counts"
    # A mountain's hPa are a lowland's mmHg. Our own name means hPa, unless it fits sea level.
    low, high = (735, 775) if column.has_our_name else (550, 790)
    if name == "pressure" and low < median < high:
        return "hPa or mmHg"
    if column.has_our_name:
        return ""
    if name == "sample_flow":
        return "L/min or a smaller unit" * (median > 100)
    if name.startswith("bc_") and source.options.kind != "photometer":
        # Instruments give it in ng/m³ and people in µg/m³. Between the two, either may be.
        whole = is_bare_carbon(column) and len(numbers) > 2 and not (numbers % 1).any()
        return "ug/m3 or ng/m3" * ((0 if whole else _MOST_BARE_CARBON) < median <= 100)
    if name.startswith("mz_"):
        return "ppb or cps" * bool(np.median([usual[n] for n in usual if "mz_" in n]) > 200)
    imperial = 20 < usual.get("pressure", 0) < 32
    if name == "ws" and (imperial or median > 9):
        return "m/s or mph" if imperial else "m/s, km/h or knots"
    return "mm or inches" * (imperial and name == "rain")


def _in_its_unit(source: Source, column: Column, numbers: Floats, median: float) -> Column:
    variable, limits = catalogue.lookup(column.name), _limits(column.name)
    if not variable or not limits:
        return column
    (least, small_unit), (most, large_unit) = limits
    told = [unit for low, high, unit in _TELLING.get(variable.unit, ()) if low < median < high]
    if column.name.startswith("bc_") and not column.has_our_name and median > most:
        told = ["ng/m3"]
    if is_bare_carbon(column) and column.name == "bc_880":
        source.note(f"{column.title} names no wavelength, and is taken as bc_880")
        most = _MOST_BARE_CARBON if len(numbers) < 3 or (numbers % 1).any() else 0
    if told:
        source.note(f"{column.title} states no unit, and its numbers can only be {told[0]}")
        scale, offset = conversion(variable, told[0]) or (1.0, 0.0)
        return replace(column, scale=scale, offset=offset)
    if median > most or (median > 0 and numbers[-1] < least and len(numbers) > 2):
        unit = large_unit if median > most else small_unit
        raise ValueError(
            f"{column.title} states no unit, and air does not hold its usual {median:g} in "
            f'{variable.unit}: set it, as in units = {{ "{column.title}" = "{unit}" }}, '
            "for the instrument in the config"
        )
    return column


def _most(name: str) -> float:
    return _MOST.get(name) or (_limits(name) or _OPEN)[1][0]


def _is_lone(names: Mapping[str, float]) -> bool:
    return not any(n in ("so4", "no3") or catalogue.is_element(n) for n in {*names} - {"sr", "Sr"})


@lru_cache(maxsize=16384)
def _limits(name: str) -> tuple[tuple[float, str], tuple[float, str]] | None:
    variable = catalogue.lookup(name)
    if variable is None or name.startswith("org_"):
        return None
    if "xrf" in variable.kinds and not catalogue.is_housekeeping(name):
        return _MEDIANS.get(name.capitalize(), _TRACE_ELEMENT)
    judged = variable.unit in _TELLING or name in _MOST or name.startswith("mz_")
    return _MEDIANS.get(name.partition("_")[0], _OPEN if judged else None)
