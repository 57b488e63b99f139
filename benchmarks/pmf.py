"""CPU time that the PMF solver, ESAT and pmf-acls need to reach the same Q, each on one thread.

docs/methods/pmf.md explains the measure.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

from benchmarks.pmf_cases import TUNED, UNTUNED, real
from benchmarks.pmf_peers import Peers, acls_traces, esat_traces, timed
from supersite.models.pmf import Options, factorise, prepare
from supersite.models.pmf.fit import TOLERANCE, draw_start

MARGIN = 1.01
OUR_STARTS = 100
PLAIN = Options(robust=False, tolerance=TOLERANCE)


def cost(traces, target):
    """CPU seconds spent for each start that reaches the target, and when to give up a start.

    A start stops as soon as it is there, or at the time limit that makes the cost least.
    """
    hits = np.array([t[np.argmax(q <= target)] if q.min() <= target else np.inf for t, q in traces])
    spent = np.minimum(hits, [t[-1] for t, _ in traces])
    limits = hits[np.isfinite(hits)]
    costs = ((np.minimum(spent, limit).sum() / (hits <= limit).sum(), limit) for limit in limits)
    return min(costs, default=(np.inf, np.inf))


class Ours:
    """Each figure is the time of real calls, from drawing the start to the finished result."""

    def __init__(self, x, sigma, factors):
        self.cells, self.factors = prepare(x, sigma), factors
        self.fit(0)
        self.seconds, self.fits = zip(*(timed(self.fit, n) for n in range(OUR_STARTS)), strict=True)
        self.q = np.array([fit.q_true for fit in self.fits])

    def fit(self, seed, iterations=PLAIN.max_iterations):
        start = draw_start(self.cells, self.factors, seed, None, PLAIN)
        return factorise(self.cells, start, None, PLAIN._replace(max_iterations=int(iterations)))

    def whole_cost(self, target):
        """With every start run to its own end."""
        return sum(self.seconds) / np.float64((self.q <= target).sum())

    def cost(self, target):
        # Counted in iterations, of which a start and a result take about three.
        needed = [self._needed(seed, target) for seed in range(OUR_STARTS)]
        traces = [(np.array([n + 3]), self.q[[seed]]) for seed, n in enumerate(needed)]
        limit = cost(traces, target)[1] - 3
        runs = [timed(self.fit, seed, min(n, limit)) for seed, n in enumerate(needed)]
        return sum(t for t, _ in runs) / np.float64(sum(fit.q_true <= target for _, fit in runs))

    def _needed(self, seed, target):
        short, enough = 0, self.fits[seed].iterations
        while self.q[seed] <= target and enough - short > 1:
            middle = (short + enough) // 2
            reached = self.fit(seed, middle).q_true <= target
            short, enough = (short, middle) if reached else (middle, enough)
        return enough


def compare(name, x, sigma, factors, peers, starts, with_acls):
    esat = peers.run(esat_traces, x, sigma, factors, starts)
    ours = Ours(x, sigma, factors)
    ends = np.array([[q[-1] for _, q in traces] for traces in esat.values()])
    best, usual = MARGIN * ends.min(), MARGIN * np.median(ends, axis=1).min()

    def fastest(set_ups, target):
        return min(cost(traces, target)[0] for traces in set_ups.values())

    theirs, own = fastest(esat, best), ours.cost(best)
    ratios = theirs / own, theirs / ours.whole_cost(best), fastest(esat, usual) / ours.cost(usual)
    acls = (
        fastest(peers.run(acls_traces, x, sigma, factors, starts), best) / own if with_acls else 0
    )
    lower = ours.q[: ends.size].min() / ends.min()
    cells = [
        name, f"{len(x)} × {x.shape[1]}", factors, f"{(ends <= best).mean():.0%}",
        f"{(ours.q <= best).mean():.0%}", f"{theirs * 1e3:.0f}", f"{own * 1e3:.2f}",
        *(f"{ratio:.0f}" for ratio in ratios), f"{lower - 1:+.2%}",
        "" if not acls else "never" if np.isinf(acls) else f"{acls:.0f}",
    ]  # fmt: skip
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return *ratios, lower


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--starts", type=int, default=10, help="of each peer's set-up")
    parser.add_argument("--quick", action="store_true", help="without pmf-acls")
    parser.add_argument("--env", type=Path, default=Path(sys.prefix) / "pmf-peers")
    args = parser.parse_args()
    peers = Peers(args.env)
    print(
        "| data | size | factors | ESAT's hits | our hits | ESAT, ms | ours, ms | times faster "
        "| whole fits | usual Q | best Q | pmf-acls |\n" + "|---" * 12 + "|"
    )
    tuned = [
        compare(name, *real(name), k, peers, args.starts, k == counts[0] and not args.quick)
        for name, (_, counts) in TUNED.items()
        for k in counts
    ]
    untuned = [
        compare(name, *matrix(), k, peers, args.starts, False)
        for name, (matrix, k) in UNTUNED.items()
    ]
    for label, results in (("Tuned", tuned), ("Untuned", untuned)):
        *speeds, q = np.exp(np.log(results).mean(axis=0))
        print(
            "\n{}, geometric means: {:.0f} times faster than ESAT, {:.0f} with whole fits, "
            "{:.0f} to its usual Q; best Q {:+.2%}".format(label, *speeds, q - 1)
        )


if __name__ == "__main__":
    main()
