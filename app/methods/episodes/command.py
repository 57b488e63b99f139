"""`supersite fit episodes`."""

from typing import Annotated

import typer

from ...cli.options import ConfigFile, DateOrder, Files, OutputFolder, Timezone


def command(
    files: Files,
    output: OutputFolder,
    threshold: Annotated[float | None, typer.Option(help="PM2.5 in µg/m³ [default: 25].")] = None,
    min_stations: Annotated[
        int | None, typer.Option(help="Stations above it [default: 4].")
    ] = None,
    min_hours: Annotated[int | None, typer.Option(help="Hours on end [default: 6].")] = None,
    max_gap: Annotated[
        int | None, typer.Option(help="Missing hours that are bridged [default: 2].")
    ] = None,
    city: Annotated[
        str | None, typer.Option(help="Take the stations and settings of this city of the config.")
    ] = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    config: ConfigFile = None,
) -> None:
    """Find city-wide PM2.5 episodes in a table with a column a station, or a file a station."""
    from dataclasses import replace

    from ....models.episodes import describe_episodes, episode_columns, hourly_network
    from ....models.episodes.identity import first_id
    from ....stream.methods.episodes.config import CityConfig
    from ...cli.overrides import overridden
    from ...inputs.checked import FitInputs, hourly_means
    from ...inputs.files import load_stations
    from ..output import write_fit
    from .report import episodes_report, episodes_summary

    inputs = FitInputs.of(files, config, timezone=timezone, date_order=date_order)
    loaded = inputs.config
    if city is not None and city not in loaded.cities:
        raise ValueError(f"the config has no [cities.{city}]")
    settings = overridden(
        loaded.cities[city] if city else CityConfig(),
        threshold=threshold, min_stations=min_stations, min_hours=min_hours, max_gap=max_gap,
    )  # fmt: skip
    data = load_stations(files, inputs.options("pm"))
    series = {}
    for name in settings.stations or data.variables:
        site = loaded.stations.get(name) or loaded.station("any")
        own = replace(data.select([name]), variables=("pm25",))
        if len(means := hourly_means(own, ("pm25",), site.instrument(settings.feed)).data):
            series[name] = means.start, means.value("pm25")
    if len(series) < settings.min_stations:
        raise ValueError(
            f"an episode needs {settings.min_stations} stations, but PM2.5 was found for "
            f"{len(series)} ({', '.join(series) or 'none'}): add files, or lower --min-stations"
        )
    network = hourly_network(series, settings)
    episodes = describe_episodes(network)
    ids = {"id": [first_id(city or "episode", episode.start) for episode in episodes]}
    report = episodes_report(network, episodes, settings, inputs.title, inputs.local_zone)
    summary = episodes_summary(network, episodes, settings)
    write_fit(output, {"episodes.csv": episode_columns(episodes) | ids}, summary, report)
