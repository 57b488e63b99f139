"""The x axis of a series: local time, gaps left open, and means in place of too many points."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...models.arrays import Bools, Floats, Ints, as_times
from ...models.settings import HOUR
from .chart_numbers import Columns, local_clock, time_columns
from .figure import floats, numbers, plain

MAX_POINTS = 1200
YEAR = 8760 * HOUR
_STEPS = {
    HOUR // 60: "1 min", HOUR // 12: "5 min", HOUR // 4: "15 min", HOUR: "hourly",
    3 * HOUR: "3 h", 6 * HOUR: "6 h", 12 * HOUR: "12 h", 24 * HOUR: "daily", 48 * HOUR: "2-day",
    96 * HOUR: "4-day", 168 * HOUR: "weekly", 720 * HOUR: "30-day", YEAR: "365-day",
}  # fmt: skip


@dataclass(frozen=True)
class Timeline:
    """Where each row of a series is drawn. Rows that share a slot are averaged."""

    x: Floats
    slots: Ints
    """A row that is left out has the slot after the last."""
    is_time: bool
    label: str
    step: float
    """The usual distance between slots."""
    columns: Columns = field(default_factory=dict)
    """The rows' own times, or numbers."""

    @classmethod
    def of(
        cls, x: Any, timezone: str = "UTC", limit: int = MAX_POINTS, end: Any = None
    ) -> "Timeline":
        """`x` holds times (`datetime64`, pandas, or epoch microseconds) or plain numbers.

        Rows that have an `end` are drawn at their middle.
        """
        if end is not None or _holds_times(x):
            middles = as_times(x) if end is None else (as_times(x) + as_times(end)) // 2
            line = cls._of_times(middles, timezone, limit)
            return replace(line, columns=time_columns(x, end, timezone))
        values, slots = np.unique(floats(x), return_inverse=True)
        each = -(-max(len(values), 1) // limit)
        merged = np.arange(len(values)) // each
        centres = np.bincount(merged, values) / np.bincount(merged)
        step = float(np.median(np.diff(centres))) if len(centres) > 1 else 1.0
        return cls(centres, merged[slots], False, f", means of {each}" * (each > 1), step, {"x": x})

    @classmethod
    def _of_times(cls, times: Ints, timezone: str, limit: int) -> "Timeline":
        local = local_clock(times, timezone).view(np.int64)
        kept = ~_strays(local)
        local = local[kept]
        points, slots = np.unique(local, return_inverse=True)
        label = f"Time ({timezone})"
        step = int(np.quantile(np.diff(points), 0.75, method="lower")) if len(points) > 1 else HOUR
        if len(points) > limit:
            step = mean_step(int(points[-1] - points[0]), limit)
            points, slots = np.unique(local // step * step + step // 2, return_inverse=True)
            label += f", {_STEPS[step]} means"
        # An empty slot at each edge of a gap stops lines and areas from crossing it.
        gaps = np.flatnonzero(np.diff(points) > 1.75 * step)
        edges = np.concatenate([points[gaps] + step // 2, points[gaps + 1] - step // 2])
        x = np.sort(np.concatenate([points, edges]))
        all_slots = np.full(len(kept), len(x))
        all_slots[kept] = np.searchsorted(x, points)[slots]
        label += "" if kept.all() else f", without {(~kept).sum()} dated years from the rest"
        return cls(x / 1000, all_slots, True, label, step / 1000)

    def mean(self, values: Any) -> Floats:
        values = floats(values)
        if values.shape != self.slots.shape:
            raise ValueError(f"a series has {len(values)} values for {len(self.slots)} positions")
        known = ~np.isnan(values) & (self.slots < len(self.x))
        slots, size = self.slots[known], len(self.x)
        with np.errstate(invalid="ignore"):
            return np.bincount(slots, values[known], size) / np.bincount(slots, None, size)

    def positions(self) -> list[Any]:
        return self.x.astype(np.int64).tolist() if self.is_time else numbers(self.x, 7)

    def widths(self) -> float | list[float]:
        """Of bars that touch, but neither overlap nor reach into a gap."""
        used = np.flatnonzero(~np.isnan(self.mean(np.ones(len(self.slots)))))
        room = np.diff(self.x[used], prepend=-np.inf, append=np.inf)
        widths = np.full(len(self.x), self.step)
        widths[used] = np.minimum(np.minimum(room[:-1], room[1:]), self.step)
        return self.step if (widths == self.step).all() else widths.tolist()

    def axis(self) -> dict[str, Any]:
        return {"type": "date", "title": {"text": plain(self.label)}} if self.is_time else {}

    def veils(self, provisional: Any) -> list[dict[str, Any]]:
        """Shapes that pale the stretches with a provisional value."""
        if provisional is None:
            return []
        spans = runs(self.mean(provisional) > 0, self.mean(provisional) == 0)
        veil = {
            "type": "rect", "yref": "paper", "y0": 0, "y1": 1, "name": "provisional",
            "fillcolor": "rgba(255,255,255,0.3)", "legendgroup": "provisional",
            "line": {"width": 1, "dash": "dot", "color": "#7b8794"},
        }  # fmt: skip
        half = self.step / 2
        return [
            veil | {"x0": self.x[first] - half, "x1": self.x[last] + half, "showlegend": index == 0}
            for index, (first, last) in enumerate(spans)
        ]


def mean_step(span: int, limit: int) -> int:
    """The shortest round step that cuts a span of microseconds into at most `limit` means."""
    return next((step for step in _STEPS if span / step <= limit), max(_STEPS))


def runs(inside: Bools, outside: Bools) -> list[tuple[int, int]]:
    """First and last index of each run of `inside` that no `outside` breaks."""
    known = np.flatnonzero(inside | outside)
    changes = np.flatnonzero(np.diff(inside[known], prepend=False, append=False))
    return list(zip(known[changes[::2]].tolist(), known[changes[1::2] - 1].tolist(), strict=True))


def _strays(times: Ints) -> Bools:
    """The few times, as of a clock that was reset, that lie years away from all others."""
    if len(times) < 10:
        return np.zeros(len(times), bool)
    low, high = np.quantile(times, 0.01, method="higher"), np.quantile(times, 0.99, method="lower")
    reach = max(2 * (high - low), YEAR)
    return (times < low - reach) | (times > high + reach)


def _holds_times(x: Any) -> bool:
    array = np.asarray(x[:1])
    if array.dtype.kind == "i":
        # No count or size reaches 1e12, which as a time is twelve days after the epoch.
        return bool(np.abs(np.asarray(x)).max(initial=0) > 1e12)
    return array.dtype.kind in "MO"
