"""Alternating least squares with extrapolation: the one solver behind PMF and rCMB.

Samples are cut into blocks that fit a core's cache. An iteration passes over each block once: it
solves its contributions, and adds up its part of the profiles' equations. The parts are summed in
order, so it does not matter which core made them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .kernels import (
    aligned,
    change,
    copy,
    cross_products,
    kernel,
    multiply,
    multiply_transposed,
    pasted,
    pull,
    solve_bounded,
)
from .loss import OUTLIER, Cells, misfit, reweigh
from .profile_step import Limits, improve, improve_pulled

__all__ = ["OUTLIER", "Cells", "Limits", "Options", "misfit"]

OVERSHOOT = 0.6
NOW, AHEAD, LAST, BEST = range(4)
"""The versions of the profiles."""
STATE = np.dtype(
    [(name, np.int64) for name in ("robust", "patience", "iteration", "calm", "stalled")]
    + [(name, np.float64) for name in ("g_min", "tolerance", "age", "q", "q_best")]
    # An element that is pulled up or down, unless `sign` is 0.
    + [(name, np.int64) for name in ("sign", "factor", "variable")]
    + [(name, np.float64) for name in ("base_value", "base_loss", "allowed", "log_force", "rise")]
    + [(name, np.float64) for name in ("best_log_force", "best_rise")]
)


class Options(NamedTuple):
    """How to fit. The fit ends when Q falls by less than `tolerance` of itself an iteration."""

    robust: bool = True
    g_min: float = 0.0
    tolerance: float = 1e-6
    max_iterations: int = 5000


class Work(NamedTuple):
    """All that a fit changes as it goes."""

    data: Floats
    """(block, row, sample): rows of x, 1/σ, the weights w and w·x, a variable each; then counts."""
    g: Floats
    """(block, row, sample): the contributions, and then those of the lowest Q so far."""
    f: Floats
    """(version, factor, variable)."""
    floors: Floats
    lifts: Floats
    """A pull on all of a factor's contributions: raising their mean lowers a floor under zero."""
    sums: Floats
    """(block, row, variable): its part of the profiles' packed Gram matrices and right sides."""
    tallies: Floats
    """For each block: each factor's Σ g, Σ |g| and push on its floor; its samples; its loss."""
    state: Any
    """One `STATE`."""


@kernel
def fill(cells: Cells, samples: Ints, data: Floats) -> None:
    """Deal these samples out to the blocks, and pad the last with missing ones."""
    m, size = len(cells.x), data.shape[2]
    for block in range(len(data)):
        own, rows = samples[block * size : (block + 1) * size], data[block]
        for j in range(m):
            for i in range(len(own)):
                sample = np.uint64(own[i])
                rows[j, i], rows[m + j, i] = cells.x[j, sample], cells.precision[j, sample]
            for i in range(len(own), size):
                rows[j, i] = rows[m + j, i] = 0
            for i in range(size):
                rows[2 * m + j, i] = rows[m + j, i] * rows[m + j, i]
            for i in range(size):
                rows[3 * m + j, i] = rows[2 * m + j, i] * rows[j, i]
        for i in range(size):
            rows[4 * m, i] = cells.counts[own[i]] if i < len(own) else 0


@kernel
def iterate(work: Work, limits: Limits, first: int, last: int, passes: int, steps: int) -> bool:
    """Up to `steps` times, pass over these blocks and move the profiles. True if the fit has ended.

    Without steps it makes one pass. A pass takes this many Newton `passes` on the contributions.
    """
    for _ in range(max(steps, 1)):
        for block in range(first, last):
            _pass_over(work, block, passes)
        if steps and _move_profiles(work, limits):
            return True
    return False


