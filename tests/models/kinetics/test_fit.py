from dataclasses import replace

import numpy as np
import pytest

from supersite.models.kinetics import DivergenceError, Experiment, Priors, fit_kinetics
from supersite.models.kinetics.grid import averaged
from supersite.models.settings import MINUTE
from supersite.models.settings.kinetics import KineticsSettings
from tests.kinetics_systems import CHAIN, TIME, Mechanism, fitted_terms, integrate, random_mechanism

QUICK = KineticsSettings(resamples=0)
PAPER = KineticsSettings(method="paper", resamples=3)


def runs(mechanism=CHAIN, noise=0.001, count=3, seed=0, time=TIME):
    rng = np.random.default_rng(seed)
    return [mechanism.run(rng, noise, time, f"run{index}") for index in range(count)]


@pytest.mark.parametrize(("noise", "within"), [(0, 0.001), (0.001, 0.005), (0.05, 0.1)])
def test_a_chain_of_two_reactions_comes_back_exactly(noise, within):
    fit = fit_kinetics(runs(noise=noise))
    assert fitted_terms(fit) == pytest.approx(CHAIN.terms, rel=within)
    assert fit.stability.min() >= 0.8
    assert not fit.warnings


def test_the_papers_method_finds_the_rates_within_a_fifth():
    found = fitted_terms(fit_kinetics(runs(), settings=PAPER))
    assert {key: found[key] for key in CHAIN.terms} == pytest.approx(CHAIN.terms, rel=0.2)


def test_seventeen_variables_and_a_run_left_out():
    mechanism = random_mechanism(17, np.random.default_rng(50))
    *training, new = runs(mechanism, 0.01, 5)
    fit = fit_kinetics(training, settings=QUICK)
    assert len(fitted_terms(fit).keys() ^ mechanism.terms.keys()) <= 3
    assert (fit.predict(new).rmse / new.values.max(axis=0)).mean() < 0.02


def test_a_prediction_reads_only_the_first_row():
    *training, new = runs(count=4)
    fit, blank = fit_kinetics(training, settings=QUICK), new.values.copy()
    blank[1:] = np.nan
    predicted = fit.predict(replace(new, values=blank)).modelled
    np.testing.assert_array_equal(predicted, fit.predict(new).modelled)
    np.testing.assert_allclose(predicted, new.values, atol=0.3)
    alone = replace(new, time=new.time[:1], values=new.values[:1])
    np.testing.assert_array_equal(predicted, fit.predict(alone).modelled)


def test_units_and_the_order_of_columns_do_not_matter():
    units = np.array([1e10, 1e-3, 1.0, 1e6])
    turned = [
        replace(run, variables=run.variables[::-1], values=(run.values * units)[:, ::-1])
        for run in runs()
    ]
    found = fitted_terms(fit_kinetics(turned, settings=QUICK))
    assert found.keys() == CHAIN.terms.keys()
    assert found["c", ("a", "b")] == pytest.approx(1e-5 / 1e7, rel=0.01)


def test_missing_cells_gaps_and_flat_variables():
    rng, holed = np.random.default_rng(1), []
    for run in runs():
        values = np.where(rng.random(run.values.shape) < 0.05, np.nan, run.values)
        values = np.column_stack([values, np.zeros(len(values)), rng.normal(20, 0.1, len(values))])
        rows = np.r_[:40, 60:121]
        holed.append(Experiment(run.name, TIME[rows], (*"abcd", "zero", "flat"), values[rows]))
    assert fitted_terms(fit_kinetics(holed, settings=QUICK)) == pytest.approx(CHAIN.terms, rel=0.01)


def test_fast_chemistry_is_not_averaged_away():
    fast = Mechanism(CHAIN.typical, [(["a", "b"], ["c"], 1e-4), (["c"], ["d"], 2e-3)])
    dense = runs(fast, time=np.arange(0, 14400, 10.0))
    fit = fit_kinetics([averaged(run, 2 * MINUTE, 20 * MINUTE) for run in dense], settings=QUICK)
    assert fitted_terms(fit) == pytest.approx(fast.terms, rel=0.01)


def test_jackknife_errors_cover_the_true_rates():
    scores = []
    for seed in range(12):
        fit = fit_kinetics(runs(noise=0.02, seed=seed), settings=QUICK)
        pairs = zip(fitted_terms(fit).items(), fit.terms["coefficient_err"], strict=True)
        scores += [(rate - CHAIN.terms.get(key, 0)) / error for (key, rate), error in pairs]
    assert 0.5 < np.std(scores) < 1.5


