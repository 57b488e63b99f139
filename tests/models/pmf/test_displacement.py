import numpy as np
import pytest
from scipy.optimize import minimize

from supersite.app.methods.pmf.matrices import read_matrices
from supersite.models.pmf import Bounds, Options, factorise, fit_pmf, prepare
from supersite.models.pmf.analysis import analyse_pmf
from supersite.models.pmf.bootstrap import Base
from supersite.models.pmf.constraints import ProfileTable
from supersite.models.pmf.displacement import displace
from supersite.models.settings.pmf import PmfSettings
from tests.models.pmf.test_solver import mixture

NAMES = [f"v{j}" for j in range(20)]


def one_factor(n, sigma=0.01):
    """With the standard errors of its fractions, each a column's mean over the sum of the means."""
    f = np.array([0.5, 0.3, 0.2])
    x = f + sigma * np.random.default_rng(0).standard_normal((n, 3))
    return x, 0 * x + sigma, sigma / np.sqrt(n) * np.sqrt((1 - f) ** 2 + 2 * f**2)


@pytest.mark.parametrize("sigma", [0.01, 1e-6])
def test_displacement_of_one_factor_is_two_standard_errors(sigma):
    x, sigma, error = one_factor(50, sigma)
    disp = analyse_pmf(x, sigma, NAMES[:3], [1], PmfSettings(runs=1, disp=True)).displacement
    np.testing.assert_allclose((disp.high - disp.low)[0], 4 * error, rtol=0.03)


def test_displacement_spans_the_rotations_that_fit_equally_well():
    rng = np.random.default_rng(0)
    share = np.linspace(0.2, 0.8, 30)[:, None]
    x = rng.lognormal(0, 0.3, (30, 1)) * (share * [0.6, 0.3, 0.1] + (1 - share) * [0.1, 0.3, 0.6])
    result = analyse_pmf(x, 0 * x + 1e-3, NAMES[:3], [2], PmfSettings(runs=1, disp=True))
    a, disp = result.chosen.fit.profiles[:, 0].argmax(), result.displacement
    # From the purest sample to where the third variable reaches zero.
    assert (disp.low[a, 0], disp.high[a, 0]) == pytest.approx((0.5, 0.7), abs=0.01)
    assert not disp.swaps.any()


@pytest.mark.parametrize("constrained", [False, True])
def test_a_fit_pinned_at_an_end_has_risen_by_the_allowed_amount(constrained):
    x, sigma, _, f = mixture(n=60, m=8, k=3, noise=0.1, seed=2)
    given = ProfileTable.from_frame({"variable": NAMES[:8], "dust": f[0]}, a_value=0.02)
    settings = PmfSettings(runs=5, robust=False, disp=True)
    result = analyse_pmf(x, sigma, NAMES[:8], [3], settings, given=given if constrained else None)
    bounds = given.bounds(NAMES[:8], 3) if constrained else Bounds.free(3, 8)
    base, disp, close = result.chosen.fit, result.displacement, Options(False, tolerance=1e-9)
    rises = []
    for ends, limit in ((disp.low, bounds.low), (disp.high, bounds.high)):
        assert ((bounds.low - 1e-9 <= ends) & (ends <= bounds.high + 1e-9)).all()
        for place in map(tuple, np.argwhere(np.abs(ends - limit) > 1e-9)):
            low, high = bounds.low.copy(), bounds.high.copy()
            low[place] = high[place] = ends[place]
            pinned = factorise(result.cells, base.profiles, Bounds(low, high).limits(), close)
            rises.append(pinned.q_true - base.q_true)
    assert len(rises) > 20 and np.median(rises) == pytest.approx(4, abs=0.1)
    np.testing.assert_allclose(rises, 4, atol=0.6)


def least_loss(x, sigma, g, f, pinned=None):
    """The Huber loss at the minimum near g and f, by L-BFGS-B, with g ≥ −0.2·mean(g).

    That is g = h − mean(h)/6 with h ≥ 0. `pinned` is a factor, a variable and its fraction.
    """
    g, f, (a, j, share) = g / g.mean(axis=0), f * g.mean(axis=0)[:, None], pinned or (0, 0, 0)
    weights, odds = sigma**-2.0, share / (1 - share)
    steps = np.append(weights @ f.T**2, g.T**2 @ weights) ** -0.5

    def loss_and_slope(z):
        h, f = np.split(z * steps, [g.size])
        h, f = h.reshape(g.shape), f.reshape(g.shape[1], -1)
        if pinned:
            f[a, j] = odds * (f[a].sum() - f[a, j])
        own = h - h.mean(axis=0) / 6
        r = (x - own @ f) / sigma
        inner = r.clip(-4, 4)
        by_g, by_f = (-2 * inner / sigma) @ f.T, own.T @ (-2 * inner / sigma)
        if pinned:
            by_f[a], by_f[a, j] = by_f[a] + odds * by_f[a, j], 0
        return (inner * (2 * r - inner)).sum(), np.append(
            by_g - by_g.mean(axis=0) / 6, by_f
        ) * steps

    start, limits = np.append(g + 0.2, f) / steps, [(0, None)] * len(steps)
    close = {"ftol": 1e-12, "maxiter": 3000}
    return minimize(loss_and_slope, start, jac=True, bounds=limits, options=close).fun


