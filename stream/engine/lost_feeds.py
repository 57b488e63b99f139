"""What a station's results do when one of its feeds is erased, renamed or taken back."""

from ...connectors.data.results import Results
from ...connectors.data.times import BEGINNING, FOREVER
from ..alerts.city_steps import SUBJECT as CITY_SUBJECT
from ..alerts.pager import CITY_ALERTS, EVENT, STATION_ALERTS
from ..qc.feeds.findings import findings_of
from .ledger import Ledger, settings_key
from .sources import ALIGNED, Document


def start_afresh(ledger: Ledger, station: str) -> None:
    """Take back all that the models made of a station, so that `settle_config` makes it anew.

    No step has to know how to outlive the feeds that it reads.
    """
    store, ctx = ledger.store, ledger.context(station)
    steps = [step for step in ledger.steps if not step.for_cities]
    tables, feeds = {table.name: table for step in steps for table in step.tables}, ctx.feeds()
    for step in steps:
        if ALIGNED not in step.writes:
            store.put(settings_key(step, station), None)
            # A fit that is under way then counts as stale.
            store.tasks.drop(step.name, station)
    for name, _, part in store.results.keys(owner=station):
        if name in tables and not (tables[name] == ALIGNED and part in feeds):
            ctx.write(tables[name], BEGINNING, FOREVER, Results.empty(), part)
    # A city may have the station's name.
    kept = tuple(own.stored_name for own in (STATION_ALERTS, CITY_ALERTS, *map(findings_of, feeds)))
    for name in store.notes.document_names(station):
        if not name.startswith(kept):
            ctx.put_document(Document(name), None)
    for row in ctx.all_health():
        if row.subject.split()[0] not in (*feeds, CITY_SUBJECT):
            ctx.health(row.subject, None)
    ctx.put_events([], [e for e in ctx.events() if e.kind != EVENT and e.subject not in feeds])
    ledger.apply(ctx)
