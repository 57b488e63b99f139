"""Result tables. A series is one table of one station or city, and of one part such as a feed."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from ..data.observations import Observations
from ..data.results import Results
from ..data.times import BEGINNING, FOREVER, Span
from .database import Database
from .layouts import Layouts
from .samples.packing import as_blobs, columns_of, gather, group_rows

Key = tuple[str, str, str]
"""Table, owner and part."""

_SERIES = "(SELECT id FROM series WHERE name = ? AND owner = ? AND part = ?)"
COLUMNS = "start, end, final, layout, numbers, labels"
_SELECT = f"SELECT {COLUMNS}, seal FROM results WHERE series = ?"


@dataclass(frozen=True)
class Revision:
    """What a write altered: the rows that it wrote, and those that it overwrote or removed."""

    new: Results
    old: Results


class Series:
    def __init__(self, db: Database, layouts: Layouts) -> None:
        self._db, self._layouts = db, layouts

    def read(
        self, table: str, owner: str, part: str = "", start: int = BEGINNING, end: int = FOREVER
    ) -> Results:
        """The rows that start in a span."""
        query = f"{_SELECT} AND start >= ? AND start < ? ORDER BY start"
        return self._unpack(query, (table, owner, part), int(start), int(end))

    def latest(
        self, table: str, owner: str, part: str = "", before: int = FOREVER, count: int = 1
    ) -> Results:
        """The last rows that start before a time."""
        query = (
            f"SELECT * FROM ({_SELECT} AND start < ? ORDER BY start DESC LIMIT ?) ORDER BY start"
        )
        return self._unpack(query, (table, owner, part), int(before), count)

    def keys(self, table: str | None = None, owner: str | None = None) -> list[Key]:
        """The series that hold rows."""
        rows = self._db.checked(
            "SELECT id, name, owner, part, seal FROM series WHERE coalesce(name = ?, 1)"
            " AND coalesce(owner = ?, 1) AND EXISTS (SELECT 1 FROM results WHERE series = id)"
            " ORDER BY 2, 3, 4",
            *(table, owner),
        )
        return [row[1:] for row in rows]

    def extent(self, table: str, owner: str, part: str = "") -> Span | None:
        """From the start of the first row to the end of the last."""
        query = f"SELECT {{}} FROM results WHERE series = {_SERIES} ORDER BY start {{}} LIMIT 1"
        first = self._db.scalar(query.format("start", "ASC"), table, owner, part)
        last = self._db.scalar(query.format("end", "DESC"), table, owner, part)
        return None if first is None else (first, last)

    def write(self, key: Key, span: Span, rows: Results) -> Revision:
        """Make `rows` the only ones that start in a span. Unchanged rows are left alone."""
        rows = _tidy(rows)
        starts = rows.data.start
        if len(rows) and not (
            span[0] <= starts[0] and starts[-1] < span[1] and (np.diff(starts) > 0).all()
        ):
            raise RuntimeError(f"rows of {key[0]} must start in the span written, in rising order")
        revision = _differences(self.read(*key, *span), rows)
        if len(revision.new) or len(revision.old):
            self._db.execute("INSERT OR IGNORE INTO series VALUES (NULL, ?, ?, ?, NULL)", key)
            series = self._db.scalar(f"SELECT {_SERIES}", *key)
            gone = set(revision.old.data.start.tolist()).difference(starts.tolist())
            self._db.executemany(
                "DELETE FROM results WHERE series = ? AND start = ?", [(series, s) for s in gone]
            )
            self._insert(series, revision.new)
        return revision

    def keep_only(self, start: int, end: int) -> None:
        self._db.execute("DELETE FROM results WHERE start < ? OR start >= ?", (start, end))

    def _insert(self, series: int, rows: Results) -> None:
        if not len(rows):
            return
        data = rows.data
        layout = self._layouts.id(data.variables)
        fields = zip(
            data.start.tolist(),
            data.end.tolist(),
            rows.final.astype(int).tolist(),
            [layout] * len(rows),
            as_blobs(np.hstack([data.values, data.errors, rows.coverage])),
            _label_texts(rows),
            strict=True,
        )
        self._db.insert(
            "INSERT INTO results VALUES {} ON CONFLICT DO UPDATE"
            " SET (end, final, layout, numbers, labels, seal) = (excluded.end, excluded.final,"
            " excluded.layout, excluded.numbers, excluded.labels, excluded.seal)",
            fields,
            series,
        )

    def _unpack(self, query: str, key: Key, *parameters: int) -> Results:
        series = self._db.scalar(f"SELECT {_SERIES}", *key)
        rows = self._db.checked(query, series, *parameters, key=series) if series else []
        if not rows:
            return Results.empty()
        starts, ends, final, ids, blobs, texts = columns_of(rows)
        groups = group_rows(ids)
        widest_first = sorted(map(self._layouts.names, groups), key=len, reverse=True)
        names = tuple(dict.fromkeys(name for own in widest_first for name in own))
        values, errors, coverage = (
            np.ascontiguousarray(layer)
            for layer in gather(blobs, groups, self._layouts, names, 3).swapaxes(0, 1)
        )
        coverage[np.isnan(coverage)] = 0.0
        data = Observations(
            np.array(starts, np.int64), np.array(ends, np.int64), names, values, errors
        )
        return Results(data, np.array(final, bool), coverage, _label_columns(texts))


def are_same(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return (a == b) | (np.isnan(a) & np.isnan(b))


def _tidy(rows: Results) -> Results:
    """A number that is not finite is missing, and a missing value has no error."""
    known = np.isfinite(rows.data.values)
    values = np.where(known, rows.data.values, np.nan)
    errors = np.where(known & np.isfinite(rows.data.errors), rows.data.errors, np.nan)
    coverage = np.where(np.isfinite(rows.coverage), rows.coverage, 0.0)
    return replace(rows, data=replace(rows.data, values=values, errors=errors), coverage=coverage)


def _differences(old: Results, new: Results) -> Revision:
    if not len(old) or not len(new):
        return Revision(new, old)
    _, in_old, in_new = np.intersect1d(old.data.start, new.data.start, True, return_indices=True)
    names = tuple(dict.fromkeys(new.data.variables + old.data.variables))
    before, after = old.take(in_old).select(names), new.take(in_new).select(names)
    same = (before.data.end == after.data.end) & (before.final == after.final)
    for a, b in (
        (before.data.values, after.data.values),
        (before.data.errors, after.data.errors),
        (before.coverage, after.coverage),
    ):
        same &= are_same(a, b).all(axis=1)
    for name in old.labels.keys() | new.labels.keys():
        same &= before.label(name) == after.label(name)
    kept = ((new, in_new[same]), (old, in_old[same]))
    return Revision(*(rows.take(np.delete(np.arange(len(rows)), own)) for rows, own in kept))


def _label_texts(rows: Results) -> list[str | None]:
    if not rows.labels:
        return [None] * len(rows)
    stated = (
        {name: str(text) for name, text in zip(rows.labels, texts, strict=True) if text}
        for texts in zip(*rows.labels.values(), strict=True)
    )
    return [msgspec.json.encode(own).decode() if own else None for own in stated]


def _label_columns(texts: list[str | None]) -> dict[str, np.ndarray]:
    if not any(texts):
        return {}
    labels = msgspec.json.decode(f"[{','.join([text or '{}' for text in texts])}]")
    names = dict.fromkeys(name for row in labels for name in row)
    return {name: np.array([row.get(name, "") for row in labels], object) for name in names}
