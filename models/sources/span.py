"""How many sources a record holds, and the space that their profiles span.

Profiles drift over days, while sources come and go within hours. So the record is split into
sums over blocks of time and each spectrum's departure from its block's. Both lie in the span,
but the departures are nearly free of drift. Each part has its own variance, α σ² + (d x)², for
the stated error σ and the model's error d, both fitted to the residuals.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from . import library
from .kinds import MO_OOA

RECURS = 1.6
"""A source's pattern has this many times the variance of the next in data that did not find it."""
STEADY = 0.02
"""A model error under which profiles count as fixed. Then only chance can make a pattern recur."""
HINTED = 1.3
"""Likewise over the mean variance, for a pattern that was expected, in a long record."""
LEAST_HINTED = 0.02
"""The share of the mass by which it must vary."""
FOLDS = 5
BLOCKS, SHORTEST_BLOCK, LONGEST_BLOCK = 14, 8, 80
STRETCH = 24
"""Samples over which a profile is taken to stay as it is."""
LEAST_NOISE = 0.1
"""Structure under this share of the stated errors is rounding, however clean the record."""
OUTLIER = 3.5
MOST_SWEEPS = 30


@dataclass(frozen=True)
class Span:
    """x ≈ scores @ basis, with no bounds on either."""

    scores: Floats
    basis: Floats
    score_noise: Floats
    """The covariance of each row of the scores."""
    basis_noise: Floats
    """The covariance of each column of the basis."""
    recurrence: Floats
    """The evidence for a second source, a third, and so on to one more than the span has."""
    needed: float
    """The recurrence that one more source would have needed."""
    model_error: float
    """The misfit that noise does not explain, as a share of a cell's signal.

    Where the noise exceeds the stated errors, it is less by the same factor."""


def find_span(
    x: Floats,
    sigma: Floats,
    mz: Ints,
    most: int,
    count: int | None = None,
    plain: Floats | None = None,
) -> Span:
    """The span of x (sample, m/z), of `count` dimensions or as many as recur, up to `most`.

    The count starts from `plain`, which are directions that need no proof.
    """
    prior = library.published().over(mz)
    hints = np.zeros((MO_OOA + 1, len(mz)))
    hints[:, prior.columns] = prior.typical[: len(hints)]
    known = ~np.isnan(x)
    x, variance = np.where(known, x, 0), np.where(known, sigma**2, np.inf)
    mean = x.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    basis = mean[None] / np.abs(mean).sum()
    whole = _Part(x, variance, np.abs(x.sum(axis=1, keepdims=True) * basis))
    if plain is not None and len(plain):
        basis = np.linalg.qr(plain[:most].T)[0].T
    recurrence = []
    while True:
        whole.refit(basis, 2)
        basis = _converged(_split(whole, basis), basis)[0]
        whole.refit(basis, 3)
        # Again, as only a model that fits can tell spikes and fill holes.
        parts = _split(whole, basis)
        basis, noise = _converged(parts, basis)
        whole.refit(basis, 2)
        ratio, pattern = _next_pattern(parts[0], basis)
        needed = RECURS if whole.drift > STEADY**2 else _chance(len(x))
        if ratio < needed:
            excess, hint = _likeliest_hint(parts[0], basis, hints)
            if excess > HINTED + 4 / np.sqrt(len(x)):
                ratio, pattern = max(excess, needed), hint
        recurrence.append(ratio)
        if len(basis) == (count or most) or (not count and ratio < needed):
            break
        basis = np.linalg.qr(np.vstack([basis, pattern]).T)[0].T
    return Span(
        whole.scores,
        basis,
        _inverse_grams(whole.weights, basis),
        noise,
        np.array(recurrence),
        float(needed),
        float(np.sqrt(whole.drift / max(whole.scale, 1))),
    )


