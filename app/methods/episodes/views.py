"""A city's PM2.5 and its episodes, also as its stations see them."""

from dataclasses import replace
from typing import Any
from urllib.parse import urlencode

import numpy as np

from ....connectors.catalogue import MASS
from ....connectors.data.observations import Bools, Floats, Times
from ....connectors.data.times import DAY, HOUR
from ....models.episodes.watch import FEWEST_CALM_HOURS, FEWEST_EPISODES
from ....models.settings import duration
from ....stream.alerts.pager import CITY_ALERTS, episode_under_way, open_alerts
from ....stream.alerts.watch_steps import WATCH, learnt
from ....stream.engine.sources import ALIGNED, Documents
from ....stream.methods.episodes.rises import ratio_columns
from ....stream.methods.episodes.tables import EPISODES
from ...report import charts
from ...report.analyses import cycles, with_data
from ...report.chart_numbers import value_columns
from ...report.document import Report, as_text
from ...report.site.place_view import Place, PlaceView
from ...report.site.view import View, overview, report_only
from .opened import station_table, what_rose
from .report import TABLE_CAPTION, TITLES, episode_table, median_station

MAX_LINES, _COLUMNS = 6, 8


def banner(report: Report, shown: PlaceView) -> None:
    """An episode is under way until enough clean hours have followed it, as for the all-clear."""
    for city in shown.cities() if shown.reaches_newest else ():
        if text := _under_way(shown, city):
            report.warning(text, urgent=True)
        elif text := _watch(shown, city):
            report.warning(text)


