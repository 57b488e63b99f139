"""Publishes the outbox of one other host, and keeps each payload until that host has it.

Payloads go out at once, so that the broker queues them for a host that is away. While no receipt
comes, only pings follow. A ping's receipt shows that what is unconfirmed before it was lost.
"""

import logging
import time
import uuid
from contextlib import suppress
from threading import Event
from typing import Any

import msgspec
from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo

from ....connectors.data.times import SECOND, format_time, wall_clock
from ....connectors.mqtt import receipts
from ....connectors.mqtt.client import make_client
from ....connectors.store import Store
from ....connectors.store.notes import Health, State
from ...config import Config
from .envelopes import SINK_PREFIX, Envelope, Place, topic

log = logging.getLogger(__name__)

AWAY_AFTER = 20 * SECOND
_FIRST_PING_SECONDS, _IDLE_PING_SECONDS, _LONGEST_PING_SECONDS = 2.0, 30.0, 900.0
_POLL_SECONDS, _KEEPALIVE_SECONDS = 0.05, 15
_BATCH = 500


def peers(config: Config) -> list[str]:
    """The hosts that this one can exchange hours with."""
    cluster = config.cluster
    if not cluster or not config.mqtt.enabled:
        return []
    pairs = (
        {name, cluster.host_of_city(city) or name}
        for name, host in cluster.hosts.items()
        for city, settings in config.cities.items()
        if set(settings.stations) & set(host.stations)
    )
    return sorted({one for pair in pairs if cluster.this in pair for one in pair} - {cluster.this})


def start_relay(config: Config, store: Store) -> None:
    """Each run publishes anew what is unconfirmed. A host that needs nothing more gets nothing."""
    hosts = peers(config)
    for host in hosts:
        store.put(_published_key(host), None)
    if config.cluster and not config.mqtt.enabled:
        log.warning("[mqtt] is not enabled, so no hours pass between this host and the others")
        return
    for sink in store.outbox.sinks():
        if sink.startswith(SINK_PREFIX) and sink.removeprefix(SINK_PREFIX) not in hosts:
            store.outbox.remove(sink, store.outbox.last(sink))


def unpublished(config: Config, store: Store) -> set[str]:
    """The sinks of hosts that have something which the broker has yet to take."""
    return {
        SINK_PREFIX + host
        for host in peers(config)
        if store.get(_published_key(host), -1) < store.outbox.last(SINK_PREFIX + host)
    }


def _published_key(host: str) -> str:
    return f"relay published/{host}"