def test_ends_under_a_negative_floor_are_where_a_general_optimiser_finds_the_allowed_rise():
    rng = np.random.default_rng(0)
    g = rng.lognormal(0, 1, (40, 3)) - 0.6
    clean = g @ np.hstack([rng.random((3, 3)), np.eye(3)])
    sigma = 0.1 * np.abs(clean) + 0.05
    x = clean + sigma * rng.standard_t(2, clean.shape)
    result = analyse_pmf(x, sigma, NAMES[:6], [3], PmfSettings(runs=5, g_min=-0.2, disp=True))
    base, disp = (result.chosen.fit.contributions, result.chosen.fit.profiles), result.displacement
    assert (base[0] < -0.199 * base[0].mean(axis=0)).sum() > 10
    least = least_loss(x, sigma, *base)
    rises = [
        least_loss(x, sigma, *base, (a, j, ends[a, j])) - least
        for ends in (disp.low, disp.high)
        for a, j in np.argwhere(ends > 1e-9)[::2]
    ]
    assert len(rises) > 12
    np.testing.assert_allclose(rises, 4, atol=0.5)


def test_a_fit_goes_on_from_an_earlier_one_without_leaving_its_minimum(shared):
    matrix = read_matrices(*(shared / f"pmf/redlands-{part}.csv" for part in ("con", "unc")))
    x, sigma = matrix.values[:, :43], matrix.errors[:, :43]
    cells, options = prepare(x, sigma), Options(g_min=-0.2)
    for seed in range(8):
        fit = fit_pmf(x, sigma, 9, seed=seed, g_min=-0.2)
        again = factorise(cells, fit, None, options._replace(max_iterations=10))
        assert again.q_robust == pytest.approx(fit.q_robust, rel=1e-3)


def test_a_factor_too_many_changes_places():
    x, sigma, *_ = mixture(n=40, m=6, k=2, noise=0.1, seed=3)
    settings = PmfSettings(runs=5, disp=True, bootstrap=10, bs_disp=True, bs_dq_max=4)
    sound, spare = (analyse_pmf(x, sigma, NAMES[:6], [k], settings) for k in (2, 4))
    assert not sound.displacement.swaps.any() and sound.bs_disp.outcomes["accepted"] == 10
    assert spare.displacement.swaps.any() and spare.bs_disp.outcomes["accepted"] < 5
    assert sum(spare.bs_disp.outcomes.values()) == 10


def test_displacement_finds_the_way_out_of_a_local_minimum(shared):
    matrix = read_matrices(*(shared / f"pmf/Dataset-StLouis-{part}.csv" for part in ("con", "unc")))
    cells = prepare(matrix.values, matrix.errors)
    fits = [fit_pmf(matrix.values, matrix.errors, 6, seed=seed) for seed in range(12)]
    best, *_, worst = sorted(fits, key=lambda fit: fit.q_robust)
    far = PmfSettings(dq_max=200)
    drops = [displace(Base(cells, fit, None, far)).q_drop for fit in (best, worst)]
    assert drops[0] < 1 and drops[1] > 0.01 * worst.q_true


def test_bs_disp_of_one_factor_adds_its_displacement_to_the_bootstrap():
    x, sigma, error = one_factor(400)
    settings = PmfSettings(runs=1, bootstrap=300, block=1, bs_disp=True)
    both = analyse_pmf(x, sigma, NAMES[:3], [1], settings).bs_disp
    np.testing.assert_allclose((both.high - both.low)[0] / 2, (1.645 + 0.5**0.5) * error, rtol=0.1)


def test_bs_disp_holds_planted_profiles_that_rotation_hides_from_the_bootstrap():
    held = []
    for seed in range(2):
        rng = np.random.default_rng(seed)
        f = (rng.dirichlet(np.full(8, 2), 3) + np.eye(3, 8)) / 2
        clean = rng.lognormal(0, 0.8, (80, 3)) @ f
        x = clean * (1 + 0.03 * rng.standard_normal(clean.shape))
        settings = PmfSettings(runs=3, bootstrap=20, bs_disp=True)
        result = analyse_pmf(x, 0.03 * clean, NAMES[:8], [3], settings)
        truth = f[[np.abs(f - row).sum(axis=1).argmin() for row in result.chosen.fit.profiles]]
        ends = result.bootstrap.percentiles[[0, -1]], (result.bs_disp.low, result.bs_disp.high)
        held.append([((low <= truth) & (truth <= high)).mean() for low, high in ends])
    alone, both = np.mean(held, axis=0)
    assert alone < 0.6 and both > 0.9


def test_bs_disp_displaces_the_named_variables_on_any_number_of_cores():
    x, sigma, *_ = mixture(n=60, m=8, k=3, seed=2)
    settings = PmfSettings(runs=3, bootstrap=8, bs_disp=True, displace=("V3",))
    one, three = (analyse_pmf(x, sigma, NAMES[:8], [3], settings, workers=n) for n in (1, 3))
    assert one.bs_disp.displaced == [3]
    np.testing.assert_array_equal(one.bs_disp.high, three.bs_disp.high)
    low, high = one.bootstrap.percentiles[[0, -1]]
    assert (one.bs_disp.low <= low + 1e-9).all() and (one.bs_disp.high >= high - 1e-9).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bs_disp": True}, "add --bootstrap"),
        ({"displace": ("v1",)}, "add --bs-disp"),
        (
            {"bs_disp": True, "bootstrap": 2, "displace": ("v1",), "bad": ("v1",)},
            "no variable 'v1'",
        ),
    ],
)
def test_bs_disp_that_cannot_run_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        analyse_pmf(*mixture()[:2], NAMES, [4], PmfSettings(**settings))
