"""python -m benchmarks.sources.training rewrites the weights of `sources.correction`.

It also prints their worth on records that they were not fitted to. It takes about an hour.
"""

from dataclasses import replace

import autograd.numpy as anp
import numpy as np
from autograd import grad
from autograd.scipy.special import logsumexp
from autograd.tracer import getval
from scipy.optimize import minimize

from benchmarks.sources import lessons
from supersite.models.sources import correction
from supersite.models.sources.doubt import posterior_doubt, variances
from supersite.models.sources.kinds import GROUPS, grouped
from supersite.models.sources.naming import families_of
from supersite.models.sources.network import judge

UNITS, PAIR_UNITS = 64, 32
EPOCHS, BATCH, RATE, DECAY = 40, 128, 4e-3, 1.0
BLUR = 0.75
"""Noise on the standardised traits, lest the network know single profiles or series by heart."""
HEDGE = 0.7
"""How much the miss counts under the network's own names, against under the best ones."""
SOFT = 0.7
"""How much it counts where each source's mass is shared out by the chances of its names."""
SINGLE = 0.4
"""How much the misses of single sources count, where all were found."""
HELD = 0.96, 0.95
"""How often 2σ is to hold the truth without tracers and with. New sites fall a little short."""


def first_weights(traits, pair_traits, rng):
    h, e, groups = UNITS, PAIR_UNITS, len(GROUPS)
    shapes = {"source": (traits, h), "heard": (e, h), "state": (h, h), "name": (h, groups)}
    shapes |= {"first pair": (pair_traits, e), "second pair": (e, e)}
    shapes |= {f"{a} {b}": (h, e) for a in ("first", "second") for b in ("own", "other")}
    zeros = {"source bias": h, "state bias": h, "first bias": e, "second bias": e}
    zeros |= {"name bias": groups, "plain name": (traits, groups), "flow": (e, 1)}
    weights = {
        name: rng.normal(0, 0.7 / np.sqrt(shape[0]), shape) for name, shape in shapes.items()
    }
    return weights | {name: np.zeros(shape) for name, shape in zeros.items()}


def loss(weights, sources, pairs, variance, shares, best, single, true):
    """Wrong names by their mass, and misses, of which a far one counts for little."""
    logits, gains, _ = judge(weights, sources, pairs, variance)
    surprise = logsumexp(logits, 2, keepdims=True) - logits
    wrong = (surprise * best).sum(axis=2) * (shares + 0.05)

    def missed(groups):
        off = ((shares + gains)[:, :, None] * groups).sum(axis=1) - true
        return anp.log(1 + (off**2).sum(axis=1) / 0.004)

    apart = np.isfinite(single) * (shares + gains - np.nan_to_num(single))
    wrong = 1.5 * wrong.sum(axis=1) + SINGLE * anp.log(1 + (apart**2).sum(axis=1) / 0.004)
    own = np.eye(len(GROUPS))[getval(logits).argmax(axis=2)]
    misses = (1 - HEDGE) * missed(best) + HEDGE * missed(own) + SOFT * missed(anp.exp(-surprise))
    return (wrong + misses).mean()


