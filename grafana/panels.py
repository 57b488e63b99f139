"""The few kinds of panel that the dashboards are made of."""

import re
from collections.abc import Iterable
from dataclasses import replace
from string import ascii_uppercase
from typing import TypeVar

from grafana_foundation_sdk.builders import bargauge, heatmap, stat, statetimeline, timeseries
from grafana_foundation_sdk.builders import common as options
from grafana_foundation_sdk.builders import table as tables
from grafana_foundation_sdk.builders.dashboard import FieldColor, ThresholdsConfig
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.heatmap import HeatmapColorMode

from ..app.colours import GREY, colour
from ..stream.engine.columns import ONE
from .queries import MEAN, SOURCE, Influx, Rows

SHARE = "share"
_OWN_UNITS = {ONE: "none", "": "sci", SHARE: "percentunit", "s": "s"}
FULL, HALF, THIRD = 24, 12, 8
GOOD, BAD = "green", "red"

Panel = (
    timeseries.Panel | stat.Panel | bargauge.Panel | tables.Panel | heatmap.Panel
    | statetimeline.Panel
)  # fmt: skip
P = TypeVar("P", bound=Panel)
_Set = model.DynamicConfigValue
_BRIDGED_MS = 3.5 * 3600 * 1000
"""Lines join samples that are up to 3 h apart. Longer gaps show."""


def lines(title: str, unit: str, *queries: Influx, names: Iterable[str] = ()) -> timeseries.Panel:
    """`names` get the colours that they have in reports."""
    return (
        _fill(timeseries.Panel(), title, queries, names)
        .unit(_unit(unit))
        .interval("1h")
        .span_nulls(_BRIDGED_MS)
        .line_width(1)
        .show_points(common.VisibilityMode.AUTO)
        .legend(_legend())
        .tooltip(options.VizTooltipOptions().mode(common.TooltipDisplayMode.MULTI))
    )


def stack(title: str, unit: str, *queries: Influx, names: Iterable[str] = ()) -> timeseries.Panel:
    return (
        lines(title, unit, *queries, names=names)
        .stacking(options.StackingConfig().mode(common.StackingMode.NORMAL).group("A"))
        .fill_opacity(80)
        .show_points(common.VisibilityMode.NEVER)
    )


def shade_band(panel: timeseries.Panel, name: str, shade: str = GREY) -> timeseries.Panel:
    edge = [
        _fixed(shade),
        _Set("custom.lineWidth", 0),
        _Set("custom.showPoints", "never"),
        _Set("custom.hideFrom", {"legend": True, "tooltip": False, "viz": False}),
    ]
    fill = [_Set("custom.fillBelowTo", f"{name} low"), _Set("custom.fillOpacity", 25)]
    return panel.override_by_name(f"{name} low", edge).override_by_name(f"{name} high", edge + fill)


def dashed(panel: timeseries.Panel, ref_id: str) -> timeseries.Panel:
    style = _Set("custom.lineStyle", {"fill": "dash", "dash": [6, 4]})
    return panel.override_by_query(ref_id, [style, _Set("custom.lineWidth", 2)])


def numbers(title: str, unit: str, *queries: Influx, names: Iterable[str] = ()) -> stat.Panel:
    return (
        _fill(stat.Panel(), title, queries, names)
        .unit(_unit(unit))
        .height(4)
        .reduce_options(_last())
        .graph_mode(common.BigValueGraphMode.NONE)
        .text_mode(common.BigValueTextMode.VALUE_AND_NAME)
    )


def faults(title: str, query: Influx, without_data: str) -> stat.Panel:
    """A count that is green only when it is zero. No data takes the first colour."""
    steps = [model.Threshold(None, BAD), model.Threshold(0, GOOD), model.Threshold(1, BAD)]
    return (
        numbers(title, ONE, query)
        .no_value(without_data)
        .color_scheme(FieldColor().mode(model.FieldColorModeId.THRESHOLDS))
        .thresholds(ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps))
    )


def bars(title: str, unit: str, *queries: Influx, names: Iterable[str] = ()) -> bargauge.Panel:
    return (
        _fill(bargauge.Panel(), title, queries, names)
        .unit(_unit(unit))
        .min(0)
        .reduce_options(_last())
        .orientation(common.VizOrientation.HORIZONTAL)
        .display_mode(common.BarGaugeDisplayMode.BASIC)
    )


def table(title: str, *queries: Influx) -> tables.Panel:
    unstated = model.ValueMap(options={"0": model.ValueMappingResult(text="none stated")})
    return _fill(tables.Panel(), title, queries, ()).override_by_name(
        "error", [_Set("mappings", [unstated])]
    )


def states(title: str, query: Influx, *meanings: tuple[str, str]) -> statetimeline.Panel:
    """`meanings` are the text and the colour of 0, 1 and so on."""
    results = {
        str(value): model.ValueMappingResult(text=text, color=shade)
        for value, (text, shade) in enumerate(meanings)
    }
    return (
        _fill(statetimeline.Panel(), title, [query], ())
        .interval("5m")
        .mappings([model.ValueMap(options=results)])
        .merge_values(True)
        .show_value(common.VisibilityMode.NEVER)
        .legend(_legend())
    )


def size_map(title: str, rows: Rows) -> heatmap.Panel:
    """Grafana sorts the rows by diameter once their names are bare numbers."""
    # Its colour schemes are linear, so the query takes the logarithm. Adding 1 keeps zero finite.
    query = rows.where('"value" >= 0').series(fields=f"log10({MEAN} + 1)")
    shades = (
        heatmap.HeatmapColorOptions().mode(HeatmapColorMode.SCHEME).scheme("Viridis").steps(128)
    )
    return (
        _fill(heatmap.Panel(), title, [query], ())
        .interval("1h")
        .with_transformation(rename("dndlogdp_(.*)", "$1"))
        .calculate(False)
        .color(shades)
        .cell_gap(0)
        .y_axis(heatmap.YAxisConfig().axis_label("Diameter (nm)"))
    )


def rename(pattern: str, to: str) -> model.DataTransformerConfig:
    return transform("renameByRegex", regex=pattern, renamePattern=to)


def transform(name: str, **settings: object) -> model.DataTransformerConfig:
    return model.DataTransformerConfig(id_val=name, options=settings)


def _fill(panel: P, title: str, queries: Iterable[Influx], names: Iterable[str]) -> P:
    panel.title(title).datasource(SOURCE).span(HALF).height(9)
    panel.color_scheme(FieldColor().mode(model.FieldColorModeId.PALETTE_CLASSIC_BY_NAME))
    for letter, query in zip(ascii_uppercase, queries, strict=False):
        panel.with_target(replace(query, ref_id=letter))
    return paint(panel, names)


def paint(panel: P, names: Iterable[str], shade: str = "") -> P:
    for name in names:
        panel.override_by_regexp(_spellings(name), [_fixed(shade or colour(name))])
    return panel


def _spellings(name: str) -> str:
    """The name in any case and punctuation, alone or before a space, as in `so4 marga`."""
    return "/^" + "[-_]?".join(map(re.escape, re.split("[-_]", name))) + "( .*)?$/i"


def _unit(unit: str) -> str:
    return _OWN_UNITS.get(unit, f"suffix: {unit}")


def _fixed(shade: str) -> model.DynamicConfigValue:
    return _Set("color", {"mode": "fixed", "fixedColor": shade})


def _last() -> options.ReduceDataOptions:
    return options.ReduceDataOptions().calcs(["lastNotNull"])


def _legend() -> options.VizLegendOptions:
    return options.VizLegendOptions().show_legend(True).placement(common.LegendPlacement.BOTTOM)
