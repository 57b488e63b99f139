"""The best of many starts, with each factor's smoothing and the adjustment factors."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats
from ..pmf import Cells, Options, prepare, random_profiles
from ..pmf.batch import in_parallel
from ..pmf.fit import check_size
from ..pmf.solver import OUTLIER, misfit
from ..settings import HOUR
from ..settings.multitime import MultitimeSettings
from .solver import Problem, Ties, average, descend, spread
from .timeline import Timeline
from .treatment import Matrix

NO_TIES = Ties(np.zeros(0, np.int64), np.zeros((0, 1)), np.zeros((0, 1)), 0.0)
# Under strong smoothing a start can gain by giving up a rough source, so starts get this share.
SEARCH_SMOOTHING = 0.01
FIRM_SMOOTHING = 0.1
PILOTS = 3
MAX_DOUBT = 5.0
ROUGH = {"tolerance": 1e-4, "max_iterations": 300}


@dataclass(frozen=True)
class Solution:
    """g (factor, unit), with a mean of one in each row, and f (factor, variable)."""

    problem: Problem
    options: Options
    g: Floats
    f: Floats
    objective: float = np.inf
    iterations: int = 0

    def refined(self, **options: float) -> "Solution":
        g, f = self.g.copy(), self.f.copy()
        objective, iterations = descend(self.problem, g, f, self.options._replace(**options))
        return replace(self, g=g, f=f, objective=objective, iterations=iterations)

    def changed(self, **parts: object) -> "Solution":
        """The same numbers as a start for a changed problem."""
        return replace(self, problem=self.problem._replace(**parts))

    @property
    def sample_means(self) -> Floats:
        means = np.empty((len(self.g), len(self.problem.cells.counts)))
        return average(self.g, self.problem.coupling, means)

    @property
    def misfit(self) -> tuple[float, float]:
        """Q(true) and Q(robust) of the measurements alone."""
        cells = self.problem.cells
        return misfit(cells._replace(counts=np.ones(len(cells.counts))), self.sample_means, self.f)


def cells_of(matrix: Matrix) -> Cells:
    scale = matrix.adjustment[matrix.feed]
    return prepare(matrix.values / scale, matrix.errors / scale, variables=matrix.variables)


def best_solution(
    matrix: Matrix, timeline: Timeline, settings: MultitimeSettings
) -> tuple[Solution, Floats]:
    """The solution from the best start, and the objective that each start reached."""
    cells, k = cells_of(matrix), settings.n_factors
    check_size(cells, k)
    smoothing = float(settings.smoothing)
    problem = Problem(cells, timeline.coupling, np.full(k, smoothing * SEARCH_SMOOTHING), NO_TIES)
    options = Options(bool(settings.robust), float(settings.g_min), 1e-7, 3000)
    doubt = 1.0
    if smoothing and not matrix.fast.all():
        pilot = _search(problem, options, settings.seed, min(settings.starts, PILOTS), 1)[0][0]
        repeats = persistence(pilot, matrix)
        # Fast samples deserve less trust where the model misses more than their errors allow.
        doubt = min(repeats * max(pilot.misfit[1] / max(expected_q(pilot), 1), 1), MAX_DOUBT)
        counted = cells._replace(counts=np.where(matrix.fast, 1.0, repeats))
        problem = problem._replace(cells=counted, stiffness=problem.stiffness * doubt)
    leaders, objectives = _search(problem, options, settings.seed, settings.starts, 3)
    closer = in_parallel(lambda each: each.refined(tolerance=1e-5), leaders)
    best = min(closer, key=lambda each: each.objective)
    if smoothing:
        # Firm smoothing first stops an unseen factor from following the fast feeds' noise.
        firm = best.changed(stiffness=np.full(k, doubt * smoothing * FIRM_SMOOTHING)).refined(
            **ROUGH
        )
        seen = information(firm, matrix) / doubt
        best = firm.changed(stiffness=doubt * smoothing / (1 + seen))
    return best.refined(), objectives


def _search(
    problem: Problem, options: Options, seed: int, starts: int, keep: int
) -> tuple[list[Solution], Floats]:
    """The `keep` best of some rough fits from random starts, and every start's objective."""
    k, units = len(problem.stiffness), len(problem.coupling.links) + 1

    def from_start(number: int) -> Solution:
        f = random_profiles(problem.cells, k, [seed, number]) * 2 / k
        return Solution(problem, options, np.ones((k, units)), f).refined(**ROUGH)

    objectives, leaders = [], []
    for found in in_parallel(from_start, range(starts)):
        objectives.append(found.objective)
        leaders = sorted([*leaders, found], key=lambda each: each.objective)[:keep]
    return leaders, np.array(objectives)


