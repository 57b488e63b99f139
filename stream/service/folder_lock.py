"""Holding the data folder, and processing without the service."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from filelock import FileLock, Timeout

from ...connectors.store import Store
from ...connectors.store.integrity.identity import open_journal
from ...connectors.store.journal import Journal
from ..config import Config

log = logging.getLogger(__name__)
_PATIENCE_SECONDS = 10


class FolderBusyError(ValueError):
    pass


@contextmanager
def hold_data_folder(config: Config, wait_seconds: float = 0.0) -> Iterator[None]:
    """Be the one processor of a data folder. The lock ends with the process."""
    config.data_path.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(config.data_path / "run.lock").acquire(wait_seconds)
    except Timeout:
        raise FolderBusyError(
            f"another `supersite run`, or an import, holds {config.data_path}"
        ) from None
    with held:
        yield


def settle(config: Config) -> bool:
    """Have the journal taken in, by the service if it runs. False if that has stopped moving."""
    if catch_up(config):
        return True
    with Store(config.data_path) as store, closing(Journal(config.data_path)) as journal:
        last, cursor, moved = journal.last_id(), store.cursor, time.monotonic()
        while cursor < last and time.monotonic() - moved < _PATIENCE_SECONDS:
            time.sleep(0.02)
            if cursor != (cursor := store.cursor):
                moved = time.monotonic()
        return cursor >= last


@contextmanager
def writable_journal(config: Config) -> Iterator[Journal]:
    """The journal of a sound data folder, which is made first unless a service holds it."""
    try:
        with hold_data_folder(config), Store(config.data_path, create=True) as store:
            journal = open_journal(store)
    except FolderBusyError:
        journal = Journal(config.data_path)
    with closing(journal):
        yield journal


def is_running(config: Config) -> bool:
    try:
        with hold_data_folder(config):
            return False
    except FolderBusyError:
        return True


def catch_up(config: Config) -> bool:
    """Process the journal now. False if a `run` holds the folder, and so does that itself."""
    try:
        with hold_data_folder(config):
            from ...connectors.store.archive import update_archive
            from ..engine.dataflow import work_off
            from ..processor import Processor

            processor = Processor(config)
            try:
                known = set(processor.store.notes.health())
                processor.start()
                if processor.catch_up():
                    work_off(processor.ledger)
                for row in processor.store.notes.health():
                    if row.owner and row.state in ("warning", "error") and row not in known:
                        log.warning("%s %s: %s", row.owner, row.subject, row.message)
                update_archive(
                    processor.store, processor.journal, processor.clock(), everything=True
                )
            finally:
                processor.close()
    except FolderBusyError:
        return False
    return True