class _Part:
    """Rows that lie in the span, their stated variances, and the signal that may drift."""

    def __init__(self, x: Floats, stated: Floats, signal: Floats, follows: bool = True) -> None:
        self.x, self.stated, self.signal, self.follows = x, stated, signal, follows
        self.scale, self.drift = 1.0, 0.03**2
        self.weights = 1 / self.total_variance
        self.scores, self.residual = np.empty((len(x), 0)), x

    @property
    def total_variance(self) -> Floats:
        return self.scale * self.stated + self.drift * self.signal**2

    def refit(self, basis: Floats, times: int = 1) -> None:
        """Scores on a basis, then the variances and robust weights that their residuals give."""
        for _ in range(times):
            inverse = _inverse_grams(self.weights, basis)
            self.scores = np.einsum("nab,nb->na", inverse, (self.weights * self.x) @ basis.T)
            model = self.scores @ basis
            self.residual = self.x - model
            if self.follows:
                self.signal = np.abs(model)
            leverage = self.weights * (inverse.reshape(len(model), -1) @ _products(basis).T)
            self._fit_variance(np.clip(1 - leverage, 0.02, 1), len(basis))
            size = self.residual**2 / self.total_variance
            self.weights = OUTLIER**2 / np.maximum(size, OUTLIER**2) / self.total_variance

    def _fit_variance(self, free: Floats, rank: int) -> None:
        known = np.isfinite(self.stated)
        total, free = self.total_variance[known], free[known]
        size = np.minimum(self.residual[known] ** 2 / total / free, 2 * OUTLIER**2)
        size /= max(1 - rank / len(self.x), 0.3)
        terms = np.array([self.stated[known], self.signal[known] ** 2]) / total
        scale, drift = np.linalg.lstsq((terms * free) @ terms.T, terms @ (size * free))[0]
        if drift < 0:
            scale, drift = terms[0] @ size / (terms[0] @ terms[0]), 0
        self.scale, self.drift = max(scale, self.scale / 4, LEAST_NOISE**2), drift


def _chance(samples: int) -> float:
    """Noise alone recurs by less than this."""
    return 1 + max(4.5 / samples**0.5 + 55 / samples, 0.08)


