"""Notes what a re-fit's tables draw on, so that later changes to it can be told."""

from collections.abc import Iterator

import msgspec
import numpy as np

from ...connectors.data.edits import FeedName
from ...connectors.data.times import FOREVER, HOUR, Span, whole_bins
from ...connectors.store.feeds import Feed
from ...connectors.store.runs.inputs import MEASURED, Dependence, Prints, Snapshot
from ...connectors.store.runs.view import RunRecord
from ...models.episodes.detection import look_back
from ..config import Config
from ..engine.ledger import Ledger
from ..engine.sources import ALIGNED, SAMPLES, Change
from ..engine.step import AnyStep, Step
from ..methods.episodes import composition
from ..methods.episodes.steps import Episodes
from .plan import describe_feeds


def input_span(ledger: Ledger, record: RunRecord) -> Span:
    """The run's span, with the margins that make its rows equal those of a whole record."""
    margins = [
        _margin(ledger, record, step, owner)
        for step in ledger.steps
        for owner in _owners(record, step)
    ]
    before, after = (max(sides) for sides in zip(*margins, strict=True))
    return whole_bins(record.start - before, record.end + after, HOUR)


def note_start(config: Config, ledger: Ledger, record: RunRecord) -> None:
    """Keep the live means of the feeds that the run corrects otherwise: its own will differ."""
    span = input_span(ledger, record)
    for feed in _feeds(ledger, record):
        name = feed.name
        live = Prints.of(ledger.source, name, span if _differs(config, ledger, name) else (0, 0))
        Snapshot.of(feed.closed, live.hours, live.marks, live.marks).save(ledger.store, name)


def note_finish(config: Config, ledger: Ledger, record: RunRecord) -> None:
    """Call it while the run still holds the hourly means of its margins."""
    span = input_span(ledger, record)
    for feed in _feeds(ledger, record):
        name = feed.station, feed.instrument
        began = Snapshot.load(ledger.store, name) or Snapshot(feed.closed)
        own = before = after = Prints.of(ledger.store, name, span)
        if _differs(config, ledger, name):
            before, after = began.prints(span)[1], Prints.of(ledger.source, name, span)
        hours = np.union1d(own.hours, before.hours)
        # An hour that changed during the run is known only by what the run made of it.
        live = np.where(before.at(hours) == after.at(hours), before.at(hours), own.at(hours))
        Snapshot.of(began.closed, hours, own.at(hours), live).save(ledger.store, name)
    _note_tables(ledger, record)


def note_old_run(config: Config, ledger: Ledger, record: RunRecord) -> None:
    """A run of format 1 has hourly means for its span only. Its margins count as they are now."""
    span = input_span(ledger, record)
    now_there = describe_feeds(ledger.source, record.stations, (record.start, record.end))
    for feed in _feeds(ledger, record):
        name, key = (feed.station, feed.instrument), f"{feed.station}/{feed.instrument}"
        own, live = Prints.of(ledger.store, name, span), Prints.of(ledger.source, name, span)
        hours = np.union1d(own.hours, live.hours)
        inside = (hours >= record.start) & (hours < record.end)
        marks = np.where(inside, own.at(hours), live.at(hours))
        untouched = now_there.get(key) == record.inputs.get("feeds", {}).get(key)
        others = live.at(hours) if untouched and _differs(config, ledger, name) else marks
        closed = min(feed.closed, record.created // HOUR * HOUR)
        Snapshot.of(closed, hours, marks, others).save(ledger.store, name)
    _note_tables(ledger, record)


def _note_tables(ledger: Ledger, record: RunRecord) -> None:
    for step in ledger.steps:
        for owner in _owners(record, step):
            for table in step.tables:
                if table.name != MEASURED:
                    _dependence(ledger, record, step, owner).save(ledger.store, table.name, owner)
    start, end = input_span(ledger, record)
    ledger.store.put("inputs from", start)
    ledger.store.put("inputs until", end)


def _dependence(ledger: Ledger, record: RunRecord, step: AnyStep, owner: str) -> Dependence:
    ctx = ledger.context(owner)
    if isinstance(step, Episodes) and not composition.supersites(ctx):
        feeds = [(station, ctx.city.feed) for station in ctx.city.stations]
        return Dependence(feeds, look_back(ctx.city), look_back(ctx.city))
    feeds = sorted(set(_feeds_read(ledger, record, step, owner)))
    if step.background and type(step).margin is Step.margin:
        return Dependence(feeds, FOREVER, FOREVER)  # One fit gives all of its rows.
    return Dependence(feeds, *_margin(ledger, record, step, owner))


def _feeds_read(ledger: Ledger, record: RunRecord, step: AnyStep, owner: str) -> Iterator[FeedName]:
    """Those that a step or one before it reacts to, or that its settings name but have no data."""
    ctx = ledger.context(owner)
    try:
        settings = msgspec.to_builtins(step.settings(ctx))
    except (ValueError, OSError):
        settings = None
    named = set(_texts(settings))
    for station in ledger.config.members(owner) if step.for_cities else [owner]:
        yield from ((station, name) for name in named)
        for name, feed in ctx.feeds(station).items():
            tables = {SAMPLES, ALIGNED}.intersection(ledger.graph.reads(step))
            changes = (Change(table, station, name, feed.first, feed.last) for table in tables)
            if any(True for change in changes for _ in step.touched(ctx, change)):
                yield station, name
    for earlier, of in _sources(ledger, record, step, owner):
        yield from _feeds_read(ledger, record, earlier, of)


def _margin(ledger: Ledger, record: RunRecord, step: AnyStep, owner: str) -> tuple[int, int]:
    """A step's margin adds to those of the steps that it reads."""
    own = step.margin(ledger.context(owner))
    earlier = [_margin(ledger, record, *source) for source in _sources(ledger, record, step, owner)]
    before, after = (own[side] + max((m[side] for m in earlier), default=0) for side in (0, 1))
    return min(before, FOREVER), min(after, FOREVER)


def _sources(
    ledger: Ledger, record: RunRecord, step: AnyStep, owner: str
) -> list[tuple[AnyStep, str]]:
    """The steps, other than the hourly means, whose output a step takes in, with their owners."""
    stations = ledger.stations_of(step, owner)
    return [
        (other, station)
        for other in ledger.graph.upstream(step)
        if ALIGNED not in other.writes
        for station in ([owner] if other.for_cities else stations)
        if station in _owners(record, other)
    ]


def _owners(record: RunRecord, step: AnyStep) -> list[str]:
    return record.cities if step.for_cities else record.stations


def _feeds(ledger: Ledger, record: RunRecord) -> list[Feed]:
    feeds = ledger.source.feeds.all(remote_too=True)
    return [feed for feed in feeds if feed.remote or feed.station in record.stations]


def _differs(config: Config, ledger: Ledger, feed: FeedName) -> bool:
    live, own = (one.station(feed[0]).instruments.get(feed[1]) for one in (config, ledger.config))
    return live != own


def _texts(settings: object) -> Iterator[str]:
    if isinstance(settings, str):
        yield settings
    elif isinstance(settings, dict):
        yield from _texts([*settings, *settings.values()])
    elif isinstance(settings, list | tuple):
        for item in settings:
            yield from _texts(item)
