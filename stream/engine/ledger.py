"""Commits a task's results together with their outbox rows and the work they cause."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from ...connectors.data.times import Clock, merge_spans, wall_clock
from ...connectors.store import Store
from ...connectors.store.notes import Health
from ...connectors.store.runs.view import LIVE
from ...connectors.store.series import Revision
from ..config import Config
from ..flow import product
from ..qc.recent_spectra import RecentSpectra
from ..service.outbox.points import Points, payloads, sink_of
from .context import Context, Output
from .graph import Graph
from .sources import EVENTS, HEALTH, Change
from .step import AnyStep
from .tasks import SpanTask, Task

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
        self._recent = RecentSpectra(self.source, config)
        self.graph: Graph = product().keeping(lambda step: run == LIVE or step.in_refits)
        self.steps = self.graph.steps
        self.cities = [name for name in config.cities if config.hosts_city(name)]
        self._cities_of: dict[str, list[str]] = defaultdict(list)
        for name in self.cities:
            for station in config.members(name):
                self._cities_of[station].append(name)
        # A re-fit is sent whole once it is finished.
        self.points = Points(run) if config.influx and run == LIVE else None

    def context(self, owner: str) -> Context:
        return Context(
            self.config, owner, self.clock(), self.run, self.source, self.store, self._recent
        )

    def owners(self, step: AnyStep) -> list[str]:
        return self.cities if step.for_cities else self.source.feeds.stations()

    def stations_of(self, step: AnyStep, owner: str) -> list[str]:
        """Those whose changes reach an owner's step."""
        if not step.for_cities:
            return [owner]
        return self.config.members(owner) if owner in self.config.cities else []

    @cached_property
    def live_ancestors(self) -> dict[AnyStep, list[str]]:
        """For each step, the names of those before it that do not run in the background."""
        ancestors = self.graph.ancestors
        return {s: [one.name for one in ancestors(s) if not one.background] for s in self.steps}

    def announce(self, changes: Iterable[Change]) -> None:
        """Queue the tasks that changes cause. Call it in the transaction that made them."""
        for change in changes:
            for step in self.graph.readers.get(change.source, ()):
                for owner in self._hearers(step, change):
                    self.ask(step, owner, change)

    def ask(self, step: AnyStep, owner: str, change: Change | None) -> None:
        """Queue what a step makes of a change, or with None, of the clock."""
        ctx = self.context(owner)
        try:
            tasks = list(step.tick(ctx) if change is None else step.touched(ctx, change))
        except sqlite3.OperationalError:
            raise  # SQLite may have rolled back, so nothing more may be written.
        except Exception as error:
            # The change is lost to this step, so the next start recomputes all of it.
            self.store.put(settings_key(step, owner), None)
            if self.report_fault(step, owner, describe(error)):
                log_fault(step, owner, error)
            return
        self.queue(step, owner, tasks)

    def queue(self, step: AnyStep, owner: str, tasks: Iterable[Task]) -> None:
        for task in tasks:
            if not isinstance(task, SpanTask) or task.start < task.end:
                self.store.tasks.add(step.name, owner, task.key, *task.span)

    def report_fault(self, step: AnyStep, owner: str, fault: str | None) -> bool:
        """Show in `health` why a step cannot run, or with None that it can again."""
        health, notes = Health(owner, fault_subject(step), "ok", "", self.clock()), self.store.notes
        if fault is None:
            changed = notes.drop_health(owner, health.subject)
        else:
            health = health._replace(state="error", message=fault)
            changed = notes.put_health(health)
        if changed and self.points:
            self.send([self.points.of_health(health, health.since, step.for_cities)])
        return changed

    def commit(self, owner: str, output: Output, now: int, step: AnyStep | None = None) -> None:
        """Apply a step's writes, or those of intake, inside the caller's transaction."""
        lines: list[str] = []
        of_city = bool(step and step.for_cities)
        changes = [
            *self._write_rows(owner, output, lines),
            *self._write_notes(owner, output, now, lines, of_city),
        ]
        for sink, payload in output.payloads:
            self.store.outbox.add(sink, payload)
        self.send(lines)
        followed = (change for change in changes if not step or change.source in step.writes)
        self.announce(dict.fromkeys(change._replace(of_city=of_city) for change in followed))

    def apply(self, ctx: Context, step: AnyStep | None = None) -> None:
        self.commit(ctx.owner, ctx.output, ctx.now, step)

    def send(self, lines: list[str]) -> None:
        for payload in payloads(lines):
            self.store.outbox.add(sink_of(self.run), payload)

    def _write_rows(self, owner: str, output: Output, lines: list[str]) -> Iterator[Change]:
        for table, part, span, rows in output.rows:
            key = (table.name, owner, part)
            revision = self.store.results.write(key, span, rows)
            if len(revision.new) or len(revision.old):
                if self.points:
                    lines += self.points.of_revision(key, revision)
                yield from (Change(table, owner, part, *own) for own in changed_spans(revision))

    def _write_notes(
        self, owner: str, output: Output, now: int, lines: list[str], of_city: bool
    ) -> Iterator[Change]:
        notes, points = self.store.notes, self.points
        for document, body, span in output.documents:
            if notes.put_document(owner, document.stored_name, body):
                yield Change(document.at(""), owner, "", *span)
        for subject, state, message in output.health:
            health = Health(owner, subject, state or "ok", message, now)
            if notes.put_health(health) if state else notes.drop_health(owner, subject):
                lines += [points.of_health(health, now, of_city)] if points else []
                yield Change(HEALTH, owner, "", now, now + 1)
        for event, kept in output.events:
            if notes.put_event(event) if kept else notes.drop_event(event):
                lines += [points.of_event(event, kept, of_city)] if points else []
                yield Change(EVENTS, owner, "", now, now + 1)
        if points:
            lines += [points.of_gauge(owner, gauge, now, of_city) for gauge in output.gauges]

    def _hearers(self, step: AnyStep, change: Change) -> list[str]:
        if step.for_cities and not change.of_city:
            return self._cities_of[change.owner]
        if step.for_cities != change.of_city:
            return []
        return [change.owner] if change.of_city or self.config.hosts_station(change.owner) else []


def settings_key(step: AnyStep, owner: str) -> str:
    """Where the store keeps the digest of the settings that a step's results were made with."""
    return f"settings/{step.name}/{owner}"


def fault_subject(step: AnyStep) -> str:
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


def log_fault(step: AnyStep, owner: str, error: Exception) -> None:
    trace = None if isinstance(error, ValueError | OSError) else error
    log.error("%s: step %s failed: %s", owner, step.name, describe(error), exc_info=trace)
