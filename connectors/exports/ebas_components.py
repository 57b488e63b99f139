"""EBAS's names, matrices and units for our variables."""

from dataclasses import dataclass

from .. import catalogue
from .origin import Origin

INSTRUMENT_TYPES = {
    "acsm": "aerosol_mass_spectrometer", "ocec": "online_thermal-optical_analysis",
    "marga": "online_IC", "ptrms": "PTR-MS", "smps": "smps",
    "photometer": "filter_absorption_photometer", "filter": "low_vol_sampler", "weather": "aws",
}  # fmt: skip
ANY_INSTRUMENT = "NA"


@dataclass(frozen=True)
class Component:
    name: str
    unit: str
    matrix: str | None = None
    """None for a property of the particles, whose matrix is the size cut."""
    factor: float = 1.0
    """From the catalogue's unit to `unit`."""
    characteristic: str | None = None
    offset: float = 0.0


def _group(unit: str, matrix: str | None, factor: float = 1, **names: str) -> dict[str, Component]:
    return {ours: Component(theirs, unit, matrix, factor) for ours, theirs in names.items()}


def _by_description(unit: str, factor: float, symbols: str) -> dict[str, Component]:
    names = {symbol: catalogue.VARIABLES[symbol].description for symbol in symbols.split()}
    return _group(unit, None, factor, **names)


# Ions go out by their own mass, `ug/m3`, which EBAS accepts and converts to S or N.
_COMPONENTS = {
    **{name: Component(f"{name}_mass", "ug/m3", name) for name in ("pm1", "pm25", "pm10")},
    **_group("ug C/m3", None, oc="organic_carbon", ec="elemental_carbon", tc="total_carbon"),
    **_group(
        "ug/m3", None, org="organic_mass", so4="sulphate_total", no3="nitrate", nh4="ammonium",
        chl="chloride", na="sodium", k="potassium", mg="magnesium", ca="calcium",
        fluoride="fluoride", po4="phosphate", S="sulphur", Si="silicon",
    ),
    **_by_description("ng/m3", 1000, "Al P Ti V Cr Mn Fe Co Ni Cu Zn Ga As Se Rb Sr Zr Mo Cd"),
    **_by_description("ng/m3", 1000, "Sn Sb Ba Tl Pb Bi"),
    **_group("ug/m3", "air", nh3="ammonia"),
    **_group("ug N/m3", "air", 14.007 / 63.013, hno3="nitric_acid"),
    **_group("ug N/m3", "air", 14.007 / 47.013, hono="nitrous_acid"),
    **_group("ug Cl/m3", "air", 35.453 / 36.461, hcl="hydrochloric_acid"),
    **_group("ug S/m3", "air", 32.06 / 64.066, so2_mass="sulphur_dioxide"),
    **_group(
        "nmol/mol", "air", o3="ozone", no="nitrogen_monoxide", no2="nitrogen_dioxide", nox="NOx",
        so2="sulphur_dioxide",
    ),
    **_group("nmol/mol", "air", 1000, co="carbon_monoxide", ch4="methane"),
    **_group("umol/mol", "air", co2="carbon_dioxide"),
    **_group("pmol/mol", "air", 1000, benzene="benzene", toluene="toluene", isoprene="isoprene"),
    **_group("1/cm3", None, n_total="particle_number_concentration"),
    **_group("deg C", "met", temp="temperature", dew_point="dewpoint_temperature"),
    **_group("%", "met", rh="relative_humidity"),
    **_group("hPa", "met", pressure="pressure"),
    **_group("m/s", "met", ws="wind_speed"),
    **_group("deg", "met", wd="wind_direction"),
    **_group("mm", "met", rain="precipitation_amount"),
}  # fmt: skip

_FAMILIES = {
    "bc": ("equivalent_black_carbon", "ug/m3", "Wavelength"),
    "babs": ("aerosol_absorption_coefficient", "1/Mm", "Wavelength"),
    "dndlogdp": ("particle_number_size_distribution", "1/cm3", "D"),
}


def component(variable: str) -> Component | None:
    """How EBAS names a variable, if it does.

    >>> component("babs_880").characteristic, component("org_44")
    ('Wavelength=880 nm', None)
    """
    family, _, number = variable.partition("_")
    if family in _FAMILIES and catalogue.members(family, [variable]):
        name, unit, characteristic = _FAMILIES[family]
        return Component(name, unit, characteristic=f"{characteristic}={number} nm")
    return _COMPONENTS.get(variable)


def particle_matrix(origin: Origin) -> str:
    """The matrix of the feed's size cut. An ACSM that declares none has the usual PM1 lens."""
    cut = (origin.size_cut or "tsp").replace(".", "")
    if origin.kind == "acsm":
        return "pm25_non_refractory" if cut == "pm25" else "pm1_non_refractory"
    return "aerosol" if cut == "tsp" else cut