class Sender:
    def __init__(self, config: Config, host: str) -> None:
        assert config.cluster
        self._config, self._host, self._sink = config, host, SINK_PREFIX + host
        self._topic = topic(host, config.cluster.this)
        self._reverse_topic = topic(config.cluster.this, host)
        self._store, self._key = Store(config.data_path), f"relay confirmed/{host}"
        self._confirmed = msgspec.json.decode(self._store.get(self._key, "[]"), type=Place)
        self._their_round = self._refusal = ""
        self._unanswered_since: int | None = None
        self._told: tuple[State, str] | None = None
        self._begin_round()

    def run(self, stop: Event) -> None:
        broker, wait = self._config.mqtt, 0.25
        while not stop.is_set():
            client = make_client(broker, self._config.path("."))
            client.on_connect, client.on_message = self._on_connect, self._on_message
            self._refusal = "connection lost"
            try:
                client.connect(broker.host, broker.port, _KEEPALIVE_SECONDS)
                while not stop.is_set():
                    if client.loop(_POLL_SECONDS):
                        raise ConnectionError(self._refusal)
                    if client.is_connected():
                        self._publish_due(client)
                        wait = 0.25
            except OSError as error:
                self._tell("error", f"broker {broker.host}:{broker.port}: {error}")
                stop.wait(wait := min(2 * wait, 10.0))
            else:
                self._leave(client)

    def _leave(self, client: Client) -> None:
        """Receipts that are on their way save sending those payloads again."""
        deadline = time.monotonic() + 1.0
        while self._unconfirmed and time.monotonic() < deadline and not client.loop(_POLL_SECONDS):
            pass
        client.disconnect()

    def _begin_round(self) -> None:
        self._place = Place(uuid.uuid4().hex[:16])
        self._unconfirmed: dict[str, Place] = {}
        self._pings: dict[str, Place] = {}
        self._in_flight: MQTTMessageInfo | None = None
        self._ping_at, self._wait = 0.0, _FIRST_PING_SECONDS

    def _publish_due(self, client: Client) -> None:
        outbox = self._store.outbox
        if self._in_flight:
            if not self._in_flight.is_published():
                return
            self._store.put(_published_key(self._host), self._place.outbox_id)
            self._in_flight = None
        if outbox.last(self._sink) > self._place.outbox_id:
            if not self._unanswered_since:
                self._ping_at = time.monotonic() + _FIRST_PING_SECONDS
            for outbox_id, payload in outbox.peek(self._sink, len(self._unconfirmed) + _BATCH):
                if outbox_id > self._place.outbox_id:
                    self._place = Place(self._place.round, self._place.number + 1, outbox_id)
                    self._unconfirmed[self._publish(client, payload, 0)] = self._place
        elif time.monotonic() >= self._ping_at:
            self._pings[self._publish(client, b"", wall_clock())] = self._place
            self._ping_at = time.monotonic() + self._wait
            self._wait = min(2 * self._wait, _LONGEST_PING_SECONDS)
        if (since := self._unanswered_since) and wall_clock() - since > AWAY_AFTER:
            self._tell(
                "warning",
                f"host {self._host} has not answered since {format_time(since)[:19]}Z. The cities "
                "that it shares with this host lack hours until it is back",
            )
        elif self._told and self._told[0] == "error":
            self._tell("waiting", f"the broker is back, and host {self._host} has yet to answer")

    def _publish(self, client: Client, payload: bytes, ping: int) -> str:
        message = msgspec.msgpack.encode(Envelope(self._place, self._confirmed, payload, ping))
        self._in_flight = client.publish(self._topic, message, qos=1)
        if self._in_flight.rc:
            raise ConnectionError(self._refusal)
        self._unanswered_since = self._unanswered_since or wall_clock()
        return receipts.digest(message)

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        if reason.is_failure:
            self._refusal = f"refused the connection: {reason}"
        else:
            client.subscribe([(receipts.receipt_topic(self._topic), 0), (self._reverse_topic, 0)])
            self._begin_round()

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.topic != self._reverse_topic:
            self._take_receipt(receipts.decode_receipt(bytes(message.payload)))
            return
        with suppress(ValueError, RecursionError):
            theirs = msgspec.msgpack.decode(message.payload, type=Envelope).place.round
            if theirs != self._their_round:
                # The other host has just started, perhaps without its session or its data.
                self._their_round, self._ping_at, self._wait = theirs, 0.0, _FIRST_PING_SECONDS

    def _take_receipt(self, digests: list[str]) -> None:
        before, answered, lost = self._confirmed, False, False
        for digest in digests:
            if digest == next(iter(self._unconfirmed), None):
                self._confirmed, answered = self._unconfirmed.pop(digest), True
            elif place := self._pings.pop(digest, None):
                oldest, answered = next(iter(self._unconfirmed.values()), None), True
                lost = lost or (oldest is not None and oldest.number <= place.number)
        if self._confirmed != before:
            with self._store.transaction():
                self._store.outbox.remove(self._sink, self._confirmed.outbox_id)
                self._store.put(self._key, msgspec.json.encode(self._confirmed))
        if answered:
            self._tell("ok", "connected")
            self._unanswered_since = wall_clock() if self._unconfirmed else None
            self._wait = _FIRST_PING_SECONDS
            pause = self._wait if self._unconfirmed else _IDLE_PING_SECONDS
            self._ping_at = time.monotonic() + pause
        if lost:
            self._store.put(_published_key(self._host), None)
            self._begin_round()

    def _tell(self, state: State, message: str) -> None:
        if self._told != (state, message):
            self._store.notes.put_health(Health("", self._sink, state, message, wall_clock()))
            if state != "ok":
                log.warning("%s", message)
            elif self._told:
                log.info("%s works again", self._sink)
            self._told = state, message
