"""What a start does for the parts that lie outside the steps: alerts, InfluxDB and re-fits."""

import logging
import sqlite3

from ...connectors.influx.resend_requests import Resend, note_owners_sent, owners_sent
from ...connectors.store import Store
from ...connectors.store.runs.view import LIVE, choose_runs, current_runs, open_run, run_names
from ..alerts.departures import close_departed_cities
from ..config import Config
from ..engine.ledger import Ledger

log = logging.getLogger(__name__)


def take_up_outputs(ledger: Ledger) -> None:
    config, store = ledger.config, ledger.store
    departed = close_departed_cities(ledger)
    _follow_influx(config, store)
    for name in run_names(config.data_path):
        try:
            _take_up_run(config, store, name)
        except (ValueError, OSError, sqlite3.Error) as error:
            log.warning("run %s cannot be read: %s", name, error)
    try:
        if store.get("current run") or current_runs(store).keys() & departed:
            choose_runs(store, dict.fromkeys(departed, LIVE))
    except ValueError as error:
        log.warning("%s", error)


def _follow_influx(config: Config, store: Store) -> None:
    """A database that has missed results gets them: a new one, or any after a gap or a repair."""
    followed, influx = store.get("influx"), config.influx
    store.put("influx", influx and influx.target)
    if influx:
        known = owners_sent(config.data_path, influx) is not None
        unbroken = followed == influx.target
        if not (known and unbroken) and (known or store.feeds.all(remote_too=True)):
            # What a database held before it first heard from this folder may be the only copy.
            Resend(retract=known or unbroken).queue(store)
        elif not unbroken:
            Resend(LIVE, "runs").queue(store)
        note_owners_sent(config.data_path, influx, ())


def _take_up_run(config: Config, live: Store, name: str) -> None:
    """Note a format-1 run's input before anything new is recorded."""
    store, record = open_run(config.data_path, name)
    with store:
        if record.finished and store.get("inputs from") is None:
            from ..refit.inputs import note_old_run
            from ..refit.plan import ledger_of

            with store.transaction():
                note_old_run(config, ledger_of(store, live, record), record)
