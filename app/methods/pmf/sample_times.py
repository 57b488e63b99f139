"""When the samples of a matrix were taken, for its charts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....connectors.formats.parsing.clocks.stamps import NO_TIME, read_stamps
from ....connectors.formats.parsing.sheets.cells import Cells
from ....connectors.formats.reading import Source
from ....connectors.read_options import ReadOptions

_PARTS = ("year", "month", "day")


@dataclass(frozen=True)
class SampleAxis:
    x: np.ndarray
    """Times, or else the samples' numbers."""
    timezone: str = "UTC"
    label: str = ""
    remark: str = ""
    end: np.ndarray | None = None


def sample_axis(labels: Mapping[str, Any], options: ReadOptions, timezone: str) -> SampleAxis:
    """Dates without a zone are drawn as they stand."""
    if "start" in labels and labels["start"].dtype.kind == "M":
        return SampleAxis(labels["start"], timezone, end=labels.get("end"))
    numbers, remark = np.arange(1, len(next(iter(labels.values()))) + 1), ""
    for texts in _spellings(labels):
        try:
            stamps = read_stamps(Source("", options), Cells.of(texts))
        except ValueError as error:
            remark = f"The dates are not drawn: {error}."
            continue
        if (stamps.times == NO_TIME).any():
            continue
        if len(np.unique(stamps.times)) < len(numbers):
            remark = "The dates are not drawn, as some samples share one."
            continue
        times = stamps.times.astype("datetime64[us]")
        if stamps.utc.all():
            return SampleAxis(times, timezone)
        return SampleAxis(times, label="Time (as in the file)")
    return SampleAxis(numbers, label="Sample", remark=remark)


def _spellings(labels: Mapping[str, Any]) -> list[list[str]]:
    """Ways to put the columns together as one stamp, the fullest first."""
    text = {name.lower(): [*map(_text, column)] for name, column in labels.items()}
    dates = [
        text[name.lower()]
        for name, column in labels.items()
        if column.dtype.kind not in "fi" or re.search("date|time|start", name.lower())
    ]
    if all(part in text for part in _PARTS):
        dates.insert(0, ["-".join(row) for row in zip(*(text[p] for p in _PARTS), strict=True)])
    clocks = [text[name] for name in text if re.search("time|hour", name)]
    joined = [
        [f"{day} {at}" + ":00" * at.isdecimal() for day, at in zip(date, clock, strict=True)]
        for date in dates
        for clock in clocks
        if clock is not date
    ]
    return joined + dates


def _text(cell: Any) -> str:
    return str(cell).removesuffix(".0")
