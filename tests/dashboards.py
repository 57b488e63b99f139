"""The shipped Grafana JSON, and its queries filled in as Grafana would."""

import json
import re
from pathlib import Path

import pytest

import supersite.grafana
from supersite.connectors.data.endpoints import InfluxConfig
from supersite.connectors.data.results import Results
from supersite.connectors.influx.client import InfluxWriter
from supersite.connectors.store.series import Revision
from supersite.stream.service.outbox.points import Points

ROOT = Path(supersite.grafana.__file__).parent
BOARDS = {p.stem: json.loads(p.read_text("utf-8")) for p in sorted(ROOT.glob("dashboards/*.json"))}
(GROUP,) = json.loads((ROOT / "provisioning/alerting/supersite.json").read_text("utf-8"))["groups"]
RULES = {rule["labels"]["kind"]: rule for rule in GROUP["rules"]}


def fill(query, values, span="30d", interval="1h"):
    def escaped(match):
        value = values[match[1]]
        texts = [value] if isinstance(value, str) else value
        pattern = "|".join(re.sub(r"[\\^$*+?.()|\[\]{}/]", r"\\\g<0>", text) for text in texts)
        return pattern if len(texts) == 1 else f"({pattern})"

    query = query.replace("$timeFilter", f"time >= now() - {span} AND time <= now()")
    return re.sub(r"\$\{(\w+):regex\}", escaped, query.replace("$__interval", interval))


def send(database, folder, key, rows):
    lines = Points("live").of_revision(key, Revision(rows, Results.empty()))
    config = InfluxConfig(database.server.url, database.name)
    InfluxWriter(config, folder, pytest.fail).write("\n".join(lines).encode())


def legend(panel, series):
    """A series' name after the panel's renamings."""
    for step in panel.get("transformations", ()):
        if found := re.fullmatch(step["options"]["regex"], series):
            series = found.expand(step["options"]["renamePattern"].replace("$", "\\"))
    return series


def choose(database, board, **given):
    """Each variable's value: the one given, else its default, else the first on offer."""
    values = {}
    for variable in board["templating"]["list"]:
        offered = sorted(row["value"] for row in database.query(fill(variable["query"], values)))
        if pattern := variable.get("regex"):
            offered = [found[1] for text in offered if (found := re.search(pattern[1:-1], text))]
        assert offered, variable["query"]
        value = given.get(variable["name"], variable.get("current", {}).get("value", offered[0]))
        assert value in (*offered, "$__all"), variable["query"]
        values[variable["name"]] = offered if value == "$__all" else value
    return values


def panel_rows(database, board, values):
    """The rows of each panel's each query over the dashboard's own time range."""
    span = board["time"]["from"].removeprefix("now-")
    return {
        (panel["title"], target["refId"]): database.query(
            fill(target["query"], values, span, panel.get("interval", "1h"))
        )
        for panel in board["panels"]
        for target in panel["targets"]
    }


def judge(database, kind):
    """Whether a rule's condition holds, by each series' tags. Empty if there is no data."""
    query, _, condition = RULES[kind]["data"]
    text = fill(query["model"]["query"], {}, f"{query['relativeTimeRange']['from']}s")
    last = {}
    for row in database.query(text):
        *tags, _time, value = row.values()
        last[tuple(filter(None, tags))] = value
    expression = condition["model"]["expression"]
    return {tags: eval(expression.replace("$B", repr(value))) for tags, value in last.items()}
