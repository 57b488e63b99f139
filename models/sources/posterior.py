"""Every rotation of a span that the evidence allows, and their mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, softmax

from ..arrays import Floats, Ints, Times
from ..settings import DAY
from . import chain, library
from .density import Evidence, Weights, tracer_odds
from .kinds import FAMILIES, KINDS, OTHER
from .library import Prior
from .smoothing import smoothed
from .span import Span
from .tracers import Tracer, expected_shares, regress

WEIGHTS = Weights()
MOST_SAMPLES, RUN_LENGTH = 1600, 40
SATURATION = 700
"""A longer record does not make the model of a source's series more true."""
DRAWS = 200
WIDENING = 1.7
"""By this factor the draws usually understate the error, on records with known sources."""
BESIDE_GIVEN = 0.3
"""By this factor a kind's odds fall where the user has given a profile of its family."""


@dataclass(frozen=True)
class TracerUse:
    name: str
    trust: float
    """The probability that it follows the sources that it should."""
    shares: Floats
    """Of its mean, by source."""


@dataclass(frozen=True)
class Posterior:
    contributions: Floats
    """Least squares, so noise leaves some below zero."""
    profiles: Floats
    """Over the span's m/z, each summing to one."""
    rotations: Floats
    """Draws, each as contributions @ rotation."""
    families: Floats
    """(source, family): probabilities."""
    given: Floats
    """(source, given profile): the probability that it is that one."""
    given_families: tuple[str, ...]
    likeness: Floats
    """(source, family): the cosine to the nearest typical published profile."""
    f60: Floats
    """Each source's share of m/z 60, the mark of smoke. NaN if it is not fitted."""
    tracers: tuple[TracerUse, ...]
    widening: Floats
    """By this factor each source's errors exceed what the draws and probabilities show."""

    @property
    def shares(self) -> Floats:
        means = np.maximum(self.contributions.mean(axis=0), 1e-300)
        return means / means.sum()

    def ordered(self, order: Ints) -> Self:
        rows = ("profiles", "families", "given", "likeness", "f60", "widening")
        return replace(
            self,
            contributions=self.contributions[:, order],
            rotations=self.rotations[:, order][:, :, order],
            tracers=tuple(replace(t, shares=t.shares[order]) for t in self.tracers),
            **{name: getattr(self, name)[order] for name in rows},
        )


def infer(
    span: Span,
    mz: Ints,
    start: Times,
    total: Floats,
    tracers: Mapping[str, Floats],
    rng: np.random.Generator,
    *,
    given: tuple[Sequence[str], Floats] | None = None,
    lean: bool = True,
    chains: int = 6,
    sweeps: int = 500,
) -> Posterior:
    """Sample the rotations. `total` is each sample's mass, with that of the m/z left out.

    `given` holds names and profiles over `mz`, which join the kinds that a source may be.
    Without `lean`, they have no say.
    """
    prior = library.published().over(mz)
    with_given = prior.with_given(*given) if given else prior
    prior, given_kinds = with_given if lean else prior, with_given.kinds[len(KINDS) :]
    regressions = regress(span, tracers)
    e = _evidence(smoothed(span), start, prior, regressions)
    unmixing, unknown = _first_unmixing(span), np.full(len(span.basis), OTHER)
    runs = [chain.run(e, unmixing, unknown, sweeps, rng) for _ in range(chains)]
    mixings, kinds, heights = (np.array(part) for part in zip(*runs, strict=True))
    # Chains may rest in different optima. A height says only roughly how much each is worth.
    worth = softmax(heights.mean(axis=1) / 1.5 / np.sqrt(len(unknown)))
    own = np.searchsorted(worth.cumsum(), (np.arange(DRAWS) + 0.5) / DRAWS).clip(0, chains - 1)
    drawn = own, rng.integers(heights.shape[1], size=DRAWS)
    mixings, kinds = mixings[drawn], kinds[drawn]

    size = np.maximum(np.abs(total), 0.3 * np.abs(total).mean())[:, None]
    mass = np.linalg.lstsq(span.scores / size, total / size[:, 0])[0]
    operators = np.linalg.inv(mixings) * (mixings @ mass)[:, None]
    orders = _matched(operators, span.scores / size, own == worth.argmax())
    operators = np.take_along_axis(operators, orders[:, None], 2)
    mixings = np.take_along_axis(mixings, orders[:, :, None], 1)
    kinds = np.take_along_axis(kinds, orders, 1)

    mean = operators.mean(axis=0)
    back = np.linalg.pinv(mean)
    profiles = unit_sum(back @ span.basis)
    chances = np.eye(len(prior.kinds))[kinds].mean(axis=0)
    family_of = np.array([FAMILIES.index(KINDS[kind].family) for kind in prior.kinds])
    members = np.eye(len(FAMILIES))[family_of]
    cosines = unit_length(profiles[:, prior.columns]) @ unit_length(prior.typical[: len(KINDS)]).T
    return Posterior(
        contributions=span.scores @ mean,
        profiles=profiles,
        rotations=back @ operators,
        families=chances @ members,
        given=chances[:, len(KINDS) :] if lean else np.zeros((len(profiles), len(given_kinds))),
        given_families=tuple(KINDS[kind].family for kind in given_kinds),
        likeness=(cosines[:, :, None] * members[: len(KINDS)]).max(axis=1),
        f60=profiles[:, mz == 60][:, 0] if 60 in mz else np.full(len(profiles), np.nan),
        tracers=tuple(
            _tracer_use(e, t, tracer, mixings[::8], kinds[::8])
            for t, tracer in enumerate(regressions)
        ),
        widening=np.full(len(mean), WIDENING),
    )


