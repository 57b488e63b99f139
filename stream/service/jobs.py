"""The process in which a worker's background tasks are computed."""

import os
from concurrent.futures import Future, ProcessPoolExecutor

from ...connectors.store import Store
from ...connectors.store.queues import QueuedTask
from ..config import Config
from ..engine.ledger import Ledger
from ..engine.running import Outcome, compute
from .supervisor import SPAWN, become_child

_ledgers: list[Ledger] = []


class Jobs:
    """The process starts with the first task, so a network without models has none."""

    def __init__(self, config: Config) -> None:
        self._pool = ProcessPoolExecutor(1, SPAWN, _start, (config,))

    def submit(self, step: str, task: QueuedTask) -> Future[Outcome]:
        return self._pool.submit(_compute, step, task)


def _start(config: Config) -> None:
    become_child("jobs")
    if hasattr(os, "nice"):
        os.nice(5)
    _ledgers.append(Ledger(config, Store(config.data_path)))


def _compute(name: str, task: QueuedTask) -> Outcome:
    (ledger,) = _ledgers
    return compute(ledger, next(step for step in ledger.steps if step.name == name), task)