def _block_length(samples: int) -> int:
    return min(max(samples // BLOCKS, SHORTEST_BLOCK), LONGEST_BLOCK)


def _split(whole: _Part, basis: Floats) -> tuple[_Part, _Part]:
    """Each row less its share of its block's sum, and those sums."""
    blocks = max(len(whole.x) // _block_length(len(whole.x)), 1)
    block = np.arange(len(whole.x)) * blocks // len(whole.x)
    first = np.searchsorted(block, np.arange(blocks))
    known, model = np.isfinite(whole.stated), whole.scores @ basis
    limit = 2 * OUTLIER * np.sqrt(whole.total_variance)
    x = model + np.where(known, np.clip(whole.residual, -limit, limit), 0)
    # Noisy rows count for less in the sum, lest they spoil the departures of quiet ones.
    level = whole.signal.sum(axis=1, keepdims=True)
    level = np.maximum(level, 1e-4 * level.mean())
    precision = (whole.signal**2 / whole.total_variance).sum(axis=1, keepdims=True) + 1e-12
    weight = precision / level / np.add.reduceat(precision, first)[block]
    sums = np.add.reduceat(weight * x, first)
    stated = np.add.reduceat(weight**2 * np.where(known, whole.stated, 0), first)
    stated = np.where(stated > 0, stated, np.inf)
    departures = _Part(x - level * sums[block], whole.stated, whole.signal, follows=False)
    return departures, _Part(sums, stated, np.abs(sums))


def _converged(parts: tuple[_Part, ...], basis: Floats) -> tuple[Floats, Floats]:
    """Alternate until the variances rest. What a loose fit left would pass for another source."""
    last, sweeps = np.inf, 0
    while True:
        for part in parts:
            part.refit(basis)
        basis, noise = _fit_basis(parts)
        size = np.mean(np.log(parts[0].total_variance[np.isfinite(parts[0].stated)]))
        sweeps += 1
        if sweeps == MOST_SWEEPS or (sweeps > 1 and abs(last - size) < 0.005):
            return basis, noise
        last = size


def _fit_basis(parts: tuple[_Part, ...]) -> tuple[Floats, Floats]:
    """An orthonormal basis for the parts' scores, and the covariance of each of its columns."""
    scores, weights, x = (
        np.vstack([getattr(part, name) for part in parts]) for name in ("scores", "weights", "x")
    )
    inverse = _inverse_grams(weights.T, scores.T)
    basis, change = np.linalg.qr(np.einsum("mab,mb->ma", inverse, (weights * x).T @ scores))
    back = np.linalg.pinv(change)
    return basis.T, back.T @ inverse @ back


def _next_pattern(part: _Part, basis: Floats) -> tuple[float, Floats]:
    """How strongly the residuals' leading pattern recurs in times left out, and the pattern."""
    part.refit(basis)
    scaled = part.residual * np.sqrt(part.weights)
    # For some days, a profile that has drifted leaves a residual in step with its source.
    known = part.scores * np.sqrt(part.weights.mean(axis=1, keepdims=True))
    stretches = max(len(scaled) // max(_block_length(len(scaled)), STRETCH), 1)
    for rows in np.array_split(np.arange(len(scaled)), stretches):
        scaled[rows] -= known[rows] @ np.linalg.lstsq(known[rows], scaled[rows])[0]
    size = np.sqrt((scaled**2).mean(axis=1, keepdims=True))
    scaled /= np.maximum(size / (2 * np.median(size) + 1e-300), 1)
    # A column noisier than stated is no source.
    excess = np.sqrt((scaled**2).mean(axis=0))
    excess = np.maximum(excess / (1.5 * np.median(excess) + 1e-300), 1)
    grams = np.array([fold.T @ fold for fold in np.array_split(scaled / excess, FOLDS)])
    whole = grams.sum(axis=0)
    leading = min(9, len(whole) - len(basis))
    directions = np.linalg.eigh(whole - grams)[1][:, :, ::-1][:, :, :leading]
    held = ((grams @ directions) * directions).sum(axis=(0, 1))
    ratio = held[0] / max(held[1:].mean(), len(scaled) * LEAST_NOISE**2)
    series = scaled / excess @ np.linalg.eigh(whole)[1][:, -1]
    series /= np.sqrt(part.weights.mean(axis=1)) + 1e-300
    pattern = series @ (part.weights * part.residual) / (series**2 @ part.weights + 1e-300)
    return float(ratio), pattern


def _likeliest_hint(part: _Part, basis: Floats, hints: Floats) -> tuple[float, Floats]:
    """The residuals' greatest variance along a published profile, over their mean, and that one.

    A weak source is easier to find where its spectrum is roughly known.
    """
    weights, inverse = part.weights, _inverse_grams(part.weights, basis)
    usual = (weights * part.residual**2).sum(axis=1).mean() / (basis.shape[1] - len(basis))
    variances, total = [], part.signal.sum(axis=1) + 1e-300
    for hint in hints:
        outside = hint - np.einsum("nab,nb->na", inverse, (weights * hint) @ basis.T) @ basis
        along = (weights * outside * part.residual).sum(axis=1) ** 2
        precision = (weights * outside**2).sum(axis=1) + 1e-300
        variance = np.minimum(along / precision, OUTLIER**2).mean() / max(usual, LEAST_NOISE**2)
        mass = np.median(np.sqrt(max(variance - 1, 0) * usual / precision) / total)
        variances.append(variance if mass > LEAST_HINTED else 0)
    return float(max(variances)), hints[np.argmax(variances)]


def _products(basis: Floats) -> Floats:
    return (basis[:, None] * basis).reshape(len(basis) ** 2, -1).T


def _inverse_grams(weights: Floats, basis: Floats) -> Floats:
    """The covariance of the coefficients of `basis` (k, length) under each row of `weights`."""
    k = len(basis)
    gram = (weights @ _products(basis)).reshape(-1, k, k)
    ridge = 1e-11 * np.trace(gram, axis1=1, axis2=2) + 1e-100
    return np.linalg.inv(gram + ridge[:, None, None] * np.eye(k))
