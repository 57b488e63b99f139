"""Parts of a whole over time."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...models.arrays import Bools, Floats
from .figure import floats
from .timeline import Timeline

MINOR_SHARE = 0.1
"""A stack can do without parts that on average make up no more of it than this."""


def stack_heights(line: Timeline, series: Mapping[str, Any], sparse: bool) -> list[Floats]:
    """Each part's mean in each slot, over the rows that make a whole.

    With `sparse`, any row with a value does, and a part adds nothing to the rows that it lacks.
    """
    values = floats(list(series.values())).reshape(len(series), len(line.slots))
    missing = np.isnan(values)
    whole = ~missing.all(axis=0) if sparse else _has_main_parts(values)
    heights = []
    for own, lacks in zip(values, missing, strict=True):
        known = line.mean(np.where(whole, own, np.nan))
        share = line.mean(np.where(whole, ~lacks, np.nan)) if sparse else 1
        heights.append(known * share)
    return heights


def _has_main_parts(values: Floats) -> Bools:
    missing = np.isnan(values)
    usual = np.nansum(np.abs(values), axis=1) / np.maximum((~missing).sum(axis=1), 1)
    return usual @ missing <= MINOR_SHARE * usual.sum()
