"""What is wrong with a feed's data: its events, its row in `health` and its documents."""

from collections.abc import Sequence
from typing import Any

import msgspec

from ....connectors.data.times import SECOND, format_time, whole_bins
from ....connectors.store.feeds import Feed
from ....connectors.store.notes import Event
from ...engine.context import Context
from ...engine.sources import Document

GAP, SKEW, OVERLAP, LONG = "gap", "clock_skew", "overlap", "long_sample"
DATE, UNIT = "absurd_date", "unit_step"


def events_of(ctx: Context, instrument: str, kind: str) -> list[Event]:
    return [event for event in ctx.events(kind) if event.subject == instrument]


def report(ctx: Context, instrument: str, kind: str, events: Sequence[Event]) -> None:
    """Replace a feed's events of one kind. The latest active one is a warning in `health`."""
    before = events_of(ctx, instrument, kind)
    if not events and not before:
        return
    ctx.put_events(events, replacing=before)
    subject = f"{instrument} {kind.replace('_', ' ')}"
    if active := sorted(event for event in events if event.active):
        more = f" ({len(active) - 1} more in `supersite export events`)" * (len(active) > 1)
        ctx.health(subject, "warning", active[-1].message + more)
    else:
        ctx.health(subject, None)


def recall(ctx: Context, instrument: str, what: str, shape: Any) -> Any:
    """What a step has noted of a feed, or None."""
    body = ctx.document(findings_of(instrument, what))
    return body and msgspec.json.decode(body, type=shape)


def note(ctx: Context, instrument: str, what: str, content: Any) -> None:
    """Empty content leaves no document."""
    name, body = findings_of(instrument, what), msgspec.json.encode(content) if content else None
    if body != ctx.document(name):
        ctx.put_document(name, body)


def moment(time: int) -> str:
    return format_time(time // SECOND * SECOND)


def command(verb: str, feed: Feed, start: int, end: int, options: str = "") -> str:
    """An edit of a span, ready to be given its reason."""
    first, last = map(format_time, whole_bins(start, end, SECOND))
    target = f"--station {feed.station} --instrument {feed.instrument} --from {first} --to {last}"
    return f"`supersite {verb} {target} {options + ' ' * bool(options)}--reason TEXT`"


def findings_of(instrument: str, what: str = "") -> Document:
    return Document("feed/").at(f"{instrument}/{what}")
