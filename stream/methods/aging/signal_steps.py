"""The 2-minute table of a station with an `aging` section."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from ....connectors.data.results import Results
from ....connectors.data.times import DAY, HOUR, Span, whole_bins
from ....connectors.store.runs.view import LIVE
from ....models.settings import duration
from ...engine.step import Change, Step, Table, Task
from .config import AgingConfig

if TYPE_CHECKING:
    from ....models.kinetics.factors import Factors
    from ...engine.context import Context

FACTORS = "aging/factors"
SIGNALS = Table("aging_signals", "Each chamber feed in 2-minute means, or by spline if slower")
TABLE = Table("aging", "The 2-minute table: gases, particles, size modes, PTR-MS factors and OH")


def closed(ctx: "Context", settings: AgingConfig) -> int:
    """Rows of the table that end by this time have all that they draw on."""
    feeds = [feed for feed in settings.feeds if ctx.feed(feed)] or settings.feeds
    return ctx.closed(*feeds) - settings.lookahead


def stored_factors(ctx: "Context") -> "Factors | None":
    import numpy as np

    from ....models.kinetics.factors import Factors

    if (body := ctx.document(FACTORS)) is None:
        return None
    ions, loadings, offsets = msgspec.json.decode(body)
    return Factors(tuple(ions), np.array(loadings), np.array(offsets))


class _AgingStep(Step):
    def settings(self, ctx: "Context") -> object:
        # Marking an experiment must not recompute years of 2-second data.
        return ctx.station.aging and msgspec.structs.replace(ctx.station.aging, experiments={})

    def chunk(self, ctx: "Context", part: str) -> int:
        step = duration(ctx.station.aging.step) if ctx.station.aging else HOUR
        return DAY // step * step or step

    def pause(self, ctx: "Context", part: str) -> float:
        return 10.0


class AgingSignals(_AgingStep):
    name = "aging_signals"
    reads = ("samples",)
    tables = (SIGNALS,)

    def touched(self, ctx: "Context", change: Change) -> Iterable[Task]:
        settings = ctx.station.aging
        if settings and change.part in settings.feeds:
            reach, step = settings.spline_reach, duration(settings.step)
            yield Task(*whole_bins(change.start - reach, change.end + reach, step), change.part)

    def run(self, ctx: "Context", task: Task) -> None:
        from .table import signal_rows

        settings, rows = ctx.station.aging, Results.empty()
        if settings and task.part in settings.feeds:
            rows = signal_rows(ctx, settings, task.part, task.start, task.end)
        ctx.write(SIGNALS.name, task.start, task.end, rows, task.part)

    def margin(self, ctx: "Context") -> tuple[int, int]:
        reach = ctx.station.aging.spline_reach if ctx.station.aging else 0
        return reach, reach


class AgingFactors(_AgingStep):
    """Fits the loadings that turn each later spectrum into factors."""

    name = "aging_factors"
    reads = ("samples",)
    background = True

    def settings(self, ctx: "Context") -> object:
        return ctx.station.aging

    def touched(self, ctx: "Context", change: Change) -> Iterable[Task]:
        settings = ctx.station.aging
        if settings and change.part == settings.ptrms_feed:
            spans = self._training(ctx, settings)
            # A re-fit needs the loadings even if its span lies elsewhere.
            stale = any(start < change.end and change.start < end for start, end in spans)
            if spans and (stale or ctx.run != LIVE):
                yield Task(min(spans)[0], max(spans)[1])

    def run(self, ctx: "Context", task: Task) -> None:
        from .table import station_factors

        if not (settings := ctx.station.aging):
            return
        try:
            factors = station_factors(ctx, settings, self._training(ctx, settings))
            ctx.health(self.name, None)
        except ValueError as error:
            factors = None
            ctx.health(self.name, "waiting", f"no PTR-MS factors yet: {error}")
        body = factors and msgspec.json.encode(
            [factors.ions, factors.loadings.tolist(), factors.offsets.tolist()]
        )
        if body != ctx.document(FACTORS):
            ctx.put_document(FACTORS, body)

    def _training(self, ctx: "Context", settings: AgingConfig) -> list[Span]:
        """The finished experiments or, until there is one, the closed hours of the first day."""
        if (feed := ctx.feed(settings.ptrms_feed)) is None:
            return []
        marked = [mark.span for mark in settings.experiments.values() if not mark.predict]
        finished = [span for span in marked if feed.first < span[1] <= feed.closed]
        first = feed.first // HOUR * HOUR
        return finished or [(first, min(first + DAY, feed.closed))] * (feed.closed > first)


class AgingTable(_AgingStep):
    name = "aging"
    reads = (SIGNALS.name, "samples", "documents")
    after = (AgingFactors.name,)
    tables = (TABLE,)

    def touched(self, ctx: "Context", change: Change) -> Iterable[Task]:
        settings = ctx.station.aging
        if not settings:
            return
        start, end = change.start, change.end
        if change.table == "documents":
            if change.part != FACTORS or (feed := ctx.feed(settings.ptrms_feed)) is None:
                return
            start, end = feed.first, feed.last
        elif change.part not in settings.feeds:
            return
        start, end = start - settings.lookahead, end + settings.table_reach[0]
        yield Task(*whole_bins(start, end, duration(settings.step)))

    def run(self, ctx: "Context", task: Task) -> None:
        from .table import table_rows

        def signals(feed: str, start: int, end: int) -> Results:
            return ctx.read(SIGNALS.name, start, end, feed)

        rows = Results.empty()
        if settings := ctx.station.aging:
            rows = table_rows(signals, settings, stored_factors(ctx), task.start, task.end)
            rows = replace(rows, final=rows.data.end <= closed(ctx, settings))
        ctx.write(TABLE.name, task.start, task.end, rows)

    def margin(self, ctx: "Context") -> tuple[int, int]:
        return ctx.station.aging.table_reach if ctx.station.aging else (0, 0)


STEPS = [AgingSignals(), AgingFactors(), AgingTable()]
