"""The loop of `supersite forward`."""

import hashlib
import logging
import os
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout
from paho.mqtt.client import Client

from ..data.endpoints import MqttConfig
from ..formats.feeds import Destination
from ..mqtt import messages
from .follower import Follower
from .sender import FIRST_WAIT, LONGEST_WAIT, Sender
from .spool import Spool

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5
PATIENCE_SECONDS = 2 * FIRST_WAIT
"""Long enough for a lost payload to be sent again and get its receipt."""
_LONGEST_POLL = 60.0


def forward(
    path: Path, pattern: str, target: Destination, client: Client, broker: MqttConfig, *, once: bool
) -> None:
    """Follow a file or folder until stopped. With `once`, send what is there and return."""
    if not path.exists() and {"*", "?"} & set(path.name):
        raise ValueError(f'give the folder as PATH, and --pattern "{path.name}"')
    if not path.exists() and (once or not path.parent.is_dir()):
        raise ValueError(f"{path} does not exist")
    topic = messages.topic(target.station or "any", target.instrument)
    place = hashlib.sha256(os.fsencode(f"{topic} {path.resolve()} {pattern}")).hexdigest()[:12]
    file = target.data_path / "forward" / f"{target.instrument}-{place}.db"
    spool = Spool(file)
    try:
        lock = FileLock(file.with_suffix(".lock")).acquire(timeout=0)
    except Timeout:
        raise ValueError(f"another `forward` already follows {path}") from None
    follower = Follower(path, pattern, target, spool)
    sender = Sender(client, topic if target.station else topic.replace("/any/", "/+/"), spool)
    nothing = f"no sample in {path}: " + (
        f"no file with content matches {pattern}" if path.is_dir() else "it is empty or missing"
    )
    with lock:
        sender.start(broker)
        try:
            (_send_once if once else _follow)(follower, sender, spool, nothing)
        finally:
            sender.stop()


class Watch:
    """Warns while the oldest payload stays without a receipt, and says when that has ended."""

    def __init__(
        self, sender: Sender, spool: Spool, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._sender, self._spool, self._clock = sender, spool, clock
        self._oldest, self._due, self._warned = None, 0.0, False

    def check(self) -> None:
        if (oldest := self._spool.oldest()) != self._oldest:
            if self._warned:
                log.info("receipts come again")
            self._oldest, self._due, self._warned = oldest, self._clock() + PATIENCE_SECONDS, False
        elif oldest and self._clock() >= self._due:
            log.warning(_undelivered(self._sender, self._spool))
            self._due, self._warned = self._clock() + LONGEST_WAIT, True


def _follow(follower: Follower, sender: Sender, spool: Spool, nothing: str) -> None:
    watch, filled = Watch(sender, spool), True
    while True:
        busy, begun = 0.0, time.process_time()
        for again in follower.look():
            busy += (time.process_time() - begun) * again
            sender.work(0)
            begun = time.process_time()
        busy += time.process_time() - begun
        if filled and not follower.filled:
            log.warning("%s; waiting", nothing)
        filled = follower.filled
        # Large files and folders are looked at less often, to stay within a tenth of a core.
        until = time.monotonic() + min(max(POLL_SECONDS, 9 * busy), _LONGEST_POLL)
        while (left := until - time.monotonic()) > 0:
            sender.work(min(left, POLL_SECONDS))
            watch.check()


def _send_once(follower: Follower, sender: Sender, spool: Spool, nothing: str) -> None:
    for _ in follower.look():
        sender.work(0)
    for path, reason in follower.unfinished():
        log.warning("%s: %s", path, reason)
    sender.progressed = time.monotonic()
    while len(spool) and time.monotonic() - sender.progressed < PATIENCE_SECONDS:
        sender.work(POLL_SECONDS)
    if len(spool):
        raise ValueError(_undelivered(sender, spool))
    if unsent := follower.refused | follower.held:
        raise ValueError(f"{len(unsent)} files gave no sample, for the reasons above")
    if not follower.filled:
        raise ValueError(nothing)
    log.info(
        f"{sender.delivered} messages delivered" if sender.delivered else "nothing new to send"
    )


def _undelivered(sender: Sender, spool: Spool) -> str:
    return f"{len(spool)} messages are not delivered, and stay in the spool; {sender.obstacle()}"
