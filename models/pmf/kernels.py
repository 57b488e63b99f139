"""Many small weighted least-squares problems at once, one a column.

Problem n finds the k numbers s that minimise Σₗ w[l, n]·(x[l, n] − Σₐ basis[a, l]·s[a])². The
problems run along the last axis of every array, and so does every innermost loop, which LLVM
vectorises. A Gram matrix is packed as its lower triangle: element (a, b) is row `pair(a, b)`.
Arrays are in C order.
"""

from functools import partial

import numpy as np
from numba.extending import register_jitable

from .. import jit
from ..arrays import Floats

# Reordered sums vectorise. Infinities and NaN keep their meaning.
_FAST = {"reassoc", "contract", "nsz"}
kernel = partial(jit.kernel, fastmath=_FAST)
inner = partial(jit.inner, fastmath=_FAST)
pasted = partial(inner, inline="always")
"""For what has one caller and calls others: numba optimises those anew at each level of calls."""


@register_jitable
def pair(a: int, b: int) -> int:
    return a * (a + 1) // 2 + b if a >= b else b * (b + 1) // 2 + a


@register_jitable
def aligned(rows: int, columns: int, like: Floats) -> Floats:
    """An empty matrix that starts on a cache line. A load across two lines takes twice as long."""
    room = np.empty(rows * columns + 16, like.dtype)
    first = (64 - np.intp(room.ctypes.data) % 64) % 64 // room.itemsize
    return room[first : first + rows * columns].reshape((rows, columns))


def normal_equations(basis: Floats, weights: Floats, weighted: Floats) -> tuple[Floats, Floats]:
    """Packed Gram matrices and right-hand sides, from w and the product w·x."""
    a, b = np.tril_indices(len(basis))
    return (basis[a] * basis[b]) @ weights, basis @ weighted


