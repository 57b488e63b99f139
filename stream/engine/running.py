"""Computes one queued task, and commits it with the tasks that it causes."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ...connectors.store.queues import QueuedTask
from .context import Output
from .ledger import Ledger, describe, fault_subject, log_fault, settings_key
from .step import AnyStep
from .tasks import task_of


class Merged(NamedTuple):
    """Queued tasks that touch, as one."""

    task: QueuedTask
    ids: list[int]


class Outcome(NamedTuple):
    """What came of the part of a task from `start` on."""

    start: int
    now: int
    output: Output | None
    error: str = ""
    pause: float = 0.0


def merge(step: AnyStep, tasks: Iterable[QueuedTask]) -> list[Merged]:
    """Join touching spans, newest first. Failed ones keep apart, so that they spoil no new data."""
    by_key: dict[tuple[str, str, bool], list[Merged]] = defaultdict(list)
    for task in sorted(tasks, key=lambda task: task.start):
        own = by_key[task.owner, task.key, task.failed is None]
        if own and task.start <= own[-1].task.end and not step.background:
            last, ids = own[-1]
            ids.append(task.id)
            own[-1] = Merged(last._replace(end=max(last.end, task.end)), ids)
        else:
            own.append(Merged(task, [task.id]))
    return sorted((one for own in by_key.values() for one in own), key=lambda one: -one.task.end)


def compute(ledger: Ledger, step: AnyStep, queued: QueuedTask) -> Outcome:
    """Run a background task whole, and of any other its newest chunk. It writes nothing."""
    ctx, start, pause = ledger.context(queued.owner), queued.start, 0.0
    try:
        with ledger.store.transaction(write=False):
            task = task_of(queued.key, start, queued.end)
            if not step.background:
                chunk = step.chunk(ctx, task)
                if queued.end - start > chunk:
                    start = (queued.end - 1) // chunk * chunk
                pause = step.pause(ctx, task) if start == queued.start else 0.0
            # A city that left the config leaves its tasks behind.
            if not step.for_cities or queued.owner in ctx.config.cities:
                step.run(ctx, task_of(queued.key, start, queued.end))
    except sqlite3.OperationalError:
        raise  # A full disk is no fault of the step: the task stays queued.
    except Exception as error:
        if describe(error) != queued.error:
            log_fault(step, queued.owner, error)
        return Outcome(start, ctx.now, None, describe(error))
    return Outcome(start, ctx.now, ctx.output, pause=pause)


def commit(ledger: Ledger, step: AnyStep, merged: Merged, outcome: Outcome) -> list[QueuedTask]:
    """Returns the tasks that it queues, the rest of its own among them."""
    store, task = ledger.store, merged.task
    try:
        with store.queueing() as queued:
            is_current = store.tasks.remove(merged.ids) == len(merged.ids)
            if task.start < outcome.start:
                store.tasks.requeue(task._replace(end=outcome.start, failed=None))
            if outcome.output is None:
                failed = task._replace(start=outcome.start, failed=outcome.now, error=outcome.error)
                store.tasks.requeue(failed)
                ledger.report_fault(step, task.owner, outcome.error)
            elif is_current or not step.background:
                ledger.commit(task.owner, outcome.output, outcome.now, step)
                _clear_fault(ledger, step, task.owner)
    except sqlite3.OperationalError:
        raise
    except Exception as error:
        if outcome.output is None:
            raise
        log_fault(step, task.owner, error)
        return commit(ledger, step, merged, outcome._replace(output=None, error=describe(error)))
    return [own for own in queued if own.failed is None]


def _clear_fault(ledger: Ledger, step: AnyStep, owner: str) -> None:
    store = ledger.store
    if store.notes.state(owner, fault_subject(step)) is None:
        return
    lost_a_change = store.get(settings_key(step, owner)) is None
    failing = any(other.step == step.name for other in store.tasks.failures(owner))
    if not failing and not lost_a_change:
        ledger.report_fault(step, owner, None)
