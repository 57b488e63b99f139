"""The broker set-up of `init`, on each build of Mosquitto."""

import getpass
import json
import os
import re
import shutil
import signal
import ssl
import subprocess
from itertools import product
from queue import SimpleQueue

import pytest

from supersite.app.setup.logins import new_certificate, password_line
from supersite.app.setup.site import set_up
from supersite.connectors.data.endpoints import MqttConfig
from supersite.connectors.data.limits import MESSAGE_BYTES
from supersite.connectors.data.names import KINDS
from supersite.connectors.data.times import HOUR
from supersite.connectors.mqtt.client import make_client
from tests.app.shipped_site import BUILDS, Site, leave, listen, send
from tests.app.test_init import contents
from tests.conftest import COMMAND, require
from tests.servers import wait_for
from tests.stream.harness import sample

SAMPLE = {"start": "2021-02-01T03:00:00Z", "end": "2021-02-01T04:00:00Z"}
one_build = pytest.mark.parametrize("site", ["system"], indirect=True)


@pytest.fixture(params=BUILDS)
def site(tmp_path, request):
    site = Site(tmp_path, require(BUILDS[request.param], f"{request.param} mosquitto")).start()
    yield site
    site.stop(kill=True)
    for client in site.clients:
        leave(client)


def test_the_broker_needs_the_right_password(site):
    assert site.connect("hkust").admitted and site.connect("processor").admitted
    assert not site.connect(None).admitted
    assert not site.connect("hkust", password="guess").admitted
    assert not site.connect("processor", password="guess").admitted


def test_no_station_takes_a_session_by_its_client_id_on_any_port(site, tmp_path):
    (tmp_path / "own.pem").write_text(new_certificate())
    trusting = {"ca_certs": site.certificate}
    readers = {
        ("processor", "supersite-1"): "supersite/#",
        ("hkust", "hkust"): "supersite-receipts/hkust/+",
    }
    for login, topic in readers.items():
        leave(listen(site.connect(*login, clean=False), topic))
    send(site.connect("hkust@pm"), "supersite/hkust/pm", b"kept")
    send(site.connect("processor"), "supersite-receipts/hkust/pm", b"kept")
    for _, client_id in readers:
        assert site.connect("rival", client_id).admitted
        for tls in ({}, trusting, trusting | {"certfile": str(tmp_path / "own.pem")}):
            assert not site.connect("rival", client_id, site.port, tls=tls).admitted
    for login in readers:
        assert site.connect(*login, clean=False).inbox.get(timeout=30).payload == b"kept"


def test_hosts_with_one_login_each_have_a_session_and_alone_use_the_relay(site):
    for host in ("supersite-1", "supersite-2"):
        leave(listen(site.connect("processor", host, clean=False), "#"))
    rival, third = listen(site.connect("rival"), "#"), site.connect("processor")
    send(rival, "supersite-relay/a")
    for topic in ("supersite/hkust/pm", "supersite/processor/pm", "supersite-relay/b"):
        send(third, topic)
    send(third, "supersite-receipts/rival/pm")
    assert rival.inbox.get(timeout=30).topic == "supersite-receipts/rival/pm"
    for host in ("supersite-1", "supersite-2"):
        inbox = site.connect("processor", host, clean=False).inbox
        assert inbox.get(timeout=30).topic == "supersite-relay/b"


@pytest.mark.parametrize("user", ["rival", "rival@pm"])
def test_a_station_publishes_and_reads_only_as_itself(site, user):
    processor, rival = listen(site.connect("processor"), "#"), listen(site.connect(user), "#")
    for topic in ("supersite/hkust/pm", "supersite-receipts/rival/pm", "supersite-alerts/x"):
        send(rival, topic)
    send(rival, "supersite/rival/pm")
    assert processor.inbox.get(timeout=30).topic == "supersite/rival/pm"
    send(site.connect("hkust"), "supersite/hkust/pm")
    send(processor, "supersite-receipts/hkust/pm")
    send(processor, "supersite-receipts/rival/pm")
    assert rival.inbox.get(timeout=30).topic == "supersite-receipts/rival/pm"


def test_a_reload_admits_a_new_user_who_may_follow_the_alerts(site, tmp_path):
    set_up(tmp_path, ["duty"], influx=False)
    rules = tmp_path / "mosquitto/stations.acl"
    rules.write_text(re.sub(r"(?m)^#(?=\S)", "", rules.read_text()))
    site.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "Reloading" in (tmp_path / "log").read_text())
    duty = listen(site.connect("duty"), "supersite-alerts/#")
    send(site.connect("processor"), "supersite-alerts/town/episode")
    assert duty.inbox.get(timeout=30).topic == "supersite-alerts/town/episode"


