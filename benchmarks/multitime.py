"""Multi-time PMF: `python -m benchmarks.multitime [recovery] [holdout] [speed] [growth]`."""

import sys
import time
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import multitime_holdout as real
from benchmarks.multitime_lbfgs import minimise
from supersite.models.multitime import SampleSet, bootstrap, fit_multitime, search
from supersite.models.multitime.timeline import Timeline
from supersite.models.multitime.treatment import treat
from supersite.models.pmf import random_profiles
from supersite.models.settings import HOUR
from supersite.models.settings.multitime import MultitimeSettings
from tests.multitime_campaign import START, VARIABLES, simulate

CONDITIONS = {
    "distinct profiles": {},
    "3 % impurity": {"impurity": 0.03},
    "shared dilution": {"dilution": 0.5, "spread": 0.6},
    "15 % noise": {"noise": 0.15},
    "20 % impurity": {"impurity": 0.2, "episodic": True},
}
HIDDEN = [
    (real.st_louis, ["SO4", "NO3", "OC", "EC"]),
    (real.st_louis, ["OC", "EC"]),
    (real.st_louis, ["Fe", "Zn", "Mn"]),
    (real.st_louis, ["Pb", "Cu"]),
    (real.taichung, ["O_OC", "O_EC", "SO42-", "NO3-", "NH4+"]),
    (real.taichung, ["O_OC", "O_EC"]),
    (real.taichung, ["Fe", "Zn", "Mn"]),
]


def timed(function, *args, **options):
    before = time.process_time()
    return function(*args, **options), time.process_time() - before


def recovery(seeds=range(10, 15)):
    print("sources, condition: worst error of exponent and of MAC; seeds within 0.1 and 10 %")
    for n in (4, 8):
        for name, options in CONDITIONS.items():
            campaigns = (simulate(n, seed, **options) for seed in seeds)
            errors = np.array([c.errors(fit_multitime(c.feeds, n, resamples=0)) for c in campaigns])
            worst, passed = errors.max(axis=0), (errors < 0.1).all(axis=1).sum()
            print(f"{n}, {name}: {worst[0]:.3f}, {worst[1]:.1%}; {passed} of {len(seeds)}")


def holdout():
    for load, hidden in HIDDEN:
        errors = real.holdout(*load(), hidden, 6)
        print(load.__name__, *hidden, *(f"| {way} {error:.3f}" for way, error in errors.items()))


def papers_size():
    """1,117 hours under 86 filters of 22 variables, and 300 hourly samples of 17."""
    campaign = simulate(8, 0, hours=1117)
    edges = np.concatenate([np.arange(0, 168, 24), np.arange(168, 1117, 12)])
    truth = np.add.reduceat(campaign.contributions @ campaign.profiles, edges)[:-1]
    truth /= np.diff(edges)[:, None]
    errors = np.hypot(0.08 * truth, 0.02 * truth.mean(axis=0))
    values = truth + errors * np.random.default_rng(0).normal(size=truth.shape)
    times = START + edges * HOUR
    filters = SampleSet("filters", times[:-1], times[1:], VARIABLES, values, errors)
    return [campaign.feeds[0].take(np.r_[0:150, 967:1117]), filters]


def speed(trials=6):
    """The peer runs `trials` of the starts and of the resamples, to within 0.1 % of our Q."""
    feeds, settings = papers_size(), MultitimeSettings(factors=8)
    fit_multitime(feeds, 8, starts=1, resamples=1)
    fit, ours = timed(fit_multitime, feeds, 8)
    print(
        f"{len(fit.start)} units, {len(fit.matrix.start)} samples, {len(fit.variables)} variables"
    )
    matrix = treat(feeds, settings)
    base, _ = search.best_solution(matrix, Timeline.of(matrix.start, matrix.end), settings)
    cold = base.changed(stiffness=np.full(8, settings.smoothing * search.SEARCH_SMOOTHING))
    cold = replace(cold, g=np.ones_like(base.g))
    starts = [replace(cold, f=random_profiles(cold.problem.cells, 8, n) / 4) for n in range(trials)]
    resamples = [bootstrap.drawn(base, matrix, settings, n) for n in range(trials)]
    peer = 0.0
    for name, problems, count, options in (
        ("starts", starts, settings.starts, search.ROUGH),
        ("resamples", resamples, settings.resamples, bootstrap.WARM),
    ):
        own = theirs = reached = 0
        for problem in problems:
            solved, seconds = timed(problem.refined, **options)
            q, peer_seconds = timed(minimise, problem, 1.001 * solved.objective)
            own, theirs = own + seconds, theirs + peer_seconds
            reached += q <= 1.001 * solved.objective
        peer += theirs * count / trials
        print(
            f"{name}: {theirs / own:.0f} times faster; the peer reached Q in {reached} of {trials}"
        )
    print(f"whole fit: {ours:.2f} s against {peer:.0f} s, {peer / ours:.0f} times faster")


def growth():
    fit_multitime(simulate(8, 0, hours=240).feeds, 8, starts=1, resamples=1)
    for hours in (1000, 4000, 16_000):
        feeds = simulate(8, 0, hours=hours).feeds
        _, seconds = timed(fit_multitime, feeds, 8, starts=6, resamples=20)
        print(f"{hours} hours: {seconds / hours * 1e3:.2f} s for each 1,000")


if __name__ == "__main__":
    with threadpool_limits(1):
        for study in (recovery, holdout, speed, growth):
            if study.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                study()
