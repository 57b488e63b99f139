"""Re-fits in InfluxDB, and the choice of the current run."""

import logging
import shutil
from collections.abc import Collection

from ...connectors.data.times import wall_clock
from ...connectors.influx.resend_requests import Resend
from ...connectors.store import Store
from ...connectors.store.runs.view import (
    LIVE,
    RunView,
    choose_runs,
    current_runs,
    read_record,
    run_path,
)
from ..config import Config
from ..service.folder_lock import is_running
from ..service.outbox.points import SINK, Points, choice_line, payloads, sink_of

log = logging.getLogger(__name__)


def announce(config: Config, live: Store, name: str) -> None:
    """Have a finished run sent to InfluxDB."""
    if _has_influx(config, live):
        Resend(name).queue(live)
    deliver(config)


def deliver(config: Config) -> None:
    """Send what waits for InfluxDB now, unless the service is there to do it."""
    if config.influx is None or is_running(config):
        return
    from ..service.outbox.influx_delivery import InfluxDelivery

    try:
        delivery = InfluxDelivery(config, config.influx)
        while delivery.deliver_next():
            pass
    except OSError as error:
        log.warning("%s; `supersite run` will send the rest", error)


def make_current(config: Config, name: str, owners: Collection[str] = ()) -> None:
    """From now on exports, reports and the page show this run for these, or for all that it has."""
    with RunView(config.data_path, name) as view:
        live, record = view.live, view.record
        chosen = current_runs(live)
        offered = [*chosen, *live.feeds.stations(), *config.stations, *config.cities]
        if record:
            offered = record.stations + record.cities
        if unknown := set(owners).difference(offered):
            raise ValueError(f"run {name!r} has no station or city {min(unknown)!r}")
        with live.transaction():
            choose_runs(live, dict.fromkeys(owners or offered, name))
            if _has_influx(config, live):
                live.outbox.add(SINK, choice_line(current_runs(live), wall_clock()).encode())
    deliver(config)


def delete_run(config: Config, name: str) -> None:
    """Remove a re-fit and retract its points."""
    if name == LIVE:
        raise ValueError("the live run cannot be deleted")
    record = read_record(config.data_path, name)
    with Store(config.data_path) as live:
        if users := sorted(owner for owner, run in current_runs(live).items() if run == name):
            raise ValueError(
                f"run {name!r} is current for {', '.join(users)}: "
                "first choose another with `runs use`"
            )
        if record.finished and _has_influx(config, live):
            with RunView(config.data_path, name) as view:
                _retract(config, view, live)
    shutil.rmtree(run_path(config.data_path, name))
    deliver(config)


def _has_influx(config: Config, live: Store) -> bool:
    """A re-fit's config may lack the `[influx]` that the service has."""
    return bool(config.influx or live.get("influx"))


def _retract(config: Config, view: RunView, live: Store) -> None:
    """Through the outbox, which needs no reading of InfluxDB, and in small transactions."""
    for lines in Points(view.name).retractions(config, view):
        with live.transaction():
            for payload in payloads(lines):
                live.outbox.add(sink_of(view.name), payload)
