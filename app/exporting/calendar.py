"""Days, months and years in a station's local time."""

from datetime import datetime
from itertools import pairwise

import numpy as np

from ...connectors.data.observations import Times
from ...connectors.data.times import BEGINNING, EPOCH, FOREVER, MICROSECOND, Span
from ...connectors.data.zones import zone

UNITS = {"day": "D", "month": "M", "1mo": "M", "year": "Y", "1y": "Y"}
"""numpy's letter for each spelling."""


class Calendar:
    """`span` is that of `start` and `end`, which are local unless they state their zone."""

    def __init__(self, timezone: str | None, start: str | None, end: str | None) -> None:
        self._zone = zone(timezone or "UTC")
        self.span = (
            self._instant(datetime.fromisoformat(start)) if start else BEGINNING,
            self._instant(datetime.fromisoformat(end)) if end else FOREVER,
        )

    def periods(self, unit: str, first: int, last: int) -> list[Span]:
        """Each period that overlaps [first, last).

        >>> (start, end), = Calendar("Europe/Paris", None, None).periods("M", 1616e12, 1617e12)
        >>> (end - start) / 3600e6
        743.0
        """
        dates = np.arange(self._date(unit, first), self._date(unit, last - 1) + 2)
        edges = [self._instant(date) for date in dates.astype("datetime64[s]").tolist()]
        return [(start, end) for start, end in pairwise(edges) if start < end]

    def chosen(self, unit: str, first: int, last: int) -> list[Span]:
        """Those of them that start in the span."""
        return [one for one in self.periods(unit, first, last) if self.holds(one)]

    def holds(self, period: Span) -> bool:
        return self.span[0] <= period[0] < self.span[1]

    def names(self, unit: str, starts: Times | list[int]) -> np.ndarray:
        """Such as 2021-02."""
        return np.array([str(self._date(unit, start)) for start in starts], object)

    def _date(self, unit: str, moment: int) -> np.datetime64:
        local = (EPOCH + int(moment) * MICROSECOND).astimezone(self._zone)
        return np.datetime64(local.date()).astype(f"datetime64[{unit}]")

    def _instant(self, moment: datetime) -> int:
        return (moment.replace(tzinfo=moment.tzinfo or self._zone) - EPOCH) // MICROSECOND