def expected_q(solution: Solution, counted: Bools | None = None) -> float:
    """Cells with a value, less the profiles and as many contributions as those cells can fix.

    `counted` picks cells as (variable, sample). By default all count.
    """
    sample, unit, share, _ = solution.problem.coupling
    cells = (solution.problem.cells.precision > 0) & (True if counted is None else counted)
    known = np.count_nonzero(cells, axis=0)
    room = len(solution.f) * np.minimum(np.bincount(unit, share), 1)
    fixed = np.minimum(np.bincount(unit, share * known[sample]), room).sum()
    return float(known.sum() - fixed - len(solution.f) * cells.any(axis=1).sum())


def persistence(solution: Solution, matrix: Matrix) -> float:
    """How many fast samples in a row are worth one independent one: (1 + ρ)/(1 − ρ).

    ρ is the correlation of successive residuals: near 0 for noise, and high for what the model
    misses. The result is at most the number of fast samples, or hours, in a slow one.
    """
    cells = solution.problem.cells
    residuals = (cells.x - solution.f.T @ solution.sample_means) * cells.precision
    residuals = np.clip(residuals[:, matrix.fast], -OUTLIER, OUTLIER)
    rho = (residuals[:, 1:] * residuals[:, :-1]).sum() / max((residuals**2).sum(), 1e-300)
    lengths = matrix.end - matrix.start
    most = np.median(lengths[~matrix.fast]) / max(np.median(lengths[matrix.fast]), HOUR)
    return float(np.clip((1 + rho) / (1 - rho), 1, most))


def information(solution: Solution, matrix: Matrix) -> Floats:
    """How sharply the fast samples fix each factor: the median of 1/var(g) over an hour."""
    weights = _unit_weights(solution, matrix.fast.astype(np.float64))
    weights = weights[:, weights.any(axis=0)]
    weights = weights[:, :: 1 + weights.shape[1] // 500]
    units_an_hour = np.median(np.append(solution.problem.coupling.links, 1)).clip(min=1)
    return np.median(1 / variances(solution.f, weights * units_an_hour), axis=0)


def _unit_weights(solution: Solution, counts: Floats) -> Floats:
    cells, coupling, *_ = solution.problem
    per_unit = np.empty((len(cells.x), solution.g.shape[1]))
    return spread(cells.precision**2, coupling, counts, per_unit)


def variances(f: Floats, weights: Floats, prior: Floats | float = 0.0) -> Floats:
    """var(g) as (unit, factor) for fixed profiles, from each variable's weight in each unit."""
    k = len(f)
    gram = (weights.T @ (f[:, None] * f).reshape(k * k, -1).T).reshape(-1, k, k)
    diagonal = np.arange(k)
    gram[:, diagonal, diagonal] = gram[:, diagonal, diagonal] * (1 + 1e-9) + 1e-3 + prior
    return np.asarray(np.linalg.inv(gram)[:, diagonal, diagonal], np.float64)


def contribution_errors(solution: Solution) -> Floats:
    """The error of g as (unit, factor), if the profiles and the neighbouring units were exact."""
    cells, coupling, stiffness, _ = solution.problem
    weights = _unit_weights(solution, np.ones(len(cells.counts)))
    links = np.pad(coupling.links, 1)
    return np.sqrt(variances(solution.f, weights, np.outer(links[1:] + links[:-1], stiffness)))


def adjusted(solution: Solution, matrix: Matrix) -> tuple[Solution, Matrix]:
    """Fit η for species that several feeds measure. The slowest feed keeps η = 1."""
    member = matrix.feed[:, None] == np.arange(len(matrix.feeds))
    for _ in range(20):
        cells, model = solution.problem.cells, solution.f.T @ solution.sample_means
        # Weights from the model: those from noisy readings would favour the low ones.
        scale = np.where(cells.precision > 0, 1 / (model + model.mean(1, keepdims=True) + 1e-30), 0)
        measured, modelled = ((cells.x * scale) @ member).T, ((model * scale) @ member).T
        usable = (measured > 0) & (modelled > 0)
        ratio = np.divide(measured, modelled, out=np.ones(usable.shape), where=usable)
        slowest = len(ratio) - 1 - np.argmax(usable[::-1], axis=0)
        change = np.where(usable, ratio / ratio[slowest, np.arange(ratio.shape[1])], 1.0)
        if np.abs(change - 1).max() < 1e-3:
            break
        matrix = replace(matrix, adjustment=matrix.adjustment * change)
        solution = solution.changed(cells=cells_of(matrix)._replace(counts=cells.counts)).refined()
    return solution, matrix
