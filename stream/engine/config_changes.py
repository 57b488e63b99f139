"""Finds what a changed config makes stale."""

import hashlib
from collections.abc import Iterator

import msgspec

from ...connectors.data.times import BEGINNING, FOREVER, Span
from ..intake.recording import sample_changes
from .ledger import Ledger, describe, settings_key
from .sources import SAMPLES, Change
from .step import AnyStep


def settle_config(ledger: Ledger, stations: list[str] | None = None) -> None:
    """Queue a recomputation wherever settings differ from those that the results were made with."""
    store = ledger.store
    for feed in store.feeds.all() if stations is None else _feeds_of(ledger, stations):
        declared = ledger.config.station(feed.station).instruments.get(feed.instrument)
        if _differs(ledger, f"settings/feed/{feed.station}/{feed.instrument}", declared):
            ledger.announce(sample_changes(ledger.config, feed, store.samples.spans(feed)))
    for step in ledger.steps:
        if stations is None or not step.for_cities:
            for owner in ledger.owners(step) if stations is None else stations:
                _settle_step(ledger, step, owner)


def _settle_step(ledger: Ledger, step: AnyStep, owner: str) -> None:
    key = settings_key(step, owner)
    try:
        settings = step.settings(ledger.context(owner))
    except (ValueError, OSError) as error:
        ledger.store.put(key, None)
        ledger.report_fault(step, owner, describe(error))
        return
    if not _differs(ledger, key, settings):
        return
    ledger.report_fault(step, owner, None)
    for change in _everything(ledger, step, owner):
        ledger.ask(step, owner, change)
    if not step.background:
        # Rows that the new settings no longer produce must go too.
        for table in step.tables:
            for key in ledger.store.results.keys(table.name, owner):
                start, end = ledger.store.results.extent(*key) or (0, 0)
                ledger.queue(step, owner, step.redo(key[2], start, end))


def _everything(ledger: Ledger, step: AnyStep, owner: str) -> Iterator[Change]:
    """All that a step reads, as if it had just changed."""
    stations, reads = ledger.stations_of(step, owner), ledger.graph.reads(step)
    if SAMPLES in reads:
        for feed in _feeds_of(ledger, stations):
            yield from sample_changes(ledger.config, feed, ledger.source.samples.spans(feed))
    for table in reads:
        for reader in dict.fromkeys([*stations, owner]):
            for key in ledger.store.results.keys(table.name, reader):
                span: Span = ledger.store.results.extent(*key) or (BEGINNING, FOREVER)
                yield Change(table, reader, key[2], *span, of_city=reader not in stations)


def _feeds_of(ledger: Ledger, stations: list[str]) -> list:
    return [feed for station in stations for feed in ledger.source.feeds.of(station).values()]


def _differs(ledger: Ledger, key: str, settings: object) -> bool:
    """Remember settings by their digest, and tell whether they are new."""
    digest = hashlib.sha256(msgspec.json.encode(settings, order="sorted")).hexdigest()
    differs = ledger.store.get(key) != digest
    if differs:
        ledger.store.put(key, digest)
    return differs
