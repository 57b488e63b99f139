"""Watching files, and putting their new or changed samples into the spool.

A changed file is read whole, by the reader that `import` uses. So growing, rotating and
rewriting need no rules of their own, and both commands give the same samples.
"""

import hashlib
import logging
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import IntEnum
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from ..data.observations import Observations
from ..formats import Reading, read_file
from ..formats.feeds import Destination
from ..mqtt import messages
from .spool import Spool

log = logging.getLogger(__name__)

QUIET_SECONDS = 300
CLOSED_SECONDS = 6 * 3600


class Stage(IntEnum):
    GROWING = 0
    QUIET = 1
    """Its last line counts, even without a line end."""
    CLOSED = 2
    """No further row is expected, so none can move the samples' intervals."""


class Follower:
    def __init__(
        self,
        path: Path,
        pattern: str,
        target: Destination,
        spool: Spool,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._path, self._pattern, self._target = path.absolute(), pattern.lower(), target
        self._spool, self._clock = spool, clock
        self._versions = spool.versions()
        # Other rules give other samples, so after a change to them every file is read again.
        self._rules = _fingerprint((target.options, target.variable))
        self._said: dict[Path, set[str]] = {}
        self.refused: set[Path] = set()
        self.held: set[Path] = set()
        """Files whose samples all wait for more rows."""
        self.filled = 0
        """How many files the last look found that are not empty."""

    def look(self) -> Iterator[bool]:
        """Read each file that has changed, oldest first. Yields whether it was read before."""
        files = sorted(self._files(), key=lambda found: (found[1].st_mtime_ns, found[0]))
        self.filled = sum(stat.st_size > 0 for _, stat in files)
        newest = {_series(path): path for path, _ in files}
        for path, stat in files:
            stage = self._stage(stat, superseded=newest[_series(path)] != path)
            version = f"{stat.st_size} {stat.st_mtime_ns} {stage} {self._rules}"
            before = self._versions.get(os.fsencode(path))
            if version != before and stat.st_size:
                self.held.discard(path)
                self._take(path, stat.st_ino, version, stage)
                yield before is not None
        # A folder that is wholly gone is more likely a lost drive than deleted files.
        if files and (gone := self._versions.keys() - {os.fsencode(path) for path, _ in files}):
            self._spool.forget(gone)
            for name in gone:
                del self._versions[name]
                self._said.pop(Path(os.fsdecode(name)), None)

    def unfinished(self) -> Iterator[tuple[Path, str]]:
        """The files that are empty or end in a line that does not count yet, with the reason."""
        for path, stat in self._files():
            if not stat.st_size:
                yield path, "is empty, and gives no sample"
            elif self._stage(stat, superseded=False) == Stage.GROWING and self._holds_line(path):
                yield path, "its last line has no line end, and is held until the file is quiet"

    def _holds_line(self, path: Path) -> bool:
        with suppress(OSError, ValueError):
            if not path.read_bytes().endswith(b"\n"):
                rows = self._count(path, whole_lines=False)
                return path in self.refused or rows > self._count(path, whole_lines=True)
        return False

    def _count(self, path: Path, whole_lines: bool) -> int:
        reading = read_file(path, self._target.options, whole_lines=whole_lines)
        return sum(map(len, reading.stations.values()))

    def _files(self) -> Iterator[tuple[Path, os.stat_result]]:
        paths = self._walk() if self._path.is_dir() else self._rotations()
        for path in paths:
            # A file may be renamed between the listing and the look at it.
            with suppress(OSError):
                if path.is_file():
                    yield path, path.stat()

    def _walk(self) -> Iterator[Path]:
        own = self._target.data_path.absolute()
        for folder, folders, names in os.walk(self._path):
            folders[:] = [n for n in folders if n[0] != "." and Path(folder, n) != own]
            for name in names:
                if name[0] not in ".~" and fnmatch(name.lower(), self._pattern):
                    yield Path(folder, name)

    def _rotations(self) -> Iterator[Path]:
        """A single file, and `name.1` and so on, where its last rows may have gone unread."""
        yield self._path
        rotated = re.compile(re.escape(self._path.name) + r"[._-][\d_-]+")
        with suppress(OSError):
            yield from (
                path for path in self._path.parent.iterdir() if rotated.fullmatch(path.name)
            )

    def _stage(self, stat: os.stat_result, superseded: bool) -> Stage:
        age = self._clock() - stat.st_mtime
        if age < QUIET_SECONDS:
            return Stage.GROWING
        return Stage.CLOSED if superseded or age >= CLOSED_SECONDS else Stage.QUIET

    def _take(self, path: Path, inode: int, version: str, stage: Stage) -> None:
        name = os.fsencode(path)
        try:
            reading = read_file(path, self._target.options, whole_lines=stage == Stage.GROWING)
            feeds, notes = self._target.feeds(reading)
        except OSError as error:
            # Windows locks a file while it is written. The next look tries again.
            self._say(path, [f"cannot be opened: {error.strerror}"])
            self.refused.add(path)
            return
        except ValueError as error:
            self._say(path, [f"not sent: {str(error).removeprefix(f'{path}: ')}"])
            self.refused.add(path)
        else:
            self.refused.discard(path)
            self._say(path, [*reading.notes, *notes, *map(str, reading.problems)])
            if stage == Stage.CLOSED or self._is_settled(reading):
                self._spool_new(feeds, (name, inode, version))
            else:
                self.held.add(path)
                self._say(path, ["held until more rows show the samples' length (see --interval)"])
        self._versions[name] = version

    def _is_settled(self, reading: Reading) -> bool:
        # One row of a station column does not show whether other stations share the file.
        lone = sum(map(len, reading.stations.values())) == 1 and "" not in reading.stations
        return reading.settled and not (
            lone and self._target.station not in (None, *reading.stations)
        )

    def _spool_new(self, feeds: dict[str, Observations], place: tuple[bytes, int, str]) -> None:
        seen = self._spool.seen(*place[:2])
        new, marks = {}, []
        for station, data in feeds.items():
            topic = messages.topic(station, self._target.instrument)
            marks.append(_fingerprints(topic, data))
            if (unseen := ~np.isin(marks[-1], seen)).any():
                new[topic] = data.take(unseen)
        # A file caught while it is rewritten lacks rows that will be back.
        self._spool.add(place, np.concatenate(marks) if new else np.unique(seen), new)

    def _say(self, path: Path, remarks: list[str]) -> None:
        said = self._said.setdefault(path, set())
        for remark in [remark for remark in remarks if remark not in said][:20]:
            log.warning("%s: %s", path, remark)
        said.update(remarks)


def _series(path: Path) -> str:
    """What the files of one day after another have in common."""
    return re.sub(r"\d+", "", str(path))


def _fingerprint(thing: object) -> int:
    return int.from_bytes(hashlib.sha256(ascii(thing).encode()).digest()[:8])


def _fingerprints(topic: str, data: Observations) -> np.ndarray:
    """A number for each row's content. Missing cells add nothing, so a new column changes none."""
    names = np.array([_fingerprint((topic, name)) for name in data.variables], np.uint64)
    total = _mixed(
        _mixed(data.start.view(np.uint64) ^ np.uint64(_fingerprint(topic)))
        + data.end.view(np.uint64)
    )
    layers = {"values": data.values, "errors": data.errors}
    layers |= {str(code): np.where(cells, 1.0, np.nan) for code, cells in data.flags.items()}
    for label, cells in layers.items():
        if np.isnan(cells).all():
            continue
        mixed = _mixed(cells.view(np.uint64) ^ _mixed(names ^ np.uint64(_fingerprint(label))))
        total += np.where(np.isnan(cells), np.uint64(0), mixed).sum(axis=1)
    return total


def _mixed(numbers: np.ndarray) -> np.ndarray:
    """SplitMix64's finaliser. The results are stored, so they must not change with a library."""
    numbers = (numbers ^ numbers >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ numbers >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return numbers ^ numbers >> np.uint64(31)
