"""The live run: journal entries and the clock in, queued tasks out."""

from collections.abc import Iterable

from ..connectors.data.times import HOUR, SECOND, Clock, wall_clock, whole_bins
from ..connectors.store import Store
from ..connectors.store.archive import save_soon
from ..connectors.store.feeds import closed_until
from ..connectors.store.integrity.identity import open_journal
from ..connectors.store.journal import Entry
from ..connectors.store.queues import QueuedTask
from .alerts.departures import ask_departed_stations
from .config import Config
from .engine.config_changes import settle_config
from .engine.ledger import Ledger
from .engine.lost_feeds import start_afresh
from .engine.step import Step
from .intake.config_history import record_config
from .intake.held_report import report_held
from .intake.interrupted import take_back_interrupted
from .intake.misdating import ClockWatch
from .intake.recording import Message, Recorder, closure_changes, journalled, move_closure, retried
from .service.starting import take_up_outputs

TICK = 30 * SECOND
_BYTES_A_BATCH = 6 * 2**20


class Processor:
    """The parts that the bytewax dataflow drives. Each call commits whole or not at all."""

    def __init__(self, config: Config, clock: Clock = wall_clock) -> None:
        self.config, self.clock = config, clock
        self.store = Store(config.data_path, create=True)
        self.journal = open_journal(self.store)
        self.ledger = Ledger(config, self.store, clock)
        self._ticked: int | None = None

    def start(self) -> None:
        """Take up what a new config or a new release changes."""
        with self.store.transaction():
            record_config(self.config, self.store, self.clock())
            self.store.tasks.retry_failures()
            settle_config(self.ledger)
            take_up_outputs(self.ledger)
            for rows in self.store.quarantine.take_retries():
                self._take(retried(rows), self.store.cursor + 1)
                save_soon(self.store)
        self.tick()

    def warm_up(self) -> None:
        """Redo the latest hour of one feed of each name, which loads the models that are in use."""
        feeds = {feed.instrument: feed for feed in self.store.feeds.all()}
        with self.store.transaction():
            for feed in feeds.values():
                hour = whole_bins(feed.last - 1, feed.last, HOUR)
                self.ledger.announce(closure_changes(feed, *hour))

    def record(self, entries: list[Entry]) -> list[QueuedTask]:
        """Take in journal entries. Those taken before are passed over, so replay is harmless."""
        with self.store.queueing() as queued:
            cursor = self.store.cursor
            if entries and entries[0][0] <= cursor:
                entries = [entry for entry in entries if entry[0] > cursor]
            if entries:
                self._take(journalled(entries), entries[0][0])
                self.store.put("cursor", entries[-1][0])
        return queued

    def due_tasks(self) -> list[QueuedTask]:
        """All that is queued, after the clock has had its say."""
        if self._ticked is None or abs(self.clock() - self._ticked) >= TICK:
            self.tick()
        return self.store.tasks.due(self.clock())

    def tick(self) -> None:
        """Close spans, and ask the steps that follow the clock."""
        self._ticked = now = self.clock()
        take_back_interrupted(self.store, self.journal)
        with self.store.transaction():
            self._close_spans(now)
            ask_departed_stations(self.ledger)
            for step in self.ledger.steps:
                if type(step).tick is not Step.tick:
                    for owner in self.ledger.owners(step):
                        self.ledger.ask(step, owner, None)

    def catch_up(self) -> list[QueuedTask]:
        """Record the whole journal. Returns the tasks that are then due."""
        while entries := self.journal.read(self.store.cursor, size=_BYTES_A_BATCH):
            self.record(entries)
        return self.due_tasks()

    def close(self) -> None:
        self.store.close()
        self.journal.close()

    def _take(self, batch: Iterable[Message], first_entry: int) -> None:
        ledger = self.ledger
        recorder = Recorder(self.config, self.store, self.clock(), first_entry)
        recorder.take(batch)
        came = {r.feed.station for r in recorder.revised if r.feed.samples and not r.existed}
        went = {r.feed.station for r in recorder.revised if r.existed and not r.feed.samples}
        for station in sorted(went):
            start_afresh(ledger, station)
        if stations := sorted(filter(self.store.feeds.of, came | went)):
            settle_config(ledger, stations)
        ledger.announce(
            change
            for change in recorder.changes
            if change.owner not in went or self.store.feeds.get(change.owner, change.instrument)
        )
        for event, holds in recorder.events:
            ctx = ledger.context(event.owner)
            ctx.put_events([event] if holds else [], replacing=[event])
            ledger.apply(ctx)
        for revised in recorder.revised:
            if revised.held_changed or revised.feed.station in went:
                ctx = ledger.context(revised.feed.station)
                groups = self.store.samples.held_groups(revised.feed)
                step_back = ClockWatch.step_back(self.store, revised.feed.name)
                report_held(ctx, revised.feed.instrument, groups, step_back)
                ledger.apply(ctx)

    def _close_spans(self, now: int) -> None:
        # Rows that lack a feed altogether close by the clock alone.
        after = closed_until(0, now)
        before = self.store.get("closed", after)
        self.store.put("closed", after)
        for feed in self.store.feeds.all(remote_too=True):
            if changes := move_closure(feed, now):
                self.store.feeds.save(feed)
            self.ledger.announce({*changes, *closure_changes(feed, before, after)})
