"""The tables of `supersite export`."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from ...connectors.data.observations import Observations, as_datetimes
from ...connectors.data.pieces import Pieces, Scratch, rows_a_piece
from ...connectors.data.results import Results
from ...connectors.data.times import BEGINNING, FOREVER, HOUR, Span, parse_span, whole_bins
from ...connectors.exports.tables import observation_columns, result_columns
from ...connectors.store.feeds import Feed
from ...connectors.store.runs.view import RunView
from ...connectors.store.samples.packing import unpack
from ...connectors.store.samples.versions import HELD
from ...models.settings import duration
from ...stream.config import Config
from ...stream.qc.spellings import idle_settings, matching
from ...stream.qc.stored_samples import aligned_rows, checked_samples, cycle_of, with_variables
from ..editing.listing import chosen_edits, edit_columns
from .calendar import UNITS, Calendar
from .observations import qualified, sample_columns, write_observations

log = logging.getLogger(__name__)

NOTES = ("health", "events", "quarantine", "held", "edits", "audit", "notes")
MOST_CELLS = 100_000_000


@dataclass(frozen=True)
class Selection:
    table: str
    owner: str | None = None
    instrument: str | None = None
    span: Span = (BEGINNING, FOREVER)
    raw: bool = False
    average: int | str | None = None
    """A length, or a unit of the calendar."""
    bounds: tuple[str | None, ...] = (None, None)
    """The span as it was written, since a calendar reads it in local time."""

    @classmethod
    def of(
        cls,
        table: str,
        station: str | None,
        city: str | None,
        instrument: str | None,
        *span: str | None,
        raw: bool,
        average: str | None,
    ) -> Self:
        if station and city:
            raise ValueError("give --station or --city, not both")
        step = _step(average) if average else None
        return cls(table, station or city, instrument, parse_span(*span), raw, step, span)

    @property
    def is_of_samples(self) -> bool:
        return self.table == "observations" and not self.average


class Exporter:
    def __init__(self, config: Config, view: RunView, selection: Selection) -> None:
        self._config, self._view, self._store, self._chosen = config, view, view.live, selection
        owner = selection.owner
        # A station that was erased still has a past in the notes.
        feeds = (
            self._store.feeds.all_ever() if selection.table in NOTES else self._store.feeds.all()
        )
        known = [*(feed.station for feed in feeds), *config.stations, *config.cities]
        if (
            owner
            and owner not in known
            and selection.table != "quarantine"
            and not view.keys(owner=owner)
        ):
            raise ValueError(f"there is no station or city {owner!r}{_choices(known)}")
        self._calibrated: bool | None = None
        if selection.table != "observations" and (selection.raw or selection.average):
            raise ValueError("--raw and --average go with the table `observations`")

    def columns(self) -> dict[str, Any]:
        return self._marked(self._columns())

    def write_observations(self, target: Path | BinaryIO, scratch: Scratch) -> None:
        """As CSV or Parquet, of any size."""
        feeds = {f.instrument: Pieces(scratch, self._starting(f)) for f in self._feeds()}
        write_observations(feeds, target, self._marked)

    def samples_in_pieces(self, scratch: Scratch) -> tuple[Pieces, str, str]:
        """Like `samples`, for observations of any size."""
        feed = self._one_feed()
        return Pieces(scratch, self._starting(feed)), *feed.name

    def check_calibrations(self) -> bool:
        """Whether the export must say that it is calibrated, lest `fit` or `import` do it again.

        It warns, once, of calibrations and ranges that fit no variable.
        """
        if self._calibrated is None:
            chosen = self._chosen
            measured = chosen.table in ("observations", "aligned") and not chosen.raw
            feeds = self._store.feeds.of(self._owner()) if measured else {}
            own = [feed for name, feed in feeds.items() if chosen.instrument in (None, name)]
            self._calibrated = sum(map(self._is_calibrated, own)) > 0
        return self._calibrated

    def _is_calibrated(self, feed: Feed) -> bool:
        station = self._config.station(feed.station)
        declared = station.instruments.get(feed.instrument)
        stated = self.stated(*feed.name)
        for lacking in idle_settings(stated, station, feed.instrument).values() if declared else ():
            log.warning("%s/%s has %s", *feed.name, lacking)
        return bool(declared and matching(stated, declared.calibrated_variables).any())

    def _marked(self, columns: dict[str, Any]) -> dict[str, Any]:
        if self.check_calibrations():
            columns["calibrated"] = np.ones(len(columns["start"]), bool)
        return columns

    def _columns(self) -> dict[str, Any]:
        table = self._chosen.table
        if table in ("edits", "audit", "notes"):
            chosen, trail = self._chosen, self._store.edits.trail
            edits = chosen_edits(trail, table, chosen.owner, chosen.instrument, chosen.span)
            return edit_columns(edits, table)
        if table in NOTES:
            return getattr(self, f"_{table}")()
        if self._chosen.is_of_samples:
            feeds = self._check_size(self._feeds())
            return sample_columns({feed.instrument: self._whole(feed) for feed in feeds})
        if table == "capture":
            from .totals import capture_columns

            return capture_columns(self._config, self._calendar(), self._feeds(), self._read)
        rows = _joined(self._results())
        columns = result_columns(rows)
        if isinstance(unit := self._chosen.average, str):
            times = {edge: columns.pop(edge) for edge in ("start", "end")}
            return times | {"period": self._calendar().names(unit, rows.data.start)} | columns
        return columns

    def samples(self) -> tuple[Observations, str, str | None]:
        """The selection for an exchange format, with its station and its only instrument."""
        if self._chosen.table in (*NOTES, "capture"):
            raise ValueError(f"the table {self._chosen.table} can only be written as a plain table")
        if self._chosen.is_of_samples:
            feed = self.only_feed()
            return self._whole(feed), feed.station, feed.instrument
        parts = self._results()
        instrument = next(iter(parts)) if len(parts) == 1 else None
        return _joined(parts).data, self._owner(), instrument or None

    def only_feed(self) -> Feed:
        return self._check_size([self._one_feed()])[0]

    def stated(self, station: str, instrument: str | None) -> list[str]:
        """The variables that a feed has given itself."""
        feed = self._store.feeds.get(station, instrument or "")
        return list(self._store.feeds.variables(feed)) if feed else []

    def pieces(self, feed: Feed, raw: bool) -> Iterator[Observations]:
        """The checked samples that start in the span, a few at a time. `raw` ones get the flags."""
        for span in self._store.samples.pieces(feed, *self.span):
            data = checked_samples(self._store, self._config, feed, *span)
            if raw:
                given = self._store.samples.read(feed, *span)
                data = replace(given, flags=data.select(given.variables).flags)
            yield data.take(data.start >= span[0])

    def weather(self, station: str) -> Observations:
        """Hourly means of the station's weather, if it has any."""
        feed = self._store.feeds.get(station, self._config.station(station).closure.weather_feed)
        return self._means(feed, HOUR).data if feed else Observations.empty()

    @property
    def span(self) -> Span:
        return self._chosen.span

    def _calendar(self) -> Calendar:
        return Calendar(self._config.station(self._owner()).timezone, *self._chosen.bounds)

    def _owner(self) -> str:
        if self._chosen.owner:
            return self._chosen.owner
        if self._chosen.table in ("observations", "capture"):
            return _only({name: name for name in self._store.feeds.stations()}, "--station")
        owners = {owner: owner for _, owner, _ in self._view.keys(self._chosen.table)}
        return _only(owners, "--station or --city") if owners else ""

    def _feeds(self) -> list[Feed]:
        feeds, name = self._store.feeds.of(self._owner()), self._chosen.instrument
        if name and name not in feeds:
            raise self._no_feed(name, list(feeds))
        return [feeds[name]] if name else list(feeds.values())

    def _no_feed(self, name: str, others: list[str]) -> ValueError:
        owner = self._owner()
        if name in self._config.station(owner).instruments:
            return ValueError(f"{owner}/{name} has no samples yet: `supersite import` loads files")
        return ValueError(f"{owner} has no instrument {name!r}{_choices(others)}")

    def _one_feed(self) -> Feed:
        return _only({feed.instrument: feed for feed in self._feeds()}, "--instrument")

    def _read(self, feed: Feed, start: int, end: int, names: Iterable[str] = ()) -> Observations:
        if self._chosen.raw:
            return with_variables(self._store.samples.read(feed, start, end), names)
        return checked_samples(self._store, self._config, feed, start, end, names)

    def _starting(self, feed: Feed) -> Iterator[Observations]:
        """The samples that start in the span, in pieces that have the variables of all."""
        names = self._store.samples.variables(feed, *self.span)
        for span in self._store.samples.pieces(feed, *self.span):
            data = self._read(feed, *span, names)
            yield data.take(data.start >= span[0])

    def _whole(self, feed: Feed) -> Observations:
        return Observations.concat(list(self._starting(feed)))

    def _results(self) -> dict[str, Results]:
        chosen = self._chosen
        if isinstance(chosen.average, str):
            from .totals import calendar_means

            return {
                feed.instrument: calendar_means(
                    self._config, self._calendar(), chosen.average, feed, self._read
                )
                for feed in self._feeds()
            }
        if chosen.average:
            return {feed.instrument: self._means(feed, chosen.average) for feed in self._feeds()}
        owner = self._owner()
        parts = [part for _, _, part in self._view.keys(chosen.table, owner)]
        if not parts and not self._view.keys(chosen.table):
            _check_table(chosen.table)
        if chosen.instrument:
            if chosen.instrument not in [*parts, *self._store.feeds.of(owner)]:
                raise self._no_feed(chosen.instrument, parts)
            parts = [part for part in parts if part in (chosen.instrument, "")]
        return {part: self._view.read(chosen.table, owner, part, *chosen.span) for part in parts}

    def _means(self, feed: Feed, step: int) -> Results:
        start, end = self._chosen.span
        instrument = self._config.station(feed.station).instrument(feed.instrument)
        start, end = whole_bins(max(start, feed.first - step), min(end, feed.last + step), step)
        rows = rows_a_piece(len(self._store.feeds.variables(feed)))
        piece = whole_bins(0, rows * feed.cadence, step)[1]
        cycle, parts = cycle_of(instrument) or 0, []
        for first in range(start, end, piece):
            samples = self._read(feed, first - cycle, first + piece + cycle)
            parts.append(aligned_rows(samples, instrument, step).between(first, first + piece))
        means = Results.concat(parts).between(*self._chosen.span)
        return replace(means, final=means.data.end <= feed.closed)

    def _check_size(self, feeds: list[Feed]) -> list[Feed]:
        """For observations that are held in memory whole."""
        start, end = self._chosen.span
        rows = sum(
            min(feed.samples, max(min(end, feed.last) - max(start, feed.first), 0) // feed.cadence)
            for feed in feeds
        )
        if rows * sum(len(self._store.feeds.variables(feed)) for feed in feeds) > MOST_CELLS:
            raise ValueError(
                f"that is over the limit of {MOST_CELLS:,} cells: narrow it with --instrument, "
                "--from and --to, use --average, or export to CSV, Parquet or netCDF"
            )
        return feeds

    def _health(self) -> dict[str, Any]:
        rows = self._view.store.notes.health(self._chosen.owner)
        rows = [row for row in rows if self._chosen.instrument in (None, row.subject)]
        return _records(rows, ("owner", "subject", "state", "message", "since"), ("since",))

    def _events(self) -> dict[str, Any]:
        rows = self._view.store.notes.events(self._chosen.owner, None, *self._chosen.span)
        names = ("start", "end", "owner", "kind", "subject", "active", "message")
        return _records(rows, names, ("start", "end"))

    def _quarantine(self) -> dict[str, Any]:
        rows = [
            row._replace(
                payload=row.payload.decode(errors="backslashreplace").replace("\0", r"\x00")
            )
            for row in self._store.quarantine.read(*self._chosen.span)
            if self._is_chosen(*[*row.topic.split("/"), "", ""][1:3])
        ]
        return _records(rows, ("received", "topic", "reason", "payload"), ("received",))

    def _held(self) -> dict[str, Any]:
        store = self._store
        rows = [
            (feed, version)
            for feed in store.feeds.all_ever()
            if self._is_chosen(*feed.name)
            for version in store.samples.rows("held", feed, self._chosen.span)
        ]
        columns = observation_columns(unpack([version for _, version in rows], store.layouts))
        times = {edge: columns.pop(edge) for edge in ("start", "end")}
        return (
            times
            | _records([feed for feed, _ in rows], ("station", "instrument"), ())
            | {"held_since": as_datetimes(np.array([version.received for _, version in rows]))}
            | {"held_because": np.array([HELD[version.mark] for _, version in rows], object)}
            | columns
        )

    def _is_chosen(self, station: str, instrument: str) -> bool:
        chosen = self._chosen
        return chosen.owner in (None, station) and chosen.instrument in (None, instrument)


def _step(average: str) -> int | str:
    try:
        return UNITS.get(average.strip().lower()) or duration(average)
    except ValueError as error:
        raise ValueError(f"{error}, nor day, month or year") from None


def _joined(parts: dict[str, Results]) -> Results:
    """Several instruments' rows as one row for each start. It is final if all of them are."""
    parts = {name: rows for name, rows in parts.items() if len(rows)}
    if len(parts) <= 1:
        return next(iter(parts.values()), Results.empty())
    renamed = qualified({name: rows.data for name, rows in parts.items()})
    starts = np.unique(np.concatenate([data.start for data in renamed]))
    names = tuple(name for data in renamed for name in data.variables)
    values, errors = np.full((2, len(starts), len(names)), np.nan)
    coverage, final = np.zeros(values.shape), np.ones(len(starts), bool)
    ends, labels, first = np.zeros(len(starts), np.int64), {}, 0
    for part, rows in parts.items():
        at, columns = (
            np.searchsorted(starts, rows.data.start),
            slice(first, first + len(rows.data.variables)),
        )
        values[at, columns], errors[at, columns] = rows.data.values, rows.data.errors
        coverage[at, columns], ends[at], first = rows.coverage, rows.data.end, columns.stop
        final[at] &= rows.final
        for name, texts in rows.labels.items():
            labels[f"{part}.{name}"] = np.full(len(starts), "", object)
            labels[f"{part}.{name}"][at] = texts
    return Results(Observations(starts, ends, names, values, errors), final, coverage, labels)


def _records(rows: list[Any], names: tuple[str, ...], times: tuple[str, ...]) -> dict[str, Any]:
    return {
        name: np.array(
            [getattr(row, name) for row in rows], "datetime64[us]" if name in times else object
        )
        for name in names
    }


def _only(found: dict[str, Any], option: str) -> Any:
    if len(found) != 1:
        raise ValueError(
            f"choose one with {option}{_choices(list(found))}" if found else "there is no data yet"
        )
    return next(iter(found.values()))


def _choices(names: list[str]) -> str:
    names = sorted(set(names) - {""})
    return f": there are {', '.join(names[:20])}{', …' if len(names) > 20 else ''}" if names else ""


def _check_table(name: str) -> None:
    from ...stream.flow import product

    if name not in (tables := ["observations", "capture", *NOTES, *product().tables]):
        raise ValueError(f"there is no table {name!r}; the tables are {', '.join(sorted(tables))}")
