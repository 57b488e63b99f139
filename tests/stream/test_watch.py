"""A service that is failing says so: on `/healthz`, in `status` and to the alert targets."""

import json
import os
import resource
import shutil
import signal
import sys
import time
from collections import namedtuple
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import paho.mqtt.client as mqtt
import pytest

from supersite.app.operating.status import gather_status
from supersite.connectors.data.times import HOUR, MINUTE, wall_clock
from supersite.stream.service import processes
from supersite.stream.service.watch import watchdog as watch
from supersite.stream.service.watch.vitals import read_vitals, service_problems
from tests.app.web.serving import get
from tests.servers import free_port, wait_for
from tests.stream.harness import Site, sample

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")

Usage = namedtuple("Usage", "total used free")
HOUR_NOW = wall_clock() // HOUR * HOUR


def hour(index):
    start = HOUR_NOW + (index - 20) * HOUR
    return "supersite/s/pm", sample(start, start + HOUR, {"pm25": 5 + index})


@pytest.fixture
def webhook():
    """Its URL for the environment, and the alerts that it got."""
    alerts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            alerts.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield {"SUPERSITE_ALERT_URLS": f"http://127.0.0.1:{server.server_port}/"}, alerts
        server.shutdown()


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path, "[mqtt]\nenabled = false", now=wall_clock())
    site.send("s", "pm", [hour(index)[1] for index in range(20)])
    return site.settle()


def test_a_crash_loop_shows_everywhere_and_so_does_a_new_config(
    tmp_path, broker, service, supersite, webhook
):
    (env, alerts), port = webhook, free_port()
    (tmp_path / "data/recovery").mkdir(parents=True)
    (tmp_path / "data/recovery/part-0.sqlite3").write_bytes(bytes(4096))
    (tmp_path / "priors.csv").write_text("a")
    toml = f'{broker.section}[web]\nport = {port}\n[stations.t.oom]\ntrain = "priors.csv"\n'
    running, url = service(toml, env=env), f"http://127.0.0.1:{port}"
    broker.publish([hour(0)])
    wait_for(lambda: running.aligned("s", "pm") and "live page at" in running.log())
    assert get(f"{url}/healthz") == (200, '{"status":"ok","problems":[]}')
    assert not (tmp_path / "data/recovery").exists()

    (tmp_path / "supersite.toml").write_text(f"# a remark\n{toml}")
    assert json.loads(supersite("status", "--json").stdout)["config_changed"] == []
    (tmp_path / "supersite.toml").write_text(f"{toml}[alerts]\nsettle = '1min'")
    (tmp_path / "priors.csv").write_text("b")

    for pid in (running.process.pid, *running.parts()):
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (40_000, resource.RLIM_INFINITY))
    broker.publish([hour(index) for index in range(1, 20)])
    wait_for(lambda: alerts and get(f"{url}/healthz")[0] == 503)
    assert (alerts[0]["kind"], alerts[0]["state"]) == ("processes", "open")
    assert "keeps failing (disk I/O error)" in get(f"{url}/healthz")[1]
    assert "supersite_ok 0.0" in get(f"{url}/metrics")[1]
    text = supersite("status").stdout
    assert text.startswith("service running, failing") and "keeps failing" in text
    assert "config has changed since the service started ([alerts], priors.csv)" in text


def test_a_lost_session_with_its_gap_and_a_second_client(broker, service, webhook):
    env, alerts = webhook
    running = service(broker.section, env=env)
    notes = running.store.notes
    broker.publish([hour(index) for index in range(5)])
    wait_for(lambda: len(running.aligned("s", "pm")) == 5)
    broker.stop()
    broker.start()
    wait_for(lambda: "mqtt works again" in running.log())
    assert not notes.events("")

    broker.stop()
    (broker.folder / "mosquitto.db").unlink()
    broker.start()
    wait_for(lambda: running.log().count("mqtt works again") == 2)
    assert [event.kind for event in notes.events("")] == ["session_lost"]
    assert "lost the session" in running.log()
    assert gather_status(running.config)["status"] == "degraded"
    broker.publish([hour(19)])
    wait_for(lambda: {"mqtt_session", "gap"} <= {alert["kind"] for alert in alerts})
    broker.publish([hour(index) for index in range(5, 19)])
    wait_for(lambda: ("gap", "clear") in {(alert["kind"], alert["state"]) for alert in alerts})

    twin = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, running.store.get("client id"), False)
    twin.reconnect_delay_set(1, 1)
    twin.connect("127.0.0.1", broker.port)
    twin.loop_start()
    try:
        wait_for(lambda: notes.events("", "session_taken"))
    finally:
        twin.disconnect()
        twin.loop_stop()
    assert any("runs elsewhere" in text for text in gather_status(running.config)["problems"])


