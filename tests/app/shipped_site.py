"""The files of `init` on a real Mosquitto, with nothing changed but the ports."""

import os
import re
from queue import SimpleQueue

import paho.mqtt.client as mqtt

from supersite.app.setup.site import set_up
from tests.servers import Server, find_program, free_port

BUILDS = {"system": find_program("mosquitto"), "conda-forge": os.environ.get("CONDA_MOSQUITTO")}


def variables(path):
    return dict(re.findall(r"^(?:export )?(\w+)=(\w+)$", path.read_text(), re.MULTILINE))


class Site(Server):
    def __init__(self, folder, program, stations=("hkust", "rival")):
        super().__init__(folder)
        set_up(folder, list(stations), influx=False)
        self.station_port, self.clients = free_port(), []
        for path in (*folder.rglob("supersite.toml"), folder / "mosquitto/mosquitto.conf"):
            ports = {"1883": self.station_port, "1884": self.port}
            text = re.sub(r"\b188[34]\b", lambda m, p=ports: str(p[m[0]]), path.read_text())
            path.write_text(text.replace("port = 8050", "enabled = false"))
        self.env = variables(folder / ".env")
        self.command = [program, "-c", "mosquitto/mosquitto.conf"]

    def connect(self, user, client_id="", port=None, password=None, clean=True, tls=None):
        """A client with an `inbox`, which is `admitted` or not."""
        client = mqtt.Client(
            mqtt.CallbackAPIVersion.VERSION2, client_id, clean, reconnect_on_failure=False
        )
        if user:
            name = ".env" if user == "processor" else f"stations/{user.partition('@')[0]}.env"
            password = password or variables(self.folder / name)["SUPERSITE_MQTT_PASSWORD"]
            client.username_pw_set(user, password)
        if tls is None and user == "processor":
            tls = dict.fromkeys(["ca_certs", "certfile"], self.certificate)
        if tls:
            client.tls_set(**tls)
        client.inbox, client.answers = SimpleQueue(), SimpleQueue()
        client.on_connect = lambda _c, _d, _f, reason, _p: client.answers.put(not reason.is_failure)
        client.on_subscribe = client.on_disconnect = lambda *_: client.answers.put(False)
        client.on_message = lambda _c, _d, message: client.inbox.put(message)
        client.connect(
            "127.0.0.1", port or (self.port if user == "processor" else self.station_port)
        )
        client.loop_start()
        self.clients.append(client)
        client.admitted = client.answers.get(timeout=30)
        return client

    @property
    def certificate(self):
        return str(self.folder / "mosquitto/processor.pem")


def listen(client, topic):
    client.subscribe(topic, 1)
    client.answers.get(timeout=30)
    return client


def send(client, topic, payload=b"{}"):
    client.publish(topic, payload, 1).wait_for_publish(30)


def leave(client):
    client.disconnect()
    client.loop_stop()