def test_the_queue_outlasts_a_borrowed_client_id_and_a_restart(site):
    leave(listen(site.connect("processor", "supersite-1", clean=False), "supersite/#"))
    station = site.connect("hkust")
    sent = [station.publish("supersite/hkust/pm", str(n), 1) for n in range(1200)]
    sent[-1].wait_for_publish(60)
    leave(site.connect("rival", "supersite-1"))
    site.stop()
    site.start()
    send(site.connect("hkust@pm"), "supersite/hkust/pm", b"1200")
    inbox = site.connect("processor", "supersite-1", clean=False).inbox
    assert [int(inbox.get(timeout=30).payload) for _ in range(1201)] == list(range(1201))


def test_the_largest_message_passes_and_a_larger_one_does_not(site):
    processor = listen(site.connect("processor"), "supersite/#")
    rival, dropped = site.connect("rival"), SimpleQueue()
    rival.on_disconnect = lambda *_: dropped.put(True)
    rival.publish("supersite/rival/pm", bytes(MESSAGE_BYTES + 2000))
    dropped.get(timeout=30)
    send(site.connect("hkust"), "supersite/hkust/pm", bytes(MESSAGE_BYTES))
    assert len(processor.inbox.get(timeout=30).payload) == MESSAGE_BYTES


def test_the_processors_certificate_vouches_for_the_broker_at_any_address(site, tmp_path):
    site.stop()
    with (tmp_path / "mosquitto/mosquitto.conf").open("a") as conf:
        conf.write(f"listener {site.port} 127.0.0.2\nrequire_certificate true\n")
        conf.writelines(f"{key}file {site.certificate}\n" for key in ("ca", "cert", "key"))
    site.start()
    wait_for(lambda: site.listening("127.0.0.2"))
    (tmp_path / "other.pem").write_text(new_certificate())

    def connect(ca_file, cert_file):
        config = MqttConfig(ca_file=ca_file, cert_file=cert_file)
        return make_client(config, tmp_path).connect("127.0.0.2", site.port)

    assert connect(site.certificate, site.certificate) == 0
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        connect(site.certificate, "other.pem")
    with pytest.raises(ssl.SSLCertVerificationError, match="signed"):
        connect("other.pem", "other.pem")


def with_settings_for_each_listener(site):
    """Turn the site into one that an earlier `init` wrote."""
    folder, own = site.folder, site.folder / "mosquitto"
    access = "allow_anonymous false\npassword_file mosquitto/{0}.passwords\n"
    access += "acl_file mosquitto/{0}.acl\n"
    (own / "mosquitto.conf").write_text(
        f"per_listener_settings true\nuser {getpass.getuser()}\n"
        "persistence true\npersistence_location mosquitto/data/\n# mine\n"
        f"listener {site.station_port} 127.0.0.1\n{access.format('stations')}"
        "use_username_as_clientid true\n"
        f"listener {site.port} 127.0.0.1\n{access.format('processor')}"
    )
    (own / "processor.acl").write_text(
        "user processor\ntopic read supersite/#\ntopic readwrite supersite-receipts/#\n"
        "topic write supersite-alerts/#\n"
    )
    password = site.env["SUPERSITE_MQTT_PASSWORD"]
    (own / "processor.passwords").write_text(password_line("processor", password))
    for path, added in {
        own / "stations.passwords": r"processor:.*\n",
        own / "stations.acl": r"user processor\n(topic.*\n)+",
        folder / "supersite.toml": r".*processor.pem.*\n",
    }.items():
        path.write_text(re.sub(added, "", path.read_text()))
    (own / "processor.pem").unlink()
    shutil.rmtree(folder / "stations/hkust")


def test_an_upgraded_site_keeps_its_logins_its_edits_and_the_processors_session(
    site, supersite, tmp_path
):
    site.stop()
    with_settings_for_each_listener(site)
    site.start()
    supersite("run", "--until-idle")
    assert "supersite init --upgrade" in supersite("init").stderr
    supersite("init", "--upgrade")
    upgraded = contents(tmp_path / "mosquitto")
    set_up(tmp_path, [], influx=False, upgrade=True)
    assert contents(tmp_path / "mosquitto") == upgraded
    assert "# mine" in (tmp_path / "mosquitto/mosquitto.conf").read_text()
    assert (tmp_path / "stations/hkust/supersite.toml").exists()
    site.stop()
    site.start()
    send(
        site.connect("hkust@pm"), "supersite/hkust/pm", json.dumps(SAMPLE | {"values": {"pm25": 7}})
    )
    assert not site.connect("rival", port=site.port).admitted
    relay = listen(site.connect("processor"), "supersite-relay/#")
    send(relay, "supersite-relay/a")
    assert relay.inbox.get(timeout=30).topic == "supersite-relay/a"
    supersite("run", "--until-idle")
    assert ",7," in supersite("export", "observations", "--station", "hkust").stdout


