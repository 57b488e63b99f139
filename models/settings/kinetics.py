"""Settings of the causal model of aging."""

from typing import Annotated, Literal

from msgspec import Meta

from . import Settings, duration

Method = Literal["integral", "paper"]
Light = Literal["dark", "uv"]


class KineticsSettings(Settings, frozen=True):
    method: Method = "integral"
    """`paper` is the published chain."""
    max_terms: Annotated[int, Meta(ge=1, le=12)] = 8
    """Most terms in one variable's equation (integral method)."""
    tolerance: Annotated[float, Meta(gt=0, le=0.1)] = 0.001
    """Misfit, as a share of a variable's largest value, that needs no term to explain it."""
    alphas: Annotated[tuple[Annotated[float, Meta(gt=0, lt=1)], ...], Meta(min_length=1)] = (
        0.01, 0.05, 0.2, 0.3,
    )  # fmt: skip
    """Significance levels that the PC search tries (paper's method)."""
    depths: Annotated[tuple[Annotated[int, Meta(ge=-1)], ...], Meta(min_length=1)] = (2, 3, -1)
    """Most variables that a test of the PC search conditions on; -1 is no limit."""
    resamples: Annotated[int, Meta(ge=0, le=1000)] = 20
    """Searches on resampled data that give each term its stability."""
    seed: Annotated[int, Meta(ge=0)] = 0
    """Seed of all random draws."""


class AgingSettings(KineticsSettings, frozen=True):
    """The fit's settings, and those that turn instrument signals into its variables."""

    step: str = "2min"
    """The length of a mean."""
    max_gap: str = "20min"
    """Longest time from one sample of a slower feed to the next that a spline may bridge."""
    filter_window: str = "20min"
    """How far back a filtered value reaches."""
    oh_tracer: str | None = None
    """The d9-butanol signal, such as `mz_66`. By default, m/z 66.126 or a `d9_butanol`."""
    oh_window: str = "30min"
    """The span around each row from which OH is found."""
    oh_rate: Annotated[float, Meta(gt=0)] = 3.4e-12
    """Rate coefficient of the tracer with OH, cm³/s."""
    factors: Annotated[int, Meta(ge=1, le=10)] = 3
    """PTR-MS factors. Fewer than three times as many ions are kept as they are."""
    min_loading: Annotated[float, Meta(ge=0, lt=1)] = 0.3
    """The least loading with which an ion counts in a factor's score."""

    def __post_init__(self) -> None:
        step = duration(self.step)
        duration(self.max_gap)
        for key in ("filter_window", "oh_window"):
            if duration(getattr(self, key)) < 3 * step:
                raise ValueError(f"{key} must be at least three steps of {self.step}")
