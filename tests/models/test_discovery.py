import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import silhouette_samples

from supersite.connectors.formats import read_file
from supersite.models.discovery import apportion_discovered, discover
from supersite.models.discovery.clustering import cluster, quartiles
from supersite.models.discovery.naming import suggest_names
from supersite.models.rcmb import prepare_spectra
from supersite.models.settings.discovery import DiscoverySettings
from supersite.models.settings.rcmb import RcmbSettings
from supersite.models.sources import find_span
from tests.simulated_spectra import compare, simulate

THREE = ("LV-OOA", "SV-OOA", "HOA")
QUICK = RcmbSettings(resamples=6)


@pytest.fixture(scope="module")
def reference(shared):
    return pd.read_csv(shared / "acsm/reference-profiles.csv", index_col=0)


def spectra_of(record):
    arrays = (record.start, record.end, record.variables, record.values, record.errors)
    return prepare_spectra(*arrays, QUICK)


def count(record):
    spectra = spectra_of(record)
    core = spectra.select(spectra.fitted(QUICK))
    return len(find_span(core.values, core.errors, core.mz, 6).basis)


@pytest.mark.parametrize("family", ["lognormal", "floor", "gamma", "absent"])
def test_three_planted_sources_come_back_unaided(reference, family):
    record = simulate(reference, THREE, seed=21, family=family)
    spectra = spectra_of(record)
    found = discover(spectra, rcmb=QUICK)
    rows = apportion_discovered(spectra, found, QUICK).rows
    r, bias, _ = compare(rows.contributions, record.contributions)
    assert found.profiles.sources == THREE
    assert r > 0.98
    assert bias < 0.03
    assert np.mean(np.abs(rows.contributions - record.contributions) < 2 * rows.errors) > 0.85


def test_samples_piled_up_at_a_floor_do_not_trap_the_rotation(reference):
    record = simulate(reference, THREE, seed=104, family="clipped")
    spectra = spectra_of(record)
    rows = apportion_discovered(spectra, discover(spectra, rcmb=QUICK), QUICK).rows
    r, bias, _ = compare(rows.contributions, record.contributions)
    assert r > 0.96
    assert bias < 0.04


def test_the_published_workflow_fits_as_well_but_is_further_from_the_truth(reference):
    record = simulate(reference, THREE, days=120, seed=2)
    spectra, outcomes = spectra_of(record), {}
    for rotate in (True, False):
        found = discover(spectra, DiscoverySettings(factors=3, rotate=rotate), QUICK)
        assert np.mean([window.q_ratio for window in found.windows]) == pytest.approx(1, abs=0.15)
        rows = apportion_discovered(spectra, found, QUICK).rows
        outcomes[rotate] = compare(rows.contributions, record.contributions)
    assert outcomes[True][0] > outcomes[False][0]
    assert outcomes[True][1] < outcomes[False][1]


@pytest.mark.parametrize(
    "sources", [("OOA",), ("OOA", "HOA"), (*THREE, "BBOA"), (*THREE, "BBOA", "OOA")]
)
def test_the_count_is_the_planted_one(reference, sources):
    assert count(simulate(reference, sources, seed=4)) == len(sources)


@pytest.mark.parametrize("noise", [0.3, 2.5])
def test_a_drifting_profile_is_not_another_source(reference, noise):
    assert count(simulate(reference, THREE, seed=19, family="drift", noise=noise)) == 3


def test_a_record_without_noise_gains_no_sources_from_rounding(reference):
    record = simulate(reference, THREE, days=40)
    record.values[:] = (record.contributions @ record.profiles).round(5)
    assert discover(spectra_of(record), rcmb=QUICK).profiles.sources == THREE


def test_noise_alone_is_refused(reference):
    record = simulate(reference, THREE, days=10)
    record.values[:] -= record.contributions @ record.profiles
    with pytest.raises(ValueError, match="no positive signal"):
        discover(spectra_of(record), rcmb=QUICK)


def test_spikes_holes_and_misstated_errors_do_not_change_the_count(reference):
    record, rng = simulate(reference, THREE, days=120), np.random.default_rng(0)
    shape = record.values.shape
    record.values[:] += (rng.random(shape) < 0.003) * record.errors * rng.exponential(60, shape)
    record.values[rng.random(shape) < 0.05] = np.nan
    record.errors[:] *= 3 * rng.lognormal(0, 0.5, shape[1])
    assert count(record) == 3


@pytest.mark.parametrize("sources", [("OOA",), THREE])
def test_one_window_gives_feasible_bounds_on_any_number_of_cores(reference, sources):
    spectra = spectra_of(simulate(reference, sources, days=30))
    before = spectra.values.copy()
    one, two = (discover(spectra, rcmb=QUICK, workers=workers).profiles for workers in (1, 2))
    assert one.to_document() == two.to_document()
    assert np.array_equal(spectra.values, before)
    assert np.allclose(one.values.sum(axis=1), 1)
    assert (one.low <= one.values).all()
    assert (one.values <= one.high).all()
    assert (one.high.sum(axis=1) > 1.001).all()
    assert (one.low.sum(axis=1) < 0.999).all()


def test_more_factors_than_the_record_holds_still_close_the_mass(reference):
    spectra = spectra_of(simulate(reference, ("OOA", "HOA"), days=40))
    found = discover(spectra, DiscoverySettings(factors=4), QUICK)
    rows = apportion_discovered(spectra, found, QUICK).rows
    assert len(set(found.profiles.sources)) == 4
    assert rows.contributions.sum() == pytest.approx(rows.org.sum(), rel=0.02)


def test_an_outside_simulation_of_four_sources(shared):
    data = read_file(shared / "acsm/rusanen-spectra.csv").observations
    truth = pd.read_csv(shared / "acsm/rusanen-true-contributions.csv").iloc[:, 2:].to_numpy()
    spectra = spectra_of(data)
    rows = apportion_discovered(spectra, discover(spectra, rcmb=QUICK), QUICK).rows
    assert rows.contributions.shape[1] == 4
    assert compare(rows.contributions, truth.reshape(-1, 3, 4).mean(axis=1))[0] > 0.85


def test_a_short_record_is_refused_with_what_it_lacks(reference):
    with pytest.raises(ValueError, match=r"needs 32 organic spectra.* has 16"):
        discover(spectra_of(simulate(reference, THREE, days=2)), rcmb=QUICK)


def test_the_literature_spectra_get_their_own_names(reference):
    mz = np.array([int(name[4:]) for name in reference.index])
    fitted = np.array([QUICK.fits(mass) for mass in mz])
    assert suggest_names(mz[fitted], reference.to_numpy().T[:, fitted]) == list(reference.columns)


def test_silhouettes_equal_those_of_scikit_learn():
    spectra, scaling = np.random.default_rng(0).random((60, 8)), np.arange(1.0, 9) ** 1.36
    classes = cluster(spectra, scaling, 4)
    expected = silhouette_samples(spectra * scaling, classes.labels, metric="cosine")
    assert classes.silhouettes == pytest.approx(expected)


def test_a_negative_silhouette_has_no_say_in_the_quartiles():
    spectra = np.array([[1.0], [2], [3], [4], [5], [99], [99], [99]])
    assert quartiles(spectra, np.array([1, 1, 1, 1, 1, -1, -1, 0])).ravel().tolist() == [2, 3, 4]