@pytest.mark.parametrize(
    ("name", "lines", "reason"),
    [
        ("mosquitto.conf", "listener 9001\nallow_anonymous true\n", "in listener 9001"),
        ("processor.acl", "pattern read #\n", "processor.acl has access settings"),
        ("processor.passwords", "hkust:x\n", "user hkust is in both"),
    ],
)
def test_an_upgrade_that_would_widen_access_changes_nothing(tmp_path, name, lines, reason):
    with_settings_for_each_listener(Site(tmp_path, None))
    with (tmp_path / "mosquitto" / name).open("a") as file:
        file.write(lines)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=reason):
        set_up(tmp_path, [], influx=False, upgrade=True)
    assert contents(tmp_path) == before


def write_sample(path, variable="pm25"):
    path.write_text(f"start,end,{variable}\n{SAMPLE['start']},{SAMPLE['end']},12\n")


@one_build
def test_run_forward_and_alerts_work_through_the_shipped_broker(site, service, supersite, tmp_path):
    running = service((tmp_path / "supersite.toml").read_text(), env=site.env)
    station = listen(site.connect("hkust"), "supersite-receipts/hkust/+")
    send(station, "supersite/hkust/acsm", json.dumps(SAMPLE | {"values": {"org": 5}}))
    assert station.inbox.get(timeout=60).topic == "supersite-receipts/hkust/acsm"
    write_sample(tmp_path / "pm.csv")
    shutil.copytree(tmp_path / "stations/rival", tmp_path / "pc")
    forward = ("forward", "pm.csv", "--once", "--instrument", "pm", "--station")
    del os.environ["SUPERSITE_MQTT_PASSWORD"]
    assert "1 messages delivered" in supersite(*forward, "hkust").stderr
    assert "delivered" in supersite(*forward, "rival", "-c", "pc/supersite.toml").stderr
    assert "init --station other" in supersite(*forward, "other", fails=True).stderr
    supersite("alert", "test")
    wait_for(lambda: running.aligned("hkust", "pm") == running.aligned("rival", "pm") == [12])
    assert running.aligned("hkust", "acsm", "org") == [5] and station.is_connected()
    assert "connection lost" not in running.log()


@one_build
def test_forward_warns_and_fails_while_it_delivers_nothing(site, tmp_path):
    write_sample(tmp_path / "pm.csv")
    config = (tmp_path / "stations/hkust/supersite.toml").read_text()
    cases = {
        "no receipt for supersite/rival/pm": (config, "rival"),
        "refuses the connection": (config.replace("hkust@", "nobody@"), "hkust"),
        "check mqtt.port": (config.replace(str(site.station_port), str(site.port)), "hkust"),
    }
    started = []
    for number, ((reason, (toml, station)), once) in enumerate(product(cases.items(), (1, 0))):
        pc = shutil.copytree(tmp_path / "stations/hkust", tmp_path / f"pc{number}")
        (pc / "supersite.toml").write_text(toml.replace("{kind}", KINDS[number]))
        command = [COMMAND, "forward", "../pm.csv", "--station", station, "--instrument", "pm"]
        process = subprocess.Popen(
            command + ["--once"] * once, cwd=pc, stderr=subprocess.PIPE, text=True
        )
        started.append((process, reason, once))
    try:
        for process, reason, once in started:
            assert reason in next(line for line in process.stderr if "not delivered" in line)
            assert process.wait(60) == 1 if once else process.poll() is None
    finally:
        for process, *_ in started:
            process.kill()
            process.communicate()


def test_a_queue_that_overflows_is_reported_for_a_feed_that_is_new(tmp_path, supersite):
    site = Site(tmp_path, require(BUILDS["system"], "mosquitto"))
    conf = tmp_path / "mosquitto/mosquitto.conf"
    conf.write_text(conf.read_text().replace("max_queued_messages 2000000", "sys_interval 1"))
    site.start()
    try:
        supersite("run", "--until-idle")
        assert "dropped" not in supersite("status").stdout
        station = site.connect("hkust")
        for hour in range(1050):
            message = sample(hour * HOUR, (hour + 1) * HOUR, {"pm25": 5})
            send(station, "supersite/hkust/pm", json.dumps(message))
        leave(station)
        supersite("run", "--until-idle")
    finally:
        site.stop(kill=True)
    assert "mqtt queue: warning: the broker has dropped messages" in supersite("status").stdout
    status = json.loads(supersite("status", "--json").stdout)
    assert [event["kind"] for event in status["recent_events"]] == ["messages_dropped"]
