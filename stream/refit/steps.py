"""Keeps the `status` of re-fits' points in InfluxDB in step with changes to their input."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from ...connectors.data.times import FOREVER, HOUR
from ...connectors.influx.resend_requests import RESEND_SINK, Resend
from ...connectors.store.runs.view import RunRecord, RunView, read_record, run_names
from ..engine.context import Context
from ..engine.sources import Change
from ..engine.step import Step
from ..engine.tasks import FeedSpanTask


class RefitPoints(Step[FeedSpanTask]):
    name = "refit_points"
    in_refits = False
    longest_task = FOREVER

    def touched(self, ctx: Context, change: Change) -> Iterator[FeedSpanTask]:
        if _runs_reached(ctx, change.start):
            yield FeedSpanTask(change.start, change.end, change.instrument)

    def run(self, ctx: Context, task: FeedSpanTask) -> None:
        for name in _runs_reached(ctx, task.start):
            if read_record(ctx.config.data_path, name).finished:
                with RunView(ctx.config.data_path, name) as view:
                    for request in _requests(view, ctx.owner, task):
                        ctx.send(RESEND_SINK, msgspec.json.encode(request))


def _requests(view: RunView, station: str, task: FeedSpanTask) -> Iterator[Resend]:
    for table, owner, part in view.keys(None):
        run, extent = view.run_of(owner), view.extent(table, owner, part)
        if run and extent:
            needs = run.inputs.dependence(table, owner, part)
            # A row that reaches into the change may start long before it.
            start = max(task.start - needs.after, extent[0])
            first = run.store.results.latest(table, owner, part, before=start).data.start
            end = min(task.end + needs.before, extent[1])
            if (station, task.instrument) in needs.feeds and start < end:
                yield Resend(view.name, table, owner, int(min([start, *first])), end)


def _runs_reached(ctx: Context, start: int) -> list[str]:
    """The runs of this station that were made after a time, or just before."""
    folder = ctx.config.data_path / "runs"
    if not ctx.config.influx or not folder.is_dir():
        return []
    records = _records(ctx.config.data_path, folder.stat().st_mtime_ns)
    return [r.name for r in records if ctx.owner in r.stations and start < r.created + HOUR]


@lru_cache(maxsize=1)
def _records(data_path: Path, changed: int) -> list[RunRecord]:
    records = []
    for name in run_names(data_path):
        # A damaged run is named at each start, and must not stop this step for the others.
        with suppress(ValueError, sqlite3.DatabaseError):
            records.append(read_record(data_path, name))
    return records
