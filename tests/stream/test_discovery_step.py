import io
import json

import numpy as np
import pandas as pd
import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.exports.tables import value_columns, write_table
from supersite.connectors.formats import read_file
from supersite.models.discovery import discover
from supersite.models.rcmb import ProfileSet
from supersite.stream.methods.rcmb.spectra import spectra_of
from tests.simulated_spectra import simulate
from tests.stream.harness import Site

CONFIG = "[stations.hill]\nrcmb.resamples = 4\n"
DAY = 8


@pytest.fixture(scope="module")
def record(shared):
    reference = pd.read_csv(shared / "acsm/reference-profiles.csv", index_col=0)
    return simulate(reference, ("LV-OOA", "SV-OOA", "HOA"), days=70, noise=0.5)


@pytest.fixture(scope="module")
def data(record):
    return Observations(record.start, record.end, record.variables, record.values, record.errors)


def load(site, data, first_day, last_day):
    site.load("hill", "acsm", data.take(slice(first_day * DAY, last_day * DAY)))
    return site.settle().store.notes.document("hill", "profiles/discovered")


def test_a_station_waits_for_a_window_then_pins_its_set(tmp_path, record, data, supersite):
    site = Site(tmp_path, CONFIG)
    assert load(site, data, 0, 20) is None
    health = site.health("hill")["discovery"]
    assert health.state == "waiting"
    assert "it has 20.0 d" in health.message
    assert "waiting for 30d" in supersite("profiles", "--station", "hill", fails=True).stderr

    pinned = load(site, data, 20, 30)
    station = site.config.station("hill")
    window = spectra_of(data.take(slice(30 * DAY)), station.rcmb)
    expected = discover(window, station.discovery, station.rcmb).profiles
    message = site.health("hill")["discovery"].message
    assert json.loads(pinned)["name"] in message and "No tracer took part" in message
    table = pd.read_csv(io.StringIO(supersite("profiles", "--station", "hill").stdout))
    printed = ProfileSet.from_frame(table)
    assert printed.sources == expected.sources == ("LV-OOA", "SV-OOA", "HOA")
    assert np.allclose(printed.high, expected.high, atol=1e-4)

    site.restart()
    assert load(site, data, 30, 45) == pinned
    sources = site.read("oa_sources", "hill").data
    assert len(sources) == 45 * DAY
    assert np.corrcoef(sources.value("HOA"), record.contributions[: 45 * DAY, 2])[0, 1] > 0.97

    table.rename(columns=lambda name: name.replace("HOA", "traffic")).to_csv(
        tmp_path / "own.csv", index=False
    )
    site.restart(CONFIG + 'rcmb.profiles = "own.csv"\n')
    assert "discovery" not in site.settle().health("hill")
    assert "traffic" in site.read("oa_sources", "hill").data.variables


def test_the_set_does_not_depend_on_the_order_of_arrival(tmp_path, data):
    backwards = Site(tmp_path / "backwards", CONFIG)
    interim = load(backwards, data, 10, 45)
    final = load(backwards, data, 0, 10)
    assert interim not in (None, final)
    assert final == load(Site(tmp_path / "forwards", CONFIG), data, 0, 45)


def test_a_window_that_is_mostly_empty_is_passed_over(tmp_path, data):
    site = Site(tmp_path, CONFIG)
    load(site, data, 0, 2)
    assert json.loads(load(site, data, 35, 70))["start"] == data.start[35 * DAY]


def test_a_feed_of_species_alone_says_what_is_missing(tmp_path, data):
    site = Site(tmp_path, CONFIG)
    load(site, Observations.of(data.start, data.end, {"org": data.values.sum(axis=1)}), 0, 2)
    assert "organic spectra" in site.health("hill")["discovery"].message


def test_marker_ions_give_no_sources_and_no_window_is_tried(tmp_path, data, monkeypatch):
    markers = data.select(f"org_{mz}" for mz in (43, 44, 55, 57, 60, 73))
    site = Site(tmp_path, CONFIG)
    with monkeypatch.context() as patch:
        patch.delattr("supersite.stream.methods.discovery.steps._windows")
        assert load(site, markers, 0, 35) is None
    health = site.health("hill")["discovery"]
    assert health.state == "waiting"
    assert "sends 6 of the fitted m/z, and discovery needs 12" in health.message
    assert json.loads(load(site, data, 35, 70))["start"] == data.start[20 * DAY]


def test_the_set_is_renewed_with_the_stations_tracers_in_any_order(tmp_path, data):
    nox = Observations.of(data.start, data.end, {"nox": 400 * data.value("org_57")})
    early, late = Site(tmp_path / "early", CONFIG), Site(tmp_path / "late", CONFIG)
    early.load("hill", "gases", nox)
    first, renewed = (json.loads(load(early, data, *days)) for days in ((0, 59), (59, 70)))
    assert (first["end"], first["next"]) == (data.start[30 * DAY], data.start[60 * DAY])
    assert renewed["end"] == first["next"]

    untraced = json.loads(load(late, data, 0, 70))
    late.load("hill", "gases", nox)
    assert json.loads(load(late, data, 0, 1)) == renewed
    assert untraced["values"] != renewed["values"]
    one, other = (site.read("oa_sources", "hill").data for site in (early, late))
    np.testing.assert_array_equal(one.errors, other.errors)


def test_late_tracers_and_an_added_source_give_the_rows_of_the_command(tmp_path, shared, supersite):
    reference = pd.read_csv(shared / "acsm/reference-profiles.csv", index_col=0)
    record = simulate(reference, ("OOA", "HOA", "BBOA"), days=12, noise=0.3)
    record.write(tmp_path / "acsm.csv")
    nox = Observations.of(record.start, record.end, {"nox": 30 * record.contributions[:, 1]})
    write_table(value_columns(nox), tmp_path / "gases.csv")
    reference[["OOA", "HOA"]].to_csv(tmp_path / "two.csv")
    site = Site(tmp_path, CONFIG + 'rcmb.profiles = "two.csv"\n')
    for feed in ("acsm", "gases"):
        site.load("hill", feed, read_file(tmp_path / f"{feed}.csv").observations)
        site.settle()
    supersite("fit", "rcmb", "acsm.csv", "--tracers", "gases.csv", "-o", "out")
    fitted, live = pd.read_csv(tmp_path / "out/contributions.csv"), site.read("oa_sources", "hill")
    assert live.final.all()
    assert np.nan_to_num(live.data.value("BBOA")) == pytest.approx(fitted.BBOA, rel=1e-4)
    sums = pd.read_csv(tmp_path / "out/sums.csv")
    error = site.read("oa_diagnostics", "hill").data.error("sum_OOA")
    assert error == pytest.approx(sums.OOA_err, rel=1e-4)
