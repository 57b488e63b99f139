"""Four ways to learn rate equations, on simulated mass-action systems.

    pip install pysindy
    python -m benchmarks.kinetics [--seeds 5] [--systems chain 6 17]

The two peers are tuned as the paper tunes its own method: of all their settings, they keep the one
whose integrated model is closest to the training runs, or a sparser one within 20 % of that.
PySINDy tries both its smoothed derivatives and its weak form.
"""

import argparse
import time
import warnings
from itertools import combinations_with_replacement

import numpy as np

from supersite.models.kinetics import DivergenceError, fit_kinetics
from supersite.models.settings.kinetics import KineticsSettings
from tests.kinetics_systems import CHAIN, fitted_terms, integrate, random_mechanism

NOISE = (0.001, 0.01, 0.05)


def ours(method):
    def fit(runs):
        try:
            settings = KineticsSettings(method=method, resamples=0)
            return fitted_terms(fit_kinetics(runs, settings=settings))
        except DivergenceError:
            return None

    return fit


def library(variables):
    orders = (combinations_with_replacement(variables, order) for order in (0, 1, 2))
    return [factors for order in orders for factors in order]


def tuned(runs, candidates):
    """The best of some coefficient matrices, which are for variables and time scaled to 1."""
    variables, peak = runs[0].variables, dict(zip(runs[0].variables, peaks(runs), strict=True))
    names = library(variables)
    sizes = np.array([np.prod([peak[name] for name in factors]) for factors in names])
    scored = []
    for matrix in candidates:
        rates = matrix * peaks(runs)[:, None] / sizes / runs[0].time[-1]
        terms = {(variables[i], names[k]): rates[i, k] for i, k in np.argwhere(matrix)}
        scored.append((misfit(terms, runs), terms))
    lowest = min(error for error, _ in scored)
    close = [terms for error, terms in scored if error <= 1.2 * lowest < np.inf]
    return min(close, key=len, default=None)


def peaks(runs):
    return np.max([run.values.max(axis=0) for run in runs], axis=0)


def misfit(terms, runs):
    """RMSE from each run's first row, in units of each variable's peak."""
    errors = []
    for run in runs:
        path = integrate(terms, run.variables, np.maximum(run.values[0], 0), run.time)
        if path is None:
            return np.inf
        errors.append((path - run.values) / peaks(runs))
    return float(np.sqrt(np.mean(np.square(errors))))


def plain_lasso(runs):
    from scipy.signal import savgol_filter
    from sklearn.linear_model import lasso_path

    step = runs[0].time[1] / runs[0].time[-1]
    state, slope = (
        np.vstack([savgol_filter(r.values / peaks(runs), 15, 2, order, step, 0) for r in runs])
        for order in (0, 1)
    )
    design = np.column_stack([state[:, list(f)].prod(axis=1) for f in library(range(len(state.T)))])
    size = np.sqrt(np.mean(design**2, axis=0))
    alphas = np.geomspace(0.1, 1e-4, 7)
    paths = np.array([lasso_path(design / size, y, alphas=alphas)[1] for y in slope.T])
    return tuned(runs, paths.transpose(2, 0, 1) / size)


def pysindy(runs):
    import pysindy as ps

    states, clock = [run.values / peaks(runs) for run in runs], runs[0].time / runs[0].time[-1]
    polynomial, smoothed = ps.PolynomialLibrary(2), ps.SmoothedFiniteDifference()
    np.random.seed(0)  # noqa: NPY002  The weak form draws its windows from the global state.
    weak = ps.WeakPDELibrary(ps.PolynomialLibrary(2), spatiotemporal_grid=clock, K=60, H_xt=0.15)
    candidates = []
    for features in (polynomial, weak):
        first = ps.STLSQ(0.1)
        ps.SINDy(first, features, smoothed).fit(states, t=[clock] * len(runs))
        # Ridge strengths are relative, since the weak form's rows are far smaller.
        design, target = first.Theta_, targets(features, smoothed, states, clock)
        size = np.sqrt(np.mean(np.asarray(design) ** 2))
        for threshold in (0.05, 0.15, 0.4, 0.8):
            for ridge in (1e-3, 0.1):
                optimiser = ps.STLSQ(threshold, ridge).fit(design / size, target / size)
                candidates.append(optimiser.coef_)
    return tuned(runs, candidates)


def targets(features, smoothed, states, clock):
    from pysindy import AxesArray

    arrays = (AxesArray(state, {"ax_time": 0, "ax_coord": 1}) for state in states)
    return np.vstack([np.asarray(features.calc_trajectory(smoothed, x, clock)[1]) for x in arrays])


METHODS = {
    "default": ours("integral"),
    "paper": ours("paper"),
    "lasso": plain_lasso,
    "PySINDy": pysindy,
}


def trial(system, noise, seed, method):
    rng = np.random.default_rng(seed)
    mechanism = CHAIN if system == "chain" else random_mechanism(int(system), rng)
    runs = [mechanism.run(rng, noise) for _ in range(3 if len(mechanism.typical) < 10 else 4)]
    left_out = mechanism.run(rng)
    began = time.process_time()
    terms = METHODS[method](runs)
    spent = time.process_time() - began
    if not terms:
        return 0.0, 0.0, np.inf, spent
    right = sum(mechanism.terms.get(key, 0) * value > 0 for key, value in terms.items())
    return right / len(terms), right / len(mechanism.terms), misfit(terms, [left_out]), spent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--systems", nargs="+", default=["chain", "6", "17"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for method in METHODS:  # Loads libraries and compiled kernels.
        trial("chain", 0.01, 0, method)
    print("Each cell: precision / recall / median error on the run left out (runs that diverged)")
    print("| system | noise |", " | ".join(METHODS), "|\n" + "|---" * (len(METHODS) + 2) + "|")
    for system in options.systems:
        spent = dict.fromkeys(METHODS, 0.0)
        for noise in NOISE:
            cells = []
            for method in METHODS:
                rows = np.array([trial(system, noise, s, method) for s in range(options.seeds)])
                precision, recall, error, seconds = rows.T
                lost = f" ({count})" if (count := np.isinf(error).sum()) else ""
                scores = f"{precision.mean():.2f} / {recall.mean():.2f}"
                cells.append(f"{scores} / {100 * np.median(error):.2f} %{lost}")
                spent[method] += seconds.mean() / len(NOISE)
            print(f"| {system} | {100 * noise:g} % |", " | ".join(cells), "|", flush=True)
        ratios = (f"{value:.2f} s, {value / spent['PySINDy']:.2f}×" for value in spent.values())
        print(f"| {system} | CPU |", " | ".join(ratios), "|", flush=True)


if __name__ == "__main__":
    main()
