"""Receipts and resending, through a real Mosquitto."""

from pathlib import Path

import numpy as np
import pytest

from supersite.connectors.data.endpoints import MqttConfig
from supersite.connectors.data.observations import Observations
from supersite.connectors.forward.sender import Sender
from supersite.connectors.forward.spool import Spool
from supersite.connectors.mqtt import receipts
from supersite.connectors.mqtt.client import make_client
from tests.servers import wait_for

TOPIC = "supersite/hill/pm"


@pytest.fixture
def spool(tmp_path):
    spool = Spool(tmp_path / "spool.db")
    for n in range(20):
        sample = Observations.of(np.array([n]), np.array([n + 1]), {"pm25": np.ones(1)})
        spool.add((b"file", 1, ""), np.empty(0, np.uint64), {TOPIC: sample})
    return spool


@pytest.fixture
def sender(broker, spool):
    config = MqttConfig(port=broker.port)
    sender = Sender(make_client(config, Path()), TOPIC, spool, wait=0.2)
    sender.start(config)
    yield sender
    sender.stop()


@pytest.fixture
def listen(broker):
    """A subscriber that gives a receipt for the messages that `answers(count so far)` allows."""
    client, heard, ready = make_client(MqttConfig(), Path()), [], []

    def start(answers):
        def on_message(_client, _data, message):
            heard.append(message.payload)
            if answers(len(heard)):
                receipt = receipts.encode_receipt([receipts.digest(message.payload)])
                client.publish(receipts.receipt_topic(message.topic), receipt, qos=1)

        client.on_message, client.on_subscribe = on_message, lambda *_: ready.append(True)
        client.connect("127.0.0.1", broker.port)
        client.subscribe(TOPIC, qos=1)
        client.loop_start()
        wait_for(lambda: ready)
        return heard

    yield start
    client.disconnect()
    client.loop_stop()


def test_what_a_killed_broker_acknowledged_is_sent_again(broker, spool, sender, listen):
    wait_for(lambda: sender.work(0) or not spool.waiting(1))
    broker.stop(kill=True)
    broker.start()
    heard = listen(lambda _: True)
    wait_for(lambda: sender.work(0) or not len(spool))
    assert len(set(heard)) == 20


def test_only_a_payload_without_a_receipt_is_sent_again(spool, sender, listen):
    heard = listen(lambda count: count != 5)
    wait_for(lambda: sender.work(0) or not len(spool))
    assert heard.count(heard[4]) > 1
    assert len(heard) < 30


def test_without_receipts_the_broker_is_not_flooded_and_nothing_is_dropped(spool, sender, listen):
    heard = listen(lambda _: False)
    wait_for(lambda: sender.work(0) or len(heard) > 22)
    assert (len(heard), len(spool)) == (23, 20)
