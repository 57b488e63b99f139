"""Lists of variable names, stored once and referred to by number."""

import re
from collections.abc import Iterable

import msgspec

from .database import DamagedError, Database, seal

_MOST_CACHED = 10_000


class Layouts:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._ids: dict[tuple[str, ...], int] = {}
        self._names: dict[int, tuple[str, ...]] = {}

    def id(self, names: tuple[str, ...]) -> int:
        if names not in self._ids:
            text = msgspec.json.encode(names).decode()
            insert = "INSERT OR IGNORE INTO layouts VALUES (NULL, ?, ?)"
            self._db.execute(insert, (text, seal([text])))
            self._remember(
                self._db.scalar("SELECT id FROM layouts WHERE variables = ?", text), names
            )
        return self._ids[names]

    def names(self, layout: int) -> tuple[str, ...]:
        if layout not in self._names:
            rows = self._db.checked("SELECT variables, seal FROM layouts WHERE id = ?", layout)
            if not rows:
                raise DamagedError(f"{self._db.path} is damaged, as a list of variables is gone")
            self._remember(layout, tuple(msgspec.json.decode(rows[0][0])))
        return self._names[layout]

    def forget(self) -> None:
        """Drop the cache, as after a rollback, which frees ids for other names."""
        self._ids.clear()
        self._names.clear()

    def _remember(self, layout: int, names: tuple[str, ...]) -> None:
        if len(self._ids) > _MOST_CACHED:
            self.forget()
        self._ids[names], self._names[layout] = layout, names


def in_natural_order(names: Iterable[str]) -> tuple[str, ...]:
    """Names sorted with their numbers by size, so that `org_44` comes before `org_100`."""

    def key(name: str) -> tuple[list[str | float], str]:
        pieces = re.split(r"([0-9]+(?:\.[0-9]+)?)", name)
        return [float(piece) if at % 2 else piece for at, piece in enumerate(pieces)], name

    return tuple(sorted(names, key=key))
