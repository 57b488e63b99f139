"""The feeds that have reported, and how far each has come."""

from dataclasses import dataclass, fields

from ..data import limits
from ..data.times import HOUR, MINUTE
from .database import Database
from .layouts import Layouts

LATEST_DELAY = 6 * HOUR
"""A span closes this long after its end, whatever has arrived."""
CLOCK_TOLERANCE = 5 * MINUTE


@dataclass
class Feed:
    id: int
    station: str
    instrument: str
    first: int
    """Start of the earliest sample."""
    last: int
    """End of the latest sample."""
    longest: int
    cadence: int
    """Usual length of a recent sample."""
    closed: int
    """The whole hour up to which this feed's spans are closed."""
    received: int
    samples: int
    duplicates: int
    corrections: int
    remote: bool = False
    """Another host of the cluster has its samples, and sends its hourly means here."""
    retired: bool = False
    """It was taken out of service, so its silence is no fault."""

    @property
    def name(self) -> tuple[str, str]:
        return self.station, self.instrument


def closed_until(last: int, now: int) -> int:
    """The whole hour that a feed has passed, or else the one that the clock has given up on."""
    return min(max(last, now - LATEST_DELAY), now + CLOCK_TOLERANCE) // HOUR * HOUR


class Feeds:
    """A feed whose samples are all held, erased or moved away is known only to `ever`."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, station: str, instrument: str) -> Feed | None:
        feed = self.ever(station, instrument)
        return feed if feed and (feed.samples or feed.remote) else None

    def ever(self, station: str, instrument: str) -> Feed | None:
        found = self._select("WHERE station = ? AND instrument = ?", station, instrument)
        return found[0] if found else None

    def all_ever(self) -> list[Feed]:
        return self._select("")

    def of(self, station: str) -> dict[str, Feed]:
        """A station's feeds by instrument."""
        return {
            feed.instrument: feed for feed in self._select("WHERE station = ? AND samples", station)
        }

    def all(self, *, remote_too: bool = False) -> list[Feed]:
        return self._select("WHERE samples OR remote" if remote_too else "WHERE samples")

    def stations(self) -> list[str]:
        rows = self._db.execute("SELECT DISTINCT station FROM feeds WHERE samples ORDER BY 1")
        return [name for (name,) in rows]

    def create(self, station: str, instrument: str, start: int, end: int, now: int) -> Feed:
        """Register a feed by its first sample."""
        self.check_room(station, instrument)
        length = end - start
        row = (station, instrument, start, end, length, length, closed_until(0, now), now)
        insert = "INSERT INTO feeds VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0, 0, NULL)"
        self._db.execute(insert, row)
        return self._select("WHERE id = last_insert_rowid()")[0]

    def save(self, feed: Feed) -> None:
        self._db.execute(_SAVE, tuple(vars(feed).values()))

    def variables(self, feed: Feed) -> set[str]:
        rows = self._db.execute("SELECT name FROM feed_variables WHERE feed = ?", (feed.id,))
        return {name for (name,) in rows}

    def forget_variables(self, feed: Feed) -> None:
        for table in ("feed_layouts", "feed_variables"):
            self._db.execute(f"DELETE FROM {table} WHERE feed = ?", (feed.id,))

    def add_layouts(self, feed: Feed, used: set[int], layouts: Layouts) -> None:
        """Note the variables of layouts that a feed uses."""
        insert = "INSERT OR IGNORE INTO feed_layouts VALUES (?, ?)"
        for layout in used:
            if self._db.execute(insert, (feed.id, layout)).rowcount:
                names = [(feed.id, name) for name in layouts.names(layout)]
                added = self._db.executemany(
                    "INSERT OR IGNORE INTO feed_variables VALUES (?, ?)", names
                )
                if added.rowcount and len(self.variables(feed)) > limits.FEED_VARIABLES:
                    raise ValueError(f"feed is past the limit of {limits.FEED_VARIABLES} variables")

    def check_room(self, station: str, instrument: str) -> None:
        # Some file systems would put both spellings in one archive folder.
        twin = self._db.scalar(
            "SELECT station || '/' || instrument FROM feeds WHERE station = ?1 COLLATE NOCASE"
            " AND (station != ?1 OR instrument = ?2 COLLATE NOCASE)",
            station,
            instrument,
        )
        if twin:
            raise ValueError(f"name {station}/{instrument} differs from {twin} in letter case")
        others = self._db.scalar(
            "SELECT count(DISTINCT station) FROM feeds WHERE station != ?", station
        )
        if others >= limits.STATIONS:
            raise ValueError(f"station {station!r} is past the limit of {limits.STATIONS} stations")

    def _select(self, where: str, *parameters: str) -> list[Feed]:
        query = f"SELECT {COLUMNS}, seal FROM feeds {where} ORDER BY station, instrument"
        return [Feed(*row) for row in self._db.checked(query, *parameters)]


COLUMNS = ", ".join(column.name for column in fields(Feed))
_SAVE = "UPDATE feeds SET {} WHERE id = ?1".format(
    ", ".join(f"{column.name} = ?{at}" for at, column in enumerate(fields(Feed), 1) if at > 3)
)
