import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as property_settings
from hypothesis import strategies as st
from scipy.optimize import lsq_linear, minimize, nnls

from supersite.models.pmf import Bounds, Options, apportion, fit_pmf, fit_resamples, prepare
from supersite.models.pmf.kernels import normal_equations, solve_bounded


def mixture(n=150, m=20, k=4, noise=0.03, seed=0):
    """Sources that are each absent at times and lack some variables, so that they are unique."""
    rng = np.random.default_rng(seed)
    g = rng.lognormal(0, 0.6, (n, k)) * (rng.random((n, k)) < 0.7)
    f = rng.random((k, m)) * (rng.random((k, m)) < 0.6)
    f /= f.sum(axis=1, keepdims=True)
    sigma = noise * (g @ f + 0.02)
    return g @ f + sigma * rng.standard_normal((n, m)), sigma, g, f


def matched(fit, f):
    order = [np.abs(fit.profiles - row).sum(axis=1).argmin() for row in f]
    return fit.contributions[:, order], fit.profiles[order]


@pytest.mark.parametrize("noise", [0.03, 1e-6])
def test_recovers_planted_sources(noise):
    x, sigma, g, f = mixture(noise=noise)
    fit = min((fit_pmf(x, sigma, 4, seed=seed) for seed in range(4)), key=lambda fit: fit.q_robust)
    contributions, profiles = matched(fit, f)
    np.testing.assert_allclose(profiles, f, atol=noise)
    np.testing.assert_allclose(contributions, g, atol=8 * noise)
    assert fit.converged and fit.q_true / fit.q_expected == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("scale", [1e-30, 1e-7, 1e7, 1e30])
def test_units_do_not_matter(scale):
    x, sigma, *_ = mixture()
    units = scale ** np.linspace(0, 1, x.shape[1])
    q = fit_pmf(x * units, sigma * units, 4).q_robust
    assert q == pytest.approx(fit_pmf(x, sigma, 4).q_robust, rel=2e-3)


@given(st.integers(1, 40), st.integers(1, 20), st.integers(0, 10**6), st.sampled_from([0, -0.2]))
@property_settings(max_examples=60)
def test_any_matrix_gives_a_feasible_fit_with_its_own_q(n, m, seed, g_min):
    rng = np.random.default_rng(seed)
    x, sigma = rng.normal(rng.uniform(-1, 3), 1, (n, m)), rng.lognormal(-1, 1, (n, m))
    x[1:, 1:][rng.random((n - 1, m - 1)) < 0.2] = np.nan
    before, k = x.copy(), rng.integers(1, min(n, m, 9) + 1)
    fit = fit_pmf(x, sigma, k, seed=seed, g_min=g_min)
    r = np.abs(x - fit.contributions @ fit.profiles) / sigma
    assert fit.q_true == pytest.approx(np.nansum(r**2), abs=1e-6)
    assert fit.q_robust == pytest.approx(np.nansum(np.minimum(r**2, 4 * r)), abs=1e-6)
    assert (fit.profiles >= 0).all()
    assert (fit.contributions >= g_min * fit.contributions.mean(axis=0) - 1e-12).all()
    np.testing.assert_array_equal(x, before)
    assert fit_pmf(x, sigma, k, seed=seed, g_min=g_min).q_true == fit.q_true


def test_robust_mode_resists_outliers():
    x, sigma, g, f = mixture()
    spoiled = x + 100 * sigma * (np.random.default_rng(1).random(x.shape) < 0.02)
    fits = (fit_pmf(spoiled, sigma, 4, robust=robust, start=f) for robust in (True, False))
    resistant, plain = (np.abs(fit.contributions @ fit.profiles - g @ f).mean() for fit in fits)
    assert resistant < 0.3 * plain


def test_missing_cells_are_predicted_and_empty_samples_stay_missing():
    x, sigma, g, f = mixture()
    holes = np.random.default_rng(1).random(x.shape) < 0.15
    holes[7] = True
    fit = fit_pmf(np.where(holes, np.nan, x), sigma, 4, start=f)
    assert np.isnan(fit.contributions[7]).all()
    assert np.nanmedian((np.abs(fit.contributions @ fit.profiles - g @ f) / sigma)[holes]) < 0.6


def test_row_weights_equal_repeated_rows():
    x, sigma, g, f = mixture()
    counts = np.arange(len(x)) % 3
    weighted = fit_pmf(x, sigma, 4, start=f, row_weights=counts)
    repeated = fit_pmf(x.repeat(counts, 0), sigma.repeat(counts, 0), 4, start=f)
    np.testing.assert_allclose(weighted.profiles, repeated.profiles, atol=1e-4)
    assert weighted.q_true == pytest.approx(repeated.q_true, rel=1e-4)
    np.testing.assert_allclose(weighted.contributions[counts == 0], g[counts == 0], atol=0.25)


