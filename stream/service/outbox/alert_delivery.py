"""One sender for each alert target, so that a target that is down holds up no other."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import msgspec

from ....connectors import notify
from ....connectors.data.times import wall_clock
from ....connectors.store import Store
from ....connectors.store.quarantine import Refused
from ...alerts.pager import MQTT, SINK_PREFIX, target_urls, uses_mqtt
from ...config import Config

Sender = Callable[[bytes], None]
"""Delivers one payload of the outbox, or raises `OSError`."""

_TRIES = 3
_LOOK_AHEAD = 10


class AlertDelivery:
    """A target that is down gets everything later. One that is up is held back by no one alert."""

    def __init__(self, config: Config, sink: str) -> None:
        self._config, self._sink = config, sink
        self.store = Store(config.data_path)
        self.remark: str | None = None
        self._tries: Counter[int] = Counter()

    def deliver_next(self) -> bool:
        if not (batch := self.store.outbox.peek(self._sink, _LOOK_AHEAD)):
            return False
        if not (send := alert_senders(self._config).get(self._sink)):
            raise ValueError(f"alerts wait for {self._sink!r}, which is no longer configured")
        (number, payload), self.remark = batch[0], None
        try:
            send(payload)
        except notify.UnansweredError as error:
            self._tries[number] += 1
            # A late answer is the target's habit. A dropped line may be a passing fault.
            if not error.timed_out and self._tries[number] < _TRIES:
                raise
            self.remark = f"{error}; it counts as delivered"
        except notify.RefusedError as error:
            self._tries[number] += 1
            if self._tries[number] < _TRIES:
                raise
            refused = 1
            if not error.is_about_content:
                if not (refused := _first_taken(send, batch)):
                    raise
                number = batch[refused][0]
            self._set_aside(batch[:refused], error)
        self.store.outbox.remove(self._sink, number)
        self._tries.clear()
        return True

    def _set_aside(self, batch: list[tuple[int, bytes]], error: notify.RefusedError) -> None:
        for _, payload in batch:
            reason = f"{self._sink} refused it: {error}"
            self.store.quarantine.add(Refused(wall_clock(), f"${self._sink}", reason, payload))
        self.remark = f"an alert was refused ({error}), and is in quarantine"


def _first_taken(send: Sender, batch: list[tuple[int, bytes]]) -> int:
    """Offer the alerts behind a refused one. 0 if none is taken, as with a wrong URL or token."""
    for place, (_, payload) in enumerate(batch[1:], 1):
        with suppress(notify.RefusedError):
            with suppress(notify.UnansweredError):
                send(payload)
            return place
    return 0


def alert_senders(config: Config) -> dict[str, Sender]:
    """The senders by sink. A target that cannot be used is a `ValueError`."""
    alerts = config.alerts
    targets = {name: partial(notify.send, url) for name, url in target_urls(alerts).items()}
    if uses_mqtt(config):
        targets[MQTT] = partial(notify.publish, config.mqtt, config.path("."), alerts.topic)
    return {SINK_PREFIX + name: partial(_deliver, send) for name, send in targets.items()}


def _deliver(send: Callable[[notify.Alert], None], payload: bytes) -> None:
    send(msgspec.json.decode(payload, type=notify.Alert))
