"""The parts of the service. Each runs in a process of its own, and may be killed at any moment."""

import ctypes
import os
import signal
import time

from ...connectors.data.times import wall_clock
from ...connectors.store import Store
from ...connectors.store.journal import Journal
from ..config import Config
from .relay.steps import SINK_PREFIX as HOST_SINK
from .supervisor import stop_on

_ARCHIVE_SECONDS = 60.0
_JOB_POLL_SECONDS = 0.1
_BACKLOG_ENTRIES = 1000


class Signals(ctypes.Structure):
    """Shared without a lock, which a killed process would never release."""

    _fields_ = [
        *((name, ctypes.c_bool) for name in ("hurry", "started", "drained", "peers_quiet")),
        # When the dataflow last finished a turn, by `time.monotonic`, or 0 while it starts.
        ("turned", ctypes.c_double),
    ]


def run_ingest(config: Config, signals: Signals) -> None:
    from ...connectors.mqtt.client import make_client
    from ...connectors.mqtt.ingest import Ingest
    from .watch.broker_link import BrokerLink

    signals.drained = False
    store = Store(config.data_path)
    client = make_client(config.mqtt, config.path("."), store.get("client id"), persistent=True)
    link = BrokerLink(config, store, store.get("client id"))
    ingest = Ingest(
        client,
        config.mqtt,
        Journal(config.data_path),
        config.cluster.own.stations if config.cluster else None,
        link,
        lambda drained: setattr(signals, "drained", drained),
    )
    with link.kept():
        ingest.run(stop_on(signal.SIGTERM))


def run_dataflow(config: Config, signals: Signals) -> None:
    from ..flow import run_flow
    from ..processor import Processor
    from .relay.hosts import Post

    signals.turned = 0.0
    processor = Processor(config, hurry=signals.hurry)
    processor.start()
    if not signals.hurry:
        processor.warm_up()
    signals.started, signals.turned = True, time.monotonic()

    def quiet() -> bool:
        return signals.drained and is_computed(processor.store, processor.journal)

    post = Post(processor, config.cluster, quiet) if config.cluster else None

    def after_turn() -> None:
        signals.peers_quiet, signals.turned = not post or post.peers_quiet, time.monotonic()

    run_flow(processor, post, after_turn)


def run_jobs(config: Config, signals: Signals) -> None:
    from ...connectors.store.archive import update_archive
    from ..engine.ledger import Ledger
    from ..engine.scheduling import Scheduler

    if hasattr(os, "nice"):
        os.nice(5)
    store, journal = Store(config.data_path), Journal(config.data_path)
    scheduler = Scheduler(Ledger(config, store))
    archived = time.monotonic()
    while True:
        # A fit made in the middle of a backlog would only be made again.
        caught_up = signals.started and journal.last_id() - store.cursor < _BACKLOG_ENTRIES
        if not (caught_up and scheduler.run_job()):
            time.sleep(_JOB_POLL_SECONDS)
        if time.monotonic() - archived >= _ARCHIVE_SECONDS:
            update_archive(store, journal, wall_clock())
            archived = time.monotonic()


def run_sender(config: Config, signals: Signals) -> None:
    from .outbox.sending import send_outbox

    send_outbox(config, stop_on(signal.SIGTERM))


def is_computed(store: Store, journal: Journal) -> bool:
    """The journal and all tasks are worked off, and other hosts have all that is theirs."""
    last = journal.last_id()
    with store.transaction(write=False):
        relaying = any(sink.startswith(HOST_SINK) for sink in store.outbox.sinks())
        return store.cursor >= last and not store.tasks.any_waiting() and not relaying
