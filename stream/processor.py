"""The live run: journal entries and the clock in, queued tasks out."""

from ..connectors.journal import Entry, Journal
from ..connectors.store import Store
from ..connectors.store.feeds import closed_until
from ..connectors.times import HOUR, SECOND, Clock, wall_clock, whole_bins
from .config import Config
from .departures import ask_departed_stations
from .ledger import Ledger
from .recording import Recorder, closure_changes, move_closure
from .scheduling import Scheduler
from .settling import settle_config
from .step import Step
from .upkeep import take_up_outputs

TICK = 30 * SECOND


class Processor:
    """The parts that the bytewax dataflow drives. Each call commits whole or not at all."""

    def __init__(self, config: Config, clock: Clock = wall_clock, *, hurry: bool = False) -> None:
        self.config, self.clock = config, clock
        self.store = Store(config.data_path, create=True)
        self.journal = Journal(config.data_path)
        self.ledger = Ledger(config, self.store, clock)
        self.scheduler = Scheduler(self.ledger, hurry=hurry)
        self._ticked: int | None = None

    def start(self) -> None:
        """Take up what a new config or a new release changes."""
        with self.store.transaction():
            self.store.quarantine.retry()
            self.store.tasks.retry_failures()
            settle_config(self.ledger)
            take_up_outputs(self.ledger)
        self.tick()

    def warm_up(self) -> None:
        """Redo the latest hour of one feed of each name, which loads the models that are in use."""
        feeds = {feed.instrument: feed for feed in self.store.feeds.all()}
        with self.store.transaction():
            for feed in feeds.values():
                hour = whole_bins(feed.last - 1, feed.last, HOUR)
                self.ledger.announce(closure_changes(feed, *hour))

    def record(self, entries: list[Entry]) -> None:
        """Take in journal entries. Those taken before are passed over, so replay is harmless."""
        self._release_held(self.clock())
        with self.store.transaction():
            cursor = self.store.cursor
            if entries and entries[0][0] <= cursor:
                entries = [entry for entry in entries if entry[0] > cursor]
            if entries:
                self._take(entries, entries[0][0])
                self.store.put("cursor", entries[-1][0])

    def tick_due(self) -> bool:
        return self._ticked is None or abs(self.clock() - self._ticked) >= TICK

    def tick(self) -> None:
        """Release held samples, close spans, and ask the steps that follow the clock."""
        self._ticked = now = self.clock()
        self._release_held(now)
        with self.store.transaction():
            self._close_spans(now)
            ask_departed_stations(self.ledger)
            for step in self.ledger.steps:
                if type(step).tick is not Step.tick:
                    for owner in self.ledger.owners(step):
                        self.ledger.ask(step, owner, None)

    def catch_up(self) -> None:
        """Work off the journal and every task, in this thread."""
        while entries := self.journal.read(self.store.cursor):
            self.record(entries)
        if self.tick_due():
            self.tick()
        self.scheduler.run_all()

    def close(self) -> None:
        self.store.close()
        self.journal.close()

    def _release_held(self, now: int) -> None:
        while self.store.held.any_due(now):
            with self.store.transaction():
                self._take(self.store.held.take_due(now), self.store.cursor + 1)

    def _take(self, entries: list[Entry], first_entry: int) -> None:
        recorder = Recorder(self.config, self.store, self.clock(), first_entry)
        recorder.take(entries)
        if recorder.new_feeds:
            settle_config(self.ledger, sorted({feed.station for feed in recorder.new_feeds}))
        self.ledger.announce(recorder.changes)

    def _close_spans(self, now: int) -> None:
        # Rows that lack a feed altogether close by the clock alone.
        after = closed_until(0, now)
        before = self.store.get("closed", after)
        self.store.put("closed", after)
        for feed in self.store.feeds.all(remote_too=True):
            if changes := move_closure(feed, now):
                self.store.feeds.save(feed)
            self.ledger.announce({*changes, *closure_changes(feed, before, after)})
