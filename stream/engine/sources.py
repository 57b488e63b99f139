"""What steps write and read. A change of one of these is what flows between them."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from ...connectors.store.notes import Notes


@dataclass(frozen=True)
class Source:
    name: str


@dataclass(frozen=True)
class Table(Source):
    """A result table. Its name is also the InfluxDB measurement and the word after `export`."""

    description: str
    episodic: bool = False
    """Rows are of any length. InfluxDB also gets their `end`, in ms, and their labels as text."""

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True)
class Document(Source):
    """A fitted model or other state of one owner. `at` gives one of many of its kind."""

    key: str = ""

    def at(self, key: str) -> Self:
        return replace(self, key=key)

    @property
    def stored_name(self) -> str:
        return self.name + self.key


class Documents(NamedTuple):
    """Reads one owner's documents."""

    notes: Notes
    owner: str

    def get(self, document: Document) -> bytes | None:
        return self.notes.document(self.owner, document.stored_name)

    def keys(self, kind: Document) -> list[str]:
        """Of those that are stored, in order."""
        names = self.notes.document_names(self.owner, kind.name)
        return [name.removeprefix(kind.name) for name in names]


class Change(NamedTuple):
    """This span of this source has changed, or has just closed."""

    source: Source
    owner: str
    instrument: str
    """Empty unless the source is kept for each instrument."""
    start: int
    end: int
    of_city: bool = False


SAMPLES, HEALTH, EVENTS = Source("samples"), Source("health"), Source("events")
ALIGNED = Table("aligned", "hourly means of each instrument")
