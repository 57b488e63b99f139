"""Table `collection_efficiency`: an uncorrected ACSM's species, scaled to the SMPS's volume."""

from collections.abc import Iterator

import numpy as np

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ....connectors.data.times import DAY, whole_bins
from ....models.instruments.collection_efficiency import SPECIES
from ....models.instruments.smps_efficiency import HALF_WINDOW, moving_efficiency
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.step import Step
from ...engine.tasks import SpanTask
from .comparing import needed_feeds
from .tables import CLOSURE_DAILY, EFFICIENCY


class Efficiency(Step[SpanTask]):
    name = "efficiency"
    writes = (EFFICIENCY,)

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        if not _applies(ctx) or change.instrument not in ("", *needed_feeds(ctx)):
            return
        start, end = whole_bins(change.start, change.end, DAY)
        if change.source == CLOSURE_DAILY:
            yield SpanTask(start - HALF_WINDOW, end + HALF_WINDOW)
            return
        if change.instrument == ctx.station.closure.acsm_feed:
            yield SpanTask(start, end)
        # A day that closes makes final the rows whose window it ends.
        yield SpanTask(start - HALF_WINDOW, end - HALF_WINDOW)

    def run(self, ctx: Context, task: SpanTask) -> None:
        rows = _corrected(ctx, task) if _applies(ctx) else Results.empty()
        ctx.write(EFFICIENCY, task.start, task.end, rows)

    def settings(self, ctx: Context) -> object:
        return ctx.station.closure, _applies(ctx)

    def margin(self, ctx: Context) -> tuple[int, int]:
        return HALF_WINDOW + DAY, HALF_WINDOW + DAY


def _applies(ctx: Context) -> bool:
    settings = ctx.station.closure
    acsm = ctx.station.instruments.get(settings.acsm_feed)
    uncorrected = acsm is not None and acsm.collection_efficiency != "applied"
    return settings.enabled and uncorrected and ctx.feed(settings.smps_feed) is not None


def _corrected(ctx: Context, task: SpanTask) -> Results:
    hours = ctx.aligned(ctx.station.closure.acsm_feed, task.start, task.end).select(
        [*SPECIES, "ce"]
    )
    daily = ctx.read(CLOSURE_DAILY, task.start - HALF_WINDOW - DAY, task.end + HALF_WINDOW).data
    days, of_hour = np.unique(hours.data.start // DAY * DAY, return_inverse=True)
    efficiency = moving_efficiency(days, daily.start, daily.value("ce"))[of_hour]
    # The efficiency that the samples were given is taken off first.
    factor = (hours.data.value("ce") / efficiency)[:, None]
    values, errors = hours.data.values * factor, hours.data.errors * factor
    values[:, -1] = efficiency
    data = Observations(hours.data.start, hours.data.end, hours.data.variables, values, errors)
    final = days[of_hour] + HALF_WINDOW + DAY <= ctx.closed(*needed_feeds(ctx))
    return Results.of(data, final, hours.coverage).take(~np.isnan(factor[:, 0]))
