"""The `water` section of a station."""

from ....models.settings.water import WaterSettings


class WaterConfig(WaterSettings, frozen=True):
    ion_feed: str = "marga"
    weather_feed: str = "weather"
