"""A whole PMF analysis: many starts, a scan over factor counts, and error estimates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import Floats
from ..settings.pmf import PmfSettings
from .batch import Progress, core_count, in_parallel
from .bootstrap import Base, Bootstrap, bootstrap
from .bs_disp import BsDisp, bs_disp
from .constraints import ProfileTable
from .displacement import Displacement, displace
from .fit import TOLERANCE, check_size, draw_start, factorise
from .problem import PmfResult, prepare
from .solver import Cells, Limits, Options
from .variables import categorise, expected_q, signal_to_noise, to_displace, weighted

POOR_FIT = 2.0
"""Of Q/Qexp. Beyond it, the stated errors do not explain the residuals."""
GOOD_ENOUGH = 1.1
"""A Q/Qexp that leaves nothing for another factor to explain."""
WORTHWHILE = 0.9
"""What another factor must bring Q/Qexp down to, as a share of its value before."""


@dataclass(frozen=True)
class Solution:
    """The best of many starts. Given sources come first, then the others from largest to least."""

    sources: tuple[str, ...]
    fit: PmfResult
    run_q: Floats
    """The Q of every start: Q(robust) in robust mode, and otherwise Q(true)."""
    limits: Limits | None
    robust: bool

    @property
    def q_ratio(self) -> float:
        """The best such Q over its expected value."""
        q = self.fit.q_robust if self.robust else self.fit.q_true
        return q / self.fit.q_expected if self.fit.q_expected > 0 else np.nan


@dataclass(frozen=True)
class PmfAnalysis:
    settings: PmfSettings
    variables: tuple[str, ...]
    """Those that were fitted."""
    cells: Cells
    classes: dict[str, str]
    snr: dict[str, float]
    scan: tuple[Solution, ...]
    chosen: Solution
    bootstrap: Bootstrap | None = None
    displacement: Displacement | None = None
    bs_disp: BsDisp | None = None

    @property
    def scaled_residuals(self) -> Floats:
        """(sample, variable), NaN where a cell is missing."""
        x, precision, fit = self.cells.x.T, self.cells.precision.T, self.chosen.fit
        return np.where(precision > 0, (x - fit.contributions @ fit.profiles) * precision, np.nan)


def analyse_pmf(
    x: Any,
    sigma: Any,
    variables: Sequence[str],
    factors: Sequence[int],
    settings: PmfSettings | None = None,
    *,
    given: ProfileTable | None = None,
    weights: Floats | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> PmfAnalysis:
    """Fit each number of `factors`, choose one, and estimate its errors as the settings ask.

    `weights`, of at most 1, divide the errors of single cells. Qexp falls with their squares.
    """
    settings = settings or PmfSettings()
    stated = prepare(x, sigma, variables=variables)
    classes = categorise(stated, variables, settings)
    weights = np.ones(stated.x.shape) if weights is None else weights.T
    cells = weighted(stated._replace(precision=stated.precision * weights), classes)
    counted = weights[(classes == "strong")[:, None] & (stated.precision > 0)]
    strong, share = classes[classes != "bad"] == "strong", (counted**2).sum() / max(counted.size, 1)
    fitted = tuple(name for name, kind in zip(variables, classes, strict=True) if kind != "bad")
    displaced = to_displace(fitted, strong, settings)
    counts = sorted(set(factors))
    for count in (counts[0], counts[-1]):
        check_size(cells, count)
    scan = []
    for count in counts:
        limits = given.bounds(fitted, count).limits() if given else None
        names = given.sources if given else ()
        solution = best_of_starts(cells, count, settings, limits, names, workers)
        fit = replace(solution.fit, q_expected=share * expected_q(cells, strong, count))
        scan.append(replace(solution, fit=fit))
    chosen = choose(scan)
    base = Base(cells, chosen.fit, chosen.limits, settings)
    return PmfAnalysis(
        settings,
        fitted,
        cells,
        dict(zip(variables, classes, strict=True)),
        dict(zip(variables, signal_to_noise(stated).tolist(), strict=True)),
        tuple(scan),
        chosen,
        bootstrap(base, workers) if settings.bootstrap else None,
        displace(base, workers, progress) if settings.disp else None,
        bs_disp(displaced, base, workers, progress) if settings.bs_disp else None,
    )


def best_of_starts(
    cells: Cells,
    n_factors: int,
    settings: PmfSettings,
    limits: Limits | None = None,
    given: Sequence[str] = (),
    workers: int | None = None,
) -> Solution:
    """Each start has its own seed, so the answer is the same on any number of cores."""
    options, cores = Options(settings.robust, settings.g_min, TOLERANCE), core_count(workers)

    def run(number: int) -> PmfResult:
        start = draw_start(cells, n_factors, [settings.seed, 0, number], limits, options)
        return factorise(cells, start, limits, options, cores // settings.runs)

    fits = list(in_parallel(run, range(settings.runs), workers))
    run_q = np.array([fit.q_robust if settings.robust else fit.q_true for fit in fits])
    closer = options._replace(tolerance=TOLERANCE / 10)
    fit = factorise(cells, fits[run_q.argmin()], limits, closer, cores)
    mass = np.nanmean(fit.contributions, axis=0)
    mass[: len(given)] = np.inf
    order = np.argsort(-mass, kind="stable")
    fit = replace(fit, contributions=fit.contributions[:, order], profiles=fit.profiles[order])
    numbered = (f"factor_{n}" for n in range(len(given) + 1, 2 * n_factors + 1))
    sources = (*given, *(name for name in numbered if name not in given))[:n_factors]
    return Solution(sources, fit, run_q, limits, settings.robust)


def choose(scan: Sequence[Solution]) -> Solution:
    """The first solution that is good enough, or that the next one hardly improves."""
    for solution, following in pairwise(scan):
        improved = following.q_ratio < WORTHWHILE * solution.q_ratio
        if solution.q_ratio <= GOOD_ENOUGH or not improved:
            return solution
    return scan[-1]
