"""Alerts of a city: an episode, its all-clear, and too few stations to tell."""

from collections.abc import Iterator

import numpy as np

from ...connectors.data.results import Results
from ...connectors.data.times import DAY, HOUR
from ...models.episodes import Network
from ...models.episodes.detection import look_back, out_of_service
from ...models.episodes.identity import unused
from ...models.episodes.paging import judge
from ...models.settings import duration
from ..engine.context import Context
from ..engine.sources import Change
from ..engine.step import Step
from ..engine.tasks import Task
from ..methods.episodes.composition import supersites
from ..methods.episodes.rises import drivers_text
from ..methods.episodes.steps import finished_until, read_network, stored_episodes
from .pager import CITY_ALERTS, EVENT, Notice, Pager, city_time, pager
from .watch_steps import follow_watch

SUBJECT = "episodes"
"""Of a city's health."""
LONGEST_LOOK_BACK = 30 * DAY
PAGED, CLEARED, SEEN_LIVE = "paged", "cleared", "seen live"


class CityAlerts(Step[Task]):
    name = "city_alerts"
    for_cities = True
    in_refits = False

    def touched(self, ctx: Context, change: Change) -> Iterator[Task]:
        if change.end > _news_since(ctx) and change.instrument in ("", ctx.city.feed):
            yield from self.tick(ctx)

    def tick(self, ctx: Context) -> Iterator[Task]:
        if ctx.config.alerts.enabled:
            yield Task()

    def run(self, ctx: Context, task: Task) -> None:
        if not ctx.config.alerts.enabled:
            return
        with pager(ctx, CITY_ALERTS) as alerts:
            since = _news_since(ctx)
            start = max(
                min(since, alerts.memory.marks.get(PAGED, since)), since - LONGEST_LOOK_BACK
            )
            start -= look_back(ctx.city) + (ctx.city.clear_hours + 1) * HOUR
            network = read_network(ctx, start, finished_until(ctx))
            _follow_episode(ctx, alerts, network)
            _follow_stations(ctx, alerts, network)
            follow_watch(ctx, alerts, network, since)


def _follow_episode(ctx: Context, alerts: Pager, network: Network) -> None:
    marks, key = alerts.memory.marks, f"{ctx.owner}/episode"
    since = max(_news_since(ctx), marks.get(CLEARED, _news_since(ctx)))
    verdict = judge(network, ctx.city, marks.get(PAGED), since)
    if verdict.clean_from is not None:
        text = _all_clear(ctx, network, marks.pop(PAGED), verdict.clean_from)
        if verdict.action == "page anew":
            text += " A new episode has begun since."
        alerts.clear(key, f"PM2.5 episode in {ctx.owner} is over", text)
        marks[CLEARED] = verdict.clean_from
    hours = network.start[network.sustained.any(axis=1)]
    if not len(hours) or not len(row := stored_episodes(ctx, hours[-1] + 1, hours[-1] + 1)):
        return
    if verdict.action in ("page", "page anew"):
        # An id comes up again only if a correction has overturned its all-clear.
        sent = {event.subject for event in ctx.events(EVENT, int(row.data.start[0]))}
        alerts.open(
            _episode_notice(ctx, row, network, int(hours[-1])), unused(row.label("id")[0], sent)
        )
    if key in alerts.memory.open:
        marks[PAGED] = max(int(hours[-1]), marks.get(PAGED, int(hours[-1])))


def _follow_stations(ctx: Context, alerts: Pager, network: Network) -> None:
    city, key = ctx.city, f"{ctx.owner}/too_few_stations"
    recent = network.pm25[network.start + HOUR > _news_since(ctx)]
    silent = np.array(network.stations, object)[np.isnan(recent).all(axis=0)]
    reporting = len(city.stations) - len(silent)
    if reporting:
        alerts.memory.marks.setdefault(SEEN_LIVE, ctx.now)
    count = f"{reporting} of {len(city.stations)} stations"
    if reporting >= city.min_stations:
        ctx.health(SUBJECT, "ok")
        alerts.follow([])
        if key in alerts.memory.open:
            text = f"{count} report PM2.5, so episodes can be detected again."
            alerts.clear(key, f"Enough stations report in {ctx.owner} again", text)
        return
    text = (
        f"{count} reported valid PM2.5 in the last {ctx.config.alerts.fresh}, and an episode needs "
        f"{city.min_stations}. Until then no episode can open. Check feed {city.feed} and the link "
        f"of: {', '.join(silent) or 'none; the city lists too few stations'}."
    )
    ctx.health(SUBJECT, "warning" if SEEN_LIVE in alerts.memory.marks else "waiting", text)
    if SEEN_LIVE in alerts.memory.marks:
        title = f"Too few stations report in {ctx.owner}"
        alerts.follow([Notice("too_few_stations", ctx.owner, title, text, settles=True)])


def _episode_notice(ctx: Context, row: Results, network: Network, last_hour: int) -> Notice:
    exceeding = network.exceeding[network.rows(last_hour, last_hour + HOUR)][0]
    names = np.array(network.stations, object)[exceeding]
    mean, peak = (row.data.value(name)[0] for name in ("mean", "peak"))
    text = (
        f"PM2.5 has been above {ctx.city.threshold:g} µg/m³ across {ctx.owner} since "
        f"{city_time(ctx, int(row.data.start[0]))}, with a mean of {mean:.0f} and a peak of "
        f"{peak:.0f} µg/m³ at {row.label('peak_station')[0]}. In the hour to "
        f"{city_time(ctx, last_hour + HOUR)}, {len(names)} of {len(network.stations)} stations "
        f"exceeded: {', '.join(names)}.{_drivers(ctx, row)} Start the episode procedure; an "
        "all-clear will follow."
    )
    return Notice("episode", ctx.owner, f"PM2.5 episode in {ctx.owner}", text)


def _all_clear(ctx: Context, network: Network, paged: int, clean_from: int) -> str:
    city = ctx.city
    text = (
        f"For {city.clear_hours} hours from {city_time(ctx, clean_from)}, fewer than "
        f"{city.min_stations} stations were above {city.threshold:g} µg/m³ or silent."
    )
    away = out_of_service(network, city)[network.rows(clean_from, clean_from + HOUR)][0]
    if away.any():
        names = ", ".join(np.array(network.stations, object)[away])
        text += f" Out of service, and not counted: {names}."
    if not len(rows := stored_episodes(ctx, min(paged, clean_from), clean_from)):
        return f"Corrected data withdrew the episode. {text}"
    drivers = _drivers(ctx, rows.take(slice(-1, None)))
    return f"The episode ended at {city_time(ctx, int(rows.data.end[-1]))}. {text}{drivers}"


def _drivers(ctx: Context, row: Results) -> str:
    """From the row as it stands: no alert waits for a supersite."""
    return "".join(f" {drivers_text(row.data, site)}" for site in supersites(ctx))


def _news_since(ctx: Context) -> int:
    return ctx.now - duration(ctx.config.alerts.fresh)
