"""The `[cluster]` section: which host keeps which stations and cities."""

from collections import Counter
from collections.abc import Mapping

from ...connectors.data.names import check_name
from ...models.settings import Settings
from ..methods.episodes.config import CityConfig


class HostConfig(Settings, frozen=True):
    stations: tuple[str, ...] = ()
    cities: tuple[str, ...] = ()
    address: str = ""
    """Ignored, since hosts share only the broker."""


class ClusterConfig(Settings, frozen=True):
    this: str
    hosts: dict[str, HostConfig]

    def __post_init__(self) -> None:
        if self.this not in self.hosts:
            raise ValueError(f"this = {self.this!r} is not among the hosts")
        for name in self.hosts:
            check_name(name, "host")
        for what, key in (("station", "stations"), ("city", "cities")):
            counts = Counter(name for host in self.hosts.values() for name in getattr(host, key))
            for name, count in counts.items():
                if check_name(name, what) and count > 1:
                    raise ValueError(f"{what} {name!r} is assigned more than once")

    @property
    def own(self) -> HostConfig:
        return self.hosts[self.this]

    def host_of_city(self, city: str) -> str | None:
        return next((name for name, host in self.hosts.items() if city in host.cities), None)

    def check_cities(self, cities: Mapping[str, CityConfig]) -> None:
        assigned = {station for host in self.hosts.values() for station in host.stations}
        for name, city in cities.items():
            host = self.host_of_city(name)
            if host is None:
                raise ValueError(f"city {name!r} is assigned to no host of the cluster")
            if lost := set(city.stations) - assigned:
                raise ValueError(f"station {min(lost)!r} is assigned to no host of the cluster")
            if apart := set(city.supersites) - set(self.hosts[host].stations):
                raise ValueError(f"supersite {min(apart)!r} must be on the host of city {name!r}")
