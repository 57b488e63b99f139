"""The `discovery` section of a station."""

from ....models.settings.discovery import DiscoverySettings


class DiscoveryConfig(DiscoverySettings, frozen=True):
    enabled: bool = True
