import json

import numpy as np
import pytest

from supersite.connectors.data import limits
from supersite.connectors.data.times import DAY, HOUR, MINUTE, SECOND, parse_time
from supersite.connectors.store.samples import table as samples
from supersite.stream.qc.align_steps import Align
from tests.stream.harness import Site, sample

T0 = parse_time("2021-02-01")
GOOD = sample(T0, T0 + HOUR, {"pm25": 5})
LATER = sample(T0 + HOUR, T0 + 2 * HOUR, {"pm25": 6})


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        (b'{"start": ', "broken JSON"),
        (b"\xff\xfe", "broken JSON"),
        (b"7", "wrong type"),
        (b"[" * 200_000, "wrong type"),
        (b"[" + b"0," * 5_000_000 + b"0]", "wrong type"),
        (b" " * (limits.MESSAGE_BYTES + 1), "over the limit"),
        (LATER | {"values": {"pm25": "6"}}, "'pm25' has the wrong type"),
        (LATER | {"values": {"pm25": True}}, "'pm25' has the wrong type"),
        (LATER | {"values": {"pm25": float("inf")}}, "'pm25' is not finite"),
        (json.dumps(LATER).replace(": 6", ": 1e999").encode(), "'pm25' is not finite"),
        (LATER | {"values": {}}, "values is empty"),
        (LATER | {"values": {"=cmd()": 1}}, "variable name"),
        (LATER | {"values": {f"v{i}": 1 for i in range(5001)}}, "limit of 5000 variables"),
        (LATER | {"errors": {"pm25": 0}}, "error of 'pm25' must be positive"),
        (LATER | {"errors": {"pm10": 1}}, "'pm10', which has no value"),
        (LATER | {"start": "2021-02-01T01:00:00"}, "no time zone"),
        (LATER | {"end": "2021-02-01T00:00:00Z"}, "is not after start"),
        (LATER | {"end": "2031-02-01T00:00:00Z"}, "longer than the limit"),
        (LATER | {"flags": [12345]}, "flag 12345 is not a known"),
        (LATER | {"error": {"pm25": 1}}, "unknown field `error`"),
    ],
    ids=lambda case: case if isinstance(case, str) else "",
)
def test_bad_message_is_kept_with_its_cause(tmp_path, payload, cause):
    site = Site(tmp_path)
    site.send("a", "pm", payload, GOOD)
    site.settle()
    (refused,) = site.store.quarantine.read()
    assert cause in refused.reason
    assert refused.payload == (
        payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    )
    assert site.read("aligned", "a", "pm").data.value("pm25").tolist() == [5]


@pytest.mark.parametrize(
    "bad", [{"values": {"pm25": "x"}}, {"end": GOOD["start"]}, {"values": {"pm25": float("nan")}}]
)
def test_bad_item_spoils_no_other_of_its_list(tmp_path, bad):
    site = Site(tmp_path)
    site.send("a", "pm", [LATER | bad, GOOD])
    assert site.settle().read("aligned", "a", "pm").data.value("pm25").tolist() == [5]
    assert len(site.store.quarantine.read()) == 1


@pytest.mark.parametrize("station", ["..", "a b", "a/b", "", "x" * 65, "=1", "A"])
def test_odd_station_name(tmp_path, station):
    site = Site(tmp_path)
    site.send("a", "pm", GOOD)
    site.send(station, "pm", GOOD)
    (refused,) = site.settle().store.quarantine.read()
    assert "name" in refused.reason or "<station>" in refused.reason
    assert site.store.feeds.stations() == ["a"]


def test_declaring_an_instrument_lets_its_messages_in(tmp_path):
    site = Site(tmp_path)
    site.send("a", "teom", GOOD)
    assert "no known kind" in site.settle().store.quarantine.read()[0].reason
    site.restart('[stations.a.instruments.teom]\nkind = "pm"')
    assert len(site.settle().read("aligned", "a", "teom")) == 1
    assert not site.store.quarantine.read()


def test_future_sample_is_held_and_closes_nothing(tmp_path):
    site = Site(tmp_path, now=T0 + 40 * MINUTE)
    site.send(
        "a",
        "pm",
        sample(T0, T0 + 30 * MINUTE, {"pm25": 5}),
        sample(T0 + DAY, T0 + DAY + HOUR, {"pm25": 9}),
    )
    assert site.settle().read("aligned", "a", "pm").final.tolist() == [False]
    site.now += 2 * DAY
    assert site.settle().read("aligned", "a", "pm").data.value("pm25").tolist() == [5]


