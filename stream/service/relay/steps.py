"""In a cluster, carries a station's hourly PM2.5 to the host of its city."""

from collections.abc import Iterable

import msgspec
import numpy as np

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.step import Step
from ...engine.tasks import FeedSpanTask

SINK_PREFIX = "host "


class Parcel(msgspec.Struct):
    """All hours of one feed in one span, and how far that feed has come."""

    station: str
    instrument: str
    span: tuple[int, int]
    extent: tuple[int, int]
    start: list[int]
    end: list[int]
    value: list[float]
    error: list[float]
    coverage: list[float]
    final: list[bool]

    def rows(self) -> Results:
        data = Observations.of(
            np.array(self.start, np.int64),
            np.array(self.end, np.int64),
            {"pm25": np.array(self.value)},
            {"pm25": np.array(self.error)},
        )
        return Results.of(data, np.array(self.final, bool), np.array(self.coverage))


class Relay(Step[FeedSpanTask]):
    name = "relay"
    in_refits = False

    def settings(self, ctx: Context) -> list[tuple[str, str]]:
        """The feeds to carry, each with the host that needs it."""
        cluster = ctx.config.cluster
        if cluster is None:
            return []
        cities = (
            (name, city) for name, city in ctx.config.cities.items() if ctx.owner in city.stations
        )
        routes = {(city.feed, cluster.host_of_city(name) or "") for name, city in cities}
        return sorted(route for route in routes if route[1] != cluster.this)

    def touched(self, ctx: Context, change: Change) -> Iterable[FeedSpanTask]:
        wanted = any(feed == change.instrument for feed, _ in self.settings(ctx))
        return [FeedSpanTask(change.start, change.end, change.instrument)] if wanted else []

    def run(self, ctx: Context, task: FeedSpanTask) -> None:
        feed = ctx.feed(task.instrument)
        if feed is None:
            return
        rows = ctx.aligned(task.instrument, task.start, task.end).select(["pm25"])
        columns = rows.data.start, rows.data.end, rows.data.values, rows.data.errors, rows.coverage
        lists: list[list] = [column.ravel().tolist() for column in (*columns, rows.final)]
        parcel = Parcel(
            ctx.owner, task.instrument, (task.start, task.end), (feed.first, feed.last), *lists
        )
        for instrument, host in self.settings(ctx):
            if instrument == task.instrument:
                ctx.send(SINK_PREFIX + host, msgspec.msgpack.encode(parcel))
