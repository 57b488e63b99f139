"""`supersite run`: the parts under one lock, until stopped or idle."""

import logging
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from threading import Event

from ...connectors.data.times import wall_clock
from ...connectors.mqtt.client import make_client
from ...connectors.store import Store
from ...connectors.store.archive import archive_lock, update_archive
from ...connectors.store.integrity.identity import open_journal
from ..alerts.pager import target_urls
from ..config import Config
from . import processes
from .folder_lock import hold_data_folder
from .outbox.points import SINK as INFLUX
from .outbox.sending import open_sinks
from .relay.sending import start_relay, unpublished
from .supervisor import SPAWN, Part, free_ports, stop_all
from .watch.config_fingerprint import fingerprint
from .watch.watchdog import Watch

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 60.0
"""How long `--until-idle` waits for a server that is down, once nothing else is left."""
_POLL_SECONDS = 0.1
_MOST_FAILURES = 4


class Service:
    """`from_file` says that the config is as its file has it, so that `status` may compare them."""

    def __init__(
        self,
        config: Config,
        extra_parts: Sequence[Part] = (),
        *,
        workers: int = 1,
        hurry: bool = False,
        from_file: bool = False,
    ) -> None:
        _check_secrets(config)
        self.config = config
        self._fingerprint = fingerprint(config) if from_file else {}
        self.signals = SPAWN.RawValue(processes.Signals, hurry, False, not config.mqtt.enabled)
        functions = {"archive": processes.run_archive, "sender": processes.run_sender}
        if config.mqtt.enabled:
            functions["ingest"] = processes.run_ingest
        ports = free_ports(workers)
        self.parts = [
            Part(f"flow{index or ''}", processes.run_dataflow, config, self.signals, ports, index)
            for index in range(workers)
        ]
        self.parts += [Part(name, run, config, self.signals) for name, run in functions.items()]
        self.parts += extra_parts

    def run(self, stop: Event, done: Callable[[], bool] = bool) -> None:
        """Keep the parts running until `stop` is set or `done` says so."""
        config = self.config
        with (
            # A command that only looks whether we are running holds the lock for an instant.
            hold_data_folder(config, wait_seconds=1.0),
            Store(config.data_path, create=True) as self.store,
            closing(open_journal(self.store)) as self.journal,
        ):
            self.store.notes.clear_service_health()
            start_relay(config, self.store)
            # Snapshots of an older release, which hold nothing that the store lacks.
            for folder in (config.data_path / "recovery", *config.data_path.glob(".recovery-*")):
                shutil.rmtree(folder, ignore_errors=True)
            log.info("running on %s", config.data_path)
            try:
                with Watch(config, self.parts, self.signals, self._fingerprint).kept():
                    while not stop.is_set() and not done():
                        for part in self.parts:
                            part.keep_running()
                        time.sleep(_POLL_SECONDS)
                if not stop.is_set():
                    # A file that is written but not yet noted would be taken for a stranger's.
                    with archive_lock(config.data_path):
                        stop_all(self.parts)
            finally:
                stop_all(self.parts)
            if not stop.is_set():
                update_archive(self.store, self.journal, wall_clock(), everything=True)

    def is_computed(self) -> bool:
        return self.signals.started and processes.is_computed(self.store, self.journal)


class UntilIdle:
    """Says when the service is idle, and raises if it cannot get there."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._stuck_since: float | None = None

    def __call__(self) -> bool:
        service, now = self._service, time.monotonic()
        for part in service.parts:
            if part.failures >= _MOST_FAILURES:
                raise OSError(f"the {part.name} process keeps failing; see the messages above")
        faults = {
            row.subject: row.message
            for row in service.store.notes.health("")
            if row.state == "error"
        }
        # In the order that data flows, so that nothing slips between two looks.
        drained, computed = service.signals.drained, service.is_computed()
        waiting = self._awaited(drained, faults)
        if computed and not waiting:
            return True
        stuck = computed and waiting <= faults.keys()
        self._stuck_since = (self._stuck_since or now) if stuck else None
        if self._stuck_since and now - self._stuck_since > PATIENCE_SECONDS:
            reasons = "; ".join(faults[subject] for subject in sorted(waiting))
            raise OSError(f"{reasons}. Nothing is lost: the next run goes on from here")
        return False

    def _awaited(self, drained: bool, faults: dict[str, str]) -> set[str]:
        """The connections that still have something to give or take."""
        service = self._service
        sinks = open_sinks(service.config, service.store)
        awaited = {INFLUX if sink.startswith(INFLUX) else sink for sink in sinks}
        awaited |= unpublished(service.config, service.store)
        if not drained:
            awaited.add("mqtt")
        if "mqtt" in faults and not service.config.names_broker:
            # Someone who works from files alone has no broker to wait for.
            awaited -= {"mqtt", "alert mqtt"}
        return awaited


def _check_secrets(config: Config) -> None:
    """Fail at once on what would otherwise fail in a part, again and again."""
    if config.mqtt.enabled:
        make_client(config.mqtt, config.path("."))
    if config.influx:
        config.influx.credentials()
    target_urls(config.alerts)
