"""Settings of the aerosol water and pH model."""

from typing import Annotated

from msgspec import Meta

from . import Settings

Percent = Annotated[float, Meta(ge=0, le=100)]
NonNegative = Annotated[float, Meta(ge=0)]


class WaterSettings(Settings, frozen=True):
    rh_range: tuple[Percent, Percent] = (20.0, 95.0)
    """Valid humidity, %. Below it particles are seldom liquid; above it RH's error swamps all."""
    temp_range: tuple[float, float] = (-10.0, 40.0)
    """Valid temperature, °C."""
    relative_error: NonNegative = 0.1
    """Relative error of a concentration that states none."""
    rh_error: NonNegative = 2.0
    """Error of a humidity that states none, in points of per cent."""
    temp_error: NonNegative = 0.3
    """Error of a temperature that states none, °C."""

    def __post_init__(self) -> None:
        for name, (low, high) in (("rh_range", self.rh_range), ("temp_range", self.temp_range)):
            if not low < high:
                raise ValueError(f"{name} must run from a lower to a higher value")
