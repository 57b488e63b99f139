"""Settings of rolling relaxed chemical mass balance."""

import re
from functools import lru_cache
from typing import Annotated

from msgspec import Meta

from . import DAY, Settings, duration

TRACERS = ("bc_ff", "bc_bb", "bc_880", "nox", "co", "so4", "no3", "levoglucosan")
QUIET = DAY
"""How long the residual must be clean to end an event, so that a nightly source is one event."""


@lru_cache(maxsize=16384)
def tracer_named(variable: str) -> str | None:
    """The tracer that a variable is. The catalogue lacks levoglucosan, so that keeps its title.

    >>> [tracer_named(name) for name in ("nox", "Levoglucosan (ng/m3)", "levoglucosan/OC")]
    ['nox', 'levoglucosan', None]
    """
    if re.fullmatch(r"(?i)levo(glucosan)?([ _(\[]+[nuµμ]g\W?.?m.{1,4})?", variable):
        return "levoglucosan"
    return variable if variable in TRACERS else None


class RcmbSettings(Settings, frozen=True):
    average: str = "3h"
    window: str = "30d"
    shift: str = "10d"
    resamples: Annotated[int, Meta(ge=2, le=10_000)] = 100
    seed: Annotated[int, Meta(ge=0)] = 0
    robust: bool = True
    a_value: Annotated[float, Meta(ge=0, le=10)] | None = None
    """How far, as a fraction, an element may move. Unless given, the data may overrule profiles."""
    tracers: bool = True
    """Whether black carbon, NOx and the like help to tell the sources apart."""
    sources: tuple[str, ...] | None = None
    """Which columns of the profile file to use. All, unless given."""
    mz_min: int = 12
    mz_max: int = 100
    mz_excluded: tuple[int, ...] = (16, 17, 18, 28, 29, 31, 38)
    max_downweight: Annotated[float, Meta(ge=1)] = 2.0
    """The most by which the error of a cell with a signal-to-noise ratio under 1 is raised."""
    detection_limit: Annotated[float, Meta(gt=0)] = 0.03
    """Three sigma of one m/z in 30 minutes, µg/m³. Used where a feed states no errors."""
    relative_error: Annotated[float, Meta(ge=0)] = 0.05
    """Used likewise."""
    unexplained_share: Annotated[float, Meta(gt=0)] = 0.05
    """The share of the signal from which a repeating residual counts as unexplained."""
    unexplained_for: str = "12h"

    def __post_init__(self) -> None:
        duration(self.unexplained_for)
        if not self.step <= self.shift_length <= self.window_length:
            raise ValueError("rCMB needs average <= shift <= window")
        if self.window_length > 100 * self.shift_length:
            raise ValueError("an rCMB window can be at most 100 shifts long")
        if self.mz_min > self.mz_max:
            raise ValueError("mz_min must not exceed mz_max")

    @property
    def step(self) -> int:
        return duration(self.average)

    @property
    def window_length(self) -> int:
        return duration(self.window)

    @property
    def shift_length(self) -> int:
        return duration(self.shift)

    def fits(self, mz: int) -> bool:
        return self.mz_min <= mz <= self.mz_max and mz not in self.mz_excluded
