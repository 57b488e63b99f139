from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from supersite.connectors.data.observations import Observations
from supersite.models.rcmb import (
    ProfileSet,
    WindowFit,
    apportion_spectra,
    fit_rcmb,
    plan_windows,
    resample_counts,
)
from supersite.models.settings import DAY, HOUR
from supersite.models.settings.rcmb import RcmbSettings
from tests.planted_spectra import MZ, PROFILES, Planted, planted, profile_frame, profile_set

QUICK = RcmbSettings(resamples=12)


def fit(record, profiles=None, **options):
    return fit_rcmb(record.spectra(), profiles or profile_set(0.1), QUICK, **options)


# Profiles without bounds are not taken on trust, so right ones get wider errors.
@pytest.mark.parametrize(("soft", "near"), [(False, 0.2), (True, 0.1)])
def test_recovers_sources_with_their_left_out_mass_and_honest_errors(soft, near):
    record = planted(50)
    result = fit(record, replace(profile_set(0.1), soft=soft))
    rows = result.rows
    np.testing.assert_allclose(rows.contributions.mean(axis=0), record.truth.mean(axis=0), atol=0.1)
    np.testing.assert_allclose(result.profiles, PROFILES, atol=0.01)
    np.testing.assert_allclose(rows.org, record.data.values.sum(axis=1))
    distance = np.abs(rows.contributions - record.truth) / rows.errors
    assert (distance < 2).mean() > 0.9 and (distance < near).mean() < 0.5
    assert rows.q_ratio.mean() == pytest.approx(1, abs=0.1) and not result.unexplained
    assert result.markers["f44"] == pytest.approx(PROFILES[:, MZ == 44][:, 0], abs=0.003)


def test_left_out_mass_is_found_where_the_profiles_lack_it():
    frame = profile_frame().query("variable not in ['org_18', 'org_29', 'org_105']")
    record = planted(20)
    means = fit(record, ProfileSet.from_frame(frame)).rows.contributions.mean(axis=0)
    np.testing.assert_allclose(means, record.truth.mean(axis=0), atol=0.06)


def test_fitted_profiles_stay_in_bounds_that_the_truth_breaks():
    given = ProfileSet.from_frame(profile_frame(0.15), a_value=0.05)
    model = fit(planted(10), given).windows[0].model
    mz = model.mz[model.fitted]
    bounds, f = given.normalised(mz).bounds(mz), model.profiles[:, model.fitted]
    f = f / f.sum(axis=1, keepdims=True)
    assert ((bounds.low - 1e-9 <= f) & (f <= bounds.high + 1e-9)).all()
    assert not {18, 29, 105} & set(mz)


def test_weighing_noisy_cells_down_does_not_bias_the_total():
    record = planted(29, noise=0.15)
    total = fit(record).rows.contributions.sum()
    assert total == pytest.approx(record.truth.sum(), rel=0.02)


def test_sources_are_scaled_to_reported_organics():
    record = planted(10)
    data, efficiency = record.data, np.linspace(1.5, 2.5, 80)
    total = data.values.sum(axis=1) * efficiency
    values = {name: data.value(name) for name in data.variables} | {"org": total}
    errors = {name: data.error(name) for name in data.variables}
    rows = fit(Planted(Observations.of(data.start, data.end, values, errors), record.truth)).rows
    np.testing.assert_allclose(rows.org_ratio, efficiency, 0.01)
    np.testing.assert_allclose(rows.contributions.sum(axis=1) + rows.residual, total)
    assert np.abs(rows.residual / total).max() < 0.05


def test_a_missing_cell_is_not_zero_and_a_mostly_missing_spectrum_has_no_row():
    record = planted(10)
    whole = record.data.values.sum(axis=1)
    record.data.values[3, MZ == 18] = np.nan
    record.data.values[5, 8:] = np.nan
    rows = fit(record).rows
    assert record.data.start[5] not in rows.start
    assert rows.org[3] == pytest.approx(whole[3], rel=0.02)


