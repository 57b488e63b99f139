"""One station or city over a span of one run: all that a view may read."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ....connectors.data.observations import Floats, Observations, Times
from ....connectors.data.results import Results
from ....connectors.data.times import DAY, HOUR, Span, whole_bins
from ....connectors.store import Store
from ....connectors.store.feeds import Feed
from ....connectors.store.runs.view import RunView
from ....models.arrays import local_times, rows_holding
from ....stream.config import Config
from ....stream.config.station import StationConfig
from .. import charts
from ..analyses import with_data
from ..charts import Figure
from ..document import as_text

# Reading in slices keeps the unwanted columns of a wide table out of memory.
_SLICE = 30 * DAY
Wanted = tuple[str, ...] | Callable[[str], Any] | None


class Place(NamedTuple):
    name: str
    is_city: bool = False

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
        """The whole hours from its first sample to its last."""
        if not (feeds := self.feeds(config, run)):
            return None
        return whole_bins(min(f.first for f in feeds), max(f.last for f in feeds), HOUR)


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
    _read: dict[Any, Results] = field(default_factory=dict)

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

    def parts(self, table: str) -> list[str]:
        return [part for *_, part in self.run.keys(table, self.place.name)]

    def rows(self, table: str, part: str = "", wanted: Wanted = None, owner: str = "") -> Results:
        """The rows that reach into the span, with the `wanted` variables that they have."""
        key = table, owner or self.place.name, part
        if (key, wanted) not in self._read:
            first, last = self.run.extent(*key) or (0, 0)
            low, high = max(self.start - DAY, first), min(self.end, last)
            slices = (
                _narrowed(self.run.read(*key, start, min(start + _SLICE, high)), wanted)
                for start in range(low, high, _SLICE)
            )
            rows = Results.concat([*slices])
            first_row = int(np.searchsorted(rows.data.end, self.start, "right"))
            self._read[key, wanted] = rows.take(slice(first_row, None))
        return self._read[key, wanted]

    def overlapping(self, table: str, owner: str = "") -> Results:
        """As `rows`, for a short table whose rows may have begun long before the span."""
        rows = self.run.read(table, owner or self.place.name, end=self.end)
        return rows.take(rows.data.end > self.start)

    def lines(
        self, rows: Results, names: Collection[str], unit: str, title: str = ""
    ) -> list[Figure]:
        """A chart of those variables that hold a value, with their errors, or none.

        `names` may be a dict that gives each its title.
        """
        titles = names if isinstance(names, dict) else {name: label(name) for name in names}
        series = with_data({shown: rows.data.value(name) for name, shown in titles.items()})
        errors = with_data({shown: rows.data.error(name) for name, shown in titles.items()})
        return self._chart(charts.lines, rows, series, errors=errors, y_label=unit, title=title)

    def stacked(
        self, rows: Results, names: Sequence[str], unit: str, title: str = "", total: Any = None
    ) -> list[Figure]:
        series = with_data({label(name): rows.data.value(name) for name in names})
        overlay = None if total is None else with_data({"measured": total})
        return self._chart(charts.stacked, rows, series, overlay=overlay, y_label=unit, title=title)

    def framed(self, chart: Figure) -> Figure:
        """Give a chart over time the whole span, so that charts line up and silence shows."""
        edges = local_times(np.array([self.start, self.end]), self.timezone) // 1000
        chart["layout"]["xaxis"]["range"] = edges.tolist()
        return chart

    def local(self, times: Any) -> np.ndarray:
        """Times as the station's clock shows them, for a table."""
        return local_times(np.array(times, np.int64), self.timezone).view("datetime64[us]")

    def _chart(
        self, draw: Callable[..., Figure], rows: Results, series: dict[str, Floats], **options: Any
    ) -> list[Figure]:
        if not series:
            return []
        options |= {"provisional": ~rows.final, "timezone": self.timezone, "height": 290}
        return [self.framed(draw(middles(rows.data), series, **options))]


_LABELS = {
    "org": "Organics", "so4": "Sulfate", "no3": "Nitrate", "nh4": "Ammonium", "chl": "Chloride",
    "na": "Na⁺", "k": "K⁺", "mg": "Mg²⁺", "ca": "Ca²⁺", "pm25": "PM2.5", "o3": "O₃", "no2": "NO₂",
    "so2": "SO₂", "nh3": "NH₃", "hno3": "HNO₃", "hcl": "HCl", "ph": "pH", "temp": "Temperature",
    "ws": "Wind speed", "bc_ff": "Fossil fuel", "bc_bb": "Biomass burning", "n_total": "Total",
    "n_nucleation": "under 25 nm", "n_aitken": "25 to 100 nm", "n_accumulation": "100 to 300 nm",
    "n_coarse": "over 300 nm", "nox": "NOx", "alwc": "Water", "q_ratio": "Q/Qexp", "bc_880": "eBC",
    **{name: name.upper() for name in (
        "oc", "ec", "poc", "soc", "k1", "k2", "no", "rh", "aae", "oh", "pm1", "pm10",
        "elvoc", "lvoc", "svoc", "ivoc", "voc",
    )},
}  # fmt: skip


def label(variable: str) -> str:
    return _LABELS.get(variable, variable)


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
