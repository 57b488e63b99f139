"""Which rows of the store carry a checksum, and how the small tables keep theirs up to date."""

from ..database import DamagedError, Database, seal
from ..feeds import COLUMNS as FEED_COLUMNS
from ..files.partitions import COLUMNS as PARTITION_COLUMNS
from ..quarantine import COLUMNS as REFUSED_COLUMNS
from ..samples.versions import COLUMNS as VERSION_COLUMNS
from ..series import COLUMNS as RESULT_COLUMNS

SEALED = {
    "meta": ("0", "key, value"),
    "feeds": ("0", FEED_COLUMNS),
    "partitions": ("0", PARTITION_COLUMNS),
    "series": ("0", "id, name, owner, part"),
    "layouts": ("0", "variables"),
    "samples": ("feed", VERSION_COLUMNS),
    "superseded": ("feed", VERSION_COLUMNS),
    "held": ("feed", VERSION_COLUMNS),
    "quarantine": ("0", REFUSED_COLUMNS),
    "edits": ("0", "body"),
    "results": ("series", RESULT_COLUMNS),
    "documents": ("0", "body"),
}
"""Each table's key of its checksums, and what they cover."""
# Many statements update these in part, so a trigger seals them.
_PRIMARY_KEYS = {"meta": "key", "feeds": "id", "partitions": "feed, start", "series": "id"}


def define_seal(db: Database) -> None:
    db.create_function("seal", -1, lambda key, *row: seal(row, key))


def seal_on_writing(db: Database) -> None:
    define_seal(db)
    db.execute("PRAGMA temp_store = MEMORY")
    for table, primary in _PRIMARY_KEYS.items():
        columns, own = SEALED[table][1], ", ".join(f"NEW.{key}" for key in primary.split(", "))
        for name, event in (("insert", "INSERT"), ("update", f"UPDATE OF {columns}")):
            db.execute(
                f"CREATE TEMP TRIGGER {table}_{name} AFTER {event} ON main.{table} BEGIN"
                f" UPDATE {table} SET seal = seal(0, {columns}) WHERE ({primary}) = ({own}); END"
            )


def check_rows(db: Database) -> None:
    db.check_structure()
    for table, (key, columns) in SEALED.items():
        if db.scalar(f"SELECT 1 FROM {table} WHERE seal IS NOT seal({key}, {columns})"):
            raise DamagedError(f"{db.path} is damaged, as a row of {table} differs from its seal")
    # Text that is no longer UTF-8 raises when it is read.
    for table in ("feed_variables", "health", "events", "tasks", "quarantine_blocks", "documents"):
        for _ in db.execute(f"SELECT * FROM {table}"):
            pass
