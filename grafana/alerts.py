"""Grafana's alert rules. They also notice what the processor cannot report: its own death."""

from typing import Literal, NamedTuple

from grafana_foundation_sdk.builders import expr
from grafana_foundation_sdk.builders.alerting import Query, Rule
from grafana_foundation_sdk.models.alerting import RelativeTimeRange

from ..stream.service.outbox.points import HEALTH_LEVELS
from .queries import LIVE, SOURCE, Influx, Rows

_GROUP, _FOLDER = "supersite", "Supersite"
_HEALTH = Rows("health", (LIVE,))
_LAST, _LEVEL = 'last("value")', 'last("level")'


class Watch(NamedTuple):
    uid: str
    title: str
    summary: str
    query: str
    fires: str
    """A condition on `$B`, the query's last value."""
    seconds: int = 600
    """What `$timeFilter` spans."""
    pending: str = "5m"
    without_data: Literal["Alerting", "KeepLast"] = "Alerting"
    """`KeepLast` is for what a healthy site may never have written."""


_WATCHES = (
    Watch(
        "processor",
        "Processor stopped",
        "No health reaches InfluxDB. Check `supersite status` on the station's host.",
        # Zeros keep a station of a dead host in the result while other hosts still write.
        # Two steps count, since the last may only just have begun.
        _HEALTH.of("lag").select(
            'moving_average(count("value"), 2)', 'time(5m), "station" fill(0)'
        ),
        "$B == 0",
        seconds=86400,
    ),
    Watch(
        "silent",
        "Feed silent",
        "Feed {{ $labels.instrument }} of {{ $labels.station }} has stopped reporting.",
        _HEALTH.of("silent").select(_LAST, '"station", "instrument"'),
        "$B > 0",
    ),
    Watch(
        "model",
        "Model failing",
        "{{ $labels.instrument }} cannot run. `supersite status` says why.",
        _HEALTH.of("ok").select(_LEVEL, '"station", "city", "instrument"', timed=False),
        f"$B >= {HEALTH_LEVELS['error']}",
    ),
    Watch(
        "event",
        "Drift or unexplained source",
        "{{ $labels.station }}: {{ $labels.variable }}. The health dashboard describes it.",
        Rows("events", (LIVE,))
        .of("drift", "unexplained_source")
        .select(_LAST, '"station", "variable", "instrument"', timed=False),
        "$B > 0",
        without_data="KeepLast",
    ),
    Watch(
        "stations",
        "Too few stations",
        "Too few stations report PM2.5 in {{ $labels.city }} to detect an episode.",
        _HEALTH.of("ok").where("\"instrument\" = 'episodes'").select(_LEVEL, '"city"', timed=False),
        f"$B >= {HEALTH_LEVELS['warning']}",
        without_data="KeepLast",
    ),
    Watch(
        "episode",
        "PM2.5 episode",
        "An episode is open in {{ $labels.city }}.",
        Rows("episodes", (LIVE,)).of("open").select(_LAST, '"city"', timed=False),
        "$B > 0",
        pending="0s",
        without_data="KeepLast",
    ),
)


def rule_file() -> dict[str, object]:
    """File provisioning names a group and its folder otherwise than the API that the SDK models."""
    group = {"orgId": 1, "name": _GROUP, "folder": _FOLDER, "interval": "1m"}
    return {"apiVersion": 1, "groups": [group | {"rules": [_rule(watch) for watch in _WATCHES]}]}


def _rule(watch: Watch) -> dict[str, object]:
    steps = {
        "A": (str(SOURCE.uid), Influx(watch.query)),
        "B": ("__expr__", expr.TypeReduce().ref_id("B").expression("A").reducer("last")),
        "C": ("__expr__", expr.TypeMath().ref_id("C").expression(watch.fires)),
    }
    rule = (
        Rule(watch.title)
        .uid(f"{_GROUP}-{watch.uid}")
        .condition("C")
        .for_val(watch.pending)
        .no_data_state(watch.without_data)
        .exec_err_state("Alerting")
        .annotations({"summary": watch.summary})
        .labels({"kind": watch.uid})
    )
    for name, (source, step) in steps.items():
        span = RelativeTimeRange(watch.seconds, 0)
        rule.with_query(Query(name).datasource_uid(source).model(step).relative_time_range(span))
    of_the_group = ("folderUID", "orgID", "ruleGroup")
    return {key: value for key, value in rule.build().to_json().items() if key not in of_the_group}
