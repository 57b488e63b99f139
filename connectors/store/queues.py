"""The durable queues: spans that a step must recompute, and payloads that a sink must get."""

from collections.abc import Iterable
from typing import NamedTuple

from ..data.times import MINUTE
from .database import LIST, Database, as_list

RETRY_AFTER = 10 * MINUTE


class QueuedTask(NamedTuple):
    id: int
    step: str
    owner: str
    key: str
    """The kind of task, and all that it holds but its span."""
    start: int
    end: int
    failed: int | None
    """When it last raised."""
    error: str | None


class Tasks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, step: str, owner: str, key: str, start: int, end: int) -> None:
        """Queue a span. An equal one gives way, so that work under way on it counts as stale."""
        row = (step, owner, key, int(start), int(end))
        self._db.execute(
            "DELETE FROM tasks WHERE (step, owner, key, start, end) = (?, ?, ?, ?, ?)", row
        )
        self._db.execute("INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, NULL, NULL)", row)

    def requeue(self, task: QueuedTask) -> None:
        self._db.execute("INSERT INTO tasks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", task[1:])

    def due(self, now: int) -> list[QueuedTask]:
        """All but those that failed a short while ago."""
        query = "SELECT * FROM tasks WHERE coalesce(abs(? - failed) >= ?, 1)"
        return [QueuedTask(*row) for row in self._db.execute(query, (now, RETRY_AFTER))]

    def last_id(self) -> int:
        return self._db.scalar("SELECT seq FROM sqlite_sequence WHERE name = 'tasks'") or 0

    def after(self, number: int) -> list[QueuedTask]:
        rows = self._db.execute("SELECT * FROM tasks WHERE id > ?", (number,))
        return list(map(QueuedTask._make, rows))

    def still_queued(self, ids: Iterable[int]) -> list[int]:
        query = f"SELECT id FROM tasks WHERE id IN {LIST}"
        return [number for (number,) in self._db.execute(query, (as_list(ids),))]

    def loads(self, steps: Iterable[str], owners: Iterable[str]) -> list[tuple[QueuedTask, float]]:
        """A waiting task of each step, owner and key, with the summed length of all such."""
        query = (
            f"SELECT *, total(end - start) FROM tasks WHERE failed IS NULL AND step IN {LIST}"
            f" AND owner IN {LIST} GROUP BY step, owner, key"
        )
        rows = self._db.execute(query, (as_list(steps), as_list(owners)))
        return [(QueuedTask._make(row[:-1]), row[-1]) for row in rows]

    def drop(self, step: str, owner: str) -> None:
        self._db.execute("DELETE FROM tasks WHERE step = ? AND owner = ?", (step, owner))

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
        query = "SELECT step, total(end - start + 1) FROM tasks WHERE failed IS NULL GROUP BY 1"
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
