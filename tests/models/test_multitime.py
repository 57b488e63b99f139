from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import multitime_holdout as real
from benchmarks.multitime_lbfgs import minimise
from supersite.models.multitime import SampleSet, fit_multitime, scan_factors
from supersite.models.multitime.search import best_solution
from supersite.models.multitime.timeline import Timeline
from supersite.models.multitime.treatment import treat
from supersite.models.pmf import fit_pmf
from supersite.models.settings import HOUR, MINUTE
from supersite.models.settings.multitime import MultitimeSettings, Pull, Ratio
from tests.multitime_campaign import START, VARIABLES, simulate

QUICK = {"starts": 4, "resamples": 0}
NAMES = {"traffic": ["Cu"], "biomass": ["levoglucosan"], "sulfate": ["S"], "dust": ["Si"]}


@pytest.fixture(scope="module")
def campaign():
    return simulate(4, 3, hours=720)


@pytest.fixture(scope="module")
def fit(campaign):
    sums = {"combustion": ["traffic", "biomass"]}
    return fit_multitime(campaign.feeds, sources=NAMES, sums=sums, starts=4, resamples=30)


def edited(feed, name, values):
    matrix = feed.values.copy()
    matrix[:, feed.variables.index(name)] = values
    return replace(feed, values=matrix)


def test_one_resolution_without_smoothing_reaches_the_q_of_pmf(shared):
    x, sigma = real.st_louis()
    start = START + np.arange(len(x)) * HOUR
    feed = SampleSet("all", start, start + HOUR, tuple(x), x.to_numpy(), sigma.to_numpy())
    plain = min(fit_pmf(x, sigma, 6, seed=seed, robust=False).q_true for seed in range(10))
    fit = fit_multitime([feed], 6, smoothing=0, raw_errors=True, robust=False, g_min=0, resamples=0)
    assert fit.q_true <= 1.001 * plain
    q = (((x - fit.contributions @ fit.profiles) / sigma) ** 2).to_numpy().sum()
    assert q == pytest.approx(fit.q_true)


def test_lbfgs_cannot_improve_the_solution():
    chosen = MultitimeSettings(factors=4, starts=2)
    matrix = treat(simulate(4, 0, hours=240).feeds, chosen)
    found, _ = best_solution(matrix, Timeline.of(matrix.start, matrix.end), chosen)
    assert minimise(found, 0, 300) == pytest.approx(found.objective, rel=1e-3)


@pytest.mark.parametrize("n_sources", [4, 8])
@pytest.mark.parametrize("seed", range(3))
def test_planted_exponents_and_mac_come_back(n_sources, seed):
    campaign = simulate(n_sources, seed)
    exponent, mac = campaign.errors(fit_multitime(campaign.feeds, n_sources, **QUICK))
    assert exponent < 0.1
    assert mac < 0.1


@pytest.mark.parametrize(
    ("load", "hidden"),
    [(real.st_louis, ["SO4", "NO3", "OC", "EC"]), (real.taichung, ["O_OC", "O_EC"])],
)
def test_hidden_hours_of_real_records_are_predicted(shared, load, hidden):
    errors = real.holdout(*load(), hidden, 6)
    assert errors["predict"] < min(errors["interpolation"], errors["12 h PMF"])


def test_optics_of_named_sources_and_sums(campaign, fit):
    optics = fit.optics
    assert optics.names == (*NAMES, "combustion")
    assert optics.aae.value[:2] == pytest.approx([0.9, 1.85], abs=0.06)
    assert np.isnan(optics.aae.value[2:4]).all()
    assert np.isnan(optics.mac.q25[2:4]).all()
    assert optics.aae.value[0] < optics.aae.value[4] < optics.aae.value[1]
    assert optics.share.value[:4].sum(axis=0) == pytest.approx(1)
    spread = (optics.aae.q75 - optics.aae.q25)[:2]
    assert ((spread > 0.003) & (spread < 0.1)).all()
    assert (fit.mapped == 1).all()
    beside = fit.aethalometer
    assert (beside.fossil, beside.biomass) == ("traffic", "biomass")
    planted = campaign.profiles[1, 13:17] / campaign.profiles[:, 13:17].sum(axis=0)
    assert beside.aethalometer_fitted == pytest.approx(planted, abs=0.04)


def test_diagnostics(campaign, fit):
    evf = fit.explained_variation
    assert evf.sum(axis=0) == pytest.approx(1)
    assert evf[0, fit.variables.index("Cu")] > 0.8
    assert fit.mass_closure.r2 > 0.9
    assert fit.contributions.mean(axis=0) == pytest.approx(campaign.profiles[:, -1], rel=0.25)
    truth = campaign.contributions @ campaign.profiles[:, VARIABLES.index("ec")]
    assert np.corrcoef(fit.predict("ec"), truth)[0, 1] > 0.98


def test_q_stops_falling_at_the_planted_number_of_factors(campaign):
    q = [fit.q_robust for fit in scan_factors(campaign.feeds, (3, 4, 5), starts=3).values()]
    assert q[0] > 3 * q[1]
    assert q[2] > 0.7 * q[1]


def test_constraints_are_met_within_their_rise_in_q(campaign, fit):
    rules = {"ratios": [Ratio("dust", "Al", "Si", 0.3)], "pulls": [Pull("dust", "Fe", max_dq=20)]}
    held = fit_multitime(campaign.feeds, sources=NAMES, **rules, starts=4, resamples=5)
    ratio, pull = held.constraints
    assert ratio.before == pytest.approx(1 / 3, rel=0.03)
    al, si = (held.resampled_profiles[:, 3, held.variables.index(name)] for name in ("Al", "Si"))
    assert al / si == pytest.approx(0.3, rel=0.01)
    assert pull.after < 0.97 * pull.before
    assert 0 < pull.dq <= 20
    assert held.q_robust - fit.q_robust == pytest.approx(ratio.dq + pull.dq, abs=0.01)


