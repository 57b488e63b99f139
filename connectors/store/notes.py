"""What steps keep beside their tables: documents, health and events."""

from typing import Literal, NamedTuple

from ..data.times import BEGINNING, FOREVER
from .database import Database, seal

State = Literal["ok", "waiting", "warning", "silent", "invalid", "retired", "error"]


class Health(NamedTuple):
    owner: str
    """A station or city, or empty for the service itself."""
    subject: str
    """An instrument, a step or a connection."""
    state: State
    message: str
    since: int


class Event(NamedTuple):
    """Something that a person should know of. Owner, kind, subject and start identify it."""

    owner: str
    kind: str
    subject: str
    start: int
    end: int
    active: bool
    message: str


class Notes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def document(self, owner: str, name: str) -> bytes | None:
        query = "SELECT body, seal FROM documents WHERE owner = ? AND name = ?"
        return next((body for (body,) in self._db.checked(query, owner, name)), None)

    def document_names(self, owner: str, prefix: str = "") -> list[str]:
        """The names that begin with `prefix`, in order."""
        rows = self._db.execute(
            "SELECT name FROM documents WHERE owner = ? AND name >= ? AND name < ? ORDER BY name",
            (owner, prefix, prefix + "\U0010ffff"),
        )
        return [name for (name,) in rows]

    def owners_of(self, name: str) -> list[str]:
        """Those that have a document of this name."""
        rows = self._db.execute("SELECT owner FROM documents WHERE name = ?", (name,))
        return [owner for (owner,) in rows]

    def put_document(self, owner: str, name: str, body: bytes | None) -> bool:
        """Store a document, or remove it with None. True if that changed anything."""
        if body == self.document(owner, name):
            return False
        self._db.execute("DELETE FROM documents WHERE owner = ? AND name = ?", (owner, name))
        if body is not None:
            insert = "INSERT INTO documents VALUES (?, ?, ?, ?)"
            self._db.execute(insert, (owner, name, body, seal([body])))
        return True

    def health(self, owner: str | None = None) -> list[Health]:
        where, parameters = ("", ()) if owner is None else ("WHERE owner = ?", (owner,))
        rows = self._db.execute(f"SELECT * FROM health {where} ORDER BY owner, subject", parameters)
        return [Health(*row) for row in rows]

    def state(self, owner: str, subject: str) -> State | None:
        query = "SELECT state FROM health WHERE owner = ? AND subject = ?"
        return self._db.scalar(query, owner, subject)

    def put_health(self, health: Health) -> bool:
        """True if state or message changed. `since` moves only with the state."""
        query = (
            "INSERT INTO health VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET since = iif(state = excluded.state, since, excluded.since),"
            " state = excluded.state, message = excluded.message"
            " WHERE (state, message) != (excluded.state, excluded.message)"
        )
        return bool(self._db.execute(query, health).rowcount)

    def drop_health(self, owner: str, subject: str) -> bool:
        query = "DELETE FROM health WHERE owner = ? AND subject = ?"
        return bool(self._db.execute(query, (owner, subject)).rowcount)

    def clear_service_health(self) -> None:
        self._db.execute("DELETE FROM health WHERE owner = ''")

    def events(
        self,
        owner: str | None = None,
        kind: str | None = None,
        start: int = BEGINNING,
        end: int = FOREVER,
    ) -> list[Event]:
        """The events that overlap a span, in order of start."""
        rows = self._db.execute(
            f"SELECT * FROM events WHERE {'?1 IS NULL' if owner is None else 'owner = ?1'}"
            " AND coalesce(kind = ?2, 1) AND end >= ?3 AND start < ?4"
            " ORDER BY start, owner, kind, subject",
            (owner, kind, int(start), int(end)),
        )
        return [event._replace(active=bool(event.active)) for event in map(Event._make, rows)]

    def put_event(self, event: Event) -> bool:
        return bool(
            self._db.execute(
                "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                " SET end = excluded.end, active = excluded.active, message = excluded.message"
                " WHERE (end, active, message)"
                " != (excluded.end, excluded.active, excluded.message)",
                (*event[:3], int(event.start), int(event.end), bool(event.active), event.message),
            ).rowcount
        )

    def keep_events(self, start: int, end: int) -> None:
        self._db.execute("DELETE FROM events WHERE end < ? OR start >= ?", (start, end))

    def drop_event(self, event: Event) -> bool:
        query = "DELETE FROM events WHERE (owner, kind, subject, start) = (?, ?, ?, ?)"
        return bool(self._db.execute(query, (*event[:3], int(event.start))).rowcount)
