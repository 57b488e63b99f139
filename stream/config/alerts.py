"""The `[alerts]` section."""

from typing import Annotated

from msgspec import Meta

from ...models.settings import Settings, duration


class AlertsConfig(Settings, frozen=True):
    enabled: bool = True
    mqtt: bool = True
    topic: Annotated[str, Meta(pattern=r"^[\w.-]+(/[\w.-]+)*\Z")] = "supersite-alerts"
    urls_env: str = "SUPERSITE_ALERT_URLS"
    fresh: str = "3h"
    """An hour that ended longer ago is history."""
    fresh_events: str = "3d"
    """The same for drift and unexplained sources, which take days to show."""
    settle: str = "2min"
    """How long a silence must be seen to last, so that a backlog has time to arrive."""
    muted: tuple[str, ...] = ()
    """Patterns such as `hkust/smps/*`, matched against `subject/kind`."""
    watch_targets: tuple[str, ...] = ()
    """Patterns of the targets that get watches, such as `mqtt`, `https-1` or `*`."""
    watch_chance: Annotated[float, Meta(gt=0, lt=1)] = 0.5
    """The chance of an episode at which a watch opens."""

    def __post_init__(self) -> None:
        for length in (self.fresh, self.fresh_events, self.settle):
            duration(length)
        if self.topic.split("/")[0] == "supersite":
            raise ValueError("topic must not lie under supersite/, where the instruments publish")
