"""The first screen."""

import re

import numpy as np
import pytest

from supersite.app.web.page import page
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, HOUR, MINUTE, parse_time
from supersite.connectors.store.notes import Health
from tests.stream.harness import Site

NOW = parse_time("2021-03-10T12:00")
TOML = '[cities.town]\nstations = ["a", "b", "c"]\nmin_stations = 2\n'


def hourly(first, last, **values):
    hours = np.arange(NOW - first * HOUR, NOW - last * HOUR, HOUR)
    wobble = 1 + 0.01 * np.sin(np.arange(len(hours)))
    return Observations.of(hours, hours + HOUR, {n: v * wobble for n, v in values.items()})


def screen(site):
    return " ".join(re.sub("<.*?>", " ", page(site.config, {}, site.now)["body"]).split())


@pytest.mark.parametrize(
    ("stations", "state"),
    [
        ({"a": (40, 0), "b": (40, 0), "c": (9, 0)}, "under way"),
        ({"a": (40, 0), "b": (9, 0), "c": (9, 0)}, "none"),
        ({"a": (9, 0), "b": (9, 0), "c": (9, 6)}, "none"),
        ({"a": (9, 0), "b": (9, 6), "c": (9, 6)}, "cannot tell"),
        ({"a": (40, 0), "b": (9, 0), "c": (9, 6)}, "cannot tell"),
        ({"a": (40, 0), "b": (9, 0), "c": (9, 30)}, "none"),
    ],
)
def test_an_episode_none_or_cannot_tell(tmp_path, stations, state):
    site = Site(tmp_path, TOML, NOW)
    for name, (pm25, silent_hours) in stations.items():
        site.load(name, "pm", hourly(40, silent_hours, pm25=pm25))
    assert f"Episode in town {state}" in screen(site.settle())
    if state == "none":
        site.now += 5 * HOUR  # With nothing processed, as when the service hangs.
        assert "Episode in town cannot tell" in screen(site)


def test_a_site_without_data_says_what_it_waits_for(tmp_path):
    assert "a pm silent it is in the config" in screen(Site(tmp_path, TOML, NOW))


def test_every_kind_of_fault_is_named_with_each_feeds_capture(tmp_path):
    site = Site(tmp_path, TOML, NOW)
    site.load("a", "pm", hourly(48, 12, pm25=9))
    site.load("a", "pm", hourly(6, 0, pm25=9))
    site.load("b", "pm", hourly(48, 5, pm25=9))
    gases = hourly(48, 0, o3=30, temp=20)
    site.load("a", "gases", gases.with_flag(456, gases.values * [1, 0] > 0))
    site.load("b", "gases", hourly(-24, -26, o3=30))
    site.send("stranger", "pm", b"not JSON")
    site.settle().store.notes.put_health(Health("", "mqtt", "error", "no answer", NOW))
    site.send("a", "pm", b"waits")
    site.now += 6 * MINUTE
    text = screen(site)
    for expected in (
        "b pm silent last sample 5.1 h ago",
        "c pm silent it is in the config, and has never reported",
        "a gases invalid no sample has been valid",
        "b gases clock warning",
        "supersite/stranger/pm refused 1 in the last 24 hours",
        "broker (mqtt): no answer",
        "Service stalled",
        "a pm ok 0.1 75 87 87",
        "a gases invalid 0.1 0 0 0",
    ):
        assert expected in text
    site.now += 2 * DAY
    assert "refused" not in screen(site)
