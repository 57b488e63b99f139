"""Keeps the archive up with the store, and prunes SQLite only behind it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from filelock import FileLock

from ..data.times import DAY, MINUTE, SECOND, Span
from . import Store
from .database import DamagedError
from .feeds import Feed
from .files.partitions import FOLDERS, Partition
from .files.sealed import BLANK_SEAL, checksum, read_sealed, set_aside, write_sealed
from .integrity.identity import ARCHIVE, check_store, save_identity
from .journal import Journal
from .quarantine import Refused
from .samples.versions import DERIVED, Version

Rows = dict[str, list[Version]]

TRAIL_FILE = Path(ARCHIVE, "audit.jsonl")
LIST_FILE = Path(ARCHIVE, "files.json")
QUARANTINE = Path(ARCHIVE, "quarantine")
# How long after its end a partition stays in SQLite, for late data and rolling models.
_DAY_KEPT, _MONTH_KEPT = 2 * DAY, 40 * DAY
_LEAST_WAIT = 5 * MINUTE
# A file is rewritten whole, so a large one is rewritten less often.
_WAIT_A_SAMPLE = SECOND // 4
_FAST_SAMPLES_IN_A_MONTH = 1000


def partitions(store: Store, *, in_store_only: bool = False) -> Iterator[tuple[Feed, Partition]]:
    with store.transaction(write=False):
        feeds = {feed.id: feed for feed in store.feeds.all_ever()}
        found = store.partitions.where("in_store" if in_store_only else "1")
    return ((feeds[partition.feed], partition) for partition in found)


def update_archive(store: Store, journal: Journal, now: int, *, everything: bool = False) -> None:
    """Save the partitions that are due, or all, then drop from SQLite what the files hold."""
    with archive_lock(store.path):
        cursor = _begin_saving(store)
        blocks = store.db.execute(
            "SELECT block, version FROM quarantine_blocks WHERE saved != version"
        ).fetchall()
        if _save_partitions(store, now, everything) or not (store.path / LIST_FILE).exists():
            save_file_list(store)
        for block, version in blocks:
            _save_block(store, block, version)
        _prune_partitions(store, now)
        unsaved = store.db.scalar("SELECT min(unsaved_from) FROM partitions WHERE in_store")
        through = cursor if unsaved is None else min(cursor, unsaved - 1)
        if journal.db.scalar("SELECT 1 FROM journal WHERE id <= ?", through):
            journal.prune(through)
        store.db.shrink()
        journal.db.shrink()


def save_ahead(store: Store) -> None:
    """Write all files, but leave their samples in SQLite for the steps that still read them."""
    with archive_lock(store.path):
        _begin_saving(store)
        if _save_partitions(store, 0, everything=True):
            save_file_list(store)


def archive_lock(data_path: Path) -> FileLock:
    """While it is held, no file of the archive changes and nothing is pruned."""
    return FileLock(data_path / "archive.lock")


def save_soon(store: Store) -> None:
    """For when the journal does not hold what is unsaved, so that the store has the only copy."""
    store.db.execute("UPDATE partitions SET unsaved_since = 0 WHERE unsaved_since IS NOT NULL")


def damaged_files(store: Store, feed: Feed, partition: Partition) -> dict[str, str]:
    """What is wrong with each table's file, if anything."""
    faults = {}
    for table in partition.checksums():
        try:
            store.partitions.content(table, feed, partition)
        except DamagedError as error:
            faults[table] = error.fault
    return faults


def save_trail(store: Store) -> None:
    lines = list(store.edits.bodies())
    if lines and lines != archived_trail(store.path):
        last = f'{{"seal":"{BLANK_SEAL}"}}\n'.encode()
        is_new = not (store.path / TRAIL_FILE).exists()
        write_sealed(store.path / TRAIL_FILE, b"\n".join([*lines, last]))
        if is_new:
            save_file_list(store)


def save_file_list(store: Store) -> None:
    """Without the store, nothing else would tell that a file is missing."""
    paths = [
        store.partitions.file(table, feed, partition.span)
        for feed, partition in partitions(store)
        for table in partition.checksums()
    ] + [store.path / TRAIL_FILE] * (store.path / TRAIL_FILE).exists()
    if paths != listed_files(store.path):
        names = [path.relative_to(store.path).as_posix() for path in paths]
        content = msgspec.json.encode({"files": names, "seal": BLANK_SEAL})
        write_sealed(store.path / LIST_FILE, content)


def listed_files(data_path: Path) -> list[Path] | None:
    content = read_sealed(data_path / LIST_FILE)
    return [data_path / name for name in msgspec.json.decode(content)["files"]] if content else None


def archived_trail(data_path: Path) -> list[bytes] | None:
    """Each edit as JSON, unless the file is missing or damaged."""
    content = read_sealed(data_path / TRAIL_FILE)
    return content.split(b"\n")[:-2] if content else None


def block_file(data_path: Path, block: int) -> Path:
    return data_path / QUARANTINE / f"{block:06d}.parquet"


def decode_block(content: bytes) -> list[Refused]:
    from .files.parquet import decode_table

    return [Refused(**row) for row in decode_table(content).to_pylist()]


def _begin_saving(store: Store) -> int:
    """What must be in the archive before any sample. Returns the cursor that it vouches for."""
    check_store(store)
    cursor = store.cursor
    save_identity(store, cursor)
    save_trail(store)
    return cursor


