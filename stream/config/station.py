"""A `[stations.NAME]` section."""

from typing import Annotated

from msgspec import Meta, field, structs

from ...connectors.data.names import KINDS, check_name
from ...connectors.data.zones import zone
from ...models.settings import Settings, duration
from ..methods.aging.config import AgingConfig
from ..methods.discovery.config import DiscoveryConfig
from ..methods.multitime.config import MultitimeConfig
from ..methods.oom.config import OomConfig
from ..methods.rcmb.config import RcmbConfig
from ..methods.soc.config import SocConfig
from ..methods.water.config import WaterConfig
from ..qc.closure.config import ClosureConfig
from .instrument import InstrumentConfig


class StationConfig(Settings, frozen=True):
    timezone: str | None = None
    aliases: tuple[str, ...] = ()
    latitude: Annotated[float, Meta(ge=-90, le=90)] | None = None
    longitude: Annotated[float, Meta(ge=-180, le=180)] | None = None
    altitude: float | None = None
    instruments: dict[str, InstrumentConfig] = field(default_factory=dict)
    silent_after: dict[str, str] = field(default_factory=dict)
    rcmb: RcmbConfig = field(default_factory=RcmbConfig)
    discovery: DiscoveryConfig = field(default_factory=DiscoveryConfig)
    soc: SocConfig = field(default_factory=SocConfig)
    water: WaterConfig = field(default_factory=WaterConfig)
    closure: ClosureConfig = field(default_factory=ClosureConfig)
    multitime: MultitimeConfig | None = None
    oom: OomConfig = field(default_factory=OomConfig)
    aging: AgingConfig | None = None

    def __post_init__(self) -> None:
        if self.timezone is not None:
            # An offset is kept as pandas and `zone` both read it: UTC+01:00.
            structs.force_setattr(self, "timezone", str(zone(self.timezone)))
        for name in self.instruments:
            self.instrument(name)
        for text in self.silent_after.values():
            duration(text)

    def instrument(self, name: str) -> InstrumentConfig:
        """An instrument's settings, with its kind and time zone filled in."""
        declared = self.instruments.get(check_name(name, "instrument"), InstrumentConfig())
        kind = declared.kind or name
        if kind not in KINDS:
            raise ValueError(
                f"instrument {name!r} has no known kind: name it after one, or declare its "
                f"`kind` in the config ({', '.join(KINDS)})"
            )
        return structs.replace(declared, kind=kind, timezone=declared.timezone or self.timezone)
