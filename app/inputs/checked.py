"""The files of a `fit` command, read and checked as the live run would their samples."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, get_origin

import numpy as np
from msgspec import structs

from ...connectors import catalogue
from ...connectors.data.observations import Observations
from ...connectors.data.results import Results
from ...connectors.data.zones import zone
from ...connectors.formats import read_file
from ...connectors.formats.joining import merge
from ...connectors.read_options import ReadOptions
from ...stream.config import Config, load_config
from ...stream.config.instrument import InstrumentConfig
from ...stream.config.station import StationConfig
from ...stream.qc.checked import checked
from ...stream.qc.stored_samples import aligned_rows
from ..cli.overrides import Kind, listed, overridden
from ..methods.setting_options import plain_type
from .files import SHORTEST_FILTER, read_files, read_options, station_section
from .paths_and_frames import FrameFile

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FitInputs:
    """What the command line says of its files, and the config that goes with them."""

    files: Sequence[Path]
    config: Config
    station: str | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The `ReadOptions` that were given as options."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """The settings that were given as options."""

    @classmethod
    def of(cls, files: Sequence[Path], config_file: Path | None, **options: Any) -> Self:
        config = load_config(config_file)
        return cls([_staged(file, config) for file in files], config, **options)

    def settings(self, section: Kind, **further: Any) -> Kind:
        """A section of the config, under those of its settings that were given."""
        given = {}
        for each in structs.fields(section):
            value = self.given.get(each.name)
            is_list = isinstance(value, str) and get_origin(plain_type(each.type)) is tuple
            given[each.name] = listed(str(value)) if is_list else value
        return overridden(section, **given | {k: v for k, v in further.items() if v is not None})

    @property
    def site(self) -> StationConfig:
        return station_section(self.config, self.station)

    @property
    def title(self) -> str:
        return ", ".join(Path(str(file)).name for file in self.files)

    @property
    def local_zone(self) -> str:
        """The zone of local hours and of a report: the station's, the given one or a frame's."""
        of_frames = (file.zone for file in self.files if isinstance(file, FrameFile) and file.zone)
        given = self.reading.get("timezone") or next(of_frames, "UTC")
        return self.site.timezone or str(zone(given))

    def options(self, feed: str | None, file: Path | None = None) -> ReadOptions:
        """The rules of reading. A frame that they have made is not put through them again."""
        options = read_options(self.config, self.station, feed, **self.reading)
        if _is_checked(file) or (isinstance(file, FrameFile) and file.instrument == feed):
            return ReadOptions(kind=options.kind, timezone=options.timezone)
        return options

    def feed(self, name: str, errors: Sequence[Path] = ()) -> Observations:
        """The files as the checked samples of one instrument. `errors` has a table for each."""
        if errors and len(errors) != len(self.files):
            raise ValueError("give --errors once for each file, in the same order")
        parts, errors_of = [], dict(zip(self.files, errors, strict=False))
        for files in by_stage(self.files):
            data = read_files(files, self.options(name, files[0]), self.station, errors_of)
            parts.append(checked_once(_as_feed(data, name), self.site.instrument(name), files[0]))
        return _merged(parts)

    def hourly(
        self, *feeds: tuple[str, Sequence[str]], units: dict[str, str] | None = None
    ) -> Iterator[Results]:
        """The means of each instrument's variables. Its own rules, if any, read the files again."""
        loaded: dict[str, Observations] = {}
        for name, variables in feeds:
            instrument, parts = self.site.instrument(name), []
            for stage, files in enumerate(by_stage(self.files)):
                options = self.options(name, files[0])
                options = structs.replace(options, units=options.units | (units or {}))
                rules = [getattr(options, f) for f in ReadOptions.__struct_fields__ if f != "kind"]
                if (key := repr((stage, rules))) not in loaded:
                    loaded[key] = read_files(files, options, self.station)
                own = rows_with(_as_feed(loaded[key], name), variables)
                parts += [checked_once(own, instrument, files[0])] if len(own) else []
            yield aligned_rows(_merged(parts), instrument) if parts else Results.empty()

    def named_feed(self, file: Path) -> str | None:
        """The declared instrument that a file is named after."""
        name = (isinstance(file, FrameFile) and file.instrument) or file.stem
        return name if name in self.site.instruments else None

    def table(self, *files: Path) -> Observations:
        """Files of any instruments, checked, with only the variables that they hold themselves."""
        parts = []
        for feed in dict.fromkeys(map(self.named_feed, files)):
            for own in by_stage([file for file in files if self.named_feed(file) == feed]):
                data = read_files(own, self.options(feed, own[0]), self.station)
                parts.append(self.checked(data, feed, own[0]).select(data.variables))
        return merge(parts)

    def checked(
        self, data: Observations, feed: str | None, file: Path | None = None
    ) -> Observations:
        """Samples checked as one instrument's, or with None, each variable as its likeliest's."""
        if file and _is_checked(_staged(file, self.config)):
            return data
        feeds = {feed: data.variables} if feed else _share_out(data, self.site)
        for name in feeds.keys() & self.site.instruments.keys():
            log.info("Checked and corrected as instrument %s: %s", name, ", ".join(feeds[name][:8]))
        return _merged([checked(data.select(v), self.site.instrument(n)) for n, v in feeds.items()])


