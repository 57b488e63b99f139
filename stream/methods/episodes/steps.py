"""Table `episodes`: a row for each city-wide PM2.5 episode."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ....connectors.data.times import DAY, HOUR, Span, format_time, whole_bins
from ....connectors.store.feeds import CLOCK_TOLERANCE
from ....models.episodes import Episode, Network, describe_episodes, episode_columns, hourly_network
from ....models.episodes.detection import context, is_over, look_back
from ....models.episodes.identity import first_id, inherit, unused
from ...engine.context import Context
from ...engine.sources import ALIGNED, Change
from ...engine.step import Step
from ...engine.tasks import SpanTask
from . import composition
from .tables import EPISODES

NUMBERS = ("hours", "mean", "peak", "max_min_ratio", "n_stations", "open")
YEAR = 366 * DAY


class Episodes(Step[SpanTask]):
    name = "episodes"
    writes = (EPISODES,)
    for_cities = True
    longest_task = 120 * DAY

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        if (
            change.source != ALIGNED
            or change.instrument in (ctx.city.feed, composition.GAS_FEED)
            or composition.measures_ions(ctx, change.owner, change.instrument)
        ):
            # Whole days, so that scattered late hours merge into few tasks.
            yield SpanTask(*whole_bins(change.start, change.end, DAY))

    def tick(self, ctx: Context) -> Iterator[SpanTask]:
        """Silent stations close, and go out of service, by the clock alone."""
        rows = ctx.latest(EPISODES, count=4)
        rows = rows.take(~rows.final)
        for end, is_open in zip(rows.data.end.tolist(), rows.data.value("open"), strict=True):
            if not _is_open(ctx, end) if is_open else end + context(ctx.city) <= _closed(ctx):
                yield SpanTask(end - HOUR, end)

    def run(self, ctx: Context, task: SpanTask) -> None:
        span, rows = _detect(ctx, task)
        if sites := composition.supersites(ctx):
            span, rows = _described(ctx, sites, span, rows)
        is_last = not (ctx.latest(EPISODES).data.start >= span[1]).any()
        ctx.write(EPISODES, *span, _with_state(ctx, rows, is_last))
        # The hours that end the episode before may lie in this span, however long ago it was.
        if len(before := ctx.latest(EPISODES, before=span[0])):
            start = int(before.data.start[0])
            ctx.write(
                EPISODES, start, start + 1, _with_state(ctx, before, is_last and not len(rows))
            )

    def settings(self, ctx: Context) -> object:
        sites = {name: ctx.config.station(name) for name in ctx.config.members(ctx.owner)}
        ions = [
            [feed for feed in site.instruments if composition.measures_ions(ctx, name, feed)]
            for name, site in sites.items()
        ]
        return ctx.city, [(site.soc.seasons, site.timezone) for site in sites.values()], ions

    def margin(self, ctx: Context) -> tuple[int, int]:
        """A season, for the increment ratios."""
        return 93 * DAY, 93 * DAY


def read_network(ctx: Context, start: int, end: int) -> Network:
    series = {}
    for station in ctx.city.stations:
        data = ctx.aligned(ctx.city.feed, start, end, station).data
        series[station] = data.start, data.value("pm25")
    return hourly_network(series, ctx.city)


def finished_until(ctx: Context) -> int:
    """The mean of an hour that is still running may yet cross the threshold."""
    return (ctx.now + CLOCK_TOLERANCE) // HOUR * HOUR


def stored_episodes(ctx: Context, start: int, end: int) -> Results:
    """Those that overlap a span or touch its edges."""
    before = ctx.latest(EPISODES, before=start)
    within = ctx.read(EPISODES, start, end + 1)
    return Results.concat([before.take(before.data.end >= start), within])


def _detect(ctx: Context, task: SpanTask) -> tuple[Span, Results]:
    """Widen a span until its edges cut no episode, old or new, and give its rows."""
    reach = context(ctx.city) + HOUR
    low, high, extra = task.start - reach, task.end + reach, DAY
    while True:
        network = read_network(ctx, low - reach - extra, high + reach + extra)
        new = [e for e in describe_episodes(network) if e.end >= low and e.start <= high]
        old = stored_episodes(ctx, low, high)
        first = min([low, *old.data.start.tolist(), *(episode.start for episode in new)])
        last = max([high, *old.data.end.tolist(), *(episode.end for episode in new)])
        if (first, last) == (low, high):
            return (low, high), _rows(ctx, new, old)
        low, high, extra = first, last, 2 * extra


def _rows(ctx: Context, episodes: list[Episode], old: Results) -> Results:
    table = episode_columns(episodes)
    start, end = table["start"].view(np.int64), table["end"].view(np.int64)
    labels = {
        "id": _ids(ctx, episodes, old),
        **{name: table[name] for name in ("stations", "peak_station")},
        "peak_time": [format_time(episode.peak_time) for episode in episodes],
    }
    table["open"] = np.zeros(len(episodes))
    data = Observations.of(start, end, {name: table[name] for name in NUMBERS})
    return Results.of(data, False, table["coverage"], labels)


def _with_state(ctx: Context, rows: Results, is_last: bool) -> Results:
    """Set `open` and `final`. Only a city's last episode can be open: it continues any other."""
    if not len(rows):
        return rows
    is_open = np.zeros(len(rows), bool)
    is_open[-1] = is_last and _is_open(ctx, int(rows.data.end[-1]))
    values = rows.data.values.copy()
    values[:, rows.data.variables.index("open")] = is_open
    final = ~is_open & (rows.data.end + context(ctx.city) <= _closed(ctx))
    return replace(rows, data=replace(rows.data, values=values), final=final)


def _is_open(ctx: Context, end: int) -> bool:
    """Look ever further past an episode's end, up to the present, for what makes it over."""
    start, ahead, present = end - look_back(ctx.city), DAY, finished_until(ctx)
    while True:
        until = min(end + ahead, present)
        if is_over(read_network(ctx, start, until), ctx.city, end, until):
            return False
        if until == present:
            return True
        ahead *= 4


def _ids(ctx: Context, episodes: list[Episode], old: Results) -> list[str]:
    spans = list(zip(old.data.start.tolist(), old.data.end.tolist(), strict=True))
    heirs = inherit(spans, [(episode.start, episode.end) for episode in episodes])
    taken = set()
    if None in heirs:
        taken.update(
            ctx.read(EPISODES, episodes[0].start - YEAR, episodes[-1].end + YEAR).label("id")
        )
    return [
        unused(first_id(ctx.owner, episode.start), taken) if heir is None else old.label("id")[heir]
        for episode, heir in zip(episodes, heirs, strict=True)
    ]


def _described(ctx: Context, sites: list[str], span: Span, rows: Results) -> tuple[Span, Results]:
    """Any hour of a season moves the increment ratios of all its episodes."""
    low, high = composition.whole_seasons(ctx, sites, *span)
    stored = stored_episodes(ctx, *composition.whole_seasons(ctx, sites, low, high))
    apart = (stored.data.start < span[0]) | (stored.data.start >= span[1])
    everything = Results.concat([stored.take(apart).select(NUMBERS), rows])
    rows = everything.take((everything.data.start >= low) & (everything.data.start < high))
    for site in sites if len(rows) else ():
        rows = composition.with_composition(ctx, rows, site, everything)
    return (low, high), rows


def _closed(ctx: Context) -> int:
    return min((ctx.closed(ctx.city.feed, station=name) for name in ctx.city.stations), default=0)
