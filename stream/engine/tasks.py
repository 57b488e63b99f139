"""What a step is asked to recompute. A step that needs more than these adds a subclass."""

from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any, ClassVar

import msgspec

from ...connectors.data.times import DAY, Span

HISTORY = 3 * DAY
"""A longer span waits for the steps before it, and never holds up live data."""


@dataclass(frozen=True)
class Task:
    """The owner as it is now. Tasks of one kind merge if they differ in their spans alone."""

    _kinds: ClassVar[dict[str, type["Task"]]] = {}

    def __init_subclass__(cls) -> None:
        Task._kinds[cls.__name__] = cls

    @property
    def span(self) -> Span:
        """Empty for a task that has none."""
        return 0, 0

    @property
    def key(self) -> str:
        """Its kind, and all but its span, as the queue stores it."""
        own = {
            f.name: getattr(self, f.name) for f in fields(self) if f.name not in ("start", "end")
        }
        return msgspec.json.encode([type(self).__name__, own]).decode()


@dataclass(frozen=True)
class FeedTask(Task):
    """One feed as it is now."""

    instrument: str


@dataclass(frozen=True)
class SpanTask(Task):
    start: int
    end: int

    @property
    def span(self) -> Span:
        return int(self.start), int(self.end)


@dataclass(frozen=True)
class FeedSpanTask(SpanTask):
    instrument: str


def task_of(key: str, start: int, end: int) -> Any:
    kind, own = _decode(key)
    return kind(start, end, **own) if issubclass(kind, SpanTask) else kind(**own)


@lru_cache(maxsize=1024)
def _decode(key: str) -> tuple[type[Task], dict[str, Any]]:
    name, own = msgspec.json.decode(key)
    return Task._kinds.get(name, Task), own