def test_clock_that_jumps_and_returns_leaves_no_trace(tmp_path):
    site = Site(tmp_path, now=T0 + 40 * MINUTE)
    site.send("a", "pm", sample(T0, T0 + 30 * MINUTE, {"pm25": 5}))
    for jump, final in ((0, False), (3650 * DAY, True), (-7300 * DAY, False), (3650 * DAY, False)):
        site.now += jump
        assert site.settle().read("aligned", "a", "pm").final.tolist() == [final]
    assert site.health("a")["pm"].state == "ok"


def test_instrument_changes_its_columns_and_then_vanishes(tmp_path):
    site = Site(tmp_path, now=T0 + 2 * HOUR)
    site.send("a", "pm", GOOD, LATER | {"values": {"pm10": 9}})
    rows = site.settle().read("aligned", "a", "pm").data.select(["pm25", "pm10"])
    np.testing.assert_array_equal(rows.values, [[5, np.nan], [np.nan, 9]])
    site.now += DAY
    assert site.settle().health("a")["pm"].state == "silent"
    site.send("a", "pm", sample(site.now - HOUR, site.now, {"pm25": 1}))
    assert site.settle().health("a")["pm"].state == "ok"


def test_only_the_changed_hour_is_recomputed_and_only_once(tmp_path, monkeypatch):
    site = Site(
        tmp_path, "[stations.a.instruments.ptrms]\nchecks.spikes = 'off'\nchecks.stuck = 'off'"
    )
    times = range(T0, T0 + 5 * HOUR, 2 * SECOND)
    site.send("a", "ptrms", [sample(t, t + 2 * SECOND, {"benzene": 1}) for t in times])
    site.settle()
    spans, run = [], Align.run
    monkeypatch.setattr(
        Align, "run", lambda self, ctx, task: spans.append(task) or run(self, ctx, task)
    )
    site.send("a", "ptrms", *[sample(t, t + 2 * SECOND, {"benzene": 2}) for t in times[3900:5100]])
    site.settle()
    assert [task.span for task in spans] == [(T0 + 2 * HOUR, T0 + 3 * HOUR)]


def test_one_long_sample_does_not_slow_later_reads(tmp_path, monkeypatch):
    site = Site(tmp_path)
    times = range(T0, T0 + 10 * DAY, 30 * SECOND)
    site.send("a", "ptrms", sample(T0 - 25 * DAY, T0 + 10 * DAY, {"benzene": 1}, revision=1))
    site.send("a", "ptrms", [sample(t, t + 30 * SECOND, {"benzene": 3}) for t in times])
    assert site.settle().read("aligned", "a", "ptrms").data.values[-1, 0] == pytest.approx(2)
    sizes, unpack = [], samples.unpack
    monkeypatch.setattr(
        samples, "unpack", lambda rows, *rest: sizes.append(len(rows)) or unpack(rows, *rest)
    )
    site.send("a", "ptrms", sample(T0 + 10 * DAY, T0 + 10 * DAY + 30 * SECOND, {"benzene": 3}))
    site.settle()
    assert 0 < sum(sizes) < 500


def test_calibration_of_no_variable_is_reported(tmp_path):
    toml = '[stations.a.instruments.pm]\ncalibrations = [{from = 2020-01-01, variables = ["%s"]}]'
    site = Site(tmp_path, toml % "PM52")
    site.send("a", "pm", GOOD)
    assert "no variable PM52" in site.settle().health("a")["pm calibrations"].message
    site.restart(toml % "PM2.5")
    assert "pm calibrations" not in site.settle().health("a")


def test_step_that_raises_is_reported_and_stops_nothing(tmp_path, monkeypatch):
    run = Align.run
    monkeypatch.setattr(
        Align, "run", lambda self, ctx, task: 1 / 0 if ctx.owner == "a" else run(self, ctx, task)
    )
    site = Site(tmp_path)
    site.send("a", "pm", GOOD)
    site.send("b", "pm", GOOD)
    site.settle(allow_faults=True)
    assert "ZeroDivisionError" in site.health("a")["step align"].message
    assert len(site.read("aligned", "b", "pm")) == 1
    monkeypatch.undo()
    site.now += 11 * MINUTE
    assert len(site.settle().read("aligned", "a", "pm")) == 1
