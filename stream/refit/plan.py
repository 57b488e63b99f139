"""What a re-fit is to do, written down so that it can be resumed and repeated."""

import hashlib
import shutil
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from ...connectors.data.times import BEGINNING, DAY, FOREVER, Span, format_time
from ...connectors.store import Store
from ...connectors.store.archive import partitions
from ...connectors.store.runs.view import LIVE, RunRecord, run_path
from ...models.extras import require_extra
from ..config import Config, parse_config, plain
from ..engine.ledger import Ledger

_FILE_KEYS = (("rcmb", "profiles"), ("oom", "train"), ("aging", "priors"))
_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "bytewax")
_SOURCE_FOLDERS = ("models", "connectors", "stream")


@dataclass(frozen=True)
class Request:
    name: str
    stations: tuple[str, ...] = ()
    cities: tuple[str, ...] = ()
    span: Span = (BEGINNING, FOREVER)
    overrides: tuple[str, ...] = ()
    """Each `key=value` for every station, such as `rcmb.a_value=0.1`, or `city.key=value`."""


def make_record(config: Config, live: Store, request: Request, now: int) -> RunRecord:
    if request.name.lower() == LIVE:
        raise ValueError(f"{LIVE!r} is the name of the live run: choose another")
    stations, cities = _owners(config, live, request)
    feeds = [feed for name in stations for feed in live.feeds.of(name).values()]
    start = max(request.span[0], min(feed.first for feed in feeds) // DAY * DAY)
    end = min(request.span[1], -(-max(feed.last for feed in feeds) // DAY) * DAY)
    if start >= end:
        first, last = min(f.first for f in feeds), max(f.last for f in feeds)
        raise ValueError(f"the data runs from {format_time(first)} to {format_time(last)} only")
    document = {
        "stations": {name: plain(config.station(name)) for name in stations},
        "cities": {name: plain(config.cities[name]) for name in cities},
    }
    for override in request.overrides:
        _apply(override, document)
    settled = parse_config(document, config.path("."))
    for station in settled.stations.values():
        if station.rcmb.profiles:
            from ..methods.rcmb.spectra import read_profiles

            read_profiles(config.path(station.rcmb.profiles), station.rcmb)
    document = settings_of(settled)
    inputs = {
        "files": _name_files(document, config),
        "feeds": describe_feeds(live, stations, (start, end)),
    }
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    if any(station.soc.sampler == "pymc" for station in settled.stations.values()):
        require_extra("pymc")
        libraries["pymc"] = metadata.version("pymc")
    return RunRecord(
        request.name, start, end, stations, cities, now, code_version(), libraries, document, inputs
    )


def keep_files(config: Config, record: RunRecord, folder: Path) -> None:
    """Copy profiles and other input files into the run's folder."""
    for copy, origin in record.inputs["files"].items():
        target = folder / copy
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(config.path(origin), target)


def config_of(data_path: Path, record: RunRecord) -> Config:
    document = record.config | {"data_dir": str(data_path.absolute())}
    return parse_config(document, run_path(data_path, record.name))


def ledger_of(store: Store, live: Store, record: RunRecord) -> Ledger:
    """A run's ledger, whose clock stands at the moment that the run was made."""
    return Ledger(config_of(live.path, record), store, lambda: record.created, record.name, live)


def settings_of(config: Config) -> dict[str, Any]:
    """The models' settings, with every default spelled out."""
    return {"stations": plain(config.stations), "cities": plain(config.cities)}


def describe_feeds(live: Store, stations: list[str], span: Span) -> dict[str, Any]:
    """For each feed, the version of every partition in a span, and the edits."""
    described: dict[str, Any] = {}
    for feed, partition in partitions(live):
        if feed.station in stations and partition.start < span[1] and partition.end > span[0]:
            own = described.setdefault(f"{feed.station}/{feed.instrument}", {"versions": {}})
            own["versions"][format_time(partition.start)[:10]] = partition.version
    for name, own in described.items():
        own["edits"] = [edit.id for edit in live.edits.in_force(*name.split("/"))]
    return described


@cache
def code_version() -> str:
    """The release, and a digest of the source and learnt figures that compute results."""
    digest = hashlib.sha256()
    for folder in _SOURCE_FOLDERS:
        for path in sorted((Path(__file__).parents[2] / folder).rglob("*.*")):
            if path.suffix in (".py", ".json", ".npz"):
                digest.update(path.read_bytes())
    return f"{metadata.version('supersite')}+{digest.hexdigest()[:12]}"


def _owners(config: Config, live: Store, request: Request) -> tuple[list[str], list[str]]:
    known = live.feeds.stations()
    hosted = [name for name in config.cities if config.hosts_city(name)]
    for what, asked, present in (
        ("station", request.stations, known),
        ("city", request.cities, hosted),
    ):
        if unknown := set(asked) - set(present):
            raise ValueError(f"there is no {what} {min(unknown)!r} with data here")
    if not request.stations and not request.cities:
        stations, cities = set(known), hosted
    else:
        cities = sorted(set(request.cities))
        members = {name for city in cities for name in config.members(city)}
        stations = set(request.stations) | (members & set(known))
    if not stations:
        raise ValueError("there is no data to re-fit")
    return sorted(stations), cities


def _apply(override: str, document: dict[str, Any]) -> None:
    path, equals, text = override.partition("=")
    if not equals:
        raise ValueError(f"--set {override!r} is not like rcmb.a_value=0.1")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text.strip()
    *sections, key = path.strip().split(".")
    of_city = sections[:1] == ["city"]
    for table in document["cities" if of_city else "stations"].values():
        for section in sections[of_city:]:
            if table.get(section) is None:
                table[section] = {}
            table = table[section]
            if not isinstance(table, dict):
                raise ValueError(f"--set {path}: {section} is not a section")
        table[key] = value


def _name_files(document: dict[str, Any], config: Config) -> dict[str, str]:
    """Point the config at copies named by content. Returns where each copy comes from."""
    origins = {}
    for station in document["stations"].values():
        for section, key in _FILE_KEYS:
            if origin := (station[section] or {}).get(key):
                path = config.path(origin)
                copy = f"inputs/{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}{path.suffix}"
                origins[copy], station[section][key] = origin, copy
    return origins
