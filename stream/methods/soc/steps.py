"""Table `carbon`: hourly POC and SOC."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from ....connectors.data.results import Results
from ....connectors.data.times import DAY, FOREVER, HOUR, Span, format_time, whole_bins
from ....connectors.store.runs.view import LIVE
from ....models.seasons import local_hours, periods
from ....models.settings import duration
from ....models.settings.soc import IONS
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.step import Step
from ...engine.tasks import SpanTask
from .config import SocConfig
from .tables import CARBON, GIVEN_OC

SHORT_CHANGE = 8 * HOUR
RIVAL = "carbon tracer"
"""The subject in `health` that names a clearly better tracer."""


@dataclass(frozen=True)
class LocalHourTask(SpanTask):
    """Only the rows whose group draws on one hour of the local day."""

    hour: int


class Carbon(Step[SpanTask]):
    name = "carbon"
    writes = (CARBON,)

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        settings = ctx.station.soc
        if change.instrument not in _feeds(settings) or not (
            feed := ctx.feed(settings.carbon_feed)
        ):
            return
        # A correction may have shortened the feed, so the stored rows count too.
        stored = ctx.extent(CARBON) or (feed.first, feed.last)
        first, last = min(feed.first, stored[0]) - DAY, max(feed.last, stored[1]) + HOUR
        slack = _slack(ctx)
        start, end = max(change.start - slack, first), min(change.end + slack, last + DAY)
        if start >= end:
            return
        # Groups measure their noise by each sample's step from the one before.
        start, end = whole_bins(start, end + HOUR * (end < feed.last), HOUR)
        if settings.groups == "rolling":
            low, high = start, end + duration(settings.window)
        else:
            low, high = _periods(ctx, start, end)
        low, high = whole_bins(max(low, first), min(high, last + DAY), HOUR)
        if (
            settings.groups == "rolling"
            and settings.tracer != "auto"
            and end - start <= SHORT_CHANGE
        ):
            hours = local_hours(np.arange(start, end, HOUR), _timezone(ctx))
            yield from (LocalHourTask(low, high, int(hour)) for hour in hours)
        else:
            yield SpanTask(low, high)

    def run(self, ctx: Context, task: SpanTask) -> None:
        settings, rows = _settings(ctx), Results.empty()
        hour = task.hour if isinstance(task, LocalHourTask) else None
        _report_inputs(ctx, settings)
        _report_rival(ctx, task, settings)
        if ctx.feed(settings.ion_feed) and len(ctx.aligned(settings.carbon_feed, *task.span)):
            from ....models.carbon.ratios import convergence_warning
            from ....models.carbon.split import Scope, split_carbon
            from .rows import carbon_rows, hourly_rows

            low, high = _periods(ctx, task.start, task.end)
            span = max(low - _slack(ctx), -FOREVER), min(high + _slack(ctx), FOREVER)
            carbon, ions, wind = (hourly_rows(ctx.aligned(f, *span)) for f in _feeds(settings))
            scope = Scope(task.start, task.end, hour)
            split = split_carbon(carbon, ions, wind, settings, _timezone(ctx), scope)
            rows = carbon_rows(split, _closing(ctx, split.start) <= _closed(ctx))
            if warning := convergence_warning(split.values):
                ctx.health(f"carbon from {format_time(task.start)}", "warning", warning)
        if hour is not None:
            old = ctx.read(CARBON, task.start, task.end)
            kept = local_hours(old.data.start, _timezone(ctx)) != hour
            rows = Results.concat(
                [old.take(kept & ~np.isin(old.data.start, rows.data.start)), rows]
            )
        ctx.write(CARBON, task.start, task.end, rows)

    def settings(self, ctx: Context) -> object:
        return _settings(ctx), _timezone(ctx), GIVEN_OC

    def chunk(self, ctx: Context, task: SpanTask) -> int:
        return FOREVER if ctx.station.soc.groups == "none" else 120 * DAY

    def margin(self, ctx: Context) -> tuple[int, int]:
        settings = ctx.station.soc
        if settings.groups == "rolling":
            return duration(settings.window) + _slack(ctx), _slack(ctx)
        yearly = settings.groups == "seasons" and len(settings.seasons[0]) == len("MM-DD")
        reach = 367 * DAY if yearly else FOREVER
        return reach, reach


def _settings(ctx: Context) -> SocConfig:
    # Sampling takes seconds, which would stall every station.
    live = ctx.run == LIVE
    return structs.replace(ctx.station.soc, sampler="quadrature") if live else ctx.station.soc


def _feeds(settings: SocConfig) -> tuple[str, str, str]:
    return settings.carbon_feed, settings.ion_feed, settings.wind_feed


def _timezone(ctx: Context) -> str:
    return ctx.station.timezone or "UTC"


def _slack(ctx: Context) -> int:
    """How far a sample longer than an hour ties hours together."""
    longest = 0
    for name in _feeds(ctx.station.soc)[:2]:
        if feed := ctx.feed(name):
            cycle = ctx.station.instrument(name).cycle
            longest = max(longest, feed.longest, duration(cycle) if cycle else 0)
    return 0 if longest <= HOUR else whole_bins(0, longest, HOUR)[1]


def _periods(ctx: Context, start: int, end: int) -> Span:
    """The span that the groups of these hours are drawn from."""
    low, high = periods(np.array([start, end - HOUR]), ctx.station.soc, _timezone(ctx))
    return int(low[0]), int(high[1])


def _closed(ctx: Context) -> int:
    """A station without a wind feed does not wait for one."""
    return ctx.closed(*(name for name in _feeds(ctx.station.soc) if ctx.feed(name)))


def _closing(ctx: Context, start: np.ndarray) -> np.ndarray:
    """When each row's group is complete. A period without an end does not hold its rows open."""
    _, end = periods(start, ctx.station.soc, _timezone(ctx))
    return np.where(end >= FOREVER, start + HOUR, end)


def _report_rival(ctx: Context, task: SpanTask, settings: SocConfig) -> None:
    """Judged on the period of the newest hour, by the tasks that reach that hour."""
    feed, rival = ctx.feed(settings.carbon_feed), None
    if feed and ctx.feed(settings.ion_feed):
        from ....models.carbon.rival import rival_tracer
        from .rows import hourly_rows

        _, end = whole_bins(feed.first, feed.last, HOUR)
        if task.end < end:
            return
        low, high = _periods(ctx, end - HOUR, end)
        span = max(low, -FOREVER), min(high, FOREVER)
        carbon, ions = (hourly_rows(ctx.aligned(name, *span)) for name in _feeds(settings)[:2])
        rival = rival_tracer(carbon, ions, settings)
    ctx.health(RIVAL, "warning" if rival else None, rival.message if rival else "")


def _report_inputs(ctx: Context, settings: SocConfig) -> None:
    tracers = IONS if settings.tracer == "auto" else (settings.tracer,)
    if not {"oc", "ec"} <= ctx.variables(settings.carbon_feed):
        ctx.health("carbon", "waiting", f"needs oc and ec from feed {settings.carbon_feed}")
    elif ctx.variables(settings.ion_feed).isdisjoint(tracers):
        needed = f"needs {' or '.join(tracers)} from feed {settings.ion_feed}"
        ctx.health("carbon", "waiting", f"{needed}; soc.ion_feed names another")
    elif "wd" not in ctx.variables(settings.wind_feed):
        ctx.health("carbon", "ok", f"groups use all winds: no wd from feed {settings.wind_feed}")
    else:
        ctx.health("carbon", "ok")
