"""The files of a `fit` command, read and checked as the live run would their samples."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from msgspec import structs

from ...connectors import catalogue
from ...connectors.data.observations import Observations
from ...connectors.data.results import Results
from ...connectors.data.times import HOUR
from ...connectors.data.zones import zone
from ...connectors.formats.joining import merge
from ...connectors.read_options import ReadOptions
from ...stream.config import Config, load_config
from ...stream.config.instrument import InstrumentConfig
from ...stream.config.station import StationConfig
from ...stream.qc.checked import checked
from ...stream.qc.stored_samples import aligned_rows
from .files import read_files, read_options, station_section

log = logging.getLogger(__name__)

_SHORTEST_FILTER = 6 * HOUR


@dataclass(frozen=True)
class FitInputs:
    """What the command line says of its files, and the config that goes with them."""

    files: Sequence[Path]
    config: Config
    station: str | None = None
    timezone: str | None = None
    date_order: str | None = None

    @classmethod
    def of(
        cls,
        files: Sequence[Path],
        config_file: Path | None,
        *,
        station: str | None = None,
        timezone: str | None = None,
        date_order: str | None = None,
    ) -> Self:
        return cls(files, load_config(config_file), station, timezone, date_order)

    @property
    def site(self) -> StationConfig:
        return station_section(self.config, self.station)

    @property
    def title(self) -> str:
        return ", ".join(file.name for file in self.files)

    @property
    def local_zone(self) -> str:
        """The zone of local hours and of a report: the station's, or else the files'."""
        return self.site.timezone or str(zone(self.timezone or "UTC"))

    def options(self, feed: str | None) -> ReadOptions:
        return read_options(
            self.config, self.station, feed, timezone=self.timezone, date_order=self.date_order
        )

    def feed(self, name: str) -> Observations:
        """The files as the checked samples of one instrument."""
        data = read_files(self.files, self.options(name), self.station)
        return checked(data, self.site.instrument(name))

    def hourly(
        self, *feeds: tuple[str, Sequence[str]], units: dict[str, str] | None = None
    ) -> Iterator[Results]:
        """The means of each instrument's variables. Its own rules, if any, read the files again."""
        loaded: dict[str, Observations] = {}
        for name, variables in feeds:
            options = self.options(name)
            options = structs.replace(options, units=options.units | (units or {}))
            rules = repr(
                [getattr(options, f) for f in ReadOptions.__struct_fields__ if f != "kind"]
            )
            if rules not in loaded:
                loaded[rules] = read_files(self.files, options, self.station)
            yield hourly_means(loaded[rules], variables, self.site.instrument(name))

    def named_feed(self, file: Path) -> str | None:
        """The declared instrument that a file is named after."""
        return file.stem if file.stem in self.site.instruments else None

    def table(self, *files: Path) -> Observations:
        """Files of any instruments, checked, with only the variables that they hold themselves."""
        parts = []
        for feed in dict.fromkeys(map(self.named_feed, files)):
            own = [file for file in files if self.named_feed(file) == feed]
            data = read_files(own, self.options(feed), self.station)
            parts.append(self.checked(data, feed).select(data.variables))
        return merge(parts)

    def checked(self, data: Observations, feed: str | None) -> Observations:
        """Samples checked as one instrument's, or with None, each variable as its likeliest's."""
        feeds = {feed: data.variables} if feed else _share_out(data, self.site)
        for name in feeds.keys() & self.site.instruments.keys():
            log.info("Checked and corrected as instrument %s: %s", name, ", ".join(feeds[name][:8]))
        parts = [checked(data.select(own), self.site.instrument(n)) for n, own in feeds.items()]
        return parts[0] if len(parts) == 1 else merge(parts)


def hourly_means(data: Observations, names: Sequence[str], instrument: InstrumentConfig) -> Results:
    """These variables as one feed. Rows that hold none of them belong to another."""
    data = data.select(name for name in names if name in data.variables)
    data = data.take(np.flatnonzero(~np.isnan(data.values).all(axis=1)))
    return aligned_rows(checked(data, instrument), instrument) if len(data) else Results.empty()


def _share_out(data: Observations, site: StationConfig) -> dict[str, list[str]]:
    """Variables by instrument. Those that the catalogue lacks go with the largest share."""
    long = len(data) > 0 and bool(np.median(data.end - data.start) >= _SHORTEST_FILTER)
    left = {name: known.kinds for name in data.variables if (known := catalogue.lookup(name))}
    unknown = [name for name in data.variables if name not in left]
    feeds: dict[str, list[str]] = {}
    while left:
        kind = _likeliest_kind(Counter(kind for kinds in left.values() for kind in kinds), long)
        own = [name for name, kinds in left.items() if kind in kinds]
        own += [] if feeds else unknown
        feeds.setdefault(_instrument_of(kind, site), []).extend(own)
        left = {name: kinds for name, kinds in left.items() if kind not in kinds}
    return feeds or {"filter": unknown}


def _likeliest_kind(measures: Counter[str], long: bool) -> str:
    """The kind that measures most of the variables. A filter's samples alone are long."""
    # An ACSM yields a tie, so that a MARGA's ions never get its collection efficiency.
    return max(measures, key=lambda k: ((k == "filter") == long, measures[k], k != "acsm"))


def _instrument_of(kind: str, site: StationConfig) -> str:
    """The station's only instrument of a kind, or else the one named after it."""
    declared = [name for name in site.instruments if site.instrument(name).kind == kind]
    return declared[0] if len(declared) == 1 else kind
