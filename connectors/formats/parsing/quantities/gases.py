"""Gases that state no unit. Air holds the same numbers of them in ppb as in µg/m³."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from .... import catalogue
from ....data.observations import Floats, Observations
from ...reading import Source, listing
from .columns import Column
from .units import MOLAR_VOLUME, conversion

_MAIN = ("o3", "no", "no2", "nox", "so2")
_DOUBTED = (*_MAIN, "co")
_FOLLOWERS = ("benzene", "toluene")
_MARK = " (no unit)"
_LOOK = 2000
_MOST_CO = 60
"""In ppm or mg/m³. A greater median is in ppb or µg/m³."""
_MOST_OXIDANT = 60
"""O₃ plus NO₂. Its median is mostly under this in ppb, and over it in µg/m³."""
_MANY_VALUES = 20
_FIX = "give --gases-in ppb, ppm or ug/m3, or set `gases_in` for the gases in the config"


def marked(
    source: Source, columns: Sequence[Column], given: Collection[str], cells: Sequence[Floats]
) -> list[Column]:
    """With the gases set apart that state no unit, for `settled` to judge.

    A table that is titled as we would title it has our units too, unless something says others.
    """
    known = [c for c in columns if catalogue.lookup(c.name) and c.title.lower() not in given]
    doubted = [c for c in columns if c.assumed and c.name in (*_DOUBTED, *_FOLLOWERS)]
    if source.options.kind in ("cims", "ptrms") or not doubted:
        return list(columns)
    if any(c.name == "nh3" and c.assumed for c in columns) and source.options.gases_in != "ug/m3":
        source.note("NH3 states no unit, and is taken as µg/m³ unless `units` says ppb")
    if not source.options.gases_in:
        pairs = zip(columns, cells, strict=True)
        gases = {c.name: _thinned(numbers) for c, numbers in pairs if c in doubted}
        if not gases.keys() & _DOUBTED:
            return list(columns)
        strangers = [c.title.lower() for c in columns if not catalogue.lookup(c.name)]
        if not _sign_of_mass(gases):
            doubted = [column for column in doubted if column in known]
            if not doubted or _in_our_units(known, strangers, gases):
                source.note("gases that state no unit are taken as ppb, CO as ppm (see --gases-in)")
                return list(columns)
    return [replace(c, name=c.name + _MARK) if c in doubted else c for c in columns]


def _in_our_units(
    known: Sequence[Column], strangers: Sequence[str], gases: Mapping[str, Floats]
) -> bool:
    """Under our names they are. With other spellings, all must be known and usual for ppb."""
    others = [column for column in known if not column.has_our_name]
    if any(others or "aqi" in title for title in strangers):
        return False
    if any(c.name in gases and c.title.lower() != "ozone" for c in others):
        return False
    usual = {gas: float(np.nanmedian(n)) for gas, n in gases.items() if not np.isnan(n).all()}
    oxidant = usual.get("o3", 0) + usual.get("no2", 0)
    # Where PM is monitored, so little NO₂ is in ppm.
    unlike = 0 < usual.get("no2", 0) < 0.1 or _is_networks_by_mass(gases, oxidant)
    if unlike and any(c.name in ("pm25", "pm10") for c in known):
        return False
    return not others or (oxidant <= _MOST_OXIDANT and usual.get("co", 0) <= _MOST_CO)


def _is_networks_by_mass(gases: Mapping[str, Floats], oxidant: float) -> bool:
    """Outdoor air is not at such levels in ppb for long, and China gives whole µg/m³."""
    so2, no2 = (n[~np.isnan(n)] for n in (gases.get(gas, np.empty(0)) for gas in ("so2", "no2")))
    if len(np.unique(no2)) < _MANY_VALUES:
        return False
    whole = len(so2) > 0 and not (np.concatenate([so2, no2]) % 1).any()
    return oxidant > 1.5 * _MOST_OXIDANT or bool(whole and np.median(so2) >= 5)


def settled(source: Source, stations: Mapping[str, Observations]) -> Mapping[str, Observations]:
    """The marked gases in our units where those can be told. Otherwise they keep their mark."""
    names = list(dict.fromkeys(name for data in stations.values() for name in data.variables))
    if not (gases := [name.removesuffix(_MARK) for name in names if name.endswith(_MARK)]):
        return stations
    parts = {gas: [data.value(gas + _MARK) for data in stations.values()] for gas in gases}
    numbers = {gas: _thinned(np.concatenate(its)) for gas, its in parts.items()}
    chosen = source.options.gases_in
    unit, evidence = (chosen, "") if chosen else _told(numbers, names)
    if not unit:
        if source.options.kind == "gases" or not any(map(catalogue.lookup, names)):
            refuse_unsettled(names)
        source.note(f"{_doubt(gases)}, so they are not read as gases: {_FIX}")
        return stations
    if evidence:
        of_co = gas_unit("co", unit, numbers["co"]) if "co" in gases else unit
        read_in = of_co if gases == ["co"] else unit + f" (co in {of_co})" * (of_co != unit)
        source.note(f"{listing(gases)} state no unit, and are read in {read_in}, since {evidence}")
    scales = {gas + _MARK: _scale(gas, unit, numbers[gas]) for gas in gases}
    return {name: _converted(data, scales) for name, data in stations.items()}


def is_unsettled(name: str) -> bool:
    return name.endswith(_MARK)


def refuse_unsettled(names: Collection[str]) -> None:
    if gases := [name.removesuffix(_MARK) for name in names if name.endswith(_MARK)]:
        raise ValueError(f"{_doubt(gases)}: {_FIX}")


def _doubt(gases: list[str]) -> str:
    return f"the file states no unit for {listing(gases)}, and the numbers do not tell"


def _thinned(values: Floats) -> Floats:
    return values[:: max(len(values) // _LOOK, 1)]


def _told(gases: Mapping[str, Floats], names: Collection[str]) -> tuple[str | None, str]:
    """The unit that the numbers show, and how."""
    if all(np.isnan(numbers).all() for numbers in gases.values()):
        return "ppb", ""
    if evidence := _sign_of_mass(gases):
        return "ug/m3", evidence
    # Some networks add NO and NO₂ by mass. Their other gases are then too high for ppb.
    high = any(np.mean(gases.get(gas, 0.0) > np.float64(110)) > 0.03 for gas in ("o3", "no2"))
    if _weighs_no_as(gases, 1.0) and not high:
        return "ppb", "NOx is NO plus NO₂"
    if gases.keys() == {"co"} and {"co2", "ch4"} & set(names):
        return "ppb", "CO₂ and methane analysers give mixing ratios"
    return None, ""


def _weighs_no_as(gases: Mapping[str, Floats], weight: float) -> bool:
    if not {"no", "no2", "nox"} <= gases.keys():
        return False
    no, no2, nox = (gases[name] for name in ("no", "no2", "nox"))
    # Rounding hides the weight where there is little NO.
    whole = not np.nansum(no % 1 + nox % 1)
    telling = (no > (8 if whole else 2)) & np.isfinite(no2 + nox)
    found = (nox - no2)[telling] / no[telling]
    return len(found) > 2 and bool(np.mean(np.abs(found - weight) < 0.13) > 0.7)


def _sign_of_mass(gases: Mapping[str, Floats]) -> str | None:
    if _weighs_no_as(gases, _per_ppb("no2") / _per_ppb("no")):
        return "NOx is NO₂ plus 1.53 times NO"
    for name in filter(gases.__contains__, _MAIN):
        numbers = gases[name]
        distinct = np.unique(numbers[(numbers > 0) & (numbers < 100)])
        ppb = distinct / _per_ppb(name)
        # Whole numbers and quarters are near such steps by chance: 2 for ozone, 1.25 for NO.
        levels = np.unique(ppb[distinct % 0.25 > 0].round())
        if len(levels) > 4 and (np.abs(ppb - ppb.round()) < 0.02).all():
            return f"{name} moves in steps of {_per_ppb(name):.2f}, which is 1 ppb in µg/m³"
    return None


def _per_ppb(gas: str) -> float:
    return (catalogue.VARIABLES[gas].molar_mass or np.nan) / MOLAR_VOLUME


def gas_unit(name: str, unit: str, numbers: Floats) -> str | None:
    """A variable's unit where gases are in `unit`. CO has two, and its size shows which."""
    if name == "co":
        large = np.sum(numbers > _MOST_CO) > np.sum(numbers <= _MOST_CO)
        return (("ppm", "ppb"), ("mg/m3", "ug/m3"))[unit == "ug/m3"][int(large)]
    return unit if name in (*_MAIN, *_FOLLOWERS) else None


def _scale(gas: str, unit: str, numbers: Floats) -> float:
    return (conversion(catalogue.VARIABLES[gas], gas_unit(gas, unit, numbers) or unit) or (1,))[0]


def _converted(data: Observations, scales: Mapping[str, float]) -> Observations:
    """A long table may state a gas's unit in only some of its rows. The others stay apart."""
    free = {name for name in scales if name.removesuffix(_MARK) not in data.variables}
    factors = np.array([scales[name] if name in free else 1.0 for name in data.variables])
    names = tuple(name.removesuffix(_MARK) if name in free else name for name in data.variables)
    return replace(
        data, variables=names, values=data.values * factors, errors=data.errors * factors
    )
