"""Puts samples back from files, and stands in for versions that are lost."""

from ...data.edits import FeedName
from ...data.times import BEGINNING, Span
from ..feeds import Feed
from ..files.partitions import Partition
from ..samples.revising import Reviser
from ..samples.trail import Region
from ..samples.versions import DERIVED, PLACES_AN_ENTRY, RECEIVED, Version, stated_values


class Restorer(Reviser):
    def register(
        self,
        name: FeedName,
        span: Span,
        first: Version,
        samples: list[Version],
        checksums: dict[str, str],
    ) -> None:
        """Take a partition's files as they are, without loading them into SQLite."""
        feed = self._feed(name, first)
        last = max((version.end for version in samples), default=BEGINNING)
        self._store.db.execute(
            "INSERT INTO partitions VALUES (?, ?, ?, 0, 1, NULL, NULL, ?, ?, ?, ?, NULL)",
            (feed.id, *span, last, len(samples), *map(checksums.get, ("samples", "superseded"))),
        )
        if samples:
            self._extend(feed, samples)
            feed.samples += len(samples)

    def reload(self, name: FeedName, partition: Partition, rows: dict[str, list[Version]]) -> None:
        """Put into SQLite what is left of an archived partition."""
        feed = self._feed(name)
        self._store.db.execute(
            "UPDATE partitions SET in_store = 1, checksum = iif(?, checksum, NULL),"
            " superseded_checksum = iif(?, superseded_checksum, NULL) WHERE feed = ? AND start = ?",
            ("samples" in rows, "superseded" in rows, *partition[:2]),
        )
        for table, versions in rows.items():
            self._samples.put(table, feed, versions)
        feed.samples += len(rows.get("samples", ())) - partition.samples
        self._revised[name].partitions[partition.start] = BEGINNING
        self._revised[name].shrank = True

    def put_derived(self, name: FeedName, versions: list[Version]) -> None:
        """Take a file's derived samples as they are, until their region is settled."""
        feed = self._feed(name, versions[0])
        for version in versions:
            self._open(feed, version)
        starts = {version.start for version in versions}
        others = self._samples.at("samples", feed, starts)
        self._keep_apart(feed, [version for version in others if version.mark != DERIVED])
        self._write(feed, versions, {version.start: version for version in others})

    def keep_orphans(self, region: Region) -> None:
        """Let derived samples stand for themselves where what they were made of is lost."""
        if not (feed := self._known(region.feed)):
            return
        derived = {
            v.start: v for v in self._samples.current(feed, *region[1:]) if v.mark == DERIVED
        }
        due = self._due(region.feed, derived)[0] if derived else {}
        # After every edit so far, which they have all been through.
        arrival = self._entry * PLACES_AN_ENTRY - 1
        orphans = [
            version._replace(mark=RECEIVED, arrival=arrival)
            for start, version in derived.items()
            if due.get(start) != version
        ]
        self._write(feed, orphans, {version.start: derived[version.start] for version in orphans})

    def drop_orphans(self, region: Region) -> None:
        """Those whose own versions are back would stand twice after an undo."""
        if not (feed := self._known(region.feed)):
            return
        self.open_span(feed, region[1:])
        starts = {
            version.start
            for table in ("samples", "superseded")
            for version in self._samples.rows(table, feed, region[1:])
            if _is_orphan(version)
        }
        slots = self._as_arrived(feed, starts)
        for start, versions in slots.items():
            for orphan in filter(_is_orphan, versions):
                if self._has_versions(region.feed, orphan):
                    self._store.db.execute(
                        "DELETE FROM superseded WHERE feed = ? AND start = ? AND arrival = ?",
                        (feed.id, start, orphan.arrival),
                    )
                    stale = {start: orphan} if self._is_the_sample(feed, orphan) else {}
                    self._revised[feed.name].partitions.setdefault(
                        self._open(feed, orphan), BEGINNING
                    )
                    self._write(feed, [], stale)
        self._settle_places(region.feed, slots, self._trail)

    def _is_the_sample(self, feed: Feed, version: Version) -> bool:
        return version in self._samples.at("samples", feed, [version.start])

    def _has_versions(self, name: FeedName, orphan: Version) -> bool:
        found = [
            version
            for source, starts in self._arrived_at(name, [orphan.start]).items()
            for versions in self._as_arrived(self._feed(source), starts).values()
            for version in versions
            if not _is_orphan(version)
        ]
        values = {cell for v in found for cell in stated_values(v, self._layouts).items()}
        return any(version.received == orphan.received for version in found) and (
            stated_values(orphan, self._layouts).items() <= values
        )


def _is_orphan(version: Version) -> bool:
    """No message has this many samples."""
    is_last_place = version.arrival > 0 and (version.arrival + 1) % PLACES_AN_ENTRY == 0
    return is_last_place and version.mark != DERIVED
