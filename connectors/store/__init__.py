"""The embedded store: one SQLite file, so that results and the work they cause commit together."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from ..data.times import wall_clock
from .database import open_database
from .feeds import Feeds
from .files.partitions import Partitions
from .integrity.identity import ARCHIVE, check_store, refuse_orphans
from .integrity.migration import MIGRATIONS
from .integrity.seals import seal_on_writing
from .layouts import Layouts
from .notes import Notes
from .quarantine import Quarantine
from .queues import Outbox, QueuedTask, Tasks
from .samples.table import Samples
from .samples.trail import Edits
from .series import Series

FILE_NAME = "store.db"
_SCHEMA = Path(__file__).with_name("schema.sql")


class Store(AbstractContextManager["Store"]):
    """Use one instance in one thread at a time.

    Unless it is `repairing`, it opens only beside the archive that it wrote.
    """

    def __init__(self, data_path: Path, *, create: bool = False, repairing: bool = False) -> None:
        self.path = data_path
        if not repairing and not (data_path / FILE_NAME).exists():
            refuse_orphans(data_path / FILE_NAME)
        # A power cut may undo the last commits; the journal then replays them.
        self.db = db = open_database(
            data_path / FILE_NAME,
            _SCHEMA.read_text(),
            create=create,
            synchronous="NORMAL",
            migrations=MIGRATIONS,
        )
        try:
            db.execute("PRAGMA cache_size = -32000")
            # Each checkpoint waits for the disk twice, and copies the busiest pages again.
            db.execute("PRAGMA wal_autocheckpoint = 4000")
            seal_on_writing(db)
            if not repairing:
                check_store(self)
        except BaseException:
            db.close()
            raise
        self.layouts = Layouts(db)
        self.feeds = Feeds(db)
        self.partitions = Partitions(db, data_path / ARCHIVE)
        self.samples = Samples(db, self.feeds, self.layouts, self.partitions)
        self.results = Series(db, self.layouts)
        self.notes = Notes(db)
        self.tasks = Tasks(db)
        self.outbox = Outbox(db)
        self.quarantine = Quarantine(db)
        self.edits = Edits(db)

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        try:
            with self.db.transaction(write=write):
                yield
        except BaseException:
            self.layouts.forget()
            raise

    @contextmanager
    def queueing(self) -> Iterator[list[QueuedTask]]:
        """A transaction. Once it is committed, the list holds the tasks that it queued."""
        queued: list[QueuedTask] = []
        with self.transaction():
            before = self.tasks.last_id()
            yield queued
            queued += self.tasks.after(before)

    def get(self, key: str, default: Any = None) -> Any:
        """A setting or position of the store itself."""
        rows = self.db.checked("SELECT key, value, seal FROM meta WHERE key = ?", key)
        value = rows[0][1] if rows else None
        return default if value is None else value

    def put(self, key: str, value: str | int | bytes | None) -> None:
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?, NULL)", (key, value))

    @property
    def cursor(self) -> int:
        """The last journal entry that has been taken in."""
        return self.get("cursor", 0)

    def version(self) -> int:
        """A number that changes whenever another connection commits."""
        return self.db.scalar("PRAGMA data_version")

    def sync(self) -> None:
        """Put every commit so far on disk, by making one that waits for it."""
        self.db.execute("PRAGMA synchronous = FULL")
        self.put("synced", wall_clock())
        self.db.execute("PRAGMA synchronous = NORMAL")

    def close(self) -> None:
        self.db.close()

    def __exit__(self, *_: object) -> None:
        self.close()
