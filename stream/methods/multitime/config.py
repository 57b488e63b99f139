"""The `multitime` section of a station."""

from ....connectors.data.names import check_name, check_variable
from ....models.settings import HOUR, duration
from ....models.settings.multitime import MultitimeSettings


class MultitimeConfig(MultitimeSettings, frozen=True):
    feeds: tuple[str, ...] = ()
    """The instruments of the rolling fit. Without them, the section only serves `fit`."""
    window: str = "30d"
    shift: str = "10d"

    def __post_init__(self) -> None:
        super().__post_init__()
        for feed in self.feeds:
            check_name(feed, "instrument")
        for name in (*self.sources, *self.sums):
            check_variable(name)
        if duration(self.shift) > duration(self.window) or duration(self.shift) % HOUR:
            raise ValueError("shift must be whole hours, and no longer than window")
        if not self.feeds:
            return
        if not self.sources or self.n_factors != len(self.sources):
            raise ValueError(
                "a rolling fit needs each source's tracers, so that it keeps its name: "
                'give one entry a factor, as in sources.biomass = ["levoglucosan", "K"]'
            )
        if self.step and duration(self.shift) % duration(self.step):
            raise ValueError("shift must be a multiple of step")
        used = [part for parts in self.sums.values() for part in parts]
        for name in (*used, *(rule.source for rule in (*self.ratios, *self.pulls))):
            if name not in self.sources:
                raise ValueError(f"{name} is not among the sources: {', '.join(self.sources)}")
