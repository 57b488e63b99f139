"""Panels and dashboards that follow from what a table declares."""

import re

from grafana_foundation_sdk.builders import timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard

from ..app.colours import USUAL_SOURCES, colour
from ..stream.engine.columns import Chart, name_pattern, sentence_case
from ..stream.engine.sources import Table
from .frame import board, station
from .panels import FULL, P, lines, paint, rename, shade_band, stack
from .queries import CITY, RUN, Rows

EACH_PART = "$tag_variable $tag_instrument", '"variable", "instrument"'


def panel(
    table: Table,
    chart: Chart,
    rows: Rows | None = None,
    *,
    each_part: bool = False,
    banded: bool = False,
) -> timeseries.Panel:
    """A chart of a table, or of some of its `rows`. Bands are one sigma."""
    rows = rows or Rows(table.name)
    own = charted(table, chart, rows)
    if table.invalid:
        queries = [
            rows.of(name_pattern(name)).series_unless(rows.of(table.invalid), name)
            for name in chart.columns
        ]
    else:
        queries = [own.series(*EACH_PART) if each_part else own.series()]
    bands = chart.columns * banded
    queries += [rows.of(name).band(name) for name in bands]
    draw = lines if chart.kind == "lines" else stack
    made = draw(chart.title + ", ± 1σ" * banded, unit_of(table, chart), *queries)
    in_words(made.axis_label(chart.quantity), table, *chart.columns)
    for name in bands:
        shade_band(made, table.label(name), colour(name))
    return made


def charted(table: Table, chart: Chart, rows: Rows) -> Rows:
    """A family such as `{source}` leaves out the columns that are declared by name."""
    rows = rows.of(*map(name_pattern, chart.columns))
    others = [c.name for c in table.columns if "{" not in c.name and c.name not in chart.columns]
    has_family = any("{" in name for name in chart.columns)
    return rows.without(*map(name_pattern, others)) if has_family and others else rows


def unit_of(table: Table, chart: Chart) -> str:
    declared = {column.name: column.unit for column in table.columns}
    return declared.get(chart.columns[0]) or table.unit(chart.columns[0])


def in_words(made: P, table: Table, *names: str) -> P:
    """Give series their labels and the colours of the reports. What follows a name stays."""
    for name in names:
        if "{" in name:
            paint(made, USUAL_SOURCES)
            continue
        label = table.label(name)
        made.with_transformation(rename(f"{re.escape(name)}( .*)?", f"{label}$1"))
        paint(made, [label], colour(name))
    return made


def default_board(table: Table, for_cities: bool) -> Dashboard:
    rows = Rows(table.name, (CITY, RUN)) if for_cities else Rows(table.name)
    panels = [panel(table, chart, rows, each_part=True).span(FULL) for chart in table.charts]
    variables = [] if for_cities else [station(table.name)]
    return board(table.name.replace("_", "-"), sentence_case(table.title), variables, panels)
