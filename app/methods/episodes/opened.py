"""One episode, opened from the page's list: its stations, and what rose."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....connectors.catalogue import MASS
from ....connectors.data.observations import Floats, Observations
from ....connectors.data.results import Results
from ....connectors.data.times import HOUR
from ....models.episodes.statistics import episode_means, mass_increment_ratios, outside
from ....models.seasons import season_spans
from ....stream.engine.sources import ALIGNED
from ....stream.methods.episodes.tables import EPISODES
from ....stream.methods.soc.tables import CARBON
from ...report import charts
from ...report.document import Report
from ...report.site.measurements import IONS
from ...report.site.place_view import Place, PlaceView

Rise = tuple[str, float, str, float]
"""Label, mean in the episode, unit and increment ratio."""


def station_table(report: Report, city: PlaceView, episode: Results, pm25: Floats) -> None:
    """`pm25` is by station and hour of the episode."""
    settings, known = city.config.cities[city.place.name], np.ma.masked_invalid(pm25)
    took_part = episode.label("stations")[0].split()
    columns = {
        "Station": settings.stations,
        "Took part": [name in took_part for name in settings.stations],
        "Mean": known.mean(axis=1).filled(np.nan),
        "Peak": known.max(axis=1).filled(np.nan),
        "Hours above the threshold": (pm25 > settings.threshold).sum(axis=1),
        "Hours with data": known.count(axis=1),
    }
    report.section("Its stations").table(columns, f"PM2.5 in {MASS}.")


def what_rose(report: Report, city: PlaceView, episode: Results) -> None:
    for site in sorted(city.place.stations(city.config)):
        found = [*_stored(site, episode.data), *_ions(city, site, episode.data)]
        rises = sorted((rise for rise in found if rise[3] > 0), key=lambda rise: -rise[3])
        if not rises:
            continue
        names, means, units, ratios = zip(*rises, strict=True)
        chart = charts.bars(names, {"ratio": ratios}, y_label="Mass increment ratio", height=280)
        report.section(f"What rose at {site}").figure(chart).table(
            {"Variable": names, "Mean": means, "Unit": units, "Increment ratio": ratios},
            "The episode's mean over that of the same season's hours without one.",
        )


def label(variable: str) -> str:
    return (CARBON if variable in ("poc", "soc") else ALIGNED).label(variable)


def _stored(site: str, episode: Observations) -> Iterator[Rise]:
    for name in episode.variables:
        if name.startswith(f"{site}.") and name.endswith("_mir"):
            own = name.removesuffix("_mir")
            variable = own.removeprefix(f"{site}.")
            unit = ALIGNED.unit(variable) or EPISODES.unit(own)
            yield label(variable), episode.value(own)[0], unit, episode.value(name)[0]


def _ions(city: PlaceView, site: str, episode: Observations) -> Iterator[Rise]:
    """The table of episodes has none, so they are worked out here in the same way."""
    station = city.config.station(site)
    season = season_spans(episode.start, station.soc.seasons, station.timezone or "UTC")
    start, end = int(season[0][0]), int(max(season[1][0], episode.end[0]))
    shown = replace(city.since(start), place=Place(site), end=end)
    others = shown.overlapping(EPISODES, city.place.name).data
    for feed in shown.feeds("marga", "acsm"):
        data = shown.rows(ALIGNED, feed.instrument, IONS.columns).data
        quiet = outside(data.start, others.start, others.end, HOUR)
        for name, values in zip(data.variables, data.values.T, strict=True):
            mean = episode_means(data.start, values, episode.start, episode.end, HOUR)
            ratio = mass_increment_ratios(mean, data.start, values, quiet, season)
            yield f"{label(name)} ({feed.instrument})", mean[0], ALIGNED.unit(name), ratio[0]