def test_a_dataflow_or_process_that_hangs(site, monkeypatch):
    part, signals = watch.Part("ingest", time.sleep, 600), processes.Signals()
    keeper = watch.Watch(site.config, [part], signals, {})

    def found():
        keeper.look()
        return [problem[:2] for problem in service_problems(site.config.data_path, wall_clock())]

    for seconds, problems in ((1, []), (90, [("flow", "degraded")]), (400, [("flow", "stalled")])):
        signals.turned = time.monotonic() - seconds
        assert found() == problems
    signals.turned = 0
    (late,) = service_problems(site.config.data_path, wall_clock() + 2 * MINUTE)[1:]
    assert "hangs, or cannot write" in late.message

    monkeypatch.setattr(watch, "SLOW_SECONDS", 2.0)
    part.start()
    try:
        os.kill(part.process.pid, signal.SIGSTOP)
        wait_for(lambda: found() == [("ingest", "degraded")])
        os.kill(part.process.pid, signal.SIGCONT)
        wait_for(lambda: not found())
    finally:
        part.process.kill()
        part.process.join()


def test_a_disk_that_fills_pages_and_clears_after_a_restart(site, webhook, monkeypatch):
    env, alerts = webhook
    monkeypatch.setenv(*env.popitem())
    keeper = watch.Watch(site.config, [], processes.Signals(), {})

    def look(free):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: Usage(2**40, 0, free))
        keeper.look()
        return [(p.severity, p.message) for p in service_problems(site.store.path, wall_clock())]

    assert look(2**31) == []
    assert "nearly full (512.0 MiB free)" in look(2**29)[0][1]
    assert look(4096)[0][0] == look(0)[0][0] == "failing"
    keeper = watch.Watch(site.config, [], processes.Signals(), {})
    wait_for(lambda: len(alerts) == 2)
    look(2**31)
    monkeypatch.setattr(watch, "wall_clock", lambda: wall_clock() + 3 * MINUTE)
    look(2**31)
    wait_for(lambda: len(alerts) == 4)
    assert [alert["state"] for alert in alerts] == ["open", "open", "clear", "clear"]
    assert [alert["id"] for alert in alerts[:2]] == [alert["id"] for alert in alerts[2:]]
    assert not read_vitals(site.store.path).alerts


@pytest.mark.parametrize("name", ["store.db", "journal.db"])
@pytest.mark.parametrize("fault", ["missing", "header", "pages"])
def test_status_names_a_lost_or_damaged_database(site, supersite, name, fault):
    site.processor.close()
    path = site.config.data_path / name
    content = path.read_bytes()
    if fault == "missing":
        path.unlink()
    else:
        kept = 0 if fault == "header" else len(content) - 4096
        path.write_bytes(content[:kept].ljust(len(content), b"\xff"))
    status = json.loads(supersite("status", "--json", fails=True).stdout)
    assert status["status"] == "unavailable" and name in status["problems"][0]
    assert path.exists() == (fault != "missing")
    if fault == "header":
        assert name in supersite("status", fails=True).stdout


def test_a_database_that_is_replaced_under_the_service(site):
    keeper, path = (
        watch.Watch(site.config, [], processes.Signals(), {}),
        site.store.path / "journal.db",
    )
    path.rename(path.with_suffix(".old"))
    shutil.copy(path.with_suffix(".old"), path)
    keeper.look()
    (problem,) = service_problems(site.store.path, wall_clock())
    assert "journal.db was removed or replaced" in problem.message
