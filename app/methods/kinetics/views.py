"""Aging in a chamber: the 2-minute table, and the kinetic model of marked experiments."""

import numpy as np

from ....connectors.data.observations import Floats
from ....connectors.data.results import Results
from ....connectors.data.times import HOUR
from ....stream.engine.columns import Chart
from ....stream.methods.aging.tables import EVOLUTION, STABILITY, TABLE, TERMS
from ...report import charts
from ...report.analyses import with_data
from ...report.document import Report
from ...report.site.place_view import PlaceView, axis_label, middles, sampled
from ...report.site.view import View, overview

MAX_PANELS, MAX_EXPERIMENTS = 18, 8


def aging(report: Report, shown: PlaceView) -> None:
    rows = shown.rows(TABLE, wanted=_unfiltered)
    model = Results.concat([shown.rows(EVOLUTION, part) for part in shown.parts(EVOLUTION)])
    # The modelled variables come first, as they are what the experiments are about.
    names = list(dict.fromkeys(model.data.variables + rows.data.variables))[:MAX_PANELS]
    if len(model):
        _experiments(report, shown, rows, model, names)
    rest = rows.take(~np.isin(rows.data.start, model.data.start))
    panels = (Chart(TABLE.label(name), TABLE.label(name), (name,)) for name in names)
    report.section("In the chamber" + ", outside modelled experiments" * bool(len(model))).figure(
        *(figure for chart in panels for figure in shown.draw(TABLE, chart, rows=rest))
    )
    for light in shown.parts(TERMS):
        _terms(report, shown, light)


def _experiments(
    report: Report, shown: PlaceView, rows: Results, model: Results, names: list[str]
) -> None:
    experiment, marks = model.label("experiment"), shown.station.aging
    latest = list(dict.fromkeys(experiment))[-MAX_EXPERIMENTS:]
    hours = np.full(len(model), np.nan)
    for one in latest:
        own = experiment == one
        mark = marks.experiments.get(one) if marks else None
        began = mark.span[0] if mark else model.data.start[own][0]
        hours[own] = (middles(model.data)[own] - began) / HOUR
    used = ~np.isnan(hours)

    def by_experiment(values: Floats) -> dict[str, Floats]:
        return with_data({one: np.where(experiment == one, values, np.nan)[used] for one in latest})

    figures = []
    for name in names:
        if measured := by_experiment(sampled(rows.data, name, model.data)):
            chart = charts.lines(
                hours[used], measured, dots=measured, title=TABLE.label(name),
                x_label="Time since the start (h)",
                y_label=axis_label(TABLE.label(name), TABLE.unit(name)), height=290,
            )  # fmt: skip
            for trace in chart["data"]:
                trace["marker"] |= {"size": 4, "opacity": 0.5}
            lines = charts.lines(hours[used], by_experiment(model.data.value(name)))["data"]
            chart["data"] += [trace | {"showlegend": False} for trace in lines]
            figures.append(chart)
    report.section("Aging experiments").figure(
        *figures, caption="Points are measured; lines are the integrated kinetic model."
    )


def _terms(report: Report, shown: PlaceView, light: str) -> None:
    fit, stability = (
        shown.run.read(table.name, shown.place.name, light) for table in (TERMS, STABILITY)
    )
    if not len(fit) or not len(stability):
        return
    names = fit.data.variables
    columns = {
        "Rate of": [name.partition(" ~ ")[0] for name in names],
        "Term": [name.partition(" ~ ")[2] for name in names],
        "Coefficient (per s)": fit.data.values[-1],
        "±": fit.data.errors[-1],
        "Stability": stability.data.select(names).values[-1],
    }
    report.section(f"Rate equations, {light}").table(
        columns,
        f"Fitted to {fit.label('experiments')[-1]}. A term is a dependency, not proof of cause; "
        "its stability is the share of resamples that find it.",
    )


def _unfiltered(name: str) -> bool:
    return not name.endswith("_filtered")


VIEWS = (overview(70, aging), View("aging", "Aging", 70, [aging], [TABLE]))
