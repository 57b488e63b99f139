"""Event `drift`: two instruments have come apart."""

from collections.abc import Iterator

import numpy as np

from ....connectors.data.observations import Observations
from ....connectors.data.times import BEGINNING, DAY, FOREVER
from ....connectors.store.notes import Event
from ....models.checks.closure import PAIRS, Pair
from ....models.checks.drift import LONGEST_GAP, Days, drift_runs, judge_days
from ...engine.context import Context
from ...engine.sources import EVENTS, Change
from ...engine.step import Step
from ...engine.tasks import Task
from .comparing import feed_names
from .tables import CLOSURE_DAILY

KIND = "drift"


class Drift(Step[Task]):
    """Judges the whole record each time: a row a day is little, and a run may be of any length."""

    name = "drift"
    writes = (EVENTS,)
    in_refits = False

    def touched(self, ctx: Context, change: Change) -> Iterator[Task]:
        yield Task()

    def run(self, ctx: Context, task: Task) -> None:
        daily = ctx.read(CLOSURE_DAILY, BEGINNING, FOREVER).data
        events = [event for name in PAIRS for event in _events(ctx, daily, name)]
        ctx.put_events(events, replacing=ctx.events(KIND))
        active = [event.message for event in events if event.active]
        ctx.health(KIND, "warning" if active else None, "; ".join(active))

    def settings(self, ctx: Context) -> object:
        return ctx.station.closure, [_bounds(ctx, pair) for pair in PAIRS.values()]


def _events(ctx: Context, daily: Observations, name: str) -> Iterator[Event]:
    settings, ratio = ctx.station.closure, daily.value(name)
    known = ~np.isnan(ratio)
    days = judge_days(daily.start[known], ratio[known], settings, _bounds(ctx, PAIRS[name]))
    for run in drift_runs(days, settings.drift_days):
        start, end = int(days.start[run.start]), int(days.start[run.stop - 1]) + DAY
        active = run.stop == len(days.start) and int(daily.end[-1]) - end < LONGEST_GAP
        yield Event(ctx.owner, KIND, name, start, end, active, _message(ctx, name, days, run))


def _bounds(ctx: Context, pair: Pair) -> tuple[float, float]:
    """A part may be any share of a whole, and so may a finer size cut of a coarser one."""
    limit, names = ctx.station.closure.limit, feed_names(ctx.station.closure)
    declared = (ctx.station.instruments.get(names[role]) for role in pair.roles)
    cuts = {feed.size_cut for feed in declared if feed and feed.size_cut}
    return 1 / limit if pair.same_quantity and len(cuts) < 2 else 0.0, limit


def _message(ctx: Context, name: str, days: Days, run: slice) -> str:
    pair, names = PAIRS[name], feed_names(ctx.station.closure)
    *first, second = (names[role] for role in pair.roles)
    usual = days.usual[run.start]
    before = "" if np.isnan(usual) else f", against {usual:.2f} before"
    ratio = np.median(days.ratio[run])
    return f"{' and '.join(first)} over {second} is {ratio:.2f} in {pair.quantity}{before}"
