"""Observations as the input of multi-time PMF, and its optics as columns."""

from collections.abc import Sequence

import numpy as np

from ....connectors import catalogue
from ....connectors.data.observations import Floats, Observations
from ....models.multitime import SampleSet
from ....models.multitime.optics import Estimate, Optics

# Families that repeat what another variable holds, and quantities derived from a sample.
_REPEATS = ("org", "bc")
_DERIVED = {"tc", *catalogue.DERIVED}


def feed_of(name: str, data: Observations, wanted: Sequence[str]) -> SampleSet:
    """The valid values of particle species and absorption, or of all variables if `wanted`."""
    data = data.masked()
    data = data if wanted else data.select(_species(data.variables))
    return SampleSet(name, data.start, data.end, data.variables, data.values, data.errors)


def optics_estimates(optics: Optics) -> dict[str, Estimate]:
    """`aae`, then `mac_<nm>`, `share_<nm>` and `babs_<nm>`: one value for each source or sum."""
    columns = {"aae": optics.aae}
    for family, table in {"mac": optics.mac, "share": optics.share, "babs": optics.babs}.items():
        for channel, nm in enumerate(optics.wavelengths):
            parts = (part[:, channel] for part in (table.value, table.q25, table.q75))
            columns[catalogue.member(family, nm)] = Estimate(*parts)
    return columns


def optics_columns(optics: Optics) -> dict[str, Floats]:
    """Each estimate, then the quartiles as `<name>_q25` and `<name>_q75`."""
    estimates = optics_estimates(optics)
    columns = {name: estimate.value for name, estimate in estimates.items()}
    for name, estimate in estimates.items():
        columns |= {f"{name}_q25": estimate.q25, f"{name}_q75": estimate.q75}
    return {name: np.asarray(column) for name, column in columns.items()}


def _species(names: Sequence[str]) -> list[str]:
    left_out = _DERIVED | {name for family in _REPEATS for name in catalogue.members(family, names)}
    if "ec" in names:
        left_out |= {name for pair in catalogue.CARBON_PAIRS for name in pair}
    return [name for name in names if name not in left_out and _is_particulate(name)]


def _is_particulate(name: str) -> bool:
    """What the catalogue does not know, such as levoglucosan, is taken for a species."""
    known = catalogue.lookup(name)
    if known is None:
        return True
    by_mass = known.molar_mass is None and known.unit in (catalogue.MASS, catalogue.EXTINCTION)
    return by_mass and not catalogue.is_housekeeping(name)