@inner
def cross_products(left: Floats, right: Floats) -> Floats:
    """left[a]·right[b] in row `pair(a, b)`, for b ≤ a."""
    k, length = left.shape
    products = aligned(k * (k + 1) // 2, length, left)
    for a in range(k):
        for b in range(a + 1):
            row = pair(a, b)
            for i in range(length):
                products[row, i] = left[a, i] * right[b, i]
    return products


@inner
def multiply(left: Floats, right: Floats) -> Floats:
    """left @ right for a `left` of few rows, where BLAS would spend its time on repacking."""
    # Four rows by four at a time, padded with zeros.
    rows, last, length = -(-len(left) // 4) * 4, len(right) - 1, right.shape[1]
    out, c = aligned(rows, length, right), np.zeros((rows, last + 4), right.dtype)
    for a in range(len(left)):
        for j in range(last + 1):
            c[a, j] = left[a, j]
    for a in range(0, rows, 4):
        o0, o1, o2, o3 = out[a], out[a + 1], out[a + 2], out[a + 3]
        for i in range(length):
            o0[i] = o1[i] = o2[i] = o3[i] = 0
        for j in range(0, last + 1, 4):
            j1, j2, j3 = min(j + 1, last), min(j + 2, last), min(j + 3, last)
            p0, p1, p2, p3 = c[a, j], c[a, j + 1], c[a, j + 2], c[a, j + 3]
            q0, q1, q2, q3 = c[a + 1, j], c[a + 1, j + 1], c[a + 1, j + 2], c[a + 1, j + 3]
            r0, r1, r2, r3 = c[a + 2, j], c[a + 2, j + 1], c[a + 2, j + 2], c[a + 2, j + 3]
            s0, s1, s2, s3 = c[a + 3, j], c[a + 3, j + 1], c[a + 3, j + 2], c[a + 3, j + 3]
            for i in range(length):
                w, x, y, z = right[j, i], right[j1, i], right[j2, i], right[j3, i]
                o0[i] += p0 * w + p1 * x + p2 * y + p3 * z
                o1[i] += q0 * w + q1 * x + q2 * y + q3 * z
                o2[i] += r0 * w + r1 * x + r2 * y + r3 * z
                o3[i] += s0 * w + s1 * x + s2 * y + s3 * z
    return out[: len(left)]


@inner
def multiply_transposed(left: Floats, right: Floats, out: Floats) -> None:
    """out = left @ right.T. Twelve sums at a time fill the registers."""
    last, end = len(left) - 1, len(right) - 1
    for p in range(0, len(right), 3):
        q, r = min(p + 1, end), min(p + 2, end)
        for a in range(0, len(left), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            ap = bp = cp = dp = aq = bq = cq = dq = ar = br = cr = dr = left.dtype.type(0)
            for i in range(left.shape[1]):
                w, x, y, z, t = left[a, i], left[b, i], left[c, i], left[d, i], right[p, i]
                ap, bp, cp, dp, t = ap + w * t, bp + x * t, cp + y * t, dp + z * t, right[q, i]
                aq, bq, cq, dq, t = aq + w * t, bq + x * t, cq + y * t, dq + z * t, right[r, i]
                ar, br, cr, dr = ar + w * t, br + x * t, cr + y * t, dr + z * t
            out[a, p], out[b, p], out[c, p], out[d, p] = ap, bp, cp, dp
            out[a, q], out[b, q], out[c, q], out[d, q] = aq, bq, cq, dq
            out[a, r], out[b, r], out[c, r], out[d, r] = ar, br, cr, dr


@kernel
def solve_bounded(gram: Floats, rhs: Floats, solution: Floats, low: Floats, high: Floats) -> None:
    """One projected Newton step from `solution`, in place.

    It is exact once the set of coordinates that rest on a bound has settled, however alike the
    rows of the basis are. Until then a pass of coordinate descent follows. Repeat it for a cold
    start. The bounds have the solution's shape.
    """
    (k, n), real = solution.shape, gram.dtype.type
    # Dividing by less could overflow.
    faint = real(1e-28 if gram.itemsize == 4 else 1e-280)
    room = aligned(k * (k + 3) + 2, n, gram)
    step, free, pulls, spare = room[:k], room[k : 2 * k], room[2 * k : 3 * k], room[3 * k :]
    for a in range(k):
        pull(gram, rhs, solution, a, pulls[a])
        diagonal = pair(a, a)
        for i in range(n):
            rises, now = pulls[a, i] > 0, solution[a, i]
            may_move = (rises & (now < high[a, i])) | (~rises & (now > low[a, i]))
            free[a, i] = real(1) if may_move & (gram[diagonal, i] > faint) else real(0)
    bent = _solve_free(gram, pulls, free, step, spare)
    for a in range(k):
        for i in range(n):
            now = solution[a, i]
            wanted = now + step[a, i]
            solution[a, i] = allowed = min(max(wanted, low[a, i]), high[a, i])
            step[a, i], bent = allowed - now, bent + abs(wanted - allowed)
    if not bent:
        return
    _shorten(gram, pulls, step, solution, spare)
    for a in range(k):
        pull(gram, rhs, solution, a, pulls[a])
        diagonal = pair(a, a)
        for i in range(n):
            move = pulls[a, i] / gram[diagonal, i]
            moved = solution[a, i] + (move if gram[diagonal, i] > faint else real(0))
            solution[a, i] = min(max(moved, low[a, i]), high[a, i])


@inner
def change(gram: Floats, rhs: Floats, before: Floats, after: Floats) -> float:
    """How much the misfit of all problems together rises from one solution to another."""
    rise = 0.0
    for a in range(len(after)):
        for b in range(len(after)):
            row = pair(a, b)
            for i in range(after.shape[1]):
                slope = gram[row, i] * (after[b, i] + before[b, i]) - (a == b) * 2 * rhs[a, i]
                rise += (after[a, i] - before[a, i]) * slope
    return rise


@inner
def copy(source: Floats, target: Floats) -> None:
    """`target[:] = source`, which takes seconds to compile."""
    for a in range(len(target)):
        for i in range(target.shape[1]):
            target[a, i] = source[a, i]


@inner
def pull(gram: Floats, rhs: Floats, solution: Floats, a: int, out: Floats) -> None:
    """Half the downhill gradient along coordinate `a`, from its odd term and then two at a time."""
    odd, row = len(solution) % 2, pair(a, 0)
    for i in range(len(out)):
        out[i] = rhs[a, i] - gram[row, i] * solution[0, i] if odd else rhs[a, i]
    for b in range(odd, len(solution), 2):
        p, q = pair(a, b), pair(a, b + 1)
        for i in range(len(out)):
            out[i] -= gram[p, i] * solution[b, i] + gram[q, i] * solution[b + 1, i]


@inner
def _solve_free(gram: Floats, pulls: Floats, free: Floats, step: Floats, spare: Floats) -> float:
    """Solve gram·step = pulls by LDLᵀ, with step = 0 where `free` is 0.

    `spare` takes L below its diagonal and L·D above, and `free` takes 1/D. Returns how many free
    coordinates had to be held too.
    """
    (k, n), real, pivot = step.shape, gram.dtype.type, spare[-1]
    tiny, held = real(1e-5 if gram.itemsize == 4 else 1e-13), real(0)
    for a in range(k):
        diagonal = pair(a, a)
        for i in range(n):
            step[a, i], pivot[i] = pulls[a, i], gram[diagonal, i]
        for b in range(a):
            above, below, row = b * k + a, a * k + b, pair(a, b)
            for i in range(n):
                spare[above, i] = gram[row, i]
            for c in range(b):
                for i in range(n):
                    spare[above, i] -= spare[c * k + a, i] * spare[b * k + c, i]
            for i in range(n):
                entry = spare[above, i]
                ratio = spare[below, i] = entry * free[b, i]
                pivot[i] -= ratio * entry
                step[a, i] -= ratio * step[b, i]
        for i in range(n):
            # A pivot lost in rounding marks a coordinate that the earlier ones already span.
            usable, was = pivot[i] > tiny * gram[diagonal, i], free[a, i]
            inverse = was / pivot[i]
            free[a, i] = inverse if usable else real(0)
            held += real(0) if usable else was
    for a in range(k - 1, -1, -1):
        for i in range(n):
            step[a, i] *= free[a, i]
        for b in range(a + 1, k):
            for i in range(n):
                step[a, i] -= spare[b * k + a, i] * step[b, i]
    return held


@inner
def _shorten(gram: Floats, pulls: Floats, step: Floats, solution: Floats, spare: Floats) -> None:
    """Where the bounds have bent the step taken so that it went uphill, keep only its best part."""
    (k, n), real, cost, gain = step.shape, gram.dtype.type, spare[0], spare[1]
    for i in range(n):
        cost[i] = gain[i] = 0
    for a in range(k):
        for b in range(a + 1):
            row, twice = pair(a, b), real(1 + (b < a))
            for i in range(n):
                cost[i] += twice * gram[row, i] * step[a, i] * step[b, i]
        for i in range(n):
            gain[i] += step[a, i] * pulls[a, i]
    for i in range(n):
        excess = real(1) - max(gain[i] / cost[i], real(0))
        gain[i] = excess if (gain[i] + gain[i] < cost[i]) & (cost[i] > 0) else real(0)
    for a in range(k):
        for i in range(n):
            solution[a, i] -= gain[i] * step[a, i]
