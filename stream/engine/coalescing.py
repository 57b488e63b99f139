"""The state of one step for one station or city: the tasks that wait, and when they may run.

bytewax calls these with each batch of tasks, and again when their timer is due. The store has the
same tasks, so nothing here needs a snapshot.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Protocol

from bytewax.operators import StatefulBatchLogic

from ...connectors.store.queues import QueuedTask
from ...models.compiling import Delegate, StillCompiling, delegating
from .ledger import Ledger
from .running import Merged, Outcome, commit, compute, merge
from .step import AnyStep
from .tasks import HISTORY

_LEAST_DELAY, _LONGEST_DELAY = 0.01, 0.5
_SLICE, _BETWEEN_SLICES = 0.05, 0.005
_LONGEST_WAIT_FOR_INPUT = 10.0
_RETRY, _JOB_POLL = 0.1, 0.01
_JOBS_AHEAD = 8
"""Given out at once, so that the other process goes on while the worker is busy."""

Emitted = tuple[Iterable[QueuedTask], bool]


class Jobs(Protocol):
    """Computes tasks in turn, somewhere else."""

    under_way: list[QueuedTask]

    def begin(self, task: QueuedTask) -> None: ...

    def outcome(self, task: QueuedTask) -> Outcome | None: ...


@dataclass
class Worker:
    """What the operators of one bytewax worker share. With `hurry`, fast feeds do not pause."""

    ledger: Ledger
    has_backlog: Callable[[], bool] = bool
    hurry: bool = False
    compilers: Delegate | None = None
    sliced: float = 0.0
    next_slice: float = 0.0
    paused_until: dict[tuple[str, str, str], float] = field(default_factory=dict)
    """By step, owner and key."""
    compiling: dict[int, Callable[[], bool]] = field(default_factory=dict)
    """By task: whether the kernel that it needs is still being compiled."""

    def awaits_kernel(self, task: QueuedTask) -> bool:
        if (is_busy := self.compiling.get(task.id)) and not is_busy():
            self.compiling = {n: own for n, own in self.compiling.items() if own is not is_busy}
        return task.id in self.compiling

    def pause_left(self, task: QueuedTask) -> float:
        left = self.paused_until.get(task[1:4], 0.0) - time.monotonic()
        return max(left, _RETRY) if self.awaits_kernel(task) else left

    def spend_on_history(self, seconds: float) -> bool:
        """False once the slice is used up. Live data then has the worker for a moment."""
        self.sliced += seconds
        if self.sliced >= _SLICE:
            self.sliced, self.next_slice = 0.0, time.monotonic() + _BETWEEN_SLICES
        return self.sliced > 0


class _Waiting(StatefulBatchLogic[QueuedTask, QueuedTask, None]):
    def __init__(self, worker: Worker, step: AnyStep) -> None:
        self._worker, self._ledger, self._step = worker, worker.ledger, step
        self._tasks: dict[int, QueuedTask] = {}
        self._owner = ""
        self._wake: float | None = None
        self._input_awaited_since: float | None = None

    def on_batch(self, values: list[QueuedTask]) -> Emitted:
        self._owner = values[0].owner
        self._tasks |= {task.id: task for task in values}
        return self.on_notify()

    def notify_at(self) -> datetime | None:
        if self._wake is None:
            return None
        return datetime.now(UTC) + timedelta(seconds=self._wake - time.monotonic())

    def snapshot(self) -> None:
        return None

    def _due(self) -> list[Merged]:
        """A task may have been done, or replaced by an equal one, since it was sent here."""
        queued = self._ledger.store.tasks.still_queued(self._tasks)
        self._tasks = {number: self._tasks[number] for number in queued}
        return merge(self._step, self._tasks.values())

    def _commit(self, merged: Merged, outcome: Outcome) -> list[QueuedTask]:
        """Keeps the tasks that are its own, and returns those for later steps."""
        queued = commit(self._ledger, self._step, merged, outcome)
        for number in merged.ids:
            self._tasks.pop(number, None)
        self._tasks |= {task.id: task for task in queued if task.step == self._step.name}
        return [task for task in queued if task.step != self._step.name]

    def _earlier_loads(self, *owners: str) -> list[tuple[QueuedTask, float]]:
        return self._ledger.store.tasks.loads(self._ledger.live_ancestors[self._step], owners)

    def _awaits_history(self) -> bool:
        """Whether its input is still being rewritten in bulk."""
        owners = self._owner, *self._ledger.stations_of(self._step, self._owner)
        return self._worker.has_backlog() or any(
            length > HISTORY for _, length in self._earlier_loads(*owners)
        )

    def _awaits_input(self) -> bool:
        """A backlog, or an earlier step of this owner, is about to revise what this one reads."""
        worker, now = self._worker, time.monotonic()
        since = self._input_awaited_since or now
        waits = now - since < _LONGEST_WAIT_FOR_INPUT and (
            worker.has_backlog()
            or any(
                length <= HISTORY and worker.pause_left(task) <= 0
                for task, length in self._earlier_loads(self._owner)
            )
        )
        self._input_awaited_since = since if waits else None
        if waits:
            self._wake_in(min(max((now - since) / 4, _BETWEEN_SLICES), _RETRY))
        return waits

    def _wake_in(self, seconds: float) -> None:
        self._wake = min(time.monotonic() + seconds, self._wake or float("inf"))


class UntilEnd(_Waiting):
    """For input that ends: each task runs once, when every earlier step is through."""

    def on_eof(self) -> Emitted:
        emitted = []
        while self._tasks:
            for merged in self._due():
                emitted += self._commit(merged, compute(self._ledger, self._step, merged.task))
        return emitted, self.DISCARD


class Live(_Waiting):
    """A lone task runs at once. In a burst, each run waits twice as long as the one before."""

    def __init__(self, worker: Worker, step: AnyStep) -> None:
        super().__init__(worker, step)
        self._delay = self._ran = 0.0
        self._has_news = self._only_history = False

    def on_batch(self, values: list[QueuedTask]) -> Emitted:
        self._has_news, self._only_history = True, False
        return super().on_batch(values)

    def on_notify(self) -> Emitted:
        self._wake, emitted = None, []
        if (early := self._earliest() - time.monotonic()) > 0:
            self._wake_in(early)
        elif not self._awaits_input() and (due := self._due()):
            history = [merged for merged in due if merged.task.end - merged.task.start > HISTORY]
            self._only_history = len(history) == len(due)
            emitted += self._run_recent([merged for merged in due if merged not in history])
            emitted += self._run_history(history)
        if self._tasks and self._wake is None:
            self._wake_in(0.0)
        return emitted, self.RETAIN

    def _earliest(self) -> float:
        """The further chunks of a long task are no burst, but wait for the next slice."""
        if self._only_history:
            return self._worker.next_slice
        return self._ran + self._delay if self._has_news else 0.0

    def _run_recent(self, due: list[Merged]) -> list[QueuedTask]:
        began, emitted = time.monotonic(), []
        pauses = [self._worker.pause_left(merged.task) for merged in due]
        for pause in filter(lambda seconds: seconds > 0, pauses):
            self._wake_in(pause)
        ready = [merged for merged, pause in zip(due, pauses, strict=True) if pause <= 0]
        if not ready:
            return emitted
        for merged in ready:
            emitted += self._run(merged)
            # Scattered late data can make very many short tasks.
            if time.monotonic() - began > _LONGEST_DELAY:
                self._wake_in(0.0)
                break
        in_burst = began - self._ran < 2 * self._delay + _RETRY
        self._delay = min(2 * self._delay + _LEAST_DELAY, _LONGEST_DELAY) if in_burst else 0.0
        self._ran, self._has_news = time.monotonic(), False
        return emitted

    def _run_history(self, due: list[Merged]) -> list[QueuedTask]:
        """One owner has a whole slice, so that its later steps and fits can begin early."""
        worker, emitted = self._worker, []
        if not due:
            return []
        if (early := worker.next_slice - time.monotonic()) > 0:
            self._wake_in(early)
        elif self._awaits_history() or worker.awaits_kernel(due[0].task):
            self._wake_in(_RETRY)
        else:
            for merged in due:
                began = time.monotonic()
                emitted += self._run(merged)
                if not worker.spend_on_history(time.monotonic() - began):
                    break
            self._wake_in(0.0)
        return emitted

    def _run(self, merged: Merged) -> list[QueuedTask]:
        try:
            with delegating(self._worker.compilers):
                outcome = compute(self._ledger, self._step, merged.task)
        except StillCompiling as waiting:
            self._worker.compiling |= dict.fromkeys(merged.ids, waiting.is_busy)
            return []
        if outcome.pause and not self._worker.hurry:
            self._worker.paused_until[merged.task[1:4]] = time.monotonic() + outcome.pause
        return self._commit(merged, outcome)


class Background(_Waiting):
    """Tasks are computed in another process, newest first, and committed here."""

    def __init__(self, worker: Worker, step: AnyStep, jobs: Jobs) -> None:
        super().__init__(worker, step)
        self._jobs = jobs
        self._running: Merged | None = None

    def on_notify(self) -> Emitted:
        jobs, emitted, self._wake = self._jobs, [], None
        if self._running and (outcome := jobs.outcome(self._running.task)):
            emitted, self._running = self._commit(self._running, outcome), None
        has_room = not self._running and len(jobs.under_way) < _JOBS_AHEAD
        if (
            has_room
            and not (self._awaits_history() or self._awaits_input())
            and (due := self._due())
        ):
            self._running = due[0]
            jobs.begin(due[0].task)
        if self._running or self._tasks:
            self._wake_in(_JOB_POLL if self._running else _RETRY)
        return emitted, self.RETAIN if self._wake else self.DISCARD
