"""Episodes, flags, erasures and logbook notes, drawn on charts over time."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ....connectors.data import flags
from ....connectors.data.edits import Edit, Erasure, FeedName, Flag, Note
from ....connectors.data.observations import Times
from ....connectors.data.times import Span
from .. import charts
from ..chart_numbers import milliseconds
from ..figure import Figure, plain

if TYPE_CHECKING:
    from .place_view import PlaceView

MAX_LABELS = 30
_STYLES = {
    "flagged": ("⚑", "207,46,59"),
    "flagged as valid": ("⚐", "35,163,90"),
    "erased": ("✕", "82,96,109"),
    "note": ("✎", "20,97,122"),
}


def edits_in(shown: "PlaceView", span: Span) -> list[tuple[Edit, FeedName]]:
    """The place's flags, erasures and notes in force, oldest first, with their present names."""
    trail = shown.run.live.edits.trail
    own = {(shown.place.name, ""), *((city, "") for city in shown.cities())}
    if shown.place.is_city:
        city = shown.config.cities[shown.place.name]
        own |= {(name, feed) for name in city.stations for feed in ("", city.feed)}
    found = (
        (edit, trail.present_name(edit))
        for edit in trail.in_force
        if isinstance(edit, Flag | Erasure | Note)
        if edit.start < span[1] and max(edit.end, edit.start + 1) > span[0]
    )
    return [(edit, name) for edit, name in found if name in own or name[0] == shown.place.name]


def meaning(edit: Edit) -> str:
    if not isinstance(edit, Flag):
        return _kind(edit)
    return f"flag {edit.code:03d}" + f" on {', '.join(edit.variables)}" * bool(edit.variables)


def mark_episodes(chart: Figure, start: Times, end: Times, timezone: str) -> None:
    if not len(start):
        return
    shape = charts.tint(chart, start, end, timezone)["layout"]["shapes"][-1]
    shape |= {"name": "episode", "showlegend": True}
    if any(trace.get("type") == "heatmap" for trace in chart["data"]):
        # A tint would be hidden by the map, or change its colours: it gets a strip above it.
        strip = shape["path"].replace("V1H", "V1.04H").replace(",0V", ",1V").replace("V0Z", "V1Z")
        shape |= {"path": strip, "fillcolor": "rgba(237,167,44,0.6)"}


def mark_edits(chart: Figure, shown: "PlaceView", instruments: Sequence[str]) -> None:
    """A band for each edit of these instruments, or of any, under a sign that tells its reason."""
    found = [
        (edit, name)
        for edit, name in edits_in(shown, (shown.start, shown.end))
        if not instruments or name[1] in ("", *instruments)
        # Samples that arrived after a whole feed was erased are as good as any.
        if not (isinstance(edit, Erasure) and edit.start < shown.start and shown.end < edit.end)
    ]
    if not found:
        return
    spans = np.clip([(edit.start, edit.end) for edit, _ in found], shown.start, shown.end)
    kinds = np.array([_kind(edit) for edit, _ in found])
    for kind in np.unique(kinds).tolist():
        shade = _STYLES[kind][1]
        start, end = spans[kinds == kind].T
        charts.tint(chart, start, end, shown.timezone)["layout"]["shapes"][-1] |= {
            "name": kind, "showlegend": True, "layer": "above", "fillcolor": f"rgba({shade},0.13)",
            "line": {"width": 1, "color": f"rgba({shade},0.6)"},
        }  # fmt: skip
    middles = milliseconds(spans.sum(axis=1) // 2, shown.timezone)
    labels = chart["layout"].setdefault("annotations", [])
    for (edit, name), middle in list(zip(found, middles, strict=True))[-MAX_LABELS:]:
        sign, shade = _STYLES[_kind(edit)]
        text = f"{'/'.join(filter(None, name))}, {meaning(edit)}: {edit.reason} ({edit.author})"
        labels.append({
            "x": middle, "y": 1, "yref": "paper", "yanchor": "top", "showarrow": False,
            "text": sign, "font": {"size": 15, "color": f"rgb({shade})"},
            "hovertext": "<br>".join(map(plain, textwrap.wrap(text, 60, max_lines=8))),
        })  # fmt: skip


def _kind(edit: Edit) -> str:
    if isinstance(edit, Flag):
        return "flagged as valid" if edit.code in flags.VALID else "flagged"
    return "erased" if isinstance(edit, Erasure) else "note"