@pytest.mark.parametrize("settings", [QUICK, PAPER])
def test_only_a_term_that_holds_its_response_is_negative(settings):
    unphysical = {("a", ("b",)): -1e-4, ("b", ("b",)): -2e-4}
    starts = [[50.0, 10], [40, 30], [60, 20]]
    made = [
        Experiment("x", TIME, ("a", "b"), integrate(unphysical, "ab", np.array(s), TIME))
        for s in starts
    ]
    losses = [
        key for key, rate in fitted_terms(fit_kinetics(made, None, settings)).items() if rate < 0
    ]
    assert losses
    assert all(response in factors for response, factors in losses)


@pytest.mark.parametrize("settings", [QUICK, PAPER])
def test_priors_bar_and_force_predictors(settings):
    priors = Priors((("*", "b", "forbidden"), ("d", "a", "required"), ("a", "a", "allowed")))
    found = fitted_terms(fit_kinetics(runs(), priors, settings))
    assert not any("b" in factors for _, factors in found)
    assert all(set(factors) <= {"a"} for response, factors in found if response == "a")
    assert any(response == "d" and "a" in factors for response, factors in found)


def test_oh_drives_nothing_in_the_dark():
    renamed = [replace(run, variables=("a", "oh", "c", "d")) for run in runs()]
    assert "a*oh" in fit_kinetics(renamed, settings=QUICK, light="uv").system.names
    assert "oh" not in " ".join(fit_kinetics(renamed, settings=QUICK, light="dark").system.names)


def test_priors_as_a_list_and_as_a_matrix_agree():
    listed = Priors.from_table({"Response": ["A", "b"], "Predictors": ["a", "a, b"]})
    matrix = Priors.from_table({"": ["a", "b"], "a": [1.0, 1.0], "b": [np.nan, 1.0]})
    for priors in (listed, matrix):
        assert priors.resolve(["a", "b"]).allowed.tolist() == [[True, False], [True, True]]
    with pytest.raises(ValueError, match="'b', which is not a variable"):
        listed.resolve(["a", "c"])


def test_a_diverging_model_is_reported_and_not_returned():
    growth = [Experiment.of("x", TIME, {"a": 1 / (1 / a - 1e-6 * TIME)}) for a in (20, 35, 50)]
    fit = fit_kinetics(growth, settings=QUICK)
    assert fit.system.names == ["a*a"]
    assert any("Do not extrapolate" in warning for warning in fit.warnings)
    with pytest.raises(DivergenceError, match="new: the model diverges: a runs away"):
        fit.predict(Experiment.of("new", TIME, {"a": np.full(len(TIME), 100.0)}))


def test_no_model_is_returned_if_every_candidate_diverges():
    # The growth that the short runs demand carries the long, quiet one away.
    growth = [Experiment.of("short", TIME, {"a": a * np.exp(TIME / 5000)}) for a in (1, 2)]
    growth.append(Experiment.of("long", 20 * TIME, {"a": np.full(len(TIME), 0.01)}))
    priors = Priors((("a", "a", "required"),))
    with pytest.raises(DivergenceError, match="no model is returned"):
        fit_kinetics(growth, priors, PAPER)


def test_integration_and_its_derivatives_match_scipy():
    system, start = fit_kinetics(runs(), settings=QUICK).system, np.array([80.0, 30, 5, 0])
    terms = fitted_terms(fit_kinetics(runs(), settings=QUICK))
    path = system.sensitivities(start, TIME)
    exact = integrate(terms, "abcd", start, TIME)
    np.testing.assert_allclose(path[:, :, 0], exact, atol=2e-3)
    nudged = integrate(terms, "abcd", start + np.array([0, 0.01, 0, 0]), TIME)
    np.testing.assert_allclose(path[:, :, -3], (nudged - exact) / 0.01, atol=2e-3)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"a": np.r_[np.ones(5), np.full(116, np.nan)]}, "5 values of a"),
        ({f"x{index}": TIME for index in range(31)}, "31 variables"),
        ({"a*b": TIME}, "rename"),
        ({"a": TIME * np.nan}, "no measured variable"),
    ],
)
def test_unusable_input_is_refused_by_name(values, cause):
    with pytest.raises(ValueError, match=cause):
        fit_kinetics([Experiment.of("run", TIME, values)])
