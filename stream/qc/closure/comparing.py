"""A station's hourly feeds side by side, on the same hours and the same volume of air."""

from dataclasses import dataclass

import numpy as np

from ....connectors.data.observations import Floats, Times
from ....models.arrays import at_times
from ....models.checks.closure import PAIRS
from ....models.instruments.air_volume import STANDARD_PRESSURE, ambient_per_standard
from ....models.instruments.collection_efficiency import SPECIES
from ....models.instruments.ion_balance import ANIONS, CATIONS
from ...engine.context import Context
from ..volumes import feed_volume
from .config import ClosureConfig

_VARIABLES = {
    "acsm": (*SPECIES, "ce"),
    "smps": ("volume",),
    "marga": (*ANIONS, *CATIONS),
    "ocec": ("oc", "ec"),
    "photometer": ("bc_880",),
    "pm": ("pm25",),
}
_SCALE_HEIGHT = 8400.0


@dataclass(frozen=True)
class Hours:
    start: Times
    feeds: dict[str, dict[str, Floats]]
    """Variables by role."""
    coverage: dict[str, Floats]


def feed_names(settings: ClosureConfig) -> dict[str, str]:
    """The instrument that plays each role."""
    return {
        "acsm": settings.acsm_feed,
        "smps": settings.smps_feed,
        "marga": settings.ion_feed,
        "ocec": settings.carbon_feed,
        "photometer": settings.black_carbon_feed,
        "pm": settings.pm_feed,
    }


def reporting(ctx: Context) -> dict[str, str]:
    """The roles whose instrument has sent anything."""
    feeds = ctx.feeds()
    return {role: name for role, name in feed_names(ctx.station.closure).items() if name in feeds}


def volumes(ctx: Context) -> dict[str, float | None]:
    """By role, the °C of a standard volume. None is ambient, declared or assumed."""
    return {
        role: ctx.station.instrument(name).reference_temperature
        if feed_volume(ctx.config, ctx.owner, name) == "standard"
        else None
        for role, name in reporting(ctx).items()
    }


def comparable(ctx: Context) -> bool:
    """Whether the station has both instruments of any pair."""
    roles = reporting(ctx).keys() if ctx.station.closure.enabled else set()
    return any(roles >= set(pair.roles) for pair in PAIRS.values())


def needed_feeds(ctx: Context) -> list[str]:
    weather = ctx.station.closure.weather_feed
    converted = len(set(volumes(ctx).values())) > 1 and ctx.feed(weather)
    return [*reporting(ctx).values(), *([weather] if converted else [])]


def read_hours(ctx: Context, start: int, end: int) -> Hours:
    """Where the feeds' volumes differ, all are brought to ambient by the hour's weather."""
    rows = {role: ctx.aligned(name, start, end) for role, name in reporting(ctx).items()}
    hours = np.unique(
        np.concatenate([np.empty(0, np.int64), *(r.data.start for r in rows.values())])
    )
    factors = _to_common_volume(ctx, hours, start, end)
    feeds, coverage = {}, {}
    for role, own in rows.items():
        names = [name for name in _VARIABLES[role] if name in own.data.variables]
        feeds[role] = {
            name: at_times(hours, own.data.start, own.data.value(name))
            * (1 if name == "ce" else factors[role])
            for name in names
        }
        own = own.select(names)
        least = np.where(np.isnan(own.data.values), 1, own.coverage).min(axis=1, initial=1)
        coverage[role] = at_times(hours, own.data.start, least)
    return Hours(hours, feeds, coverage)


def volume_note(ctx: Context) -> tuple[bool, str]:
    """Whether the feeds' volumes can be reconciled, and what a reader should know of them."""
    names, standard = reporting(ctx), volumes(ctx)
    weather = ctx.feed(ctx.station.closure.weather_feed)
    has_temperature = weather is not None and "temp" in ctx.variables(weather.instrument)
    if len(set(standard.values())) > 1 and not has_temperature:
        waiting = ", ".join(names[role] for role in names if standard[role] is not None)
        needs = f"needs temp from feed {ctx.station.closure.weather_feed}"
        return False, f"{needs} to compare {waiting}, at standard volume, with the others"
    unstated = [name for name in names.values() if not feed_volume(ctx.config, ctx.owner, name)]
    note = f"no `volume` declared, so taken as ambient: {', '.join(unstated)}"
    return True, note if unstated else ""


def _to_common_volume(
    ctx: Context, hours: Times, start: int, end: int
) -> dict[str, Floats | float]:
    standard = volumes(ctx)
    if len(set(standard.values())) <= 1:
        return dict.fromkeys(standard, 1.0)
    weather = ctx.aligned(ctx.station.closure.weather_feed, start, end).data
    temperature, pressure = (
        at_times(hours, weather.start, weather.value(n)) for n in ("temp", "pressure")
    )
    usual = STANDARD_PRESSURE * np.exp(-(ctx.station.altitude or 0) / _SCALE_HEIGHT)
    pressure = np.where(np.isnan(pressure), usual, pressure)
    return {
        role: 1.0 if celsius is None else ambient_per_standard(temperature, pressure, celsius)
        for role, celsius in standard.items()
    }
