"""From the unit that a file states to the catalogue's."""

import re
import unicodedata
from functools import lru_cache

from ....catalogue import Variable

FAHRENHEIT, KNOT = (5 / 9, -160 / 9), 1852 / 3600
"""The scale and offset to °C, and the scale to m/s."""
MOLAR_VOLUME = 24.055
"""L/mol at 20 °C and 1013.25 hPa, the reference of European and Hong Kong gas data."""

_SPELLINGS = [
    ("mass", "ug/m3 ugm3 ug-m3 microg/m3 mcg/m3 ug/mg3", 1.0),
    ("mass", "ng/m3 ngm3 ng-m3", 1e-3),
    ("mass", "mg/m3 mgm3 mg-m3", 1e3),
    ("mass", "10ug/m3", 10.0),
    ("ratio", "ppb ppbv nmol/mol partsperbillion", 1.0),
    ("ratio", "ppm ppmv umol/mol partspermillion", 1e3),
    ("ratio", "pphm", 10.0),
    ("ratio", "ppt pptv pmol/mol", 1e-3),
    ("number", "/cm3 cm3 /cc particles/cm3 p/cm3 pt/cm3 pt/cc p/cc", 1.0),
    ("number", "/l particle/l particles/l", 1e-3),
    ("flow", "l/min lpm slpm", 1.0),
    ("flow", "ml/min mlpm ccm cm3/min sccm", 1e-3),
    ("flow", "l/h", 1 / 60),
    ("number", "/m3", 1e-6),
    ("extinction", "/mm", 1.0),
    ("extinction", "/km", 1e3),
    ("extinction", "/m", 1e6),
    (
        "temperature",
        "c 'c degc cdeg oc celsius degreec degreesc degreescelsius degreescentigrade",
        1.0,
    ),
    ("temperature", "k kelvin degk", 1.0, -273.15),
    ("temperature", "f degf fahrenheit degreesfahrenheit", *FAHRENHEIT),
    ("share", "% percent pct %rh percentrelativehumidity", 1.0),
    ("speed", "m/s ms mps m/sec meters/second metres/second", 1.0),
    ("speed", "km/h km/hr kmh kph", 1 / 3.6),
    ("speed", "knots knot kt kn", KNOT),
    ("speed", "mph miles/hour", 0.44704),
    ("angle", "deg degs degree degrees degreescompass grados", 1.0),
    ("pressure", "hpa mbar mb millibars", 1.0),
    ("pressure", "pa", 0.01),
    ("pressure", "kpa", 10.0),
    ("pressure", "atm", 1013.25),
    ("pressure", "mmhg torr", 1.333224),
    ("pressure", "inhg inchhg inchesofmercury inchesmercury", 33.8639),
    ("pressure", "psi psia", 68.9476),
    ("depth", "mm millimeters", 1.0),
    ("depth", "inch inches", 25.4),
    ("rate", "/s cps hz", 1.0),
    ("none", "1 none unitless nounit", 1.0),
]
_UNITS = {
    spelling: (dimension, scale, offset[0] if offset else 0.0)
    for dimension, spellings, scale, *offset in _SPELLINGS
    for spelling in spellings.split()
}
_WORDS = {
    "micrograms": "ug", "nanograms": "ng", "milligrams": "mg", "cubic meter": "m3", "litre": "l",
    "liter": "l", "cubic metre": "m3", " per ": "/", "_per_": "/", "parts/": "partsper",
}  # fmt: skip
_ELEMENT_MASS = {"s": 32.06, "n": 14.007, "cl": 35.453}
_HOLDERS = {
    "cl": {"chl": 35.453, "hcl": 36.461},
    "s": {"so4": 96.06, "so2": 64.066, "so2_mass": 64.066},
    "n": {
        "no3": 62.004, "nh4": 18.039, "nitrite": 46.005, "nh3": 17.031, "hno3": 63.013,
        "hono": 47.013, "no": 30.006, "no2": 46.006, "nox": 46.006,
    },
}  # fmt: skip


@lru_cache(maxsize=1024)
def _parse(unit: str) -> tuple[str, str]:
    """A unit's plain spelling, and the element that it counts, as in µg S/m³."""
    text = unicodedata.normalize("NFKC", unit).lower().replace("μ", "u").replace("−", "-")
    # What is left of µg/m³ after a wrong encoding.
    text = re.sub(r"^(?:î1⁄4|[?\ufffd]+|ï¿1⁄2)g", "ug", re.sub("[â¬]", "", text))
    # Networks add the method or the reference: ugm-3 (TEOM FDMS), ug m-3 as NO2.
    text = re.sub(r"(?<=.{3})\(.*\)$| (as no2|eq\. no2|lc|sc|stp|std)$", "", text)
    for word, sign in _WORDS.items():
        text = text.replace(word, sign)
    text = re.sub(r"[\s^*·_]|(?<=[a-z])\.(?=[a-z])", "", text.replace("°", "deg"))
    text = re.sub(r"(cm|km|mm|m|s|h)-([13])$", lambda m: f"/{m[1]}{m[2].strip('1')}", text)
    text = re.sub(r"^[1#]/", "/", re.sub("/[ns]m3$", "/m3", text))
    match = re.fullmatch(r"([unm]g)-?(s|n|cl|c)(/m3)", text)
    return (match[1] + match[3], match[2]) if match else (text, "")


def is_unit(text: str) -> bool:
    # Beside a sensor's mass, `atm` names its calibration.
    return _parse(text)[0] in _UNITS and text.lower() != "atm"


def meaning(unit: str) -> object:
    """What all spellings of one unit share, or None if the text states no unit."""
    spelling, element = _parse(unit.strip("-"))
    known = _UNITS.get(spelling, (spelling,))
    return None if known[0] in ("", "none") else (*known, element)


def is_concentration(text: str) -> bool:
    return _UNITS.get(_parse(text)[0], ("",))[0] in ("mass", "ratio")


def conversion(variable: Variable, unit: str, element: str = "") -> tuple[float, float] | None:
    """Scale and offset from `unit` to the variable's own, or None if there is no such thing.

    >>> from supersite.connectors.catalogue import VARIABLES
    >>> round(conversion(VARIABLES["so4"], "µg S m-3")[0], 3)
    2.996
    """
    spelling, counted = _parse(unit)
    if spelling not in _UNITS:
        return None
    dimension, scale, offset = _UNITS[spelling]
    wanted, own_scale, _ = _UNITS[_parse(variable.unit)[0]]
    element = element or counted
    if element in _HOLDERS and dimension == "mass":
        if variable.name not in _HOLDERS[element]:
            return None
        scale *= _HOLDERS[element][variable.name] / _ELEMENT_MASS[element]
    if {dimension, wanted} == {"mass", "ratio"} and variable.molar_mass:
        per_ppb = variable.molar_mass / MOLAR_VOLUME
        scale = scale / per_ppb if dimension == "mass" else scale * per_ppb
    elif dimension != wanted:
        return None
    return scale / own_scale, offset
