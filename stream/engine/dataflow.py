"""The steps of `stream/flow.py` as a bytewax dataflow.

Each item is a queued task, which says that a change has made a span stale for one step. It is
keyed by its station or city, so that bytewax's workers share those among them.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

import bytewax.operators as op
from bytewax.dataflow import Dataflow, Stream
from bytewax.inputs import DynamicSource, StatelessSourcePartition
from bytewax.run import cli_main

from ...connectors.store.journal import Entry
from ...connectors.store.queues import QueuedTask
from .coalescing import Background, Jobs, Live, UntilEnd, Worker
from .graph import Graph
from .ledger import Ledger
from .step import AnyStep
from .tasks import FeedSpanTask, task_of

if TYPE_CHECKING:
    from ..processor import Processor

Keyed = tuple[str, QueuedTask]
_JOURNAL_SECONDS, _QUEUE_SECONDS = 0.005, 1.0
# Epochs serve snapshots, which the store makes needless, and at each one's end all workers meet.
_EPOCH = timedelta(days=3650)


def live_flow(
    processor: "Processor", worker: Worker, jobs: Jobs, beat: Callable[[], None]
) -> Dataflow:
    """The service. It follows the journal and the clock until it is stopped."""
    flow, sent = Dataflow("supersite"), set[QueuedTask]()
    read = processor.store.cursor

    def new_entries() -> list[list[Entry]]:
        nonlocal read
        if not (entries := processor.journal.read(read)):
            return []
        read = entries[-1][0]
        return [entries]

    def tick() -> list[QueuedTask]:
        # The queue also holds what a start replays, and failed tasks whose time has come.
        nonlocal sent
        beat()
        due = processor.due_tasks()
        unsent, sent = [task for task in due if task not in sent], set(due)
        return unsent

    entries = op.input("journal", flow, _Source(new_entries, _JOURNAL_SECONDS))
    recorded = op.flat_map("record", entries, processor.record)
    due = op.input("clock", flow, _Source(tick, _QUEUE_SECONDS))
    _add_steps(
        worker.ledger.graph,
        [recorded, due],
        lambda step: Background(worker, step, jobs) if step.background else Live(worker, step),
        lambda _, task: task.owner,
    )
    return flow


def finite_flow(
    graph: Graph, worker: Callable[[], Worker], queued: Callable[[], list[QueuedTask]]
) -> Dataflow:
    """An import or a re-fit. It ends when these tasks, and all that they cause, are done."""
    flow = Dataflow("supersite")
    tasks = op.input("queue", flow, _Source(queued, None))
    _add_steps(graph, [tasks], lambda step: UntilEnd(worker(), step), _finest_key)
    return flow


def work_off(ledger: Ledger, ports: Sequence[int] = (), index: int = 0) -> None:
    """Do all that is queued."""
    worker = Worker(ledger)
    flow = finite_flow(ledger.graph, lambda: worker, lambda: ledger.store.tasks.due(ledger.clock()))
    execute(flow, ports, index)


def execute(flow: Dataflow, ports: Sequence[int] = (), index: int = 0, threads: int = 1) -> None:
    """Run alone, or as one of the processes that meet on these ports of the loopback address."""
    peers = {"addresses": [f"127.0.0.1:{port}" for port in ports], "process_id": index}
    try:
        cli_main(
            flow, workers_per_process=threads, epoch_interval=_EPOCH, **peers if ports[1:] else {}
        )
    except BaseException as error:
        # Rust's panic has no class that can be imported.
        if type(error).__name__ == "PanicException":
            raise ConnectionError(f"another worker has ended ({error})") from None
        raise


def _add_steps(
    graph: Graph,
    intake: list[Stream[QueuedTask]],
    logic: Callable[[AnyStep], Any],
    key: Callable[[AnyStep, QueuedTask], str],
) -> None:
    def addressed(step: AnyStep, items: list[Keyed]) -> list[Keyed]:
        return [(key(step, task), task) for _, task in items if task.step == step.name]

    start = op.key_on("by_owner", op.merge("intake", *intake), lambda task: task.owner)
    streams: dict[AnyStep, Stream[Keyed]] = {}
    for step in graph.steps:
        upstream = [streams[earlier] for earlier in graph.upstream(step)]
        changes = op.merge(f"{step.name}_in", start, *upstream) if upstream else start
        tasks = op.flat_map_batch(f"{step.name}_tasks", changes, partial(addressed, step))
        streams[step] = op.stateful_batch(step.name, tasks, lambda _, step=step: logic(step))
    # Each step commits its own results, but bytewax wants an end.
    op.inspect("end", op.merge("all", *streams.values()), lambda *_: None)


def _finest_key(step: AnyStep, queued: QueuedTask) -> str:
    """A re-fit may be of one station, so its windows and its feeds go to different workers."""
    if step.background:
        return f"{queued.owner}/{queued.key}/{queued.start}"
    is_of_feed = isinstance(task_of(queued.key, queued.start, queued.end), FeedSpanTask)
    return queued.owner + queued.key * is_of_feed


class _Source(DynamicSource[Any], StatelessSourcePartition[Any]):
    """The first worker calls `look` at this interval, or just once."""

    def __init__(self, look: Callable[[], Iterable[Any]] | None, seconds: float | None) -> None:
        self._look, self._seconds, self._looked = look, seconds, 0.0

    def build(self, step_id: str, worker_index: int, worker_count: int) -> "_Source":
        return _Source(None if worker_index else self._look, self._seconds)

    def next_batch(self) -> Iterable[Any]:
        if not (look := self._look):
            raise StopIteration
        self._looked = time.monotonic()
        if self._seconds is None:
            self._look = None
        return look()

    def next_awake(self) -> datetime | None:
        if self._seconds is None:
            return None
        wait = self._looked + self._seconds - time.monotonic()
        return datetime.now(UTC) + timedelta(seconds=wait)
