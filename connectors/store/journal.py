"""Every message as it arrived, in a file of its own so that ingest never waits for a model."""

from collections.abc import Iterable
from pathlib import Path

from ..data.times import wall_clock
from .database import DamagedError, Database, open_database, seal
from .samples.blocks import weight_of

FILE_NAME = "journal.db"
DAMAGED_TOPIC = "$damaged"
"""Stands in for the topic of an entry that differs from what was written."""
_OWNER = "CREATE TABLE owner (folder TEXT NOT NULL)"
_SCHEMA = f"""CREATE TABLE journal (
    id INTEGER PRIMARY KEY AUTOINCREMENT, received INTEGER NOT NULL,
    topic TEXT NOT NULL, payload BLOB NOT NULL, seal INTEGER); {_OWNER}"""

Entry = tuple[int, int, str, bytes]
"""Id, time of arrival, topic and payload."""


class Journal:
    """Only `store.identity.open_folder` creates one, since its ids must continue the store's."""

    def __init__(self, data_path: Path, *, create: bool = False) -> None:
        path = data_path / FILE_NAME
        if not create and not path.exists() and any(data_path.glob("*.db")):
            raise DamagedError(f"{path} is missing", "the next `supersite run` makes a new one")
        self.db = open_database(
            path, _SCHEMA, create=create, synchronous="FULL", migrations=[_add_seals]
        )
        self._inode = path.stat().st_ino

    def append(self, messages: Iterable[tuple[str, bytes]], received: int | None = None) -> None:
        """Commit (topic, payload) pairs to disk, all or none."""
        received = wall_clock() if received is None else received
        # Made first, so that a slow iterator does not hold the lock against ingest.
        self.put([(None, received, topic, payload) for topic, payload in messages])

    def put(self, entries: Iterable[tuple[int | None, int, str, bytes]]) -> None:
        rows = [(*entry, seal(entry[1:])) for entry in entries]
        with self.db.transaction():
            self.db.executemany("INSERT INTO journal VALUES (?, ?, ?, ?, ?)", rows)
        self._check_in_place()

    def read(self, after: int, count: int = 20_000, size: int = 24 * 2**20) -> list[Entry]:
        """The next entries: at most `count`, and no more once they hold `size` bytes."""
        query = (
            "SELECT id, seal, CAST(received AS INTEGER), CAST(topic AS BLOB), CAST(payload AS BLOB)"
            " FROM journal WHERE id > ? LIMIT ?"
        )
        entries = []
        for number, expected, received, name, payload in self.db.payloads(
            query, after, count, size=size, weight=weight_of
        ):
            topic = name.decode(errors="replace")
            sound = seal((received, topic, payload)) == expected
            entries.append((number, received, topic if sound else DAMAGED_TOPIC, payload))
        if not entries:
            self._check_in_place()
        return entries

    def last_id(self) -> int:
        return self.db.scalar("SELECT seq FROM sqlite_sequence") or 0

    def pruned_through(self) -> int:
        """The last entry that is no longer here."""
        first = self.db.scalar("SELECT min(id) FROM journal")
        return self.last_id() if first is None else first - 1

    def continue_after(self, entry: int) -> None:
        """Drop what is here, and give the next entry the number after this one."""
        self.db.execute("DELETE FROM journal")
        self.db.execute("DELETE FROM sqlite_sequence")
        self.db.execute("INSERT INTO sqlite_sequence VALUES ('journal', ?)", (entry,))

    @property
    def folder(self) -> str | None:
        """The id of the data folder that it belongs to."""
        return self.db.scalar("SELECT folder FROM owner")

    def belong_to(self, folder: str) -> None:
        self.db.execute("DELETE FROM owner")
        self.db.execute("INSERT INTO owner VALUES (?)", (folder,))

    def prune(self, through: int) -> None:
        # In slices, since ingest waits while the lock is held.
        query = "DELETE FROM journal WHERE id IN (SELECT id FROM journal WHERE id <= ? LIMIT 2000)"
        while self.db.execute(query, (through,)).rowcount:
            pass

    def close(self) -> None:
        self.db.close()

    def _check_in_place(self) -> None:
        """SQLite would go on using a deleted file, which no other process can see."""
        path = self.db.path
        if not path.exists() or path.stat().st_ino != self._inode:
            raise DamagedError(f"{path} was taken away while in use", "a new one is made")


def _add_seals(db: Database) -> None:
    db.create_function("seal", 3, lambda *row: seal(row))
    db.execute("ALTER TABLE journal ADD COLUMN seal INTEGER")
    db.execute("UPDATE journal SET seal = seal(received, topic, payload)")
    db.execute(_OWNER)
