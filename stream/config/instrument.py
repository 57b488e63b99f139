"""A `[stations.NAME.instruments.NAME]` section."""

from typing import Annotated, Literal

from msgspec import Meta, field

from ...connectors.exports.origin import EbasMetadata
from ...connectors.read_options import ReadOptions
from ...models.settings import duration
from ...models.settings.checks import (
    AethalometerSettings,
    Calibration,
    CheckSettings,
    EfficiencySettings,
)

Efficiency = Literal["applied", "composition"] | Annotated[float, Meta(gt=0, le=1)]


class InstrumentConfig(ReadOptions, frozen=True):
    cycle: str | None = None
    volume: Literal["ambient", "standard"] | None = None
    standard_temperature: Annotated[float, Meta(ge=0, le=30)] | None = None
    checks: CheckSettings = field(default_factory=CheckSettings)
    calibrations: tuple[Calibration, ...] = ()
    collection_efficiency: Efficiency = "applied"
    """Anything but `applied` declares an ACSM's data uncorrected, and says how to correct it."""
    middlebrook: EfficiencySettings = field(default_factory=EfficiencySettings)
    aethalometer: AethalometerSettings = field(default_factory=AethalometerSettings)
    ebas: EbasMetadata = field(default_factory=EbasMetadata)

    def __post_init__(self) -> None:
        if self.cycle is not None:
            duration(self.cycle)
        if self.collection_efficiency != "applied" and self.kind not in (None, "acsm"):
            raise ValueError(f"collection_efficiency is for an acsm, not for kind {self.kind}")

    @property
    def calibrated_variables(self) -> list[str]:
        """As the calibrations spell them."""
        return [name for each in self.calibrations for name in each.variables]

    @property
    def reference_temperature(self) -> float:
        """°C of the feed's standard volume, which is at 1013.25 hPa. A Sunset's is 20 °C."""
        usual = 20.0 if self.kind == "ocec" else 0.0
        return usual if self.standard_temperature is None else self.standard_temperature
