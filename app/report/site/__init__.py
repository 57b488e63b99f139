"""A station or city as sections: the views of the live page, and `supersite report`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...methods.episodes import views as episodes
from ...methods.kinetics import views as chamber
from ...methods.multitime import views as optics
from ..document import Report
from . import health, measurements, patterns, sources
from .place_view import Place, PlaceView, places

__all__ = ["Place", "PlaceView", "View", "add_everything", "places", "views"]

Section = Callable[[Report, PlaceView], None]


@dataclass(frozen=True)
class View:
    title: str
    sections: Sequence[Section]
    needs: Sequence[str] = ()
    """It is offered where there is any of these kinds of feed or tables."""

    def add(self, report: Report, shown: PlaceView) -> None:
        for section in self.sections:
            section(report, shown)


_NOW = (episodes.banner, health.newest_values, health.badges)
_HEALTH = View("Health", (health.feed_table, health.model_table, health.events, health.closure))
_EPISODES = View("Episodes", (episodes.episode_list, episodes.increments), ["city"])
_STATION = {
    "overview": View("Overview", (
        *_NOW, sources.oa_stack, sources.carbon, measurements.size_distribution,
        measurements.particle_mass, chamber.aging, episodes.episode_list,
    )),
    "sources": View("OA sources", (sources.oa_stack, sources.oa_details), ["oa_sources"]),
    "carbon": View("Carbon", (sources.carbon, sources.carbon_details), ["ocec", "carbon"]),
    "composition": View("Composition", (measurements.composition,), ["acsm", "marga", "filter"]),
    "size": View("Size", (measurements.size_distribution, measurements.size_modes), ["smps"]),
    "optics": View(
        "Optics", (optics.multitime_sources, optics.source_optics, measurements.absorption),
        ["photometer", "multitime_sources"],
    ),
    "oom": View("OOM", (sources.oom,), ["oom"]),
    "aging": View("Aging", (chamber.aging,), ["aging"]),
    "air": View("Gases and weather", (measurements.gases_and_weather,), ["gases", "weather"]),
    "episodes": _EPISODES,
    "health": _HEALTH,
}  # fmt: skip
_CITY = {
    "overview": View("Overview", (
        episodes.banner, episodes.city_figures, health.badges, episodes.network,
        episodes.episode_list,
    )),
    "episodes": _EPISODES,
    "health": _HEALTH,
}  # fmt: skip


def views(shown: PlaceView) -> dict[str, View]:
    """The views that a place has anything for."""
    if shown.place.is_city:
        return _CITY
    has = {table for table, *_ in shown.run.keys(owner=shown.place.name)}
    has |= {shown.kind(feed.instrument) for feed in shown.feeds()}
    has |= {"city"} if episodes.cities(shown) else set()
    return {key: view for key, view in _STATION.items() if not view.needs or has & {*view.needs}}


def add_everything(report: Report, shown: PlaceView) -> None:
    """Every section but those about the present moment, with the papers' analyses."""
    if shown.place.is_city:
        opening = (episodes.city_figures, episodes.network, episodes.station_means)
        sections = (*opening, *_EPISODES.sections, health.events)
    else:
        offered = [view for key, view in views(shown).items() if key not in ("overview", "health")]
        sections = (
            patterns.means, health.model_warnings, measurements.particle_mass,
            *(section for view in offered for section in view.sections),
            patterns.cycles_and_wind, patterns.oxidation, patterns.soc_patterns,
            health.closure, health.events,
        )  # fmt: skip
    View("", sections).add(report, shown)