def _evidence(span: Span, start: Times, prior: Prior, tracers: Sequence[Tracer]) -> Evidence:
    rows, k = _thinned(len(start)), len(span.basis)
    noise = span.score_noise[rows]
    size = np.trace(noise, axis1=1, axis2=2)
    angles = 2 * np.pi * (start[rows] % DAY) / DAY * np.array([[1], [2]])
    habits = np.array([KINDS[kind][2:] for kind in prior.kinds])
    families = np.array([KINDS[kind].family for kind in prior.kinds])
    habits[np.isin(families, families[len(KINDS) :]), 0, 0] *= BESIDE_GIVEN
    habits[len(KINDS) :, 0] = 0.7, 0.01
    habits[:, 0] = np.log(habits[:, 0])
    packed = np.ascontiguousarray
    return Evidence(
        weights=WEIGHTS,
        samples=1 / (1 / len(start) + 1 / SATURATION),
        scores=packed(span.scores[rows].T),
        cycles=np.vstack([np.ones(len(rows)), np.sin(angles), np.cos(angles)]),
        noise=(noise / size[:, None, None]).mean(axis=0),
        noise_size=size,
        basis=packed(span.basis),
        basis_noise=packed(span.basis_noise),
        columns=prior.columns,
        markers=prior.markers,
        softening=packed(prior.softening),
        centres=packed(prior.centres),
        whitening=prior.whitening,
        habits=habits,
        secondary=families == "OOA",
        slopes=np.reshape([t.slopes for t in tracers], (-1, k)),
        slope_noise=np.reshape([t.covariance for t in tracers], (-1, k, k)),
        tracer_scores=np.reshape([t.mean_scores for t in tracers], (-1, k)),
        shares=packed(expected_shares([t.name for t in tracers])[:, prior.kinds]),
    )


def _thinned(count: int) -> Ints:
    """Evenly spread runs of consecutive rows, so that a long record costs no more."""
    if count <= MOST_SAMPLES:
        return np.arange(count)
    starts = np.linspace(0, count - RUN_LENGTH, MOST_SAMPLES // RUN_LENGTH).astype(int)
    return (starts[:, None] + np.arange(RUN_LENGTH)).ravel()


def _first_unmixing(span: Span) -> Floats:
    """Corners at the most extreme spectra, moved apart to hold nearly all others."""
    y, k = span.scores, len(span.basis)
    total = y @ span.basis.sum(axis=1)
    shares = (y / np.maximum(total, 1e-300)[:, None])[total >= max(np.median(total), 1e-300)]
    # A span may have more dimensions than its samples fill.
    shares = shares + 1e-6 * np.random.default_rng(0).standard_normal(shares.shape)
    rest, corners = np.linalg.svd(shares, full_matrices=False)[0], []
    for _ in range(k):
        lengths = np.linalg.norm(rest, axis=1)
        corners.append(lengths.argmax())
        direction = rest[corners[-1]] / lengths.max()
        rest = rest - np.outer(rest @ direction, direction)
    inverse = np.linalg.pinv(shares[corners])
    mean = y.mean(axis=0) @ inverse / total.mean()
    low = np.minimum(np.quantile(shares @ inverse, 0.005, axis=0), mean) - 0.03
    unmixing = np.linalg.pinv((low + (1 - low.sum()) * np.eye(k)) @ shares[corners]).T
    return unmixing / (unmixing @ y.mean(axis=0))[:, None]


def _matched(operators: Floats, scores: Floats, best: np.ndarray) -> Ints:
    """For each draw, the order in which its series are most like those of the best chain."""
    from scipy.optimize import linear_sum_assignment  # Slow to load, and seldom needed.

    scatter = np.atleast_2d(np.cov(scores.T))

    def unit(operators: Floats) -> Floats:
        squares = (scatter @ operators * operators).sum(axis=-2, keepdims=True)
        return operators / np.sqrt(squares + 1e-300)

    alike = unit(operators[best].mean(axis=0)).T @ scatter @ unit(operators)
    return np.array([linear_sum_assignment(one, maximize=True)[1] for one in alike])


def _tracer_use(e: Evidence, t: int, tracer: Tracer, mixings: Floats, kinds: Ints) -> TracerUse:
    unmixings = np.ascontiguousarray(np.linalg.inv(mixings).transpose(0, 2, 1))
    draws = zip(unmixings, np.ascontiguousarray(mixings), np.ascontiguousarray(kinds), strict=True)
    odds = np.array([tracer_odds(e, t, *draw) for draw in draws])
    shares = (mixings @ tracer.slopes * (unmixings @ tracer.mean_scores)).mean(axis=0)
    return TracerUse(tracer.name, float(expit(odds - np.log(WEIGHTS.misleading)).mean()), shares)


def unit_sum(profiles: Floats) -> Floats:
    profiles = np.maximum(profiles, 0) + 1e-12
    return profiles / profiles.sum(axis=-1, keepdims=True)


def unit_length(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)
