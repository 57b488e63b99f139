"""The chains' usual mistakes, taken out as they were learnt on records with known sources.

A network reads each source's name from its traits, the mass that passes between sources, and how
much wider the errors must be. `benchmarks.sources.training` fits it.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.special import softmax

from ..arrays import Floats, Ints, Times
from .kinds import FAMILIES, grouped
from .library import MARKERS
from .naming import families_of
from .network import Verdict, judge
from .posterior import Posterior, unit_sum
from .span import Span
from .traits import Traits, traits_of

WEIGHTS = files("supersite.models.sources") / "correction.npz"
FURTHEST = 4.0
"""Standard deviations of the draws by which the sources may be moved."""
SHARPENING = 1.5
"""The power of a name's chance by which it takes mass, so that a slight doubt moves little."""


@cache
def learnt() -> dict[str, Floats]:
    with WEIGHTS.open("rb") as file:
        return {name: weights.astype(np.float64) for name, weights in np.load(file).items()}


def corrected(posterior: Posterior, span: Span, mz: Ints, start: Times) -> Posterior:
    """With the largest source first. Without the marker ions, there is nothing to go by."""
    if np.isin(MARKERS, mz).all() and len(posterior.profiles) > 1:
        traits = standardised(learnt(), traits_of(posterior, span, mz, start))
        verdict = judge(learnt(), *traits)
        posterior = following(posterior, span, verdict)
        wider = doubts(traits, verdict, bool(posterior.tracers)) @ learnt()["wider"]
        posterior = replace(posterior, widening=np.exp(wider))
    return posterior.ordered(np.argsort(-posterior.contributions.mean(axis=0), kind="stable"))


def standardised(weights: Mapping[str, Floats], traits: Traits) -> Traits:
    """Nothing was learnt of what lies far from the usual. An unknown trait is taken as usual."""
    (centre, scale), (pair_centre, pair_scale) = weights["usual source"], weights["usual pair"]
    return traits._replace(
        sources=np.nan_to_num(np.clip((traits.sources - centre) / scale, -4, 4)),
        pairs=np.clip((traits.pairs - pair_centre) / pair_scale, -4, 4),
    )


def doubts(traits: Traits, verdict: Verdict, traced: bool) -> Floats:
    """What the width of each source's errors depends on. The last two say if it has tracers."""
    sure = softmax(verdict.logits, axis=1).max(axis=1)
    constants = np.tile([not traced, traced], (len(sure), 1))
    return np.column_stack([traits.sources, verdict.state, 5 * sure, constants])


def following(posterior: Posterior, span: Span, verdict: Verdict) -> Posterior:
    named = renamed(posterior, verdict.logits)
    return moved(named, span, verdict.gains + _hedge(named))


def _hedge(posterior: Posterior) -> Floats:
    """What each source gains if mass goes by the chances of the names, among those that are used.

    No name is added by it, and a source without a name keeps its mass.
    """
    members, shares = grouped(families_of(posterior)), posterior.shares[:, None]
    within = members * shares / (shares.T @ members + 1e-300)
    chances = (posterior.families @ grouped(FAMILIES)) ** SHARPENING + 1e-300
    elsewhere = chances / chances.sum(axis=1)[:, None] * (members.sum(axis=1)[:, None] - members)
    flows = shares * elsewhere @ within.T
    return flows.sum(axis=0) - flows.sum(axis=1)


def renamed(posterior: Posterior, logits: Floats) -> Posterior:
    """The chains alone decide on HOA against COA, and on a source of no known kind."""
    groups, old = grouped(FAMILIES), posterior.families + 1e-3
    within = old[:, :-1] / (old @ groups @ groups[:-1].T)
    other = posterior.families[:, -1:]
    named = (1 - other) * within * (softmax(logits, axis=1) @ groups[:-1].T)
    return replace(posterior, families=np.hstack([named, other]))


def moved(posterior: Posterior, span: Span, gains: Floats) -> Posterior:
    """Each source gains its share of the organics, by the rotation that the draws find easiest."""
    off = posterior.shares @ posterior.rotations
    off -= off.mean(axis=0)
    scatter = off.T @ off / len(off)
    pull = np.linalg.solve(scatter + (1e-3 * scatter.trace() + 1e-14) * np.eye(len(gains)), gains)
    pull /= max(np.sqrt(abs(pull @ gains)) / FURTHEST, 1)
    change = np.tensordot(off @ pull / len(off), posterior.rotations, 1)
    rotation = np.eye(len(change)) + change
    contributions = posterior.contributions @ rotation
    mixing = np.asarray(np.linalg.lstsq(contributions, span.scores)[0], np.float64)
    return replace(
        posterior,
        contributions=contributions,
        profiles=unit_sum(mixing @ span.basis),
        rotations=np.linalg.pinv(rotation) @ (posterior.rotations + change),
    )
