"""What ingest has to say of its connection. A thread stores it, so that ingest never waits."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from queue import Empty, Queue
from threading import Thread

from ....connectors.data.times import HOUR, MINUTE, Clock, wall_clock
from ....connectors.mqtt.messages import topic
from ....connectors.store import Store
from ....connectors.store.feeds import Feed
from ....connectors.store.notes import Event, Health
from ...config import Config
from ...engine.ledger import Ledger
from ...qc.feeds.findings import moment
from ...qc.feeds.gap_steps import Outage, watch_for_gap
from ...qc.feeds.silence import silence_limit
from ..outbox.sending import report_connection
from .problems import SESSION

log = logging.getLogger(__name__)

LOST, TAKEN, DROPPED = "session_lost", "session_taken", "messages_dropped"
_SESSION_KEY = "mqtt session"
_TAKEOVERS, _TAKEOVER_WINDOW = 3, 10 * MINUTE
_QUEUE = "mqtt queue"
_WARNING_LASTS = {SESSION: {LOST: HOUR, TAKEN: _TAKEOVER_WINDOW}, _QUEUE: {DROPPED: HOUR}}


class BrokerLink:
    """`name` is the client id."""

    def __init__(self, config: Config, store: Store, name: str, clock: Clock = wall_clock) -> None:
        self._config, self._store, self._name, self._clock = config, store, name, clock
        self._session = f"{name} at {config.mqtt.host}:{config.mqtt.port}"
        self._had_session = store.get(_SESSION_KEY) == self._session
        self._ledger = Ledger(config, Store(store.path), clock)
        self._writes: Queue[Callable[[], None] | None] = Queue()
        self._fault: str | None = None
        self._failures, self._is_connected = 0, False
        self._cut_off: int | None = None
        self._quick_returns: list[int] = []
        self._unheard: dict[str, tuple[Feed, Outage]] = {}

    @contextmanager
    def kept(self) -> Iterator[None]:
        writer = Thread(target=self._keep_writing, daemon=True)
        writer.start()
        try:
            yield
        finally:
            self._writes.put(None)
            writer.join(3.0)

    def accepted(self, session_present: bool) -> None:
        now, feeds = self._clock(), self._store.feeds.all()
        # At a start, the last sign of the earlier connection is its last message.
        since = self._cut_off or max((feed.received for feed in feeds), default=now)
        if self._had_session:
            self._unheard = {
                topic(feed.station, feed.instrument): (feed, Outage(feed.last, now))
                for feed in feeds
                if since - feed.received <= silence_limit(self._config, feed)
            } | {name: (f, o._replace(reconnected=now)) for name, (f, o) in self._unheard.items()}
            if not session_present:
                self._writes.put(partial(self._warn, LOST, min(since, now), now))
        else:
            self._writes.put(partial(self._ledger.store.put, _SESSION_KEY, self._session))
        # A broker that is up, and yet keeps dropping us, has given the session to someone else.
        returns = [*self._quick_returns, now] if self._cut_off and self._failures == 1 else []
        self._quick_returns = [t for t in returns[-_TAKEOVERS:] if now - t < _TAKEOVER_WINDOW]
        if len(self._quick_returns) >= _TAKEOVERS:
            self._writes.put(partial(self._warn, TAKEN, self._quick_returns[0], now))
        self._had_session, self._failures = True, 0

    def subscribed(self) -> None:
        self._fault, self._is_connected = None, True
        self._writes.put(partial(report_connection, self._ledger.store, "mqtt", None))

    def failed(self, fault: str) -> None:
        if self._is_connected:
            self._is_connected, self._cut_off = False, self._clock()
        self._failures += 1
        if fault != self._fault:
            self._fault = fault
            self._writes.put(partial(report_connection, self._ledger.store, "mqtt", fault))

    def heard(self, topics: Iterable[str]) -> None:
        """Only feeds that come through the broker are watched for gaps."""
        for name in self._unheard.keys() & topics if self._unheard else ():
            self._writes.put(partial(watch_for_gap, self._ledger.store, *self._unheard.pop(name)))

    def dropped(self, count: int) -> None:
        """The broker's count of what it had no room for, over all its clients, since it started."""
        self._writes.put(partial(self._follow_drops, count, self._clock()))

    def _follow_drops(self, count: int, now: int) -> None:
        store, key = self._ledger.store, f"mqtt dropped/{self._session}"
        # What it dropped before we first looked was not ours.
        before = store.get(key, count)
        store.put(key, count)
        if count not in (0, before):
            text = (
                f"the broker has dropped messages from a full queue, {count} since it started. "
                "They may be another client's. Send again what the feeds lack, and raise the "
                "broker's `max_queued_messages`"
            )
            earlier = store.notes.events("", DROPPED, now - HOUR)
            self._report(DROPPED, _QUEUE, earlier[0].start if earlier else now, now, text)

    def _keep_writing(self) -> None:
        while True:
            try:
                write = self._writes.get(timeout=10.0)
            except Empty:
                write = self._end_warning
            if write is None:
                return
            while not self._succeeds(write):
                time.sleep(1.0)

    def _succeeds(self, write: Callable[[], None]) -> bool:
        try:
            with self._ledger.store.transaction():
                write()
        except sqlite3.Error:
            return False  # The service's watch tells what ails the store.
        return True

    def _warn(self, kind: str, start: int, end: int) -> None:
        earlier = self._ledger.store.notes.events("", kind, start - MINUTE)
        start = min([start, *(event.start for event in earlier)])
        text = {
            LOST: f"the broker lost the session of {self._name}, and with it all that was "
            f"published from {moment(start)} to {moment(end)}. Send that again, and check that "
            "the broker has `persistence true`",
            TAKEN: f"the broker keeps dropping {self._name} since {moment(start)}. Most likely a "
            "copy of this data folder runs elsewhere and takes part of the messages: stop it",
        }[kind]
        self._report(kind, SESSION, start, end, text)

    def _report(self, kind: str, subject: str, start: int, end: int, text: str) -> None:
        notes, points = self._ledger.store.notes, self._ledger.points
        if not notes.events("", kind, start):
            log.warning("%s", text)
        event = Event("", kind, "mqtt", start, end, False, text)
        notes.put_event(event)
        if points:
            self._ledger.send([points.of_event(event, True, False)])
        notes.put_health(Health("", subject, "warning", text, end))

    def _end_warning(self) -> None:
        notes, now = self._ledger.store.notes, self._clock()
        for subject, kinds in _WARNING_LASTS.items():
            if not any(notes.events("", kind, now - lasts) for kind, lasts in kinds.items()):
                notes.drop_health("", subject)
