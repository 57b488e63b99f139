"""Starts, resumes and finishes a re-fit."""

import logging
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from ...connectors.data.times import wall_clock
from ...connectors.store import Store
from ...connectors.store.runs.view import RunRecord, open_run, read_record, run_path
from ..config import Config
from ..engine.dataflow import work_off
from ..engine.ledger import Ledger
from ..engine.sources import ALIGNED, Change
from ..intake.recording import sample_changes
from ..service.processes import Signals, await_earlier_workers
from ..service.supervisor import SPAWN, Part, free_ports, stop_all
from . import publishing
from .comparison import is_outdated
from .inputs import input_span, note_finish, note_start
from .plan import (
    Request,
    config_of,
    describe_feeds,
    keep_files,
    ledger_of,
    make_record,
    settings_of,
)

log = logging.getLogger(__name__)

Progress = Callable[[str, float], None]
"""Hears the step under way, and the share of it that is done."""

_MOST_FAILURES = 3
_WAY_OUT = "choose another name, or remove it with `supersite runs delete {}`"


def refit(config: Config, request: Request, workers: int, progress: Progress) -> RunRecord:
    """Make the run, or go on with it where it was interrupted."""
    folder = run_path(config.data_path, request.name)
    with Store(config.data_path) as live:
        folder.parent.mkdir(exist_ok=True)
        try:
            held = FileLock(folder.with_name(f".{request.name}.lock")).acquire(0)
        except Timeout:
            raise ValueError(f"run {request.name!r} is being computed already") from None
        with held:
            record = _prepare(config, live, request)
            if record.finished is None:
                ledger = _open_ledger(config.data_path, record.name)
                _queue_all(config, ledger, record)
                _compute(ledger, workers, progress)
                record = _finish(config, ledger, record)
            else:
                log.info("run %s is finished already, and its inputs are unchanged", record.name)
        publishing.announce(config, live, record.name)
    return record


def _prepare(config: Config, live: Store, request: Request) -> RunRecord:
    name, folder = request.name, run_path(config.data_path, request.name)
    if not folder.exists():
        record = make_record(config, live, request, wall_clock())
        # Made aside, so that a run either has its record or does not exist.
        draft = folder.with_name(f".{name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        with Store(draft, create=True) as store:
            store.put("record", msgspec.json.encode(record))
        keep_files(config, record, draft)
        draft.rename(folder)
        return record
    record = read_record(config.data_path, name)
    if request != Request(name) or record.finished:
        asked = make_record(config, live, request, record.created)
        grown = asked.end >= record.end and request.span[1] > asked.end and not record.finished
        same_span = asked.start == record.start and (asked.end == record.end or grown)
        if asked.config != settings_of(config_of(config.data_path, record)) or not same_span:
            raise ValueError(f"run {name!r} exists with other settings: {_WAY_OUT.format(name)}")
        if record.finished and is_outdated(config, name):
            raise ValueError(f"run {name!r} exists, made of older data: {_WAY_OUT.format(name)}")
    if not record.finished:
        log.info("resuming run %s", name)
    return record


def _queue_all(config: Config, ledger: Ledger, record: RunRecord) -> None:
    store, live = ledger.store, ledger.source
    with store.transaction():
        store.tasks.retry_failures()
        if store.get("queued"):
            return
        store.put("queued", 1)
        note_start(config, ledger, record)
        span = input_span(ledger, record)
        for station in record.stations:
            for name in live.notes.document_names(station, "profiles/"):
                store.notes.put_document(station, name, live.notes.document(station, name))
        for feed in live.feeds.all(remote_too=True):
            key = ("aligned", feed.station, feed.instrument)
            if feed.remote:
                store.results.write(key, span, live.results.read(*key, *span))
                ledger.announce([Change(ALIGNED, *feed.name, *span)])
            elif feed.station in record.stations:
                ledger.announce(sample_changes(ledger.config, feed, live.samples.spans(feed, span)))


def _open_ledger(data_path: Path, name: str) -> Ledger:
    store, record = open_run(data_path, name)
    return ledger_of(store, Store(data_path), record)


def _work(data_path: Path, name: str, signals: Signals, ports: list[int], index: int) -> None:
    ledger = _open_ledger(data_path, name)
    await_earlier_workers(signals, index)
    work_off(ledger, ports, index)


def _compute(ledger: Ledger, workers: int, progress: Progress) -> None:
    arguments = ledger.config.data_path, ledger.run, SPAWN.RawValue(Signals), free_ports(workers)
    parts = [Part(f"worker {n}", _work, *arguments, n) for n in range(workers)]
    most: dict[str, float] = {}
    try:
        while left := ledger.store.tasks.waiting_length():
            step = next(step.name for step in ledger.steps if step.name in left)
            most[step] = max(most.get(step, 0), left[step])
            progress(step, 1 - left[step] / most[step])
            for part in parts:
                part.keep_running()
                if part.failures >= _MOST_FAILURES:
                    raise OSError(f"{part.name} keeps failing; run the command again to resume")
            time.sleep(0.05)
        # They end together by themselves, and one that is stopped would bring the others down.
        for part in parts:
            if part.process:
                part.process.join(5.0)
    finally:
        stop_all(parts)
    if failures := ledger.store.tasks.failures():
        first = failures[0]
        raise ValueError(f"step {first.step} failed for {first.owner}: {first.error}")


def _finish(config: Config, ledger: Ledger, record: RunRecord) -> RunRecord:
    store, live = ledger.store, ledger.source
    with store.transaction():
        if store.get("inputs from") is None:
            note_finish(config, ledger, record)
        store.results.keep_only(record.start, record.end)
        store.notes.keep_events(record.start, record.end)
    for health in store.notes.health():
        if health.state != "ok":
            log.warning("%s %s: %s", health.owner, health.subject, health.message)
    now_there = describe_feeds(live, record.stations, (record.start, record.end))
    inputs = record.inputs
    if now_there != inputs["feeds"]:
        log.warning(
            "data in the span changed during the re-fit; rows that missed it are provisional"
        )
        inputs = inputs | {"feeds_at_finish": now_there}
    record = msgspec.structs.replace(record, finished=wall_clock(), inputs=inputs)
    store.put("record", msgspec.json.encode(record))
    store.close()
    return record
