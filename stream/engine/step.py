"""What a step of the dataflow is. `stream/flow.py` says what each one reads."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from ...connectors.data.times import DAY
from .sources import Change, Source, Table
from .tasks import FeedSpanTask, SpanTask, Task

if TYPE_CHECKING:
    from .context import Context

T = TypeVar("T", bound=Task)


class Step(Generic[T]):
    """Recomputes its tasks from the store alone, so that running one again is harmless."""

    name: ClassVar[str]
    writes: ClassVar[tuple[Source, ...]] = ()
    """Its tables, and whatever else of its output later steps follow."""
    for_cities: ClassVar[bool] = False
    """Owners are cities, which get their stations' changes too."""
    background: ClassVar[bool] = False
    """Runs off the live path, on each task as given, and commits only if that is still current."""
    in_refits: ClassVar[bool] = True
    longest_task: ClassVar[int] = 30 * DAY

    @property
    def tables(self) -> list[Table]:
        return [source for source in self.writes if isinstance(source, Table)]

    def touched(self, ctx: "Context", change: Change) -> Iterable[T]:
        """What a change makes stale. Runs on every change: keep it quick, and only read."""
        raise NotImplementedError

    def run(self, ctx: "Context", task: T) -> None:
        """Recompute a task. Live spans arrive merged and cut to `chunk`, in any order."""
        raise NotImplementedError

    def settings(self, ctx: "Context") -> object:
        """All that results depend on besides data. If it differs at start, all is recomputed."""
        return None

    def redo(self, instrument: str, start: int, end: int) -> Iterable[Task]:
        """The tasks that write a stored series anew, or take it back, after new settings."""
        return [FeedSpanTask(start, end, instrument) if instrument else SpanTask(start, end)]

    def chunk(self, ctx: "Context", task: T) -> int:
        """The longest span of a live task. A longer one is cut at multiples of it."""
        return self.longest_task

    def pause(self, ctx: "Context", task: T) -> float:
        """The least seconds between two runs, for a step that follows a very fast feed."""
        return 0.0

    def margin(self, ctx: "Context") -> tuple[int, int]:
        """How far before and after a span its results draw on data."""
        return 0, 0

    def tick(self, ctx: "Context") -> Iterable[T]:
        """Tasks that the clock alone makes due. Asked at start and twice a minute."""
        return ()


AnyStep = Step[Any]
