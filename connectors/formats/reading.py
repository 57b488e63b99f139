"""What a reader works with, and what it hands back."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import numpy as np
from msgspec import structs

from ..data import limits
from ..data.observations import Observations
from ..data.times import MINUTE
from ..read_options import ReadOptions

MAX_BYTES = 512 * 2**20
MAX_CELLS = 100_000_000
MAX_COLUMNS = 10_000
MAX_STATIONS = limits.STATIONS
MAX_NAMED = 100
MAX_PROBLEMS = 1_000
"""Problems past this many are counted, not listed."""

Volume = Literal["ambient", "standard"]


@dataclass(frozen=True, order=True)
class Problem:
    """A row or a cell that was left out."""

    line: int
    reason: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"


@dataclass(frozen=True)
class Reading:
    format: str
    stations: Mapping[str, Observations]
    """The samples of each station. A file that names no station has the one key ""."""
    kind: str | None = None
    """The kind of instrument, if the format belongs to one."""
    volume: Volume | None = None
    notes: tuple[str, ...] = ()
    """Choices that the reader made and that the user should know of."""
    problems: tuple[Problem, ...] = ()
    problem_count: int = 0
    settled: bool = True
    """False while further rows could still move the start of these samples."""
    instruments: Mapping[str, Mapping[str, Observations]] = field(default_factory=dict)
    """For a table whose rows are of several instruments: each station's samples, by instrument."""
    subject: str | None = None
    """The PM variable that the title lines or the name speak of, for columns that are stations."""
    other_units: Mapping[str, str] = field(default_factory=dict)
    """Of the columns that are no known variables, for a user who says what they hold."""
    calibrated: bool = False
    """Whether this is an export that says that its station's calibrations are applied."""
    standard_temperature: float | None = None
    """°C of a standard volume, if the header gives it."""

    @property
    def observations(self) -> Observations:
        """The samples of a file that holds one station."""
        if len(self.stations) > 1:
            raise ValueError(f"the file holds several stations: {listing(list(self.stations))}")
        return next(iter(self.stations.values()), Observations.empty())

    def remarks(self, most: int = 20) -> list[str]:
        """The notes and the first problems, as lines for the user."""
        rest = self.problem_count - len(self.problems[:most])
        more = [f"{rest:,} more rows have problems"] if rest else []
        return [*self.notes, *map(str, self.problems[:most]), *more]


@dataclass
class Source:
    """One file on its way through a reader, and what there is to say about it."""

    name: str
    options: ReadOptions
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    problem_count: int = 0
    settled: bool = True
    growing: bool = False
    """Whether more rows may come, so that the last one tells nothing."""
    usual_order: str | None = None
    """The order of day and month that the format's maker uses."""
    usual_units: tuple[str, ...] = ()
    """Those that the format implies, where the file states none."""
    hints: list[date] = field(default_factory=list)
    """Dates near the samples, known from elsewhere, which can settle the order of day and month."""
    years: set[int] | None = None
    """Those that the name and header mention. None for a format that puts short years last."""
    watched: range | None = None
    """In an excerpt of a file, the only lines whose problems count."""
    sample_lines: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    """The starts of each series of samples that was made, and the lines that they stand in."""
    notes_of_cells: set[str] = field(default_factory=set)
    other_units: dict[str, str] = field(default_factory=dict)
    unnamed_units: dict[str, str] = field(default_factory=dict)
    """Those of unknown variables that the file states elsewhere than in their names."""

    @property
    def mapped(self) -> dict[str, str]:
        """The config's `columns`, by titles in lower case."""
        return {title.lower(): name for title, name in self.options.columns.items()}

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def note_cells(self, text: str) -> None:
        """A note on single cells, which tells of no choice that holds for other rows."""
        self.note(text)
        self.notes_of_cells.add(text)

    def note_unread(self, titles: list[str]) -> None:
        if titles:
            self.note(f"not read: {listing(titles, MAX_NAMED)}")

    def assume_interval(self, length: int) -> None:
        """For a sample that has a file of its own, so that no further row will show its length."""
        if not self.options.interval:
            self.options = structs.replace(self.options, interval=f"{length // MINUTE}min")
            self.note(f"the sample is taken to last {self.options.interval} (see --interval)")

    def report(self, lines: np.ndarray, bad: np.ndarray, reason: Callable[[int], str]) -> None:
        """Record a problem for each true element of `bad`. `reason` is given its index."""
        found = np.flatnonzero(bad)
        if self.watched is not None:
            found = found[(lines[found] >= self.watched.start) & (lines[found] < self.watched.stop)]
        self.problem_count += len(found)
        for index in found[: MAX_PROBLEMS - len(self.problems)].tolist():
            self.problems.append(Problem(int(lines[index]), reason(index)))

    def hint_from(self, name: str) -> None:
        """Take a date such as 20240805 or 2024-08-05 in a file's name as a hint."""
        for parts in re.findall(r"(?<!\d)((?:19|20)\d\d)[-_ ]?(\d\d)[-_ ]?(\d\d)", name):
            with suppress(ValueError):
                self.hints.append(date(*map(int, parts)))

    def reading(
        self,
        format: str,
        samples: Observations | Mapping[str, Observations],
        kind: str | None = None,
        volume: Volume | None = None,
    ) -> Reading:
        stations = {"": samples} if isinstance(samples, Observations) else samples
        problems = tuple(sorted(self.problems))
        if not any(len(data) for data in stations.values()):
            cause = f" ({problems[0]})" if problems else ""
            raise ValueError(f"this {format} holds no readable sample{cause}")
        held = {name for data in stations.values() for name in data.variables}
        if kept := [f"{n} in {unit}" for n, unit in self.unnamed_units.items() if n in held]:
            self.note(f"not in the catalogue, so stored with no unit: {listing(kept, MAX_NAMED)}")
        notes = tuple(self.notes)
        return Reading(
            format, stations, kind, volume, notes, problems, self.problem_count, self.settled
        )


def listing(names: list[str], most: int = 8) -> str:
    """Some names for a message.

    >>> listing(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def check_size(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise ValueError(f"{columns:,} columns are over the limit of {MAX_COLUMNS:,}")
    if rows * columns > MAX_CELLS:
        raise ValueError(f"{rows * columns:,} cells are over the limit of {MAX_CELLS:,}: split it")