def checked_once(data: Observations, instrument: InstrumentConfig, file: Path) -> Observations:
    """A second calibration would spoil the samples of a stored table."""
    return data if _is_checked(file) else checked(data, instrument)


def rows_with(data: Observations, names: Sequence[str]) -> Observations:
    """These variables as one feed. Rows that hold none of them belong to another."""
    data = data.select(name for name in names if name in data.variables)
    return data.take(np.flatnonzero(~np.isnan(data.values).all(axis=1)))


def _is_checked(file: Path | None) -> bool:
    return isinstance(file, _CalibratedExport) or (isinstance(file, FrameFile) and file.checked)


class _CalibratedExport(type(Path())):
    """A file that has been through the checks and corrections."""


def _staged(file: Path, config: Config) -> Path:
    """A file is read once more to learn its stage, so only where that can matter."""
    feeds = (feed for station in config.stations.values() for feed in station.instruments.values())
    if _is_checked(file) or not any(feed.calibrations for feed in feeds) or not file.is_file():
        return file
    try:
        if not read_file(file, ReadOptions(timezone="UTC")).calibrated:
            return file
    except ValueError:
        return file
    log.info("%s is calibrated already, and is not checked again", file)
    if isinstance(file, FrameFile):
        file.checked = True
        return file
    return _CalibratedExport(file)


def by_stage(files: Sequence[Path]) -> list[list[Path]]:
    """Those that are yet to be read, those that have been, and those that have been checked."""
    stages: dict[tuple[str | None, bool], list[Path]] = {}
    for file in files:
        read_as = file.instrument if isinstance(file, FrameFile) else None
        stages.setdefault((read_as, _is_checked(file)), []).append(file)
    return list(stages.values())


def _as_feed(data: Observations, feed: str) -> Observations:
    """An exported table has `marga.so4` where another instrument measures `so4` too."""
    bare = (name.removeprefix(f"{feed}.") for name in data.variables)
    pairs = zip(data.variables, bare, strict=True)
    return replace(data, variables=tuple(a if b in data.variables else b for a, b in pairs))


def _merged(parts: list[Observations]) -> Observations:
    return parts[0] if len(parts) == 1 else merge(parts)


def _share_out(data: Observations, site: StationConfig) -> dict[str, list[str]]:
    """Variables by instrument. Those that the catalogue lacks go with the largest share."""
    long = len(data) > 0 and bool(np.median(data.end - data.start) >= SHORTEST_FILTER)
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
