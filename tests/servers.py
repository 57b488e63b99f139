"""A real Mosquitto and a real InfluxDB on loopback."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import time
import urllib.parse
import urllib.request
import uuid

import paho.mqtt.client as mqtt
import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def find_program(name):
    return shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        folder.mkdir(exist_ok=True)

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=log, stderr=log)
        wait_for(self.listening)
        return self

    def listening(self, host="127.0.0.1"):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex((host, self.port)) == 0

    def stop(self, kill=False):
        (self.process.kill if kill else self.process.terminate)()
        self.process.wait()


class Mosquitto(Server):
    def __init__(self, folder, settings="allow_anonymous true"):
        super().__init__(folder)
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{settings}\n"
            f"persistence true\npersistence_location {folder}/\nset_tcp_nodelay true\n"
            "max_queued_messages 2000000\nmax_inflight_messages 1000\n"
        )
        self.command = [find_program("mosquitto"), "-c", folder / "mosquitto.conf"]

    @property
    def section(self):
        return f'[mqtt]\nhost = "127.0.0.1"\nport = {self.port}\n'

    def publish(self, messages):
        """Publish (topic, payload) pairs at QoS 1. Payloads other than bytes go as JSON."""
        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.max_inflight_messages_set(0)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        sent = None
        for count, (topic, payload) in enumerate(messages):
            body = payload if isinstance(payload, bytes) else json.dumps(payload)
            sent = client.publish(topic, body, qos=1)
            if count % 500 == 0:
                sent.wait_for_publish(60)
        if sent:
            sent.wait_for_publish(60)
        client.disconnect()
        client.loop_stop()


class InfluxDB(Server):
    def __init__(self, folder, http=""):
        super().__init__(folder)
        self.url = f"http://127.0.0.1:{self.port}"
        (folder / "influxdb.conf").write_text(
            f'reporting-enabled = false\nbind-address = "127.0.0.1:{free_port()}"\n'
            f'[meta]\ndir = "{folder}/meta"\n'
            f'[data]\ndir = "{folder}/data"\nwal-dir = "{folder}/wal"\nquery-log-enabled = false\n'
            "[monitor]\nstore-enabled = false\n"
            f'[http]\nbind-address = "127.0.0.1:{self.port}"\nlog-enabled = false\n{http}\n'
        )
        self.command = [find_program("influxd"), "-config", folder / "influxdb.conf"]

    def query(self, text, database="", **credentials):
        """The rows of an InfluxQL query as dicts, tags included."""
        form = urllib.parse.urlencode({"q": text, "db": database}).encode()
        url = f"{self.url}/query?{urllib.parse.urlencode(credentials)}"
        with urllib.request.urlopen(url, form) as response:
            (result,) = json.load(response)["results"]
        assert "error" not in result, result
        return [
            series.get("tags", {}) | dict(zip(series["columns"], row, strict=True))
            for series in result.get("series", [])
            for row in series.get("values", [])
        ]


class Database:
    """A name of its own on a shared InfluxDB. The processor creates the database."""

    def __init__(self, server):
        self.server, self.name = server, f"test_{uuid.uuid4().hex}"
        self.section = f'[influx]\nurl = "{server.url}"\ndatabase = "{self.name}"\n'

    def query(self, text):
        return self.server.query(text, self.name)


def require_program(name):
    from tests.conftest import require

    require(find_program(name), name)


@pytest.fixture
def broker(tmp_path):
    require_program("mosquitto")
    server = Mosquitto(tmp_path / "mosquitto").start()
    yield server
    server.stop(kill=True)


@pytest.fixture(scope="session")
def influx_server(tmp_path_factory):
    require_program("influxd")
    server = InfluxDB(tmp_path_factory.mktemp("influxdb")).start()
    yield server
    server.stop(kill=True)


@pytest.fixture
def influx(influx_server):
    return Database(influx_server)
