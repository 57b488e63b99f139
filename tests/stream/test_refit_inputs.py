"""What a current re-fit shows once its input has changed."""

import shutil
import tarfile
from pathlib import Path

import msgspec
import numpy as np
import pytest

from supersite.connectors.data.edits import Flag, encode_edit
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, HOUR
from supersite.connectors.store.runs.view import RunView, current_runs
from supersite.stream.engine.dataflow import work_off
from supersite.stream.refit import execution
from supersite.stream.refit.plan import Request
from supersite.stream.refit.publishing import deliver, make_current
from tests.stored.make_sample import NOW
from tests.stream import workload
from tests.stream.city import T0, City
from tests.stream.harness import Site, sample
from tests.stream.test_refit import table

TOML = '[mqtt]\nenabled = false\n[stations.a.soc]\nwindow = "4d"\n'
HOURS = 12 * 24


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    monkeypatch.setattr(execution, "_compute", lambda ledger, *_: work_off(ledger))


def fill(site, stations="ab"):
    rng, start = np.random.default_rng(1), T0 + HOUR * np.arange(HOURS)
    ec, so4, nh4 = rng.uniform(1, 5, (3, HOURS))
    feeds = {
        "ocec": {"oc": 2 * ec + 0.4 * so4, "ec": ec},
        "marga": {"so4": so4, "nh4": nh4},
        "gases": {"o3": 10 * ec},
    }
    for station in stations:
        for name, values in feeds.items():
            site.load(station, name, Observations.of(start, start + HOUR, values))
    return site.settle()


def refit(site, name, *overrides, stations=("a",), cities=(), **rest):
    request = Request(name, stations, cities, overrides=overrides, **rest)
    execution.refit(site.config, request, 1, print)
    make_current(site.config, name)


def flag(site, instrument, hour, station="a", origin=T0):
    """Flags two hours. Returns what takes that back."""

    def journal(edit):
        site.processor.journal.append([encode_edit(edit)], site.now)
        site.settle()

    start = origin + hour * HOUR
    journal(edit := Flag(f"{instrument}{hour}", station, instrument, start, start + 2 * HOUR, 699))
    return lambda: journal(msgspec.structs.replace(edit, undone=site.now))


def shown(site, name="carbon", owner="a", run=None, part=""):
    with RunView(site.config.data_path, run) as view:
        return view.read(name, owner, part)


