"""The `oom` section of a station."""

from ....models.settings.oom import OomSettings


class OomConfig(OomSettings, frozen=True):
    feed: str = "cims"
    train: str | None = None
