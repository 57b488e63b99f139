"""The tables of multi-time PMF."""

from ....connectors.catalogue import EXTINCTION, MASS
from ...engine.columns import ONE, Chart, Column
from ...engine.sources import Table

STACK = Chart("Sources by multi-time PMF", "Mass", ("{source}",), "shares")
EXPONENTS = Chart("Ångström exponent by window", "Ångström exponent", ("{source}_aae",))
_ESTIMATES = {"": "", "_q25": ", lower quartile", "_q75": ", upper quartile"}

SOURCES = Table(
    "multitime_sources",
    "multi-time sources",
    (Column("{source}", MASS, "{source}", "source"),),
    (STACK,),
    section="multitime",
)
OPTICS = Table(
    "multitime_optics",
    "absorption by source",
    (
        Column("fossil_exponent", ONE, "Fossil exponent for the aethalometer model"),
        Column("biomass_exponent", ONE, "Biomass exponent for the aethalometer model"),
        Column(
            "aethalometer_biomass_share_{nm}",
            ONE,
            "Biomass share of absorption at {nm} nm, by the aethalometer model",
            "diagnostic",
        ),
        *(
            Column(name + suffix, unit, label + words)
            for name, unit, label in (
                ("{source}_aae", ONE, "Ångström exponent of {source}"),
                ("{source}_mac_{nm}", "m²/g", "MAC of {source} at {nm} nm"),
            )
            for suffix, words in _ESTIMATES.items()
        ),
        Column("{source}_share_{nm}", ONE, "Share of {source} in absorption at {nm} nm"),
        Column("{source}_babs_{nm}", EXTINCTION, "Absorption by {source} at {nm} nm"),
    ),
    (EXPONENTS,),
    section="multitime",
    episodic=True,
)