def test_resamples_in_one_work_space_equal_single_fits():
    x, sigma, _, f = mixture()
    counts = np.random.default_rng(0).poisson(1, (3, len(x))) * 1.0
    bounds, starts = Bounds(0.8 * f, 1.2 * f), np.array([f] * 3)
    together = fit_resamples(prepare(x, sigma), counts, starts, bounds.limits(), Options())
    for g, profiles, weights in zip(*together, counts, strict=True):
        alone = fit_pmf(x, sigma, 4, bounds=bounds, start=f, row_weights=weights)
        np.testing.assert_allclose(profiles, alone.profiles, atol=1e-3)
        np.testing.assert_allclose(g, alone.contributions, atol=0.02)


def test_bounded_profiles_reach_the_minimum_that_a_general_optimiser_finds():
    x, sigma, _, f = mixture(n=20, m=6, k=2, seed=3)
    centre = f * np.random.default_rng(0).uniform(0.7, 1.3, f.shape) + 0.01
    centre /= centre.sum(axis=1, keepdims=True)
    low, high = 0.9 * centre, 1.1 * centre
    fit = fit_pmf(x, sigma, 2, robust=False, bounds=Bounds(low, high))
    assert ((low <= fit.profiles) & (fit.profiles <= high)).all()
    np.testing.assert_allclose(fit.profiles.sum(axis=1), 1, atol=1e-9)

    def q(flat):
        rows = zip(x, sigma, strict=True)
        return sum(nnls((flat.reshape(2, 6) / s).T, row / s)[1] ** 2 for row, s in rows) / 1e4

    sums = {"type": "eq", "fun": lambda flat: flat.reshape(2, 6).sum(axis=1) - 1}
    box = list(zip(low.ravel(), high.ravel(), strict=True))
    best = minimize(q, centre.ravel(), method="SLSQP", bounds=box, constraints=sums, tol=1e-10)
    assert fit.q_true == pytest.approx(1e4 * best.fun, rel=1e-3)


@pytest.mark.parametrize(("k", "count"), [(1, 1), (3, 7), (7, 8), (13, 21)])
def test_kernels_solve_bounded_least_squares(k, count):
    rng = np.random.default_rng(k)
    basis, (x, w) = rng.random((k, 30)), rng.random((2, 30, count))
    solution = np.zeros((k, count))
    gram, rhs = normal_equations(basis, w, w * x)
    for _ in range(50):
        solve_bounded(gram, rhs, solution, 0 * rhs - 0.05, 0 * rhs + 0.3)
    for n, root in enumerate(np.sqrt(w).T):
        best = lsq_linear((basis * root).T, x[:, n] * root, (-0.05, 0.3), "bvls").x
        np.testing.assert_allclose(solution[:, n], best, atol=1e-8)


def test_apportion_is_non_negative_least_squares():
    x, sigma, _, f = mixture()
    best = [nnls((f / s).T, row / s)[0] for row, s in zip(x, sigma, strict=True)]
    np.testing.assert_allclose(apportion(prepare(x, sigma), f, robust=False), best, atol=1e-4)


def test_bad_input_is_refused_by_name():
    x, sigma, _, f = mixture(m=3, k=2)
    sigma[4, 1] = 0
    with pytest.raises(ValueError, match=r"Zn, sample 5: the error .* zero or negative"):
        fit_pmf(pd.DataFrame(x, columns=["Cu", "Zn", "Pb"]), sigma, 2)
    with pytest.raises(ValueError, match="cannot fit 4 factors"):
        fit_pmf(x, sigma + 1, 4)
    with pytest.raises(ValueError, match="profile 1 are infeasible"):
        fit_pmf(x, sigma + 1, 2, bounds=Bounds(0 * f, 0.5 * f))
    with pytest.raises(ValueError, match="same shape"):
        fit_pmf(x, sigma[1:], 2)


@pytest.mark.parametrize("g_min", [0, -0.2])
def test_a_large_fit_is_the_same_on_any_number_of_cores(g_min):
    x, sigma, _, f = mixture(n=4500, m=150, k=3)
    x[::9] = np.nan
    one, three = (fit_pmf(x, sigma, 3, g_min=g_min, workers=n) for n in (1, 3))
    np.testing.assert_array_equal(one.contributions, three.contributions)
    np.testing.assert_array_equal(one.profiles, three.profiles)
    assert one.converged and one.q_true == pytest.approx(one.q_expected, rel=0.02)
    np.testing.assert_allclose(matched(one, f)[1], f, atol=0.003)