@pytest.mark.parametrize("replicated", ["homogenise", "adjust"])
def test_a_method_that_reads_high_is_adjusted(campaign, replicated):
    hourly, filters = campaign.feeds
    iron = hourly.values[:, hourly.variables.index("Fe")]
    daily = iron.reshape(-1, 12).mean(axis=1)[:, None]
    xrf = SampleSet("xrf", filters.start, filters.end, ("Fe",), daily, 0.05 * daily)
    feeds = [edited(hourly, "Fe", 1.4 * iron), filters, xrf]
    fit = fit_multitime(feeds, 4, replicated=replicated, **QUICK)
    column = fit.variables.index("Fe")
    assert fit.matrix.adjustment[:, column] == pytest.approx([1.4, 1, 1], rel=0.02)
    assert (fit.contributions @ fit.profiles)[:, column].mean() == pytest.approx(iron.mean(), 0.04)


def test_outliers_gaps_and_minute_data_leave_the_optics_alone(campaign):
    hourly, filters = campaign.feeds
    optical = [name for name in hourly.variables if name.startswith("babs")]
    metals = hourly.select([name for name in hourly.variables if name not in optical])
    spiked = metals.values.copy()
    spiked[::50, metals.variables.index("K")] *= 30
    metals = replace(metals, values=spiked).take(np.r_[0:300, 400:720])
    light = hourly.select(optical).take(np.repeat(np.arange(720), 4))
    start = START + np.arange(2880) * 15 * MINUTE
    truth = np.repeat(campaign.contributions @ campaign.profiles[:, 13:17], 4, axis=0)
    noisy = np.random.default_rng(0).normal(truth, light.errors)
    light = replace(light, name="light", start=start, end=start + 15 * MINUTE, values=noisy)
    fit = fit_multitime([metals, light, filters.take(slice(5, None))], sources=NAMES, **QUICK)
    assert len(fit.start) == 2880
    assert fit.optics.aae.value[:2] == pytest.approx([0.9, 1.85], abs=0.1)
    assert fit.optics.mac.value[:2, -1] == pytest.approx([8, 9], rel=0.1)


def test_the_order_of_feeds_and_samples_changes_nothing(campaign):
    shuffled = [feed.take(slice(None, None, -1)) for feed in reversed(campaign.feeds)]
    one, other = (fit_multitime(feeds, 4, **QUICK) for feeds in (campaign.feeds, shuffled))
    assert np.array_equal(one.contributions, other.contributions)


def test_input_treatment():
    start = np.arange(5) * HOUR
    table = {"start": start, "end": start + HOUR, "pm10": [10.0] * 5}
    table |= {"Fe": [0.1, 5, np.nan, 7, 5], "Fe_err": [0.5] * 5, "Cr": [0, 0, 1, 1, 1]}
    table |= {"Mg": [1.8] * 5, "Mg_err": [1.0] * 5}
    feeds, limits = [SampleSet.from_table("xrf", table)], {"xrf.Fe": 0.6, "Cr": 0.5}
    chosen = MultitimeSettings(
        detection_limits=limits, max_below_limit=0.25, extra_error=0.1, missing="interpolate"
    )
    matrix = treat(feeds, chosen)
    assert matrix.variables == ("pm10", "Fe", "Mg")
    assert "Cr is left out: 40% is below detection" in matrix.notes[0]
    assert matrix.values[:3, 1].tolist() == [0.3, 5, 6]
    assert matrix.errors[:3, 1] == pytest.approx([0.5 + 0.03, 0.5 + 0.2 + 0.5, 18])
    assert matrix.errors[0, [0, 2]] == pytest.approx([40, 3 + 0.18])


@settings(max_examples=60)
@given(st.lists(st.tuples(st.integers(0, 500), st.integers(1, 90)), min_size=1, max_size=30))
def test_every_sample_is_a_mean_of_units_that_never_overlap(spans):
    start, length = np.array(spans).T * MINUTE
    for step in (None, HOUR):
        line = Timeline.of(start, start + length, step)
        sample, unit, share, _ = line.coupling
        assert (line.start[1:] >= line.end[:-1]).all()
        assert np.bincount(sample, share, len(start)) == pytest.approx(1)
        assert set(unit) == set(range(len(line.start)))


def test_bad_input_is_named(campaign):
    hourly, filters = campaign.feeds
    for feed, options, message in [
        (replace(filters, end=filters.end + HOUR), {}, "filters: the intervals 2021.* overlap"),
        (replace(filters, start=filters.end, end=filters.start), {}, "is reversed"),
        (replace(filters, errors=0 * filters.errors), {}, "filters: ec .* zero or negative"),
        (edited(filters, "oc", np.nan), {"variables": ["Fe", "oc"]}, "no valid value of oc"),
        (filters, {"sums": {"all": ["coal"]}}, "no source is named coal"),
        (filters, {"step": "1s"}, "time units, and the limit is"),
    ]:
        with pytest.raises(ValueError, match=message):
            fit_multitime([hourly, feed], 4, **QUICK, **options)


def test_what_cannot_be_fitted_is_noted(campaign):
    hourly, filters = campaign.feeds
    one_colour = hourly.select(["Cu", "K", "S", "Si", "babs_780"])
    fit = fit_multitime([one_colour, edited(filters, "oc", np.nan)], sources=NAMES, **QUICK)
    assert "oc has no valid value" in fit.notes[0]
    assert "too few wavelengths" in fit.notes[1]
    assert np.isnan(fit.optics.aae.value).all()
    assert fit.optics.mac.value[0] == pytest.approx(8, rel=0.1)
