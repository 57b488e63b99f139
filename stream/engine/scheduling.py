"""Runs the queued tasks of a step."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...connectors.data.times import DAY, Span
from ...connectors.store.queues import QueuedTask
from .ledger import Ledger, describe, fault_subject, log_fault, settings_key
from .step import Step, Task

BULK = 3 * DAY
"""A longer span is history, which waits for the steps before it and never holds up live data."""
_TURN_SECONDS = 0.05

Share = Callable[[QueuedTask], bool]


class Merged(NamedTuple):
    """Queued tasks that touch, as one."""

    task: QueuedTask
    ids: list[int]


class Scheduler:
    """With `hurry`, fast feeds do not pause. `mine` picks this worker's share of the tasks."""

    def __init__(self, ledger: Ledger, *, hurry: bool = False, mine: Share | None = None) -> None:
        self.ledger, self.store = ledger, ledger.store
        self._hurry, self._mine = hurry, mine
        self._paused_until: dict[tuple[str, str, str], float] = {}

    def run_live(self, step: Step, *, backlog: bool = False) -> bool:
        """Give a live step one turn: all short tasks, and a slice of history. True if any ran."""
        ready = [merged for merged in _merge(self._due(step)) if not self._paused(merged.task)]
        short = [merged for merged in ready if not _is_bulk(merged.task)]
        bulk = [merged for merged in ready if _is_bulk(merged.task)]
        if bulk:
            waiting = self._awaits_history(step)
            bulk = [] if backlog else [merged for merged in bulk if not waiting(merged.task.owner)]
        ran = False
        # Scattered late data can make very many short tasks, so they too have a budget.
        for tasks, seconds in ((short, 10 * _TURN_SECONDS), (bulk, _TURN_SECONDS)):
            deadline = time.monotonic() + seconds
            for merged in sorted(tasks, key=lambda merged: -merged.task.end):
                self.run(step, merged)
                ran = True
                if time.monotonic() > deadline:
                    break
        return ran

    def run_job(self) -> bool:
        """Run the newest background task of the first step that has one. True if there was one."""
        due = self.store.tasks.steps_due(self.ledger.clock())
        for step in self.ledger.steps:
            if step.background and step.name in due:
                waiting = self._awaits_history(step)
                if tasks := [task for task in self._due(step) if not waiting(task.owner)]:
                    newest = max(tasks, key=lambda task: task.end)
                    self.run(step, Merged(newest, [newest.id]))
                    return True
        return False

    def run_all(self) -> None:
        """Run live and background tasks until none is due."""
        while work := self.in_order():
            for step, merged in work:
                self.run(step, merged)

    def in_order(self) -> list[tuple[Step, Merged]]:
        """This worker's tasks of the first step that has any, whoever's they are."""
        due = self.store.tasks.steps_due(self.ledger.clock())
        step = next((step for step in self.ledger.steps if step.name in due), None)
        if step is None:
            return []
        tasks = self._due(step)
        each = (Merged(task, [task.id]) for task in tasks) if step.background else _merge(tasks)
        return [(step, merged) for merged in each]

    def run(self, step: Step, merged: Merged) -> None:
        """Run a background task, or the newest chunk of a live one, and commit it."""
        task = merged.task
        ctx = self.ledger.context(task.owner)
        piece = (task.start, task.end)
        try:
            with self.store.transaction(write=False):
                if not step.background:
                    piece = _last_chunk(task, step.chunk(ctx, task.part))
                    self._pause(task, step.pause(ctx, task.part) if piece[0] == task.start else 0.0)
                # A city that left the config leaves its tasks behind.
                if not step.for_cities or task.owner in ctx.config.cities:
                    step.run(ctx, Task(*piece, task.part))
            with self.store.transaction():
                if self._retire(merged, piece) or not step.background:
                    self.ledger.commit(step, ctx)
                    self._clear_fault(step, task)
        except sqlite3.OperationalError:
            raise  # A full disk is no fault of the step: the task stays queued.
        except Exception as error:
            self._fail(step, merged, piece, error)

    def _retire(self, merged: Merged, piece: Span) -> bool:
        """Take a piece off the queue. False if its input has changed since it was read."""
        current = self.store.tasks.remove(merged.ids) == len(merged.ids)
        task = merged.task
        if task.start < piece[0]:
            self.store.tasks.requeue(task._replace(end=piece[0], failed=None))
        return current

    def _fail(self, step: Step, merged: Merged, piece: Span, error: Exception) -> None:
        task = merged.task
        with self.store.transaction():
            self._retire(merged, piece)
            now = self.ledger.clock()
            self.store.tasks.requeue(
                task._replace(start=piece[0], failed=now, error=describe(error))
            )
            if self.ledger.report_fault(step, task.owner, error):
                log_fault(step, task.owner, error)

    def _clear_fault(self, step: Step, task: QueuedTask) -> None:
        if self.store.notes.state(task.owner, fault_subject(step)) is None:
            return
        lost_a_change = self.store.get(settings_key(step, task.owner)) is None
        failing = any(other.step == step.name for other in self.store.tasks.failures(task.owner))
        if not failing and not lost_a_change:
            self.ledger.report_fault(step, task.owner, None)

    def _due(self, step: Step) -> list[QueuedTask]:
        tasks = self.store.tasks.due(step.name, self.ledger.clock())
        return tasks if self._mine is None else list(filter(self._mine, tasks))

    def _awaits_history(self, step: Step) -> Callable[[str], bool]:
        """Tells whether an owner's input is still being rewritten in bulk by an earlier step."""
        steps = self.ledger.steps
        earlier = {other.name for other in steps[: steps.index(step)] if not other.background}
        busy = {owner for name, owner in self.store.tasks.longer_than(BULK) if name in earlier}
        return lambda owner: bool(busy) if step.for_cities else owner in busy

    def _paused(self, task: QueuedTask) -> bool:
        key = (task.step, task.owner, task.part)
        return not _is_bulk(task) and time.monotonic() < self._paused_until.get(key, 0.0)

    def _pause(self, task: QueuedTask, seconds: float) -> None:
        if seconds and not self._hurry:
            self._paused_until[task.step, task.owner, task.part] = time.monotonic() + seconds


def _is_bulk(task: QueuedTask) -> bool:
    return task.end - task.start > BULK


def _merge(tasks: list[QueuedTask]) -> Iterator[Merged]:
    """Join touching spans. Failed ones keep apart, so that they spoil no new data."""
    by_key: dict[tuple[str, str, bool], list[Merged]] = defaultdict(list)
    for task in sorted(tasks, key=lambda task: task.start):
        own = by_key[task.owner, task.part, task.failed is None]
        if own and task.start <= own[-1].task.end:
            last, ids = own[-1]
            ids.append(task.id)
            own[-1] = Merged(last._replace(end=max(last.end, task.end)), ids)
        else:
            own.append(Merged(task, [task.id]))
    for own in by_key.values():
        yield from own


def _last_chunk(task: QueuedTask, chunk: int) -> Span:
    """The newest part of a task, so that the present is worked on first."""
    return max(task.start, (task.end - 1) // chunk * chunk), task.end
