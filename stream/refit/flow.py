"""A re-fit's bytewax dataflow. Each process runs it over its share of the windows and spans."""

import time
import zlib
from pathlib import Path

import bytewax.operators as op
from bytewax.dataflow import Dataflow
from bytewax.inputs import DynamicSource, StatelessSourcePartition
from bytewax.run import cli_main

from ...connectors.store import Store
from ...connectors.store.queues import QueuedTask
from ...connectors.store.runs.view import open_run
from ..engine.ledger import Ledger
from ..engine.scheduling import Merged, Scheduler
from ..engine.step import Step
from .plan import ledger_of

Work = tuple[Step, Merged]
_POLL_SECONDS = 0.02


class TaskReader(StatelessSourcePartition[Work]):
    """Hands out a step's tasks, and none while an earlier step has any left."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self.under_way = 0

    def next_batch(self) -> list[Work]:
        if self.under_way:
            return []
        work = self._scheduler.in_order()
        self.under_way = len(work)
        if not work:
            time.sleep(_POLL_SECONDS)
        return work

    def finish_one(self) -> None:
        self.under_way -= 1


class TaskSource(DynamicSource[Work]):
    def __init__(self, reader: TaskReader) -> None:
        self._reader = reader

    def build(self, step_id: str, worker_index: int, worker_count: int) -> TaskReader:
        return self._reader


def open_ledger(data_path: Path, name: str) -> Ledger:
    store, record = open_run(data_path, name)
    return ledger_of(store, Store(data_path), record)


def work(data_path: Path, name: str, index: int, count: int) -> None:
    """Run as worker `index` of `count`, until stopped. Its state is the run's queue."""
    ledger = open_ledger(data_path, name)
    windowed = {step.name for step in ledger.steps if step.background}

    def mine(task: QueuedTask) -> bool:
        # Spans of one series merge, so they stay with one worker.
        series = zlib.adler32(f"{task.owner}/{task.part}".encode())
        return (task.id if task.step in windowed else series) % count == index

    scheduler = Scheduler(ledger, hurry=True, mine=mine)
    reader = TaskReader(scheduler)
    flow = Dataflow("refit")
    done = op.map("fit", op.input("tasks", flow, TaskSource(reader)), lambda w: scheduler.run(*w))
    op.inspect("finish", done, lambda *_: reader.finish_one())
    cli_main(flow)
