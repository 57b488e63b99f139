"""What `forward` keeps on disk: how far it has read, and the payloads that lack a receipt."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np

from ..data.observations import Observations, Times
from ..data.times import EPOCH, MICROSECOND
from ..mqtt import messages
from ..mqtt.receipts import digest
from ..store.database import open_database

_SCHEMA = """
CREATE TABLE files (path BLOB PRIMARY KEY, inode TEXT NOT NULL, version TEXT NOT NULL, rows BLOB);
CREATE INDEX files_by_inode ON files (inode);
CREATE TABLE payloads (
    id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, digest TEXT NOT NULL,
    first INTEGER NOT NULL, last INTEGER NOT NULL, turn INTEGER, payload BLOB NOT NULL);
CREATE INDEX payloads_by_digest ON payloads (digest);
CREATE INDEX payloads_by_turn ON payloads (turn);
CREATE INDEX payloads_by_last ON payloads (last)"""


class _Start(msgspec.Struct):
    start: datetime


class Spool:
    """A payload's `turn` is its place in the order of sending, or null while it waits to go."""

    def __init__(self, path: Path) -> None:
        self.db = open_database(path, _SCHEMA, create=True, synchronous="FULL")

    def versions(self) -> dict[bytes, str]:
        """The state in which each file was last read."""
        return dict(self.db.execute("SELECT path, version FROM files"))

    def seen(self, path: bytes, inode: int) -> np.ndarray:
        """The fingerprints of the rows read from a file, under this name or before a rename."""
        query = "SELECT rows FROM files WHERE path = ? OR inode = ?"
        blobs = self.db.execute(query, (path, str(inode or "unknown"))).fetchall()
        return np.frombuffer(b"".join(blob for (blob,) in blobs), np.uint64)

    def add(
        self, place: tuple[bytes, int, str], rows: np.ndarray, new: Mapping[str, Observations]
    ) -> None:
        """Keep a file's new samples by topic, together with its path, inode and version."""
        path, inode, version = place
        with self.db.transaction():
            self.db.execute(
                "REPLACE INTO files VALUES (?, ?, ?, ?)",
                (path, str(inode), version, rows.tobytes()),
            )
            for topic, data in new.items():
                self._withdraw(topic, data.start)
                span = int(data.start[0]), int(data.start[-1])
                self.db.executemany(
                    "INSERT INTO payloads VALUES (NULL, ?, ?, ?, ?, NULL, ?)",
                    ((topic, digest(body), *span, body) for body in messages.encode(data)),
                )

    def forget(self, paths: Iterable[bytes]) -> None:
        self.db.executemany("DELETE FROM files WHERE path = ?", ((path,) for path in paths))

    def waiting(self, count: int) -> list[int]:
        query = "SELECT id FROM payloads WHERE turn IS NULL ORDER BY id LIMIT ?"
        return [key for (key,) in self.db.execute(query, (count,))]

    def message(self, key: int) -> tuple[str, bytes]:
        return self.db.execute(
            "SELECT topic, payload FROM payloads WHERE id = ?", (key,)
        ).fetchone()

    def last_turn(self) -> int:
        return self.db.scalar("SELECT max(turn) FROM payloads") or 0

    def mark_sent(self, key: int, turn: int) -> None:
        self.db.execute("UPDATE payloads SET turn = ? WHERE id = ?", (turn, key))

    def confirm(self, topic: str, payload_digest: str) -> int | None:
        """Drop a payload that has its receipt. Returns its turn, or None if it is not ours."""
        where, key = "FROM payloads WHERE digest = ? AND topic = ?", (payload_digest, topic)
        turn = self.db.scalar(f"SELECT max(coalesce(turn, 0)) {where}", *key)
        self.db.execute(f"DELETE {where}", key)
        return turn

    def send_again(self, before: int) -> int:
        """Make the payloads sent before a turn wait again, and count them."""
        return self.db.execute("UPDATE payloads SET turn = NULL WHERE turn < ?", (before,)).rowcount

    def first_turn(self) -> int | None:
        return self.db.scalar("SELECT min(turn) FROM payloads")

    def oldest(self) -> tuple[int, str] | None:
        """The id and topic of the payload that has waited longest for its receipt."""
        return self.db.execute("SELECT id, topic FROM payloads ORDER BY id LIMIT 1").fetchone()

    def __len__(self) -> int:
        return self.db.scalar("SELECT count(*) FROM payloads")

    def _withdraw(self, topic: str, starts: Times) -> None:
        """Take corrected samples out of older payloads. Sent again, those would undo it."""
        query = "SELECT id FROM payloads WHERE last >= ? AND first <= ? AND topic = ?"
        older = self.db.execute(query, (int(starts[0]), int(starts[-1]), topic)).fetchall()
        replaced = set(starts.tolist()) if older else set()
        for (key,) in older:
            payload = self.message(key)[1]
            items = msgspec.json.decode(payload, type=list[msgspec.Raw])
            times = (item.start for item in msgspec.json.decode(payload, type=list[_Start]))
            kept = [
                item
                for item, start in zip(items, times, strict=True)
                if (start - EPOCH) // MICROSECOND not in replaced
            ]
            if not kept:
                self.db.execute("DELETE FROM payloads WHERE id = ?", (key,))
            elif len(kept) < len(items):
                body = msgspec.json.encode(kept)
                update = "UPDATE payloads SET payload = ?, digest = ?, turn = NULL WHERE id = ?"
                self.db.execute(update, (body, digest(body), key))
