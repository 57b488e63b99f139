"""Positive matrix factorization from one start."""

from typing import Any

import numpy as np

from ..arrays import Floats
from .batch import core_count
from .descent import Descent, floors_of
from .problem import Bounds, PmfResult, prepare, survey, take_samples
from .solver import Cells, Limits, Options, misfit
from .starts import marker_profiles, random_profiles

TOLERANCE = 1e-5
_LONG = 4000


def fit_pmf(
    x: Any,
    sigma: Any,
    n_factors: int,
    *,
    seed: Any = 0,
    robust: bool = True,
    g_min: float = 0.0,
    bounds: Bounds | None = None,
    start: Floats | None = None,
    row_weights: Floats | None = None,
    workers: int | None = None,
) -> PmfResult:
    """Factorise x (sample, variable) with errors `sigma`, from one random start.

    Minimises Q = Σ r², r = (x − contributions @ profiles)/σ, over profiles ≥ 0 and contributions
    of at least `g_min` times their factor's mean. Robust mode weighs a cell by min(1, 4/|r|).
    NaN cells have no weight. `bounds` limits the profiles, `start` gives profiles to begin from,
    and `row_weights` says how many times each sample counts, as in a bootstrap resample. A large
    matrix is shared among `workers` threads, by default one a core, which changes no result.

    >>> x = np.array([[1.0, 0.0], [0.0, 2.0], [1.0, 2.0]]) @ [[0.5, 0.5, 0], [0, 0.25, 0.75]]
    >>> fit = fit_pmf(x, np.full(x.shape, 0.1), 2)
    >>> np.allclose(fit.contributions @ fit.profiles, x, atol=1e-3)
    True
    """
    workers = core_count(workers)
    cells = prepare(x, sigma, row_weights, workers=workers)
    check_size(cells, n_factors)
    if not -1 < g_min <= 0:
        raise ValueError(f"g_min must be above -1 and at most 0, not {g_min}")
    limits = None if bounds is None else bounds.limits()
    options = Options(bool(robust), float(g_min), TOLERANCE)
    if start is None:
        start = draw_start(cells, n_factors, seed, limits, options, workers)
    return factorise(cells, start, limits, options, workers)


def draw_start(
    cells: Cells,
    n_factors: int,
    seed: Any,
    limits: Limits | None,
    options: Options,
    workers: int = 1,
) -> Floats:
    """Random profiles. On a long record they are first fitted to an eighth of it."""
    generator, size = np.random.default_rng(seed), len(cells.counts)
    # Markers follow the squares, outliers and all. A robust fit's minimum can lie elsewhere.
    plain = options.robust and generator.random() < 0.5
    start = (random_profiles if plain else marker_profiles)(cells, n_factors, generator)
    if limits is not None and limits.low.shape == start.shape:
        start /= np.where(limits.unit_sum, start.sum(axis=1) + 1e-300, 1.0)[:, None]
    if size < _LONG or (measured := cells.precision.any(axis=0) * cells.counts > 0).sum() < _LONG:
        return start
    part = take_samples(cells, measured & (generator.random(size) < 1 / 8))
    roughly = options._replace(tolerance=1e-4, max_iterations=50)
    rough = factorise(part, start, limits, roughly, workers)
    # A factor that the part has no use for could not come back.
    return rough.profiles if rough.profiles.any(axis=1).all() else start