def test_a_long_sample_counts_once():
    spectra = planted(10, step=DAY).spectra()
    counts = resample_counts(spectra, 5, np.random.default_rng(0))
    np.testing.assert_allclose(counts.sum(axis=1), 10)
    assert len(spectra) == 80 and (np.ptp(counts.reshape(5, 10, 8), axis=2) == 0).all()


def test_the_answer_is_the_same_on_any_number_of_cores_and_after_storage():
    record = planted(45)
    one, three = fit(record, workers=1), fit(record, workers=3)
    np.testing.assert_array_equal(one.rows.errors, three.rows.errors)
    window = WindowFit.from_bytes(one.windows[-1].to_bytes())
    np.testing.assert_array_equal(window.rows.contributions, one.windows[-1].rows.contributions)
    later = planted(2, seed=9)
    alone = apportion_spectra(later.spectra(), window.model, QUICK)
    np.testing.assert_allclose(alone.contributions, later.truth, atol=0.25)


def test_a_missing_source_is_reported_with_its_marker():
    record = planted(29, stranger=(10, 12))
    (event,) = fit(record).unexplained
    assert event.mz == 60 and event.end == record.data.end[12 * 8 - 1]


@given(st.lists(st.tuples(st.integers(-900, 900), st.integers(1, 400)), min_size=1, max_size=4))
def test_windows_hold_every_bin_and_none_lies_within_another(stretches):
    starts = np.unique(np.concatenate([np.arange(a, a + n) for a, n in stretches])) * 3 * HOUR
    windows = plan_windows(starts, QUICK)
    held = [set(starts[(starts >= a) & (starts < b)]) for a, b in windows]
    assert set().union(*held) == set(starts)
    assert not any(a <= b for a in held for b in held if a is not b)
    assert all(window.start % (10 * DAY) == 0 for window in windows)
    assert len(windows) == 1 or np.ptp(starts) >= 30 * DAY


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.assign(HOA_low=1.1 * f.HOA), "bounds of HOA are infeasible"),
        (lambda f: f.assign(BBOA=-f.BBOA), "BBOA is negative"),
        (lambda f: f.assign(OOA=0.0), "OOA is zero at every fitted"),
        (lambda f: f.rename(columns={"OOA": "residual"}), "'residual' is taken"),
        (lambda f: f.assign(variable="org_44"), "m/z 44 twice"),
        (lambda f: f.assign(variable="so4"), "'so4' is not an m/z"),
        (lambda f: f.assign(COA_low=0.0), "no values for COA"),
        (lambda f: f[:4], "share 2 fitted m/z"),
    ],
)
def test_bad_profiles_are_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        fit(planted(2), ProfileSet.from_frame(change(profile_frame())))


def test_errors_are_estimated_if_unstated_and_refused_if_zero():
    record = planted(10)
    unstated = fit(replace(record, data=replace(record.data, errors=None)))
    assert unstated.errors_estimated
    np.testing.assert_allclose(unstated.rows.contributions.mean(0), record.truth.mean(0), atol=0.12)
    record.data.errors[4, MZ == 44] = 0
    with pytest.raises(ValueError, match="org_44 has an error that is zero"):
        fit(record)


@pytest.mark.parametrize("factor", [0.0, -1.0, 1e-9, 1.0])
@pytest.mark.parametrize("days", [0.125, 2])
def test_vanishing_input_gives_finite_rows_that_balance(factor, days):
    record = planted(days)
    record.data.values[:] *= factor
    rows = fit(record).rows
    assert np.isfinite(rows.errors).all() and (rows.contributions >= 0).all()
    np.testing.assert_allclose(rows.org, record.data.values.sum(axis=1))
    assert np.abs(rows.contributions.sum(axis=1) - np.maximum(rows.org, 0)).max() < 0.3
