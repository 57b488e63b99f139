"""Publishing the spool, and sending again what the processor gives no receipt for."""

import logging
import math
import sys
import time
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from paho.mqtt.client import Client

from ..data.endpoints import MqttConfig
from ..mqtt import messages, receipts
from .spool import Spool

log = logging.getLogger(__name__)

FIRST_WAIT = 5.0
LONGEST_WAIT = 300.0
_IN_FLIGHT = 16


class Sender:
    """paho's thread only queues events. The spool is touched by the thread that calls `work`.

    A broker keeps the order of messages, so a receipt for a later payload shows that earlier ones
    without one are lost. While no receipt comes, only the oldest payload is sent again: a
    processor that is down for a week should not find the week in the broker a thousand times.
    """

    def __init__(
        self, client: Client, feed_topic: str, spool: Spool, wait: float = FIRST_WAIT
    ) -> None:
        self._client, self._spool = client, spool
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._in_flight: dict[int, tuple[int, int]] = {}
        self._turn, self._confirmed = spool.last_turn(), 0
        self._first_wait = self._wait = wait
        self._due = time.monotonic() + wait
        self._receipted = -math.inf
        self._trouble = ""
        self.connected = False
        self.delivered = 0
        self.progressed = time.monotonic()
        """When the broker last took a new payload, or a receipt last came."""

        def on_connect(_client: Any, _data: Any, _flags: Any, reason: Any, _: Any) -> None:
            if reason.is_failure:
                self._later(self._lost, f"the broker refuses the connection: {reason}")
            else:
                client.subscribe(receipts.receipt_topic(feed_topic), qos=1)

        client.on_connect = on_connect
        client.on_connect_fail = lambda *_: self._later(
            self._lost, f"the broker cannot be reached: {sys.exception()}"
        )
        client.on_disconnect = lambda *_: self._later(self._lost, "")
        client.on_subscribe = lambda *_: self._later(self._ready)
        client.on_publish = lambda _c, _d, mid, *_: self._later(self._taken, mid)
        client.on_message = lambda _c, _d, note: self._later(
            self._receipt, note.topic, note.payload
        )

    def start(self, broker: MqttConfig) -> None:
        self._client.connect_async(broker.host, broker.port)
        self._client.loop_start()

    def stop(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def work(self, seconds: float) -> None:
        """Publish what waits, and handle the broker's answers. Waits up to `seconds` for one."""
        if self.connected:
            self._ask_again()
            self._publish()
        try:
            first = self._events.get(timeout=seconds)
        except Empty:
            return
        with self._spool.db.transaction():
            first()
            while not self._events.empty():
                self._events.get()()

    def obstacle(self) -> str:
        """The likely reason why the oldest payload has no receipt."""
        if not self.connected:
            return self._trouble or "no connection to the broker: check mqtt.port and mqtt.tls"
        _, topic = self._spool.oldest() or (0, "")
        return (
            f"no receipt for {topic}: either `supersite run` is down, or the broker does not let "
            f"{self._client.username or 'this client'} write that topic and read its receipts"
        )

    def _later(self, action: Callable[..., None], *arguments: Any) -> None:
        self._events.put(partial(action, *arguments))

    def _publish(self) -> None:
        flying = {key for key, _ in self._in_flight.values()}
        for key in self._spool.waiting(_IN_FLIGHT):
            if key not in flying and len(self._in_flight) < _IN_FLIGHT:
                self._turn += 1
                sent = self._client.publish(*self._spool.message(key), qos=1)
                self._in_flight[sent.mid] = key, self._turn

    def _ask_again(self) -> None:
        now = time.monotonic()
        oldest = self._spool.first_turn()
        if oldest is None:
            self._due = now + self._wait
        elif now >= self._due:
            if oldest < self._confirmed:
                self._spool.send_again(self._confirmed)
            elif now - self._receipted >= self._wait:
                self._spool.send_again(oldest + 1)
                self._wait = min(2 * self._wait, LONGEST_WAIT)
            self._due = now + self._wait

    def _ready(self) -> None:
        log.info("connected to the broker")
        self.connected, self._trouble = True, ""
        self._hurry()

    def _lost(self, trouble: str) -> None:
        if self.connected:
            trouble = "the connection broke: the broker stopped, or another program has this login"
        self.connected = False
        if trouble and trouble != self._trouble:
            log.warning("%s; data is held in the spool", trouble)
            self._trouble = trouble

    def _taken(self, mid: int) -> None:
        if sent := self._in_flight.pop(mid, None):
            self._spool.mark_sent(*sent)
            if self._wait == self._first_wait:
                self.progressed = time.monotonic()

    def _receipt(self, topic: str, payload: bytes) -> None:
        feed = f"{messages.ROOT}/{topic.partition('/')[2]}"
        for digest in receipts.decode_receipt(payload):
            if (turn := self._spool.confirm(feed, digest)) is not None:
                self.delivered += 1
                self._confirmed = max(self._confirmed, turn)
                self.progressed = self._receipted = time.monotonic()
                self._hurry()

    def _hurry(self) -> None:
        self._wait = self._first_wait
        self._due = min(self._due, time.monotonic() + self._wait)
