"""Observations as the input of multi-time PMF, and its optics as columns."""

from collections.abc import Iterable
from functools import partial
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from ....connectors import catalogue
from ....connectors.data.observations import Floats, Observations
from ....models.multitime import SampleSet
from ....models.multitime.optics import Estimate, Optics
from ....models.settings.multitime import MultitimeSettings
from ...qc.spellings import own_name, own_names
from .species import species_of

S = TypeVar("S", bound=MultitimeSettings)


def with_own_names(settings: S, feeds: Iterable[Observations]) -> S:
    """With each variable spelt as the feeds have it."""
    names = tuple(dict.fromkeys(name for data in feeds for name in data.variables))
    one, many = partial(own_name, names), partial(own_names, names)

    def of_a_feed(key: str) -> str:
        cuts = [0, *(n + 1 for n, sign in enumerate(key) if sign == ".")]
        return next((key[:n] + one(key[n:]) for n in cuts if one(key[n:]) in names), key)

    return replace(
        settings,
        sources={source: many(tracers) for source, tracers in settings.sources.items()},
        variables=many(settings.variables),
        keep=many(settings.keep),
        detection_limits={of_a_feed(key): low for key, low in settings.detection_limits.items()},
        mass=settings.mass and one(settings.mass),
        ec=settings.ec and one(settings.ec),
        ratios=tuple(
            replace(ratio, numerator=one(ratio.numerator), denominator=one(ratio.denominator))
            for ratio in settings.ratios
        ),
        pulls=tuple(replace(pull, variable=one(pull.variable)) for pull in settings.pulls),
    )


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
