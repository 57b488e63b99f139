"""Settings of rolling PMF by the community's protocol."""

import re
from typing import Annotated, TypeVar

from msgspec import Meta, structs

from . import Settings, duration
from .rcmb import RcmbSettings

Hour = Annotated[int, Meta(ge=0, le=24)]
Preparation = TypeVar("Preparation", bound=RcmbSettings)
_USUAL = RcmbSettings()


class ProtocolSettings(Settings, frozen=True):
    sources: tuple[str, ...] | None = None
    """The constrained sources. By default the file's primary ones, or those each season shows."""
    ooa: Annotated[int, Meta(ge=1, le=4)] = 2
    """The number of free, oxygenated factors."""
    a_value: Annotated[float, Meta(ge=0, le=10)] | None = None
    """The largest a-value. By default 0.4, and 0.5 for BBOA."""
    a_values: tuple[str, ...] = ()
    """The same for single sources, such as HOA=0.1,BBOA=0.3."""
    random_a: bool = True
    """Draw each run's a-values from 0 to the largest, in steps of 0.1, or else use the largest."""
    average: str = "1h"
    """Length of the bins that spectra are averaged to."""
    window: str = "14d"
    """Length of a window."""
    shift: str = "1d"
    """From one window's start to the next."""
    runs: Annotated[int, Meta(ge=2, le=10_000)] = 50
    """Runs in each window, each with its own resample, start and a-values."""
    min_r: Annotated[float, Meta(ge=0, le=1)] = 0.3
    """The least correlation of HOA or BBOA with its tracer."""
    min_mz60: Annotated[float, Meta(ge=0, le=1)] = 0.2
    """The least share of m/z 60 that BBOA must explain."""
    min_lunch: Annotated[float, Meta(ge=0)] = 1.0
    """The least ratio of COA at lunch to COA in the morning."""
    lunch: tuple[Hour, Hour] = (11, 15)
    """From and to, in local hours."""
    morning: tuple[Hour, Hour] = (6, 9)
    """From and to, in local hours."""
    seed: Annotated[int, Meta(ge=0)] = 0
    """Seed of all random draws. Results do not depend on the number of cores."""

    def __post_init__(self) -> None:
        self.a_by_source()
        step, shift, window = map(duration, (self.average, self.shift, self.window))
        if not step <= shift <= window <= 100 * shift:
            raise ValueError("the protocol needs average <= shift <= window <= 100 shifts")
        for name, (first, last) in (("lunch", self.lunch), ("morning", self.morning)):
            if first >= last:
                raise ValueError(f"{name} must be two hours, the earlier first, such as 11,15")

    def a_by_source(self) -> dict[str, float]:
        """
        >>> ProtocolSettings(a_values=("HOA=0.1",)).a_by_source()
        {'HOA': 0.1}
        """
        found = {}
        for entry in self.a_values:
            if not (match := re.fullmatch(r"\s*(.+?)\s*=\s*(\d?\.\d+|\d)\s*", entry)):
                raise ValueError(f"the a-value {entry!r} must be written like HOA=0.1")
            found[match[1]] = float(match[2])
        return found

    def preparation(self, base: Preparation = _USUAL) -> Preparation:
        """rCMB's rules for fitted m/z, errors and weights, with these bins and windows."""
        return structs.replace(base, average=self.average, window=self.window, shift=self.shift)
