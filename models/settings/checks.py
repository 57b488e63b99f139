"""Settings of the checks and corrections of one instrument."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from msgspec import Meta, field, structs

from . import Settings, duration

Positive = Annotated[float, Meta(gt=0, le=1e12)]
Finite = Annotated[float, Meta(ge=-1e12, le=1e12)]

HARMONISATION = {None: 1.0, "M8060": 1.76}
"""ACTRIS's factor by an AE33's tape. docs/actris.md gives the sources."""


class CheckSettings(Settings, frozen=True):
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Lowest and highest valid value, by variable or by a pattern such as `bc_*`."""
    window: str | None = None
    """How far on each side a sample's neighbours are sought. The default depends on the kind."""
    spikes: Literal["off", "flag", "invalidate-gross", "invalidate"] = "invalidate-gross"
    spike_threshold: Annotated[float, Meta(ge=1, le=1e6)] = 5.0
    stuck: Literal["off", "flag", "invalidate"] = "flag"
    stuck_repeats: Annotated[int, Meta(ge=2, le=1_000_000)] = 6
    ion_balance_tolerance: Annotated[float, Meta(gt=1)] = 2.0
    """The factor between cations and anions beyond which a sample is marked."""

    def __post_init__(self) -> None:
        if self.window is not None:
            duration(self.window)
        for name, (low, high) in self.ranges.items():
            if not low < high:
                raise ValueError(f"the range of {name} must be the lowest value, then the highest")


class Calibration(Settings, frozen=True):
    """value = slope · reading + offset, from a date until `to` or the variable's next one."""

    since: Any = field(name="from")
    variables: Annotated[tuple[str, ...], Meta(min_length=1)]
    until: Any = field(name="to", default=None)
    slope: Positive = 1.0
    offset: Finite = 0.0
    interpolate: bool = False
    """Move steadily to the next calibration, as a drifting instrument does."""

    def __post_init__(self) -> None:
        if self.end <= self.start:
            raise ValueError("a calibration's `to` must be after its `from`")

    @property
    def start(self) -> int:
        return _microseconds(self.since)

    @property
    def end(self) -> int:
        return 2**62 if self.until is None else _microseconds(self.until)


class EfficiencySettings(Settings, frozen=True):
    floor: Annotated[float, Meta(gt=0, le=1)] = 0.45
    ammonium_limit: Positive = 0.2
    """µg/m³ of uncorrected ammonium that the instrument can just measure."""


class AethalometerSettings(Settings, frozen=True):
    fossil_exponent: Annotated[float, Meta(gt=0, le=10)] = 0.9
    biomass_exponent: Annotated[float, Meta(gt=0, le=10)] = 1.68
    wavelengths: tuple[Positive, Positive] = (470, 950)
    tape: Literal["M8060", "M8050", "M8020", "other"] | None = None
    harmonisation: Positive = 0.0
    """What absorption is divided by. Left out, it is the tape's factor, or 1 without a `tape`."""

    def __post_init__(self) -> None:
        if not self.harmonisation:
            if self.tape not in HARMONISATION:
                raise ValueError(f"no factor is built in for tape {self.tape}: set `harmonisation`")
            structs.force_setattr(self, "harmonisation", HARMONISATION[self.tape])
        if self.fossil_exponent >= self.biomass_exponent:
            raise ValueError("fossil_exponent must be below biomass_exponent")
        if self.wavelengths[0] >= self.wavelengths[1]:
            raise ValueError("wavelengths must be the shorter, then the longer")


def _microseconds(moment: Any) -> int:
    """A TOML date, time or ISO 8601 text, in UTC unless it states an offset."""
    try:
        time = datetime.fromisoformat(str(moment))
    except ValueError:
        raise ValueError(f"{moment!r} is not a time such as 2021-02-01T03:00:00Z") from None
    since_epoch = time.replace(tzinfo=time.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    return since_epoch // timedelta(microseconds=1)
