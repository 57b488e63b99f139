"""Dated calibrations and the ACSM's collection efficiency, applied to values and errors."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...connectors.data.observations import Observations
from ...models.instruments.calibration import calibration_at
from ...models.instruments.collection_efficiency import SPECIES, collection_efficiency
from ...models.settings.checks import Calibration
from ..config.instrument import InstrumentConfig
from .derived_variables import Derived, append, by_name
from .spellings import matching

_ACSM_SIGNAL = re.compile(rf"({'|'.join(SPECIES)})(_[\d.]+)?")


def calibrated(data: Observations, calibrations: Sequence[Calibration]) -> Observations:
    """Each sample takes the calibration in force at its start."""
    if not calibrations or not data.variables:
        return data
    applies = np.array([matching(data.variables, each.variables) for each in calibrations])
    values, errors = data.values.copy(), data.errors.copy()
    for chosen in np.unique(applies[:, applies.any(axis=0)], axis=1).T:
        columns = (chosen == applies.T).all(axis=1)
        own = [each for each, taken in zip(calibrations, chosen, strict=True) if taken]
        slope, offset = calibration_at(data.start, own)
        values[:, columns] = values[:, columns] * slope[:, None] + offset[:, None]
        errors[:, columns] *= slope[:, None]
    return _without_stale_total(data, replace(data, values=values, errors=errors))


def with_efficiency(data: Observations, config: InstrumentConfig) -> Observations:
    """Divide an uncorrected ACSM's signals by its collection efficiency, and state it as `ce`.

    A sample that already states an efficiency below 1, or `ce_applied`, is not corrected twice.
    """
    method = config.collection_efficiency
    if config.kind != "acsm" or method == "applied":
        return data
    signals = [name for name in data.variables if _ACSM_SIGNAL.fullmatch(name)]
    if isinstance(method, str):
        species = by_name(data.select(SPECIES).masked(), SPECIES)
        efficiency = collection_efficiency(species, config.middlebrook)
    else:
        efficiency = np.full(len(data), method)
    corrected = (data.value("ce") < 1) | (data.value("ce_applied") == 1)
    divisor = np.where(
        np.outer(~corrected, np.isin(data.variables, signals)), efficiency[:, None], 1
    )
    values = data.values / divisor
    if "ce" in data.variables:
        values[~corrected, data.variables.index("ce")] = np.nan
    data = replace(data, values=values, errors=data.errors / divisor)
    return append(data, [Derived({"ce": np.where(corrected, np.nan, efficiency)}, signals)])


def _without_stale_total(before: Observations, after: Observations) -> Observations:
    """A scan's own total no longer holds once its bins alone are calibrated: it is summed anew."""
    if "n_total" in after.variables:
        changed = np.abs(after.values - before.values) > 0
        bins = matching(after.variables, ["dndlogdp_*"])
        total = after.variables.index("n_total")
        after.values[changed[:, bins].any(axis=1) & ~changed[:, total], total] = np.nan
    return after
