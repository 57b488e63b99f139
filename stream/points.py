"""What a run's results, health and events look like in InfluxDB."""

from collections.abc import Iterator

import numpy as np

from ..connectors.line_protocol import Tags, point_line, revision_lines
from ..connectors.observations import Observations
from ..connectors.results import Results
from ..connectors.runs import LIVE
from ..connectors.store import Store
from ..connectors.store.notes import Event, Health
from ..connectors.store.series import Key, Revision
from ..connectors.times import DAY, MINUTE
from .steps import all_steps

SINK = "influx"
HEALTH_LEVELS = {
    "ok": 0, "retired": 0, "waiting": 1, "silent": 2, "invalid": 2, "warning": 3, "error": 4,
}  # fmt: skip
"""States as numbers, which is all that an alert rule can compare."""
_LINES_A_PAYLOAD = 5000


def sink_of(run: str) -> str:
    """Each run has its own queue, so that a re-fit does not hold up live points."""
    return SINK if run == LIVE else f"{SINK}/{run}"


def payloads(lines: list[str]) -> Iterator[bytes]:
    for first in range(0, len(lines), _LINES_A_PAYLOAD):
        yield "\n".join(lines[first : first + _LINES_A_PAYLOAD]).encode()


class Points:
    def __init__(self, run: str) -> None:
        self._run = run
        self._tables = {t.name: (t, step.for_cities) for step in all_steps() for t in step.tables}

    def of_revision(self, key: Key, revision: Revision) -> list[str]:
        name, owner, part = key
        table, of_city = self._tables[name]
        tags = self._tags(owner, part, of_city)
        if not table.episodic:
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

    def of_store(self, store: Store, *, retract: bool = False) -> Iterator[list[str]]:
        """All results of a store, a piece at a time."""
        keys = [key for key in store.results.keys(table=None) if key[0] in self._tables]
        cities = {owner for table, owner, _ in keys if self._tables[table][1]}
        for key in keys:
            start, end = store.results.extent(*key) or (0, 0)
            for first in range(start, end, 30 * DAY):
                rows = store.results.read(*key, first, first + 30 * DAY)
                none = Results.empty()
                yield self.of_revision(
                    key, Revision(none, rows) if retract else Revision(rows, none)
                )
        yield [
            self.of_event(event, not retract, event.owner in cities)
            for event in store.notes.events()
        ]
        if self._run == LIVE:
            yield self._of_present(store)

    def _of_present(self, store: Store) -> list[str]:
        """What is otherwise written only when it changes."""
        stations = set(store.feeds.stations())
        current = {"text": store.get("current run", LIVE)}
        # At time 0, so that any later choice of a run comes after it.
        return [point_line("runs", (("variable", "current"),), current, 0)] + [
            self.of_health(health, health.since, health.owner not in stations)
            for health in store.notes.health()
            if health.owner
        ]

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
