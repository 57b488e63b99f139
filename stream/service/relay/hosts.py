"""What the hosts of a cluster tell each other, through the bytewax dataflow that joins them.

A parcel stays in its sender's outbox until the receiver has committed it and said so. When any
host dies the dataflow stops on all, and the next one sends what is left again, in order.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from ...config.cluster import ClusterConfig
from ...engine.ledger import changed_spans
from ...engine.step import Change
from ...intake.recording import move_closure
from ...processor import Processor
from .steps import SINK_PREFIX, Parcel

_LETTER_PARCELS = 200
_NEWS_SECONDS = 0.5


class Letter(NamedTuple):
    sender: str
    parcels: list[tuple[int, bytes]]
    received_through: int
    """The last of the addressee's parcels that the sender has committed."""
    quiet: bool
    """The sender has nothing left to do."""


class Post:
    def __init__(
        self, processor: Processor, cluster: ClusterConfig, quiet: Callable[[], bool]
    ) -> None:
        self._processor, self._store, self._is_quiet = processor, processor.store, quiet
        self.cluster = cluster
        peers = [name for name in cluster.names if name != cluster.this]
        self._sent, self._received = dict.fromkeys(peers, 0), dict.fromkeys(peers, 0)
        self._quiet = dict.fromkeys(peers, False)
        self._written = dict.fromkeys(peers, 0.0)

    @property
    def peers_quiet(self) -> bool:
        return all(self._quiet.values())

    def outgoing(self) -> list[tuple[str, Letter]]:
        """A letter for each host that has parcels waiting, is owed a receipt, or is due news."""
        letters = []
        for host, sent in self._sent.items():
            parcels = self._store.outbox.peek(SINK_PREFIX + host, _LETTER_PARCELS)
            parcels = [parcel for parcel in parcels if parcel[0] > sent]
            if parcels or time.monotonic() - self._written[host] >= _NEWS_SECONDS:
                self._sent[host] = parcels[-1][0] if parcels else sent
                self._written[host] = time.monotonic()
                letter = Letter(self.cluster.this, parcels, self._received[host], self._is_quiet())
                letters.append((host, letter))
        return letters

    def receive(self, letter: Letter) -> None:
        with self._store.transaction():
            self._store.outbox.remove(SINK_PREFIX + letter.sender, letter.received_through)
            for _, payload in letter.parcels:
                self._unpack(msgspec.msgpack.decode(payload, type=Parcel))
        if letter.parcels:
            # The sender forgets what we confirm, so that must outlast a power cut.
            self._store.sync()
            self._received[letter.sender] = letter.parcels[-1][0]
            self._written[letter.sender] = 0.0
        self._quiet[letter.sender] = letter.quiet

    def _unpack(self, parcel: Parcel) -> None:
        feeds, now = self._store.feeds, self._processor.clock()
        name = parcel.station, parcel.instrument
        feed = feeds.get(*name) or feeds.create(*name, *parcel.extent, now)
        feed.remote, (feed.first, feed.last) = True, parcel.extent
        revision = self._store.results.write(("aligned", *name), parcel.span, parcel.rows())
        spans = changed_spans(revision) if len(revision.new) or len(revision.old) else []
        changes = [Change("aligned", *name, *span) for span in spans] + move_closure(feed, now)
        feeds.save(feed)
        self._processor.ledger.announce(changes)
