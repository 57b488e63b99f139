"""The one way to InfluxDB: it empties the outbox, notices lost points, and sends them again."""

import logging
import time
from collections.abc import Iterable, Iterator

import msgspec
from filelock import FileLock

from ....connectors.data.endpoints import InfluxConfig
from ....connectors.data.times import Span, format_time, wall_clock
from ....connectors.influx.client import UNSUPPORTED, InfluxWriter, Mark
from ....connectors.influx.line_protocol import measurement_of, run_of, time_of
from ....connectors.influx.resend_requests import RESEND_SINK, Resend, note_owners_sent, owners_sent
from ....connectors.store import Store
from ....connectors.store.notes import Event, Health, State
from ....connectors.store.quarantine import INFLUX_TOPIC, Refused
from ....connectors.store.runs.view import LIVE
from ...config import Config
from ...engine.tasks import HISTORY
from .points import SINK
from .resending import Outcome, Resender

log = logging.getLogger(__name__)

CHECK_SECONDS = 10.0
_RETRY_SECONDS = 3600.0
_BODY_BYTES = 2 * 2**20
_CONTENTS, _LOSS = "influx contents", "influx_loss"


class InfluxDelivery:
    """Each step holds a lock, so that a command can work beside the service and keep the order."""

    remark = None

    def __init__(self, config: Config, influx: InfluxConfig) -> None:
        self._config, self._settings = config, influx
        self.store = Store(config.data_path)
        self._influx = InfluxWriter(influx, config.path("."), self._reject)
        self._lock = FileLock(config.data_path / "influx.lock")
        self._check_at = self._retry_at = 0.0
        self._keeps_marks = True
        self._job: Iterator[None] | None = None
        self.rejections: tuple[int, str] = 0, ""
        """How many lines were rejected, and the latest reason."""

    def deliver_next(self) -> bool:
        """False if nothing waits. Raises if InfluxDB does not take it."""
        with self._lock:
            if time.monotonic() >= self._check_at:
                self._check()
                return True
            return self._send_points() or self._work_on_requests()

    def resend(self) -> Outcome:
        """Compare everything now, which also settles all that was asked for so far."""
        if self._influx.is_version_3():
            raise ValueError(UNSUPPORTED)
        with self._lock:
            self._check()
            while self._send_points():
                pass
            self._retry_rejected()
            asked, self.rejections = self.store.outbox.last(RESEND_SINK), (0, "")
        named = {*self._config.stations, *self._config.cities}
        resender = Resender(self._config, self.store, self._influx, Resend(), self._owners(named))
        steps = resender.steps()
        while True:
            with self._lock:
                if not self._send_points() and next(steps, True):
                    break
        self.store.outbox.remove(RESEND_SINK, asked)
        self._report(resender.outcome)
        return resender.outcome

    def _send_points(self) -> bool:
        """Live points come first, so that a re-fit does not hold them up."""
        outbox = self.store.outbox
        for sink in outbox.sinks():
            if sink.partition("/")[0] == SINK and (batch := outbox.peek(sink, 5000, _BODY_BYTES)):
                self._influx.write(b"\n".join(payload for _, payload in batch))
                outbox.remove(sink, batch[-1][0])
                return True
        return False

    def _work_on_requests(self) -> bool:
        if self._job is None:
            batch = self.store.outbox.peek(RESEND_SINK, 1000)
            requests = [msgspec.json.decode(payload, type=Resend) for _, payload in batch]
            whole = Resend() in requests
            # Results that are still being made would be retracted, only to be written again.
            if not batch or (whole and self.store.tasks.longer_than(HISTORY)):
                return False
            self._job = self._fulfil([Resend()] if whole else requests, batch[-1][0])
        job, self._job = self._job, None
        if not next(job, True):
            self._job = job
        return True

    def _fulfil(self, requests: list[Resend], through: int) -> Iterator[None]:
        for request in dict.fromkeys(requests):
            resender = Resender(self._config, self.store, self._influx, request, self._owners())
            yield from resender.steps()
            if request == Resend():
                self._report(resender.outcome)
        self.store.outbox.remove(RESEND_SINK, through)

    def _check(self) -> None:
        if not self._check_at and self._influx.is_version_3():
            self._say("influx version", "warning", UNSUPPORTED)
            self._keeps_marks = False
        if self._keeps_marks:
            self._renew_mark()
        if owners_sent(self.store.path, self._settings) is not None:
            note_owners_sent(self.store.path, self._settings, self._owners())
        if time.monotonic() >= self._retry_at:
            self._retry_rejected()
            self._retry_at = time.monotonic() + _RETRY_SECONDS
        self._check_at = time.monotonic() + CHECK_SECONDS

    def _renew_mark(self) -> None:
        """Leave a mark in InfluxDB. If the last one is gone, so may any point be."""
        key, now = f"influx mark/{self._settings.target}", wall_clock()
        last = msgspec.json.decode(self.store.get(key, "null"), type=Mark | None)
        kept = self._influx.has_mark(last) if last else False
        if kept is None:
            return
        if last and not kept:
            with self.store.transaction():
                self.store.put(key, None)
                self._announce_loss(last.time, now)
        mark = Mark(last.name if last and kept else f"since_{now}", now)
        # A server that takes anything and shows nothing must not count as wiped each time.
        shown = self._influx.leave_mark(mark) and (kept or self._influx.has_mark(mark))
        self._keeps_marks = kept or shown is not False
        if shown:
            self.store.put(key, msgspec.json.encode(mark))

    def _announce_loss(self, written: int, now: int) -> None:
        text = (
            f"InfluxDB at {self._settings.url} has lost what it was sent at "
            f"{format_time(written)[:19]}Z: it was wiped, replaced or restored from a backup"
        )
        Resend().queue(self.store)
        self.store.notes.put_event(Event("", _LOSS, SINK, now, now, True, text))
        self._say(_CONTENTS, "warning", f"{text}; refilling it from the store")

    def _report(self, outcome: Outcome) -> None:
        losses = [event for event in self.store.notes.events("", _LOSS) if event.active]
        for event in losses:
            self.store.notes.put_event(event._replace(end=wall_clock(), active=False))
        if outcome.faults:
            self._say(_CONTENTS, "warning", f"{outcome.faults[0]}, then run `supersite resend`")
        elif losses:
            self._say(_CONTENTS, "ok", f"{losses[-1].message}; it has been refilled")
        else:
            self.store.notes.drop_health("", _CONTENTS)

    def _retry_rejected(self) -> None:
        """A rejected line may be out of date, so its span is sent as the store has it now."""
        spans: dict[tuple[str, str], Span] = {}
        with self.store.transaction():
            for line in self.store.quarantine.take_rejected_lines():
                key, start = (run_of(line) or LIVE, measurement_of(line).decode()), time_of(line)
                low, high = spans.get(key, (start, start + 1))
                spans[key] = min(low, start), max(high, start + 1)
            for (run, table), span in spans.items():
                Resend(run, table, None, *span).queue(self.store)

    def _owners(self, named: Iterable[str] = ()) -> set[str]:
        """The stations and cities that this data folder has or has had, and no other host has."""
        store, config = self.store, self._config
        owners = {*named, *store.feeds.stations(), *(edit.station for edit in store.edits.all())}
        owners |= {owner for _, owner, _ in store.results.keys(None)}
        owners |= {row.owner for row in store.notes.health()}
        owners.update(owners_sent(store.path, self._settings) or ())
        if config.cluster:
            others = (host for host in config.cluster.hosts.values() if host != config.cluster.own)
            owners -= {name for host in others for name in (*host.stations, *host.cities)}
        return owners - {""}

    def _say(self, subject: str, state: State, message: str) -> None:
        if self.store.notes.put_health(Health("", subject, state, message, wall_clock())):
            log.log(logging.INFO if state == "ok" else logging.WARNING, "%s", message)

    def _reject(self, line: bytes, reason: str) -> None:
        self.rejections = self.rejections[0] + 1, reason
        refused = Refused(wall_clock(), INFLUX_TOPIC, f"InfluxDB rejected it: {reason}", line)
        self.store.quarantine.add(refused)
