"""Table `oom`: hourly concentrations by precursor and volatility class."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ....connectors.data.times import HOUR, whole_bins
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.step import Step
from ...engine.tasks import SpanTask
from .config import OomConfig
from .tables import OOM

if TYPE_CHECKING:
    from ....models.oom import Assignment, PrecursorModel


class Oom(Step[SpanTask]):
    name = "oom"
    writes = (OOM,)

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        if change.instrument == ctx.station.oom.feed:
            yield SpanTask(*whole_bins(change.start, change.end, HOUR))

    def run(self, ctx: Context, task: SpanTask) -> None:
        settings, rows = ctx.station.oom, Results.empty()
        peaks = ctx.aligned(settings.feed, task.start, task.end)
        if ctx.feed(settings.feed) is None:
            ctx.health(self.name, None)
        elif len(peaks):
            try:
                rows = _apportion(ctx, peaks)
            except (ValueError, OSError) as error:
                ctx.health(self.name, "error", f"oom.train: {error}")
        ctx.write(OOM, task.start, task.end, rows)

    def settings(self, ctx: Context) -> object:
        return ctx.station.oom, _training_file(ctx)[1]


def _apportion(ctx: Context, peaks: Results) -> Results:
    import numpy as np

    from ....models.oom import concentrations

    settings, data = ctx.station.oom, peaks.data
    assignment = _assignment(data.variables, settings, *_training_file(ctx))
    origin = "user-labelled" if settings.train else "model-labelled"
    if "oom" in assignment.kinds:
        ctx.health("oom", "ok", f"{settings.classifier} trained on a {origin} list")
    else:
        ctx.health("oom", "waiting", f"no variable of {settings.feed} is a formula like C10H16O9")
    sums = concentrations(assignment, data.values, data.errors)
    # The mean coverage of the peaks that an hour holds.
    covered = np.where(np.isnan(data.values), 0, peaks.coverage) @ (assignment.kinds == "oom")
    rows = Results.of(
        Observations(data.start, data.end, sums.groups, sums.values, sums.errors),
        peaks.final,
        covered / np.maximum(sums.peaks, 1),
        {"training": [origin] * len(data)},
    )
    return rows.take(sums.peaks > 0)


def _training_file(ctx: Context) -> tuple[Path | None, bytes | None]:
    name = ctx.station.oom.train
    path = ctx.config.path(name) if name else None
    return path, path.read_bytes() if path and path.is_file() else None


@functools.lru_cache(maxsize=64)
def _assignment(
    labels: tuple[str, ...], settings: OomConfig, path: Path | None, content: bytes | None
) -> "Assignment":
    from ....models.oom import assign_precursors

    return assign_precursors(labels, settings, _model(settings, path, content))


@functools.lru_cache(maxsize=16)
def _model(settings: OomConfig, path: Path | None, content: bytes | None) -> "PrecursorModel":
    """`content` only keys the cache, so that an edited file is read again."""
    from ....models.oom import train
    from .peaks import read_training_set

    return train(read_training_set(path, settings.reagent), settings)
