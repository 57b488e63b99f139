"""Which of a table's variables are masses or extinctions that sources add up to."""

import re

import numpy as np

from ....connectors import catalogue
from ....connectors.data.observations import Observations
from ....models.multitime.treatment import MASS_NAMES
from ....models.settings.multitime import MultitimeSettings

# Families that repeat what another variable holds, and quantities derived from a sample.
_REPEATS = ("org", "bc")
_DERIVED = {"tc", *catalogue.DERIVED}
_NO_SPECIES = re.compile(
    r"(?<![a-z])(ph|vis(ibility)?|ratio|fraction|frac|percent|pct|index|aqi|status|flags?|id|other"
    r"|nor|sor|ssa|[as]ae|m[aes]e|mac|kappa|density|a?lwc|pblh?|mlh|height|volume|number|surface"
    r"|diameter|conductivity|radiation|ppbv?|ppmv?)(?![a-z])"
    r"|%|^(o|e|po|so|wso)c[_ /]*(to[_ ])?[oe]c$|^[a-z]\w*/(?![cdm]*m[3³]?\b)"
)
"""Words in a title that rule a species out, and a ratio such as OC/EC or PM1/PM25."""
_ORGANIC_TRACER = re.compile(
    r"levo|mannosan|galactosan|(arab|mann|erythr|thre)itol|tetrol|glucose|sterol|hopane|sterane"
    r"|pah|pyrene|anthene|anthracene|perylene|chrysene|coronene|retene|picene|alkane|acid"
    r"|oxalate|formate|acetate|malonate|succinate|glutarate|sul(f|ph)onate|^(msa|wsoc|hulis)"
    r"|^[oe]c[1-4]$"
)


def species_of(data: Observations, settings: MultitimeSettings) -> list[str]:
    """Particle species, absorption and one total mass.

    What the catalogue does not know is a species if the settings name it, or else if nothing in
    its title rules that out. Beside gases or weather, as in a station's whole table, it must also
    state errors or be a usual organic tracer.
    """
    names = data.variables
    left_out = _DERIVED | {name for family in _REPEATS for name in catalogue.members(family, names)}
    left_out |= {name for name in names if name.startswith("organic_carbon_OC") and "oc" in names}
    if "ec" in names:
        left_out |= {name for pair in catalogue.CARBON_PAIRS for name in pair}
    masses = [name for name in MASS_NAMES if name in names]
    left_out |= {"pm4", "tsp", *masses} - set(() if settings.mass else masses[:1])
    known = {name: catalogue.lookup(name) for name in names}
    mixed = any(each and {"gases", "weather"} >= set(each.kinds) for each in known.values())
    stated = dict(zip(names, np.isfinite(data.errors).sum(axis=0), strict=True))
    named = _named(settings)

    def counts(name: str) -> bool:
        if name.lower() in named:
            return True
        if name in left_out:
            return False
        if variable := known[name]:
            by_mass = variable.unit in (catalogue.MASS, catalogue.EXTINCTION)
            return by_mass and variable.molar_mass is None and not catalogue.is_housekeeping(name)
        vouched = not mixed or stated[name] or _ORGANIC_TRACER.search(name.lower())
        return bool(vouched) and not _NO_SPECIES.search(name.lower())

    return [name for name in names if counts(name)]


def _named(settings: MultitimeSettings) -> set[str]:
    names = [settings.mass, settings.ec, *settings.keep, *(p.variable for p in settings.pulls)]
    names += [name for tracers in settings.sources.values() for name in tracers]
    names += [name for ratio in settings.ratios for name in (ratio.numerator, ratio.denominator)]
    return {name.lower() for name in names if name}
