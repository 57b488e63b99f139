"""Level 2 of EBAS: a row for every hour, with its mean, percentiles and flags."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...connectors.data import flags
from ...connectors.data.observations import Observations
from ...connectors.data.times import BEGINNING, FOREVER, HOUR, Span
from ...connectors.exports.ebas_templates import PERCENTILES
from ...models.alignment import overlaps
from ...models.percentiles import weighted_percentiles
from ...stream.config.instrument import InstrumentConfig
from ...stream.qc.stored_samples import aligned_rows, cycle_of

_INCOMPLETE = {392: (0.0, 0.75), 394: (0.75, 0.9)}
"""EBAS's codes by the share of the hour that was measured."""
_OF_ONE_VALUE = {147, 457, 458, 740, 741, 770, 771, 780, 781, 782}
"""Codes that compare a value with a limit, and so say nothing of a mean."""


def hourly(
    data: Observations, instrument: InstrumentConfig, spread: Sequence[str], span: Span
) -> tuple[Observations, dict[float, Observations]]:
    """Means of the valid values, and the percentiles of the variables `spread`.

    A sample counts in the percentiles and flags of each hour that it overlaps, as in the mean.
    """
    rows = aligned_rows(data, instrument)
    start = _hours(data, span)
    means, errors, coverage = (
        pd.DataFrame(cells, rows.data.start).reindex(start).to_numpy()
        for cells in (rows.data.values, rows.data.errors, rows.coverage)
    )
    hours, known = (
        Observations(start, start + HOUR, data.variables, means, errors),
        ~np.isnan(means),
    )
    samples, own, shared = overlaps(data.start, data.end, HOUR, cycle_of(instrument))
    valid = data.masked()
    for code in data.flags.keys() & flags.VALID - _OF_ONE_VALUE:
        marked = (
            pd.DataFrame((data.flags[code] & ~np.isnan(valid.values))[samples]).groupby(own).any()
        )
        hours = hours.with_flag(code, marked.reindex(start, fill_value=False).to_numpy() & known)
    for code, (low, high) in _INCOMPLETE.items():
        hours = hours.with_flag(code, known & (coverage >= low) & (coverage < high))
    # The one group past the last takes the hours outside the span.
    groups = np.where(np.isin(own, start), np.searchsorted(start, own), len(start))
    columns = [
        weighted_percentiles(
            valid.value(name)[samples], shared, groups, len(start) + 1, PERCENTILES
        )
        for name in spread
    ]
    like, cells = hours.select(spread), np.stack(columns, axis=-1)[:, :-1]
    return hours, {share: replace(like, values=cells[n]) for n, share in enumerate(PERCENTILES)}


def _hours(data: Observations, span: Span) -> np.ndarray:
    """The span's hours within the years of the data. An open end is that of the data."""
    first, last = int(data.start[0]), int(data.end.max())
    years = np.array([first, last - 1], "datetime64[us]").astype("datetime64[Y]") + np.array([0, 1])
    new_year, next_year = years.astype("datetime64[us]").view(np.int64).tolist()
    start = first // HOUR * HOUR if span[0] == BEGINNING else max(span[0], new_year)
    end = last if span[1] == FOREVER else min(span[1], next_year)
    return np.arange(-(-start // HOUR) * HOUR, end, HOUR)
