"""Hourly aerosol water and pH."""

from collections.abc import Iterator

from ....connectors.data.results import Results
from ....connectors.data.times import HOUR, whole_bins
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.step import Step
from ...engine.tasks import SpanTask
from .tables import WATER


class Water(Step[SpanTask]):
    name = "water"
    writes = (WATER,)

    def settings(self, ctx: Context) -> object:
        return ctx.station.water

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        config = ctx.station.water
        if change.instrument in (config.ion_feed, config.weather_feed) and ctx.feed(
            config.ion_feed
        ):
            yield SpanTask(*whole_bins(change.start, change.end, HOUR))

    def run(self, ctx: Context, task: SpanTask) -> None:
        from .rows import water_rows

        config = ctx.station.water
        ions = ctx.aligned(config.ion_feed, task.start, task.end)
        rows = Results.empty()
        if len(ions):
            weather = ctx.aligned(config.weather_feed, task.start, task.end)
            closed = ctx.closed(config.ion_feed, config.weather_feed)
            rows = water_rows(ions, weather.data, config, closed)
            self._report(ctx, rows)
        ctx.write(WATER, task.start, task.end, rows)

    def _report(self, ctx: Context, rows: Results) -> None:
        """Health follows the ion feed's latest hour alone, whatever order hours are run in."""
        config = ctx.station.water
        feed = ctx.feed(config.ion_feed)
        if feed is None or rows.data.end[-1] < feed.last:
            return
        if "missing_input" in rows.label("reason")[-1]:
            needs = (
                f"so4, no3 and nh4 of {config.ion_feed}, and temp and rh of {config.weather_feed}"
            )
            ctx.health(self.name, "waiting", f"the latest hour lacks some of: {needs}")
        else:
            ctx.health(self.name, "ok")
