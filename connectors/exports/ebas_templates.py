"""What NILU's templates ask of a filter photometer, an SMPS, an ACSM and an OC/EC analyser."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from .. import catalogue
from .ebas_components import Component, component
from .ebas_header import AE33_SETUP
from .origin import Species

PERCENTILES = (15.87, 84.13)
SPECIES = ("org", "no3", "so4", "nh4", "chl")
CARBON = ("oc", "ec", "tc")
_FRACTIONS = {f"organic_carbon_{part}": part for part in ("OC1", "OC2", "OC3", "OC4", "OCPyr")}
RESPONSES: dict[str, Species] = {
    "IE_NO3": "no3", "RIE_OM": "org", "RIE_NO3": "no3", "RIE_SO4": "so4", "RIE_NH4": "nh4",
    "RIE_Cl": "chl",
}  # fmt: skip
"""The titles of an ACSM's ionization efficiencies in ACTRIS's export, with their species."""

_SAMPLE = ("sample_pressure", "sample_temp", "sample_rh")
_TAGS = (
    "Instrument manufacturer", "Instrument model", "Instrument serial number", "Standard method",
    "Inlet type", "Inlet description", "Humidity/temperature control", "Measurement height",
)  # fmt: skip
_AE33_TAGS = ("Flow rate", "Exposed filter area", *AE33_SETUP)
_CARBON_TAGS = (
    "Flow rate", "Filter face velocity", "Exposed filter area", "Medium", "Filter prefiring",
    "Blank correction", "Artifact correction", "Charring correction",
)  # fmt: skip
_AE33_STATE = (
    "reference_pressure", "reference_temp", "spot1_flow", "spot2_flow", "status_code",
    "tape_advances", "ref_*", "sens1_*", "sens2_*", "spot1_[0-9]*", "spot2_[0-9]*", "loading_*",
    *(f"{board}_temp" for board in catalogue.BOARDS), *(f"{part}_code" for part in catalogue.PARTS),
    "biomass_share",
)  # fmt: skip
# By their titles in the exports of ACTRIS, ACSM Local and ARM.
ACSM_STATE = {
    "InletP": ("pressure", "Torr", "instrument inlet"),
    "inlet_pressure": ("pressure", "Torr", "instrument inlet"),
    "InletPOpen": ("pressure", "Torr", "instrument inlet open"),
    "InletPClosed": ("pressure", "Torr", "instrument inlet closed"),
    "ChamberT": ("temperature", "deg C", "chamber"),
    "chamberT": ("temperature", "deg C", "chamber"),
    "T_In": ("temperature", "deg C", "before dryer"),
    "RH_In": ("relative_humidity", "%", "before dryer"),
    "VapT": ("temperature", "deg C", "vaporizer"),
    "VapV": ("electric_tension", "V", "vaporizer"),
    "SEMVol": ("electric_tension", "V", "SEM"),
    "HeaterBias": ("electric_tension", "V", "heater bias"),
    "EmCurrent": ("electric_current", "mA", "emission"),
    "Sampling_Flowrate": ("flow_rate", "l/min", "sample"),
    **{
        f"TP{pump}_{letter}": (*what, f"turbo pump {pump}")
        for pump in "123"
        for letter, *what in (
            ("S", "frequency", "Hz"), ("W", "electric_power", "W"), ("T", "temperature", "deg C"),
        )
    },
}  # fmt: skip


@dataclass(frozen=True)
class Template:
    measured: tuple[str, ...]
    """Patterns of the variables that the file is for."""
    beside: tuple[str, ...] = _SAMPLE
    """Those that it holds too, where the feed has them."""
    tags: tuple[str, ...] = _TAGS
    """Header lines that only the station can give."""
    limits: tuple[str, ...] = ()
    """The variables that state a detection limit."""
    ambient: bool = False
    """Whether levels 1 and 2 are at ambient volume, and not at standard."""
    optional: tuple[str, ...] = ()

    def components(self, variables: Iterable[str]) -> dict[str, Component]:
        """Those of a feed's variables that the file holds, in its order."""
        variables = list(variables)
        patterns = (*self.optional, *self.beside, *self.measured)
        names = (n for p in patterns for n in variables if fnmatchcase(n, p))
        found = {name: known for name in names if (known := _component(name))}
        if "reference_temp" in found:
            # An aethalometer's file gives the conditions of its flow as the internal ones.
            for name in found.keys() & _SAMPLE:
                found[name] = replace(found[name], characteristic="Location=instrument inlet")
        return found

    def lacking(self, variables: Iterable[str]) -> list[str]:
        variables = list(variables)
        patterns = (*self.measured, *self.beside)
        absent = [p for p in patterns if not any(fnmatchcase(name, p) for name in variables)]
        return [pattern.replace("[0-9]", "") for pattern in absent]


