"""What is said of a feed: its state, and what is wrong with its samples."""

import json

import numpy as np
import pytest

from supersite.app.inputs.files import read_aloud
from supersite.app.web.page import page
from supersite.connectors.data.edits import Erasure, Retirement
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, HOUR, MINUTE, SECOND, parse_time, wall_clock
from supersite.connectors.read_options import ReadOptions
from supersite.models.checks import timing
from supersite.models.checks.units import unit_steps
from supersite.stream.service.watch.broker_link import BrokerLink
from tests.stream.harness import Site, sample

T0 = parse_time("2026-06-01")


def series(start, count, length=HOUR, name="pm25", scale=1.0, **rest):
    return [
        sample(start + i * length, start + (i + 1) * length, {name: (10 + i % 5) * scale}, **rest)
        for i in range(count)
    ]


def found(site, kind=None):
    events = site.store.notes.events("s", kind)
    return [(e.kind, e.start, e.end) for e in events if e.active and e.kind != "alert"]


def warnings(site):
    return {name: row.message for name, row in site.health("s").items() if row.state == "warning"}


@pytest.mark.parametrize(
    ("instrument", "good", "bad", "reason"),
    [
        ("pm", {"pm25": 5}, {"values": {"pm25": 5}, "flags": [699]}, "flag 699, sent with"),
        ("pm", {"pm25": 5}, {"values": {"pm25": -999, "temp": 20}}, "flag 459, from the range"),
        ("pm", {"pm25": 5}, {"values": {"pm25": None}}, "values are missing"),
        (
            "photometer",
            {"bc_880": 1},
            {"values": {"bc_880": 1, "status_code": 384}},
            "flag 699, from the instrument's status",
        ),
    ],
)
def test_only_invalid_samples_past_the_silence_limit(tmp_path, instrument, good, bad, reason):
    site = Site(tmp_path, now=T0)

    def state_after(body):
        site.now += HOUR
        site.send("s", instrument, sample(site.now - HOUR, site.now, {}) | body)
        return site.settle().health("s")[instrument].state

    assert state_after({"values": good}) == "ok"
    assert [state_after(bad) for _ in range(4)] == ["ok", "ok", "invalid", "invalid"]
    assert reason in site.health("s")[instrument].message
    body = page(site.config, {"view": "health"}, site.now)["body"]
    assert 'data-state="invalid"' in body and reason.split(",")[0] in body
    assert state_after({"values": good}) == "ok"


def test_status_names_invalid_refused_and_held(tmp_path, supersite):
    hour = wall_clock() // HOUR * HOUR
    site = Site(tmp_path, now=wall_clock())
    site.send("s", "pm", series(hour - 14 * HOUR, 14, flags=[699]))
    site.send("s", "bam", *series(hour - 2 * HOUR, 2))
    site.send("s", "gases\x1b[2J", b"{")
    site.send("s", "weather", series(hour + DAY, 3, name="temp"))
    status = json.loads(supersite("status", "--json").stdout)
    assert (status["status"], status["journal"]) == ("stopped", 5)
    site.settle()
    text = supersite("status").stdout
    assert "s pm: invalid: no sample has been valid for over 3 h: flag 699" in text
    assert "supersite/s/bam: 2 refused: instrument 'bam' has no known kind" in text
    assert "s weather clock: warning: 3 samples are held, stamped in the future" in text
    assert text.count("export held") == 1
    assert "gases\\x1b[2J: 1 refused" in text


def test_a_retired_feed_is_not_silent(tmp_path):
    site = Site(tmp_path, now=T0 + 9 * DAY)
    site.send("s", "pm", series(T0, 3))
    assert site.settle().health("s")["pm"].state == "silent"
    site.edit(Retirement("r", "s", made=site.now))
    site.now += MINUTE
    assert site.settle().health("s")["pm"].state == "retired"
    assert 'data-state="retired"' in page(site.config, {}, site.now)["body"]


def test_a_vanished_feed_or_station_leaves_nothing_behind(tmp_path):
    site = Site(tmp_path, now=T0 + DAY)
    site.send("s", "pm", series(T0, 9), series(T0 + 30 * MINUTE, 9))
    site.send("s", "gases", series(T0, 9, name="o3"))
    assert {"pm", "pm overlap", "gases"} <= site.settle().health("s").keys()
    for instrument, left in (("pm", {"gases"}), ("gases", set())):
        site.edit(Erasure(instrument, "s", instrument))
        assert site.settle().health("s").keys() == left
    assert not found(site) and not site.store.notes.document_names("s", "feed")


@pytest.mark.parametrize("seed", range(3))
def test_findings_do_not_depend_on_arrival(tmp_path, seed):
    step = 10 * MINUTE
    samples = [
        *series(T0, 300, step),
        *series(T0 + 3 * HOUR + 5 * MINUTE, 4, step),
        sample(T0 + 40 * HOUR + SECOND, T0 + 44 * HOUR, {"pm25": 11}, revision=1),
        *series(T0 + 9 * DAY, 180, step, scale=1000),
        *series(T0 + 9 * DAY + 30 * HOUR, 60, step),
        *series(10 * MINUTE, 2, step),
    ]
    site, random = Site(tmp_path, now=T0 + 20 * DAY), np.random.default_rng(seed)
    order = random.permutation(len(samples)) if seed else np.arange(len(samples))
    for batch in np.array_split(order, 25):
        site.send("s", "pm", [samples[at] for at in batch])
        site.settle()
    assert found(site) == [
        ("absurd_date", 10 * MINUTE, 30 * MINUTE),
        ("overlap", T0 + 3 * HOUR + 5 * MINUTE, T0 + 3 * HOUR + 45 * MINUTE),
        ("long_sample", T0 + 40 * HOUR + SECOND, T0 + 44 * HOUR),
        ("unit_step", T0 + 9 * DAY, T0 + 9 * DAY + 30 * HOUR),
    ]
    assert (
        "`supersite erase --station s --instrument pm --from 1970-01-01T00:10:00Z "
        "--to 1970-01-01T00:30:00Z --reason TEXT`"
    ) in warnings(site)["pm absurd date"]


