"""Hourly means of every feed."""

from collections.abc import Iterable
from dataclasses import replace

from ...connectors.data.times import DAY, HOUR, MINUTE, whole_bins
from ..engine.context import Context
from ..engine.step import Change, Step, Table, Task
from .stored_samples import aligned_rows, cycle_of

FAST_FEED_PAUSE = 10.0
_SAMPLES_A_TASK = 3000


class Align(Step):
    name = "align"
    reads = ("samples",)
    tables = (Table("aligned", "hourly means of each instrument"),)

    def touched(self, ctx: Context, change: Change) -> Iterable[Task]:
        cycle = cycle_of(ctx.station.instrument(change.part)) or 0
        return [Task(*whole_bins(change.start - cycle, change.end + cycle, HOUR), change.part)]

    def run(self, ctx: Context, task: Task) -> None:
        instrument = ctx.station.instrument(task.part)
        cycle = cycle_of(instrument) or 0
        samples = ctx.samples(task.part, task.start - cycle, task.end + cycle)
        rows = aligned_rows(samples, instrument).between(task.start, task.end)
        rows = replace(rows, final=rows.data.end <= ctx.closed(task.part))
        ctx.write("aligned", task.start, task.end, rows, task.part)

    def chunk(self, ctx: Context, part: str) -> int:
        feed = ctx.feed(part)
        return (
            min(max(_SAMPLES_A_TASK * feed.cadence // HOUR, 1) * HOUR, 120 * DAY) if feed else DAY
        )

    def pause(self, ctx: Context, part: str) -> float:
        feed = ctx.feed(part)
        return FAST_FEED_PAUSE if feed and feed.cadence < MINUTE else 0.0


STEPS = (Align(),)
