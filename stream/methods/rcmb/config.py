"""The `rcmb` section of a station."""

from ....models.settings.rcmb import RcmbSettings


class RcmbConfig(RcmbSettings, frozen=True):
    feed: str = "acsm"
    profiles: str | None = None
