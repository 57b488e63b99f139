"""A SQLite file in WAL mode that carries its format version, and checksums for its rows."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import chain, repeat
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

FORMAT_VERSION = 2
"""Of a data folder."""
_LOCK_WAIT_SECONDS = 120
_UPGRADE_WAIT_SECONDS = 3
_PAGES_A_SLICE = 500
_SHRINKABLE = "PRAGMA auto_vacuum = INCREMENTAL"
_encode = msgspec.msgpack.encode
_ROWS_A_STATEMENT = 50
LIST = "(SELECT value FROM json_each(?))"

# These change nothing, but spare `sqlite3` a slow search for an adapter for each such value.
sqlite3.register_adapter(bytes, bytes)
sqlite3.register_adapter(type(None), {None: None}.get)


class DamagedError(OSError, ValueError):
    """A file of the data folder is missing, damaged, or does not belong with the others."""

    def __init__(self, fault: str, remedy: str = "run `supersite repair`") -> None:
        super().__init__(f"{fault}: {remedy}")
        self.fault = fault


def as_list(items: Iterable[str | int]) -> str:
    """The parameter of a `LIST`."""
    return msgspec.json.encode(list(items)).decode()


def seal(row: Sequence[Any], key: int = 0) -> int:
    """A row's checksum. SQLite has none, and would hand out a flipped bit as data."""
    return crc32(_encode(row), key)


class Database(sqlite3.Connection):
    path: Path

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing, on one snapshot. Inside another transaction it joins that one."""
        if self.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            self.commit()
        except BaseException:
            self.rollback()
            raise

    def scalar(self, query: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def checked(self, query: str, *parameters: Any, key: int = 0) -> list[Any]:
        """The rows of a query whose last column is their checksum, without that column."""
        found = self.execute(query, parameters).fetchall()
        rows = [row[:-1] for row in found]
        if list(map(crc32, map(_encode, rows), repeat(key))) != [row[-1] for row in found]:
            raise DamagedError(f"{self.path} is damaged, as a row differs from what was written")
        return rows

    def insert(self, statement: str, rows: Iterable[Sequence[Any]], key: int) -> None:
        """Write each row between the key of its feed or series and its checksum.

        They stand for `{}` in the statement, many at a time, which is a fifth faster.
        """
        left = [(key, *row, crc32(_encode(row), key)) for row in rows]
        for count in (_ROWS_A_STATEMENT, 1):
            if taken := len(left) // count * count:
                marks = ",".join([f"({','.join('?' * len(left[0]))})"] * count)
                groups = ([*chain(*left[at : at + count])] for at in range(0, taken, count))
                self.executemany(statement.format(marks), groups)
                left = left[taken:]

    def payloads(
        self, query: str, *parameters: Any, size: int, weight: Callable[[bytes], int] = len
    ) -> list[Any]:
        """Rows whose last column is bytes, and no more once they hold `size` of them."""
        rows = []
        with closing(self.execute(query, parameters)) as cursor:
            for row in cursor:
                rows.append(row)
                size -= weight(row[-1])
                if size <= 0:
                    break
        return rows

    def shrink(self) -> None:
        """Give free pages back to the disk, in slices, since other writers wait meanwhile."""
        for _ in range(self.scalar("PRAGMA freelist_count") // _PAGES_A_SLICE):
            self.executescript(f"PRAGMA incremental_vacuum({_PAGES_A_SLICE})")
        # The file shrinks at a checkpoint. The second empties the log, unless it must wait.
        self.execute("PRAGMA wal_checkpoint(PASSIVE)")
        self.execute("PRAGMA busy_timeout = 0")
        try:
            self.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.execute(f"PRAGMA busy_timeout = {_LOCK_WAIT_SECONDS * 1000}")

    def check_structure(self) -> None:
        if (result := self.scalar("PRAGMA integrity_check(1)")) != "ok":
            raise DamagedError(f"{self.path} is damaged ({' '.join(result.split())})")


Migration = Callable[[Database], None]


def open_database(
    path: Path, schema: str, *, create: bool, synchronous: str, migrations: Sequence[Migration] = ()
) -> Database:
    """Open a file, or create it. One of a newer format is refused before anything is written.

    `migrations` lead from version 1 to that of `schema`, one version each.
    """
    newest = 1 + len(migrations)
    if not path.exists():
        if not create:
            raise ValueError(
                f"{path.parent} holds no data yet: start `supersite run`, or `supersite import`"
            )
        _create(path, schema, newest)
    db, version = _connect(path, _LOCK_WAIT_SECONDS)
    if version > newest:
        db.close()
        raise ValueError(
            f"{path} has format version {version}, and this release reads "
            f"version {newest}: upgrade supersite"
        )
    if version < newest:
        db.close()
        _upgrade(path, migrations)
        db, _ = _connect(path, _LOCK_WAIT_SECONDS)
    db.execute(f"PRAGMA synchronous = {synchronous}")
    # Some builds overwrite what is pruned, though the archive keeps it anyway.
    db.execute("PRAGMA secure_delete = OFF")
    db.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")
    return db


def files_of(path: Path) -> list[Path]:
    """A database and the files that SQLite keeps beside it."""
    return [path.with_name(path.name + ending) for ending in ("", "-wal", "-shm")]


def _connect(path: Path, wait_seconds: float) -> tuple[Database, int]:
    db = sqlite3.connect(
        path, wait_seconds, isolation_level=None, check_same_thread=False, factory=Database
    )
    db.path = path
    try:
        version = db.scalar("PRAGMA user_version")
    except sqlite3.DatabaseError as error:
        db.close()
        if isinstance(error, sqlite3.OperationalError):
            raise OSError(f"{path} cannot be opened: {error}") from None
        raise DamagedError(f"{path} is damaged ({error})") from None
    if version < 1:
        db.close()
        raise DamagedError(f"{path} is empty, or not a supersite file")
    return db, version


def _create(path: Path, schema: str, version: int) -> None:
    """Build the file aside and move it in, so that no one meets half a schema."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / "create.lock"):
        if path.exists():
            return
        draft = path.with_suffix(".new")
        # The write-ahead log of a lost file would be played into the new one.
        for stale in (draft, *files_of(path)):
            stale.unlink(missing_ok=True)
        db = sqlite3.connect(draft, isolation_level=None)
        db.executescript(
            f"{_SHRINKABLE}; BEGIN; {schema}; PRAGMA user_version = {version}; COMMIT;"
            "PRAGMA journal_mode = WAL;"
        )
        db.close()
        draft.replace(path)


def _upgrade(path: Path, migrations: Sequence[Migration]) -> None:
    from filelock import FileLock

    with FileLock(path.parent / "create.lock"):
        db, version = _connect(path, _UPGRADE_WAIT_SECONDS)
        with closing(db):
            if version > len(migrations):
                return
            # This lock is refused while any other process has the file open.
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            try:
                with db.transaction():
                    for migrate in migrations[version - 1 :]:
                        migrate(db)
                    db.execute(f"PRAGMA user_version = {1 + len(migrations)}")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise
                raise ValueError(
                    f"{path} must be upgraded, but an older release has it open: stop that first"
                ) from None
            # This needs room for a copy. Without it, the file just keeps its size.
            with suppress(sqlite3.OperationalError):
                db.executescript(f"{_SHRINKABLE}; VACUUM")
