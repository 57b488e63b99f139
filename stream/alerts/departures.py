"""Cities that have left the config and stations that have left the store, which get no tick."""

from ...connectors.data.results import Results
from ...connectors.data.times import BEGINNING, FOREVER
from ..engine.ledger import Ledger, fault_subject, settings_key
from ..engine.sources import Document
from .city_steps import SUBJECT
from .pager import CITY_ALERTS, STATION_ALERTS, open_alerts, pager
from .station_steps import StationAlerts
from .watch_steps import ODDS


def close_departed_cities(ledger: Ledger) -> list[str]:
    """Close their alerts, and take back their rows and health. One that returns is made anew."""
    store = ledger.store
    owners = {owner for _, owner, _ in store.results.keys("episodes")}
    owners |= {row.owner for row in store.notes.health() if row.subject == SUBJECT}
    owners |= _alerted(ledger, CITY_ALERTS)
    departed = sorted(owners.difference(ledger.cities))
    for city in departed:
        _close_city(ledger, city)
    return departed


def ask_departed_stations(ledger: Ledger) -> None:
    for step in ledger.steps:
        if isinstance(step, StationAlerts):
            for owner in _alerted(ledger, STATION_ALERTS).difference(ledger.owners(step)):
                ledger.ask(step, owner, None)


def _close_city(ledger: Ledger, city: str) -> None:
    ctx, steps = ledger.context(city), [step for step in ledger.steps if step.for_cities]
    moved = city in ledger.config.cities
    why = "has moved to another host" if moved else "has left the config"
    with pager(ctx, CITY_ALERTS) as alerts:
        for key in [*alerts.memory.open]:
            alerts.withdraw(key, f"The city {city} {why}. This says nothing about its air.")
        alerts.memory.marks.clear()
        alerts.memory.suspected.clear()
    ctx.health(SUBJECT, None)
    ctx.put_document(ODDS, None)
    for step in steps:
        ctx.health(fault_subject(step), None)
        ledger.store.put(settings_key(step, city), None)
        for table in step.tables:
            key = table.name, city, ""
            revision = ledger.store.results.write(key, (BEGINNING, FOREVER), Results.empty())
            # The points of a city that has moved are the other host's now.
            if ledger.points and not moved:
                ledger.send(ledger.points.of_revision(key, revision))
    ledger.apply(ctx, steps[0])


def _alerted(ledger: Ledger, document: Document) -> set[str]:
    owners = ledger.store.notes.owners_of(document.name)
    return {owner for owner in owners if open_alerts(ledger.store, owner, document)}
