"""From the volume of air that a feed reports at to the one that a template asks for."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...connectors.data.observations import Floats, Observations
from ...connectors.exports.ebas_header import volume_tags
from ...connectors.exports.origin import Origin
from ...models.instruments.air_volume import STANDARD_PRESSURE, ambient_per_standard

REFERENCE = ("reference_temp", "reference_pressure")
_MEASURED = (("sample_temp", "sample_pressure"), ("temp", "pressure"))
VARIABLES = (*REFERENCE, *_MEASURED[0], *_MEASURED[1])


def states_its_volume(data: Observations) -> bool:
    return not np.isnan(_density(data, REFERENCE)).all()


def without_reference(data: Observations, given: Observations) -> Observations:
    """Absorption that is `given` beside an AE33's samples is not at the AE33's conditions."""
    cells = np.outer(~np.isnan(given.values).all(axis=1), np.isin(data.variables, REFERENCE))
    return replace(data, values=np.where(cells, np.nan, data.values))


def raw_volume(data: Observations, origin: Origin) -> dict[str, str]:
    """The volume lines of level 0, where the samples tell more than the config."""
    if states_its_volume(data):
        known = ~np.isnan(_density(data, REFERENCE))
        pairs = data.select(REFERENCE).values[known]
        steady = (pairs == pairs[0]).all()
        return volume_tags(*pairs[0]) if steady else volume_tags("instrument internal")
    if origin.volume == "standard":
        return volume_tags(origin.standard_temperature)
    inside = not np.isnan(_density(data, _MEASURED[0])).all()
    return volume_tags("instrument internal" if inside else "ambient")


def volume_factors(
    data: Observations, origin: Origin, ambient: bool, weather: Callable[[], Observations]
) -> tuple[Floats, str]:
    """What each sample's concentrations are multiplied by, and that in words.

    The result is at ambient volume, or at 273.15 K and 1013.25 hPa. NaN where that is unknown.
    """
    density, sources = _density(data, REFERENCE), []
    unstated = np.isnan(density)
    goal = "ambient conditions" if ambient else "273.15 K and 1013.25 hPa"
    at_zero = origin.volume == "standard" and origin.standard_temperature == 0
    if unstated.all() and (origin.volume == "ambient" if ambient else at_zero):
        return np.ones(len(data)), f"The volume was at {goal} already"
    if not unstated.all():
        sources.append("the conditions that the instrument reports at")
    if unstated.any() and origin.volume == "standard":
        density[unstated] = ambient_per_standard(origin.standard_temperature, STANDARD_PRESSURE)
        sources.append(" and ".join(volume_tags(origin.standard_temperature).values()))
    elif unstated.any() and origin.volume == "ambient":
        actual, source = _actual(data, origin, weather)
        density[unstated] = actual[unstated]
        sources.append(source)
    wanted = 1.0
    if ambient:
        wanted, goal = _actual(data, origin, weather)
    return wanted / density, f"The volume is converted from {' or '.join(sources)} to {goal}"


def sampled_air(data: Observations, weather: Callable[[], Observations]) -> dict[str, Floats]:
    """`temp` and `pressure` as the instrument measured them, or else as the station did."""
    own = not np.isnan(_density(data, _MEASURED[0])).all()
    air = data.select(_MEASURED[0]) if own else with_weather(data, weather())
    return dict(zip(_MEASURED[1], air.values.T, strict=True))


def with_weather(data: Observations, hours: Observations) -> Observations:
    """The mean `temp` and `pressure` of the hours that each sample touches."""
    first = np.searchsorted(hours.end, data.start, "right")
    last = np.searchsorted(hours.start, data.end)
    means = {}
    for name in _MEASURED[1]:
        values = hours.masked().value(name)
        total, count = (np.append(0, np.nancumsum(part)) for part in (values, ~np.isnan(values)))
        with np.errstate(invalid="ignore"):
            means[name] = (total[last] - total[first]) / (count[last] - count[first])
    return Observations.of(data.start, data.end, means)


def _actual(
    data: Observations, origin: Origin, weather: Callable[[], Observations]
) -> tuple[Floats, str]:
    """The density of the air as it was sampled, from one source: a mix would put in steps."""
    for names in _MEASURED:
        if not np.isnan(density := _density(data, names)).all():
            return density, "each sample's measured temperature and pressure"
    celsius, pressure = origin.ebas.sample_temperature, origin.ebas.sample_pressure
    if celsius is not None and pressure is not None:
        density = np.full(len(data), ambient_per_standard(celsius, pressure))
        return density, "a fixed " + " and ".join(volume_tags(celsius, pressure).values())
    density = _density(with_weather(data, weather()), _MEASURED[1])
    return density, "the station's hourly air temperature and pressure"


def _density(data: Observations, names: tuple[str, str]) -> Floats:
    """As a share of that at standard conditions. An absent sensor reads zero, which is no air."""
    celsius, pressure = data.select(names).masked().values.T
    sound = (pressure > 300) & (pressure < 1200) & (np.abs(celsius) < 100)
    return np.asarray(ambient_per_standard(np.where(sound, celsius, np.nan), pressure))
