"""BS-DISP: displacement within each bootstrap resample (Paatero et al. 2014, AMT 7, 781)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from .batch import Progress, in_parallel
from .bootstrap import Base, resample
from .displacement import Search

LOWER_MINIMUM = 0.01
"""A fall of Q by this share shows that a fit was at no global minimum."""
OUTCOMES = ACCEPTED, UNMAPPED, SWAPPED, FELL = "accepted", "swap_in_fit", "swap_in_disp", "q_drop"


@dataclass(frozen=True)
class BsDisp:
    low: Floats
    """The 5th percentile of the accepted resamples' lower ends, and NaN if there is none."""
    high: Floats
    """The 95th percentile of their upper ends."""
    displaced: Sequence[int]
    """The other variables only follow these, so their intervals are too narrow."""
    outcomes: dict[str, int]
    """How many resamples were accepted, and how many were not, by cause."""
    swaps: Ints
    """For each factor, in how many resamples it changed places."""


def bs_disp(
    displaced: Sequence[int],
    base: Base,
    workers: int | None = None,
    progress: Progress | None = None,
) -> BsDisp:
    """Displace these variables in each of the bootstrap's resamples, by `bs_dq_max`.

    Resampling gives the random error, whether or not the stated errors are right, and
    displacement adds the rotational ambiguity. A resample is accepted if its factors map one to
    one to the base's, none changes places on displacement, and Q falls by under 1 %.
    """
    settings, (k, m) = base.settings, base.fit.profiles.shape

    def run(number: int) -> tuple[str, np.ndarray, Floats | None]:
        own, targets = resample(base, number)
        if (lost := np.bincount(targets, minlength=k)[:k] != 1).any():
            return UNMAPPED, lost, None
        search, order = Search(own, settings.bs_dq_max), targets.argsort()
        found = search.gather(map(search.edge, search.places(displaced)))
        if (swapped := found.swaps[order] > 0).any():
            return SWAPPED, swapped, None
        if found.q_drop > max(LOWER_MINIMUM * own.fit.q_true, settings.bs_dq_max):
            return FELL, swapped, None
        return ACCEPTED, swapped, np.array([found.low[order], found.high[order]])

    outcomes, swaps, ends = Counter[str](), np.zeros(k, np.int64), []
    for outcome, swapped, interval in in_parallel(
        run, range(settings.bootstrap), workers, progress
    ):
        outcomes[outcome] += 1
        swaps += swapped
        ends += [] if interval is None else [interval]
    lows, highs = np.stack(ends or [np.full((2, k, m), np.nan)], axis=1)
    low, high = np.percentile(lows, 5, axis=0), np.percentile(highs, 95, axis=0)
    return BsDisp(low, high, displaced, {name: outcomes[name] for name in OUTCOMES}, swaps)
