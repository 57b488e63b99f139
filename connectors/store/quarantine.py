"""Messages that could not be used, each with its reason."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

from ..data.times import BEGINNING, FOREVER
from .database import Database, seal

ROWS_A_BLOCK = 256
"""Of one file in the archive."""
_ROWS_A_RETRY = 500
INFLUX_TOPIC = "$influx"
"""Of the lines that InfluxDB rejected. They can be made again, so they are not archived."""


class Refused(NamedTuple):
    received: int
    topic: str
    reason: str
    payload: bytes
    retry: int = 0
    """1 if the fault is not the message's own, so that the next start tries it again."""
    arrival: int = 0
    origin: str | None = None


COLUMNS = ", ".join(Refused._fields)


class Quarantine:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, refused: Refused) -> None:
        """Keep a message once."""
        key = f"{refused.origin or ''}{refused.topic}\0".encode() + refused.payload
        added = self._db.execute(
            f"INSERT OR IGNORE INTO quarantine (digest, seal, {COLUMNS})"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (hashlib.sha256(key).digest()[:16], seal(refused), *refused),
        )
        if added.rowcount and refused.topic != INFLUX_TOPIC:
            self._mark_unsaved(added.lastrowid or 0)

    def read(self, start: int = BEGINNING, end: int = FOREVER) -> list[Refused]:
        return self._select("received >= ? AND received < ?", start, end)

    def block(self, number: int) -> list[Refused]:
        first = number * ROWS_A_BLOCK
        rows = self._select("id >= ? AND id < ?", first, first + ROWS_A_BLOCK)
        return [row for row in rows if row.topic != INFLUX_TOPIC]

    def since(self, arrival: int) -> list[Refused]:
        return self._select("arrival >= ?", arrival)

    def counts(self) -> dict[str, int]:
        """How many messages each topic has here."""
        return dict(self._db.execute("SELECT topic, count(*) FROM quarantine GROUP BY 1"))

    def by_topic(self, since: int = BEGINNING) -> list[tuple[str, int, str]]:
        """Each topic with its count and its latest reason, the fullest first."""
        # With max(), SQLite takes the reason from the newest row.
        query = "SELECT topic, count(*), reason, max(id) FROM quarantine WHERE received >= ?"
        rows = self._db.execute(f"{query} GROUP BY 1 ORDER BY 2 DESC, 1", (since,))
        return [row[:3] for row in rows]

    def take_rejected_lines(self) -> Iterator[bytes]:
        """Give each of InfluxDB's, and then remove them all. Call it in a transaction."""
        where = "FROM quarantine WHERE topic = ?"
        for (line,) in self._db.execute(f"SELECT payload {where}", (INFLUX_TOPIC,)):
            yield line
        self._db.execute(f"DELETE {where}", (INFLUX_TOPIC,))

    def take_retries(self) -> Iterator[list[Refused]]:
        """Hand back what a new config or a restored file may now let in, oldest first."""
        query = "SELECT id FROM quarantine WHERE retry ORDER BY arrival"
        ids = [number for (number,) in self._db.execute(query)]
        for first in range(0, len(ids), _ROWS_A_RETRY):
            some = ids[first : first + _ROWS_A_RETRY]
            rows = [row for number in some for row in self._select("id = ?", number)]
            for number in some:
                self._db.execute("DELETE FROM quarantine WHERE id = ?", (number,))
                self._mark_unsaved(number)
            yield rows

    def _mark_unsaved(self, row: int) -> None:
        self._db.execute(
            "INSERT INTO quarantine_blocks VALUES (?, 1, 0, NULL)"
            " ON CONFLICT DO UPDATE SET version = version + 1",
            (row // ROWS_A_BLOCK,),
        )

    def _select(self, where: str, *parameters: int) -> list[Refused]:
        query = f"SELECT {COLUMNS}, seal FROM quarantine WHERE {where} ORDER BY id"
        return list(map(Refused._make, self._db.checked(query, *parameters)))
