"""A step that follows each feed's samples."""

from ....connectors.data.times import DAY, HOUR, MINUTE
from ...engine.context import Context
from ...engine.sources import EVENTS
from ...engine.step import Step, T

FAST_FEED_PAUSE = 10.0
_SAMPLES_A_TASK, _MOST_HOURS = 3000, 120 * 24


class FeedStep(Step[T]):
    """It keeps its feed's pace. Most raise events, and have no part in re-fits."""

    writes = (EVENTS,)
    in_refits = False

    def chunk(self, ctx: Context, task: T) -> int:
        """Whole hours with a task's worth of samples. A feed's past may have another cadence."""
        if not (feed := ctx.feed(getattr(task, "instrument", ""))):
            return DAY
        start, end = task.span
        hours = min(max(_SAMPLES_A_TASK * feed.cadence // HOUR, 1), _MOST_HOURS)

        def has_over(count: int, hours: int) -> bool:
            return ctx.has_over(count, feed, max(start, end - hours * HOUR), end)

        while hours * HOUR < end - start and 8 * hours <= _MOST_HOURS:
            if has_over(_SAMPLES_A_TASK, 8 * hours):
                break
            hours *= 8
        while hours > 1 and end - start > 2 * HOUR and has_over(4 * _SAMPLES_A_TASK, hours):
            hours = max(hours // 8, 1)
        return hours * HOUR

    def pause(self, ctx: Context, task: T) -> float:
        """A backlog that has not yet reached the running hour need not wait."""
        feed = ctx.feed(getattr(task, "instrument", ""))
        is_fast = feed and feed.cadence < MINUTE and feed.last > ctx.now - HOUR
        return FAST_FEED_PAUSE if is_fast else 0.0
