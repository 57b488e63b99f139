"""InfluxDB after its accidents and the store's, against a real server where one can show them."""

import json
import shutil
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from supersite.app.operating.status import folder_status, gather_status, print_status
from supersite.connectors.data.edits import Flag, encode_edit
from supersite.connectors.data.endpoints import InfluxConfig
from supersite.connectors.data.times import DAY, HOUR, wall_clock
from supersite.connectors.influx.client import InfluxWriter
from supersite.connectors.store.notes import Health
from supersite.stream.service.outbox.influx_delivery import InfluxDelivery
from tests.servers import Database, InfluxDB, require_program, wait_for
from tests.stream.city import T0, City
from tests.stream.harness import sample
from tests.stream.workload import assert_influx_holds

ODD = "it's m/z 44, a=b"
OFFLINE = "[mqtt]\nenabled = false\n"


def deliver(site):
    """As a sender that has just started."""
    delivery = InfluxDelivery(site.settle().config, site.config.influx)
    while delivery.deliver_next():
        pass
    assert not [sink for sink in site.store.outbox.sinks() if sink.startswith("influx")]


def in_line(database, site):
    assert_influx_holds(database.query, site.store, ("aligned", "episodes"))


def flag(site, station, first, last):
    edit = Flag(f"{station}{first}", station, "pm", T0 + first * HOUR, T0 + last * HOUR, 699)
    site.processor.journal.append([encode_edit(edit)], site.now)
    site.settle()


def put(database, line):
    url = f"{database.server.url}/write?db={database.name}"
    urllib.request.urlopen(url, line.encode()).close()


def make_city(folder, section):
    city = City(folder, "abcd", OFFLINE + section, T0 + 400 * DAY)
    city.send("a", "acsm", sample(T0, T0 + HOUR, {ODD: 2, "org": 3}, errors={"org": 0.5}))
    return city.report(0, "######....######....").report(1000, "..")


@pytest.fixture
def city(tmp_path, influx):
    deliver(city := make_city(tmp_path, influx.section))
    return city


def test_a_wiped_database_is_noticed_and_refilled(city, influx, capsys):
    deliver(city)
    assert not city.health("")
    influx.query(f'DROP DATABASE "{influx.name}"')
    deliver(city)
    in_line(influx, city)
    assert "has been refilled" in city.health("")["influx contents"].message
    assert [(e.kind, e.active) for e in city.store.notes.events("")] == [("influx_loss", False)]
    city.store.notes.clear_service_health()
    print_status(gather_status(city.config))
    assert "restored from a backup; it has been refilled" in capsys.readouterr().out
    assert not folder_status(city.config, wall_clock() + DAY + HOUR, running=False)["recent_events"]


def test_an_older_copy_of_the_database_is_brought_up_to_date(city, influx):
    influx.query('CREATE DATABASE "copy"')
    influx.query('SELECT * INTO "copy"."autogen".:MEASUREMENT FROM /.*/ GROUP BY *')
    flag(city, "a", 0, 3)
    deliver(city)
    influx.query(f'DROP DATABASE "{influx.name}"')
    influx.query(f'CREATE DATABASE "{influx.name}"')
    influx.query('SELECT * INTO "autogen".:MEASUREMENT FROM "copy"."autogen"./.*/ GROUP BY *')
    assert (
        len(influx.query("SELECT value FROM episodes WHERE variable = 'hours' AND valid = true"))
        == 2
    )
    deliver(city)
    in_line(influx, city)


def test_an_idle_service_refills_it_and_resend_works_beside_it(city, influx, service, supersite):
    running = service(city.toml, connected=False)
    wait_for(lambda: running.store.notes.state("", "influx") == "ok")
    influx.query(f'DROP DATABASE "{influx.name}"')
    wait_for(lambda: running.store.notes.state("", "influx contents") == "ok")
    in_line(influx, city)
    assert "wiped" in running.log() and "wiped" in supersite("status", "--json").stdout
    influx.query("DROP MEASUREMENT aligned")
    supersite("resend")
    in_line(influx, city)


def test_changes_made_without_influx_in_the_config_follow(city, influx):
    toml = city.toml
    city.store.notes.put_health(failing := Health("a", "oom", "error", "", T0))
    put(influx, city.processor.ledger.points.of_health(failing, T0, False))
    city.restart(toml.replace(influx.section, ""))
    city.store.notes.drop_health("a", "oom")
    flag(city, "a", 0, 3)
    flag(city, "b", 1000, 1002)
    city.send("a", "acsm", sample(T0, T0 + HOUR, {"org": 4}))
    city.settle().restart(toml)
    deliver(city)
    in_line(influx, city)
    assert influx.query("SELECT error FROM aligned WHERE variable = 'org'")[0]["error"] == 0
    assert (
        len(influx.query("SELECT text FROM episodes WHERE variable = 'id' AND valid = true")) == 1
    )
    assert influx.query("SELECT last(level) FROM health WHERE instrument = 'oom'")[0]["last"] == 0


def test_a_rebuilt_store_takes_its_database_along(city, influx, tmp_path):
    rebuilt = City(tmp_path / "rebuilt", "abcd", OFFLINE, city.now)
    rebuilt.report(10, "######....").settle()
    shutil.copy(city.config.data_path / "influx.json", rebuilt.config.data_path)
    rebuilt.restart(rebuilt.toml + influx.section)
    deliver(rebuilt)
    in_line(influx, rebuilt)