def _save_block(store: Store, block: int, version: int) -> None:
    import pyarrow as pa

    from .files.parquet import Source, encode_table

    path, written = block_file(store.path, block), None
    if rows := store.quarantine.block(block):
        table = pa.Table.from_pylist([row._asdict() for row in rows])
        written = write_sealed(path, encode_table(table, Source(store.get("folder"), store.cursor)))
    else:
        path.unlink(missing_ok=True)
    update = "UPDATE quarantine_blocks SET saved = ?, checksum = ? WHERE block = ?"
    store.db.execute(update, (version, written, block))


def _save_partitions(store: Store, now: int, everything: bool) -> bool:
    """True if a file has come or gone."""
    before = _files_in_store(store)
    for feed, partition in partitions(store, in_store_only=True):
        if partition.unsaved_since is not None:
            wait = max(_LEAST_WAIT, partition.samples * _WAIT_A_SAMPLE)
            if everything or abs(now - partition.unsaved_since) >= wait:
                save = _save_as_days if _has_turned_fast(store, partition) else _save
                save(store, feed, partition.start)
    return _files_in_store(store) != before


def _files_in_store(store: Store) -> set[tuple[int, int, int, int]]:
    return set(
        store.db.execute(
            "SELECT feed, start, checksum IS NULL, superseded_checksum IS NULL FROM partitions"
            " WHERE in_store AND coalesce(checksum, superseded_checksum) IS NOT NULL"
        )
    )


def _has_turned_fast(store: Store, partition: Partition) -> bool:
    return partition.end - partition.start > DAY and store.db.scalar(
        "SELECT 1 FROM samples WHERE feed = ? AND start >= ? AND start < ? AND end - start < ?"
        " LIMIT 1 OFFSET ?",
        *(partition.feed, *partition.span, MINUTE, _FAST_SAMPLES_IN_A_MONTH),
    )


def _save(store: Store, feed: Feed, start: int) -> None:
    with store.transaction(write=False):
        (partition,), cursor = store.partitions.of(feed, start, start + 1), store.cursor
        rows = _rows(store, feed, partition.span)
    if partition.in_store:
        _note_saved(store, _write(store, feed, partition, rows, cursor), cursor)


def _save_as_days(store: Store, feed: Feed, start: int) -> None:
    """The store learns of it last, so that after a kill it is just done again."""
    with store.transaction(write=False):
        (month,), cursor = store.partitions.of(feed, start, start + 1), store.cursor
    saved = []
    for first in range(month.start, month.end, DAY):
        day = month._replace(start=first, end=first + DAY, checksum=None, superseded_checksum=None)
        with store.transaction(write=False):
            rows, through = _rows(store, feed, day.span), store.cursor
        saved.append(_write(store, feed, day, rows, through))
    _write(store, feed, month, {table: [] for table in FOLDERS}, store.cursor)
    with store.transaction():
        store.partitions.split(month)
        for day in saved:
            _note_saved(store, day, cursor)


def _rows(store: Store, feed: Feed, span: Span) -> Rows:
    return {table: store.samples.rows(table, feed, span) for table in FOLDERS}


def _write(store: Store, feed: Feed, partition: Partition, rows: Rows, cursor: int) -> Partition:
    """Returns the partition with its new count and checksums."""
    from .files.parquet import Source, encode_versions

    save_identity(store, cursor)
    apart = {(version.start, version.arrival) for version in rows["superseded"]}
    winners = {
        version.start
        for version in (rows["samples"] if apart else ())
        if version.mark != DERIVED and (version.start, version.arrival) not in apart
    }
    checksums: dict[str, str | None] = dict.fromkeys(FOLDERS)
    for table, own in rows.items():
        path = store.partitions.file(table, feed, partition.span)
        if path.exists() and checksum(path.read_bytes()) != partition.checksums().get(table):
            set_aside(store.path, path)
        if own:
            outranked = winners & {version.start for version in own} if table != "samples" else ()
            source = Source(store.get("folder"), cursor)
            content = encode_versions(own, store.layouts, source, outranked)
            checksums[table] = write_sealed(path, content)
        elif path.exists():
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()
                path.parents[1].rmdir()
    return partition._replace(
        samples=len(rows["samples"]),
        checksum=checksums["samples"],
        superseded_checksum=checksums["superseded"],
    )


def _note_saved(store: Store, saved: Partition, cursor: int) -> None:
    """Samples that came meanwhile leave it unsaved, but only from there on."""
    store.db.execute(
        "UPDATE partitions SET samples = :samples, checksum = :checksum,"
        " superseded_checksum = :superseded_checksum,"
        " unsaved_from = iif(version = :version, NULL, :next), unsaved_since ="
        " iif(version = :version, NULL, (SELECT received FROM feeds WHERE id = feed))"
        " WHERE feed = :feed AND start = :start",
        saved._asdict() | {"next": cursor + 1},
    )


def _prune_partitions(store: Store, now: int) -> None:
    for feed, partition in partitions(store, in_store_only=True):
        kept = _DAY_KEPT if partition.end - partition.start == DAY else _MONTH_KEPT
        if partition.unsaved_from is not None or partition.end >= now - kept:
            continue
        if damaged_files(store, feed, partition):
            _save(store, feed, partition.start)
            continue
        with store.transaction():
            unchanged = store.db.execute(
                "UPDATE partitions SET in_store = 0 WHERE feed = ? AND start = ? AND version = ?",
                (feed.id, partition.start, partition.version),
            ).rowcount
            for table in FOLDERS if unchanged else ():
                store.db.execute(
                    f"DELETE FROM {table} WHERE feed = ? AND start >= ? AND start < ?",
                    (feed.id, partition.start, partition.end),
                )
