"""`supersite repair`: a whole data folder again, from the parts of it that are sound."""

import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from ...connectors.data.times import Clock, wall_clock
from ...connectors.store import FILE_NAME, Store
from ...connectors.store.archive import (
    archive_lock,
    damaged_files,
    partitions,
    save_soon,
    update_archive,
)
from ...connectors.store.database import DamagedError, files_of
from ...connectors.store.files.sealed import set_aside
from ...connectors.store.integrity.identity import (
    ARCHIVE,
    Identity,
    adopt_identity,
    check_journal,
    check_store,
    new_client_id,
    open_journal,
    read_identity,
)
from ...connectors.store.integrity.identity import FILE as IDENTITY_FILE
from ...connectors.store.integrity.safekeeping import (
    Verdict,
    check_entries,
    check_files,
    unknown_files,
)
from ...connectors.store.integrity.salvage import Findings, Salvage
from ...connectors.store.integrity.seals import check_rows
from ...connectors.store.journal import DAMAGED_TOPIC, Entry, Journal
from ...connectors.store.journal import FILE_NAME as JOURNAL_FILE
from ...connectors.store.runs.view import (
    CHOICE_FILE,
    LIVE,
    choose_runs,
    current_runs,
    run_names,
    run_path,
)
from ..config import Config
from ..engine.ledger import Ledger
from ..service.folder_lock import hold_data_folder
from .recording import Recorder, journalled, sample_changes


def repair(config: Config, clock: Clock = wall_clock) -> Findings:
    """Nothing is deleted: what is damaged moves to `damaged/`. The next start recomputes."""
    path, findings = config.data_path, Findings()
    if not any((path / name).exists() for name in (FILE_NAME, JOURNAL_FILE, ARCHIVE)):
        raise ValueError(f"{path} holds no data")
    with hold_data_folder(config, wait_seconds=1.0):
        with archive_lock(path):
            journal_fault, owner = _journal_state(path)
            store_fault, is_own = _store_state(
                path, owner, findings, trust_journal=not journal_fault
            )
            if store_fault:
                _rebuild(config, clock(), store_fault, is_own, findings)
            with Store(path) as store:
                if journal_fault or owner not in (None, store.get("folder")):
                    _renew_journal(store, journal_fault, findings)
                _mend_archive(config, store, clock, findings)
        with Store(path) as store, closing(open_journal(store)) as journal:
            update_archive(store, journal, clock(), everything=True)
        _drop_damaged_runs(path, findings)
    return findings


def _journal_state(path: Path) -> tuple[str | None, str | None]:
    """What is wrong with the journal, and the folder that it says it belongs to."""
    verdict, owner = Verdict(), None
    if not (path / JOURNAL_FILE).exists():
        return f"{path / JOURNAL_FILE} is missing", None
    with verdict.watching(path / JOURNAL_FILE), closing(Journal(path)) as journal:
        check_entries(journal, 0)
        owner = journal.folder
    return next(iter(verdict.faults), None), owner


def _store_state(
    path: Path, owner: str | None, findings: Findings, *, trust_journal: bool
) -> tuple[str | None, bool]:
    """What is wrong with the store, and whether what it holds is this folder's."""
    verdict, identity, is_own = Verdict(), read_identity(path), True
    if not (path / FILE_NAME).exists():
        return f"{path / FILE_NAME} is missing", False
    with verdict.watching(path / FILE_NAME), Store(path, repairing=True) as store:
        folder = store.get("folder")
        is_own = not identity or identity.folder == folder
        if not is_own and owner and owner == folder:
            if unknown_files(store) or any(damaged_files(store, *p) for p in partitions(store)):
                raise ValueError(
                    f"{path / ARCHIVE} is of another data folder than the databases beside it: "
                    "put their own archive back"
                )
            set_aside(path, path / IDENTITY_FILE)
            findings.done.append(f"{path / IDENTITY_FILE} was of another folder, and is made anew.")
            is_own = True
        check_rows(store.db)
        check_store(store)
        if trust_journal and owner in (None, folder):
            with closing(Journal(path)) as journal:
                check_journal(store, journal)
    return next(iter(verdict.faults), None), is_own


