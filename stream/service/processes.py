"""The parts of the service. Each runs in a process of its own, and may be killed at any moment."""

import ctypes
import os
import signal
import time
from contextlib import closing

from ...connectors.data.times import wall_clock
from ...connectors.store import Store
from ...connectors.store.journal import Journal
from ..config import Config
from .supervisor import stop_on

_ARCHIVE_SECONDS, _POLL_SECONDS = 60.0, 0.5
_BACKLOG_ENTRIES = 100
"""While more messages wait, history does: it would only be computed again."""


class Signals(ctypes.Structure):
    """Shared without a lock, which a killed process would never release."""

    _fields_ = [
        *((name, ctypes.c_bool) for name in ("hurry", "started", "drained")),
        # When the dataflow last looked at the clock, by `time.monotonic`, or 0 while it starts.
        ("turned", ctypes.c_double),
        ("listening", ctypes.c_int),
    ]


def run_ingest(config: Config, signals: Signals) -> None:
    from ...connectors.mqtt.client import session_client
    from ...connectors.mqtt.ingest import Ingest
    from ...connectors.mqtt.messages import ROOT
    from .relay.envelopes import topic
    from .watch.broker_link import BrokerLink

    signals.drained = False
    store = Store(config.data_path)
    client = session_client(config.mqtt, config.path("."), store.get("client id"))
    link = BrokerLink(config, store, store.get("client id"))
    filters = [f"{ROOT}/#"]
    if cluster := config.cluster:
        filters = [*(f"{ROOT}/{name}/#" for name in cluster.own.stations), topic(cluster.this, "+")]
    ingest = Ingest(
        client,
        config.mqtt,
        Journal(config.data_path),
        filters,
        link,
        lambda drained: setattr(signals, "drained", drained),
    )
    with link.kept():
        ingest.run(stop_on(signal.SIGTERM))


def run_dataflow(config: Config, signals: Signals, ports: list[int], index: int) -> None:
    """One bytewax worker. The first one also records the journal and follows the clock."""
    # With numba loaded, no kernel puts off its loading until live data waits for it.
    import numba  # noqa: F401

    from ..engine.coalescing import Worker
    from ..engine.dataflow import execute, live_flow
    from ..processor import Processor
    from .compilers import Compilers
    from .jobs import JobProcess

    def beat() -> None:
        signals.started, signals.turned = True, time.monotonic()

    processor = Processor(config)
    if not index:
        signals.turned, signals.listening = 0.0, 0
        processor.start()
        if not signals.hurry:
            processor.warm_up()
    store, journal = processor.store, processor.journal
    worker = Worker(
        processor.ledger,
        lambda: journal.last_id() - store.cursor > _BACKLOG_ENTRIES,
        signals.hurry,
        None if signals.hurry else Compilers(),
    )
    flow = live_flow(processor, worker, JobProcess(config), beat)
    await_earlier_workers(signals, index)
    execute(flow, ports, index)


def await_earlier_workers(signals: Signals, index: int) -> None:
    """Each worker calls those before it, and bytewax waits a second after a call too early."""
    deadline = time.monotonic() + 5.0
    while signals.listening < index and time.monotonic() < deadline:
        time.sleep(0.02)
    time.sleep(0.05 if index else 0.0)
    signals.listening = index + 1


def run_archive(config: Config, signals: Signals) -> None:
    from ...connectors.store.archive import update_archive
    from .watch.archive_check import check_some_files

    if hasattr(os, "nice"):
        os.nice(10 if signals.hurry else 5)
    if signals.hurry:
        # The run ends by saving everything, which another core can do meanwhile.
        with Store(config.data_path) as store, closing(Journal(config.data_path)) as journal:
            for _ in range(round(_ARCHIVE_SECONDS / _POLL_SECONDS)):
                time.sleep(_POLL_SECONDS)
                if signals.drained and store.cursor >= journal.last_id():
                    update_archive(store, journal, wall_clock(), everything=True, keep=True)
                    break
    while True:
        time.sleep(_ARCHIVE_SECONDS)
        with Store(config.data_path) as store, closing(Journal(config.data_path)) as journal:
            update_archive(store, journal, wall_clock())
            check_some_files(store, wall_clock())


def run_sender(config: Config, signals: Signals) -> None:
    from .outbox.sending import send_outbox

    send_outbox(config, stop_on(signal.SIGTERM))


def is_computed(store: Store, journal: Journal) -> bool:
    """The journal and all tasks are worked off."""
    last = journal.last_id()
    with store.transaction(write=False):
        return store.cursor >= last and not store.tasks.any_waiting()
