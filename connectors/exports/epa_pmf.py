"""The pair of files that EPA PMF reads: concentrations and their uncertainties."""

import logging
from pathlib import Path

import numpy as np

from ..catalogue import DERIVED, describe
from ..data.observations import Floats, Observations
from .openair import plain_times
from .tables import write_table

log = logging.getLogger(__name__)

MISSING = -999.0
"""EPA PMF's default missing-value indicator. It accepts no empty cell."""
ERROR_FRACTION = 0.1


def write_epa_pmf(data: Observations, path: Path) -> tuple[Path, Path]:
    """Write `NAME_con.csv` and `NAME_unc.csv` for a path `NAME.csv`, or the pair into a folder."""
    data = _species(data.masked())
    typical = np.nanmedian(np.where(data.values != 0, np.abs(data.values), np.nan), axis=0)
    missing = np.isnan(data.values)
    if missing.any():
        log.warning("%d missing values are written as -999: tell EPA PMF so", missing.sum())
    concentrations = np.where(missing, MISSING, data.values)
    uncertainties = np.where(missing, 4 * typical, _errors(data, typical))
    if path.suffix.lower() == ".csv" and not path.is_dir():
        pair = path.with_stem(f"{path.stem}_con"), path.with_stem(f"{path.stem}_unc")
    else:
        path.mkdir(parents=True, exist_ok=True)
        pair = path / "concentrations.csv", path / "uncertainties.csv"
    dates = {"Date (UTC)": plain_times(data.start)}
    for target, cells in zip(pair, (concentrations, uncertainties), strict=True):
        write_table(dates | dict(zip(data.variables, cells.T, strict=True)), target)
    return pair


def _species(data: Observations) -> Observations:
    """What sources add up to: no weather, status or ratio, and nothing without a signal."""
    names = (data.variables[j] for j in np.flatnonzero((np.abs(data.values) > 0).any(axis=0)))
    data = data.select(name for name in names if _is_species(name))
    if not data.variables:
        raise ValueError("there is no valid concentration to write for EPA PMF")
    return data.take(np.flatnonzero(~np.isnan(data.values).all(axis=1)))


def _is_species(name: str) -> bool:
    variable = describe(name)
    if variable is None:
        return True
    return variable.name not in DERIVED and "weather" not in variable.kinds and variable.unit != "1"


def _errors(data: Observations, typical: Floats) -> Floats:
    """Stated errors, or else 10 % of the value and of the species' median, in quadrature."""
    unstated = ~(data.errors > 0) & ~np.isnan(data.values)
    if unstated.any():
        log.warning("%d values state no positive error: theirs is estimated", unstated.sum())
    return np.where(unstated, ERROR_FRACTION * np.hypot(data.values, typical), data.errors)