def factorise(
    cells: Cells,
    start: Floats | PmfResult,
    limits: Limits | None = None,
    options: Options | None = None,
    workers: int = 1,
) -> PmfResult:
    """`fit_pmf` on prepared cells, for many fits of one matrix.

    `start` is profiles, or a fit of the same samples to go on from. For a resample pass
    `cells._replace(counts=...)`. Samples that count zero times do not shape the profiles, and
    still get contributions.
    """
    options = options or Options()
    f = np.array(start.profiles if isinstance(start, PmfResult) else start, np.float64, order="C")
    limits = limits or Limits.free(*f.shape)
    if not f.shape == limits.low.shape == limits.high.shape == (len(f), len(cells.x)):
        raise ValueError("start and bounds need a row a factor and a column a variable")
    f = np.minimum(np.maximum(f, limits.low), limits.high)
    known, dtype = survey(cells, options.tolerance)
    samples = (known * cells.counts).nonzero()[0]
    counts, floors = cells.counts[samples], np.zeros(len(f))
    descent = Descent(cells, samples, f, limits, options, dtype, workers)
    if isinstance(start, PmfResult):
        descent.resume(start.contributions[samples].T, counts)
    descent.run(options.max_iterations)
    g, f = descent.solution(best=not descent.converged)
    if options.g_min:
        # The floor that the last iteration kept to was that of the mean just before it.
        floors = floors_of(g, counts, options.g_min)
        g = np.maximum(g, floors[:, None])
    if partial := len(samples) < len(known):
        g, fitted = np.zeros((len(f), len(known))), g
        g[:, samples] = fitted
        if (unused := np.flatnonzero(known * (cells.counts == 0))).size:
            g[:, unused] = Descent(cells, unused, f, limits, options, dtype).apportion(floors)
    q_true, q_robust = misfit(cells, g, f)
    if partial:
        g[:, known == 0] = np.nan
    sums = f.sum(axis=1)
    scale = np.where(limits.scalable & (sums > 0), sums, 1.0)
    freedom = (known[samples] - len(f)) @ counts - f.size
    return PmfResult(
        g.T * scale, f / scale[:, None], q_true, q_robust, float(freedom),
        int(descent.state["iteration"]), descent.converged,
    )  # fmt: skip


def fit_resamples(
    cells: Cells, counts: Floats, starts: Floats, limits: Limits, options: Options
) -> tuple[Floats, Floats]:
    """Contributions ≥ 0 and profiles for each row of `counts`, from its own start.

    For a small matrix with no empty sample, where `factorise` would mostly be setting up.
    """
    starts, everyone = np.clip(starts, limits.low, limits.high), np.arange(len(cells.counts))
    descent = Descent(
        cells, everyone, starts[0], limits, options, survey(cells, options.tolerance)[1]
    )
    g, f = np.empty((len(starts), len(everyone), starts.shape[1])), np.empty(starts.shape)
    for n, start in enumerate(starts):
        descent.restart(cells._replace(counts=counts[n]), start)
        descent.run(options.max_iterations)
        g[n].T[:], f[n] = descent.solution(best=not descent.converged)
    sums = f.sum(axis=2)
    scale = np.where(limits.scalable & (sums > 0), sums, 1.0)
    return g * scale[:, None], f / scale[:, :, None]


def apportion(cells: Cells, profiles: Floats, *, robust: bool = True) -> Floats:
    """Contributions ≥ 0, as (sample, factor), of fixed profiles: a chemical mass balance."""
    f = np.array(profiles, np.float64, order="C")
    if f.ndim != 2 or f.shape[1] != len(cells.x):
        raise ValueError("the profiles need a row a factor and a column a variable")
    options = Options(robust)
    known, dtype = survey(cells, options.tolerance)
    g, samples = np.full((len(f), len(known)), np.nan), np.flatnonzero(known)
    descent = Descent(cells, samples, f, Limits.free(*f.shape), options, dtype)
    g[:, samples] = descent.apportion(np.zeros(len(f)))
    return g.T


def check_size(cells: Cells, n_factors: int) -> None:
    known = cells.precision > 0 if cells.counts.all() else cells.precision * cells.counts > 0
    samples, variables = (np.count_nonzero(known.any(axis=axis)) for axis in (0, 1))
    if not 1 <= n_factors <= min(samples, variables):
        raise ValueError(
            f"cannot fit {n_factors} factors to {samples} samples of {variables} variables: "
            "the number of factors must be at least 1 and at most the smaller of these"
        )
