"""Event `gap`: samples are missing from a time when the processor was away from its broker."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import msgspec
import numpy as np

from ....connectors.data.times import DAY, Span, format_duration
from ....connectors.store import Store
from ....connectors.store.feeds import Feed
from ....connectors.store.notes import Event
from ....models.checks.timing import holes
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.tasks import FeedSpanTask
from ..stored_samples import cycle_of
from . import findings
from .base import FeedStep
from .findings import GAP, moment
from .surroundings import surrounded

PATIENCE = 3 * DAY
"""How long a gap that nobody fills stays active."""
_SAMPLES_FOR_SPACING = 20


class Outage(NamedTuple):
    """Holes that begin from `last` to `reconnected` may be the broker's doing."""

    last: int
    """How far the feed had come."""
    reconnected: int


def watch_for_gap(store: Store, feed: Feed, outage: Outage) -> None:
    """Call it inside a transaction."""
    name = findings.findings_of(feed.instrument, GAP).stored_name
    body = store.notes.document(feed.station, name) or b"[]"
    outages = dict(msgspec.json.decode(body, type=list[Outage])) | dict([outage])
    store.notes.put_document(feed.station, name, msgspec.json.encode(sorted(outages.items())))
    task = FeedSpanTask(outage.last, outage.last + 1, feed.instrument)
    store.tasks.add(Gaps.name, feed.station, task.key, *task.span)


class Gaps(FeedStep[FeedSpanTask]):
    """A task names its outage by `last`."""

    name = "gaps"

    def touched(self, ctx: Context, change: Change) -> Iterable[FeedSpanTask]:
        for outage in _outages(ctx, change.instrument):
            event = _event_of(ctx, change.instrument, outage)
            # Until a gap is found, any sample may be the first behind it.
            if event is None or (change.start <= event.end and change.end >= outage.last):
                yield FeedSpanTask(outage.last, outage.last + 1, change.instrument)

    def tick(self, ctx: Context) -> Iterable[FeedSpanTask]:
        for event in ctx.events(GAP):
            for outage in _outages(ctx, event.subject) if event.active else ():
                if event.start == outage.last and ctx.now - outage.reconnected > PATIENCE:
                    yield FeedSpanTask(outage.last, outage.last + 1, event.subject)

    def run(self, ctx: Context, task: FeedSpanTask) -> None:
        if (feed := ctx.feed(task.instrument)) is None:
            return
        outages = _outages(ctx, task.instrument)
        events = {event.start: event for event in findings.events_of(ctx, task.instrument, GAP)}
        for outage in [own for own in outages if task.start <= own.last < task.end]:
            recent = ctx.now - outage.reconnected <= PATIENCE
            if missing := _missing(ctx, feed, outage):
                events[outage.last] = _event(feed, outage, missing, active=recent)
                continue
            if gap := events.get(outage.last):
                text = f"the gap between {moment(gap.start)} and {moment(gap.end)} has been filled"
                events[outage.last] = gap._replace(active=False, message=text)
            if gap or not recent or feed.last > outage.reconnected:
                outages.remove(outage)
        findings.note(ctx, task.instrument, GAP, outages)
        findings.report(ctx, task.instrument, GAP, list(events.values()))


def _outages(ctx: Context, instrument: str) -> list[Outage]:
    return findings.recall(ctx, instrument, GAP, list[Outage]) or []


def _event_of(ctx: Context, instrument: str, outage: Outage) -> Event | None:
    events = findings.events_of(ctx, instrument, GAP)
    return next((event for event in events if event.start == outage.last), None)


def _missing(ctx: Context, feed: Feed, outage: Outage) -> list[Span]:
    spacing = max(feed.cadence, cycle_of(ctx.station.instrument(feed.instrument)) or 0)
    span = outage.last, max(min(outage.reconnected, feed.last), outage.last) + 1
    read = partial(ctx.sample_times, feed)
    data = surrounded(read, feed, span, _SAMPLES_FOR_SPACING, spacing)
    # An instrument may rest between its samples.
    usual = np.diff(data.start[data.start < outage.last][-_SAMPLES_FOR_SPACING:])
    found = holes(data.start, data.end, max(spacing, np.quantile(usual, 0.9) if len(usual) else 0))
    return [hole for hole in found if outage.last <= hole[0] < span[1]]


def _event(feed: Feed, outage: Outage, missing: list[Span], *, active: bool) -> Event:
    start, end = missing[0][0], missing[-1][1]
    text = (
        f"{format_duration(sum(b - a for a, b in missing))} of samples are missing between "
        f"{moment(start)} and {moment(end)}, after the processor was away from its broker. "
        "Send them again, or use `supersite import` on the instrument's files"
    )
    return Event(feed.station, GAP, feed.instrument, outage.last, end, active, text)