def test_a_new_data_folder_retracts_nothing_by_itself(city, influx, tmp_path):
    new = City(tmp_path / "new", "abcd", OFFLINE, city.now).report(0, "######").settle()
    new.restart(new.toml + influx.section)
    deliver(new)
    assert not influx.query("SELECT valid FROM aligned WHERE valid = false")


def test_resend_retracts_ours_and_leaves_the_rest(city, influx, supersite):
    for tags, time in (
        ("station=a,instrument=gone,run=live", 0),
        ("station=a,instrument=pm,run=deleted", T0),
        ("station=b,instrument=pm,run=live", wall_clock() + DAY),
        ("station=theirs,instrument=pm,run=other", T0),
    ):
        put(influx, f"aligned,{tags},variable=pm25 value=1,valid=true {time}000")
    told = supersite("resend").stderr
    assert "retracted 3" in told and "theirs" in told
    in_line(influx, city)
    assert len(influx.query("SELECT value FROM aligned WHERE run != 'live' AND valid = true")) == 1


def test_a_damaged_run_is_named_and_holds_up_no_other(city, influx, supersite):
    (folder := city.config.data_path / "runs/broken").mkdir(parents=True)
    (folder / "store.db").write_bytes(b"not a database" * 100)
    city.restart()
    flag(city, "a", 0, 3)
    influx.query("DROP MEASUREMENT aligned")
    assert "run 'broken' cannot be read" in supersite("resend", fails=True).stderr
    in_line(influx, city)


def test_rejected_lines_cost_few_requests_and_come_in_as_they_are_now(
    tmp_path, influx, supersite, monkeypatch
):
    influx.query(f'CREATE DATABASE "{influx.name}"')
    put(influx, f"aligned,x=y value=1i {T0}000")
    city, requests, write = make_city(tmp_path, influx.section), [], InfluxWriter._write
    monkeypatch.setattr(InfluxWriter, "_write", lambda *a: requests.append(1) or write(*a))
    deliver(city)
    assert len(city.store.quarantine.read()) == 82 and len(requests) < 10
    assert len(influx.query("SELECT value FROM aligned WHERE run = 'live'")) == 8
    assert "rejected 82 points" in supersite("resend", fails=True).stderr
    assert len(city.store.quarantine.read()) == 82

    city.hour(T0, {"a": 77.0})
    deliver(city)
    influx.query("DROP MEASUREMENT aligned")
    city.hour(T0, {"a": 88.0})
    deliver(city.report(1000, "##"))
    in_line(influx, city)
    assert not city.store.quarantine.read()


def test_a_login_that_may_only_write_notices_a_wipe_too(tmp_path, supersite, monkeypatch):
    require_program("influxd")
    server = InfluxDB(tmp_path / "influxdb", "auth-enabled = true").start()
    database = Database(server)

    def as_admin(text):
        return server.query(text, database.name, u="admin", p="a")

    def create():
        as_admin(f'CREATE DATABASE "{database.name}"')
        as_admin(f'GRANT WRITE ON "{database.name}" TO me')

    try:
        server.query("CREATE USER admin WITH PASSWORD 'a' WITH ALL PRIVILEGES")
        as_admin("CREATE USER me WITH PASSWORD 'b'")
        create()
        monkeypatch.setenv("SUPERSITE_INFLUX_PASSWORD", "b")
        city = make_city(tmp_path, f'{database.section}username = "me"\n')
        for _ in range(2):
            deliver(city)
        assert not city.store.notes.events("")
        as_admin(f'DROP DATABASE "{database.name}"')
        create()
        for _ in range(2):
            deliver(city)
        assert_influx_holds(as_admin, city.store, ("aligned", "episodes"))
        assert len(city.store.notes.events("")) == 1
        assert "GRANT ALL" in supersite("resend", fails=True).stderr
    finally:
        server.stop(kill=True)


class Newer(BaseHTTPRequestHandler):
    """Answers as servers do that cannot be installed here."""

    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("x-influxdb-version", "3.2.1")
        self.end_headers()
        self.wfile.write(json.dumps({"message": self.server.message}).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def newer():
    with HTTPServer(("127.0.0.1", 0), Newer) as server:
        server.requests, server.status, server.message = 0, 200, ""
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "partial write: points beyond retention policy dropped=500"),
        (422, "partial write: dropped 500 points outside retention policy of duration 24h0m0s"),
    ],
)
def test_points_past_retention_cost_one_request(newer, tmp_path, status, message):
    newer.status, newer.message = status, message
    lines = b"\n".join(b"aligned value=1 %d" % time for time in range(500))
    InfluxWriter(InfluxConfig(newer.url), tmp_path, pytest.fail).write(lines)
    assert newer.requests == 1


def test_version_3_is_named(newer, tmp_path, supersite):
    deliver(city := make_city(tmp_path, f'[influx]\nurl = "{newer.url}"\n'))
    assert "InfluxDB 3 is not supported" in city.health("")["influx version"].message
    assert "InfluxDB 3 is not supported" in supersite("resend", fails=True).stderr