@pasted
def _pass_over(work: Work, block: int, passes: int) -> None:
    rows, tally, state = work.data[block], work.tallies[block], work.state[0]
    _, k, m = work.f.shape
    g, size, counts = work.g[block, :k], rows.shape[1], rows[4 * m]
    weights, weighted = rows[2 * m : 3 * m], rows[3 * m : 4 * m]
    f, room = aligned(k, m, rows), aligned(3 * k, size, rows)
    floor, ceiling, counted = room[:k], room[k : 2 * k], room[2 * k :]
    for a in range(k):
        for j in range(m):
            f[a, j] = work.f[AHEAD, a, j]
        lowest = work.floors[a]
        for i in range(size):
            floor[a, i], ceiling[a, i] = lowest, np.inf
    gram, rhs = multiply(cross_products(f, f), weights), multiply(f, weighted)
    for a in range(k if state.g_min else 0):
        lift = rows.dtype.type(work.lifts[a])
        for i in range(size):
            rhs[a, i] += lift
    # Contributions start at zero, where one step does not yet find those that stay there.
    for _ in range(passes + (state.iteration == 0)):
        solve_bounded(gram, rhs, g, floor, ceiling)
    cells = Cells(rows[:m], rows[m : 2 * m], counts)
    # Against an arbitrary start, every cell is an outlier.
    tally[-1] = reweigh(cells, g, f, weights, weighted, state.robust * state.iteration > 0)
    for a in range(k):
        mass = bulk = samples = rows.dtype.type(0)
        for i in range(size):
            part = counted[a, i] = g[a, i] * counts[i]
            mass, bulk, samples = mass + part, bulk + abs(part), samples + counts[i]
        push = rows.dtype.type(0)
        if state.g_min:
            pull(gram, rhs, g, a, ceiling[a])
            for i in range(size):
                push -= min(ceiling[a, i], 0) * counts[i] if g[a, i] <= floor[a, i] else 0
        tally[a], tally[k + a], tally[2 * k + a], tally[-2] = mass, bulk, push, samples
    if work.sums.size:
        multiply_transposed(cross_products(counted, g), weights, work.sums[block, : len(gram)])
        multiply_transposed(counted, weighted, work.sums[block, len(gram) :])


@pasted
def _move_profiles(work: Work, limits: Limits) -> bool:
    """The next contributions are solved for profiles that run ahead, the way f has been moving.

    That momentum grows as in Nesterov's method, and pauses when Q rises.
    """
    state, sums, tally = work.state[0], work.sums[0], work.tallies[0]
    f, ahead, last = work.f[NOW], work.f[AHEAD], work.f[LAST]
    k, real = len(f), work.g.dtype.type
    for block in range(1, len(work.sums)):
        for row in range(len(sums)):
            for j in range(sums.shape[1]):
                sums[row, j] += work.sums[block, row, j]
        for n in range(len(tally)):
            tally[n] += work.tallies[block, n]
    gram, rhs, loss = sums[:-k], sums[-k:], tally[-1]
    for a in range(k if state.iteration else 0):
        # The floor was that of the last mean. This is what keeping to the present one would cost.
        loss += 2 * tally[2 * k + a] * (state.g_min * max(tally[a] / tally[-2], 0) - work.floors[a])
    if state.sign:
        q = improve_pulled(gram, rhs, f, limits, ahead, loss, state)
    else:
        improve(gram, rhs, f, limits)
        q = loss + change(gram, rhs, ahead, f)
    state.stalled = 0 if q < state.q_best else state.stalled + 1
    if not state.stalled:
        state.q_best, state.best_log_force, state.best_rise = q, state.log_force, state.rise
        copy(f, work.f[BEST])
        for block in range(len(work.g)):
            copy(work.g[block, :k], work.g[block, k:])
    state.calm = state.calm + 1 if abs(state.q - q) <= state.tolerance * max(q, 1e-3) else 0
    state.age = state.age + 1 if q <= state.q else 0.8 * state.age
    # The first step comes from an arbitrary start, and shows no direction.
    pace = 1.0 if q <= state.q < np.inf else 0.0
    momentum, overshoot = pace * state.age / (state.age + 2), pace * OVERSHOOT
    for a in range(k):
        # Free factors keep contributions of about 1, lest their scale drift.
        bulk = tally[k + a] / tally[-2]
        scale = bulk if limits.scalable[a] and bulk > 1e-28 else 1.0
        old_floor = real(work.floors[a])
        work.floors[a] = state.g_min * max(tally[a] / tally[-2] / scale, 0.0)
        # Half way to the new lift, which would otherwise swing with a loosely known factor.
        work.lifts[a] = (work.lifts[a] - state.g_min * tally[2 * k + a] / tally[-2]) * scale / 2
        shrink, floor = real(1 / scale), real(work.floors[a])
        for block in range(len(work.g)):
            for i in range(work.g.shape[2]):
                # What rests on the floor moves with it, or the next step would take it as free.
                now = work.g[block, a, i]
                work.g[block, a, i] = now * shrink if now > old_floor else floor
        for j in range(f.shape[1]):
            f[a, j] *= scale
            move = momentum * (f[a, j] - last[a, j]) + overshoot * (f[a, j] - ahead[a, j])
            ahead[a, j] = min(max(f[a, j] + move, limits.low[a, j]), limits.high[a, j])
            last[a, j] = f[a, j]
    state.q, state.iteration = q, state.iteration + 1
    # A floor that follows the mean need not settle, if that mean is near zero.
    return state.calm >= 2 or state.stalled >= state.patience or not math.isfinite(q)
