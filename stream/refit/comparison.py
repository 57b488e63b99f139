"""How two runs differ, and whether a run is behind its data."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...connectors.data.times import BEGINNING, FOREVER, Span
from ...connectors.store.runs.inputs import MEASURED, Dependence, FeedName
from ...connectors.store.runs.view import Refit, RunView
from ..config import Config


class Difference(NamedTuple):
    """Of one variable. The statistics are over the rows that both runs have."""

    table: str
    owner: str
    part: str
    variable: str
    rows_both: int
    rows_first_only: int
    rows_second_only: int
    mean_first: float
    mean_second: float
    rms_difference: float
    max_difference: float
    r: float


def compare(first: RunView, second: RunView, table: str | None = None) -> Iterator[Difference]:
    """Each variable of each table, within the span and the owners that both runs cover."""
    records = [view.record for view in (first, second) if view.record]
    start = max((record.start for record in records), default=BEGINNING)
    end = min((record.end for record in records), default=FOREVER)
    for key in sorted({*first.keys(table), *second.keys(table)}):
        if all(key[1] in record.stations + record.cities for record in records):
            a, b = (view.read(*key, start, end).data for view in (first, second))
            _, in_a, in_b = np.intersect1d(a.start, b.start, True, return_indices=True)
            for name in dict.fromkeys(a.variables + b.variables):
                x, y = a.value(name), b.value(name)
                counts = int(np.isfinite(x).sum()), int(np.isfinite(y).sum())
                both = np.isfinite(x[in_a] + y[in_b])
                shared = int(both.sum())
                sizes = shared, counts[0] - shared, counts[1] - shared
                yield Difference(*key, name, *sizes, *_statistics(x[in_a][both], y[in_b][both]))


def is_outdated(config: Config, name: str) -> bool:
    """Whether a finished run's input has changed, in its span or where its rows draw on it."""
    with RunView(config.data_path, name) as view:
        keys = {*view.keys(), *view.live.results.keys(MEASURED)}
        return any(
            len(run.inputs.changed(feed, _reach(run, needs, feed)))
            for key in keys
            if (run := view.run_of(key[1])) and key[1] in run.record.stations + run.record.cities
            for needs in [run.inputs.dependence(*key)]
            for feed in needs.feeds
        )


def _reach(run: Refit, needs: Dependence, feed: FeedName) -> Span:
    settled = min(run.record.end + needs.after, run.inputs.snapshot(feed).closed)
    return run.record.start - needs.before, max(run.record.end, settled)


def _statistics(x: np.ndarray, y: np.ndarray) -> tuple[float, float, float, float, float]:
    if not len(x):
        return np.nan, np.nan, np.nan, np.nan, np.nan
    r = np.corrcoef(x, y)[0, 1] if np.ptp(x) and np.ptp(y) else np.nan
    return x.mean(), y.mean(), np.sqrt(np.mean((y - x) ** 2)), np.abs(y - x).max(), r