def fit_network(known, rng):
    """AdamW, on batches of records with equally many sources."""
    sources = np.vstack([case.traits.sources for case in known])
    pairs = np.vstack([c.traits.pairs[~np.eye(len(c.traits.pairs), dtype=bool)] for c in known])
    usual = {
        f"usual {name}": np.array([np.nanmean(rows, axis=0), np.nanstd(rows, axis=0)])
        for name, rows in (("source", sources), ("pair", pairs))
    }
    by_count = {}
    for case in known:
        shares = case.posterior.contributions.mean(axis=0) / case.mass
        row = (
            *correction.standardised(usual, case.traits),
            shares,
            case.best_groups(),
            case.true_shares(),
        )
        by_count.setdefault(len(shares), []).append((*row, case.truth.mean(axis=0) / case.mass))
    tables = [list(map(np.array, zip(*rows, strict=True))) for rows in by_count.values()]
    batches = [
        (table, rows)
        for table in tables * EPOCHS
        for rows in np.array_split(rng.permutation(len(table[0])), max(len(table[0]) // BATCH, 1))
    ]
    weights = first_weights(sources.shape[1], pairs.shape[1], rng)
    mean, square = dict.fromkeys(weights, 0), dict.fromkeys(weights, 0)
    for step, index in enumerate(rng.permutation(len(batches)), 1):
        table, rows = batches[index]
        batch = [column[rows] for column in table]
        batch[:2] = (rng.normal(traits, BLUR) for traits in batch[:2])
        rate = RATE * min(step / 50, 1 - step / len(batches))
        for name, slope in grad(loss)(weights, *batch).items():
            mean[name] = 0.9 * mean[name] + 0.1 * slope
            square[name] = 0.99 * square[name] + 0.01 * slope**2
            size = np.sqrt(square[name] / (1 - 0.99**step)) + 1e-7
            weights[name] = weights[name] * (1 - rate * DECAY) - rate * mean[name] / size
    return weights | usual


def judged(case, weights):
    """The corrected posterior, and what its errors' width depends on."""
    traits = correction.standardised(weights, case.traits)
    verdict = judge(weights, *traits)
    doubts = correction.doubts(traits, verdict, bool(case.posterior.tracers))
    return correction.following(case.posterior, case.span, verdict), doubts


def standard_errors(case, posterior, z):
    """For each named group: its mean traits, and the error, doubt and noise of 40 bins."""
    families, g = families_of(posterior), posterior.contributions
    members, rows = grouped(families), np.linspace(0, len(g) - 1, 40).astype(int)
    named = np.flatnonzero(members.any(axis=0))
    names = [GROUPS[group].removesuffix("+COA") for group in named]
    doubt = posterior_doubt(replace(posterior, widening=np.ones(len(z))), names, members[:, named])
    shared = variances(doubt[: len(named)], g[rows] @ members[:, named]) / case.mass**2
    operator = np.linalg.lstsq(case.span.scores, g @ members[:, named] / case.mass)[0]
    noise = (case.span.score_noise[rows] @ operator * operator).sum(axis=1)
    weights = members[:, named].T * posterior.shares
    traits = weights @ z / weights.sum(axis=1, keepdims=True)
    return traits, case.off(posterior)[rows][:, named].T, shared.T, noise.T


def fit_widening(traits, off, shared, noise):
    """Greatest likelihood for Student errors, then the factors that make 2σ hold as wanted."""

    def loss(widening):
        wide = np.exp(2 * traits @ widening)[:, None] * shared
        size = off**2 / (wide + noise) / 4
        value = (np.log(wide + noise) / 2 + 2.5 * np.log1p(size)).mean(axis=1).sum()
        slope = (wide / (wide + noise) * (1 - 5 * size / (1 + size))).mean(axis=1) @ traits
        return value + 100 * widening @ widening, slope + 200 * widening

    widening = minimize(loss, np.zeros(traits.shape[1]), jac=True, method="L-BFGS-B").x
    needed = (off**2 / 4 - noise) / (np.exp(2 * traits @ widening)[:, None] * shared)
    for column, held in zip((-2, -1), HELD, strict=True):
        widening[column] += np.log(np.quantile(needed[traits[:, column] > 0.5], held)) / 2
    return widening


def scores(case, weights):
    """The miss before and after the correction, how often 2σ holds, and its mean, in percent."""
    after, z = judged(case, weights)
    traits, off, shared, noise = standard_errors(case, after, z)
    wide = 2 * np.sqrt(np.exp(2 * traits @ weights["wider"])[:, None] * shared + noise)
    misses = (np.abs(case.off(p).mean(axis=0)).max() for p in (case.posterior, after))
    return 100 * np.array([*misses, (np.abs(off) <= wide).mean(), wide.mean()])


def report(cases, weights):
    for traced in (False, True):
        rows = [scores(case, weights) for case in cases if case.traced == traced]
        before, after, held, width = np.array(rows).T
        print(
            f"{len(rows)} records, {'with tracers' if traced else 'spectra alone'}: median miss "
            f"{np.median(before):.1f} to {np.median(after):.1f}, mean {before.mean():.1f} to "
            f"{after.mean():.1f}; 2σ holds {held.mean():.0f} %, mean 2σ {width.mean():.1f}"
        )


def train(known):
    """A sixth of the records is kept from the network: half for the errors, half for the score."""
    part = np.array([case.number // len(lessons.SERIES) % 12 for case in known])
    weights = fit_network([known[i] for i in np.flatnonzero(part > 1)], np.random.default_rng(0))
    kept = [known[i] for i in np.flatnonzero(part == 1)]
    errors = zip(*(standard_errors(case, *judged(case, weights)) for case in kept), strict=True)
    weights["wider"] = fit_widening(*map(np.vstack, errors))
    report([known[i] for i in np.flatnonzero(part == 0)], weights)
    return weights


def write(weights):
    np.savez(str(correction.WEIGHTS), **{n: w.astype(np.float32) for n, w in weights.items()})


if __name__ == "__main__":
    numbers = (*lessons.MIXTURES, *lessons.GUSTY, *lessons.CITIES)
    write(train([case for number in numbers for case in lessons.cases(number)]))
