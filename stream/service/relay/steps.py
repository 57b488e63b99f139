"""In a cluster, queues a station's hourly PM2.5 for the host of its city."""

from collections.abc import Iterable

import msgspec

from ....connectors.data.times import BEGINNING, FOREVER
from ...config import Config
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.step import Step
from ...engine.tasks import FeedSpanTask
from .envelopes import SINK_PREFIX, Parcel


def routes(config: Config, station: str) -> list[tuple[str, str]]:
    """The feeds of one of our stations to carry, each with the host that needs it."""
    if config.cluster is None or not config.hosts_station(station):
        return []
    cities = ((name, city) for name, city in config.cities.items() if station in city.stations)
    found = {(city.feed, config.cluster.host_of_city(name) or "") for name, city in cities}
    return sorted(route for route in found if route[1] != config.cluster.this)


class Relay(Step[FeedSpanTask]):
    name = "relay"
    in_refits = False

    def settings(self, ctx: Context) -> list[tuple[str, str]]:
        return routes(ctx.config, ctx.owner)

    def touched(self, ctx: Context, change: Change) -> Iterable[FeedSpanTask]:
        wanted = any(feed == change.instrument for feed, _ in self.settings(ctx))
        return [FeedSpanTask(change.start, change.end, change.instrument)] if wanted else []

    def run(self, ctx: Context, task: FeedSpanTask) -> None:
        feed = ctx.feed(task.instrument)
        # A parcel at either end of a feed also clears what the other host has beyond it.
        span = (
            task.start if feed and task.start > feed.first else BEGINNING,
            task.end if feed and task.end < feed.last else FOREVER,
        )
        rows = ctx.aligned(task.instrument, *span).select(["pm25"])
        columns = rows.data.start, rows.data.end, rows.data.values, rows.data.errors, rows.coverage
        lists: list[list] = [column.ravel().tolist() for column in (*columns, rows.final)]
        extent = (feed.first, feed.last) if feed else None
        parcel = Parcel(ctx.owner, task.instrument, span, extent, *lists)
        for instrument, host in self.settings(ctx):
            if instrument == task.instrument:
                ctx.send(SINK_PREFIX + host, msgspec.msgpack.encode(parcel))
