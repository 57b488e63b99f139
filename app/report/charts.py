"""Charts as plain plotly dicts. Names stay text and fix the colours; long series are thinned.

Every chart takes the keywords of `Labels`: title, x_label, y_label, log_x, log_y and height.
`series` maps a name to its values, and `legend` a name to the words that stand for it.
Times are `datetime64` or epoch microseconds, in UTC. With `end`, rows are drawn at their middle.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from ...models.arrays import Floats
from ..colours import GREY, INK, colours, translucent
from .chart_numbers import Columns, milliseconds, value_columns
from .diagrams import graph, polar
from .distributions import box, guide, histogram, scatter
from .figure import Figure, Labels, Trace, figure, floats, name_every_place, numbers, plain
from .stacks import stack_heights
from .timeline import Timeline, runs
from .words import species

__all__ = [
    "Figure",
    "bars",
    "box",
    "graph",
    "guide",
    "heat_map",
    "histogram",
    "level",
    "lines",
    "matrix",
    "polar",
    "profiles",
    "scale_of",
    "scatter",
    "stacked",
    "tint",
]  # fmt: skip

Series = Mapping[str, Any]
Bounds = Mapping[str, tuple[Any, Any]]
_MAX_BARS = 800


def lines(
    x: Any,
    series: Series,
    *,
    end: Any = None,
    errors: Series | None = None,
    bounds: Bounds | None = None,
    dots: Collection[str] = (),
    legend: Mapping[str, str] | None = None,
    provisional: Any = None,
    timezone: str = "UTC",
    **labels: Unpack[Labels],
) -> Figure:
    """Lines, with a band of ± `errors` or between `bounds`. Names in `dots` are drawn as points."""
    line = Timeline.of(x, timezone, end=end)
    bands, traces, columns = [], [], {}
    for name, shade in colours(series).items():
        values, words = floats(series[name]), (legend or {}).get(name, name)
        error, (low, high) = (errors or {}).get(name), (bounds or {}).get(name, (None, None))
        quantity = labels.get("y_label", "")
        columns |= value_columns(words, quantity, values, error=error, low=low, high=high)
        if error is not None:
            low, high = values - floats(error), values + floats(error)
        if low is not None:
            fill = translucent(shade, 0.2 if len(series) < 3 else 0.1)
            bands.append(_band(line, words, fill, line.mean(low), line.mean(high)))
        traces.append(_line(line, words, shade, line.mean(values), dots=name in dots))
    said = f"{labels.get('title', '')} {labels.get('y_label', '')}"
    if len(traces) == 1 and traces[0]["name"].lower() in said.lower():
        traces[0]["showlegend"] = False
    chart = _series_figure(bands + traces, columns, line, provisional, labels)
    if errors and not labels.get("log_y") and (limits := scale_of(traces)):
        # One huge error must not flatten the lines.
        clips = dict(zip(("clipmin", "clipmax"), limits, strict=True))
        chart["layout"]["yaxis"]["autorangeoptions"] = clips
    return chart


def scale_of(traces: Sequence[Trace]) -> tuple[float, float] | None:
    """How far an axis can stretch before these traces look flat."""
    values = floats([y for trace in traces for y in trace["y"]])
    if np.isnan(values).all():
        return None
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = 0.5 * max(high - low, abs(low), abs(high)) or 1
    return low - room, high + room


def stacked(
    x: Any,
    series: Series,
    *,
    end: Any = None,
    overlay: Series | None = None,
    sparse: bool = False,
    legend: Mapping[str, str] | None = None,
    provisional: Any = None,
    timezone: str = "UTC",
    **labels: Unpack[Labels],
) -> Figure:
    """Stacked bars, negative ones downwards, with `overlay` (the measured total, say) as lines.

    Where a main part is missing the stack has a gap, and the other parts are unstacked points.
    `sparse` parts, such as sources that come and go, make a whole however few they are.
    """
    line = Timeline.of(x, timezone, _MAX_BARS, end)
    heights, traces, points = stack_heights(line, series, sparse), [], []
    gaps = np.isnan(heights).all(axis=0)
    for (name, shade), y in zip(colours(series).items(), heights, strict=True):
        words = (legend or {}).get(name, name)
        bar = _bar(line.positions(), words, shade, y, None)
        traces.append(bar | {"width": line.widths(), "legendgroup": plain(words)})
        if not np.isnan(alone := np.where(gaps, line.mean(series[name]), np.nan)).all():
            points.append(_line(line, words, shade, alone, dots=True) | {"showlegend": False})
    if points:
        traces += [
            *points,
            _line(
                line, "unstacked: a part is missing", GREY, np.full(len(line.x), np.nan), dots=True
            ),
        ]
    for name, values in (overlay or {}).items():
        traces.append(_line(line, name, INK, line.mean(values), width=1))
    columns = {}
    for name, values in {**series, **(overlay or {})}.items():
        columns |= value_columns((legend or {}).get(name, name), labels.get("y_label", ""), values)
    return _series_figure(traces, columns, line, provisional, labels, barmode="relative", bargap=0)


def profiles(
    variables: Sequence[Any],
    series: Series,
    *,
    bounds: Bounds | None = None,
    intervals: Mapping[str, Bounds] | None = None,
    marked: Collection[Any] = (),
    **labels: Unpack[Labels],
) -> Figure:
    """A row of bars for each source. Variables such as `org_44` are placed by their m/z.

    `intervals` names one or two kinds of bounds, which also show where a bar is zero. The
    `marked` variables are hatched and starred.
    """
    masses = [str(name).removeprefix("org_") for name in variables]
    spectrum = all(mass.isdecimal() for mass in masses)
    marks = [name in marked for name in variables]
    names = [plain(name) + " *" * on for name, on in zip(species(variables), marks, strict=True)]
    x = [int(mass) for mass in masses] if spectrum else names
    floor = _log_floor(series) if labels.get("log_y") else -np.inf
    layout: dict[str, Any] = {"annotations": [], "showlegend": bool(intervals)}
    traces, count, quantity = [], len(series), labels.get("y_label", "Fraction of the source")
    columns: Columns = {"m/z": x} if spectrum else {"Variable": species(variables)}
    for row, (name, shade) in enumerate(colours(series).items()):
        axis = "" if row == count - 1 else str(row + 2)
        top, values = 1 - row / count, floats(series[name])
        shown = np.where(values > floor, values, np.nan)
        bar = _bar(x, name, shade, shown, (bounds or {}).get(name))
        bar["showlegend"] = False
        if any(marks):
            bar["marker"]["pattern"] = {"shape": ["/" * on for on in marks], "solidity": 0.5}
        ranges = [
            _ranges(x, kind, np.maximum(own[name], floor), broad=at < len(intervals or ()) - 1)
            | {"showlegend": row == 0}
            for at, (kind, own) in enumerate((intervals or {}).items())
        ]
        low, high = (bounds or {}).get(name, (None, None))
        ends = {
            f"{kind}, {side}": end
            for kind, own in (intervals or {}).items()
            for side, end in zip(("low", "high"), own[name], strict=True)
        }
        columns |= value_columns(name, quantity, values, low=low, high=high, **ends)
        traces += [trace | {"yaxis": f"y{axis}"} for trace in (bar, *ranges)]
        own = layout[f"yaxis{axis}"] = {"domain": [top - 0.78 / count, top], "nticks": 4}
        if labels.get("log_y"):
            own |= _log_axis(floor, np.nanmax(floats([*series.values()]), initial=1))
        layout["annotations"].append({
            "text": f"<b>{plain(name)}</b>", "xref": "paper", "yref": "paper", "x": 0, "y": top,
            "xanchor": "left", "yanchor": "bottom", "showarrow": False, "borderpad": 0,
            "xshift": 14,
        })  # fmt: skip
    layout["xaxis"] = {"title": {"text": "m/z"}} if spectrum else {}
    # The rows share one title, which no single axis could centre.
    layout["margin"] = {"l": 70}
    layout["annotations"].append({
        "text": plain(quantity), "xref": "paper", "yref": "paper", "x": 0, "y": 0.5,
        "xanchor": "right", "xshift": -50, "textangle": -90, "showarrow": False,
    })  # fmt: skip
    if intervals:
        layout["legend"] = {"y": 1 + 0.15 / count}  # Above the first row's name.
    labels = {**labels, "y_label": "", "log_y": False}
    chart = figure(traces, columns, labels, height=max(90 + 105 * count, 250), **layout)
    return chart if spectrum else name_every_place(chart, x)


def bars(
    categories: Sequence[Any],
    series: Series,
    *,
    bounds: Bounds | None = None,
    stack: bool = False,
    **labels: Unpack[Labels],
) -> Figure:
    """Bars by category, side by side or stacked, with whiskers between `bounds`."""
    spectrum = len(categories) > 30 and all(isinstance(n, int | np.integer) for n in categories)
    x = [int(name) if spectrum else plain(name) for name in categories]
    traces = [
        _bar(x, name, shade, series[name], (bounds or {}).get(name))
        for name, shade in colours(series).items()
    ]
    columns: Columns = {labels.get("x_label", "Name"): list(categories)}
    for name, values in series.items():
        low, high = (bounds or {}).get(name, (None, None))
        columns |= value_columns(name, labels.get("y_label", ""), values, low=low, high=high)
    chart = figure(traces, columns, labels, barmode="relative" if stack else "group")
    return chart if spectrum else name_every_place(chart, x)


def heat_map(
    x: Any,
    y: Any,
    z: Any,
    *,
    end: Any = None,
    z_label: str = "",
    log_z: bool = False,
    centred_within: float = 0,
    timezone: str = "UTC",
    **labels: Unpack[Labels],
) -> Figure:
    """`z[row of x, row of y]` in colour, such as a size distribution over time.

    With `centred_within`, the colours run from blue to red between minus and plus that value.
    """
    line, across = Timeline.of(x, timezone, 500, end), labels.get("y_label", "y")
    columns = {
        f"{across} {at:g} [{z_label}]": own for at, own in zip(y, np.asarray(z).T, strict=True)
    }
    cells = np.array([line.mean(column) for column in np.asarray(z).T]).reshape(len(y), len(line.x))
    trace: Trace = {
        "type": "heatmap", "x": line.positions(), "y": numbers(y), "colorscale": "Viridis",
        "hoverongaps": False, "hovertemplate": "%{x}<br>%{y}: %{z}<extra></extra>",
        # Above the map, so that its time axis lines up with those of other charts.
        "colorbar": {
            "title": {"text": plain(z_label), "side": "right"}, "orientation": "h", "x": 0,
            "xanchor": "left", "y": 1.06, "yanchor": "bottom", "len": 240, "lenmode": "pixels",
            "thickness": 8, "ypad": 2,
        },
    }  # fmt: skip
    if log_z and (cells > 0).any():
        top = float(np.log10(np.quantile(cells[cells > 0], 0.999)))
        cells = np.log10(np.maximum(cells, 10 ** (top - 9)))
        decades = range(int(np.ceil(top - 3)), int(np.floor(top)) + 1)
        trace |= {"zmin": top - 3, "zmax": top}
        trace["colorbar"] |= {
            "tickvals": [*decades],
            "ticktext": [f"10<sup>{n}</sup>" for n in decades],
        }
        trace["hovertemplate"] = "%{x}<br>%{y}: 10<sup>%{z}</sup><extra></extra>"
    if centred_within:
        trace |= {"colorscale": "RdBu", "zmin": -centred_within, "zmax": centred_within}
    # A legend of marks goes above the colour bar.
    layout = {"xaxis": line.axis(), "legend": {"y": 1.24}, "height": 350}
    if line.is_time:
        layout["xaxis"]["title"]["standoff"] = 22  # Plotly overlooks the ticks' second line here.
    return figure([trace | {"z": numbers(cells, 3)}], line.columns | columns, labels, **layout)


def matrix(
    rows: Sequence[Any],
    columns: Sequence[Any],
    z: Any,
    *,
    z_label: str = "",
    **labels: Unpack[Labels],
) -> Figure:
    """A heat map of named rows and columns."""
    trace: Trace = {
        "type": "heatmap", "x": [*map(plain, columns)], "y": [*map(plain, rows)],
        "z": numbers(z, 3), "xgap": 1, "ygap": 1, "hoverongaps": False,
        "colorbar": {"title": {"text": plain(z_label), "side": "right"}},
        "hovertemplate": "%{y}, %{x}: %{z}<extra></extra>",
    }  # fmt: skip
    trace["colorscale"] = [[0, "#f3f7fb"], [1, "#1d4f91"]]
    if len(columns) <= 14 and len(rows) <= 30:
        trace["texttemplate"] = "%{z:.2~f}"
    axis = {"type": "category", "showgrid": False}
    table: Columns = {labels.get("y_label", "Name"): list(rows)}
    for name, values in zip(columns, floats(z).T, strict=True):
        table |= value_columns(str(name), z_label, values)
    layout = {"xaxis": axis, "yaxis": axis | {"autorange": "reversed"}}
    return figure([trace], table, labels, height=min(150 + 26 * len(rows), 900), **layout)


def level(chart: Figure, y: float, name: str) -> Figure:
    """Add a dashed line across a chart at one value, such as a limit, and return the chart."""
    dashed = {"type": "line", "line": {"color": INK, "width": 1, "dash": "dash"}}
    across = {"xref": "paper", "x0": 0, "x1": 1, "y0": y, "y1": y}
    named = {"name": plain(name), "showlegend": True}
    chart["layout"].setdefault("shapes", []).append(dashed | across | named)
    return chart


def tint(chart: Figure, start: Any, end: Any, timezone: str = "UTC") -> Figure:
    """Tint spans of time, such as episodes, behind a chart and return it."""
    left, right = (milliseconds(edge, timezone) for edge in (start, end))
    # One path draws hundreds of spans far faster than a shape for each.
    path = "".join(f"M{a},0V1H{b}V0Z" for a, b in zip(left, right, strict=True))
    shape = {"type": "path", "path": path, "yref": "paper", "layer": "below", "line": {"width": 0}}
    chart["layout"]["shapes"] += [shape | {"fillcolor": "rgba(237,167,44,0.25)"}] * bool(path)
    return chart


def _log_floor(series: Series) -> float:
    """A log axis has no zero, so it stops well below the smallest variable."""
    largest = np.nan_to_num(floats([*series.values()])).max(axis=0)
    return 0.01 * largest.min(where=largest > 0, initial=1)


def _log_axis(floor: float, top: float) -> dict[str, Any]:
    low, high = float(np.log10(floor)) - 0.1, float(np.log10(top))
    ticks = {"dtick": int(np.ceil((high - low) / 4)), "minexponent": 2}
    return {"type": "log", "range": [low, high], **ticks}


def _ranges(x: list[Any], name: str, ends: Floats, *, broad: bool) -> Trace:
    """A stroke from each lower end to the upper: broad and pale, or thin and with caps."""
    trace = {
        "name": plain(name), "legendgroup": plain(name), "mode": "lines",
        "x": [at for at in x for _ in range(3)],
        "y": numbers(np.column_stack([*ends, np.full(len(x), np.nan)]).ravel()),
        "line": {"color": translucent(INK, 0.4), "width": 6},
    }  # fmt: skip
    caps = {"symbol": "line-ew", "size": 4, "line": {"color": INK, "width": 1}}
    thin = {"mode": "lines+markers", "line": {"color": INK, "width": 1}, "marker": caps}
    return trace if broad else trace | thin


def _series_figure(
    traces: list[Trace],
    columns: Columns,
    line: Timeline,
    provisional: Any,
    labels: Labels,
    **layout: Any,
) -> Figure:
    layout |= {"xaxis": line.axis(), "hovermode": "x unified", "showlegend": True}
    label = labels.get("x_label")
    columns = ({label: next(iter(line.columns.values()))} if label else line.columns) | columns
    columns |= {} if provisional is None else {"Provisional": np.asarray(provisional, bool)}
    if label:
        labels = {**labels, "x_label": label + line.label.rpartition(")")[2]}
    return figure(traces, columns, labels, shapes=line.veils(provisional), **layout)


def _line(
    line: Timeline, name: str, shade: str, y: Floats, *, dots: bool = False, width: float = 1.6
) -> Trace:
    trace: Trace = {
        "name": plain(name), "legendgroup": plain(name), "x": line.positions(), "y": numbers(y),
        "mode": "markers" if dots else "lines", "line": {"color": shade, "width": width},
        "marker": {"color": shade, "size": 5},
    }  # fmt: skip
    known = np.pad(~np.isnan(y), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]
    if len(y) <= 30 and not dots:
        trace["mode"] = "lines+markers"
    elif alone.any() and not dots:
        # A value between two gaps has no line to show it.
        trace["mode"] = "lines+markers"
        trace["marker"] |= {"size": (4 * alone).tolist(), "line": {"width": 0}, "opacity": 1}
    return trace


def _band(line: Timeline, name: str, fill: str, low: Floats, high: Floats) -> Trace:
    """One closed outline for each stretch without a gap."""
    known = ~np.isnan(low + high)
    at, lows, highs = line.positions(), numbers(low), numbers(high)
    x, y = [], []
    for first, last in runs(known, ~known):
        part = slice(first, last + 1)
        x += [*at[part], *at[part][::-1], None]
        y += [*highs[part], *lows[part][::-1], None]
    return {
        "x": x, "y": y, "mode": "lines", "fill": "toself", "fillcolor": fill,
        "line": {"width": 0}, "hoverinfo": "skip", "showlegend": False, "legendgroup": plain(name),
    }  # fmt: skip


def _bar(x: list[Any], name: str, shade: str, values: Any, bounds: tuple[Any, Any] | None) -> Trace:
    y = floats(values)
    trace = {
        "type": "bar",
        "name": plain(name),
        "x": x,
        "y": numbers(y),
        "marker": {"color": shade},
    }
    if bounds is None:
        return trace
    whiskers = {
        "array": numbers(floats(bounds[1]) - y), "arrayminus": numbers(y - floats(bounds[0])),
        "symmetric": False, "color": GREY if shade == INK else INK, "thickness": 0.8, "width": 1.5,
    }  # fmt: skip
    return trace | {"error_y": whiskers}
