"""Every variable that the product knows: its name, unit, instruments and usual spellings."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from .data.names import KINDS

MASS = "µg/m³"
EXTINCTION = "Mm⁻¹"
NUMBER = "cm⁻³"
SIZERS = ("smps", "aps", "opc")
"""Their diameters are by mobility, aerodynamic and optical."""
_ANY_KIND = " ".join(KINDS)


@dataclass(frozen=True)
class Variable:
    name: str
    unit: str
    description: str
    kinds: tuple[str, ...]
    """The kinds of instrument that measure it."""
    spellings: tuple[str, ...] = ()
    molar_mass: float | None = None
    """g/mol, for a gas that files give by mass or by mixing ratio."""


def _group(unit: str, kinds: str, *rows: tuple) -> list[Variable]:
    return [
        Variable(name, unit, description, tuple(kinds.split()), tuple(spelt.split()), *mass)
        for name, description, spelt, *mass in rows
    ]


_ELEMENTS = {
    "Na": "sodium", "Mg": "magnesium", "Al": "aluminium", "Si": "silicon", "P": "phosphorus",
    "S": "sulfur", "Cl": "chlorine", "K": "potassium", "Ca": "calcium", "Ti": "titanium",
    "V": "vanadium", "Cr": "chromium", "Mn": "manganese", "Fe": "iron", "Co": "cobalt",
    "Ni": "nickel", "Cu": "copper", "Zn": "zinc", "Ga": "gallium", "As": "arsenic",
    "Se": "selenium", "Br": "bromine", "Rb": "rubidium", "Sr": "strontium", "Zr": "zirconium",
    "Mo": "molybdenum", "Ag": "silver", "Cd": "cadmium", "Sn": "tin", "Sb": "antimony",
    "Ba": "barium", "Hg": "mercury", "Tl": "thallium", "Pb": "lead", "Bi": "bismuth",
}  # fmt: skip
# In any other letter case these are something else, such as a condensation sink.
_RARE_ELEMENTS = {
    "Sc": "scandium", "Ge": "germanium", "Pd": "palladium", "In": "indium", "Te": "tellurium",
    "Cs": "caesium", "La": "lanthanum", "Ce": "cerium", "Pt": "platinum", "Au": "gold",
}  # fmt: skip

BOARDS = {"control": "control board", "supply": "power supply board", "led": "LED board"}
PARTS = {"control": "controller", "detector": "detector", "led": "light source", "valve": "valves"}
"""An AE33's boards and parts, with EBAS's names for them."""
_HOUSEKEEPING = [
    *_group(
        "L/min", _ANY_KIND,
        ("sample_flow", "sample flow", "aerosol_flow flow flow_rate"),
        ("sheath_flow", "sheath flow", ""),
        ("flow_setpoint", "sample flow that is aimed at", ""),
        ("spot1_flow", "flow through the first spot", ""),
        ("spot2_flow", "flow through the second spot", ""),
    ),
    *_group(
        "°C", _ANY_KIND,
        ("sample_temp", "temperature of the sample",
         "sample_temperature aerosol_temperature t_neph t_neph10"),
        ("reference_temp", "temperature that the volume is stated at", ""),
        *((f"{part}_temp", f"temperature of the {part} board", "") for part in BOARDS),
    ),
    *_group(
        "hPa", _ANY_KIND,
        ("sample_pressure", "pressure of the sample", "sample_press p_neph p_neph10"),
        ("reference_pressure", "pressure that the volume is stated at", ""),
    ),
    *_group(
        "%", _ANY_KIND,
        ("sample_rh", "relative humidity of the sample",
         "aerosol_humidity inlet_humidity rh_neph rh_neph10"),
        ("sheath_rh", "relative humidity of the sheath air", "sheath_relative_humidity"),
    ),
    *_group("%", _ANY_KIND, ("biomass_share", "an aethalometer's own share of biomass smoke", "")),
    *_group(
        MASS, _ANY_KIND,
        ("biomass_bc", "black carbon that an aethalometer's own share gives to biomass smoke", ""),
        ("fossil_bc", "black carbon that an aethalometer's own share gives to fossil fuel", ""),
    ),
    *_group(
        "1", _ANY_KIND,
        ("ce_applied", "1 if the sample came corrected for its collection efficiency", ""),
        ("tape_advances", "count of tape advances", ""),
        ("ae_serial", "an aethalometer's serial number, with AE33-S05-00503 as 330500503", ""),
        *((f"{part}_code", f"status of the {what}", "") for part, what in PARTS.items()),
    ),
]  # fmt: skip
_SPOTS = [
    *_group(
        "1", _ANY_KIND,
        ("ref", "reference beam's signal at {} nm", ""),
        ("sens1", "first spot's signal at {} nm", ""),
        ("sens2", "second spot's signal at {} nm", ""),
        ("loading", "loading compensation parameter at {} nm", ""),
    ),
    *_group(
        MASS, _ANY_KIND,
        ("spot1", "uncompensated black carbon of the first spot at {} nm", ""),
        ("spot2", "uncompensated black carbon of the second spot at {} nm", ""),
    ),
]  # fmt: skip

_BC_PARTS = _group(
    MASS, "photometer",
    ("bc_ff", "black carbon from fossil fuel", "ebc_ff bc_tr ebc_tr bc_lf ebc_lf"),
    ("bc_bb", "black carbon from biomass burning", "ebc_bb bc_wb ebc_wb bc_sf ebc_sf"),
)  # fmt: skip
_VARIABLES = [
    *_BC_PARTS,
    *_group(
        MASS, "pm filter",
        ("pm1", "PM1 mass", "pm1.0 pm1_mass"),
        ("pm25", "PM2.5 mass", "pm2.5 mp2.5 mp25 fsp pm25_mass fine_particles"),
        ("pm4", "PM4 mass", ""),
        ("pm", "PM mass of unstated size cut", ""),
        ("pm10", "PM10 mass", "mp10 rsp pm10_mass"),
        ("tsp", "total suspended particulate mass",
         "pm_total total_suspended_particulate total_suspended_particulates"),
    ),
    *_group(MASS, "acsm", ("org", "organic aerosol", "organics total_organics organic_mass oa")),
    *_group(
        MASS, "acsm marga filter",
        ("so4", "sulfate", "so42- so42 so4-- so4-2 sulfate sulphate sulfate_ion sulphate_total"),
        ("no3", "nitrate", "no3- nitrate nitrate_ion"),
        ("nh4", "ammonium", "nh4+ ammonium ammonium_ion"),
        ("chl", "chloride", "cl- chloride chloride_ion"),
    ),
    *_group(
        MASS, "marga filter",
        ("na", "sodium ion", "na+ sodium_ion sodium"),
        ("k", "potassium ion", "k+ potassium_ion potassium"),
        ("mg", "magnesium ion", "mg2+ mg++ mg+2 magnesium_ion magnesium"),
        ("ca", "calcium ion", "ca2+ ca++ ca+2 calcium_ion calcium"),
        ("fluoride", "fluoride", "f-"),
        ("nitrite", "nitrite", "no2-"),
        ("po4", "phosphate", "po43- phosphate"),
    ),
    *_group(
        MASS, "marga",
        ("nh3", "ammonia", "ammonia", 17.031),
        ("hno3", "nitric acid", "nitric_acid", 63.013),
        ("hono", "nitrous acid", "hno2 nitrous_acid", 47.013),
        ("hcl", "hydrogen chloride", "hydrochloric_acid hydrogen_chloride", 36.461),
        ("hf", "hydrogen fluoride", "", 20.006),
        ("so2_mass", "sulfur dioxide by mass", "g-so2", 64.066),
    ),
    *_group(
        MASS, "ocec filter",
        ("oc", "organic carbon", "organic_carbon"),
        ("ec", "elemental carbon", "elemental_carbon"),
        ("tc", "total carbon", "total_carbon"),
    ),
    *_group(
        MASS, "ocec",
        ("oc_optical", "total carbon less optical EC", "o_oc optical_oc optoc"),
        ("ec_optical", "EC from laser transmission", "o_ec optical_ec optec"),
        ("oc_thermal", "OC by the thermal-optical split", "t_oc thermal_oc"),
        ("ec_thermal", "EC by the thermal-optical split", "t_ec thermal_ec"),
        *((f"organic_carbon_OC{n}", f"OC of temperature step {n}", "") for n in range(1, 5)),
        ("organic_carbon_OCPyr", "pyrolysed OC", ""),
    ),
    *_group("1", "ocec", ("laser_correction", "laser temperature correction", "")),
    *_group("1", "photometer", ("status_code", "AE33 status bits", "")),
    *_group(
        NUMBER, "smps aps opc cpc",
        ("n_total", "particle number",
         "ntot total_conc total_concentration number_concentration particle_number_concentration"),
    ),
    *_group(
        "ppb", "gases",
        ("o3", "ozone", "ozone o3_molefraction ozon ozono", 47.997),
        ("no", "nitric oxide", "nitric_oxide nitrogen_monoxide stickstoffmonoxid", 30.006),
        ("no2", "nitrogen dioxide", "nitrogen_dioxide stickstoffdioxid", 46.006),
        ("nox", "nitrogen oxides", "nitrogen_oxides oxides_of_nitrogen", 46.006),
        ("so2", "sulfur dioxide", "sulfur_dioxide sulphur_dioxide schwefeldioxid", 64.066),
    ),
    *_group(
        "ppm", "gases",
        ("co", "carbon monoxide", "carbon_monoxide kohlenmonoxid", 28.010),
        ("co2", "carbon dioxide", "carbon_dioxide", 44.009),
        ("ch4", "methane", "methane", 16.043),
    ),
    *_group(
        "ppb", "ptrms",
        ("benzene", "benzene", "", 78.114),
        ("toluene", "toluene", "", 92.141),
        ("isoprene", "isoprene", "", 68.119),
    ),
    *_group(
        "°C", "weather",
        ("temp", "air temperature",
         "temperature air_temperature air_temp amb_temp tair t_air at t airtc airt "
         "temperatura temperatura_ambiente temperatura_del_aire "
         "temperatur température lufttemperatur current_temp "
         "outdoor_temperature outdoor_temp ambient_temperature ambient_temp"),
        ("dew_point", "dew point", "dewp dewpt dwpt dew_point_temperature temperature_dew_point"),
    ),
    *_group(
        "%", "weather",
        ("rh", "relative humidity",
         "relative_humidity humidity rel_humidity rhum relhumid relhum humi %rh rh% "
         "current_humidity humedad humedad_relativa umidade umidità luftfeuchte luftfeuchtigkeit"),
    ),
    *_group(
        "m/s", "weather",
        ("ws", "wind speed",
         "wind_speed wspd wspeed wspm windspd velocidad_viento velocidad_del_viento"),
    ),
    *_group(
        "degrees", "weather",
        ("wd", "wind direction",
         "wind_direction wind_dir wdir wdirection wind_direc "
         "direccion_viento dirección_viento direccion_del_viento dirección_del_viento"),
    ),
    *_group(
        "hPa", "weather",
        ("pressure", "air pressure",
         "pres press air_pressure atmos_pressure atmospheric_pressure barometric_pressure bp "
         "amb_press surface_pressure bar_pressure "
         "presion_atmosferica presión_atmosférica presion_barometrica presión_barométrica"),
    ),
    *_group("mm", "weather", ("rain", "precipitation", "rainfall precipitation precip prec prcp")),
    *_group(
        MASS, "filter xrf",
        *((symbol, name, name) for symbol, name in (_ELEMENTS | _RARE_ELEMENTS).items()),
    ),
    *_HOUSEKEEPING,
]  # fmt: skip

VARIABLES = {variable.name: variable for variable in _VARIABLES}

# A family's members are named `<family>_<number>`. Its spellings are what precedes the number.
FAMILIES = {
    family.name: family
    for family in [
        *_group(MASS, "acsm", ("org", "organic signal at m/z {}", "org_mz")),
        *_group(MASS, "photometer", ("bc", "equivalent black carbon at {} nm", "ebc")),
        *_group(EXTINCTION, "photometer", ("babs", "absorption at {} nm", "abs bap")),
        *_group(
            EXTINCTION, "nephelometer",
            ("bscat", "scattering at {} nm", "bsp scat sca scattering"),
            ("bback", "backscattering at {} nm", "bbsp backscattering"),
        ),
        *_group(NUMBER, "smps aps opc", ("dndlogdp", "dN/dlogDp at {} nm", "")),
        *_group("ppb", "ptrms", ("mz", "mixing ratio at m/z {}", "m")),
        *_group("", "ptrms cims", ("signal", "signal of unstated unit at m/z {}", "")),
        *_group("1/s", "ptrms cims", ("cps", "ion count rate at m/z {}", "")),
        *_SPOTS,
    ]
}  # fmt: skip

# What checking adds to a feed. Of these, only the parts of black carbon are read from files too.
DERIVED = {
    variable.name: variable
    for variable in [
        *_group("µm²/cm³", "smps aps opc", ("surface", "particle surface", "")),
        *_group("µm³/cm³", "smps aps opc", ("volume", "particle volume", "")),
        *_group(
            NUMBER, "smps aps opc",
            ("n_nucleation", "particles under 25 nm", ""),
            ("n_aitken", "particles of 25 to 100 nm", ""),
            ("n_accumulation", "particles of 100 to 300 nm", ""),
            ("n_coarse", "particles over 300 nm", ""),
        ),
        *_group("1", "photometer", ("aae", "absorption Ångström exponent", "")),
        *_group("1", "nephelometer", ("sae", "scattering Ångström exponent", "")),
        *_BC_PARTS,
        *_group(
            "1", "acsm",
            ("ce", "collection efficiency that has been applied", ""),
            *((f"f{n}", f"share of organic signal at m/z {n}", "") for n in (43, 44, 55, 57, 60)),
        ),
        *_group(
            "µeq/m³", "marga",
            ("anions", "charge of the anions", ""),
            ("cations", "charge of the cations", ""),
        ),
        *_group("1", "marga", ("ion_balance", "cations over anions, in equivalents", "")),
    ]
}  # fmt: skip

# Without these, a table's optical or thermal carbon stands in for `oc` and `ec`, as a pair.
CARBON_PAIRS = (("oc_optical", "ec_optical"), ("oc_thermal", "ec_thermal"))

_MEMBER = re.compile(r"([a-z]+\d?)_(\d+(?:\.\d+)?)")
_SPELT_MEMBER = re.compile(r"([a-z][a-z_/ ]*?)[_ ]?(\d+(?:[.,]\d+)?) ?(?:nm)?")
_PLAIN_SIGNS = str.maketrans("₀₁₂₃₄₅₆₇₈₉²³⁺⁻−", "012345678923+--")
_AS_IONS = {"Na": "na", "K": "k", "Mg": "mg", "Ca": "ca", "Cl": "chl"}
_PARTICULATE = {"org", "so4", "no3", "nh4", *_AS_IONS.values()}
_IN_PHASE = re.compile(
    r"(.+?)[ _(]+(?:(g|gas)|p|aerosol|particle|(?:in )?pm ?2[.,]?5)\)?|hr(org|so4|no3|nh4|chl)",
    re.IGNORECASE,
)
_PHASE_FIRST = re.compile(r"(?i)(?:(gas(?:eous)?)|particulate|aerosol)[ _]+(.+)")
# Words that say nothing of which quantity it is. A maximum or a volatile part is another one.
_PADDING = re.compile(
    r"(?i)(?<![a-z\d])(?:daily|hourly|mean|avg|average|arith|vec|tot|measured|amb(?:ient)?|value"
    r"|mass|conc(?:entration)?|particulate matter|particulates?$|local conditions|lc|stp|principal"
    r"|total 0-10um|feinstaub|^\d-p"
    r"|resultant|scalar|2m|10m|as (?:no2|nitrogen dioxide))(?![a-z\d])\.?"
)
_BY_METHOD = re.compile(r"(?i)(.+?)[ _.-]+(?:(xrf|icp(?:[ _-]?ms)?)|ftir|tor|ic)")
# A particle sensor's temperature is that of its own inside.
_BY_SENSOR = {
    re.compile(rf"(?i)(?:{models})\d*[ _.-]+(.+)").fullmatch: names
    for models, names in (
        ("sds|pms|pmsa|sps|hpm|opc(?:-?[nr])?", ("pm1", "pm25", "pm4", "pm10")),
        ("dht|sht|bme|bmp|htu|aht|hdc", ("temp", "rh", "pressure")),
    )
}
_SIZE_CUT = re.compile(r"(?i)^particulate matter ?< ?(10|2[.,]5|1) ?[uµμ]m")
_NUMBERED_ELEMENT = re.compile(r"([A-Za-z]{1,2})[ _](\d\d)")
_BY_ATOMIC_NUMBER = (
    "Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr Rb Sr Y Zr Nb Mo Tc "
    "Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re "
    "Os Ir Pt Au Hg Tl Pb Bi"
)
_SYMBOLS = dict(enumerate(_BY_ATOMIC_NUMBER.split(), 11))


def _key(spelling: str) -> str:
    plain = spelling.translate(_PLAIN_SIGNS).lower().replace(",", ".")
    # A lone first letter is a word: T_In is no tin, and T_C no total carbon.
    plain = re.sub(r"^([a-z])[\s_]+(?=[a-z])", r"\1:", plain)
    # Where a point may not stand, PM1.0 is pm1_0, which is no PM10.
    plain = re.sub(r"^(pm[ _]?(?:1|2|4|10))[_p -]([05])(?!\d)", r"\1.\2", plain)
    plain = re.sub(r"^(pm[ _]?\d+(?:\.5)?)\.?(?<=[.5])0+$", r"\1", plain) if "." in plain else plain
    return re.sub(r"[\s_/^]|\.(?!\d)", "", plain)


_BY_SPELLING = {
    _key(spelling): variable.name
    for variable in reversed(_VARIABLES)
    for spelling in (variable.name, *variable.spellings)
    # In capitals a symbol is as likely something else: AS is ammonium sulfate.
    if spelling not in _ELEMENTS | _RARE_ELEMENTS
} | {"aluminum": "Al"}
# Black carbon is reported at 880 nm, unless a wavelength is named.
_BY_SPELLING |= dict.fromkeys(("bc", "ebc", "blackcarbon", "equivalentblackcarbon"), "bc_880")
_FAMILY_BY_SPELLING = {
    _key(spelling): family.name
    for family in FAMILIES.values()
    if family not in _SPOTS
    for spelling in (family.name, *family.spellings)
}


@lru_cache(maxsize=16384)
def lookup(name: str) -> Variable | None:
    """The entry for a measured variable's name. An element's symbol may be in lower case.

    >>> lookup("babs_880").description
    'absorption at 880 nm'
    """
    if name in VARIABLES:
        return VARIABLES[name]
    if name.islower() and name.capitalize() in _ELEMENTS:
        return replace(VARIABLES[name.capitalize()], name=name)
    match = _MEMBER.fullmatch(name)
    if match and match[1] in FAMILIES:
        family = FAMILIES[match[1]]
        return replace(family, name=name, description=family.description.format(match[2]))
    return None


def describe(name: str) -> Variable | None:
    """The entry of a measured or derived variable, which may be written `<instrument>.<name>`.

    >>> describe("f44").unit, describe("marga.so4").description
    ('1', 'sulfate')
    """
    found = DERIVED.get(name) or lookup(name)
    return found or (describe(name.partition(".")[2]) if "." in name else None)


def is_housekeeping(name: str) -> bool:
    """Whether a variable tells of the instrument, and not of the air."""
    variable = describe(name)
    return variable is not None and variable.kinds == KINDS


def unit(name: str) -> str:
    """A variable's unit, or an empty text if the catalogue does not know it.

    >>> unit("o3"), unit("n_aitken"), unit("levoglucosan")
    ('ppb', 'cm⁻³', '')
    """
    variable = describe(name)
    return variable.unit if variable else ""


def member(family: str, number: float) -> str:
    """The name of a family's member.

    >>> member("dndlogdp", 14.60), member("org", 44.0)
    ('dndlogdp_14.6', 'org_44')
    """
    return f"{family}_{number:.4f}".rstrip("0").rstrip(".")


def members(family: str, names: Iterable[str]) -> dict[str, float]:
    """Those names that belong to a family, with their numbers, in rising order.

    >>> members("org", ["org_100", "org", "org_44"])
    {'org_44': 44.0, 'org_100': 100.0}
    """
    matches = (match for name in names if (match := _MEMBER.fullmatch(name)))
    found = {match[0]: float(match[2]) for match in matches if match[1] == family}
    return dict(sorted(found.items(), key=lambda item: item[1]))


@lru_cache(maxsize=16384)
def recognise(spelling: str, ions: bool = True) -> str | None:
    """The variable that a column's title spells. `ions` says what a bare Na, K or Cl is.

    >>> recognise("PM2.5"), recognise("SO42-"), recognise("NO2-"), recognise("Co"), recognise("CO")
    ('pm25', 'so4', 'nitrite', 'Co', 'co')
    >>> recognise("Daily Mean PM2.5 Concentration"), recognise("Fe 26"), recognise("Fe 57")
    ('pm25', 'Fe', None)
    """
    spelling = _SIZE_CUT.sub(r"PM\1", spelling[:100])
    if name := spelt_plainly(spelling, ions):
        return name
    if match := _NUMBERED_ELEMENT.fullmatch(spelling):
        symbol = match[1].capitalize()
        return symbol if _SYMBOLS.get(int(match[2])) == symbol and lookup(symbol) else None
    for prefixed, names in _BY_SENSOR.items():
        if (match := prefixed(spelling)) and (name := recognise(match[1])) in names:
            return name
    if match := _BY_METHOD.fullmatch(spelling):
        # X-rays and a plasma see elements, not ions.
        found = lookup(recognise(match[1], not match[2]) or "")
        return found.name if found and "filter" in found.kinds else None
    spaced = re.sub(r"(?<=[a-z\d])(?=Mass|Conc)|(?<=[A-Z\d])(?=[Mm]ean|[Aa]vg)", " ", spelling)
    bare = _PADDING.sub(" ", re.sub("(?i)</?su[bp]>", "", spaced))
    bare = re.sub(r"^\((.*)\)$", r"\1", re.sub(r"\(\s*\)", "", bare).strip(" _-,."))
    # P_Avg is a pressure or a power more often than phosphorus.
    if bare != spelling and (len(bare) > 1 or bare == "T"):
        return recognise(bare, ions)
    if match := re.fullmatch(r"(.+?) *\((.+)\)", spelling):
        name = recognise(match[1], ions)
        return name if name == recognise(match[2], ions) else None
    return None


@lru_cache(maxsize=16384)
def spelt_plainly(spelling: str, ions: bool = True) -> str | None:
    """The variable of a title that holds its name, and at most its phase."""
    if ions and spelling.capitalize() in _AS_IONS:
        return _AS_IONS[spelling.capitalize()]
    if lookup(spelling):
        return spelling
    if name := _BY_SPELLING.get(_key(spelling)):
        return name
    if match := _PHASE_FIRST.fullmatch(spelling):
        spelling = f"{match[2]} {'gas' if match[1] else 'aerosol'}"
    if match := _IN_PHASE.fullmatch(spelling[:100]):
        base = lookup(recognise(match[1] or match[3]) or "")
        fits = base and (base.molar_mass if match[2] else base.name in _PARTICULATE)
        return base.name if base and fits else None
    match = _SPELT_MEMBER.fullmatch(spelling.lower())
    if not match or not (family := _FAMILY_BY_SPELLING.get(_key(match[1]))):
        return None
    number = float(match[2].replace(",", "."))
    # BC1 to BC7 are channels, and M1 is no ion.
    smallest = (
        200 if family in ("bc", "babs", "bscat", "bback") else 1 if family == "dndlogdp" else 10
    )
    return member(family, number) if number >= smallest else None


def is_element(name: str) -> bool:
    """Whether a title is the symbol of an element that cannot also mean something else."""
    return name.capitalize() in _ELEMENTS.keys() - _AS_IONS.keys() - {"Co", "P", "Br", "V"}
