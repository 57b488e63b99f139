"""Events `overlap`, `long_sample` and `absurd_date`: samples whose times cannot be right."""

from collections.abc import Iterable
from functools import partial

import msgspec

from ....connectors.data.flags import OVERRIDE
from ....connectors.data.times import DAY, Span, format_duration, merge_spans
from ....connectors.store.feeds import Feed
from ....connectors.store.notes import Event
from ....models.checks import timing
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.tasks import FeedSpanTask
from ..stored_samples import cycle_of
from . import findings
from .base import FeedStep
from .findings import DATE, LONG, OVERLAP, command, moment
from .surroundings import judged, surrounded


class Found(msgspec.Struct):
    shared: list[Span] = []
    long: list[Span] = []


class SampleTimes(FeedStep[FeedSpanTask]):
    """Each task renews its own part of a feed's findings, and the events follow from them all."""

    name = "sample_times"

    def touched(self, ctx: Context, change: Change) -> Iterable[FeedSpanTask]:
        return [FeedSpanTask(change.start, change.end, change.instrument)]

    def run(self, ctx: Context, task: FeedSpanTask) -> None:
        if (feed := ctx.feed(task.instrument)) is None:
            return
        known = findings.recall(ctx, task.instrument, "times", Found) or Found()
        found = _renewed(ctx, feed, task.span, known)
        if found != known or found.shared or found.long:
            findings.note(ctx, task.instrument, "times", found if found != Found() else None)
            _report(ctx, feed, found)
        findings.report(
            ctx, task.instrument, DATE, [_stray(feed, s) for s in _stray_spans(ctx, feed)]
        )


def _renewed(ctx: Context, feed: Feed, span: Span, known: Found) -> Found:
    read = partial(ctx.sample_times, feed)
    cycle = cycle_of(ctx.station.instrument(feed.instrument))
    data = surrounded(read, feed, span, 2 * timing.NEIGHBOURS, max(feed.cadence, cycle or 0))
    low, high = span
    shared = [(max(a, low), min(b, high)) for a, b in timing.overlaps(data.start, data.end, cycle)]
    shared += [p for a, b in known.shared for p in ((a, min(b, low)), (max(a, high), b))]
    low, high = judged(data, span, timing.NEIGHBOURS)
    rows = timing.long_samples(data.start, data.end) & (data.start >= low) & (data.start < high)
    long = [own for own in known.long if not low <= own[0] < high]
    long += zip(data.start[rows].tolist(), data.end[rows].tolist(), strict=True)
    return Found(merge_spans([(a, b) for a, b in shared if a < b]), sorted(long))


def _report(ctx: Context, feed: Feed, found: Found) -> None:
    # A long sample overlaps all that it covers, which is no news.
    shared = [s for s in found.shared if not any(a <= s[0] and s[1] <= b for a, b in found.long)]
    overlaps = [_overlap(feed, span) for span in merge_spans(shared, DAY)]
    findings.report(ctx, feed.instrument, OVERLAP, overlaps)
    long = [_long(feed, span) for span in found.long if not _is_vouched_for(ctx, feed, span[0])]
    findings.report(ctx, feed.instrument, LONG, long)


def _stray_spans(ctx: Context, feed: Feed) -> list[Span]:
    if feed.last - feed.first < timing.YEARS_APART:
        return []
    stretches = merge_spans(ctx.sample_spans(feed), timing.YEARS_APART)
    # The store knows the start of a later stretch only to the month.
    for at, (start, end) in enumerate(stretches[1:-1], 1):
        if end - start < 120 * DAY and len(data := ctx.sample_times(feed, start, end)):
            stretches[at] = int(data.start[0]), end
    return [s for s in timing.stray_stretches(stretches) if not _is_vouched_for(ctx, feed, s[0])]


def _is_vouched_for(ctx: Context, feed: Feed, start: int) -> bool:
    data = ctx.samples(feed.instrument, start, start + 1)
    return bool(data.flagged([OVERRIDE])[data.start == start].any())


def _overlap(feed: Feed, span: Span) -> Event:
    text = (
        f"samples overlap each other from {moment(span[0])} to {moment(span[1])}. If a file was "
        "imported under two time zones, take one import back with `supersite undo ID`. Otherwise "
        f"use {command('erase', feed, *span)} and send the right samples again"
    )
    return Event(feed.station, OVERLAP, feed.instrument, *span, True, text)


def _long(feed: Feed, span: Span) -> Event:
    text = (
        f"the sample from {moment(span[0])} to {moment(span[1])} lasts "
        f"{format_duration(span[1] - span[0])}, far longer than its neighbours. If a clock was "
        f"set while it ran, use {command('erase', feed, span[0], span[0] + 1)}"
    )
    return Event(feed.station, LONG, feed.instrument, *span, True, text)


def _stray(feed: Feed, span: Span) -> Event:
    text = (
        f"the samples from {moment(span[0])} to {moment(span[1])} lie years before the rest, as "
        f"after a clock's reset. Use {command('erase', feed, *span)}, or `supersite shift` if "
        "their true time is known"
    )
    return Event(feed.station, DATE, feed.instrument, *span, True, text)
