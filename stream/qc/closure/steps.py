"""Tables `closure` and `closure_daily`: the same aerosol as two instruments weigh it."""

from collections.abc import Iterator

import numpy as np

from ....connectors.data.observations import Floats, Observations, Times
from ....connectors.data.results import Results
from ....connectors.data.times import DAY, HOUR, whole_bins
from ....models.checks.closure import PAIRS, compare, efficiency_against_smps
from ....models.checks.drift import daily_medians
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.step import Step
from ...engine.tasks import SpanTask
from .comparing import Hours, comparable, feed_names, needed_feeds, read_hours, volume_note, volumes
from .tables import CLOSURE, CLOSURE_DAILY


class Closure(Step[SpanTask]):
    name = "closure"
    writes = (CLOSURE, CLOSURE_DAILY)

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        settings = ctx.station.closure
        named = change.instrument in (*feed_names(settings).values(), settings.weather_feed)
        if named and comparable(ctx) and change.instrument in needed_feeds(ctx):
            yield SpanTask(*whole_bins(change.start, change.end, DAY))

    def run(self, ctx: Context, task: SpanTask) -> None:
        span = whole_bins(task.start, task.end, DAY)
        hourly = daily = Results.empty()
        if comparable(ctx):
            hours, closed = read_hours(ctx, *span), ctx.closed(*needed_feeds(ctx))
            hourly, ratios = _hourly(ctx, hours, closed)
            daily = _daily(ctx, hours.start, ratios, closed)
            reconciled, note = volume_note(ctx)
            ctx.health("closure", "ok" if reconciled else "waiting", note)
        else:
            ctx.health("closure", None)
        ctx.write(CLOSURE, *span, hourly)
        ctx.write(CLOSURE_DAILY, *span, daily)

    def settings(self, ctx: Context) -> object:
        return (
            ctx.station.closure,
            ctx.station.altitude,
            volumes(ctx),
            needed_feeds(ctx),
            volume_note(ctx),
        )

    def margin(self, ctx: Context) -> tuple[int, int]:
        return DAY, DAY


def _hourly(ctx: Context, hours: Hours, closed: int) -> tuple[Results, dict[str, Floats]]:
    columns, coverage, ratios = {}, [], {}
    for name, pair in compare(hours.feeds, ctx.station.closure).items():
        both = ~np.isnan(pair.first + pair.second)
        ratios[name] = pair.ratio
        columns[f"{name}_ratio"] = ratios[name]
        columns[f"{name}_mass"] = np.where(both, pair.first, np.nan)
        columns[f"{name}_reference"] = np.where(both, pair.second, np.nan)
        coverage += [
            np.where(both, np.min([hours.coverage[r] for r in PAIRS[name].roles], axis=0), 0)
        ] * 3
    if not columns:
        return Results.empty(), {}
    if "acsm_smps" in ratios and "ce" in hours.feeds["acsm"]:
        ratios["ce"] = efficiency_against_smps(hours.feeds, ctx.station.closure)
    data = Observations.of(hours.start, hours.start + HOUR, columns)
    rows = Results.of(data, data.end <= closed, np.column_stack(coverage))
    return _without_empty(rows), ratios


def _daily(ctx: Context, start: Times, ratios: dict[str, Floats], closed: int) -> Results:
    """A day is judged only once it is closed, so that a half day raises no alarm."""
    days = np.unique(start // DAY * DAY)
    values, coverage = np.full((2, len(days), len(ratios)), np.nan)
    for column, ratio in enumerate(ratios.values()):
        judged, medians = daily_medians(start, ratio, ctx.station.closure.min_hours)
        values[np.searchsorted(days, judged), column] = medians
        known = np.searchsorted(days, start[~np.isnan(ratio)], side="right") - 1
        coverage[:, column] = np.bincount(known, minlength=len(days)) / 24
    data = Observations(days, days + DAY, tuple(ratios), values, np.full(values.shape, np.nan))
    return _without_empty(Results.of(data, True, coverage).take(data.end <= closed))


def _without_empty(rows: Results) -> Results:
    return rows.take(np.flatnonzero(~np.isnan(rows.data.values).all(axis=1)))