def present_state(shown: PlaceView) -> tuple[str, str]:
    """A city's `episode`, `none` or `cannot tell`, and a sentence that says why."""
    name, fresh = shown.place.name, shown.config.alerts.fresh
    city, since = shown.config.cities[name], shown.now - duration(fresh)
    first = (shown.now - city.out_of_service_hours * HOUR) // HOUR * HOUR
    hours, pm25, _ = _hourly(shown.since(min(first, since // HOUR * HOUR)))
    recent = [values[~np.isnan(values)] for values in pm25[:, hours + HOUR > since]]
    newest = np.array([values[-1] for values in recent if len(values)])
    above = int((newest > city.threshold).sum())
    # As for an all-clear, a silent station may be above the threshold until it is out of service.
    unknown = int((~np.isnan(pm25)).any(axis=1).sum()) - len(newest)
    count = f"{len(newest)} of {len(pm25)} stations reported valid PM2.5 in the last {fresh}"
    blind = len(newest) < city.min_stations
    if text := _under_way(shown, name):
        return "episode", text + f" Only {count}." * blind
    count += f", {above} of them above {city.threshold:g} {MASS}" * bool(len(newest))
    count += f". An episode needs {city.min_stations} above the threshold for {city.min_hours} h."
    count += f" {watch}" if (watch := _watch(shown, name)) else ""
    if blind or above < city.min_stations <= above + unknown:
        return "cannot tell", f"Cannot tell whether {name} has an episode: {count}"
    return "none", f"No episode in {name}: {count}"


def _under_way(shown: PlaceView, city: str) -> str:
    if not len(rows := episode_under_way(shown.config, shown.run.live, city)):
        return ""
    start, end = map(as_text, shown.local([rows.data.start[0], rows.data.end[0]]))
    return (
        f"PM2.5 episode in {city} since {start}, last seen at {end}: mean "
        f"{rows.data.value('mean')[0]:.0f} {MASS}, peak {rows.data.value('peak')[0]:.0f} "
        f"at {rows.label('peak_station')[0]}."
    )


def _watch(shown: PlaceView, city: str) -> str:
    alert = open_alerts(shown.run.live, city, CITY_ALERTS).get(f"{city}/{WATCH}")
    if not alert or not shown.config.alerts.enabled:
        return ""
    return f"A PM2.5 watch is open in {city}. {alert.notice.text}"


def watch_readiness(report: Report, shown: PlaceView) -> None:
    known = learnt(Documents(shown.run.live.notes, shown.place.name))
    if shown.on_page and shown.reaches_newest and known and not known.odds.weights:
        report.section("Watch").text(
            f"No watch can open yet: it needs {FEWEST_EPISODES} episodes and {FEWEST_CALM_HOURS} "
            f"calm hours of the last year to learn from, and has {known.odds.episodes} episodes. "
            "It learns once a week."
        )


def city_figures(report: Report, shown: PlaceView) -> None:
    _, pm25, _ = _hourly(shown)
    if np.isnan(pm25).all():
        return
    episodes = shown.overlapping(EPISODES, shown.place.name).data
    lengths = np.minimum(episodes.end, shown.end) - np.maximum(episodes.start, shown.start)
    report.key_figures({
        "Episodes": len(episodes),
        "Episode hours": (lengths.sum() // HOUR, f"of {pm25.shape[1]:,}"),
        "Mean PM2.5": (np.nanmean(pm25), MASS),
        "Highest hour": (np.nanmax(pm25), MASS),
        "Stations with data": ((~np.isnan(pm25)).any(axis=1).sum(), f"of {len(pm25)}"),
    })  # fmt: skip


def network(report: Report, shown: PlaceView) -> None:
    city, (hours, pm25, provisional) = shown.config.cities[shown.place.name], _hourly(shown)
    if not (series := with_data(dict(zip(city.stations, pm25, strict=True)))):
        return
    options: dict[str, Any] = {
        "provisional": provisional,
        "timezone": shown.timezone,
        "height": 360,
    }
    chart, caption = (
        median_station(hours, pm25, **options),
        "The median station, within the lowest and highest.",
    )
    if len(series) <= MAX_LINES:
        options |= {"end": hours + HOUR, "y_label": f"PM2.5 ({MASS})"}
        chart, caption = charts.lines(hours, series, **options), ""
    for name, values in series.items():
        chart["numbers"] |= value_columns(name, f"PM2.5 ({MASS})", values)
    shown.framed(chart, city.feed)
    charts.guide(chart, chart["layout"]["xaxis"]["range"], [city.threshold] * 2, "threshold")
    report.section("PM2.5 across the city").figure(chart, caption=caption)


def station_means(report: Report, shown: PlaceView) -> None:
    """Each station's spread, and the cycles of their mean."""
    stations, (hours, pm25, _) = shown.config.cities[shown.place.name].stations, _hourly(shown)
    if series := with_data(dict(zip(stations, pm25, strict=True))):
        report.section("Stations").figure(
            charts.box(series, y_label=f"Hourly PM2.5 ({MASS})"),
            caption="Quartiles, with whiskers at the 5th and 95th percentiles.",
        )
        mean = np.ma.masked_invalid(pm25).mean(axis=0).filled(np.nan)
        cycles(report, hours, hours + HOUR, {"PM2.5": mean}, shown.timezone)


def episode_list(report: Report, shown: PlaceView, most: int = 1000) -> None:
    for city in shown.cities():
        rows = shown.overlapping(EPISODES, city).take(slice(None, None, -1))
        report.section(f"Episodes in {city}")
        if not len(rows):
            _say_why_none(report, replace(shown, place=Place(city, True)))
            continue
        data = rows.data
        known = {name: data.value(name) for name in TITLES} | {**rows.labels}
        columns = episode_table(shown.local(data.start), shown.local(data.end), known)
        columns["Status"] = np.where(rows.final, "final", "provisional")
        choice = {"place": shown.place.key, "view": "episodes"}
        ids = rows.label("id") if shown.on_page else ()
        links = ["?" + urlencode(choice | {"episode": name}) for name in ids]
        report.table(columns, TABLE_CAPTION, states="Status", max_rows=most, links=links)


def _newest_episodes(report: Report, shown: PlaceView) -> None:
    episode_list(report, shown, 30)


def _say_why_none(report: Report, city: PlaceView) -> None:
    # The last month of data in the range tells, and years need not be read.
    end = min(city.end, max((feed.last for feed in city.feeds()), default=city.start))
    _, pm25, _ = _hourly(replace(city.since(max(city.start, end - 30 * DAY)), end=end))
    if ((~np.isnan(pm25)).sum(axis=0) >= city.config.cities[city.place.name].min_stations).any():
        report.text("No episode in this range.")
    else:
        report.text("Cannot tell: too few stations have PM2.5 in this range.")
    if len(known := city.run.read(EPISODES.name, city.place.name).data):
        day = city.day(known.end[-1])
        report.text(f"The newest episode ended on {day}.", day=day * city.on_page)


def opened(report: Report, shown: PlaceView) -> None:
    for name in shown.cities() if shown.episode else ():
        rows = shown.overlapping(EPISODES, name)
        if not len(episode := rows.take(rows.label("id") == shown.episode)):
            continue
        city, data = replace(shown, place=Place(name, True)), episode.data
        start, end = map(as_text, shown.local([data.start[0], data.end[0]]))
        report.section(f"Episode in {name}, {start} to {end}").key_figures({
            "Length": (data.value("hours")[0], "h"),
            "Mean PM2.5": (data.value("mean")[0], MASS),
            "Peak": (data.value("peak")[0], f"{MASS}\nat {episode.label('peak_station')[0]}"),
            "Status": "final" if episode.final[0] else "provisional",
        })  # fmt: skip
        network(report, city)
        hours, pm25, _ = _hourly(city)
        during = (hours >= data.start[0]) & (hours < data.end[0])
        station_table(report, city, episode, pm25[:, during])
        what_rose(report, city, episode)


def increments(report: Report, shown: PlaceView) -> None:
    """For each supersite, the means in each episode over those of its season's other hours."""
    for city in shown.cities():
        data = shown.overlapping(EPISODES, city).take(slice(None, None, -1)).data
        for site in sorted(shown.place.stations(shown.config)):
            labels = ratio_columns(data, site)
            ratios = with_data({label: data.value(name) for name, label in labels.items()})
            if not ratios:
                continue
            chart = charts.box(ratios, y_label="Mass increment ratio", height=280)
            chart["layout"]["yaxis"]["rangemode"] = "tozero"
            share = with_data({"SOC share (%)": 100 * data.value(f"{site}.soc_share")})
            report.section(
                f"Increments at {site} in episodes of {city}",
                "Each episode's mean over that of the same season's hours without one.",
            )
            report.figure(*[chart] * (len(data) >= 5))
            # More columns than these do not fit a sheet.
            columns = [*(share | ratios).items()]
            for first in range(0, len(columns), _COLUMNS):
                table = {"Start": shown.local(data.start)} | dict(columns[first : first + _COLUMNS])
                report.table(table, max_rows=1000)


def _hourly(shown: PlaceView) -> tuple[Times, Floats, Bools]:
    """The hours, PM2.5 by station and hour, and which hours are provisional."""
    city, hours = shown.config.cities[shown.place.name], shown.hours().start
    pm25, provisional = (
        np.full((len(city.stations), len(hours)), np.nan),
        np.zeros(len(hours), bool),
    )
    for values, name in zip(pm25, city.stations, strict=True):
        rows = shown.rows(ALIGNED, city.feed, owner=name)
        at = np.searchsorted(hours, rows.data.start)
        values[at] = rows.data.value("pm25")
        provisional[at] |= ~rows.final
    return hours, pm25, provisional


_SECTIONS = opened, episode_list, increments
VIEWS = (
    overview(0, banner),
    overview(90, _newest_episodes),
    View("episodes", "Episodes", 90, _SECTIONS, kinds=["city"]),
    overview(0, banner, city_figures, for_cities=True),
    overview(10, network, _newest_episodes, for_cities=True),
    View("episodes", "Episodes", 90, (*_SECTIONS, watch_readiness), [EPISODES], ["city"], True),
    report_only(0, city_figures, network, station_means, for_cities=True),
)
