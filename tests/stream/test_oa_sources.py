from dataclasses import replace
from unittest.mock import patch

import msgspec
import numpy as np
import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, HOUR
from supersite.models import rcmb
from supersite.models.settings.rcmb import RcmbSettings
from supersite.stream.methods.rcmb import spectra
from supersite.stream.methods.rcmb.spectra import spectra_of
from supersite.stream.methods.rcmb.state import DISCOVERED, newest_fit
from supersite.stream.qc import stored_samples
from tests.planted_spectra import PROFILES, SOURCES, START, planted, profile_frame, profile_set
from tests.stream.harness import Site, assert_same_results

SETTINGS = RcmbSettings(resamples=4)
CONFIG = """
[stations.s]
discovery.enabled = false
rcmb.resamples = 4
"""
WITH_FILE = CONFIG + 'rcmb.profiles = "profiles.csv"\n'


def new_site(folder, toml=WITH_FILE, **options):
    folder.mkdir(exist_ok=True)
    profile_frame(0.05).to_csv(folder / "profiles.csv", index=False)
    return Site(folder, toml, **options)


def assert_equals_one_fit(site, data, final_only=False):
    rows = site.read("oa_sources", "s")
    whole = rcmb.fit_rcmb(spectra_of(data, SETTINGS), profile_set(0.05), SETTINGS).rows
    if final_only:
        rows = rows.take(rows.final)
        whole = whole.take(np.isin(whole.start, rows.data.start))
    assert len(rows) and rows.final.all()
    np.testing.assert_array_equal(rows.data.start, whole.start)
    np.testing.assert_allclose(rows.data.select(SOURCES).values, whole.contributions, atol=1e-9)
    np.testing.assert_allclose(rows.data.select(SOURCES).errors, whole.errors, atol=1e-9)
    np.testing.assert_allclose(rows.data.value("residual"), whole.residual, atol=1e-9)


