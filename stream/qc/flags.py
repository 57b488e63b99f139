"""The range, spike and stuck-value checks, as EBAS flags on a feed's samples."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

import numpy as np

from ...connectors import catalogue
from ...connectors.data.instrument_status import ae33_invalid
from ...connectors.data.observations import Bools, Observations, Times
from ...models.checks.extremes import unsupported_extremes
from ...models.checks.spikes import find_spikes
from ...models.checks.stuck import stuck_values
from ...models.settings import HOUR
from ...models.settings.checks import CheckSettings
from .spellings import by_variable, matching

EXTREMELY_LOW, EXTREMELY_HIGH, ANOMALY = 457, 458, 660
INVALID_EXTREME, INVALID_ANOMALY = 459, 659
HUMID, FLOW_OFF_TARGET = 640, 664
_DRY_ENOUGH = 40
"""% RH, above which particles hold water that GAW and ACTRIS do not want measured."""
_FLOW_TOLERANCE = 0.1
_LEAST_AE33_FLOW = 1.5
"""L/min: its lowest setting, 2, less the 0.5 that its own status allows."""
_FLOWS = ("sample_flow", "sheath_flow", "spot1_flow", "spot2_flow")

_WEATHER = {
    "temp": (-95, 70), "dew_point": (-120, 70), "rh": (-1, 110), "ws": (-1, 120),
    "wd": (-180, 540), "pressure": (50, 1200), "rain": (-1, 2000),
}  # fmt: skip
# By unit: a floor far below any noise, and the level above which a value needs a neighbour.
_CONCENTRATIONS = {
    catalogue.MASS: (-90, 5000), "ppb": (-90, 5000), "ppm": (-90, 5000),
    catalogue.EXTINCTION: (-900, 50_000), catalogue.NUMBER: (-900, 1e8),
}  # fmt: skip
_Found = list[tuple[int, Bools]]
_ANY = (-np.inf, np.inf)
_SPECTRA = ("org_", "dndlogdp_")
_GROSS_SHARE = 0.02
"""Of the extreme level. Below it, twenty times clean air is still an everyday plume."""


def flag_ranges(data: Observations, settings: CheckSettings) -> Observations:
    """Invalidate what no atmosphere gives, or what the station's own ranges exclude."""
    low, high, _ = _limits(data.variables, settings)
    outside = (data.values < low) | (data.values > high)
    return _flag_housekeeping(data, outside, settings).with_flag(INVALID_EXTREME, outside)


def _flag_housekeeping(data: Observations, outside: Bools, settings: CheckSettings) -> Observations:
    """A humid sample is marked. One whose flow is off its range or set point is invalid."""
    if flows := [column for column, name in enumerate(data.variables) if name in _FLOWS]:
        target = data.value("flow_setpoint")
        off = np.abs(data.value("sample_flow") - target) > _FLOW_TOLERANCE * target
        if "sample_flow" not in by_variable(data.variables, settings.ranges):
            off |= _is_starved_ae33(data)
        data = data.with_flag(FLOW_OFF_TARGET, off | outside[:, flows].any(axis=1))
    humidity = np.fmax(data.value("sample_rh"), data.value("sheath_rh"))
    return data.with_flag(HUMID, humidity > _DRY_ENOUGH)


def _is_starved_ae33(data: Observations) -> Bools:
    """An AE33 states no set point. It alone has both a second spot and a `status_code`."""
    status = data.value("status_code")
    measuring = ~np.isnan(status + data.value("spot2_flow")) & ~ae33_invalid(status)
    return measuring & (data.value("sample_flow") < _LEAST_AE33_FLOW)


def flag_own_ranges(data: Observations, settings: CheckSettings) -> Observations:
    """The station's ranges alone. Derived variables have no others: they follow their inputs."""
    if not settings.ranges:
        return data
    low, high, _ = _limits(data.variables, settings)
    outside = ((data.values < low) | (data.values > high)) & matching(
        data.variables, list(settings.ranges)
    )
    return data.with_flag(INVALID_EXTREME, outside)


