"""Observations as the input of multi-time PMF, and its optics as columns."""

import numpy as np

from ....connectors import catalogue
from ....connectors.data.observations import Floats, Observations
from ....models.multitime import SampleSet
from ....models.multitime.optics import Estimate, Optics
from ....models.settings.multitime import MultitimeSettings
from .species import species_of


def feed_of(name: str, data: Observations, settings: MultitimeSettings) -> SampleSet:
    """The valid values of particle species and absorption, or of all if `variables` chooses."""
    data = data.masked()
    data = data if settings.variables else data.select(species_of(data, settings))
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
