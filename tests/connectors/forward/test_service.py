"""What `forward` says when it has nothing to send, or gets no receipt."""

import logging
from pathlib import Path

import numpy as np
import pytest

from supersite.connectors.data.endpoints import MqttConfig
from supersite.connectors.data.observations import Observations
from supersite.connectors.formats.feeds import Destination
from supersite.connectors.forward.sender import LONGEST_WAIT, Sender
from supersite.connectors.forward.service import PATIENCE_SECONDS, Watch, forward
from supersite.connectors.forward.spool import Spool
from supersite.connectors.mqtt import receipts
from supersite.connectors.mqtt.client import make_client
from supersite.connectors.read_options import ReadOptions


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.txt", "x", "no file with content matches *.csv"),
        ("a.csv", "", "a.csv: is empty"),
        ("a.csv", "start,end,pm25\n", "no readable sample"),
        ("a.csv", "start,end,pm25\n2021-02-01T03:00Z,2021-02-01T04:00Z,1", "no line end"),
        ("a.csv", "end,pm25\n2021-02-01T03:00Z,1\n2021-02-01T04:00Z,1\n", "held until more rows"),
    ],
)
def test_once_fails_and_says_why_when_no_sample_comes(tmp_path, broker, caplog, name, text, reason):
    (files := tmp_path / "files").mkdir()
    (files / name).write_text(text)
    target = Destination("pm", ReadOptions("pm", "UTC"), tmp_path / "data", "hill")
    config = MqttConfig(port=broker.port)
    with pytest.raises(ValueError, match="no sample") as error:
        forward(files, "*.csv", target, make_client(config, Path()), config, once=True)
    assert reason in f"{caplog.text} {error.value}"


def test_one_stuck_payload_is_a_warning_again_and_again_while_others_pass(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    spool, now = Spool(tmp_path / "spool.db"), 0
    sender = Sender(make_client(MqttConfig(), Path()), "supersite/+/pm", spool)
    sender.connected = True
    watch = Watch(sender, spool, lambda: now)

    def add(station):
        sample = Observations.of(np.array([0]), np.array([1]), {"pm25": np.ones(1)})
        spool.add((b"file", 1, ""), np.empty(0, np.uint64), {f"supersite/{station}/pm": sample})
        topic, payload = spool.message(spool.waiting(9)[-1])
        return topic, receipts.digest(payload)

    stuck = add("denied")
    for step in (0, PATIENCE_SECONDS, 1, LONGEST_WAIT):
        now += step
        spool.confirm(*add("allowed"))
        watch.check()
    assert caplog.text.count("no receipt for supersite/denied/pm") == 2
    spool.confirm(*stuck)
    watch.check()
    assert caplog.messages[-1] == "receipts come again"
