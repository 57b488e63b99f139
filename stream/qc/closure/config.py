"""The `closure` section of a station."""

from ....connectors.data.names import check_name
from ....models.settings.closure import ClosureSettings


class ClosureConfig(ClosureSettings, frozen=True):
    enabled: bool = True
    acsm_feed: str = "acsm"
    smps_feed: str = "smps"
    ion_feed: str = "marga"
    pm_feed: str = "pm"
    carbon_feed: str = "ocec"
    black_carbon_feed: str = "photometer"
    weather_feed: str = "weather"

    def __post_init__(self) -> None:
        for key in self.__struct_fields__:
            if key.endswith("_feed"):
                check_name(getattr(self, key), "instrument")
