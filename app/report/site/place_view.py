"""One station or city over a span of one run: all that a view may read."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ....connectors.data.observations import Floats, Observations, Times
from ....connectors.data.results import Results
from ....connectors.data.times import DAY, HOUR, Span, whole_bins
from ....connectors.store import Store
from ....connectors.store.feeds import Feed
from ....connectors.store.runs.view import RunView
from ....models.arrays import rows_holding
from ....stream.config import Config
from ....stream.config.station import StationConfig
from ....stream.engine.columns import ONE, Chart
from ....stream.engine.sources import ALIGNED, Table
from ....stream.methods.episodes.tables import EPISODES
from ....stream.qc.stored_samples import checked_samples
from .. import charts
from ..analyses import with_data
from ..chart_numbers import local_clock, milliseconds
from ..charts import Figure
from ..document import as_text
from ..timeline import YEAR
from .flagged import mark_flags
from .marks import mark_edits, mark_episodes

# Reading in slices keeps the unwanted columns of a wide table out of memory.
_SLICE = 30 * DAY
MOST_SAMPLES, MOST_CELLS = 12_000, 500_000
"""That a view reads of one instrument. Beyond them it has the hourly means."""
Wanted = tuple[str, ...] | Callable[[str], Any] | None


class Place(NamedTuple):
    name: str
    is_city: bool = False

    @property
    def key(self) -> str:
        """Its name in the page's address."""
        return "city:" * self.is_city + self.name

    def stations(self, config: Config) -> tuple[str, ...]:
        if not self.is_city:
            return (self.name,)
        city = config.cities[self.name]
        return tuple(dict.fromkeys(city.stations + city.supersites))

    def timezone(self, config: Config) -> str:
        zones = (config.station(name).timezone for name in self.stations(config))
        return next(filter(None, zones), "UTC")

    def feeds(self, config: Config, run: RunView) -> list[Feed]:
        """A station's own, or the PM2.5 feeds of a city, wherever they are processed."""
        if not self.is_city:
            return list(run.live.feeds.of(self.name).values())
        city = config.cities[self.name]
        return [feed for name in city.stations if (feed := run.live.feeds.get(name, city.feed))]

    def extent(self, config: Config, run: RunView) -> Span | None:
        """The whole hours of its record, without a stray day that lies over a year before it."""
        if not (feeds := self.feeds(config, run)):
            return None
        first, last = whole_bins(min(f.first for f in feeds), max(f.last for f in feeds), HOUR)

        def newest_before(time: int) -> int:
            rows = (run.live.results.latest(ALIGNED.name, *f.name, before=time) for f in feeds)
            return max((start for one in rows for start in one.data.start.tolist()), default=first)

        while first + YEAR < last and (stray := newest_before(first + YEAR)) < first + DAY:
            hours = range(first + YEAR, last, HOUR)
            at = bisect_left(hours, True, key=lambda hour: newest_before(hour + 1) > stray)
            if at == len(hours):
                break
            first = hours[at]
        return first, last


def places(config: Config, run: RunView) -> list[Place]:
    """Stations with several instruments first, then cities, then the other stations."""
    counts = dict.fromkeys(config.stations, 0)
    for feed in run.live.feeds.all():
        counts[feed.station] = counts.get(feed.station, 0) + 1
    names = sorted(counts, key=lambda name: (-counts[name], name))
    several = [Place(name) for name in names if counts[name] > 1]
    others = [Place(name) for name in names if counts[name] <= 1]
    return several + [Place(name, True) for name in config.cities] + others


