"""What a run's results, health and events look like in InfluxDB."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ....connectors.data.times import BEGINNING, DAY, FOREVER, MINUTE, Span
from ....connectors.influx.line_protocol import Tags, point_line, revision_lines
from ....connectors.store import Store
from ....connectors.store.notes import Event, Health
from ....connectors.store.runs.view import LIVE, RunView, describe_choice
from ....connectors.store.series import Key, Revision
from ...alerts.city_steps import SUBJECT as CITY_HEALTH
from ...alerts.pager import CITY_ALERTS, EVENT
from ...config import Config
from ...flow import product

SINK = "influx"
HEALTH_LEVELS = {
    "ok": 0, "retired": 0, "waiting": 1, "silent": 2, "invalid": 2, "warning": 3, "error": 4,
}  # fmt: skip
"""States as numbers, which is all that an alert rule can compare."""
BLOCK = 30 * DAY
_LINES_A_PAYLOAD = 5000
_MANY_VARIABLES = 50


def sink_of(run: str) -> str:
    """Each run has its own queue, so that a re-fit does not hold up live points."""
    return SINK if run == LIVE else f"{SINK}/{run}"


def payloads(lines: list[str]) -> Iterator[bytes]:
    for first in range(0, len(lines), _LINES_A_PAYLOAD):
        yield "\n".join(lines[first : first + _LINES_A_PAYLOAD]).encode()


def pieces(
    view: RunView | None, key: Key, within: Span = (BEGINNING, FOREVER), blocks: Iterable[int] = ()
) -> Iterator[Span]:
    """Spans that cover a series and some further blocks of time, the newest first."""
    start, end = (view and view.extent(*key)) or (0, 0)
    start, end = max(start, within[0]), min(end, within[1])
    widest = len(view.store.results.latest(*key).data.variables) if view else 0
    length = BLOCK if 0 < widest <= _MANY_VARIABLES else BLOCK // 10
    for block in sorted({*range(start // BLOCK * BLOCK, end, BLOCK), *blocks}, reverse=True):
        for first in reversed(range(block, block + BLOCK, length)):
            if (low := max(first, within[0])) < (high := min(first + length, within[1])):
                yield low, high


def choice_line(choices: Mapping[str, str], now: int) -> str:
    return point_line("runs", (("variable", "current"),), {"text": describe_choice(choices)}, now)


def is_city(config: Config, store: Store, owner: str, topic: str) -> bool:
    """Whether an event or a health row is a city's. A station may have the same name."""
    if owner not in config.cities and store.notes.document(owner, CITY_ALERTS.name) is None:
        return False
    return topic in (EVENT, CITY_HEALTH) or not store.feeds.of(owner)


class Points:
    def __init__(self, run: str) -> None:
        self._run = run
        self.tables = {
            t.name: (t, step.for_cities) for step in product().steps for t in step.tables
        }

    def of_revision(self, key: Key, revision: Revision) -> list[str]:
        name, tags = key[0], self.tags_of(key)
        if not self.tables[name][0].episodic:
            return revision_lines(name, tags, revision)
        with_ends = Revision(_with_end(revision.new), _with_end(revision.old))
        return revision_lines(name, tags, with_ends) + _label_lines(name, tags, revision)

    def of_health(self, health: Health, now: int, of_city: bool) -> str:
        tags = (*self._tags(health.owner, health.subject, of_city), ("variable", "ok"))
        fields = {"value": float(health.state == "ok"), "status": health.state}
        fields |= {"level": float(HEALTH_LEVELS[health.state]), "text": health.message}
        return point_line("health", tags, fields | {"valid": True}, _minute(now))

    def of_gauge(self, owner: str, gauge: tuple[str, str, float], now: int, of_city: bool) -> str:
        subject, variable, value = gauge
        tags = (*self._tags(owner, subject, of_city), ("variable", variable))
        return point_line("health", tags, {"value": float(value), "valid": True}, _minute(now))

    def of_event(self, event: Event, kept: bool, of_city: bool) -> str:
        tags = (*self._tags(event.owner, event.subject, of_city), ("variable", event.kind))
        fields = {"value": float(event.active), "end": event.end / 1000, "text": event.message}
        return point_line("events", tags, fields | {"valid": kept}, event.start)

    def of_rows(self, key: Key, rows: Results) -> list[str]:
        return self.of_revision(key, Revision(rows, Results.empty()))

    def of_events(self, config: Config, view: RunView, kept: bool = True) -> list[str]:
        """Those of stations and cities. The service's own stay in the store."""
        return [
            self.of_event(event, kept, is_city(config, view.live, event.owner, event.kind))
            for event in view.store.notes.events()
            if event.owner
        ]

    def retractions(self, config: Config, view: RunView) -> Iterator[list[str]]:
        """Of all that a run holds, a piece at a time."""
        for key in view.keys(None):
            for span in pieces(view, key) if key[0] in self.tables else ():
                rows = view.store.results.read(*key, *span)
                yield self.of_revision(key, Revision(Results.empty(), rows))
        yield self.of_events(config, view, kept=False)

    def owner_tag(self, table: str) -> str:
        return "city" if self.tables[table][1] else "station"

    def tags_of(self, key: Key) -> Tags:
        return self._tags(key[1], key[2], self.tables[key[0]][1])

    def _tags(self, owner: str, part: str, of_city: bool) -> Tags:
        return ("city" if of_city else "station", owner), ("instrument", part), ("run", self._run)


def _minute(now: int) -> int:
    return now // MINUTE * MINUTE


def _with_end(rows: Results) -> Results:
    data = rows.data
    values = {name: data.value(name) for name in data.variables} | {"end": data.end / 1000}
    errors = {name: data.error(name) for name in data.variables}
    return Results.of(Observations.of(data.start, data.end, values, errors), rows.final)


def _label_lines(measurement: str, tags: Tags, revision: Revision) -> list[str]:
    fields: dict[tuple[str, int], dict[str, str | bool]] = {}
    for rows, valid in ((revision.old, False), (revision.new, True)):
        for name, texts in rows.labels.items():
            for row in np.flatnonzero(texts != ""):
                fields[name, rows.data.start[row]] = {"text": str(texts[row]), "valid": valid}
    return [
        point_line(measurement, (*tags, ("variable", name)), own, start)
        for (name, start), own in fields.items()
    ]
