"""A made-up method: a table, a step and a line in the flow, and no other code."""

import json
import re

import numpy as np
import pytest
import xarray

from supersite.app.exporting.exchange import write_exchange
from supersite.app.report.site.full_report import choose_place, full_report
from supersite.app.web.page import page
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.results import Results
from supersite.connectors.data.times import BEGINNING, DAY, FOREVER, HOUR, wall_clock
from supersite.connectors.store.runs.view import RunView
from supersite.grafana.generate import generated
from supersite.stream.engine.columns import Chart, Column
from supersite.stream.engine.graph import Output
from supersite.stream.engine.sources import ALIGNED, Table
from supersite.stream.engine.step import Step
from supersite.stream.engine.tasks import SpanTask
from supersite.stream.flow import product
from tests.dashboards import choose, legend, panel_rows, send
from tests.stream.harness import Site

MODES = Table(
    "coarse_mass",
    "fine and coarse mass",
    (Column("fine", "µg/m³", "Fine", "source"), Column("coarse", "µg/m³", "Coarse", "source")),
    (Chart("Mass by size", "Mass", ("fine", "coarse"), "stack"),),
)


class Coarse(Step[SpanTask]):
    name = "coarse_mass"
    writes = (MODES,)

    def touched(self, ctx, change):
        yield SpanTask(change.start, change.end)

    def run(self, ctx, task):
        pm = ctx.aligned("pm", task.start, task.end).data
        values = {"fine": pm.value("pm25"), "coarse": pm.value("pm10") - pm.value("pm25")}
        rows = Results.of(Observations.of(pm.start, pm.end, values), True)
        ctx.write(MODES, task.start, task.end, rows)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    product.cache_clear()
    product().add(Coarse(), Output(next(iter(product().inputs)), ALIGNED))
    now = wall_clock() // HOUR * HOUR
    site, hours = (
        Site(tmp_path_factory.mktemp("site"), now=now),
        np.arange(now - 2 * DAY, now, HOUR),
    )
    pm = {"pm25": np.full(48, 10.0), "pm10": np.full(48, 17.0)}
    site.load("s", "pm", Observations.of(hours, hours + HOUR, pm))
    yield site.settle()
    product.cache_clear()


def test_it_has_a_tab_with_its_chart(site):
    shown = page(site.config, {"view": "coarse_mass"}, site.now)
    assert ("coarse_mass", "Fine and coarse mass") in shown["views"]
    [chart] = shown["figures"]
    assert chart["layout"]["yaxis"]["title"]["text"] == "Mass (µg/m³)"
    assert {t["name"]: set(t["y"]) for t in chart["data"]} == {"Fine": {10}, "Coarse": {7}}


def test_the_report_has_its_chart_and_the_cycles_of_its_sources(site):
    with RunView(site.config.data_path) as run:
        report = full_report(
            choose_place(site.config, run, "s", None, (BEGINNING, FOREVER)), None, {}
        )
    headings = re.findall("<h2>(.*)</h2>", report.body())
    assert {"Fine and coarse mass", "Cycles of fine and coarse mass"} <= set(headings)


def test_netcdf_has_its_units(site, tmp_path):
    data = site.read(MODES.name, "s").data
    write_exchange("netcdf", data, tmp_path / "a.nc", site.config, "s", None, MODES.name)
    coarse = xarray.load_dataset(tmp_path / "a.nc").coarse
    assert (coarse.units, coarse.long_name) == ("ug m-3", "Coarse")


def test_grafana_has_a_dashboard_whose_query_finds_it(site, influx, tmp_path):
    (board,) = (
        json.loads(text) for path, text in generated().items() if path.stem == "coarse-mass"
    )
    send(influx, tmp_path, (MODES.name, "s", ""), site.read(MODES.name, "s"))
    values = choose(influx, {"templating": {"list": board["templating"]["list"][:1]}})
    rows = panel_rows(influx, board, values | {"run": "live"})["Mass by size", "A"]
    (panel,) = board["panels"]
    found = {(legend(panel, row["variable"]), row["mean"]) for row in rows if row["mean"]}
    assert found == {("Fine", 10), ("Coarse", 7)}
