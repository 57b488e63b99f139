"""All that a step may read and write, for one station or city."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ...connectors.data.observations import Observations
from ...connectors.data.results import Results
from ...connectors.data.times import BEGINNING, FOREVER, Span
from ...connectors.store import Store
from ...connectors.store.feeds import Feed, closed_until
from ...connectors.store.notes import Event, State
from ..config import Config
from ..config.station import StationConfig
from ..methods.episodes.config import CityConfig
from ..qc.stored_samples import checked_samples


@dataclass
class Output:
    """A task's writes, which commit together once it returns."""

    rows: list[tuple[str, str, Span, Results]] = field(default_factory=list)
    documents: list[tuple[str, bytes | None, Span]] = field(default_factory=list)
    health: list[tuple[str, State | None, str]] = field(default_factory=list)
    events: list[tuple[Event, bool]] = field(default_factory=list)
    payloads: list[tuple[str, bytes]] = field(default_factory=list)
    gauges: list[tuple[str, str, float]] = field(default_factory=list)


@dataclass
class Context:
    """Reads see one snapshot, which does not hold the task's own writes."""

    config: Config
    owner: str
    now: int
    run: str
    source: Store
    """Holds the samples, feeds and edits."""
    store: Store
    """Holds this run's results and notes. For the live run it is `source`."""
    output: Output = field(default_factory=Output)

    @property
    def station(self) -> StationConfig:
        return self.config.station(self.owner)

    @property
    def city(self) -> CityConfig:
        return self.config.cities[self.owner]

    def feed(self, instrument: str, station: str | None = None) -> Feed | None:
        return self.source.feeds.get(station or self.owner, instrument)

    def feeds(self, station: str | None = None) -> dict[str, Feed]:
        return self.source.feeds.of(station or self.owner)

    def closed(self, *instruments: str, station: str | None = None) -> int:
        """Rows that need these feeds are final if they end by this time.

        When it moves, steps hear of the span as a change of `samples` and of `aligned`.
        """
        feeds = [self.feed(instrument, station) for instrument in instruments]
        return min(feed.closed if feed else closed_until(0, self.now) for feed in feeds)

    def samples(
        self, instrument: str, start: int, end: int, station: str | None = None
    ) -> Observations:
        """The checked and corrected samples that overlap a span. Invalid ones keep their values."""
        feed = self.feed(instrument, station)
        if feed is None:
            return Observations.empty()
        return checked_samples(self.source, self.config, feed, start, end)

    def aligned(self, instrument: str, start: int, end: int, station: str | None = None) -> Results:
        """A feed's hourly means. Label `long_sample` names a sample that spans several hours."""
        return self.read("aligned", start, end, instrument, station)

    def read(
        self, table: str, start: int, end: int, part: str = "", owner: str | None = None
    ) -> Results:
        """The rows that start in a span."""
        return self.store.results.read(table, owner or self.owner, part, start, end)

    def write(self, table: str, start: int, end: int, rows: Results, part: str = "") -> None:
        """Replace all rows that start in a span. Only real differences go any further."""
        self.output.rows.append((table, part, (int(start), int(end)), rows))

    def document(self, name: str) -> bytes | None:
        return self.store.notes.document(self.owner, name)

    def document_names(self, prefix: str) -> list[str]:
        return self.store.notes.document_names(self.owner, prefix)

    def put_document(
        self, name: str, body: bytes | None, start: int = BEGINNING, end: int = FOREVER
    ) -> None:
        """Keep a fitted model or other state, or remove it. Steps hear of it with this span."""
        self.output.documents.append((name, body, (int(start), int(end))))

    def health(self, subject: str, state: State | None, message: str = "") -> None:
        """Say how a feed or model is doing, or with None that it no longer applies."""
        self.output.health.append((subject, state, message))

    def events(
        self, kind: str | None = None, start: int = BEGINNING, end: int = FOREVER
    ) -> list[Event]:
        return self.store.notes.events(self.owner, kind, start, end)

    def put_events(self, events: Iterable[Event], replacing: Sequence[Event] = ()) -> None:
        """Keep events, and retract those of `replacing` that are no longer among them."""
        kept = {event[:4]: event for event in events}
        self.output.events += [(event, False) for event in replacing if event[:4] not in kept]
        self.output.events += [(event, True) for event in kept.values()]

    def gauge(self, subject: str, variable: str, value: float) -> None:
        """A reading of the moment for InfluxDB's `health` measurement. It is not stored."""
        self.output.gauges.append((subject, variable, value))

    def send(self, sink: str, payload: bytes) -> None:
        """Queue a payload in the durable outbox."""
        self.output.payloads.append((sink, payload))
