"""A bounded fit beside the sources that its spectra show when the profiles have no say.

Any rotation of the true profiles fits as well as they do, so a good fit does not vouch for them.
Those of an earlier PMF of the same record are often such a rotation.
"""

from dataclasses import replace

import numpy as np

from ..arrays import Bools, Floats
from ..pmf.bootstrap import correlations
from ..sources import Posterior
from ..sources.doubt import posterior_doubt, variances, with_sums
from ..sources.kinds import FAMILIES, family_named
from ..sources.posterior import unit_length
from .overruling import Solution

FURTHEST = 2.5
"""Standard deviations of the second opinion, by which a source's mean may differ from it."""
TOLERATED = 0.1
"""So it may by this share of the organics: right profiles can be that far from the opinion."""
SLIGHT = 0.05
"""A source with less of the organics may be absent, so the opinion need not have found it."""


def contradicts(opinion: Posterior, ours: Solution, fitted: Bools) -> bool:
    our_means = ours.contributions.mean(axis=0)
    # Where noise hides a source from it, the opinion gives that mass to others, so has no vote.
    if len(opinion.profiles) < (our_means > SLIGHT * our_means.sum()).sum():
        return False
    theirs, parts = _as_ours(opinion, ours, fitted)
    means = theirs.mean(axis=0, keepdims=True)
    variance = variances(posterior_doubt(opinion, ours.sources, parts), means)[:, : len(parts.T)]
    limit = np.maximum(FURTHEST * np.sqrt(variance), TOLERATED * means.sum())
    return bool((np.abs(means - our_means) > limit).any())


def doubt_left(opinion: Posterior, ours: Solution, fitted: Bools) -> Floats:
    """The difference, or else the opinion's own doubt, since the profiles may stem from one."""
    g, (theirs, parts) = ours.contributions, _as_ours(opinion, ours, fitted)
    change = (np.linalg.lstsq(g, theirs - g)[0] @ with_sums(ours.sources)).T
    # The names are the user's, and so not in doubt.
    named = parts @ np.equal.outer([family_named(name) for name in ours.sources], FAMILIES)
    rotation = posterior_doubt(replace(opinion, families=named), ours.sources, parts)
    doubts = change[:, :, None] * change[:, None], rotation
    apart, own = (variances(doubt, g).mean(axis=0)[:, None, None] for doubt in doubts)
    return np.where(apart > own, *doubts)


def _as_ours(opinion: Posterior, ours: Solution, fitted: Bools) -> tuple[Floats, Floats]:
    """Its contributions to our sources, and the part of each of its sources that each of ours is.

    They are paired by series and spectrum, since it may have the names wrong. One that stands for
    several of ours is shared among them as they are.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to load.

    g, f = ours.contributions, ours.profiles[:, fitted]
    alike = correlations(opinion.contributions, g)
    alike += unit_length(opinion.profiles) @ unit_length(f).T
    pairs = np.zeros(alike.shape, bool)
    pairs[linear_sum_assignment(-alike)] = True
    pairs |= ~pairs.any(axis=0) & (alike == alike.max(axis=0))
    pairs |= ~pairs.any(axis=1, keepdims=True) & (alike == alike.max(axis=1, keepdims=True))
    parts = pairs * (g.mean(axis=0) + 1e-300)
    parts /= parts.sum(axis=1, keepdims=True)
    theirs = opinion.contributions @ parts
    return theirs * (g.sum() / theirs.sum()), parts
