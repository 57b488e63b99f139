"""Settings of multi-time PMF."""

from typing import Annotated, Literal

from msgspec import Meta, field

from . import Settings, duration

MOST_FACTORS = 30

Names = Annotated[tuple[str, ...], Meta(min_length=1)]
Positive = Annotated[float, Meta(gt=0, le=1e12)]
NonNegative = Annotated[float, Meta(ge=0, le=1e12)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Ratio(Settings, frozen=True):
    """Hold numerator / denominator at `value` in one source's profile."""

    source: str
    numerator: str
    denominator: str
    value: NonNegative
    max_dq: Positive = 1e12


class Pull(Settings, frozen=True):
    """Move one element of a profile as far as a rise of `max_dq` in Q allows."""

    source: str
    variable: str
    to: Literal["down", "up"] | NonNegative = "down"
    """A number is the source's mean concentration of the variable."""
    max_dq: Positive = 50.0


class MultitimeSettings(Settings, frozen=True):
    factors: Annotated[int, Meta(ge=1, le=MOST_FACTORS)] | None = None
    """The number of sources. By default, as many as are named."""
    sources: dict[str, Names] = field(default_factory=dict)
    """Each source's name and its tracers. Unnamed sources are `factor_1`, `factor_2` and so on."""
    sums: dict[str, Names] = field(default_factory=dict)
    """Named sums of sources, such as fossil fuel."""
    variables: tuple[str, ...] = ()
    """What to fit. By default, every particle species and absorption channel."""
    step: str | None = None
    """The time unit. Faster feeds are averaged to it. By default, the shortest samples."""

    detection_limits: dict[str, Positive] = field(default_factory=dict)
    """By variable, or by `"<feed or file stem>.<variable>"`."""
    max_below_limit: Share = 0.2
    """A species that is below its detection limit more often than this is dropped."""
    keep: tuple[str, ...] = ()
    """Variables that stay, however often they are below the limit."""
    raw_errors: bool = False
    """Use the errors as stated: no S/N classes, extra error, slow weight or mass rule."""
    extra_error: NonNegative = 0.1
    """The share of each value that is added to its error."""
    slow_weight: Positive = 0.5
    """Multiplies the errors of strong species in slow feeds."""
    missing: Literal["ignore", "interpolate"] = "ignore"
    """`interpolate` fills empty cells, with an error of 3 times the value."""
    replicated: Literal["homogenise", "adjust", "equal"] = "homogenise"
    """η of a species measured twice: from common samples, fitted (`adjust`), or 1 (`equal`)."""
    mass: str | None = None
    """The total mass. By default `pm10`, `pm25`, `pm1` or `mass`."""
    ec: str | None = None
    """What MAC divides by. By default `ec`."""

    smoothing: NonNegative = 10.0
    """The weight of smoothing over time. 0 for none."""
    robust: bool = True
    """Weigh outliers down."""
    g_min: Annotated[float, Meta(gt=-1, le=0)] = -0.2
    """Floor of a contribution, times its source's mean."""
    ratios: tuple[Ratio, ...] = ()
    """Ratios of two variables to hold in a source's profile."""
    pulls: tuple[Pull, ...] = ()
    """Elements of profiles to move `down`, `up` or to a concentration."""
    starts: Annotated[int, Meta(ge=1, le=1000)] = 30
    """Random starts."""
    resamples: Annotated[int, Meta(ge=0, le=10_000)] = 100
    """Bootstrap fits."""
    block: str = "1d"
    """The length of a bootstrap block."""
    seed: Annotated[int, Meta(ge=0)] = 0
    """Seed of all random draws."""
    min_share: Share = 0.05
    """The share of absorption, or of EC, below which a source's exponent, or MAC, is withheld."""

    def __post_init__(self) -> None:
        duration(self.block)
        if self.step is not None:
            duration(self.step)
        if self.factors is not None and self.factors < len(self.sources):
            raise ValueError(
                f"{len(self.sources)} sources are named, but factors is {self.factors}"
            )
        for name in self.sums.keys() & self.sources.keys():
            raise ValueError(f"{name} names both a source and a sum")
        for name in {"start", "end", "variable", "unexplained"} & {*self.sources, *self.sums}:
            raise ValueError(f"{name} is a column of the results, and cannot name a source")

    @property
    def n_factors(self) -> int:
        if self.factors is None and not self.sources:
            raise ValueError("multi-time PMF needs the number of factors, or named sources")
        return len(self.sources) if self.factors is None else self.factors
