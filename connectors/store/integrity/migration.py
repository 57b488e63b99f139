"""From each format of the store to the next."""

import hashlib
from pathlib import Path

import msgspec

from ..database import Database
from ..files.sealed import BLANK_SEAL, read_sealed, write_sealed
from ..quarantine import ROWS_A_BLOCK
from ..samples.versions import FORMAT_1_ARRIVAL, PLACES_AN_ENTRY, RECEIVED, REPLACED
from .identity import ARCHIVE
from .seals import SEALED, define_seal

CHECKSUMS_FILE = Path(ARCHIVE, "format-1.json")
"""Files of format 1 stay as they are. They carry no seal, so this one vouches for them."""
_VERSIONS = """(
    feed INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL, revision INTEGER NOT NULL,
    layout INTEGER NOT NULL, vals BLOB NOT NULL, errs BLOB, flags TEXT,
    received INTEGER, arrival INTEGER, origin TEXT, mark INTEGER, seal INTEGER,
    UNIQUE (feed, start, arrival))"""
_ADDED_COLUMNS = {
    "feeds": ["retired INTEGER NOT NULL DEFAULT 0"],
    "samples": ["received INTEGER", "arrival INTEGER", "origin TEXT", "mark INTEGER"],
    "quarantine": ["arrival INTEGER", "origin TEXT"],
}


def format_1_checksums(data_path: Path) -> set[str] | None:
    content = read_sealed(data_path / CHECKSUMS_FILE)
    return set(msgspec.json.decode(content)["sha256"]) if content else None


def _to_format_2(db: Database) -> None:
    """Checksums, the order of arrival, and held samples that wait for an operator."""
    define_seal(db)
    db.create_function(
        "digest", 2, lambda t, p: hashlib.sha256(f"{t}\0".encode() + p).digest()[:16]
    )
    for table in SEALED.keys() - {"superseded", "held"}:
        for column in (*_ADDED_COLUMNS.get(table, ()), "seal INTEGER"):
            db.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    # Queued tasks have other keys now. Forgetting a step's settings makes the next start redo it,
    # and an unfinished re-fit begins again.
    is_unfinished_run = "EXISTS (SELECT 1 FROM meta, tasks WHERE meta.key = 'queued')"
    for statement in f"""
        DELETE FROM results WHERE {is_unfinished_run};
        DELETE FROM documents WHERE {is_unfinished_run};
        DELETE FROM meta WHERE key = 'queued' AND {is_unfinished_run};
        DELETE FROM meta WHERE key IN (SELECT 'settings/' || step || '/' || owner FROM tasks);
        DELETE FROM tasks;
        ALTER TABLE tasks RENAME COLUMN part TO key;
        UPDATE samples SET received = 0, arrival = {FORMAT_1_ARRIVAL}, mark = {RECEIVED};
        ALTER TABLE superseded RENAME TO replaced;
        CREATE TABLE superseded {_VERSIONS};
        INSERT INTO superseded SELECT feed, start, end, revision, layout, vals, errs, flags,
            0, {FORMAT_1_ARRIVAL} - rowid, NULL, {REPLACED}, NULL FROM replaced;
        DROP TABLE replaced;
        INSERT OR IGNORE INTO quarantine (digest, received, topic, reason, retry, payload)
            SELECT digest(topic, payload), received, topic, 'held until the next start', 1, payload
            FROM held ORDER BY id;
        UPDATE quarantine SET arrival = {FORMAT_1_ARRIVAL // 2} + id * {PLACES_AN_ENTRY};
        DROP TABLE held;
        CREATE TABLE held {_VERSIONS};
        CREATE TABLE quarantine_blocks (
            block INTEGER PRIMARY KEY, version INTEGER NOT NULL, saved INTEGER NOT NULL,
            checksum TEXT);
        INSERT INTO quarantine_blocks
            SELECT DISTINCT id / {ROWS_A_BLOCK}, 1, 0, NULL FROM quarantine
        """.split(";"):
        db.execute(statement)
    for table, (key, columns) in SEALED.items():
        db.execute(f"UPDATE {table} SET seal = seal({key}, {columns})")
    rows = db.execute("SELECT checksum, superseded_checksum FROM partitions")
    if checksums := sorted({checksum for row in rows for checksum in row if checksum}):
        content = msgspec.json.encode({"sha256": checksums, "seal": BLANK_SEAL})
        write_sealed(db.path.parent / CHECKSUMS_FILE, content)


MIGRATIONS = (_to_format_2,)