@pytest.fixture
def fitted(monkeypatch):
    """The first day of each window that gets fitted."""
    days, original = [], rcmb.try_window

    def counting(spectra, profiles, window, settings):
        days.append((window.start - START) // DAY)
        return original(spectra, profiles, window, settings)

    monkeypatch.setattr(rcmb, "try_window", counting)
    return days


@pytest.mark.parametrize("seed", range(3))
def test_any_arrival_order_gives_the_rows_of_one_fit(tmp_path, seed):
    rng = np.random.default_rng(seed)
    data = planted(170, seed=seed, start=START + 7 * DAY, step=6 * HOUR).data
    day = (data.start - data.start[0]) // DAY
    # A short record, a long gap, and a long record with a gap in it.
    data = data.take((day < 27) | (day >= 80) & ((day < 110) | (day >= 128)))
    pieces = np.array_split(np.arange(len(data)), 9)
    site = new_site(tmp_path)
    for turn, piece in enumerate([*rng.permutation(9), 3]):
        site.load("s", "acsm", data.take(pieces[piece]))
        site.settle()
        if turn == 4:
            site.restart()
    assert_equals_one_fit(site, data)


def test_rows_are_provisional_at_once_and_final_when_their_windows_close(tmp_path):
    record = planted(42, step=HOUR)
    data = record.data
    site = new_site(tmp_path, now=START + 2 * HOUR)
    site.load("s", "acsm", data.take(slice(2)))
    rows = site.settle().read("oa_sources", "s")
    assert len(rows) == 1 and not rows.final.any()
    np.testing.assert_allclose(rows.data.select(SOURCES).values[0], record.truth[:2].mean(0), 0.3)

    for first, last in ((2, 719), (719, 720), (720, 959), (959, 960), (960, 1007)):
        site.now = int(data.end[last - 1])
        site.load("s", "acsm", data.take(slice(first, last)))
        rows = site.settle().read("oa_sources", "s")
        assert rows.final.sum() == 80 * max(last // 240 - 2, 0)
        assert rows.data.end[-1] >= site.now
    assert_equals_one_fit(site, data, final_only=True)
    np.testing.assert_allclose(rows.data.values[-1, :3], record.truth[1005:1007].mean(0), 0.2)
    model = newest_fit(site.context("s").documents).model
    np.testing.assert_allclose(model.profiles, PROFILES, atol=0.01)

    site.now += 40 * DAY
    assert_equals_one_fit(site.settle(), data.take(slice(1007)))


def test_a_correction_refits_only_the_windows_that_hold_it(tmp_path, fitted):
    data = planted(120).data
    site = new_site(tmp_path)
    site.load("s", "acsm", data)
    site.settle()
    assert sorted(fitted) == list(range(0, 100, 10))
    fitted.clear()
    site.restart()
    data.values[55 * 8] *= 1.5
    site.load("s", "acsm", data.take(slice(55 * 8 - 3, 55 * 8 + 3)))
    site.settle()
    assert sorted(fitted) == [30, 40, 50]
    assert_equals_one_fit(site, data)


@pytest.mark.parametrize("bounds", ["", "rcmb.a_value = 0.3"])
def test_late_tracers_refit_windows_unless_profiles_have_bounds(tmp_path, fitted, bounds):
    data = planted(40).data
    nox = Observations.of(data.start, data.end, {"nox": 400 * data.value("org_57")})
    early, late = (new_site(tmp_path / name, WITH_FILE + bounds) for name in ("early", "late"))
    early.load("s", "gases", nox)
    for site in (early, late):
        site.load("s", "acsm", data)
        site.settle()
    fitted.clear()
    late.load("s", "gases", nox)
    assert_same_results(late.settle().store, early.store)
    assert bool(fitted) != bool(bounds)


def test_history_is_binned_once_for_all_steps_and_windows(tmp_path):
    site = new_site(tmp_path)
    site.load("s", "acsm", planted(60).data)
    with patch.object(spectra, "prepare_spectra", wraps=spectra.prepare_spectra) as binnings:
        site.settle()
    assert sum(len(call.args[0]) for call in binnings.call_args_list) < 1.2 * 60 * 8


def test_invalid_samples_retract_their_rows(tmp_path):
    data = planted(6).data
    site = new_site(tmp_path)
    site.load("s", "acsm", data)
    site.settle()
    flagged = data.with_flag(699, data.start >= START + 4 * DAY)
    site.load("s", "acsm", flagged)
    assert len(site.settle().read("oa_sources", "s")) == 32
    assert_equals_one_fit(site, flagged)


def test_other_profiles_or_settings_replace_every_row(tmp_path):
    site = new_site(tmp_path)
    site.load("s", "acsm", planted(5).data)
    site.settle().restart(WITH_FILE + 'rcmb.sources = ["OOA", "HOA"]\nrcmb.average = "6h"\n')
    rows = site.settle().read("oa_sources", "s")
    assert set(rows.data.variables) == {"OOA", "HOA", "residual"}
    assert len(rows) == 20 and rows.final.all()
    site.restart(CONFIG)
    assert not len(site.settle().read("oa_sources", "s"))
    assert "rcmb.profiles" in site.health("s")["oa_sources"].message


def test_discovered_profiles_serve_a_station_without_a_file(tmp_path):
    data = planted(5).data
    site = Site(tmp_path, CONFIG)
    site.load("s", "acsm", data)
    assert site.settle().health("s")["oa_sources"].state == "waiting"
    ctx, ledger = site.context("s"), site.processor.ledger
    ctx.put_document(DISCOVERED, msgspec.json.encode(profile_set(0.05).to_document()))
    with site.store.transaction():
        ledger.apply(ctx)
    assert_equals_one_fit(site.settle(), data)
    assert site.health("s")["oa_sources"].state == "ok"


def test_health_says_why_there_are_no_rows(tmp_path):
    data = planted(2).data
    site = Site(tmp_path, WITH_FILE)
    site.load("s", "acsm", replace(data.select(["org_44"]), variables=("org",)))
    assert "profiles.csv" in site.settle().health("s")["oa_sources"].message

    frame = profile_frame()
    frame.assign(HOA_high=0.9 * frame.HOA).to_csv(tmp_path / "profiles.csv", index=False)
    site.restart()
    assert "needs spectra" in site.settle().health("s")["oa_sources"].message
    site.load("s", "acsm", replace(data, errors=np.full(data.errors.shape, np.nan)))
    assert "bounds of HOA are infeasible" in site.settle().health("s")["oa_sources"].message
    assert not len(site.read("oa_sources", "s"))

    frame.to_csv(tmp_path / "profiles.csv", index=False)
    site.now += HOUR
    health = site.settle().health("s")
    assert health["oa_sources"].state == "ok" and "estimated" in health["oa_sources"].message
    assert not {"rcmb.profiles", "rcmb windows"} & health.keys()
    assert len(site.read("oa_sources", "s")) == 16


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_a_source_that_the_profiles_lack_raises_an_event(tmp_path, order):
    data = planted(105, stranger=(30, 55)).data
    site = new_site(tmp_path)
    for piece in order:
        site.load("s", "acsm", data.take(slice(280 * piece, 280 * piece + 280)))
        events = site.settle().store.notes.events("s", "unexplained_source")
        if (order[0], piece) == (0, 0):
            assert [event.active for event in events] == [True]
    whole = rcmb.fit_rcmb(spectra_of(data, SETTINGS), profile_set(0.05), SETTINGS)
    assert [(e.start, e.end) for e in events] == [(e.start, e.end) for e in whole.unexplained]
    (event,) = (e for e in events if e.start <= START + 30.25 * DAY and e.end >= START + 55 * DAY)
    assert not event.active and "m/z 60" in event.message


def test_a_new_spectrum_is_checked_and_binned_once(tmp_path):
    data = planted(4, step=HOUR).data.take(slice(-1))
    site = new_site(tmp_path, now=int(data.end[-2]))
    site.load("s", "acsm", data.take(slice(-1)))
    site.settle()
    site.now = int(data.end[-1])
    site.load("s", "acsm", data.take(slice(-1, None)))
    with (
        patch.object(stored_samples, "checked", wraps=stored_samples.checked) as checks,
        patch.object(spectra, "prepare_spectra", wraps=spectra.prepare_spectra) as binnings,
    ):
        site.settle()
    assert (checks.call_count, binnings.call_count) == (1, 1)
    assert site.read("oa_sources", "s").data.end[-1] >= site.now
