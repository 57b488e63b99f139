"""What steps write and read. A change of one of these is what flows between them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from ...connectors.store.notes import Notes
from .columns import Chart, Column, text


@dataclass(frozen=True)
class Source:
    name: str


@dataclass(frozen=True)
class Table(Source):
    """A result table. Its name is also the InfluxDB measurement and the word after `export`."""

    title: str
    """A few words, as they stand inside a sentence."""
    columns: tuple[Column, ...] = ()
    """The first that fits a name describes it, so families come last."""
    charts: tuple[Chart, ...] = ()
    """How it is shown, unless its method has views of its own."""
    section: str = ""
    """The part of a station's config that its results follow from."""
    headline: tuple[str, ...] = ()
    """Columns whose newest values stand on a station's overview."""
    invalid: str = ""
    """A column that is 1 in rows that must not pass for valid. The text `reason` says why."""
    episodic: bool = False
    """Rows are of any length. InfluxDB also gets their `end`, in ms, and their labels as text."""

    def column(self, name: str) -> Column | None:
        """The label, unit and role of a stored column. Its `name` is the declared one."""
        return next(filter(None, (column.named(name) for column in self.columns)), None)

    def unit(self, name: str) -> str:
        return column.unit if (column := self.column(name)) else ""

    def label(self, name: str) -> str:
        return column.label if (column := self.column(name)) else name

    def sources(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if (found := self.column(name)) and found.role == "source"]

    def charted(self, chart: Chart, names: Iterable[str]) -> list[str]:
        """Those of these names that a chart shows, in its order."""
        declared = {name: found.name for name in names if (found := self.column(name))}
        return [n for wanted in chart.columns for n in declared if wanted in (n, declared[n])]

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
ALIGNED = Table(
    "aligned",
    "hourly means",
    (
        text("long_sample", "Start of a sample that is longer than the hour"),
        Column("{variable}", "", "{variable}"),
    ),
)
