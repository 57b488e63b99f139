"""The summary and report of a network's episodes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....connectors.catalogue import MASS
from ....models.arrays import local_times
from ....models.episodes import Episode, Network, episode_columns
from ....models.settings import HOUR
from ....models.settings.episodes import EpisodeSettings
from ...report import charts
from ...report.document import Report
from ...report.figure import Figure


def episodes_summary(
    network: Network, episodes: Sequence[Episode], settings: EpisodeSettings
) -> dict[str, Any]:
    reporting = (~np.isnan(network.pm25)).sum(axis=1)
    return {
        "episodes": len(episodes),
        "episode_hours": sum(episode.hours for episode in episodes),
        "hours": int((reporting > 0).sum()),
        "hours_with_too_few_stations": int(
            ((reporting > 0) & (reporting < settings.min_stations)).sum()
        ),
        "stations": network.stations,
        "settings": settings,
    }


def episodes_report(
    network: Network,
    episodes: Sequence[Episode],
    settings: EpisodeSettings,
    subtitle: str,
    timezone: str,
) -> Report:
    summary = episodes_summary(network, episodes, settings)
    report = Report("City-wide PM2.5 episodes", subtitle, settings)
    report.key_figures({
        "Episodes": len(episodes),
        "Episode hours": (summary["episode_hours"], f"of {summary['hours']:,}"),
        "Longest": (max((episode.hours for episode in episodes), default=None), "hours"),
        "Peak": (max((episode.peak for episode in episodes), default=None), MASS),
        "Stations": len(network.stations),
    })  # fmt: skip
    if thin := summary["hours_with_too_few_stations"]:
        report.warning(f"In {thin:,} hours, fewer than {settings.min_stations} stations reported.")
    report.section("The network").figure(
        _levels(network, episodes, timezone),
        caption=f"The median station, within the lowest and highest. Shaded: the same "
        f"{settings.min_stations} or more stations exceed {settings.threshold:g} {MASS} for "
        f"{settings.min_hours} hours or longer.",
    )
    if episodes:
        _stations(report, network)
        _list(report, episodes, timezone)
    return report


def _levels(network: Network, episodes: Sequence[Episode], timezone: str) -> Figure:
    rows = ~np.isnan(network.pm25).all(axis=1)
    pm25 = network.pm25[rows]
    chart = charts.lines(
        network.start[rows],
        {"PM2.5": np.nanmedian(pm25, axis=1)},
        bounds={"PM2.5": (np.nanmin(pm25, axis=1), np.nanmax(pm25, axis=1))},
        timezone=timezone,
        y_label=f"PM2.5 ({MASS})",
    )
    edges = np.array([(episode.start, episode.end) for episode in episodes], np.int64)
    # An hour is drawn at its start.
    start, end = edges.reshape(-1, 2).T - HOUR // 2
    return charts.tint(chart, start, end, timezone)


def _stations(report: Report, network: Network) -> None:
    inside = network.sustained.any(axis=1)
    means = {}
    for name, rows in (("in episodes", inside), ("other", ~inside)):
        counts = (~np.isnan(network.pm25[rows])).sum(axis=0)
        means[name] = np.nansum(network.pm25[rows], axis=0) / np.where(counts, counts, np.nan)
    report.section("Stations").figure(
        charts.bars(network.stations, means, x_label="Station", y_label=f"Mean PM2.5 ({MASS})")
    )


def _list(report: Report, episodes: Sequence[Episode], timezone: str) -> None:
    columns = episode_columns(episodes)
    for name in ("start", "end"):
        columns[name] = local_times(columns[name].view(np.int64), timezone).view("datetime64[us]")
    titles = {
        "start": "Start", "end": "End", "hours": "Hours", "mean": "Mean", "peak": "Peak",
        "peak_station": "Peak at", "n_stations": "Stations", "max_min_ratio": "Max/min",
    }  # fmt: skip
    report.section("Episodes").table(
        {title: columns[name] for name, title in titles.items()},
        f"Times in {timezone}, PM2.5 in {MASS}. Max/min compares station means: near 1, the "
        "pollution is even across the city.",
    )
