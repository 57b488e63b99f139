"""DISP: how far each profile element can move before Q has risen by a given amount."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .batch import Progress, in_parallel
from .bootstrap import Base, standardised
from .descent import Descent
from .problem import survey
from .solver import Limits, Options

Place = tuple[int, int, int]
"""The direction, as 1 or −1, the factor and the variable."""

_SETTLED = 1e-5
"""The base fit ends when an iteration gains less than this share of the allowed rise."""
_ARRIVED = 2e-4
"""An element's move ends when an iteration gains less than this share of its distance."""
_PATIENCE, _MOST_ITERATIONS = 30, 3000


@dataclass(frozen=True)
class Displacement:
    low: Floats
    high: Floats
    swaps: Ints
    """For each factor, how many of its intervals end early, where factors change places."""
    q_drop: float
    """The most by which any refit lowered Q. Over 1 % of Q, the base is no global minimum."""


class Edge(NamedTuple):
    """Where one element's move ended."""

    factor: int
    profiles: Floats
    swapped: bool
    likeness: float
    """The lowest correlation of a factor's contributions with what they were."""
    solution: tuple[Floats, Floats]


def displace(
    base: Base, workers: int | None = None, progress: Progress | None = None
) -> Displacement:
    """Move each element, as a fraction of its profile, down and up, while all the rest follows.

    The interval ends where the minimised loss has risen by `dq_max`. It holds rotational
    ambiguity and, if the errors are right, random error: 4 gives about 95 %.
    """
    search = Search(base, base.settings.dq_max)
    places = search.places(range(len(base.cells.x)))
    return search.gather(in_parallel(search.edge, places, workers, progress))


class Search:
    """Moves of single elements away from one fit, until its loss has risen by `allowed`."""

    def __init__(self, base: Base, allowed: float) -> None:
        cells, fit, limits, settings = base
        self._cells, self._base, self._allowed = cells, fit, allowed
        self._limits = limits or Limits.free(*fit.profiles.shape)
        tolerance = min(_SETTLED * allowed / max(fit.q_robust, 1), 1e-6)
        self._options = Options(settings.robust, settings.g_min, tolerance)
        self._samples = np.flatnonzero(cells.precision.any(axis=0) * cells.counts)
        # Single precision serves while its rounding of the loss is far below the allowed rise.
        rounding = 1e-7 * (np.linalg.norm(cells.x * cells.precision) + fit.q_robust / 30)
        self._dtype = survey(cells, 1e-6 if rounding < 5e-4 * allowed else 0)[1]
        self._rest = self._settled(fit.contributions[self._samples].T, fit.profiles)
        g, f = self._rest.solution(best=False)
        self._values, self._series = _fractions(f), standardised(g)
        weights = cells.precision[:, self._samples] ** 2 * cells.counts[self._samples]
        self._curvature = (g * f.sum(axis=1, keepdims=True)) ** 2 @ weights.T
        low, high = self._limits.low, np.minimum(self._limits.high, 1)
        self._least = np.maximum(low, 1 - (high.sum(axis=1, keepdims=True) - high))
        self._most = np.minimum(high, 1 - (low.sum(axis=1, keepdims=True) - low))

    def places(self, variables: Iterable[int]) -> list[Place]:
        """The moves of these variables that have room."""
        room = {-1: self._values - self._least, 1: self._most - self._values}
        every = product((-1, 1), range(len(self._values)), variables)
        return [(sign, a, j) for sign, a, j in every if room[sign][a, j] > 1e-15]

    def edge(self, place: Place) -> Edge:
        move = self._move(place)
        move.run(_MOST_ITERATIONS)
        if not (edge := self._edge(move)).swapped:
            return edge
        # Again, in single steps, as far as the factors keep their places.
        move, kept, ended = self._move(place), edge._replace(profiles=self._values), False
        while not ended:
            ended = move.run(1)
            if (edge := self._edge(move)).swapped:
                break
            kept = edge
        return kept._replace(swapped=True)

    def gather(self, edges: Iterable[Edge]) -> Displacement:
        """Every edge is a solution within the allowed rise, so it bounds all elements."""
        low, high = (pick(self._base.profiles, self._values) for pick in (np.minimum, np.maximum))
        swaps, farthest = np.zeros(len(low), np.int64), dict[int, Edge]()
        for edge in edges:
            low, high = np.minimum(low, edge.profiles), np.maximum(high, edge.profiles)
            swaps[edge.factor] += edge.swapped
            if edge.likeness <= farthest.get(edge.factor, edge).likeness:
                farthest[edge.factor] = edge
        # A move that has found a lower minimum spends the gain on distance. Let go, it shows it.
        losses = [self._settled(*edge.solution).state["q"] for edge in farthest.values()]
        drop = max(self._rest.state["q"] - min(losses, default=np.inf), 0.0)
        return Displacement(low, high, swaps, drop)

    def _settled(self, g: Floats, f: Floats) -> Descent:
        descent = Descent(self._cells, self._samples, f, self._limits, self._options, self._dtype)
        descent.resume(g, self._cells.counts[self._samples])
        descent.set(patience=_PATIENCE)
        descent.run(self._options.max_iterations)
        return descent

    def _move(self, place: Place) -> Descent:
        sign, a, j = place
        move = self._rest.branch()
        move.set(
            sign=sign, factor=a, variable=j, tolerance=_ARRIVED, allowed=self._allowed,
            base_value=self._values[a, j], base_loss=self._rest.state["q"],
            # What would be right if all else were held.
            log_force=np.log(4 * max(self._curvature[a, j], 1.0) / self._allowed) / 2,
        )  # fmt: skip
        return move

    def _edge(self, move: Descent) -> Edge:
        state, (g, f) = move.state, move.solution(best=True)
        place, rise = (state["factor"], state["variable"]), state["best_rise"]
        shifts = _fractions(f) - self._values
        # The move stops near the allowed rise, and the force is the slope that leads to it.
        rest = (1 - rise) * np.exp(-state["best_log_force"])
        end = abs(shifts[place]) + np.clip(rest, -abs(shifts[place]), 0.3 * abs(shifts[place]))
        profiles = self._values + shifts / np.sqrt(max(rise, 1))
        end = self._values[place] + state["sign"] * end
        profiles[place] = min(max(end, self._least[place]), self._most[place])
        r = standardised(g) @ self._series.T
        swapped = bool((r.diagonal() < r.max(axis=1) - 1e-9).any())
        return Edge(int(state["factor"]), profiles, swapped, r.diagonal().min(), (g, f))


def _fractions(f: Floats) -> Floats:
    return f / np.maximum(f.sum(axis=1, keepdims=True), 1e-300)
