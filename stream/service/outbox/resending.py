"""Brings InfluxDB in line with the store, a piece at a time.

Every point of the store is written as it is now, and every valid point that InfluxDB has beyond
those is retracted. Only the points of this data folder's own stations and cities are touched.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field

from ....connectors.data.times import DAY, Span, wall_clock
from ....connectors.influx.client import InfluxWriter, Row, UnreadableError, quoted
from ....connectors.influx.line_protocol import Tags, corrections
from ....connectors.influx.resend_requests import Resend
from ....connectors.store import Store
from ....connectors.store.notes import Health
from ....connectors.store.runs.view import LIVE, RunView, current_runs, read_record, run_names
from ....connectors.store.series import Key
from ...config import Config
from .points import BLOCK, Points, choice_line, is_city, payloads, pieces

_LAST_TIME = 100_000 * DAY
"""InfluxDB counts nanoseconds in 64 bits."""
_VALID = '"valid" = true'


@dataclass
class Outcome:
    written: int = 0
    retracted: int = 0
    strangers: set[str] = field(default_factory=set)
    """Stations and cities in InfluxDB that are not ours to retract."""
    faults: list[str] = field(default_factory=list)
    """Why InfluxDB may still differ from the store, and what to do."""


class Resender:
    """Its iterators pause after each piece, so that live points can go out between."""

    def __init__(
        self, config: Config, store: Store, influx: InfluxWriter, request: Resend, owners: set[str]
    ) -> None:
        self._config, self._store, self._influx = config, store, influx
        self._request, self._owners = request, owners
        self._span = max(request.start, -_LAST_TIME), min(request.end, _LAST_TIME)
        self._searches = request.retract
        self.outcome = Outcome()

    def steps(self) -> Iterator[None]:
        data_path, runs = self._config.data_path, [self._request.run]
        if self._request.run is None:
            tagged = (row["value"] for row in self._query('SHOW TAG VALUES WITH KEY = "run"'))
            runs = [LIVE, *run_names(data_path), *tagged]
        for run in dict.fromkeys(filter(None, runs)):
            try:
                yield from self._while_unchanged(run)
            except (ValueError, sqlite3.DatabaseError) as error:
                if run == LIVE or isinstance(error, sqlite3.OperationalError):
                    raise
                self.outcome.faults.append(
                    f"run {run!r} cannot be read: {error}; mend or delete it"
                )

    def _while_unchanged(self, run: str) -> Iterator[None]:
        """A re-fit is sent when it finishes, and retracted when it is deleted."""
        data_path = self._config.data_path
        existed = run in run_names(data_path)
        if not existed or read_record(data_path, run).finished:
            for _ in self._of_run(run, existed or run == LIVE):
                yield
                if existed != (run in run_names(data_path)):
                    return

    def _of_run(self, run: str, exists: bool) -> Iterator[None]:
        points, wanted = Points(run), self._request.table
        for table in points.tables if wanted is None else points.tables.keys() & {wanted}:
            occupied = self._occupied(points, table, run)
            with ExitStack() as stack:
                view = stack.enter_context(RunView(self._store.path, run)) if exists else None
                for key in sorted({*occupied, *(view.keys(table) if view else ())}):
                    if self._request.owner in (None, key[1]) and self._hosts(points, key):
                        yield from self._of_series(points, view, key, occupied[key])
        if wanted in (None, "events"):
            self._events(points, run, exists)
        if run == LIVE and wanted in (None, "health", "runs"):
            self._present(points)
        yield

    def _of_series(
        self, points: Points, view: RunView | None, key: Key, occupied: set[int]
    ) -> Iterator[None]:
        tags = points.tags_of(key)
        for span in pieces(view, key, self._span, occupied):
            found: list[Row] = []
            if span[0] // BLOCK * BLOCK in occupied:
                where = " AND ".join([_VALID, *map(_equal, tags), _during(span)])
                found = self._query(
                    f'SELECT "valid", "error" FROM "{key[0]}" WHERE {where} GROUP BY *'
                )
            lines = points.of_rows(key, view.read(*key, *span)) if view else []
            self._send(key[0], lines, found)
            yield

    def _occupied(self, points: Points, table: str, run: str) -> dict[Key, set[int]]:
        """The starts of the blocks of time in which InfluxDB has valid points of ours."""
        blocks: dict[Key, set[int]] = defaultdict(set)
        query = (
            f'SELECT count("valid") FROM "{table}" WHERE {_VALID} AND {_equal(("run", run))} '
            f"AND {_during(self._span)} "
            f'GROUP BY time({BLOCK}u), "{points.owner_tag(table)}", "instrument" fill(none)'
        )
        for row in self._ours(self._query(query)):
            blocks[table, _owner(row), row.tags["instrument"]].add(row["time"])
        return blocks

    def _events(self, points: Points, run: str, exists: bool) -> None:
        where = f"{_VALID} AND {_equal(('run', run))}"
        found = self._ours(self._query(f'SELECT "valid" FROM "events" WHERE {where} GROUP BY *'))
        lines: list[str] = []
        if exists:
            with RunView(self._store.path, run) as view:
                lines = points.of_events(self._config, view)
        self._send("events", lines, found)

    def _present(self, points: Points) -> None:
        """Health and the choice of runs, which are otherwise written only when they change."""
        now, stored = wall_clock(), [row for row in self._store.notes.health() if row.owner]
        lines = []
        try:
            lines.append(choice_line(current_runs(self._store), now))
        except ValueError as error:
            self.outcome.faults.append(str(error))
        for row in stored:
            of_city = is_city(self._config, self._store, row.owner, row.subject)
            lines += [points.of_health(row, time, of_city) for time in (row.since, now)]
        where = f"{_equal(('run', LIVE))} AND {_equal(('variable', 'ok'))}"
        known = {row[:2] for row in stored}
        for row in self._query(f'SELECT last("level") FROM "health" WHERE {where} GROUP BY *'):
            well = Health(_owner(row), row.tags.get("instrument", ""), "ok", "", now)
            if row["last"] and well[:2] not in known and well.owner in self._owners:
                lines.append(points.of_health(well, now, bool(row.tags.get("city"))))
        self._write(lines)

    def _send(self, measurement: str, lines: list[str], found: Iterable[Row]) -> None:
        held = ((_tags(row), row["time"], bool(row.fields.get("error"))) for row in found)
        retractions, errors = corrections(measurement, lines, held)
        self._write([*lines, *errors, *retractions])
        self.outcome.written += len(lines)
        self.outcome.retracted += len(retractions)

    def _write(self, lines: list[str]) -> None:
        for payload in payloads(lines):
            self._influx.write(payload)

    def _query(self, text: str) -> list[Row]:
        if self._searches:
            try:
                return self._influx.query(text)
            except UnreadableError as error:
                self._searches = False
                self.outcome.faults.append(str(error))
        return []

    def _ours(self, rows: list[Row]) -> list[Row]:
        self.outcome.strangers |= {_owner(row) for row in rows} - self._owners - {""}
        return [row for row in rows if _owner(row) in self._owners]

    def _hosts(self, points: Points, key: Key) -> bool:
        """A city's host has copies of other hosts' hourly means, which are theirs to send."""
        return points.owner_tag(key[0]) == "city" or self._config.hosts_station(key[1])


def _owner(row: Row) -> str:
    return row.tags.get("station") or row.tags.get("city", "")


def _tags(row: Row) -> Tags:
    return tuple(row.tags.items())


def _equal(tag: tuple[str, str]) -> str:
    return f'"{tag[0]}" = {quoted(tag[1])}'


def _during(span: Span) -> str:
    return f"time >= {span[0] * 1000} AND time < {span[1] * 1000}"
