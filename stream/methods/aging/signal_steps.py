"""The 2-minute table of a station with an `aging` section."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from ....connectors.data.results import Results
from ....connectors.data.times import DAY, HOUR, Span, whole_bins
from ....connectors.store.runs.view import LIVE
from ....models.settings import duration
from ...engine.sources import Change, Document
from ...engine.step import Step, T
from ...engine.tasks import FeedSpanTask, SpanTask
from .config import AgingConfig
from .tables import SIGNALS, TABLE

if TYPE_CHECKING:
    from ....models.kinetics.factors import Factors
    from ...engine.context import Context

FACTORS = Document("aging/factors")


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


class _AgingStep(Step[T]):
    def settings(self, ctx: "Context") -> object:
        # Marking an experiment must not recompute years of 2-second data.
        return ctx.station.aging and msgspec.structs.replace(ctx.station.aging, experiments={})

    def chunk(self, ctx: "Context", task: T) -> int:
        step = duration(ctx.station.aging.step) if ctx.station.aging else HOUR
        return DAY // step * step or step

    def pause(self, ctx: "Context", task: T) -> float:
        return 10.0


class AgingSignals(_AgingStep[FeedSpanTask]):
    name = "aging_signals"
    writes = (SIGNALS,)

    def touched(self, ctx: "Context", change: Change) -> Iterable[FeedSpanTask]:
        settings = ctx.station.aging
        if settings and change.instrument in settings.feeds:
            reach, step = settings.spline_reach, duration(settings.step)
            yield FeedSpanTask(
                *whole_bins(change.start - reach, change.end + reach, step), change.instrument
            )

    def run(self, ctx: "Context", task: FeedSpanTask) -> None:
        from .table import signal_rows

        settings, rows = ctx.station.aging, Results.empty()
        if settings and task.instrument in settings.feeds:
            rows = signal_rows(ctx, settings, task.instrument, task.start, task.end)
        ctx.write(SIGNALS, task.start, task.end, rows, task.instrument)

    def margin(self, ctx: "Context") -> tuple[int, int]:
        reach = ctx.station.aging.spline_reach if ctx.station.aging else 0
        return reach, reach


class AgingFactors(_AgingStep[SpanTask]):
    """Fits the loadings that turn each later spectrum into factors."""

    name = "aging_factors"
    writes = (FACTORS,)
    background = True

    def settings(self, ctx: "Context") -> object:
        return ctx.station.aging

    def touched(self, ctx: "Context", change: Change) -> Iterable[SpanTask]:
        settings = ctx.station.aging
        if settings and change.instrument == settings.ptrms_feed:
            spans = self._training(ctx, settings)
            # A re-fit needs the loadings even if its span lies elsewhere.
            stale = any(start < change.end and change.start < end for start, end in spans)
            if spans and (stale or ctx.run != LIVE):
                yield SpanTask(min(spans)[0], max(spans)[1])

    def run(self, ctx: "Context", task: SpanTask) -> None:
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


class AgingTable(_AgingStep[SpanTask]):
    name = "aging"
    writes = (TABLE,)

    def touched(self, ctx: "Context", change: Change) -> Iterable[SpanTask]:
        settings = ctx.station.aging
        if not settings:
            return
        start, end = change.start, change.end
        if change.source == FACTORS:
            if (feed := ctx.feed(settings.ptrms_feed)) is None:
                return
            start, end = feed.first, feed.last
        elif change.instrument not in settings.feeds:
            return
        start, end = start - settings.lookahead, end + settings.table_reach[0]
        yield SpanTask(*whole_bins(start, end, duration(settings.step)))

    def run(self, ctx: "Context", task: SpanTask) -> None:
        from .table import table_rows

        def signals(feed: str, start: int, end: int) -> Results:
            return ctx.read(SIGNALS, start, end, feed)

        rows = Results.empty()
        if settings := ctx.station.aging:
            rows = table_rows(signals, settings, stored_factors(ctx), task.start, task.end)
            rows = replace(rows, final=rows.data.end <= closed(ctx, settings))
        ctx.write(TABLE, task.start, task.end, rows)

    def margin(self, ctx: "Context") -> tuple[int, int]:
        return ctx.station.aging.table_reach if ctx.station.aging else (0, 0)
