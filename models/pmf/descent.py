"""A fit under way: it lays out the solver's work, and runs it on one core or on several."""

from copy import copy
from typing import Any, Self

import numpy as np

from ..arrays import Floats, Ints
from .batch import Team
from .kernels import aligned
from .solver import BEST, NOW, STATE, Cells, Limits, Options, Work, fill, iterate

_PATIENCE = 300
"""Iterations without a new lowest Q, after which a fit has only been circling."""
_BLOCK, _STRIDE = 700, 32


class Descent:
    """Fits these samples from the profiles `start`, working in `dtype`."""

    def __init__(
        self,
        cells: Cells,
        samples: Ints,
        start: Floats,
        limits: Limits,
        options: Options,
        dtype: Any,
        workers: int = 1,
    ) -> None:
        (k, m), like = start.shape, np.empty(0, dtype)
        blocks = max(-(-len(samples) // _BLOCK), 1)
        size = max(-(-len(samples) // (blocks * _STRIDE)), 1) * _STRIDE
        # Rows a power of two apart would compete for the same few lines of the cache.
        size += _STRIDE * (size % 256 == 0)
        data = aligned(blocks * (4 * m + 1), size, like).reshape(blocks, -1, size)
        self._team = Team(blocks, len(samples) * m, workers)
        g = aligned(blocks * 2 * k, size, like).reshape(blocks, -1, size)
        f = np.empty((BEST + 1, k, m))
        sums, tallies = np.empty((blocks, k * (k + 3) // 2, m)), np.empty((blocks, 3 * k + 2))
        self.work = Work(data, g, f, np.zeros(k), np.zeros(k), sums, tallies, np.zeros(1, STATE))
        self.limits, self._samples, self._count = limits, samples, len(samples)
        self.set(
            robust=options.robust, g_min=options.g_min, tolerance=options.tolerance,
            patience=_PATIENCE, q=np.inf, q_best=np.inf,
        )  # fmt: skip
        self._first_state = self.work.state.copy()
        self.restart(cells, start)

    def restart(self, cells: Cells, start: Floats) -> None:
        """Begin anew on the same samples, which may count differently."""
        (data, g, f, floors, lifts, *_, state), samples = self.work, self._samples
        size = data.shape[2]
        self._team.share(lambda first, last: fill(cells, samples[first * size :], data[first:last]))
        g[:], f[:], floors[:], lifts[:], state[:] = 0, start, 0, 0, self._first_state

    @property
    def state(self) -> Any:
        return self.work.state[0]

    @property
    def converged(self) -> bool:
        return bool(self.state["calm"] >= 2)

    def set(self, **fields: float) -> None:
        state = self.state
        for name, value in fields.items():
            state[name] = value

    def resume(self, g: Floats, counts: Floats) -> None:
        """Go on from the contributions of an earlier fit, with their floors and robust weights.

        From the profiles alone, the first steps would have neither, and can leave its minimum.
        """
        work, (blocks, _, size) = self.work, self.work.g.shape
        padded = np.pad(g, ((0, 0), (0, blocks * size - self._count)))
        work.g[:, : len(g)] = padded.reshape(len(g), blocks, size).transpose(1, 0, 2)
        work.floors[:] = floors_of(g, counts, self.state["g_min"])
        self.set(iteration=1)
        iterate(work, self.limits, 0, blocks, 0, 0)

    def run(self, iterations: int) -> bool:
        """Go on for at most so many iterations. True if the fit has ended."""
        work, limits = self.work, self.limits
        if self._team.size == 1:
            return iterate(work, limits, 0, len(work.data), 1, iterations)
        for _ in range(iterations):
            self._team.share(lambda first, last: iterate(work, limits, first, last, 1, 0))
            if iterate(work, limits, 0, 0, 1, 1):
                return True
        return False

    def solution(self, best: bool) -> tuple[Floats, Floats]:
        """g and f as they are now, or as they were at the lowest Q."""
        g, k = self.work.g, len(self.work.floors)
        rows = g[:, k:] if best else g[:, :k]
        joined = rows.transpose(1, 0, 2).reshape(k, -1)[:, : self._count]
        return joined.astype(np.float64), self.work.f[BEST if best else NOW]

    def apportion(self, floors: Floats) -> Floats:
        """The best g at or above each factor's floor, with the profiles held."""
        work, q_last = self.work._replace(floors=floors, sums=np.empty((0, 0, 0))), np.inf
        work.data[:, -1] = 1
        self.set(iteration=1)
        for _ in range(100):
            iterate(work, self.limits, 0, len(work.data), 3, 0)
            q = work.tallies[:, -1].sum()
            if abs(q_last - q) <= 1e-6 * q + 1e-8:
                break
            q_last = q
        return self.solution(best=False)[0]

    def branch(self) -> Self:
        """A copy that goes on from here, at rest."""
        other = copy(self)
        other.work = Work(*map(_copied, self.work))
        other.work.f[:] = other.work.f[NOW]
        other.set(q=np.inf, q_best=np.inf, age=0, calm=0, stalled=0)
        return other


def floors_of(g: Floats, counts: Floats, g_min: float) -> Floats:
    return g_min * np.maximum(g @ counts / counts.sum(), 0)


def _copied(array: Any) -> Any:
    if array.ndim < 3:
        return array.copy()
    twin = aligned(1, array.size, array).reshape(array.shape)
    twin[:] = array
    return twin