def _rebuild(config: Config, now: int, fault: str, is_own: bool, findings: Findings) -> None:
    """In one transaction, so that an interrupted repair leaves an empty store and starts again."""
    path, identity = config.data_path, read_identity(config.data_path)
    aside = set_aside(path, *files_of(path / FILE_NAME))
    with Store(path, create=True, repairing=True) as store, store.transaction():
        if identity:
            adopt_identity(store, identity)
            store.put("cursor", identity.through)
        salvage = Salvage(store, now, findings)
        salvage.load_notes()
        with ExitStack() as stack:
            old = None
            with suppress(DamagedError, sqlite3.DatabaseError, ValueError):
                if is_own and (aside / FILE_NAME).exists():
                    old = stack.enter_context(Store(aside, repairing=True))
                    salvage.load_old_notes(old)
            salvage.load_archive()
            if old:
                salvage.load_old_samples(old)
        # The files were written at different times, some before an edit and some after it.
        trail, feeds = store.edits.trail, [feed.name for feed in store.feeds.all_ever()]
        salvage.settle(
            sorted({r for edit in trail.edits.values() for r in trail.reach(edit, feeds)})
        )
        for entries in _sound_entries(path, store.get("folder")):
            Recorder(config, store, now, entries[0][0]).take(journalled(entries))
            store.put("cursor", max(store.cursor, entries[-1][0]))
        salvage.drop_orphans()
        _take_identity_of_journal(store, identity, findings)
        save_soon(store)
        samples = sum(feed.samples for feed in store.feeds.all())
    findings.changed.clear()
    kept = f" The old one is in {aside}." if aside.exists() else ""
    findings.done.append(f"{fault}. It is rebuilt, with {samples} samples.{kept}")
    findings.lost.append("the list of past alerts; any that is still open will be sent again")
    if not identity:
        findings.lost.append(
            "operators' flags, and the messages that wait in the broker's old session, since the "
            "archive was not yet upgraded or has lost its identity.json"
        )


def _take_identity_of_journal(store: Store, identity: Identity | None, findings: Findings) -> None:
    with suppress(DamagedError, sqlite3.DatabaseError), closing(Journal(store.path)) as journal:
        if store.get("folder") is None:
            store.put("folder", journal.folder)
        if journal.folder in (None, store.get("folder")):
            store.put("cursor", max(store.cursor, journal.last_id()))
            if identity and (gap := journal.pruned_through() - identity.through) > 0:
                findings.lost.append(
                    f"{gap} messages, imports or edits that came after this copy of the archive"
                )
    store.put("folder", store.get("folder") or uuid.uuid4().hex)
    store.put("client id", store.get("client id") or new_client_id())


def _sound_entries(path: Path, folder: str | None, after: int = 0) -> Iterator[list[Entry]]:
    """What can still be read of a journal, if it is this folder's."""
    with (
        suppress(DamagedError, sqlite3.DatabaseError, ValueError),
        closing(Journal(path)) as journal,
    ):
        last = journal.last_id() if not folder or journal.folder in (None, folder) else 0
        count = 2000
        while after < last:
            try:
                entries = journal.read(after, count)
            except (sqlite3.DatabaseError, TypeError, AttributeError):
                # Step over a damaged page one entry at a time.
                after, count = after + (count == 1), 1
                continue
            if not entries or entries[-1][0] <= after:
                return
            after, count = entries[-1][0], min(2 * count, 2000)
            if sound := [entry for entry in entries if entry[2] != DAMAGED_TOPIC]:
                yield sound


def _renew_journal(store: Store, fault: str | None, findings: Findings) -> None:
    path, folder = store.path, store.get("folder")
    aside = set_aside(path, *files_of(path / JOURNAL_FILE))
    with closing(Journal(path, create=True)) as journal:
        journal.continue_after(store.cursor)
        for entries in _sound_entries(aside, folder, store.cursor):
            journal.put((None, *entry[1:]) for entry in entries)
        saved = journal.last_id() - store.cursor
    save_soon(store)
    fault = fault or f"{path / JOURNAL_FILE} is of another data folder"
    kept = f" The old one is in {aside}." if aside.exists() else ""
    findings.done.append(f"{fault}. It is made anew, with {saved} waiting messages.{kept}")
    findings.lost.append("any other message that had arrived, but was not yet recorded")


def _mend_archive(config: Config, store: Store, clock: Clock, findings: Findings) -> None:
    with store.transaction():
        salvage = Salvage(store, clock(), findings)
        salvage.mend_partitions()
        salvage.load_unknown_files()
        ledger = Ledger(config, store, clock)
        for name, *span in findings.changed:
            if feed := store.feeds.get(*name):
                ledger.announce(sample_changes(config, feed, [(span[0], span[1] + feed.longest)]))
    verdict = Verdict()
    check_files(store, verdict)
    findings.done += [f"{fault}. It is written again from the store." for fault in verdict.mended]


def _drop_damaged_runs(path: Path, findings: Findings) -> None:
    for name in run_names(path):
        verdict, folder = Verdict(), run_path(path, name)
        with verdict.watching(folder / FILE_NAME), Store(folder) as run:
            check_rows(run.db)
        if verdict.faults:
            aside = set_aside(path, folder)
            findings.lost.append(f"run {name}, which `refit` can make again; it is now in {aside}")
    with Store(path) as live:
        try:
            gone = {
                o: LIVE for o, name in current_runs(live).items() if name not in run_names(path)
            }
        except ValueError:
            set_aside(path, path / CHOICE_FILE)
            live.put("current run", None)
            findings.lost.append("the choice of current runs, which `runs use` can make again")
        else:
            if gone:
                choose_runs(live, gone)
                findings.lost.append(
                    f"the current run of {', '.join(gone)}; live results are shown"
                )
