"""Randomness as a function of time, so that a simulated sample is the same whenever it is made."""

import zlib

import numpy as np

from ...models.arrays import Floats, Times
from ...models.settings import HOUR, SECOND

_WAVES = 12


def wander(name: str, times: Times, hours: float) -> Floats:
    """A smooth series of mean 0 and variance 1, whose swings take about `hours`."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    periods = hours * np.exp(rng.uniform(-1.2, 1.2, _WAVES))
    angles = 2 * np.pi * (times[:, None] / HOUR / periods + rng.random(_WAVES))
    return np.sin(angles).sum(axis=1) * np.sqrt(2 / _WAVES)


def noise(name: str, times: Times, columns: int) -> Floats:
    """Independent standard normal numbers, one row for each whole second given."""
    seconds = (times // SECOND).astype(np.uint64)[:, None] << np.uint64(10)
    bits = (
        seconds + np.arange(columns, dtype=np.uint64) + np.uint64(zlib.crc32(name.encode()) << 32)
    )
    # The finaliser of the SplitMix64 generator turns a counter into random bits.
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    first, second = (bits >> np.uint64(32)) / 2**32, (bits & np.uint64(2**32 - 1)) / 2**32
    return np.sqrt(-2 * np.log1p(-first)) * np.cos(2 * np.pi * second)
