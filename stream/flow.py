"""The live bytewax dataflow: journal → record → one operator for each live step."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import bytewax.operators as op
from bytewax.dataflow import Dataflow
from bytewax.inputs import FixedPartitionedSource, StatefulSourcePartition
from bytewax.outputs import FixedPartitionedSink, StatefulSinkPartition
from bytewax.run import cli_main

from ..connectors.store.journal import Entry
from .engine.step import Step
from .processor import Processor
from .service.relay.hosts import Letter, Post

_POLL_SECONDS = 0.005
_IDLE_TURN_SECONDS = 0.25
_FLOOD_ENTRIES = 100
_FLOOD_TURN_SECONDS = 0.5


@dataclass
class Turn:
    """One pass down the dataflow. The spans to recompute travel through the store."""

    entries: list[Entry]
    flooded: bool
    """Messages pour in, so history waits."""
    computes: bool
    busy: bool = False


class JournalReader(StatefulSourcePartition[Turn, None]):
    """Gives a turn whenever there may be work, and never a second before the first is through."""

    def __init__(self, processor: Processor) -> None:
        self._processor = processor
        self.offset = processor.store.cursor
        self._under_way, self._busy = False, True
        self._store_version = -1
        self._computed = 0.0

    def next_batch(self) -> list[Turn]:
        if self._under_way:
            return []
        entries = self._wait_for_work()
        now = time.monotonic()
        if entries:
            self.offset = entries[-1][0]
        behind = self._processor.journal.last_id() > self.offset + _FLOOD_ENTRIES
        flooded = behind or len(entries) > _FLOOD_ENTRIES
        # Under a flood, changes pile up for a moment so that each span is recomputed once.
        computes = not flooded or now - self._computed >= _FLOOD_TURN_SECONDS
        self._under_way = True
        return [Turn(entries, flooded, computes)]

    def finish(self, turn: Turn) -> None:
        self._under_way, self._busy = False, turn.busy
        if turn.computes:
            self._computed = time.monotonic()

    def snapshot(self) -> None:
        """The store's cursor is all that a start needs."""

    def _wait_for_work(self) -> list[Entry]:
        journal, store = self._processor.journal, self._processor.store
        deadline = time.monotonic() + _IDLE_TURN_SECONDS
        while True:
            entries, version = journal.read(self.offset), store.version()
            if (
                entries
                or self._busy
                or version != self._store_version
                or time.monotonic() > deadline
            ):
                self._store_version = version
                return entries
            time.sleep(_POLL_SECONDS)


class JournalSource(FixedPartitionedSource[Turn, None]):
    def __init__(self, reader: JournalReader, host: str) -> None:
        self._reader, self._host = reader, host

    def list_parts(self) -> list[str]:
        return [self._host]

    def build_part(self, step_id: str, for_part: str, resume_state: None) -> JournalReader:
        return self._reader


class Letterbox(StatefulSinkPartition[Letter, None]):
    def __init__(self, post: Post) -> None:
        self._post = post

    def write_batch(self, values: list[Letter]) -> None:
        for letter in values:
            self._post.receive(letter)

    def snapshot(self) -> None:
        return None


class HostSink(FixedPartitionedSink[Letter, None]):
    """Each host offers one partition, so a letter keyed by a host's name arrives there."""

    def __init__(self, post: Post) -> None:
        self._post = post

    def list_parts(self) -> list[str]:
        return [self._post.cluster.this]

    def part_fn(self, item_key: str) -> int:
        return self._post.cluster.names.index(item_key)

    def build_part(self, step_id: str, for_part: str, resume_state: None) -> Letterbox:
        return Letterbox(self._post)


def build_flow(processor: Processor, post: Post | None, after_turn: Callable[[], None]) -> Dataflow:
    flow, reader = Dataflow("supersite"), JournalReader(processor)
    turns = op.input("journal", flow, JournalSource(reader, post.cluster.this if post else "local"))
    turns = op.map("record", turns, partial(_record, processor))
    for step in processor.ledger.steps:
        if not step.background:
            turns = op.map(step.name, turns, partial(_compute, processor, step))

    def finish(_step_id: str, turn: Turn) -> None:
        reader.finish(turn)
        after_turn()

    turns = op.inspect("finish", turns, finish)
    if post:
        op.output("hosts", op.flat_map("letters", turns, lambda _: post.outgoing()), HostSink(post))
    return flow


def run_flow(processor: Processor, post: Post | None, after_turn: Callable[[], None]) -> None:
    """Run until the process is stopped, or a peer is lost."""
    flow, epoch = build_flow(processor, post, after_turn), timedelta(seconds=10)
    if post is None:
        cli_main(flow, epoch_interval=epoch)
    else:
        cluster = post.cluster
        addresses = [cluster.hosts[name].address for name in cluster.names]
        process_id = cluster.names.index(cluster.this)
        try:
            cli_main(flow, process_id=process_id, addresses=addresses, epoch_interval=epoch)
        except BaseException as error:
            # Rust's panic has no class that can be imported.
            if type(error).__name__ == "PanicException":
                raise ConnectionError(f"lost another host of the cluster ({error})") from None
            raise


def _record(processor: Processor, turn: Turn) -> Turn:
    if turn.entries:
        processor.record(turn.entries)
        turn.entries = []
    if processor.tick_due():
        processor.tick()
    return turn


def _compute(processor: Processor, step: Step, turn: Turn) -> Turn:
    if turn.computes:
        turn.busy |= processor.scheduler.run_live(step, backlog=turn.flooded)
    return turn
