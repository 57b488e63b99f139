"""What tracers say of the sources.

A tracer is taken as a sum over sources, each with its own emission ratio, plus a background,
times a factor that wanders. In the span that is one regression, which no rotation changes. A
rotation only shares the tracer out, and each kind of source is expected to take a certain share.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..settings.rcmb import TRACERS
from .span import Span

_MAIN, _PART, _SOME, _LEAK, _NONE = (0.85, 0.25), (0.45, 0.3), (0.15, 0.2), (0.05, 0.08), (0, 0.03)
_LITTLE = (0.0, 0.1)
# The mean and standard deviation of the share of HOA, COA, BBOA, CCOA, LO-OOA, MO-OOA and any
# other source in the tracer's mean, then of a steady background's.
SHARES = {
    "bc_ff": (_MAIN, _NONE, _LEAK, _SOME, _NONE, _NONE, _SOME, (0.02, 0.06)),
    "bc_bb": (_SOME, _NONE, _MAIN, _SOME, _NONE, _NONE, _SOME, (0.02, 0.06)),
    "bc_880": ((0.7, 0.3), _NONE, _SOME, _SOME, _NONE, _NONE, _SOME, (0.02, 0.06)),
    "nox": (_MAIN, _NONE, _LEAK, _SOME, _NONE, _NONE, _SOME, (0.08, 0.12)),
    "co": (_PART, _LEAK, _SOME, _SOME, _LEAK, _LEAK, _SOME, (0.4, 0.4)),
    "so4": (_LITTLE, _LITTLE, _LITTLE, _SOME, (0.15, 0.3), (0.6, 0.4), _SOME, (0.2, 0.3)),
    "no3": (_SOME, _LITTLE, _SOME, _SOME, (0.5, 0.4), (0.3, 0.35), _SOME, (0.05, 0.2)),
    "levoglucosan": (_NONE, _NONE, (0.95, 0.2), _LEAK, _NONE, _NONE, _LEAK, (0, 0.04)),
}
FEWEST_BINS, FEWEST_SAMPLES = 24, 12
LEAST_EXPLAINED = 0.15
"""A tracer that shares less of its variance with the organics says nothing of them."""
TRUSTED = 0.5
"""The trust from which a tracer counts as evidence."""
CARRIED = 0.75
"""The share of an error's memory that is taken out. All of it would leave too much noise."""


class Tracer(NamedTuple):
    """tracer / its mean ≈ scores @ slopes + background."""

    name: str
    slopes: Floats
    covariance: Floats
    mean_scores: Floats
    """Over the bins that have the tracer."""
    explained: float


def expected_shares(names: Sequence[str]) -> Floats:
    """(tracer, kind, mean | standard deviation). Smoky and fresh OOA are like LO-OOA."""
    shares = np.array([SHARES[name] for name in names], np.float64).reshape(-1, 8, 2)
    return shares[:, [0, 1, 2, 3, 4, 5, 4, 4, 6]]


def regress(span: Span, tracers: Mapping[str, Floats]) -> list[Tracer]:
    """The tracers that have enough values, and follow the organics at all."""
    found = []
    for name in TRACERS:
        values = tracers.get(name, np.empty(0))
        rows = np.flatnonzero(np.isfinite(values))
        if len(rows) < FEWEST_BINS:
            continue
        values, scores, noise = _by_sample(values[rows], span.scores[rows], span.score_noise[rows])
        enough = len(values) >= max(FEWEST_SAMPLES, len(span.basis) + 4)
        if enough and values.mean() > 0 and np.ptp(values) > 0:
            tracer = _regression(name, values, scores, noise)
            found += [tracer] if tracer.explained >= LEAST_EXPLAINED else []
    return found


def _by_sample(values: Floats, scores: Floats, noise: Floats) -> tuple[Floats, Floats, Floats]:
    """A filter fills many bins with one value, which is the mean over all of them.

    Where such runs are usual, the single bins between them, which two filters share, are left out.
    """
    first = np.flatnonzero(np.append(True, ~np.isclose(values[1:], values[:-1], 1e-9, 0)))
    counts = np.diff(first, append=len(values))
    kept = (counts > 1) | ((counts == 1).sum() > 0.3 * len(values))
    return (
        values[first][kept],
        (np.add.reduceat(scores, first) / counts[:, None])[kept],
        (np.add.reduceat(noise, first) / counts[:, None, None] ** 2)[kept],
    )


def _regression(name: str, values: Floats, scores: Floats, noise: Floats) -> Tracer:
    """Errors grow with the tracer's expected value and last for hours. The scores are noisy too.

    Each bin is taken less the error that it inherits, so that quick changes count most.
    """
    y, x = values / values.mean(), np.column_stack([scores, np.ones(len(values))])
    n, k = scores.shape
    background, doubt = SHARES[name][-1]
    prior = np.diag(np.append(np.zeros(k), doubt**-2))
    fitted, scatter, carried, slope, covariance = (y + 1) / 2, 1.0, 0.0, np.zeros(k), prior
    for _ in range(8):
        expected = np.hypot(np.maximum(fitted, 0), 0.2)
        variance = expected**2 + np.minimum(noise @ slope @ slope / 0.2, expected**2)
        weights = 1 / variance
        weights *= 1.5 / np.maximum(np.abs(y - fitted) * np.sqrt(weights), 1.5)
        scaled = np.column_stack([x, y]) * np.sqrt(weights)[:, None]
        fresh = scaled[1:] - carried * scaled[:-1]
        gram, blur = fresh[:, :-1].T @ fresh[:, :-1], np.zeros((k + 1, k + 1))
        blur[:k, :k] = (1 + carried**2) * np.tensordot(weights, noise, 1)
        # Noise in the scores flattens the slopes. Undo that as far as it is safe.
        most = np.abs(np.linalg.eigvals(np.linalg.pinv(gram) @ blur)).max()
        inverse = np.linalg.pinv((gram - blur * 0.3 / max(most, 0.6)) / scatter + prior)
        coefficients = inverse @ (fresh[:, -1] @ fresh[:, :-1] / scatter + prior[k] * background)
        covariance = inverse @ (gram / scatter + prior) @ inverse
        fitted, slope = x @ coefficients, coefficients[:k]
        residual = (y - fitted) * np.sqrt(weights)
        memory = np.clip(residual[1:] @ residual[:-1] / (residual @ residual + 1e-300), 0, 0.9)
        carried, left = CARRIED * memory, (1 - CARRIED) * memory
        scatter = residual @ residual / (n - k - 1) + 0.01
        scatter *= (1 - memory**2 + left**2) * (1 + left) / (1 - left)
    both = np.log(np.maximum([y, fitted], 0) + 0.1)
    explained = 1 - np.var(both[0] - both[1]) / max(np.var(both[0]), 1e-12)
    return Tracer(name, slope, covariance[:k, :k], scores.mean(axis=0), float(explained))
