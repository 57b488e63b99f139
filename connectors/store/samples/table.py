"""Raw samples: recent ones in SQLite, the rest in the archive, read as one record."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ...data.observations import Observations
from ...data.pieces import cut
from ...data.times import BEGINNING, FOREVER, Span, merge_spans
from ...mqtt.messages import ROOT, encode
from ..database import LIST, Database, as_list
from ..feeds import Feed, Feeds
from ..files.partitions import Partition, Partitions
from ..layouts import Layouts
from .packing import sorted_names, unpack
from .versions import COLUMNS, RECEIVED, Version, as_version

_VERSIONS_A_PASS = 1000
_OVERLAPPING = "start >= ? AND start < ? AND end > ?"


class HeldGroup(NamedTuple):
    """A feed's samples that are held for one cause."""

    mark: int
    samples: int
    start: int
    end: int
    first_received: int
    last_received: int
    delay: int
    """The least time from a sample's end to its arrival."""


class Samples:
    """A `table` is `samples`, `superseded` or `held`."""

    def __init__(
        self, db: Database, feeds: Feeds, layouts: Layouts, partitions: Partitions
    ) -> None:
        self._db, self._feeds, self._layouts, self._partitions = db, feeds, layouts, partitions

    def read(self, feed: Feed, start: int = BEGINNING, end: int = FOREVER) -> Observations:
        """The samples that overlap a span, as received."""

        def recent(*bounds: int) -> Observations:
            return unpack(self._select("samples", feed, _OVERLAPPING, *bounds), self._layouts)

        parts = self._parts(feed, int(start), int(end), recent)
        names = sorted_names(frozenset().union(*(part.variables for part in parts)))
        return Observations.concat([part.widened(names) for part in parts])

    def variables(self, feed: Feed, start: int, end: int) -> set[str]:
        """Those of the samples that start in a span, and of any that share a file with them."""
        query = "SELECT DISTINCT layout FROM samples WHERE feed = ? AND start >= ? AND start < ?"
        with self._db.transaction(write=False):
            used = self._db.execute(query, (feed.id, int(start), int(end))).fetchall()
            names = {name for (layout,) in used for name in self._layouts.names(layout)}
            for partition in self._partitions.of(feed, start, end):
                if not partition.in_store and partition.checksum:
                    from ..files.parquet import decode_variables

                    names.update(decode_variables(self._partitions.newest_content(feed, partition)))
        return names

    def times(self, feed: Feed, start: int, end: int) -> Observations:
        """The same with no variables, which is several times faster."""

        def recent(*bounds: int) -> Observations:
            query = f"SELECT start, end FROM samples WHERE feed = ? AND {_OVERLAPPING} ORDER BY 1"
            rows = self._db.execute(query, (feed.id, *bounds))
            starts, ends = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 2).T
            return Observations.of(starts, ends, {})

        return Observations.concat(self._parts(feed, int(start), int(end), recent, times_only=True))

    def pieces(self, feed: Feed, start: int, end: int) -> Iterator[Span]:
        """Spans that share out the samples which start in a span, a piece to each."""
        for partition in self._partitions.of(feed, start, end):
            low, high = max(start, partition.start), min(end, partition.end)
            starts = self.times(feed, low, high).start
            yield from cut(starts[starts >= low], len(self._feeds.variables(feed)))

    def current(self, feed: Feed, start: int = BEGINNING, end: int = FOREVER) -> Iterator[Version]:
        """The samples that start in a span, in order, with how each arrived."""
        for partition in self._partitions.of(feed, start, end):
            low, high = max(start, partition.start), min(end, partition.end)
            if partition.in_store:
                for rows in self.rows_in_pieces("samples", feed, (low, high)):
                    yield from rows
            elif partition.checksum:
                from ..files.parquet import decode_versions

                content = self._partitions.newest_content(feed, partition)
                yield from decode_versions(
                    content, self._layouts, superseded=False, span=(low, high)
                )

    def has_over(self, count: int, feed: Feed, start: int, end: int) -> bool:
        """Those of an archive file are taken to be spread evenly."""
        count -= sum(
            own.samples * (min(end, own.end) - max(start, own.start)) // (own.end - own.start)
            for own in self._partitions.of(feed, start, end)
            if not own.in_store
        )
        query = "SELECT 1 FROM samples WHERE feed = ? AND start >= ? AND start < ? LIMIT 1 OFFSET ?"
        return count < 0 or bool(self._db.scalar(query, feed.id, start, end, count))

    def spans(self, feed: Feed, within: Span = (BEGINNING, FOREVER)) -> list[Span]:
        """The parts of a span in which a feed may have samples."""
        rows = self._db.execute("SELECT start, last FROM partitions WHERE feed = ?", (feed.id,))
        spans = [(max(start, feed.first, within[0]), min(last, within[1])) for start, last in rows]
        return merge_spans([span for span in spans if span[0] < span[1]])

    def rows(self, table: str, feed: Feed, span: Span = (BEGINNING, FOREVER)) -> list[Version]:
        """The rows in SQLite that start in a span."""
        rows = self._select(table, feed, "start >= ? AND start < ?", int(span[0]), int(span[1]))
        return list(map(as_version, rows))

    def rows_in_pieces(self, table: str, feed: Feed, span: Span) -> Iterator[list[Version]]:
        """Their own layouts give the width, since a feed that is erased has no variables."""
        query = f"SELECT start, layout FROM {table} WHERE feed = ? AND start >= ? AND start < ?"
        found = self._db.execute(f"{query} ORDER BY 1", (feed.id, int(span[0]), int(span[1])))
        starts, layouts = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 2).T
        width = max((len(self._layouts.names(own)) for own in set(layouts.tolist())), default=0)
        return (self.rows(table, feed, own) for own in cut(starts, width))

    def at(self, table: str, feed: Feed, starts: Collection[int]) -> list[Version]:
        rows = self._select(table, feed, f"start IN {LIST}", as_list(starts)) if starts else []
        return list(map(as_version, rows))

    def put(self, table: str, feed: Feed, versions: Iterable[Version]) -> None:
        self._db.insert(f"INSERT OR REPLACE INTO {table} VALUES {{}}", versions, feed.id)

    def remove(self, table: str, feed: Feed, starts: Collection[int]) -> int:
        query = f"DELETE FROM {table} WHERE feed = ? AND start IN {LIST}"
        return self._db.execute(query, (feed.id, as_list(starts))).rowcount if starts else 0

    def bring_in(self, feed: Feed, partition: Partition) -> None:
        """Load an archived partition back, so that late data meets its earlier versions."""
        if partition.in_store:
            return
        from ..files.parquet import decode_versions

        contents = {t: self._partitions.content(t, feed, partition) for t in partition.checksums()}
        for table, content in contents.items():
            versions = decode_versions(content, self._layouts, superseded=table == "superseded")
            while some := list(islice(versions, _VERSIONS_A_PASS)):
                self.put(table, feed, some)
        update = "UPDATE partitions SET in_store = 1 WHERE feed = ? AND start = ?"
        self._db.execute(update, (feed.id, partition.start))

    def last_before(self, feed: Feed, moment: int, count: int) -> list[Version]:
        """The last samples in SQLite that start before a time, newest first."""
        query = f"SELECT {COLUMNS}, seal FROM samples WHERE feed = ? AND start < ?"
        query += " ORDER BY start DESC LIMIT ?"
        return list(map(as_version, self._db.checked(query, feed.id, moment, count, key=feed.id)))

    def least_delay(self, feed: Feed, received_before: int) -> int:
        """From a sample's end to its arrival, among the last messages before a time, or 0."""
        query = (
            "SELECT min(delay) FROM (SELECT received - end AS delay FROM {} WHERE feed = ? AND"
            " received < ? AND origin IS NULL AND mark = {} ORDER BY start DESC LIMIT 1000)"
        )
        delays = [
            self._db.scalar(query.format(table, RECEIVED), feed.id, received_before)
            for table in ("samples", "superseded")
        ]
        return min((delay for delay in delays if delay is not None), default=0)

    def payload(self, version: Version) -> bytes:
        """A message that carries just this version."""
        return next(encode(unpack([version], self._layouts), version.revision))

    def held_groups(self, feed: Feed) -> list[HeldGroup]:
        rows = self._db.execute(
            "SELECT mark, count(*), min(start), max(end), min(received), max(received),"
            " min(received - end) FROM held WHERE feed = ? GROUP BY mark",
            (feed.id,),
        )
        return list(map(HeldGroup._make, rows))

    def held_counts(self) -> dict[str, int]:
        """How many samples of each topic are held."""
        return dict(
            self._db.execute(
                f"SELECT '{ROOT}/' || station || '/' || instrument, count(*)"
                " FROM held JOIN feeds ON feeds.id = feed GROUP BY feed"
            )
        )

    def _parts(
        self,
        feed: Feed,
        start: int,
        end: int,
        recent: Callable[[int, int, int], Observations],
        *,
        times_only: bool = False,
    ) -> list[Observations]:
        earliest = start - feed.longest + 1
        with self._db.transaction(write=False):
            found = [p for p in self._partitions.of(feed, earliest, end) if p.last > start]
            # One very long sample must not make every later read look far back.
            parts = [recent(max(earliest, found[0].start), end, start)] if found else []
            for partition in found:
                if not partition.in_store and partition.checksum:
                    from ..files.parquet import decode_observations

                    content = self._partitions.newest_content(feed, partition)
                    parts += decode_observations(content, start, end, times_only=times_only)
        return [part for part in parts if len(part)]

    def _select(self, table: str, feed: Feed, where: str, *parameters: int | str) -> list[Version]:
        order = "start" if table == "samples" else "start, arrival"
        query = f"SELECT {COLUMNS}, seal FROM {table} WHERE feed = ? AND {where} ORDER BY {order}"
        return self._db.checked(query, feed.id, *parameters, key=feed.id)