def provisional(rows):
    return ((rows.data.start[~rows.final] - T0) // HOUR).tolist()


@pytest.fixture
def site(tmp_path):
    return fill(Site(tmp_path, TOML))


def test_a_flag_reaches_exports_and_its_undo_makes_the_run_final_again(site, supersite):
    refit(site, "nh4", "soc.tracer=nh4")
    before = shown(site)
    assert before.final.all() and set(before.label("tracer")) == {"nh4"}
    undo = flag(site, "ocec", 100)
    means = table(supersite("export", "aligned", "--station", "a", "--instrument", "ocec"))
    assert np.flatnonzero(means.oc.isna()).tolist() == [100, 101]
    assert provisional(shown(site, "aligned", run="nh4", part="ocec")) == [100, 101]
    rows = shown(site)
    assert np.isnan(rows.between(T0 + 100 * HOUR, T0 + 102 * HOUR).data.value("soc")).all()
    assert {*range(102, 102 + 96)} <= {*provisional(rows)} < {*range(90, 210)}
    assert {100, 101} <= {*provisional(shown(site, run="nh4"))}
    assert table(supersite("runs", "list")).outdated.dropna().tolist() == [True]
    with pytest.raises(ValueError, match="made of older data"):
        refit(site, "nh4", "soc.tracer=nh4")

    undo()
    assert shown(site).final.all()
    np.testing.assert_array_equal(shown(site).data.values, before.data.values)
    refit(site, "nh4", "soc.tracer=nh4")


def test_only_changes_that_a_row_draws_on_count(site):
    refit(site, "part", span=(T0 + 6 * DAY, T0 + 11 * DAY))
    flag(site, "gases", 200)
    flag(site, "marga", 10)
    flag(site, "ocec", 200, station="b")
    assert shown(site, run="part").final.all()
    flag(site, "marga", 60)
    assert provisional(shown(site, run="part"))[0] == 144 and shown(site, run="part").final[-1]


def test_a_feed_that_comes_late_counts(site):
    refit(site, "early")
    site.send("a", "weather", sample(T0, T0 + HOUR, {"ws": 3}))
    assert provisional(shown(site.settle()))[0] == 0


def test_a_run_with_other_corrections_is_final_and_replaces_no_measurement(site):
    refit(site, "tight", "instruments.ocec.checks.ranges.ec=[0, 4]")
    own, live = (shown(site, "aligned", run=run, part="ocec") for run in ("tight", None))
    assert np.isnan(own.data.value("ec")).any() and not np.isnan(live.data.value("ec")).any()
    assert own.final.all() and shown(site).final.all()
    flag(site, "ocec", 100)
    assert not shown(site).final.all()


def test_choices_are_by_station_and_outlive_the_store(site, supersite, tmp_path):
    refit(site, "both", "soc.tracer=nh4", stations=("a", "b"))
    refit(site, "one", stations=("b",))
    assert current_runs(site.store) == {"a": "both", "b": "one"}
    assert (
        "no station or city 'a'"
        in supersite("runs", "use", "one", "--station", "a", fails=True).stderr
    )
    supersite("runs", "use", "live", "--station", "b")
    assert table(supersite("runs", "list")).current_for.fillna("").tolist() == ["b", "a", ""]

    rebuilt = fill(Site(tmp_path / "rebuilt", TOML), "ba")
    shutil.copytree(site.config.data_path / "runs", rebuilt.config.data_path / "runs")
    assert shown(rebuilt).final.all() and set(shown(rebuilt).label("tracer")) == {"nh4"}
    assert set(shown(rebuilt, owner="b").label("tracer")) == {"so4"}


def test_influx_follows_the_status(tmp_path, influx):
    site = fill(Site(tmp_path, TOML + influx.section), "a")
    refit(site, "again")

    def in_influx():
        deliver(site.config)
        query = (
            "SELECT value FROM carbon WHERE run = 'again' AND variable = 'soc' AND status = '{}'"
        )
        return [len(influx.query(query.format(status))) for status in ("final", "provisional")]

    final, _ = in_influx()
    undo = flag(site, "ocec", 100)
    stale = len(provisional(shown(site, run="again")))
    assert stale and in_influx() == [final - stale, stale]
    undo()
    assert in_influx() == [final, 0]


def test_a_citys_run_gives_way_to_changed_episodes_and_leaves_with_it(tmp_path):
    city = City(tmp_path, "abcd", now=T0 + 400 * DAY)
    city.report(0, "######...").report(200, "#######...").settle()
    refit(city, "again", stations=(), cities=("town",))
    flag(city, "pm", 0)
    rows = shown(city, "episodes", "town")
    assert (rows.data.value("hours").tolist(), rows.final.tolist()) == ([7], [True])
    city.restart("")
    assert not len(shown(city, "episodes", "town"))


def test_a_run_of_format_1_stays_current_and_is_judged(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "stored/format-1.tar.xz") as archive:
        archive.extractall(tmp_path)
    with RunView(tmp_path / "data") as view:
        view.live.put("current run", "kept")
    with RunView(tmp_path / "data") as view:
        before = view.read("carbon", "demo")
        assert view.name == "kept" and before.final.all()
    site = Site(tmp_path, (tmp_path / "supersite.toml").read_text(), NOW).settle()
    assert current_runs(site.store) == {"demo": "kept"} and site.store.get("current run") is None
    assert shown(site, owner="demo").final.all()
    undo = flag(site, "ocec", 12, "demo", workload.T0)
    assert 0 < shown(site, owner="demo", run="kept").final.sum() < len(before)
    undo()
    assert shown(site, owner="demo").final.all()
