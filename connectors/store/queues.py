"""The durable queues: spans that a step must recompute, and payloads that a sink must get."""

from collections.abc import Iterable
from typing import NamedTuple

from ..data.times import MINUTE
from .database import Database

RETRY_AFTER = 10 * MINUTE


class QueuedTask(NamedTuple):
    id: int
    step: str
    owner: str
    part: str
    start: int
    end: int
    failed: int | None
    """When it last raised."""
    error: str | None


class Tasks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, step: str, owner: str, part: str, start: int, end: int) -> None:
        """Queue a span. An equal one gives way, so that work under way on it counts as stale."""
        key = (step, owner, part, int(start), int(end))
        self._db.execute(
            "DELETE FROM tasks WHERE (step, owner, part, start, end) = (?, ?, ?, ?, ?)", key
        )
        self._db.execute("INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, NULL, NULL)", key)

    def requeue(self, task: QueuedTask) -> None:
        self._db.execute("INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", task[1:])

    def due(self, step: str, now: int) -> list[QueuedTask]:
        """A step's tasks, without those that failed a short while ago."""
        query = "SELECT * FROM tasks WHERE step = ? AND coalesce(abs(? - failed) >= ?, 1)"
        return [QueuedTask(*row) for row in self._db.execute(query, (step, now, RETRY_AFTER))]

    def steps_due(self, now: int) -> set[str]:
        query = "SELECT DISTINCT step FROM tasks WHERE coalesce(abs(? - failed) >= ?, 1)"
        return {step for (step,) in self._db.execute(query, (now, RETRY_AFTER))}

    def remove(self, ids: Iterable[int]) -> int:
        """Returns how many were still queued."""
        return self._db.executemany("DELETE FROM tasks WHERE id = ?", [(i,) for i in ids]).rowcount

    def longer_than(self, length: int) -> set[tuple[str, str]]:
        """The steps and owners that have a long span waiting."""
        query = "SELECT DISTINCT step, owner FROM tasks WHERE failed IS NULL AND end - start > ?"
        return set(self._db.execute(query, (length,)))

    def waiting(self) -> dict[str, int]:
        """How many tasks each step has, not counting failed ones."""
        return dict(
            self._db.execute("SELECT step, count(*) FROM tasks WHERE failed IS NULL GROUP BY 1")
        )

    def waiting_length(self) -> dict[str, float]:
        """The summed length of each step's spans."""
        query = "SELECT step, total(end - start) FROM tasks WHERE failed IS NULL GROUP BY 1"
        return dict(self._db.execute(query))

    def any_waiting(self) -> bool:
        return bool(self._db.scalar("SELECT 1 FROM tasks WHERE failed IS NULL"))

    def failures(self, owner: str | None = None) -> list[QueuedTask]:
        query = (
            "SELECT * FROM tasks WHERE failed IS NOT NULL AND coalesce(owner = ?, 1) ORDER BY id"
        )
        return [QueuedTask(*row) for row in self._db.execute(query, (owner,))]

    def retry_failures(self) -> None:
        self._db.execute("UPDATE tasks SET failed = NULL WHERE failed IS NOT NULL")


class Outbox:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, sink: str, payload: bytes) -> None:
        self._db.execute("INSERT INTO outbox VALUES (NULL, ?, ?)", (sink, payload))

    def peek(self, sink: str, count: int = 1, size: int = 2**62) -> list[tuple[int, bytes]]:
        """A sink's oldest payloads with their ids: no more once they hold `size` bytes."""
        query = "SELECT id, payload FROM outbox WHERE sink = ? ORDER BY id LIMIT ?"
        return self._db.payloads(query, sink, count, size=size)

    def remove(self, sink: str, through: int) -> None:
        self._db.execute("DELETE FROM outbox WHERE sink = ? AND id <= ?", (sink, through))

    def last(self, sink: str) -> int:
        """The id of a sink's newest payload, or 0."""
        return self._db.scalar("SELECT max(id) FROM outbox WHERE sink = ?", sink) or 0

    def sinks(self) -> list[str]:
        """The sinks that have something waiting, found without reading the whole queue."""
        found = [""]
        while sink := self._db.scalar("SELECT min(sink) FROM outbox WHERE sink > ?", found[-1]):
            found.append(sink)
        return found[1:]

    def waiting(self) -> dict[str, int]:
        return dict(self._db.execute("SELECT sink, count(*) FROM outbox GROUP BY 1"))
