"""Where organic aerosol and carbon come from, live and re-fitted."""

from grafana_foundation_sdk.builders import timeseries
from grafana_foundation_sdk.builders.dashboard import Dashboard

from ...app.colours import USUAL_SOURCES
from ...connectors.catalogue import MASS
from ...stream.engine.columns import Chart
from ...stream.engine.sources import Table
from ...stream.methods.rcmb.tables import OA_DIAGNOSTICS, OA_SOURCES, STACK
from ...stream.methods.soc.tables import (
    BY_RATIOS,
    CARBON,
    K1,
    K2,
    MEASURED,
    METHODS,
    RESIDUAL,
    SPLIT,
)
from ..declared import charted, in_words, panel, unit_of
from ..frame import board, choice, has, run, station
from ..panels import FULL, bars, dashed, lines, shade_band, table
from ..queries import NAME, STATION, Influx, Rows, chosen

ORGANIC = Rows(OA_SOURCES.name)
_LATEST = 'last("value") AS "value", "error", "status"', '"variable"'


def organic_stack() -> timeseries.Panel:
    return panel(OA_SOURCES, STACK).interval("3h")


def organic() -> Dashboard:
    one, unit = ORGANIC.where(chosen("variable", "source")), unit_of(OA_SOURCES, STACK)
    detail = lines("Chosen source, ± 1σ", unit, one.series(), one.band("1σ"), names=USUAL_SOURCES)
    panels = [
        organic_stack().span(FULL).height(11),
        shade_band(detail, "1σ").interval("3h").span(FULL),
        bars("Mean", unit, ORGANIC.overall(), names=USUAL_SOURCES),
        table(f"Latest, {unit}", ORGANIC.table(*_LATEST)),
        *(panel(OA_DIAGNOSTICS, chart).interval("3h") for chart in OA_DIAGNOSTICS.charts),
    ]
    source = choice("source", "oa_sources", "variable", STATION, "\"variable\" != 'residual'")
    return board("oa-sources", "OA sources", [station("oa_sources"), source], panels)


def carbon() -> Dashboard:
    latest = Rows(CARBON.name).of(*SPLIT.columns, *MEASURED.columns).table(*_LATEST)
    panels = [
        panel(CARBON, SPLIT, banded=True).span(FULL).height(11),
        panel(CARBON, MEASURED),
        table(f"Latest, {unit_of(CARBON, SPLIT)}", latest),
        *(panel(CARBON, chart, banded=True) for chart in (K1, K2)),
        *(panel(CARBON, chart) for chart in (METHODS, RESIDUAL)),
        panel(CARBON, BY_RATIOS, banded=True).span(FULL),
    ]
    return board("carbon", "POC and SOC", [station("carbon")], panels)


def refit() -> Dashboard:
    def both(declared: Table, chart: Chart) -> list[Rows]:
        runs = (Rows(declared.name, (STATION, chosen("run", name))) for name in ("run", "refit"))
        return [charted(declared, chart, rows) for rows in runs]

    def compared(declared: Table, chart: Chart) -> timeseries.Panel:
        queries = (rows.series(*labels) for rows in both(declared, chart))
        made = lines(f"{chart.title}; the re-fit is dashed", unit_of(declared, chart), *queries)
        return dashed(in_words(made, declared, *chart.columns), "B")

    labels = f"{NAME} $tag_run", '"variable", "run"'
    means = [
        rows.overall(alias=labels[0], by=labels[1])
        for rows in (*both(OA_SOURCES, STACK), *both(CARBON, SPLIT))
    ]
    # A choice of run is replaced but never retracted, so it has no `valid`.
    current = f'SELECT last("text") AS "run" FROM "runs" WHERE {has("current")}'
    panels = [
        compared(OA_SOURCES, STACK).interval("3h").span(FULL),
        compared(CARBON, SPLIT).span(FULL),
        compared(CARBON, Chart("K1 and K2", "Ratio", K1.columns + K2.columns)),
        in_words(
            bars("Means", MASS, *means, names=USUAL_SOURCES), CARBON, *SPLIT.columns
        ).description("Each over its own rows: choose a time range that both runs cover."),
        table("The run that exports and reports show", Influx(current, result_format="table"))
        .span(FULL)
        .height(4),
    ]
    variables = [station("aligned"), run("refit").label("Re-fit")]
    return board("refit", "Live against re-fit", variables, panels, days=30)
