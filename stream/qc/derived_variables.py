"""Quantities that follow from one sample of one instrument."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...connectors.catalogue import SIZERS, member, members
from ...connectors.data import flags
from ...connectors.data.observations import Bools, Floats, Observations
from ...models.instruments.absorption import absorption, angstrom_exponent, cross_section
from ...models.instruments.aethalometer_model import split_absorption
from ...models.instruments.ion_balance import ANIONS, CATIONS, MAJOR_IONS, ion_balance
from ...models.instruments.marker_fractions import marker_fractions
from ...models.instruments.size_distribution import MODES, size_moments
from ..config.instrument import InstrumentConfig

ION_IMBALANCE = 476
_MEASURABLE_CHARGE = 0.02
"""µeq/m³ of difference, about 1 µg/m³ of sulfate, that noise does not explain."""


@dataclass(frozen=True)
class Derived:
    values: dict[str, Floats]
    inputs: Sequence[str]
    """The variables whose flags the values take over."""
    errors: Floats | None = None


def with_derived(data: Observations, config: InstrumentConfig) -> Observations:
    """Append what the feed's kind allows. A value that the feed states itself is kept."""
    for derive in _BY_KIND.get(config.kind or "", ()):
        data = append(data, derive(data, config))
    return _flag_imbalance(data, config) if "ion_balance" in data.variables else data


def append(data: Observations, groups: Sequence[Derived]) -> Observations:
    """Fill the groups' values into the cells that are still missing."""
    if not groups:
        return data
    names = tuple(dict.fromkeys([*data.variables, *(n for g in groups for n in g.values)]))
    wide = data.select(names)
    if wide is data:
        copies = {code: cells.copy() for code, cells in data.flags.items()}
        wide = replace(data, values=data.values.copy(), errors=data.errors.copy(), flags=copies)
    for group in groups:
        inherited = _inherited_flags(data, group.inputs)
        for name, values in group.values.items():
            column = names.index(name)
            empty = np.isnan(wide.values[:, column])
            np.copyto(wide.values[:, column], values, where=empty)
            if group.errors is not None:
                np.copyto(wide.errors[:, column], group.errors, where=empty)
            for code, rows in inherited.items():
                np.copyto(wide.flags[code][:, column], rows, where=empty)
    return wide


def readings(data: Observations, names: Sequence[str]) -> Floats:
    """These variables' values, without those that a flag calls missing."""
    chosen = data.select(names)
    if not chosen.flags.keys() & flags.MISSING:
        return chosen.values
    return np.where(chosen.flagged(flags.MISSING), np.nan, chosen.values)


def by_name(data: Observations, names: Sequence[str]) -> dict[str, Floats]:
    return dict(zip(names, readings(data, names).T, strict=True))


def _inherited_flags(data: Observations, names: Sequence[str]) -> dict[int, Bools]:
    """The codes of the inputs that were used. An override counts only if it clears them all."""
    if not data.flags:
        return {}
    inputs = data.select([name for name in names if name in data.variables])
    used = ~np.isnan(readings(inputs, inputs.variables))
    # A result that has no inputs takes the codes that say why.
    used |= ~used.any(axis=1, keepdims=True)
    rows = {code: np.asarray((cells & used).any(axis=1)) for code, cells in inputs.flags.items()}
    if flags.OVERRIDE in rows:
        rows[flags.OVERRIDE] &= ~(inputs.invalid & used).any(axis=1)
    return rows


def _sizes(data: Observations, config: InstrumentConfig) -> list[Derived]:
    bins = members("dndlogdp", data.variables)
    # Two spellings of one diameter, or a diameter of zero, must not stop the feed.
    bins = {name: nm for nm, name in {nm: name for name, nm in bins.items() if nm > 0}.items()}
    if len(bins) < 2:
        return []
    moments = size_moments(np.array(list(bins.values())), readings(data, list(bins)))
    totals = {"n_total": moments.number, "surface": moments.surface, "volume": moments.volume}
    return [Derived(totals | dict(zip(MODES, moments.modes.T, strict=True)), list(bins))]


def _absorption(data: Observations, config: InstrumentConfig) -> list[Derived]:
    factor = config.aethalometer.harmonisation
    groups = []
    for name, nm in members("bc", data.variables).items():
        if nm > 0:
            both = np.hstack([readings(data, [name]), data.error(name)[:, None]])
            values, errors = absorption(both, np.array([nm]), factor).T
            groups.append(Derived({member("babs", nm): values}, [name], errors))
    return groups


def _optics(data: Observations, config: InstrumentConfig) -> list[Derived]:
    settings = config.aethalometer
    if not (groups := _exponent(data, "babs", "aae")):
        return []
    inputs = [*(member("babs", nm) for nm in settings.wavelengths), "bc_880"]
    if set(inputs) <= set(data.variables):
        short, long, total = readings(data, inputs).T
        biomass = split_absorption(short, long, settings, at=880).biomass
        biomass = biomass * settings.harmonisation / cross_section(880)
        groups.append(Derived({"bc_ff": total - biomass, "bc_bb": biomass}, inputs))
    return groups


def _scattering(data: Observations, config: InstrumentConfig) -> list[Derived]:
    return _exponent(data, "bscat", "sae")


def _exponent(data: Observations, family: str, name: str) -> list[Derived]:
    channels = members(family, data.variables)
    if len(channels) < 2:
        return []
    exponent = angstrom_exponent(readings(data, list(channels)), np.array(list(channels.values())))
    return [Derived({name: exponent}, list(channels))]


def _markers(data: Observations, config: InstrumentConfig) -> list[Derived]:
    channels = members("org", data.variables)
    spectrum = dict(zip(channels.values(), readings(data, list(channels)).T, strict=True))
    fractions = marker_fractions(spectrum, readings(data, ["org"])[:, 0])
    values = {f"f{mz}": fraction for mz, fraction in fractions.items()}
    return [Derived(values, [*channels, "org"])] if values else []


def _ions(data: Observations, config: InstrumentConfig) -> list[Derived]:
    names = [name for name in ANIONS | CATIONS if name in data.variables]
    if not set(MAJOR_IONS) <= set(names):
        return []
    balance = ion_balance(by_name(data, names))
    values = {"anions": balance.anions, "cations": balance.cations, "ion_balance": balance.ratio}
    return [Derived(values, names)]


def _flag_imbalance(data: Observations, config: InstrumentConfig) -> Observations:
    """Only a mark: acid sulfate and carbonate dust upset the balance of sound samples too."""
    anions, cations = data.value("anions"), data.value("cations")
    low, high = np.minimum(anions, cations), np.maximum(anions, cations)
    apart = (high > config.checks.ion_balance_tolerance * low) & (high - low > _MEASURABLE_CHARGE)
    return data.with_flag(ION_IMBALANCE, np.outer(apart, np.array(data.variables) == "ion_balance"))


_BY_KIND: dict[str, tuple[Callable[[Observations, InstrumentConfig], list[Derived]], ...]] = {
    **dict.fromkeys(SIZERS, (_sizes,)),
    "nephelometer": (_scattering,),
    "photometer": (_absorption, _optics),
    "acsm": (_markers,),
    "marga": (_ions,),
}
