"""Values past which NILU's checker wants a flag."""

import logging

from ..data import flags
from ..data.observations import Observations
from ..formats.reading import listing
from .ebas_components import Component

log = logging.getLogger(__name__)

BELOW_LIMIT = 147
"""Under the detection limit, but measured, reported and valid."""
LOWEST_PERCENTILES = {15.87: -5.0, 84.13: -0.5}
"""NILU bounds only those of absorption."""
_SAY_BELOW_LIMIT = (780, 781)
_HIGHEST = {
    "aerosol_absorption_coefficient": 200, "organic_mass": 200, "elemental_carbon": 30,
    "organic_carbon": 320, "total_carbon": 320,
}  # fmt: skip
_ACCEPT_HIGH = (flags.OVERRIDE, 110, 111, 210, 211, 410, 559)


def is_bounded(known: Component, level: str) -> bool:
    """Whether this is an amount that the checker bounds: carbon always, the rest as means."""
    amount = known.unit.endswith(("m3", "/mol", "/Mm")) and known.matrix != "instrument"
    return amount and (level in ("1.5", "2") or known.unit == "ug C/m3")


def flagged_below(data: Observations, limit: float) -> Observations:
    judged = data.invalid | data.flagged(_SAY_BELOW_LIMIT)
    return data.with_flag(BELOW_LIMIT, (data.values < limit) & ~judged)


def warn_of_high_values(data: Observations, components: dict[str, Component]) -> None:
    """The flags that accept them say that someone has looked, so they are not ours to set."""
    open_ = ~data.invalid & ~data.flagged(_ACCEPT_HIGH)
    high = [
        f"{name} over {top}"
        for name, known in components.items()
        if (top := _HIGHEST.get(known.name))
        and (open_[:, data.variables.index(name)] & (data.value(name) > top)).any()
    ]
    if high:
        log.warning(
            "NILU's checker refuses %s: review these, and accept an episode with "
            "`supersite flag --code 110`",
            listing(high, 6),
        )
