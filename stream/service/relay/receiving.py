"""Takes another host's envelopes into the store: each payload once, and in the sender's order."""

from typing import TypeVar

import msgspec

from ....connectors.data.names import check_name
from ....connectors.data.times import HOUR, Span, whole_bins
from ....connectors.store import Store
from ....connectors.store.feeds import Feed
from ...config import Config
from ...engine.ledger import changed_spans
from ...engine.sources import ALIGNED
from ...engine.tasks import FeedSpanTask
from .envelopes import SEND_ALL, SINK_PREFIX, Envelope, Parcel
from .steps import Relay, routes

T = TypeVar("T")
_ROUNDS_KEPT = 100


class _Heard(msgspec.Struct):
    rounds: dict[str, int] = {}
    """How many payloads of each recent round were taken."""
    confirmed: int = 0
    """The highest outbox id that the sender has called confirmed."""


class Receiver:
    """For one topic and one batch, inside the caller's transaction."""

    def __init__(self, config: Config, store: Store, topic: str, now: int) -> None:
        self._config, self._store, self._now = config, store, now
        self._receiver, _, self._sender = topic.partition("/")[2].partition("/")
        self._has_asked = False

    def take(self, message: bytes, *, is_retry: bool) -> tuple[Feed, list[Span]] | None:
        """Gives the feed that a parcel was for, with the spans that changed."""
        cluster = self._config.cluster
        if not cluster or self._receiver != cluster.this or self._sender not in cluster.hosts:
            raise ValueError("the topic does not name this host and another of the cluster")
        envelope = _decode(message, Envelope)
        if not (is_retry or self._is_next(envelope)) or envelope.ping:
            return None
        if envelope.payload == SEND_ALL:
            self._send_all(cluster.own.stations)
            return None
        parcel = _decode(envelope.payload, Parcel)
        if parcel.station not in cluster.hosts[self._sender].stations:
            raise ValueError(f"station {parcel.station[:80]!r} is not on host {self._sender!r}")
        check_name(parcel.instrument, "instrument")
        if is_retry:
            self._ask_for_all()  # It may be out of date by now.
            return None
        return self._unpack(parcel)

    def _is_next(self, envelope: Envelope) -> bool:
        """A killed broker both repeats and loses. What follows a gap comes again in a new round."""
        key, place, confirmed = f"relay heard/{self._sender}", envelope.place, envelope.confirmed
        heard = msgspec.json.decode(self._store.get(key, "{}"), type=_Heard)
        rounds = heard.rounds
        we_forgot = not rounds or rounds.get(confirmed.round, 0) < confirmed.number
        they_forgot = place.round not in rounds and confirmed.outbox_id < heard.confirmed
        is_next = not envelope.ping and place.number == rounds.get(place.round, 0) + 1
        if we_forgot or they_forgot:
            self._ask_for_all()
            rounds[confirmed.round], heard.confirmed = confirmed.number, 0
        if we_forgot or is_next:
            rounds[place.round] = place.number
        rounds.setdefault(place.round, 0)
        recent = dict(list(rounds.items())[-_ROUNDS_KEPT:])
        after = _Heard(recent, max(heard.confirmed, confirmed.outbox_id))
        self._store.put(key, msgspec.json.encode(after))
        return is_next or we_forgot

    def _ask_for_all(self) -> None:
        if not self._has_asked:
            self._store.outbox.add(SINK_PREFIX + self._sender, SEND_ALL)
            self._has_asked = True

    def _send_all(self, stations: tuple[str, ...]) -> None:
        for station in stations:
            for instrument, host in routes(self._config, station):
                # A feed that we no longer have must go there too.
                if host == self._sender and (feed := self._store.feeds.ever(station, instrument)):
                    task = FeedSpanTask(*whole_bins(feed.first, feed.last + 1, HOUR), instrument)
                    self._store.tasks.add(Relay.name, station, task.key, *task.span)

    def _unpack(self, parcel: Parcel) -> tuple[Feed, list[Span]] | None:
        feeds, name, span = self._store.feeds, (parcel.station, parcel.instrument), parcel.span
        feed = feeds.ever(*name)
        if parcel.extent:
            feed = feed or feeds.create(*name, *parcel.extent, self._now)
            feed.first, feed.last = parcel.extent
        if not feed or (feed.samples and not parcel.extent):
            return None
        if feed.samples:
            # The station was ours once, and its new host lacks that history.
            span = max(span[0], min([feed.first, *parcel.start])), span[1]
        feed.remote = parcel.extent is not None
        revision = self._store.results.write((ALIGNED.name, *name), span, parcel.rows())
        return feed, changed_spans(revision) if len(revision.new) or len(revision.old) else []


def _decode(content: bytes, kind: type[T]) -> T:
    try:
        return msgspec.msgpack.decode(content, type=kind)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"no sound {kind.__name__.lower()}: {str(error)[:300]}") from None