def template(kind: str | None, level: int, variables: Iterable[str]) -> Template:
    """A photometer's level 0 is that of an AE33 if it measures on two spots."""
    if kind == "photometer" and level:
        return Template(("babs_*",))
    if kind == "photometer":
        variables = list(variables)
        measured = ("bc_[0-9]*",) if catalogue.members("bc", variables) else ("babs_*",)
        if catalogue.members("spot2", variables):
            return Template(measured, (*_SAMPLE, "sample_flow", *_AE33_STATE), _TAGS + _AE33_TAGS)
        return Template(measured, (*_SAMPLE, "sample_flow"))
    if kind == "smps":
        state = () if level else ("sample_flow", "sheath_flow", "sheath_rh")
        return Template(("dndlogdp_*",), _SAMPLE + state)
    if kind == "acsm":
        # A time-of-flight ACSM logs no such state, so it is not asked for.
        state = () if level else (*ACSM_STATE, "Airbeam", "NewStart_Events")
        beside = _SAMPLE + (() if level else ("ce", *RESPONSES))
        return Template(SPECIES, beside, limits=SPECIES, optional=state)
    if kind == "ocec":
        tags = _TAGS + _CARBON_TAGS
        return Template((*CARBON, *_FRACTIONS), ("pressure", "temp"), tags, CARBON, ambient=True)
    raise ValueError(
        f"--level has templates for the kinds photometer, smps, acsm and ocec, not for {kind}: "
        "leave it out"
    )


def is_concentration(name: str) -> bool:
    """Whether a template's variable is an amount in a volume of air."""
    families = ("bc", "babs", "dndlogdp")
    return name in (*SPECIES, *CARBON, *_FRACTIONS) or name.partition("_")[0] in families


def _inside(name: str, unit: str, location: str, offset: float = 0.0) -> Component:
    return Component(name, unit, "instrument", 1.0, f"Location={location}", offset)


def _status(of: str) -> Component:
    return Component("status", "no unit", "instrument", 1.0, f"Status type={of}")


_STATE = {
    "sample_pressure": _inside("pressure", "hPa", "instrument internal"),
    "sample_temp": _inside("temperature", "K", "instrument internal", 273.15),
    "sample_rh": _inside("relative_humidity", "%", "instrument internal"),
    "reference_pressure": _inside("pressure", "hPa", "instrument internal"),
    "reference_temp": _inside("temperature", "K", "instrument internal", 273.15),
    "sheath_rh": _inside("relative_humidity", "%", "sheath air loop"),
    "sheath_flow": _inside("flow_rate", "l/min", "sheath air loop"),
    "sample_flow": _inside("flow_rate", "l/min", "total sample flow"),
    "spot1_flow": _inside("flow_rate", "l/min", "filter spot 1"),
    "spot2_flow": _inside("flow_rate", "l/min", "filter spot 2"),
    "status_code": _status("overall instrument status"),
    **{
        f"{board}_temp": _inside("temperature", "K", where, 273.15)
        for board, where in catalogue.BOARDS.items()
    },
    **{f"{part}_code": _status(what) for part, what in catalogue.PARTS.items()},
    "biomass_share": Component("biomass_burning_aerosol_fraction", "%"),
    **{title: _inside(*what) for title, what in ACSM_STATE.items()},
    "Airbeam": Component("airbeam_signal", "A", "instrument"),
    "NewStart_Events": _status("new_start_events"),
    "tape_advances": Component("filter_number", "no unit", "instrument"),
    "ce": Component("collection_efficiency", "no unit"),
    "pressure": Component("pressure", "hPa"),
    "temp": Component("temperature", "K", offset=273.15),
    **{
        name: Component("organic_carbon", "ug C/m3", characteristic=f"Fraction={part}")
        for name, part in _FRACTIONS.items()
    },
}
_CHANNELS = {
    "ref": ("reference_beam_signal", "no unit", ""),
    "sens1": ("sensing_beam_signal", "no unit", ", Location=filter spot 1"),
    "sens2": ("sensing_beam_signal", "no unit", ", Location=filter spot 2"),
    "spot1": ("equivalent_black_carbon", "ug/m3", ", Location=filter spot 1"),
    "spot2": ("equivalent_black_carbon", "ug/m3", ", Location=filter spot 2"),
    "loading": ("filter_loading_compensation_parameter", "no unit", ""),
}


def _component(variable: str) -> Component | None:
    family, _, number = variable.partition("_")
    if family in _CHANNELS and catalogue.members(family, [variable]):
        name, unit, location = _CHANNELS[family]
        return Component(name, unit, characteristic=f"Wavelength={number} nm{location}")
    if variable in RESPONSES and (species := component(RESPONSES[variable])):
        reference = f"Reference component={species.name}"
        if family == "IE":
            return Component("ionization_efficiency", "A/ug/m3", characteristic=reference)
        return Component("relative_ionization_efficiency", "no unit", characteristic=reference)
    return _STATE.get(variable) or component(variable)
