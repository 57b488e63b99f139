"""What a step of the dataflow is. Each module in `stream/steps/` lists its own in `STEPS`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from ...connectors.data.times import DAY

if TYPE_CHECKING:
    from .context import Context


class Table(NamedTuple):
    """A result table. Its name is also the InfluxDB measurement and the word after `export`."""

    name: str
    description: str
    episodic: bool = False
    """Rows are of any length. InfluxDB also gets their `end`, in ms, and their labels as text."""


class Change(NamedTuple):
    """This span of this table changed, or has just closed."""

    table: str
    """A result table, `samples`, `documents`, `events` or `health`."""
    owner: str
    part: str
    """The instrument, a document's name, an event's kind, or a subject of health."""
    start: int
    end: int
    of_city: bool = False


class Task(NamedTuple):
    """A span to recompute."""

    start: int
    end: int
    part: str = ""


class Step:
    """Recomputes spans from the store alone, so that running one again is harmless."""

    name: ClassVar[str]
    reads: ClassVar[tuple[str, ...]]
    """The tables whose changes reach `touched`."""
    tables: ClassVar[tuple[Table, ...]] = ()
    after: ClassVar[tuple[str, ...]] = ()
    """Steps to run after, besides those whose tables it reads."""
    for_cities: ClassVar[bool] = False
    """Owners are cities, which hear of their stations' changes too."""
    background: ClassVar[bool] = False
    """Runs off the live path, on each task as given, and commits only if that is still current."""
    in_refits: ClassVar[bool] = True

    def touched(self, ctx: "Context", change: Change) -> Iterable[Task]:
        """The spans that a change makes stale. Runs on every change: keep it quick, only read."""
        raise NotImplementedError

    def run(self, ctx: "Context", task: Task) -> None:
        """Recompute a span. Live tasks arrive merged and cut to `chunk`, in any order."""
        raise NotImplementedError

    def settings(self, ctx: "Context") -> object:
        """All that results depend on besides data. If it differs at start, all is recomputed."""
        return None

    def chunk(self, ctx: "Context", part: str) -> int:
        """The longest span of a live task. Cuts fall on its multiples since the epoch."""
        return 30 * DAY

    def pause(self, ctx: "Context", part: str) -> float:
        """The least seconds between two runs, for a step that follows a very fast feed."""
        return 0.0

    def margin(self, ctx: "Context") -> tuple[int, int]:
        """How far before and after a span its results draw on data."""
        return 0, 0

    def tick(self, ctx: "Context") -> Iterable[Task]:
        """Tasks that the clock alone makes due. Asked at start and twice a minute."""
        return ()
