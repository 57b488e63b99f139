"""Drifting profiles, tracers, names and errors, against planted and outside sources."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from benchmarks.rcmb import rotated
from benchmarks.sources import lessons, training
from supersite.models.discovery import apportion_discovered, discover
from supersite.models.rcmb import ProfileSet, fit_rcmb, prepare_spectra
from supersite.models.settings import HOUR
from supersite.models.settings.discovery import DiscoverySettings
from supersite.models.settings.rcmb import RcmbSettings
from supersite.models.sources import correction, find_span, infer, library
from supersite.models.sources.kinds import grouped
from supersite.models.sources.naming import families_of
from supersite.models.sources.network import Verdict
from tests.planted_spectra import planted
from tests.simulated_spectra import compare, simulate

QUICK = RcmbSettings(resamples=4)
FOUR = ("LV-OOA", "SV-OOA", "HOA", "BBOA")


@pytest.fixture(scope="module")
def reference(shared):
    return pd.read_csv(shared / "acsm/reference-profiles.csv", index_col=0)


def wander(shape, keep, rng):
    shocks = rng.standard_normal((shape[0] + 200, *shape[1:]))
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], shocks, axis=0)[200:]


def drifting(reference, sources, days=21, seed=0, family="lognormal"):
    """Spectra whose every peak drifts by 10 % over three days, and their true sources."""
    record, rng = simulate(reference, sources, days=days, seed=seed, family=family), _rng(seed)
    g, f = record.contributions, record.profiles
    moved = f * np.exp(0.1 * wander((len(g), *f.shape), 0.96, rng))
    clean = np.einsum("na,naj->nj", g, moved / moved.sum(axis=2, keepdims=True))
    errors = np.hypot(0.001, 0.01 * clean)
    x = rng.normal(clean, errors)
    return prepare_spectra(record.start, record.end, record.variables, x, errors), g


def _rng(seed):
    return np.random.default_rng([seed, 1])


def traced(spectra, **series):
    table = spectra.start, spectra.end, list(series), np.column_stack(list(series.values()))
    return spectra.with_tracers(table)


def held(rows, sources, name, truth):
    value, error = rows.sums(sources)[name]
    return np.mean(np.abs(value - truth) < 2 * error)


@pytest.mark.parametrize("seed", range(4))
def test_drift_over_days_is_model_error_and_no_source(reference, seed):
    spectra, _ = drifting(reference, ("OOA", "HOA", "BBOA"), seed=seed)
    core = spectra.select(spectra.fitted(QUICK))
    span = find_span(core.values, core.errors, core.mz, 6)
    assert len(span.basis) == 3
    assert 0.04 < span.model_error < 0.1


def test_no_smoke_is_named_without_any_and_the_errors_of_sums_hold(reference):
    spectra, truth = drifting(reference, FOUR[:3])
    result = apportion_discovered(spectra, discover(spectra, rcmb=QUICK), QUICK)
    assert sorted(result.sources) == sorted(FOUR[:3])
    assert held(result.rows, result.sources, "OOA", truth[:, :2].sum(axis=1)) > 0.88
    members = [a for a, name in enumerate(result.sources) if "OOA" in name]
    assert result.mean_errors["sums"][0] < np.hypot(*result.mean_errors["sources"][members])
    assert not result.unexplained


def test_a_sound_tracer_narrows_the_errors_and_a_misleading_one_has_no_say(reference):
    spectra, truth = drifting(reference, ("OOA", "HOA"), family="narrow")
    ratio = np.exp(0.3 * wander((len(truth),), 0.5, _rng(9)))

    def fit(spectra):
        found = discover(spectra, rcmb=QUICK)
        result, a = apportion_discovered(spectra, found, QUICK), found.profiles.sources.index("HOA")
        trust = [tracer.trust for tracer in found.posterior.tracers]
        return result.rows.contributions[:, a].mean(), result.mean_errors["sources"][a], trust

    alone, sound = fit(spectra), fit(traced(spectra, bc_ff=truth[:, 1] * ratio))
    misled = fit(traced(spectra, bc_ff=truth[:, 0] * ratio))
    assert sound[2][0] > 0.9 and misled[2][0] < 0.1
    assert sound[1] < alone[1]
    assert abs(sound[0] - truth[:, 1].mean()) < 2 * sound[1]
    assert misled[0] == pytest.approx(alone[0], abs=0.5 * alone[1])


@pytest.mark.parametrize("offset", [0, HOUR])
def test_a_tracer_from_daily_filters_has_a_say(reference, offset):
    spectra, truth = drifting(reference, ("OOA", "HOA", "BBOA"))
    hourly = np.repeat(truth[:, 2], 3)[offset // HOUR :][: 20 * 24]
    days = spectra.start[0] + offset + 24 * HOUR * np.arange(21)
    filters = days[:-1], days[1:], ["Levoglucosan (ng/m3)"], hourly.reshape(20, -1).mean(1)[:, None]
    found = discover(spectra.with_tracers(filters), rcmb=QUICK)
    (tracer,) = found.posterior.tracers
    assert tracer.trust > 0.9 and "levoglucosan" in found.evidence
    assert tracer.shares[found.profiles.sources.index("BBOA")] == pytest.approx(1, abs=0.2)


def test_smoke_needs_its_marker_and_mass_goes_by_the_chances_of_the_names(reference):
    spectra, _ = drifting(reference, ("OOA", "HOA", "BBOA"))
    core = spectra.select(spectra.fitted(QUICK))
    span, found = find_span(core.values, core.errors, core.mz, 6), discover(spectra, rcmb=QUICK)
    posterior, names = found.posterior, found.profiles.sources
    assert "BBOA" in families_of(posterior)
    assert "BBOA" not in families_of(replace(posterior, f60=np.full(3, 0.002)))

    sure = 20 * grouped(names)
    unsure = sure + 19.5 * np.outer(np.equal(names, "HOA"), grouped(["OOA"]))
    shares = [
        correction.following(posterior, span, Verdict(logits, np.zeros(3), None)).shares
        for logits in (sure, unsure)
    ]
    assert shares[0] == pytest.approx(posterior.shares, abs=1e-3)
    gained = dict(zip(names, shares[1] - shares[0], strict=True))
    assert gained["OOA"] == pytest.approx(-gained["HOA"], abs=0.005) and gained["OOA"] > 0.01


def test_literature_profiles_are_overruled_and_written_bounds_are_not(shared, reference):
    table = pd.read_csv(shared / "acsm/rusanen-spectra.csv")
    truth = pd.read_csv(shared / "acsm/rusanen-true-contributions.csv").HOA.to_numpy()
    names = [name for name in table.columns[2:] if not name.endswith("_err")]
    start, errors = np.arange(len(table)) * HOUR, table[[f"{name}_err" for name in names]]
    spectra = prepare_spectra(
        start, start + HOUR, names, table[names].to_numpy(), errors.to_numpy()
    )
    frame = reference[list(FOUR)].reset_index()
    soft = fit_rcmb(spectra, ProfileSet.from_frame(frame), QUICK)
    assert soft.windows[0].overruled and soft.rows.q_ratio.mean() < 2
    assert held(soft.rows, soft.sources, "HOA+COA", truth.reshape(-1, 3).mean(axis=1)) > 0.88
    hard = fit_rcmb(spectra, ProfileSet.from_frame(frame.assign(HOA_low=0.9 * frame.HOA)), QUICK)
    assert hard.windows[0].breaks_bounds and hard.rows.q_ratio.mean() > 20


def test_a_missing_source_is_added_and_an_absent_one_is_zero(reference):
    spectra, truth = drifting(reference, ("OOA", "HOA", "BBOA"))
    given = ProfileSet.from_frame(reference.reset_index(), ["OOA", "HOA"])
    result = fit_rcmb(spectra, given, QUICK)
    assert result.sources == ("OOA", "HOA", "BBOA")
    assert held(result.rows, result.sources, "BBOA", truth[:, 2]) > 0.88

    given = ProfileSet.from_frame(reference.reset_index(), ["OOA", "HOA", "BBOA"])
    rows = fit_rcmb(drifting(reference, ("OOA", "HOA"))[0], given, QUICK).rows
    assert not rows.contributions[:, 2].any() and (rows.errors[:, 2] > 0).all()


def test_the_doubt_in_a_profiles_table_follows_its_edits(reference):
    found = discover(drifting(reference, ("OOA", "HOA", "BBOA"))[0], rcmb=QUICK).profiles
    table, hoa = pd.DataFrame(found.columns()), found.sources.index("HOA")
    assert ProfileSet.from_frame(table[::-1]).doubt == pytest.approx(found.doubt, rel=1e-4)

    renamed = table.rename(columns=lambda title: title.replace("HOA", "road traffic"))
    names = [name.replace("HOA", "road traffic") for name in found.sources[::-1]]
    doubt = ProfileSet.from_frame(renamed, names).doubt
    assert doubt[2 - hoa, ::-1, ::-1] == pytest.approx(found.doubt[hoa], rel=1e-4)
    assert doubt[3, ::-1, ::-1] == pytest.approx(found.doubt[3], rel=1e-4)

    fewer = ProfileSet.from_frame(table, ["HOA", "OOA"]).doubt
    assert fewer[0, 0, 0] > found.doubt[hoa, hoa, hoa]
    with pytest.raises(ValueError, match="doubt is damaged"):
        ProfileSet.from_frame(table.drop(index=1))


def test_spectra_like_none_published_get_no_name():
    record = planted(20)
    names = tuple(f"org_{mz}" for mz in [*range(70, 97), 43, 44])
    spectra = replace(record, data=replace(record.data, variables=names)).spectra()
    found = discover(spectra, rcmb=QUICK).profiles.sources
    assert [name for name in found if name != "OOA"] == ["source_1", "source_3"]


@pytest.mark.parametrize("factors", [1, 6])
@pytest.mark.parametrize("fault", ["steady", "holes", "zeros", "few", "heavy", "tiny"])
def test_odd_records_give_finite_rows(reference, fault, factors):
    spectra, truth = drifting(reference, ("OOA", "HOA"), days=7)
    spectra, settings = traced(spectra, nox=truth[:, 1], co=np.ones(len(truth))), QUICK
    if fault == "steady":
        spectra.values[:] = spectra.values[0]
    elif fault == "holes":
        spectra.values[_rng(0).random(spectra.values.shape) < 0.2] = np.nan
        spectra.values[:20, 10:25] = np.nan
    elif fault == "zeros":
        spectra.values[:, ::3], spectra.values[10:16] = 0, 0
    elif fault == "few":
        spectra = spectra.select(spectra.mz > 83)
    elif fault == "heavy":
        spectra, settings = replace(spectra, mz=spectra.mz + 200), RcmbSettings(mz_max=300)
    else:
        spectra = replace(spectra, values=spectra.values * 1e-9, errors=spectra.errors * 1e-9)
    found = discover(spectra, DiscoverySettings(factors), settings)
    for profiles in (found.profiles, replace(found.profiles, soft=True, doubt=None)):
        rows = fit_rcmb(spectra, profiles, settings).rows
        assert np.isfinite(rows.errors).all() and np.isfinite(rows.sum_errors).all()
        # What is like no given source is left in the residual.
        assert (0.5 if profiles.soft else 0.9) < rows.contributions.sum() / rows.org.sum() < 1.1


def test_the_shipped_statistics_are_those_of_the_published_profiles(shared):
    table = pd.read_csv(shared / "acsm/published-profiles.csv")
    shipped = library.published()
    profiles = table[[f"org_{mz}" for mz in shipped.mz]].to_numpy()
    derived = library.Library.derive(table.kind, shipped.mz, profiles).over(shipped.mz)
    assert shipped.over(shipped.mz).covariance == pytest.approx(derived.covariance, abs=0.01)
    assert shipped.over(shipped.mz).typical == pytest.approx(derived.typical, abs=0.001)
    assert "credit" in json.loads(library.STATISTICS.read_bytes())


def test_the_correction_keeps_the_mass_and_does_not_depend_on_the_order_of_sources(reference):
    spectra = drifting(reference, FOUR)[0]
    core = spectra.select(spectra.fitted(QUICK))
    span = find_span(core.values, core.errors, core.mz, 6)
    posterior = infer(span, core.mz, core.start, spectra.summed, {}, _rng(0), chains=2, sweeps=100)
    after, turned = (
        correction.corrected(one, span, core.mz, core.start)
        for one in (posterior, posterior.ordered(np.roll(np.arange(len(span.basis)), 1)))
    )
    assert after.contributions.sum(axis=1) == pytest.approx(posterior.contributions.sum(axis=1))
    assert after.families.sum(axis=1) == pytest.approx(1)
    for name in ("contributions", "families", "widening"):
        assert getattr(turned, name) == pytest.approx(getattr(after, name), rel=1e-6, abs=1e-9)


def test_training_makes_weights_like_the_shipped_ones_that_fit_their_records(shared, monkeypatch):
    cases = [case for number in (10_001, 10_004, 10_005, 20_000) for case in lessons.cases(number)]
    monkeypatch.setattr(training, "EPOCHS", 100)
    weights = training.fit_network(cases, _rng(0))
    shipped = {name: w.shape for name, w in correction.learnt().items() if name != "wider"}
    assert {name: w.shape for name, w in weights.items()} == shipped
    before = [np.abs(case.off(case.posterior).mean(axis=0)).max() for case in cases]
    after = [np.abs(c.off(training.judged(c, weights)[0]).mean(axis=0)).max() for c in cases]
    assert np.mean(after) < 0.7 * np.mean(before)


@pytest.mark.parametrize(("name", "most"), [("paris", 0.05), ("rusanen", 0.07)])
def test_others_records_get_their_smoke_and_traffic(name, most, shared):
    table = pd.read_csv(shared / f"acsm/{name}-spectra.csv")
    truth = pd.read_csv(shared / f"acsm/{name}-true-contributions.csv").iloc[:, 2:].mean()
    names = [name for name in table.columns[2:] if not name.endswith("_err")]
    start, errors = np.arange(len(table)) * HOUR, table[[f"{name}_err" for name in names]]
    spectra = prepare_spectra(start, start + HOUR, names, table[names].values, errors.values)
    found = discover(spectra, rcmb=QUICK)
    shares = dict(zip(found.profiles.sources, found.posterior.shares, strict=True))
    assert [shares["HOA"], shares["BBOA"]] == pytest.approx(
        truth.values[:2] / truth.sum(), abs=most
    )


def test_a_faint_source_of_a_long_steady_record_keeps_its_mass_and_family(reference):
    record = simulate(reference, (*FOUR, "OOA"), seed=101)
    spectra = prepare_spectra(
        record.start, record.end, record.variables, record.values, record.errors
    )
    found = discover(spectra, rcmb=QUICK)
    assert sum("OOA" in name for name in found.profiles.sources) == 3
    assert compare(found.posterior.contributions, record.contributions)[1] < 0.09


def test_noise_is_no_reason_to_overrule_the_right_profiles(reference):
    record = simulate(reference, FOUR[:3], days=60, noise=5)
    spectra = prepare_spectra(
        record.start, record.end, record.variables, record.values, record.errors
    )
    result = fit_rcmb(spectra, ProfileSet.from_frame(reference.reset_index(), FOUR[:3]), QUICK)
    assert not any(fit.overruled for fit in result.windows)
    means = record.contributions.mean(axis=0)
    assert result.rows.contributions.mean(axis=0) == pytest.approx(means, abs=0.06 * means.sum())


@pytest.mark.parametrize("seed", [1, 3])
def test_right_profiles_are_kept_where_noise_hides_a_source(reference, seed):
    record = simulate(reference, FOUR[:3], days=60, seed=seed, noise=5)
    spectra = prepare_spectra(
        record.start, record.end, record.variables, record.values, record.errors
    )
    result = fit_rcmb(spectra, ProfileSet.from_frame(reference.reset_index(), FOUR[:3]), QUICK)
    means = record.contributions.mean(axis=0)
    assert result.rows.contributions.mean(axis=0) == pytest.approx(means, abs=0.06 * means.sum())


@pytest.mark.parametrize("seed", range(3))
def test_an_earlier_pmfs_profiles_fit_well_and_are_still_doubted(reference, seed):
    record = simulate(reference, FOUR[:3], days=25, seed=seed)
    spectra = prepare_spectra(
        record.start, record.end, record.variables, record.values, record.errors
    )
    given = rotated(spectra, FOUR[:3], record.contributions, seed)

    def held(profiles):
        rows = fit_rcmb(spectra, profiles, QUICK).rows
        return (abs(rows.contributions - record.contributions) < 2 * rows.errors).mean()

    assert held(replace(given, soft=False)) < 0.6 < 0.88 < held(given)
