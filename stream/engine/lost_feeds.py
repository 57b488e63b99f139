"""What a station's results do when one of its feeds is erased, renamed or taken back."""

from ...connectors.data.results import Results
from ...connectors.data.times import BEGINNING, FOREVER
from ..alerts.city_steps import SUBJECT as CITY_SUBJECT
from ..alerts.pager import CITY_ALERTS, EVENT, STATION_ALERTS
from ..qc.feeds.findings import document_name
from .ledger import Ledger, settings_key
from .step import Step

_ALIGNED = "aligned"


def start_afresh(ledger: Ledger, station: str) -> None:
    """Take back all that the models made of a station, so that `settle_config` makes it anew.

    No step has to know how to outlive the feeds that it reads.
    """
    store, ctx = ledger.store, ledger.context(station)
    steps = [step for step in ledger.steps if not step.for_cities]
    tables, feeds = {table.name for step in steps for table in step.tables}, ctx.feeds()
    for step in steps:
        if not any(table.name == _ALIGNED for table in step.tables):
            store.put(settings_key(step, station), None)
            # A fit that is under way then counts as stale.
            store.db.execute("DELETE FROM tasks WHERE step = ? AND owner = ?", (step.name, station))
    for table, _, part in store.results.keys(owner=station):
        if table in tables and not (table == _ALIGNED and part in feeds):
            ctx.write(table, BEGINNING, FOREVER, Results.empty(), part)
    # A city may have the station's name.
    kept = (STATION_ALERTS, CITY_ALERTS, *map(document_name, feeds))
    for name in ctx.document_names(""):
        if not name.startswith(kept):
            ctx.put_document(name, None)
    for row in store.notes.health(station):
        if row.subject.split()[0] not in (*feeds, CITY_SUBJECT):
            ctx.health(row.subject, None)
    ctx.put_events([], [e for e in ctx.events() if e.kind != EVENT and e.subject not in feeds])
    ledger.commit(Step(), ctx)
