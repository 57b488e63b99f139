"""The lines that InfluxDB rejected, which lie in quarantine."""

from collections.abc import Iterator

from ..database import Database

TOPIC = "$influx"


def take_rejected(db: Database) -> Iterator[bytes]:
    """Give each line, and then remove them all. Call it in a transaction."""
    for (line,) in db.execute("SELECT payload FROM quarantine WHERE topic = ?", (TOPIC,)):
        yield line
    db.execute("DELETE FROM quarantine WHERE topic = ?", (TOPIC,))
