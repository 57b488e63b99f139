"""Hourly means of every feed."""

from collections.abc import Iterable
from dataclasses import replace

from ...connectors.data.times import HOUR, whole_bins
from ..engine.context import Context
from ..engine.sources import ALIGNED, Change
from ..engine.tasks import FeedSpanTask, Task
from .feeds.base import FeedStep
from .stored_samples import aligned_rows, cycle_of


class Align(FeedStep[FeedSpanTask]):
    name = "align"
    writes = (ALIGNED,)
    in_refits = True

    def touched(self, ctx: Context, change: Change) -> Iterable[FeedSpanTask]:
        cycle = cycle_of(ctx.station.instrument(change.instrument)) or 0
        span = whole_bins(change.start - cycle, change.end + cycle, HOUR)
        return [FeedSpanTask(*span, change.instrument)]

    def run(self, ctx: Context, task: FeedSpanTask) -> None:
        instrument = ctx.station.instrument(task.instrument)
        cycle = cycle_of(instrument) or 0
        samples = ctx.samples(task.instrument, task.start - cycle, task.end + cycle)
        rows = aligned_rows(samples, instrument).between(task.start, task.end)
        rows = replace(rows, final=rows.data.end <= ctx.closed(task.instrument))
        ctx.write(ALIGNED, task.start, task.end, rows, task.instrument)

    def redo(self, instrument: str, start: int, end: int) -> Iterable[Task]:
        """The means of an instrument that is no longer declared stay as they are."""
        return ()
