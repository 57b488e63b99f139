"""`supersite.toml`: every section is optional, and an unknown key is an error."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, field

from ...connectors.data.endpoints import InfluxConfig, MqttConfig
from ...connectors.data.names import check_name
from ...models.settings import Settings
from ..methods.episodes.config import CityConfig
from .alerts import AlertsConfig
from .cluster import ClusterConfig
from .instrument import InstrumentConfig
from .station import StationConfig
from .web import WebConfig

DEFAULT_FILE = Path("supersite.toml")
_UNDECLARED = StationConfig()


class ChangeNote(Settings, frozen=True):
    """Who last changed the config and why, for the audit trail."""

    author: str = ""
    reason: str = ""


class Config(Settings, frozen=True):
    data_dir: Annotated[str, Meta(min_length=1)] = "data"
    mqtt: MqttConfig = field(default_factory=MqttConfig)
    influx: InfluxConfig | None = None
    web: WebConfig = field(default_factory=WebConfig)
    alerts: AlertsConfig = field(default_factory=AlertsConfig)
    stations: dict[str, StationConfig] = field(default_factory=dict)
    cities: dict[str, CityConfig] = field(default_factory=dict)
    cluster: ClusterConfig | None = None
    change: ChangeNote = field(default_factory=ChangeNote)
    folder: str = "."
    """What relative paths start from: the folder of the config file."""
    file: str = ""
    """The name of the config file in that folder."""
    names_broker: bool = False
    """The file has an `[mqtt]` section."""

    def __post_init__(self) -> None:
        for name in self.stations:
            check_name(name, "station")
        for name, city in self.cities.items():
            check_name(name, "city")
            for station in city.stations:
                check_name(station, "station")
        if self.cluster:
            self.cluster.check_cities(self.cities)

    def members(self, city: str) -> list[str]:
        """A city's stations and supersites."""
        return list(dict.fromkeys([*self.cities[city].stations, *self.cities[city].supersites]))

    def hosts_station(self, name: str) -> bool:
        return self.cluster is None or name in self.cluster.own.stations

    def hosts_city(self, name: str) -> bool:
        return self.cluster is None or name in self.cluster.own.cities

    def model_files(self) -> list[str]:
        """The profiles, training sets and priors that it names."""
        names = (
            (station.rcmb.profiles, station.oom.train, station.aging and station.aging.priors)
            for station in self.stations.values()
        )
        return [name for own in names for name in own if name]

    def path(self, relative: str) -> Path:
        return Path(self.folder) / Path(relative).expanduser()

    @property
    def data_path(self) -> Path:
        return self.path(self.data_dir)

    def station(self, name: str) -> StationConfig:
        """A station's settings. One that the config does not name has the defaults."""
        return self.stations.get(check_name(name, "station"), _UNDECLARED)


def load_config(path: Path | None = None) -> Config:
    """Read a config file. Without one, read `supersite.toml` if the working folder has it."""
    if path is None and not DEFAULT_FILE.exists():
        return parse_config({}, Path.cwd())
    path = path or DEFAULT_FILE
    _load_secrets(path.with_name(".env"))
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
        return parse_config(document, path.absolute().parent, path.name)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _load_secrets(path: Path) -> None:
    """What the environment already has wins. An account that may not read them can still export."""
    if os.access(path, os.R_OK):
        from dotenv import load_dotenv

        load_dotenv(path, interpolate=False)


def parse_config(document: dict[str, Any], folder: Path, file: str = "") -> Config:
    derived = {"folder": str(folder), "file": file, "names_broker": "mqtt" in document}
    if reserved := derived.keys() & document.keys():
        raise ValueError(f"unknown key `{min(reserved)}`")
    for section, kind in (("stations", StationConfig), ("cities", CityConfig)):
        # Checked one by one, since a message about the whole would not name the entry.
        for name, entry in _entries(document, section):
            if kind is StationConfig and isinstance(entry, dict):
                for feed, settings in _entries(entry, "instruments"):
                    _convert(settings, InstrumentConfig, f"stations.{name}.instruments.{feed}.")
            _convert(entry, kind, f"{section}.{name}.")
    return _convert(document | derived, Config, "")


def _entries(document: dict[str, Any], section: str) -> list[tuple[str, Any]]:
    entries = document.get(section)
    return list(entries.items()) if isinstance(entries, dict) else []


def plain(settings: object) -> Any:
    """As they come back from JSON."""
    return msgspec.json.decode(msgspec.json.encode(settings))


def _convert(document: Any, kind: type[Any], prefix: str) -> Any:
    try:
        return msgspec.convert(document, kind)
    except msgspec.ValidationError as error:
        reason, _, place = str(error).partition(" - at `$")
        reason = reason.replace("Object contains unknown field", "unknown key")
        place = (prefix + place.strip("`.")).strip(".")
        raise ValueError(f"{reason} in {place}" if place else reason) from None
