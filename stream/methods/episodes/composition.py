"""What a city's supersites measured during each episode, against the rest of its season."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....connectors.data.observations import Floats, Observations, Times
from ....connectors.data.results import Results
from ....connectors.data.times import DAY, Span
from ....models.episodes.statistics import episode_means, mass_increment_ratios, outside, soc_share
from ....models.seasons import season_spans
from ...engine.context import Context
from ..rcmb.tables import OA_SOURCES
from ..soc.tables import CARBON

_CENTURIES = 300 * 365 * DAY
"""Stands for the open end of a dated season, and is still a date."""
GAS_FEED, GASES = "gases", ("o3", "no2", "nox")
SPECIES = ("org", "so4", "no3", "nh4", "chl", "na", "k", "mg", "ca")


def supersites(ctx: Context) -> list[str]:
    """The declared ones, and each station of the city that has carbon, OA sources or ions."""
    found = ctx.owners_of(CARBON) | ctx.owners_of(OA_SOURCES)
    found |= {name for name in ctx.city.stations if _ion_feeds(ctx, name)}
    return sorted(found.intersection(ctx.city.stations).union(ctx.city.supersites))


def measures_ions(ctx: Context, site: str, instrument: str) -> bool:
    declared = ctx.config.station(site).instruments.get(instrument)
    return ((declared and declared.kind) or instrument) in ("marga", "acsm")


def whole_seasons(ctx: Context, sites: list[str], start: int, end: int) -> Span:
    """Widen a span to the seasons of each of these sites."""
    spans = [_seasons(ctx, site, np.array([start, end - 1])) for site in sites]
    low, high = min(int(low[0]) for low, _ in spans), max(int(high[1]) for _, high in spans)
    return max(low, -_CENTURIES), min(high, _CENTURIES)


def with_composition(ctx: Context, episodes: Results, site: str, others: Results) -> Results:
    """Add `<site>.<variable>`, its increment ratio `<site>.<variable>_mir`, and the SOC share.

    `others` holds every episode that reaches into the seasons of `episodes`.
    """
    starts, ends = episodes.data.start, episodes.data.end
    seasons = _seasons(ctx, site, starts)
    means: dict[str, Floats] = {}
    for data in _series(ctx, site, int(seasons[0][0]), int(max(seasons[1][-1], ends[-1]))):
        step = int(data.end[0] - data.start[0])
        quiet = outside(data.start, others.data.start, others.data.end, step)
        for name, values in zip(data.variables, data.values.T, strict=True):
            means[name] = mean = episode_means(data.start, values, starts, ends, step)
            means[f"{name}_mir"] = mass_increment_ratios(mean, data.start, values, quiet, seasons)
    if "soc" in means:
        means["soc_share"] = soc_share(means)
    named = {f"{site}.{name}": mean for name, mean in means.items() if not np.isnan(mean).all()}
    wide = episodes.select([*episodes.data.variables, *named])
    for column, mean in enumerate(named.values(), len(episodes.data.variables)):
        wide.data.values[:, column] = mean
    coverage = np.where(np.isnan(wide.data.values), 0.0, episodes.coverage[:, :1])
    return replace(wide, coverage=coverage)


def _seasons(ctx: Context, site: str, times: Times) -> tuple[Times, Times]:
    station = ctx.config.station(site)
    return season_spans(times, station.soc.seasons, station.timezone or "UTC")


def _series(ctx: Context, site: str, start: int, end: int) -> Iterator[Observations]:
    sources = ctx.read(OA_SOURCES, start, end, owner=site).data
    parts = (
        ctx.aligned(ctx.city.feed, start, end, site).data.select(["pm25"]),
        ctx.aligned(GAS_FEED, start, end, site).data.select(GASES),
        ctx.read(CARBON, start, end, owner=site).data.select(["poc", "soc"]),
        sources.select(name for name in sources.variables if name != "residual"),
    )
    yield from filter(len, parts)
    # Two instruments may measure one ion, so these carry their feed's name.
    for feed in _ion_feeds(ctx, site):
        if len(ions := ctx.aligned(feed, start, end, site).data.select(SPECIES)):
            yield replace(ions, variables=tuple(f"{name}@{feed}" for name in SPECIES))


def _ion_feeds(ctx: Context, site: str) -> list[str]:
    return sorted(name for name in ctx.feeds(site) if measures_ions(ctx, site, name))
