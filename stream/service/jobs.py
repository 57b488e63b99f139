"""The process in which a worker's background tasks are computed."""

import os
from contextlib import suppress
from functools import cached_property
from multiprocessing.connection import Connection

from ...connectors.store import Store
from ...connectors.store.queues import QueuedTask
from ..config import Config
from ..engine.ledger import Ledger
from ..engine.running import Outcome, compute
from .supervisor import SPAWN, Part


class JobProcess:
    """It starts with the first task, so a network without models has none."""

    def __init__(self, config: Config) -> None:
        self._config = config

    def begin(self, task: QueuedTask) -> None:
        self._pipe.send(task)

    def outcome(self) -> Outcome | None:
        try:
            return self._pipe.recv() if self._pipe.poll() else None
        except EOFError:
            raise OSError("the process of the background tasks has ended") from None

    @cached_property
    def _pipe(self) -> Connection:
        ours, theirs = SPAWN.Pipe()
        Part("jobs", _serve, self._config, theirs).start()
        theirs.close()
        return ours


def _serve(config: Config, pipe: Connection) -> None:
    if hasattr(os, "nice"):
        os.nice(5)
    ledger = Ledger(config, Store(config.data_path))
    steps = {step.name: step for step in ledger.steps}
    with suppress(EOFError, ConnectionError):
        while task := pipe.recv():
            pipe.send(compute(ledger, steps[task.step], task))
