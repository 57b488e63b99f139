"""A step that watches over each feed's samples."""

from ...engine.context import Context
from ...engine.step import Step
from ..align_steps import Align

_ALIGN = Align()


class FeedStep(Step):
    """It keeps the pace of the hourly means, and has no part in re-fits."""

    in_refits = False

    def chunk(self, ctx: Context, part: str) -> int:
        return _ALIGN.chunk(ctx, part)

    def pause(self, ctx: Context, part: str) -> float:
        return _ALIGN.pause(ctx, part)
