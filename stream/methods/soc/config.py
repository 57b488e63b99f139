"""The `soc` section of a station."""

from ....models.settings.soc import SocSettings


class SocConfig(SocSettings, frozen=True):
    carbon_feed: str = "ocec"
    ion_feed: str = "marga"
    wind_feed: str = "weather"
