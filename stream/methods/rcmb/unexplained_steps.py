"""The event of a source that the station's profiles do not explain."""

from collections.abc import Iterator

from ....connectors.data.times import DAY, merge_spans
from ....connectors.store.notes import Event
from ....models.settings import duration
from ....models.settings.rcmb import QUIET
from ...engine.context import Context
from ...engine.sources import EVENTS, Change
from ...engine.step import Step
from ...engine.tasks import SpanTask
from .tables import OA_DIAGNOSTICS

KIND = "unexplained_source"


class Unexplained(Step[SpanTask]):
    """Finds events near a change and joins them to those further off, however long they are."""

    name = "unexplained_source"
    writes = (EVENTS,)
    longest_task = 360 * DAY

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        yield SpanTask(change.start, change.end)

    def run(self, ctx: Context, task: SpanTask) -> None:
        from ....models.rcmb import unexplained_sources

        settings, reach = ctx.station.rcmb, self.margin(ctx)[0]
        low, high = task.start - reach, task.end + reach
        rows = ctx.read(OA_DIAGNOSTICS, low - reach, high + reach).data
        repeating, excess = rows.value("repeating_residual"), rows.value("excess_mz")
        found = unexplained_sources(rows.start, repeating, excess, settings)
        old = ctx.events(KIND)
        pieces = [(max(e.start, low), min(e.end, high), _describe(e.share, e.mz)) for e in found]
        pieces += [(e.start, min(e.end, low), e.message) for e in old]
        pieces += [(max(e.start, high), e.end, e.message) for e in old]
        pieces = [piece for piece in pieces if piece[0] < piece[1]]
        newest = (ctx.extent(OA_DIAGNOSTICS) or (0, 0))[1]
        events = []
        for start, end in merge_spans([piece[:2] for piece in pieces]):
            message = next(text for first, _, text in pieces if start <= first < end)
            events.append(Event(ctx.owner, KIND, "", start, end, newest <= end + QUIET, message))
        unchanged = set(old) & set(events)
        ctx.put_events(set(events) - unchanged, [e for e in old if e not in unchanged])

    def settings(self, ctx: Context) -> object:
        return ctx.station.rcmb.unexplained_share, ctx.station.rcmb.unexplained_for

    def margin(self, ctx: Context) -> tuple[int, int]:
        """The longest that a run can be while it has too few bins to be an event."""
        settings = ctx.station.rcmb
        bins = -(-duration(settings.unexplained_for) // settings.step)
        reach = bins * (QUIET + settings.step)
        return reach, reach


def _describe(share: float, mz: int) -> str:
    return (
        f"The profiles leave about {share:.0%} of the organic signal unexplained, "
        f"with an excess at m/z {mz}"
    )
