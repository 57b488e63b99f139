"""The samples that carry a flag, whether of a check, an instrument or an operator."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ....connectors.data import flags
from ....connectors.data.names import KINDS
from ....connectors.data.observations import Bools, Observations, Times
from ....connectors.data.times import HOUR, Span
from ....connectors.store.feeds import Feed
from ....stream.engine.sources import ALIGNED
from ..chart_numbers import milliseconds
from ..charts import scale_of
from ..document import as_text
from ..figure import Figure, Trace, numbers, plain
from ..timeline import runs

if TYPE_CHECKING:
    from .place_view import PlaceView

MOST_STRETCHES = 12
_PLACES = 400
"""Along a chart. Marks that share one would hide each other."""
_RED, _AMBER, _GREY = "#cf2e3b", "#e08a00", "#7b8794"
_INVALID, _LACKING = "invalid samples", "invalid or missing samples"
_WHY_LACKING = "Samples are invalid or missing. A shorter range shows their flags."
_MARKS = flags.VALID - {0, flags.OVERRIDE}
_REASONS = {
    456: "by the originator", 457: "low spike", 458: "spike or extreme value",
    459: "out of range, or a gross spike", 476: "ion balance", 640: "humid sample",
    659: "stuck", 660: "stuck", 664: "flow", 699: "mechanical problem",
}  # fmt: skip


def mark_flags(chart: Figure, shown: "PlaceView", variables: Sequence[tuple[Feed, str]]) -> None:
    """Ticks along the foot. Among lines, invalid values that fit the scale are also crosses."""
    own = [trace for trace in chart["data"] if "fill" not in trace]
    scale = None if any("type" in trace for trace in own) else scale_of(own)
    marks: list[Trace] = []
    for feed in {feed.name: feed for feed, _ in variables}.values():
        declared = shown.config.station(feed.station).instruments
        if feed.remote or feed.instrument not in (*KINDS, *declared):
            continue
        names = [name for other, name in variables if other.name == feed.name]
        spans, unread = _spans(shown, feed, names)
        data = Observations.concat([shown.samples(feed, span).select(names) for span in spans])
        marks += _marks(shown, data, scale)
        if len(unread):
            times = milliseconds(unread[_first_at_each_place(shown, unread)], shown.timezone)
            marks.append(_ticks(_LACKING, _GREY, times, [_WHY_LACKING] * len(times)))
    named = set()
    for trace in marks:
        chart["data"].append(trace | {"showlegend": trace["name"] not in named})
        named.add(trace["name"])
    if marks:
        foot = {"overlaying": "y", "visible": False, "range": [0, 1], "fixedrange": True}
        chart["layout"]["yaxis2"] = foot


def _spans(shown: "PlaceView", feed: Feed, names: Sequence[str]) -> tuple[list[Span], Times]:
    """What to read, and the middles of the other hours whose means lack samples.

    Of many samples, only the newest of such hours are read.
    """
    if shown.has_few_samples(feed):
        return [(shown.start, shown.end)], np.empty(0, np.int64)
    rows = shown.rows(ALIGNED, feed.instrument, tuple(names), feed.station)
    # A sample lies at least half in one hour. Less than that is the unevenness of its times.
    whole = rows.coverage.max(axis=0, initial=0) - 0.4 * min(feed.cadence / HOUR, 1)
    lacking = (rows.coverage < whole).sum(axis=1) > 0
    spans, left = [], int(shown.readable_length(feed))
    for first, last in runs(lacking, ~lacking)[::-1][:MOST_STRETCHES]:
        start, end = int(rows.data.start[first]), int(rows.data.end[last])
        spans += [(max(start, end - left), end)] * (left > 0)
        left -= end - start
    unread = lacking & (rows.data.start < (spans[-1][0] if spans else shown.end))
    return spans, (rows.data.start[unread] + HOUR // 2).clip(shown.start)


def _first_at_each_place(shown: "PlaceView", times: Times) -> Times:
    places = (times - shown.start) * _PLACES // (shown.end - shown.start)
    return np.unique(places, return_index=True)[1]


def _marks(
    shown: "PlaceView", data: Observations, scale: tuple[float, float] | None
) -> Iterator[Trace]:
    known, middles = np.isfinite(data.values), (data.start + data.end) // 2
    invalid = known & data.invalid

    def spread(cells: Bools) -> tuple[Times, Times]:
        """The row and column of the first cell at each place."""
        rows, columns = np.nonzero(cells)
        first = _first_at_each_place(shown, middles[rows])
        return rows[first], columns[first]

    for name, shade, cells in (
        ("marked, still valid", _AMBER, known & ~invalid & data.flagged(_MARKS)),
        (_INVALID, _RED, invalid),
    ):
        if cells.any():
            rows, columns = spread(cells)
            texts = [_why(data, *cell) for cell in zip(rows, columns, strict=True)]
            yield _ticks(name, shade, milliseconds(middles[rows], shown.timezone), texts)
    if scale and (fitting := invalid & (data.values >= scale[0]) & (data.values <= scale[1])).any():
        for column in np.flatnonzero(fitting.any(axis=0)):
            rows, _ = spread(fitting[:, [column]])
            yield {
                "name": _INVALID, "legendgroup": _INVALID, "hoverinfo": "skip",
                "x": milliseconds(middles[rows], shown.timezone),
                "y": numbers(data.values[rows, column]), "mode": "markers",
                "marker": {"symbol": "x", "size": 5, "color": _RED},
            }  # fmt: skip


def _ticks(name: str, shade: str, times: list[int], texts: list[str]) -> Trace:
    return {
        "name": name, "legendgroup": name, "x": times, "y": [0.02] * len(times), "yaxis": "y2",
        "mode": "markers", "text": texts, "hovertemplate": "%{text}<extra></extra>",
        "marker": {"symbol": "line-ns", "size": 7, "line": {"color": shade, "width": 2}},
    }  # fmt: skip


def _why(data: Observations, row: int, column: int) -> str:
    codes = sorted(code for code, cells in data.flags.items() if code and cells[row, column])
    said = ", ".join(
        f"{code} ({_REASONS[code]})" if code in _REASONS else str(code) for code in codes
    )
    value = as_text(data.values[row, column])
    return plain(f"{ALIGNED.label(data.variables[column])} {value}: flag {said}")
