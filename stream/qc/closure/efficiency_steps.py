"""Table `collection_efficiency`: an uncorrected ACSM's species, scaled to the SMPS's volume."""

from collections.abc import Iterator

import numpy as np

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ....connectors.data.times import DAY, whole_bins
from ....models.instruments.collection_efficiency import SPECIES
from ....models.instruments.smps_efficiency import HALF_WINDOW, moving_efficiency
from ...engine.context import Context
from ...engine.step import Change, Step, Table, Task
from .comparing import needed_feeds

TABLE = "collection_efficiency"


class Efficiency(Step):
    name = "efficiency"
    reads = ("aligned", "closure_daily")
    tables = (Table(TABLE, "ACSM species by the 2-month moving efficiency against the SMPS"),)

    def touched(self, ctx: Context, change: Change) -> Iterator[Task]:
        if not _applies(ctx) or change.part not in ("", *needed_feeds(ctx)):
            return
        start, end = whole_bins(change.start, change.end, DAY)
        if change.table == "closure_daily":
            yield Task(start - HALF_WINDOW, end + HALF_WINDOW)
            return
        if change.part == ctx.station.closure.acsm_feed:
            yield Task(start, end)
        # A day that closes makes final the rows whose window it ends.
        yield Task(start - HALF_WINDOW, end - HALF_WINDOW)

    def run(self, ctx: Context, task: Task) -> None:
        rows = _corrected(ctx, task) if _applies(ctx) else Results.empty()
        ctx.write(TABLE, task.start, task.end, rows)

    def settings(self, ctx: Context) -> object:
        return ctx.station.closure, _applies(ctx)

    def margin(self, ctx: Context) -> tuple[int, int]:
        return HALF_WINDOW + DAY, HALF_WINDOW + DAY


def _applies(ctx: Context) -> bool:
    settings = ctx.station.closure
    acsm = ctx.station.instruments.get(settings.acsm_feed)
    uncorrected = acsm is not None and acsm.collection_efficiency != "applied"
    return settings.enabled and uncorrected and ctx.feed(settings.smps_feed) is not None


def _corrected(ctx: Context, task: Task) -> Results:
    hours = ctx.aligned(ctx.station.closure.acsm_feed, task.start, task.end).select(
        [*SPECIES, "ce"]
    )
    daily = ctx.read("closure_daily", task.start - HALF_WINDOW - DAY, task.end + HALF_WINDOW).data
    days, of_hour = np.unique(hours.data.start // DAY * DAY, return_inverse=True)
    efficiency = moving_efficiency(days, daily.start, daily.value("ce"))[of_hour]
    # The efficiency that the samples were given is taken off first.
    factor = (hours.data.value("ce") / efficiency)[:, None]
    values, errors = hours.data.values * factor, hours.data.errors * factor
    values[:, -1] = efficiency
    data = Observations(hours.data.start, hours.data.end, hours.data.variables, values, errors)
    final = days[of_hour] + HALF_WINDOW + DAY <= ctx.closed(*needed_feeds(ctx))
    return Results.of(data, final, hours.coverage).take(~np.isnan(factor[:, 0]))


STEPS = (Efficiency(),)