def flag_series(data: Observations, settings: CheckSettings, reach: Times) -> Observations:
    """Mark extremes, spikes and stuck values. Invalid samples are no one's neighbours."""
    watched = np.array([_is_watched(name) for name in data.variables], bool)
    if not watched.any():
        return data
    series = data.select(compress(data.variables, watched)).masked()
    found = _extreme_flags(series, settings, reach)
    if settings.spikes != "off":
        found += _spike_flags(series, settings, reach)
    if settings.stuck != "off":
        stuck = stuck_values(data.start, data.end, series.values, reach, settings.stuck_repeats)
        # What the catalogue lacks may be a setting of the instrument, which ought to rest.
        known = np.array([catalogue.describe(name) is not None for name in series.variables])
        found.append((ANOMALY if settings.stuck == "flag" else INVALID_ANOMALY, stuck & known))
    for code, cells in found:
        if cells.any():
            everywhere = np.zeros(data.values.shape, bool)
            everywhere[:, watched] = cells
            data = data.with_flag(code, everywhere)
    return data


def _extreme_flags(series: Observations, settings: CheckSettings, reach: Times) -> _Found:
    limits = _limits(series.variables, settings)[2]
    beyond = series.values > limits
    invalid = np.zeros_like(beyond)
    for column in np.flatnonzero(beyond.any(axis=0)):
        values = series.values[:, column]
        invalid[:, column] = unsupported_extremes(series.start, values, limits[column], reach)
    # With no neighbours in reach, as for a filter, an extreme cannot be judged.
    invalid &= (reach > 0)[:, None]
    return [(INVALID_EXTREME, invalid), (EXTREMELY_HIGH, beyond & ~invalid)]


def _spike_flags(series: Observations, settings: CheckSettings, reach: Times) -> _Found:
    spikes = find_spikes(series.start, series.values, reach, settings.spike_threshold)
    invalid = np.zeros_like(spikes.high)
    if settings.spikes == "invalidate":
        invalid = spikes.alone | spikes.low
    elif settings.spikes == "invalidate-gross" and spikes.gross.any():
        large = series.values > _GROSS_SHARE * _limits(series.variables, settings)[2]
        # A real plume can come and go within a sample of an hour.
        invalid = spikes.gross & large & (series.end - series.start < HOUR / 2)[:, None]
    return [
        (INVALID_EXTREME, invalid),
        (EXTREMELY_HIGH, spikes.high & ~invalid),
        (EXTREMELY_LOW, spikes.low & ~invalid),
    ]


def _limits(names: Sequence[str], settings: CheckSettings) -> np.ndarray:
    """Rows of the lowest, highest and extreme value."""
    own = by_variable(names, settings.ranges)
    rows = [(*own[name], np.inf) if name in own else _default_limits(name) for name in names]
    return np.array(rows).reshape(-1, 3).T


@lru_cache(maxsize=16384)
def _default_limits(name: str) -> tuple[float, float, float]:
    if name in ("sample_pressure", "reference_pressure"):
        # An absent sensor reads 0. A mass spectrometer's inlet may be at a few hPa.
        return 1e-9, np.inf, np.inf
    if name in _WEATHER:
        return (*_WEATHER[name], np.inf)
    # A PTR-MS's channels include its reagent ions, which dwarf any trace gas.
    unbounded = name.startswith("mz_") or catalogue.is_housekeeping(name)
    measured = None if unbounded else catalogue.lookup(name)
    unit = measured.unit if measured else ""
    low, extreme = _CONCENTRATIONS.get(unit, _ANY)
    return low, np.inf, extreme


@lru_cache(maxsize=16384)
def _is_watched(name: str) -> bool:
    """Not what jumps or rests by nature: a spectrum's channels, statuses, showers, a vane."""
    variable = catalogue.describe(name)
    is_number = variable is not None and (variable.unit == "1" or catalogue.is_housekeeping(name))
    return not (is_number or name.startswith(_SPECTRA) or name in ("rain", "wd"))