@dataclass
class PlaceView:
    config: Config
    run: RunView
    place: Place
    start: int
    end: int
    now: int
    on_page: bool = False
    """The live page can lead from one view to another, and a report cannot."""
    episode: str = ""
    """The id of the episode that is opened."""
    _read: dict[Any, Any] = field(default_factory=dict)

    @property
    def station(self) -> StationConfig:
        return self.config.station(self.place.name)

    @property
    def timezone(self) -> str:
        return self.place.timezone(self.config)

    def feeds(self, *kinds: str) -> list[Feed]:
        """The place's feeds of these kinds, or all of them."""
        feeds = self.place.feeds(self.config, self.run)
        return [feed for feed in feeds if not kinds or self.kind(feed.instrument) in kinds]

    def kind(self, instrument: str) -> str:
        declared = self.station.instruments.get(instrument)
        return (declared and declared.kind) or instrument

    def feed_name(self, feed: Feed) -> str:
        return feed.station if self.place.is_city else feed.instrument

    def cities(self) -> list[str]:
        """The place itself, or the cities that a station belongs to."""
        if self.place.is_city:
            return [self.place.name]
        listed = self.config.cities.items()
        return [name for name, city in listed if self.place.name in city.stations + city.supersites]

    @property
    def reaches_newest(self) -> bool:
        """Only then does what holds now belong with it."""
        return all(feed.last <= self.end for feed in self.feeds())

    def description(self) -> str:
        start, end = map(as_text, self.local([self.start, self.end]))
        refit = self.run.run_of(self.place.name)
        run = f" · with re-fit {refit.record.name}" if refit else ""
        return f"{start} to {end} ({self.timezone}){run}"

    def hours(self) -> Observations:
        start = np.arange(self.start // HOUR * HOUR, self.end, HOUR)
        return Observations.of(start, start + HOUR, {})

    def since(self, start: int) -> "PlaceView":
        return replace(self, start=start, _read={})

    def store_at(self, time: int) -> Store:
        """The store whose results are shown for a time."""
        refit = self.run.run_of(self.place.name)
        if refit and self.place.name in refit.record.stations:
            return refit.store if refit.record.start <= time < refit.record.end else self.run.live
        return self.run.live

    def parts(self, table: Table) -> list[str]:
        return [part for *_, part in self.run.keys(table.name, self.place.name)]

    def rows(self, table: Table, part: str = "", wanted: Wanted = None, owner: str = "") -> Results:
        """The rows that reach into the span, with the `wanted` variables that they have."""
        key = table.name, owner or self.place.name, part
        read = self._read.setdefault(("rows", key), {})
        for earlier, rows in read.items():
            if earlier in (None, wanted) or (
                isinstance(earlier, tuple) and isinstance(wanted, tuple) and {*wanted} <= {*earlier}
            ):
                return _narrowed(rows, wanted)
        first, last = self.run.extent(*key) or (0, 0)
        low, high = max(self.start - DAY, first), min(self.end, last)
        slices = (
            _narrowed(self.run.read(*key, start, min(start + _SLICE, high)), wanted)
            for start in range(low, high, _SLICE)
        )
        rows = Results.concat([*slices])
        first_row = int(np.searchsorted(rows.data.end, self.start, "right"))
        read[wanted] = rows.take(slice(first_row, None))
        return read[wanted]

    def samples(self, feed: Feed, span: Span) -> Observations:
        """With their flags, and the values that those make invalid."""
        if (key := (feed.name, span)) not in self._read:
            self._read[key] = checked_samples(self.run.live, self.config, feed, *span)
        return self._read[key]

    def readable_length(self, feed: Feed) -> float:
        """For how long a stretch of time a feed's samples are few enough to be read."""
        if feed.remote:
            return 0
        most = min(MOST_SAMPLES, MOST_CELLS / max(len(self.run.live.feeds.variables(feed)), 1))
        # An instrument may once have sampled faster than it does now.
        step = min(feed.cadence, (feed.last - feed.first) / max(feed.samples, 1))
        return np.inf if feed.samples <= most else max(most * step, HOUR / 12)

    def has_few_samples(self, feed: Feed) -> bool:
        span = min(self.end, feed.last) - max(self.start, feed.first)
        return not feed.remote and span <= self.readable_length(feed)

    def overlapping(self, table: Table, owner: str = "", part: str = "") -> Results:
        """As `rows`, for a short table whose rows may have begun long before the span."""
        key = table.name, owner or self.place.name, part
        if key not in self._read:
            rows = self.run.read(*key, end=self.end)
            self._read[key] = rows.take(rows.data.end > self.start)
        return self._read[key]

    def episodes(self, city: str) -> Observations:
        """The live ones stand in where a re-fit left the city out."""
        if self.run.record and city not in self.run.record.cities:
            live = self.run.live.results.read(EPISODES.name, city, "").data
            return live.overlapping(self.start, self.end)
        return self.overlapping(EPISODES, city).data

    def valid_rows(self, table: Table, part: str = "") -> Results:
        rows = self.overlapping(table, part=part) if table.episodic else self.rows(table, part)
        return rows.take(rows.data.value(table.invalid) != 1) if table.invalid else rows

    def left_out(self, table: Table, part: str = "") -> str:
        """How many rows are not drawn, and why."""
        if not table.invalid:
            return ""
        rows = self.rows(table, part)
        reasons = rows.label("reason")[rows.data.value(table.invalid) == 1]
        counts = Counter(word.replace("_", " ") for text in reasons for word in text.split())
        listed = ", ".join(f"{reason} in {count:,}" for reason, count in counts.most_common())
        said = f"{table.label(table.invalid)}, and not drawn: {len(reasons):,} of {len(rows):,}"
        return f"{said} values ({listed})." if len(reasons) else ""

    def measured_by(self, kind: str) -> Observations:
        """Hourly means of the feed named after its kind, or else of the first of that kind."""
        names = (feed.instrument for feed in self.feeds(kind))
        return self.rows(ALIGNED, min(names, key=lambda name: name != kind, default=kind)).data

    def titled(self, title: str, part: str) -> str:
        """A chart names its part, unless that is the only feed of its kind."""
        return f"{title} ({part})" if part and len(self.feeds(self.kind(part))) != 1 else title

    def draw(
        self,
        table: Table,
        chart: Chart,
        part: str = "",
        *,
        rows: Results | None = None,
        total: Floats | None = None,
        instrument: str = "",
    ) -> list[Figure]:
        """A declared chart of a table's valid rows, or of `rows`. None if it has no value.

        Hourly means given as `rows` name their `instrument`.
        """
        rows = self.valid_rows(table, part) if rows is None else rows
        data = rows.data
        series = with_data({n: data.value(n) for n in table.charted(chart, data.variables)})
        if not series:
            return []
        options: dict[str, Any] = {
            "title": self.titled(chart.title, part),
            "y_label": axis_label(chart.quantity, table.unit(next(iter(series)))),
            "legend": {name: table.label(name) for name in series},
            "provisional": ~rows.final,
            "timezone": self.timezone,
            "height": 290,
        }
        instrument = instrument or part * (table == ALIGNED)
        if chart.kind == "lines":
            errors = with_data({name: data.error(name) for name in series})
            drawn = charts.lines(data.start, series, end=data.end, errors=errors, **options)
        else:
            options["overlay"] = None if total is None else with_data({"measured": total})
            options["sparse"] = chart.kind == "shares"
            drawn = charts.stacked(data.start, series, end=data.end, **options)
        if instrument:
            return [self.measured_frame(drawn, instrument, series)]
        return [self.framed(drawn, *self._inputs(table))]

    def measured_frame(self, chart: Figure, instrument: str, variables: Iterable[str]) -> Figure:
        """As `framed`, with the flags of an instrument's own samples."""
        feed = self.run.live.feeds.get(self.place.name, instrument)
        mark_flags(chart, self, [(feed, name) for name in variables if feed])
        return self.framed(chart, instrument)

    def _inputs(self, table: Table) -> list[str]:
        """The feeds that a table's section of the config names."""
        section = getattr(self.station, table.section, None)
        keys = (key for key in getattr(section, "__struct_fields__", ()) if key.endswith("feed"))
        return [*getattr(section, "feeds", ()), *(getattr(section, key) for key in keys)]

    def framed(self, chart: Figure, *instruments: str) -> Figure:
        """Give a chart over time the whole span, so that charts line up and silence shows.

        One whose values fill only a sliver of several years keeps to their days. It also gets the
        episodes, and the edits of the `instruments` that it follows from.
        """
        edges = milliseconds([self.start, self.end], self.timezone)
        own = [x for trace in chart["data"] for x in trace["x"][:1] + trace["x"][-1:] if x]
        if self.end - self.start > YEAR and own and np.ptp(own) < np.ptp(edges) / 5:
            edges = [x // 1000 for x in whole_bins(min(own) * 1000, max(own) * 1000 + 1, DAY)]
        chart["layout"]["xaxis"]["range"] = edges
        chart["layout"].setdefault("shapes", [])
        for city in self.cities():
            episodes = self.episodes(city)
            mark_episodes(chart, episodes.start, episodes.end, self.timezone)
        mark_edits(chart, self, instruments)
        chart["instruments"] = instruments
        return chart

    def local(self, times: Any) -> np.ndarray:
        return local_clock(np.array(times, np.int64), self.timezone)

    def day(self, time: int) -> str:
        return as_text(self.local([time])[0])[:10]


def axis_label(quantity: str, unit: str) -> str:
    return quantity if unit in ("", ONE) else f"{quantity} ({unit})"


def middles(data: Observations) -> Times:
    return (data.start + data.end) // 2


def sampled(data: Observations, name: str, at: Observations) -> Floats:
    """A variable in the row that holds the middle of each row of `at`."""
    row = rows_holding(middles(at), data.start, data.end)
    return np.append(data.value(name), np.nan)[row]


def _narrowed(rows: Results, wanted: Wanted) -> Results:
    if wanted is None:
        return rows
    keep = wanted.__contains__ if isinstance(wanted, tuple) else wanted
    return rows.select([name for name in rows.data.variables if keep(name)])
