"""The moments that a clock's readings stand for, in a zone whose offset changes."""

from bisect import bisect_left
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache

import numpy as np

from ....data.observations import Times
from ....data.times import DAY, MICROSECOND, SECOND
from .stamps import NO_TIME

_BLOCK = 4 * DAY
"""No zone has changed its offset twice within this time."""
_EPOCH = datetime(1970, 1, 1)


def both_passes(wall: Times, where: tzinfo) -> tuple[Times, Times]:
    """The first and the last moment at which the clock shows each stamp. NO_TIME if never."""
    blocks = wall // _BLOCK
    used = np.unique(np.append(blocks[:-1][blocks[:-1] != blocks[1:]], blocks[-1]))
    steps = np.array([step for block in used.tolist() for step in _steps(where, block)])
    place = np.searchsorted(steps[:, 0], wall, "right") - 1
    early, late = wall - steps[:, 1][place], wall - steps[:, 2][place]
    skipped = early > late
    early[skipped] = late[skipped] = NO_TIME
    return early, late


@lru_cache(maxsize=2**14)
def _steps(where: tzinfo, block: int) -> list[tuple[int, int, int]]:
    """Each stamp of a block at which the offsets change, with those of the first and last pass."""

    def offsets(stamp: int) -> tuple[int, int]:
        shown = _EPOCH + stamp * MICROSECOND
        first, last = (where.utcoffset(shown.replace(fold=fold)) or timedelta() for fold in (0, 1))
        return first // MICROSECOND, last // MICROSECOND

    seconds = range(block * _BLOCK, (block + 1) * _BLOCK, SECOND)
    steps = [(seconds[0], *offsets(seconds[0]))]
    while steps[-1][1:] != offsets(seconds[-1]):
        seconds = seconds[bisect_left(seconds, True, key=lambda s: offsets(s) != steps[-1][1:]) :]
        steps.append((seconds[0], *offsets(seconds[0])))
    return steps
