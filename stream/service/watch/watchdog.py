"""The service's watch over itself: it logs and pages each problem, and keeps the vitals."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

from ....connectors.data.times import SECOND, format_duration, wall_clock
from ...alerts.service import ServiceAlerts
from ...config import Config
from ..processes import Signals
from ..supervisor import Part
from .problems import DATABASES, SESSION, STALLED_AFTER, Problem, damage, folder_problems, unusable
from .vitals import OVERDUE, Vitals, distinct, read_vitals, write_vitals

log = logging.getLogger(__name__)

SLOW_SECONDS = 60.0
_LOOK_SECONDS = 1.0
_LEAST_SCAN_PAUSE_SECONDS, _SCAN_PAUSE_FACTOR = 10.0, 200


class Watch:
    """Make it once the databases exist. `fingerprint` is that of the config file, if it has one."""

    def __init__(
        self, config: Config, parts: Sequence[Part], signals: Signals, fingerprint: dict[str, str]
    ) -> None:
        self._path, self._parts, self._signals = config.data_path, parts, signals
        self._alerts = ServiceAlerts(config, read_vitals(self._path).alerts)
        self._vitals = Vitals(wall_clock(), running=True, config=fingerprint)
        self._files = {name: _identity(self._path / file) for name, file in DATABASES.items()}
        self._damage: list[Problem] = []
        self._logged: set[tuple[str, str]] = set()
        self._stop = Event()

    @contextmanager
    def kept(self) -> Iterator[None]:
        self.look()
        looking = Thread(target=self._keep_looking, daemon=True)
        looking.start()
        Thread(target=self._keep_scanning, daemon=True).start()
        try:
            yield
        finally:
            self._stop.set()
            looking.join(5.0)
            self._vitals.running = False
            self._write(wall_clock())

    def look(self) -> None:
        now, vitals = wall_clock(), self._vitals
        own = [*self._damage, *self._lost_files(), *self._crash_loops(), *self._hangs()]
        problems = distinct([*folder_problems(self._path, now, vitals.started), *own])
        self._log(problems)
        self._alerts.follow(problems, now)
        # Readers see the rest for themselves, and sooner when it is over.
        news = (own, self._alerts.open) != (vitals.problems, vitals.alerts)
        if news or abs(now - vitals.written) >= OVERDUE / 4:
            vitals.problems, vitals.alerts = own, dict(self._alerts.open)
            self._write(now)

    def _write(self, now: int) -> None:
        self._vitals.written = now
        with suppress(OSError):
            write_vitals(self._path, self._vitals)

    def _log(self, problems: list[Problem]) -> None:
        for problem in problems:
            # Ingest logs what befalls its session.
            if problem.pages and problem.subject != SESSION and problem[:2] not in self._logged:
                log.warning("%s: %s", problem.subject, problem.message)
        self._logged = {problem[:2] for problem in problems}

    def _keep_looking(self) -> None:
        while not self._stop.wait(_LOOK_SECONDS):
            try:
                self.look()
            except OSError as error:
                log.error("the service cannot examine itself: %s", error)

    def _keep_scanning(self) -> None:
        """The larger the databases, the longer the pause, so that this costs little."""
        pause = _LEAST_SCAN_PAUSE_SECONDS
        while not self._stop.wait(pause):
            began = time.thread_time()
            self._damage = list(damage(self._path))
            pause = max(
                _SCAN_PAUSE_FACTOR * (time.thread_time() - began), _LEAST_SCAN_PAUSE_SECONDS
            )

    def _lost_files(self) -> Iterator[Problem]:
        """The parts would go on writing to a file that no longer has a name."""
        for name, file in DATABASES.items():
            if _identity(self._path / file) != self._files[name]:
                yield unusable(self._path, name, "was removed or replaced while the service ran")

    def _crash_loops(self) -> Iterator[Problem]:
        """As one problem, since one cause tends to bring down several parts."""
        looping = [part for part in self._parts if part.is_looping]
        if looping:
            text = "; ".join(f"{part.name} keeps failing ({part.last_fault})" for part in looping)
            vital = any(part.name != "web" for part in looping)
            yield Problem("processes", "failing" if vital else "degraded", text, pages=vital)

    def _hangs(self) -> Iterator[Problem]:
        now = time.monotonic()
        signs = {part.name: part.last_sign for part in self._parts}
        if self._signals.turned:
            signs["flow"] = self._signals.turned
        for name, sign in signs.items():
            if sign and (seconds := now - sign) > SLOW_SECONDS:
                text = f"it has not moved for over {format_duration(seconds // 60 * 60 * SECOND)}"
                hung = seconds * SECOND > STALLED_AFTER
                yield Problem(name, "stalled" if hung else "degraded", text, pages=hung)


def _identity(path: Path) -> int | None:
    # Opening and closing the file would drop this process's SQLite locks on it.
    try:
        return path.stat().st_ino
    except OSError:
        return None
