"""Settings of the Bayesian POC/SOC split."""

from datetime import date
from typing import Annotated, Literal

from msgspec import Meta, field

from . import DAY, Settings, duration

IONS = ("so4", "no3", "nh4")
SEASON_STARTS = ("03-01", "06-01", "09-01", "12-01")
UNBOUNDED = 1e6
"""Finite, since a re-fit records its settings as JSON."""

Groups = Literal["rolling", "seasons", "none"]
Tracer = Literal["so4", "no3", "nh4", "auto"]
Sampler = Literal["quadrature", "pymc"]
Positive = Annotated[float, Meta(gt=0, le=1e6)]
NonNegative = Annotated[float, Meta(ge=0, le=1e6)]


class ErrorModel(Settings, frozen=True):
    """σ = relative·|c| + absolute, in µg/m³, for a value that states no error."""

    relative: NonNegative
    absolute: Positive


class SocSettings(Settings, frozen=True):
    groups: Groups = "rolling"
    """The samples that ratios are fitted on."""
    tracer: Tracer = "so4"
    """The ion that SOC follows."""
    sampler: Sampler = "quadrature"
    """How re-fits and `fit soc` get the posterior. The live run always integrates."""
    window: str = "90d"
    """How far back a rolling group reaches."""
    min_samples: Annotated[int, Meta(ge=1)] = 10
    """The fewest samples that make a group."""
    seasons: tuple[str, ...] = SEASON_STARTS
    """First days, yearly (MM-DD) or dated (YYYY-MM-DD)."""
    k1_prior: tuple[NonNegative, Positive] = (2.0, 1.0)
    """Mean and sd of the prior of POC/EC."""
    k2_prior: tuple[NonNegative, Positive] = (0.4, 0.2)
    """Mean and sd of the prior of SOC/tracer."""
    k1_bounds: tuple[NonNegative, Positive] = (0.0, UNBOUNDED)
    """Lowest and highest POC/EC. The method's authors use 1 and 5."""
    k2_bounds: tuple[NonNegative, Positive] = (0.0, UNBOUNDED)
    """Lowest and highest SOC/tracer. The method's authors use 0.1 and 0.75."""
    oc_error: ErrorModel = field(default_factory=lambda: ErrorModel(0.24, 0.033))
    """The error of OC that states none."""
    ec_error: ErrorModel = field(default_factory=lambda: ErrorModel(0.24, 0.013))
    """The error of EC that states none."""
    ion_error: ErrorModel = field(default_factory=lambda: ErrorModel(0.10, 0.01))
    """The error of an ion that states none."""
    draws: Annotated[int, Meta(ge=100, le=100_000)] = 1000
    """PyMC's draws in each chain."""
    chains: Annotated[int, Meta(ge=2, le=16)] = 4
    """PyMC's chains."""
    seed: Annotated[int, Meta(ge=0)] = 0
    """Seed of PyMC's draws."""

    def __post_init__(self) -> None:
        if not DAY <= duration(self.window) <= 366 * DAY:
            raise ValueError(f"window must be from 1d to 366d, not {self.window}")
        for name, (low, high) in (("k1_bounds", self.k1_bounds), ("k2_bounds", self.k2_bounds)):
            if not 0 <= low < high:
                raise ValueError(f"{name} must be [low, high] with 0 ≤ low < high")
        check_seasons(self.seasons)


def check_seasons(starts: tuple[str, ...]) -> None:
    if len({len(start) for start in starts}) != 1:
        raise ValueError("seasons must list first days, all as MM-DD or all as YYYY-MM-DD")
    for start in starts:
        dated = start if len(start) == 10 else f"2001-{start}"
        try:
            known = date.fromisoformat(dated).isoformat() == dated
        except ValueError:
            known = False
        if not known:
            raise ValueError(f"season start {start!r} is not a day such as 03-01 or 2021-03-01")
