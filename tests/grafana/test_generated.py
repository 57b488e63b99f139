import json
import re
import time

import numpy as np
import pytest
import yaml

from supersite.app.colours import colour
from supersite.connectors.data.endpoints import InfluxConfig
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.results import Results
from supersite.connectors.data.times import HOUR, MINUTE
from supersite.connectors.influx.client import InfluxWriter
from supersite.connectors.store.notes import Health
from supersite.grafana.generate import generated
from supersite.stream.service.outbox.points import Points
from tests.dashboards import BOARDS, GROUP, ROOT, RULES, fill, judge, legend, send


def queries(board):
    targets = [target for panel in board["panels"] for target in panel["targets"]]
    return [target["query"] for target in (*targets, board["annotations"]["list"][0]["target"])]


def test_the_json_is_in_step_with_its_source():
    shipped = {path.resolve(): path.read_text("utf-8") for path in ROOT.rglob("*.json")}
    assert shipped == generated(), "run python -m supersite.grafana.generate"


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_queries_skip_retracted_points_and_escape_declared_variables(board):
    declared = [variable["name"] for variable in board["templating"]["list"]]
    for query in queries(board):
        assert '"valid" = true' in query or 'FROM "runs"' in query
    for query in queries(board) + [variable["query"] for variable in board["templating"]["list"]]:
        bare = re.sub(r"=~ /\^[^/]*\$/", lambda m: escaped_only(m[0], declared), query)
        assert not re.search(r"\$(?!timeFilter|__interval|/)", bare), query


def escaped_only(pattern, declared):
    return re.sub(rf"\$\{{({'|'.join(declared)}):regex\}}", "", pattern)


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_panels_fill_their_rows_without_overlap(board):
    cells = [
        (x, y)
        for box in (panel["gridPos"] for panel in board["panels"])
        for x in range(box["x"], box["x"] + box["w"])
        for y in range(box["y"], box["y"] + box["h"])
    ]
    assert len(cells) == len(set(cells)) == 24 * (max(y for _, y in cells) + 1)


@pytest.mark.parametrize(
    ("title", "series", "name"),
    [
        ("Composition", "so4", "sulfate"),
        ("Composition", "org", "organics"),
        ("Organic aerosol by source", "LO_OOA", "LO-OOA"),
        ("Particle mass", "pm25 pm", "pm25"),
    ],
)
def test_a_series_has_the_colour_of_the_reports(title, series, name):
    (panel,) = (panel for panel in BOARDS["overview"]["panels"] if panel["title"] == title)
    series = legend(panel, series)
    shades = [
        override["properties"][0]["value"]["fixedColor"]
        for override in panel["fieldConfig"]["overrides"]
        if re.match(override["matcher"]["options"][1:-2], series, re.IGNORECASE)
    ]
    assert shades == [colour(name)]


def test_everything_names_the_provisioned_data_source():
    (source,) = yaml.safe_load((ROOT / "provisioning/datasources/supersite.yaml").read_text())[
        "datasources"
    ]
    assert set(re.findall(r'"influxdb", "uid": "(\w+)"', json.dumps([BOARDS, GROUP]))) == {
        source["uid"]
    }
    assert source["secureJsonData"] == {"password": "$GRAFANA_INFLUX_PASSWORD"}


def test_no_rule_takes_silence_for_health():
    assert {RULES[kind]["noDataState"] for kind in ("processor", "silent")} == {"Alerting"}
    assert "OK" not in {
        rule[key] for rule in RULES.values() for key in ("noDataState", "execErrState")
    }


def test_rules_fire_for_a_dead_host_a_silent_feed_and_a_failing_model(influx, tmp_path):
    now, points = time.time_ns() // 1000, Points("live")
    lines = [
        points.of_gauge(station, (feed, variable, value), moment, False)
        for station, moment in (("up", now - 2 * MINUTE), ("down", now - HOUR))
        for feed, silent in (("acsm", 0), ("smps", 1))
        for variable, value in (("lag", 60), ("silent", silent))
    ] + [
        points.of_health(Health("up", subject, state, "", 0), now - age * HOUR, False)
        for subject, state, age in (
            ("carbon", "error", 900),
            ("water", "waiting", 1),
            ("oom", "error", 2),
            ("oom", "ok", 1),
        )
    ]
    config = InfluxConfig(influx.server.url, influx.name)
    InfluxWriter(config, tmp_path, pytest.fail).write("\n".join(lines).encode())
    assert judge(influx, "processor") == {("up",): False, ("down",): True}
    assert judge(influx, "silent") == {("acsm", "up"): False, ("smps", "up"): True}
    assert [tags for tags, fires in judge(influx, "model").items() if fires] == [("carbon", "up")]


def answer(database, board, title):
    (panel,) = (panel for panel in BOARDS[board]["panels"] if title in panel["title"])
    values = {"station": "s", "run": "live", "smps": "smps"}
    return database.query(fill(panel["targets"][0]["query"], values))


def test_water_out_of_range_is_left_out_and_the_size_map_is_logarithmic(influx, tmp_path):
    start = (time.time_ns() // 1000 // HOUR - np.arange(5, 2, -1)) * HOUR
    water = {"alwc": [5, 1999, 7], "out_of_range": [0, 1, 0]}
    for key, values in (
        (("water", "s", ""), water),
        (("aligned", "s", "smps"), {"dndlogdp_20": [0, 999, 99999]}),
    ):
        send(influx, tmp_path, key, Results.of(Observations.of(start, start + HOUR, values), True))
    drawn = [row["mean"] for row in answer(influx, "chemistry", "Aerosol water")]
    assert [value for value in drawn if value is not None] == [5, 7]
    cells = [row["log10"] for row in answer(influx, "size", "dN/dlogDp")]
    assert [value for value in cells if value is not None] == pytest.approx([0, 3, 5])
