"""The `aging` section of a station."""

from datetime import datetime
from itertools import pairwise
from typing import Annotated

from msgspec import Meta, field

from ....connectors.data.names import check_name
from ....models.settings import MINUTE, Settings, duration
from ....models.settings.kinetics import AgingSettings, Light

MAX_EXPERIMENT_DAYS = 7


class ExperimentMark(Settings, frozen=True):
    """A `[stations.NAME.aging.experiments.NAME]` section: the span in which a sample aged."""

    start: Annotated[datetime, Meta(tz=True)]
    end: Annotated[datetime, Meta(tz=True)]
    light: Light = "uv"
    predict: bool = False
    """Leave it out of the fit, and predict it from its first row."""

    def __post_init__(self) -> None:
        if not 0 < (self.end - self.start).total_seconds() <= MAX_EXPERIMENT_DAYS * 86400:
            raise ValueError(f"`end` must follow `start`, by at most {MAX_EXPERIMENT_DAYS} days")

    @property
    def span(self) -> tuple[int, int]:
        return round(self.start.timestamp() * 1e6), round(self.end.timestamp() * 1e6)


class AgingConfig(AgingSettings, frozen=True):
    ptrms_feed: str = "ptrms"
    smps_feed: str = "smps"
    gas_feeds: tuple[str, ...] = ("gases",)
    particle_feeds: tuple[str, ...] = ("acsm",)
    variables: tuple[str, ...] = ()
    """Those of the 2-minute table that the model takes. By default, all."""
    priors: str | None = None
    experiments: dict[str, ExperimentMark] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        for feed in self.feeds:
            check_name(feed, "instrument")
        for name in self.experiments:
            check_name(name, "experiment")
        in_order = sorted(self.experiments, key=lambda name: self.experiments[name].start)
        for earlier, later in pairwise(in_order):
            if self.experiments[later].start < self.experiments[earlier].end:
                raise ValueError(f"experiments {earlier} and {later} overlap")
        if duration(self.step) < MINUTE:
            raise ValueError("a station's step must be at least 1min")

    @property
    def feeds(self) -> tuple[str, ...]:
        return self.ptrms_feed, self.smps_feed, *self.gas_feeds, *self.particle_feeds

    @property
    def spline_reach(self) -> int:
        """How far to either side a feed's 2-minute row draws on samples."""
        return 3 * duration(self.max_gap) + 2 * duration(self.step)

    @property
    def table_reach(self) -> tuple[int, int]:
        """How far before and after a row of the table draws on the feeds' rows."""
        half = duration(self.oh_window) // 2 + duration(self.step)
        return duration(self.filter_window) + half, half

    @property
    def lookahead(self) -> int:
        """How long a row of the table waits for the next slow sample and for the OH clock."""
        return max(duration(self.max_gap), self.table_reach[1])
