import io
import json
import os
import signal
import subprocess

import pandas as pd
import pytest

from supersite.connectors.data.times import DAY
from supersite.connectors.store.runs.view import open_run, run_names
from tests.conftest import COMMAND
from tests.servers import wait_for
from tests.stream.harness import assert_same_results
from tests.stream.workload import TOML, make_record, undisturbed_run


@pytest.fixture
def site(tmp_path):
    return undisturbed_run(tmp_path, make_record(6, DAY))


def table(done):
    return pd.read_csv(io.StringIO(done.stdout))


def test_interrupted_refit_resumes_and_equals_the_live_run(site, tmp_path, supersite):
    first = subprocess.Popen(
        [COMMAND, "refit", "--name", "again"], cwd=tmp_path, start_new_session=True
    )
    wait_for(lambda: run_names(site.config.data_path))
    store, _ = open_run(site.config.data_path, "again")
    wait_for(lambda: store.results.keys("aligned"))
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()
    assert table(supersite("runs", "list")).state.tolist() == ["live", "unfinished"]
    assert "not finished" in supersite("export", "carbon", "--run", "again", fails=True).stderr
    assert (
        "other settings"
        in supersite("refit", "--name", "again", "--tracer", "nh4", fails=True).stderr
    )

    assert "resuming" in supersite("refit", "--name", "again", "--workers", "3").stderr
    assert_same_results(store, site.store)
    record = json.loads(supersite("runs", "show", "again").stdout)
    assert record["config"]["stations"]["demo"]["rcmb"]["seed"] == 0
    assert record["code_version"] and "demo/acsm" in record["inputs"]["feeds"]
    assert list(record["inputs"]["files"].values()) == ["profiles.csv"]


def test_other_settings_beside_the_running_service(site, broker, influx, service, supersite):
    running = service(broker.section + influx.section + TOML)
    span = ("--from", "2021-01-29", "--to", "2021-01-31")
    supersite("refit", "--name", "nh4", "--station", "demo", "--tracer", "nh4", *span)
    live, other = (table(supersite("export", "carbon", "--run", name)) for name in ("live", "nh4"))
    assert len(other) == 48 and set(other.tracer) == {"nh4"} and set(live.tracer) == {"so4"}
    query = "SELECT value FROM carbon WHERE run = 'nh4' AND variable = 'soc' AND valid = true"
    wait_for(lambda: not running.store.outbox.sinks())
    assert [point["value"] for point in influx.query(query)] == pytest.approx(other.soc.tolist())
    differences = table(supersite("runs", "compare", "nh4", "live")).set_index(
        ["table", "variable"]
    )
    assert differences.rms_difference["carbon", "k2"] > 0.1
    assert differences.rms_difference["oa_sources", "HOA"] < 1e-9

    supersite("runs", "use", "nh4")
    current = table(supersite("export", "carbon"))
    assert current.tracer.tolist() == ["so4"] * 48 + ["nh4"] * 48 + ["so4"] * 48
    assert "is current for demo" in supersite("runs", "delete", "nh4", fails=True).stderr
    supersite("runs", "use", "live")
    supersite("runs", "delete", "nh4")
    wait_for(lambda: not influx.query(query))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--name", "../x"], "run name"),
        (["--name", "live"], "the live run"),
        (["--name", "x", "--set", "rcmb.windw=3d"], "unknown key `windw`"),
        (["--name", "x", "--station", "nowhere"], "no station 'nowhere'"),
        (["--name", "x", "--profiles", "supersite.toml"], "supersite.toml"),
        (["--name", "x", "--from", "2029-01-01"], "the data runs from"),
    ],
)
def test_mistakes_are_named_and_leave_no_run(site, supersite, options, cause):
    assert cause in supersite("refit", *options, fails=True).stderr
    assert not run_names(site.config.data_path)
