"""Commits a task's results together with their outbox rows and the work they cause."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ...connectors.data.times import Clock, merge_spans, wall_clock
from ...connectors.store import Store
from ...connectors.store.notes import Health
from ...connectors.store.runs.view import LIVE
from ...connectors.store.series import Revision
from ..config import Config
from ..service.outbox.points import Points, payloads, sink_of
from .context import Context
from .registry import all_steps
from .step import Change, Step

log = logging.getLogger(__name__)
_ROWS_WORTH_BRIDGING = 24


class Ledger:
    """One run's results. A re-fit has a `store` of its own and reads samples from `source`."""

    def __init__(
        self,
        config: Config,
        store: Store,
        clock: Clock = wall_clock,
        run: str = LIVE,
        source: Store | None = None,
    ) -> None:
        self.config, self.store, self.clock, self.run = config, store, clock, run
        self.source = source or store
        self.steps = [step for step in all_steps() if run == LIVE or step.in_refits]
        self.cities = [name for name in config.cities if config.hosts_city(name)]
        # A re-fit is sent whole once it is finished.
        self.points = Points(run) if config.influx and run == LIVE else None

    def context(self, owner: str) -> Context:
        return Context(self.config, owner, self.clock(), self.run, self.source, self.store)

    def owners(self, step: Step) -> list[str]:
        return self.cities if step.for_cities else self.source.feeds.stations()

    def announce(self, changes: Iterable[Change]) -> None:
        """Queue the tasks that changes cause. Call it in the transaction that made them."""
        for change in changes:
            for step in self._readers.get(change.table, ()):
                for owner in self._hearers(step, change):
                    self.ask(step, owner, change)

    def ask(self, step: Step, owner: str, change: Change | None) -> None:
        """Queue what a step makes of a change, or with None, of the clock."""
        ctx = self.context(owner)
        try:
            tasks = list(step.tick(ctx) if change is None else step.touched(ctx, change))
        except sqlite3.OperationalError:
            raise  # SQLite may have rolled back, so nothing more may be written.
        except Exception as error:
            # The change is lost to this step, so the next start recomputes all of it.
            self.store.put(settings_key(step, owner), None)
            if self.report_fault(step, owner, error):
                log_fault(step, owner, error)
            return
        for task in tasks:
            if task.start < task.end:
                self.store.tasks.add(step.name, owner, task.part, task.start, task.end)

    def report_fault(self, step: Step, owner: str, error: Exception | None) -> bool:
        """Show in `health` why a step cannot run, or with None that it can again."""
        health, notes = Health(owner, fault_subject(step), "ok", "", self.clock()), self.store.notes
        if error is None:
            changed = notes.drop_health(owner, health.subject)
        else:
            health = health._replace(state="error", message=describe(error))
            changed = notes.put_health(health)
        if changed and self.points:
            self.send([self.points.of_health(health, health.since, step.for_cities)])
        return changed

    def commit(self, step: Step, ctx: Context) -> None:
        """Apply a task's writes, inside the caller's transaction."""
        lines: list[str] = []
        changes = [*self._write_rows(ctx, lines), *self._write_notes(ctx, lines, step.for_cities)]
        for sink, payload in ctx.output.payloads:
            self.store.outbox.add(sink, payload)
        self.send(lines)
        self.announce(change._replace(of_city=step.for_cities) for change in changes)

    def send(self, lines: list[str]) -> None:
        for payload in payloads(lines):
            self.store.outbox.add(sink_of(self.run), payload)

    def _write_rows(self, ctx: Context, lines: list[str]) -> Iterator[Change]:
        for table, part, span, rows in ctx.output.rows:
            key = (table, ctx.owner, part)
            revision = self.store.results.write(key, span, rows)
            if len(revision.new) or len(revision.old):
                if self.points:
                    lines += self.points.of_revision(key, revision)
                yield from (Change(*key, *changed) for changed in changed_spans(revision))

    def _write_notes(self, ctx: Context, lines: list[str], of_city: bool) -> Iterator[Change]:
        notes, owner, now, points = self.store.notes, ctx.owner, ctx.now, self.points
        for name, body, span in ctx.output.documents:
            if notes.put_document(owner, name, body):
                yield Change("documents", owner, name, *span)
        for subject, state, message in ctx.output.health:
            health = Health(owner, subject, state or "ok", message, now)
            if notes.put_health(health) if state else notes.drop_health(owner, subject):
                lines += [points.of_health(health, now, of_city)] if points else []
                yield Change("health", owner, subject, now, now + 1)
        for event, kept in ctx.output.events:
            if notes.put_event(event) if kept else notes.drop_event(event):
                lines += [points.of_event(event, kept, of_city)] if points else []
                yield Change(
                    "events", owner, event.kind, event.start, max(event.end, event.start + 1)
                )
        if points:
            lines += [points.of_gauge(owner, gauge, now, of_city) for gauge in ctx.output.gauges]

    def _hearers(self, step: Step, change: Change) -> list[str]:
        if step.for_cities and not change.of_city:
            return self._cities_of.get(change.owner, [])
        if step.for_cities != change.of_city:
            return []
        return [change.owner] if change.of_city or self.config.hosts_station(change.owner) else []

    @cached_property
    def _readers(self) -> dict[str, list[Step]]:
        tables = {table for step in self.steps for table in step.reads}
        return {table: [step for step in self.steps if table in step.reads] for table in tables}

    @cached_property
    def _cities_of(self) -> dict[str, list[str]]:
        cities: dict[str, list[str]] = {}
        for name in self.cities:
            for station in self.config.members(name):
                cities.setdefault(station, []).append(name)
        return cities


def settings_key(step: Step, owner: str) -> str:
    """Where the store keeps the digest of the settings that a step's results were made with."""
    return f"settings/{step.name}/{owner}"


def fault_subject(step: Step) -> str:
    return f"step {step.name}"


def changed_spans(revision: Revision) -> list[tuple[int, int]]:
    starts, ends = (
        np.concatenate([getattr(rows.data, edge) for rows in (revision.new, revision.old)])
        for edge in ("start", "end")
    )
    gap = _ROWS_WORTH_BRIDGING * int((ends - starts).min())
    return merge_spans(list(zip(starts.tolist(), ends.tolist(), strict=True)), gap)


def describe(error: Exception) -> str:
    """A user's mistake speaks for itself; a fault of ours is named by its type."""
    text = " ".join(str(error).split())[:500]
    return text if isinstance(error, ValueError | OSError) else f"{type(error).__name__}: {text}"


def log_fault(step: Step, owner: str, error: Exception) -> None:
    trace = None if isinstance(error, ValueError | OSError) else error
    log.error("%s: step %s failed: %s", owner, step.name, describe(error), exc_info=trace)
