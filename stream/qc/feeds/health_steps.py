"""Whether each feed is still reporting, and with valid samples."""

from collections.abc import Iterable

from ....connectors.data.times import HOUR, SECOND, format_duration, format_time
from ....connectors.store.feeds import Feed
from ....connectors.store.notes import State
from ...engine.context import Context
from ...engine.sources import HEALTH, SAMPLES, Change
from ...engine.tasks import FeedTask, Task
from .base import FeedStep
from .silence import feed_state, silence_limit
from .validity import any_valid, holds_measurement, why_invalid


class FeedHealth(FeedStep[Task]):
    """The clock asks for the whole station, and a change for its own feed."""

    name = "feed_health"
    writes = (HEALTH,)

    def touched(self, ctx: Context, change: Change) -> Iterable[Task]:
        known, feed = ctx.state(change.instrument), ctx.feed(change.instrument)
        if known is None or feed is None:
            return [Task()]
        # The clock finds the next silence, and an invalid spell that no hourly mean shows yet.
        if known == "ok" and (change.source == SAMPLES or _has_mean(ctx, feed, feed.first)):
            return []
        return [FeedTask(change.instrument)]

    def tick(self, ctx: Context) -> Iterable[Task]:
        return [Task()]

    def run(self, ctx: Context, task: Task) -> None:
        for name, feed in ctx.feeds().items():
            if not isinstance(task, FeedTask) or task.instrument == name:
                state, message = _judge(ctx, feed)
                ctx.health(name, state, message)
                _report_idle_settings(ctx, feed)
                ctx.gauge(name, "lag", max(ctx.now - feed.last, 0) / SECOND)
                ctx.gauge(name, "silent", float(state == "silent"))


def _judge(ctx: Context, feed: Feed) -> tuple[State, str]:
    state = feed_state(ctx.config, feed, ctx.state(feed.instrument), ctx.now)
    limit = silence_limit(ctx.config, feed)
    if state == "silent":
        since = f"no sample since {format_time(feed.last)}"
        return state, f"{since}; expected one within {format_duration(limit)}"
    if state == "retired":
        return state, "retired"
    if not _is_invalid(ctx, feed, limit):
        return "ok", "reporting"
    reason = why_invalid(ctx, feed, feed.last - limit)
    return "invalid", f"no sample has been valid for over {format_duration(limit)}: {reason}"


def _is_invalid(ctx: Context, feed: Feed, limit: int) -> bool:
    try:
        ctx.station.instrument(feed.instrument)
    except ValueError:
        return False  # No longer declared, so there are no checks to judge by.
    start = feed.last - limit
    return (
        feed.first < start and not _has_mean(ctx, feed, start) and not any_valid(ctx, feed, start)
    )


def _has_mean(ctx: Context, feed: Feed, start: int) -> bool:
    """The newest hourly mean is valid, and begins no earlier than `start`. This is quick."""
    rows = ctx.aligned(feed.instrument, max(start, feed.last - HOUR), feed.last)
    return len(rows) > 0 and holds_measurement(ctx, feed, rows.data)


def _report_idle_settings(ctx: Context, feed: Feed) -> None:
    """A misspelt variable would otherwise stay uncalibrated or unchecked without a word."""
    from ..spellings import idle_settings

    name = feed.instrument
    declared = ctx.station.instruments.get(name)
    named = declared and (declared.calibrations or declared.checks.ranges)
    idle = idle_settings(ctx.variables(name), ctx.station, name) if named else {}
    for key in ("calibrations", "checks.ranges"):
        subject = f"{name} {key}"
        if key in idle:
            ctx.health(subject, "warning", f"the feed has {idle[key]}")
        elif ctx.state(subject):
            ctx.health(subject, None)