def test_findings_vanish_when_the_data_is_put_right(tmp_path):
    site = Site(tmp_path, now=T0 + 5 * DAY)
    site.send("s", "pm", series(T0, 48), series(T0 + 2 * DAY, 24, scale=1000))
    site.send("s", "gases", series(T0, 48, name="o3"))
    for start, hours in ((5, 2), (20, 15)):
        wrong = sample(T0 + start * HOUR, T0 + (start + hours) * HOUR, {"o3": 9}, revision=1)
        site.send("s", "gases", wrong)
    assert warnings(site.settle()).keys() == {"pm unit step", "gases overlap", "gases long sample"}
    assert "slope = 0.001" in warnings(site)["pm unit step"]
    site.send("s", "gases", series(T0, 48, name="o3", scale=2, revision=1))
    site.restart(
        "[[stations.s.instruments.pm.calibrations]]\nfrom = 2026-06-03T00:00:00Z\n"
        'variables = ["pm25"]\nslope = 0.001'
    )
    assert not warnings(site.settle()) and not found(site)


def test_what_is_no_fault(tmp_path):
    site = Site(tmp_path, "[stations.s.instruments.marga]\ncycle = '1h'", now=T0 + 9 * DAY)
    starts = T0 + np.arange(60) * HOUR
    site.load("s", "marga", Observations.of(starts, starts + 2 * HOUR, {"so4": 1 + starts % 7}))
    site.load("s", "ocec", Observations.of(starts, starts + 61 * MINUTE, {"oc": 1 + starts % 7}))
    # A change of pace, and a campaign of five years before.
    site.send("s", "pm", series(T0, 60, MINUTE), series(T0 + HOUR, 30))
    site.send("s", "pm", series(T0 - 1800 * DAY, 30 * 24))
    assert not found(site.settle())


def test_real_stations_have_no_new_unit_step(shared):
    for path in sorted((shared / "station").glob("taichung*.csv")):
        data = read_aloud(path, ReadOptions(timezone="Asia/Taipei"), None, set()).observations
        assert not [step for step in unit_steps(data.values) if step.is_new], path
        assert not timing.overlaps(data.start, data.end)


@pytest.mark.parametrize(("length", "ahead"), [(MINUTE, 4 * MINUTE), (HOUR, HOUR)])
def test_a_clock_that_is_ahead(tmp_path, length, ahead):
    site = Site(tmp_path, now=T0)

    def report(count, skew):
        for _ in range(count):
            site.now += length
            site.send("s", "pm", series(site.now + skew - length, 1, length))
            site.settle()

    report(5, 20 * SECOND)
    assert not warnings(site)
    report(4, ahead + 20 * SECOND)
    assert f"--by=-{ahead // MINUTE}min" in warnings(site)["pm clock skew"]
    site.now += ahead
    report(2, 20 * SECOND)
    assert not warnings(site) and not found(site)


def test_an_hour_under_way_may_be_reported_early(tmp_path):
    site = Site(tmp_path, now=T0)
    for turn in range(1, 20):
        site.now = T0 + turn * 20 * MINUTE - 10 * MINUTE
        site.send("s", "pm", series(site.now // HOUR * HOUR, 1, scale=turn))
        assert not warnings(site.settle())


def test_a_gap_after_a_reconnect_ends_when_it_is_filled(tmp_path):
    site, step = Site(tmp_path, now=T0 + HOUR), 10 * MINUTE
    for instrument in ("pm", "gases"):
        site.send("s", instrument, series(T0, 6, step))
    link = BrokerLink(site.config, site.settle().store, "me", lambda: site.now)
    with link.kept():
        link.accepted(False)
        link.subscribed()
        link.failed("lost")
        site.now += HOUR
        link.accepted(True)
        link.heard(["supersite/s/pm", "supersite/s/gases"])
    site.now += step
    site.send("s", "pm", series(T0 + 2 * HOUR, 1, step))
    site.send("s", "gases", series(T0 + HOUR, 7, step))
    assert found(site.settle()) == [("gap", T0 + HOUR, T0 + 2 * HOUR)]
    site.send("s", "pm", series(T0 + HOUR, 4, step))
    assert warnings(site.settle())["pm gap"].startswith("20 min of samples are missing")
    site.now += 4 * DAY
    assert not found(site.settle()) and not warnings(site)
    site.send("s", "pm", series(T0 + HOUR + 4 * step, 2, step))
    (gap,) = site.settle().store.notes.events("s", "gap")
    assert "has been filled" in gap.message
    assert not site.store.notes.events("") and not site.store.notes.document_names("s", "feed/")
