"""Event `clock_skew`: a feed's samples keep ending after they have arrived."""

from collections.abc import Iterable
from typing import NamedTuple

from ....connectors.data.times import MINUTE, format_duration
from ....connectors.store.feeds import Feed
from ....connectors.store.notes import Event
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.tasks import FeedTask
from . import findings
from .base import FeedStep
from .findings import SKEW, command, moment

_TOLERANCE = 2 * MINUTE
_SAMPLES = 3


class Streak(NamedTuple):
    """The newest samples that were all early."""

    start: int
    last: int
    samples: int
    ahead: int
    """The most that one of them ended after its arrival."""
    corrections: int


class ClockSkew(FeedStep[FeedTask]):
    name = "clock_skew"

    def touched(self, ctx: Context, change: Change) -> Iterable[FeedTask]:
        feed = ctx.feed(change.instrument)
        if feed and (_is_early(feed) or findings.recall(ctx, change.instrument, SKEW, Streak)):
            yield FeedTask(change.instrument)

    def run(self, ctx: Context, task: FeedTask) -> None:
        if (feed := ctx.feed(task.instrument)) is None:
            return
        streak = _extended(findings.recall(ctx, task.instrument, SKEW, Streak), feed)
        findings.note(ctx, task.instrument, SKEW, streak)
        # An event outlasts its streak, unless its last samples have been moved or erased.
        events = {
            event.start: event._replace(active=False)
            for event in findings.events_of(ctx, task.instrument, SKEW)
            if event.end <= feed.last
        }
        if streak and streak.samples >= _SAMPLES:
            events[streak.start] = _event(feed, streak)
        findings.report(ctx, task.instrument, SKEW, list(events.values()))


def _is_early(feed: Feed) -> bool:
    return feed.last - feed.received > _TOLERANCE


def _extended(streak: Streak | None, feed: Feed) -> Streak | None:
    if not _is_early(feed):
        return None
    ahead = feed.last - feed.received
    unfinished = -(-ahead // feed.cadence)
    # An hour under way may be reported early, and is then corrected.
    if streak and feed.last >= streak.last and (
        feed.corrections == streak.corrections or unfinished > 1
    ):  # fmt: skip
        samples = max(streak.samples + (feed.last > streak.last), unfinished)
        return Streak(streak.start, feed.last, samples, max(ahead, streak.ahead), feed.corrections)
    start = max(feed.last - unfinished * feed.cadence, feed.first)
    return Streak(start, feed.last, unfinished, ahead, feed.corrections)


def _event(feed: Feed, streak: Streak) -> Event:
    minutes = round(streak.ahead / MINUTE)
    # A wrong time zone is off by quarters of an hour, less the samples' delay.
    minutes += late if minutes > 15 and (late := -minutes % 15) <= 3 else 0
    span = streak.start, feed.last
    text = (
        f"since {moment(streak.start)} or earlier, samples end up to "
        f"{format_duration(streak.ahead)} after they arrive, so their clock is ahead. Set it, "
        f"then use {command('shift', feed, *span, f'--by=-{minutes}min')}"
    )
    return Event(feed.station, SKEW, feed.instrument, *span, True, text)
