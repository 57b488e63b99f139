import numpy as np
import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, HOUR, parse_time
from tests.stream.harness import Site

T0 = parse_time("2021-02-01")
SPECIES = {"org": 0.5, "so4": 0.25, "no3": 0.12, "nh4": 0.13}
VOLUME_PER_MASS = 0.5 / 1.27 + 0.5 / 1.75


def station(days, gain=1.0):
    """Four instruments on one aerosol. The ACSM sees `gain` of it."""
    start = T0 + np.arange(days * 24) * HOUR
    mass = 20 * np.random.default_rng(0).lognormal(0, 0.2, len(start))
    values = {
        "acsm": {name: share * mass * gain for name, share in SPECIES.items()},
        "marga": {name: SPECIES[name] * mass for name in ("so4", "no3", "nh4")},
        "smps": {"volume": mass * VOLUME_PER_MASS},
        "pm": {"pm25": 1.25 * mass},
    }
    return {name: Observations.of(start, start + HOUR, each) for name, each in values.items()}


def loaded(folder, feeds, toml=""):
    site = Site(folder, toml)
    for name, data in feeds.items():
        site.load("s", name, data)
    return site.settle()


def drifts(site):
    return [event[2:] for event in site.store.notes.events("s", "drift")]


def test_sound_instruments_close_and_raise_nothing(tmp_path):
    site = loaded(tmp_path, station(5))
    data = site.read("closure", "s").data
    for name, ratio in {"acsm_smps": 1, "acsm_marga": 1, "acsm_pm25": 0.8}.items():
        assert data.value(f"{name}_ratio") == pytest.approx(np.full(120, ratio))
    assert drifts(site) == []
    assert "taken as ambient" in site.health("s")["closure"].message


def test_a_failing_acsm_raises_events_that_a_calibration_withdraws(tmp_path):
    site = loaded(tmp_path, station(9, np.repeat([1.0, 0.7], [6 * 24, 3 * 24])))
    found = drifts(site)
    assert [event[0] for event in found] == [
        "acsm_marga",
        "acsm_marga_so4",
        "acsm_pm25",
        "acsm_smps",
    ]
    assert {event[1:4] for event in found} == {(T0 + 6 * DAY, T0 + 9 * DAY, True)}
    assert found[-1][-1] == "acsm over smps is 0.70 in volume, against 1.00 before"
    assert site.health("s")["drift"].state == "warning"
    site.restart("""[stations.s.instruments.acsm]
        calibrations = [{ from = 2021-02-07, variables = ["*"], slope = 1.43 }]""")
    assert drifts(site.settle()) == []
    assert "drift" not in site.health("s")


def test_arrival_changes_nothing_and_switching_off_retracts_all(tmp_path):
    toml = "stations.s.instruments.acsm.collection_efficiency = 0.5"
    feeds = station(10, np.repeat([0.5, 0.3, 0.5], [120, 72, 48]))
    at_once, pieces = loaded(tmp_path / "a", feeds, toml), Site(tmp_path / "b", toml)
    parts = [(n, d.take(slice(k, k + 50))) for n, d in feeds.items() for k in range(0, 240, 50)]
    for index in np.random.default_rng(1).permutation(len(parts)):
        pieces.load("s", *parts[index])
        pieces.settle()
    assert drifts(pieces) == drifts(at_once)
    assert [event[3] for event in drifts(pieces)] == [False] * 4
    tables = ("closure", "closure_daily", "collection_efficiency")
    for table in tables:
        expected = at_once.read(table, "s").data
        found = pieces.read(table, "s").data.select(expected.variables)
        assert len(found) and np.array_equal(found.values, expected.values, equal_nan=True)
    pieces.restart(f"{toml}\nstations.s.closure.enabled = false")
    assert drifts(pieces.settle()) == []
    assert not any(len(pieces.read(table, "s")) for table in tables)


def test_standard_volume_is_converted_or_else_not_compared(tmp_path):
    feeds = station(2, 298.15 / 273.15 * 1013.25 / 900)
    site = loaded(tmp_path, feeds, 'stations.s.instruments.acsm.volume = "standard"')
    assert np.isnan(site.read("closure", "s").data.value("acsm_smps_ratio")).all()
    assert site.health("s")["closure"].state == "waiting"
    weather = {"temp": np.full(48, 25.0), "pressure": np.full(48, 900.0)}
    site.load("s", "weather", Observations.of(feeds["pm"].start, feeds["pm"].end, weather))
    assert site.settle().read("closure", "s").data.value("acsm_smps_ratio") == pytest.approx(
        [1] * 48
    )
    assert site.health("s")["closure"].state == "ok"


def test_the_moving_median_recovers_a_planted_efficiency(tmp_path):
    toml = 'stations.s.instruments.acsm.collection_efficiency = "composition"'
    site = loaded(tmp_path, station(10, np.repeat([0.62, 0.1, 0.62], [96, 24, 120])), toml)
    rows = site.read("collection_efficiency", "s")
    assert rows.data.value("ce") == pytest.approx(np.full(240, 0.62))
    assert rows.data.value("org")[:96] == pytest.approx(station(10)["acsm"].value("org")[:96])
    assert rows.final.all()


def test_rows_are_provisional_until_every_feed_has_passed(tmp_path):
    site, feeds = Site(tmp_path, now=T0 + DAY), station(1)
    site.load("s", "acsm", feeds["acsm"])
    site.load("s", "pm", feeds["pm"])
    site.load("s", "marga", feeds["marga"].take(slice(22)))
    assert site.settle().read("closure", "s").final.tolist() == [True] * 22 + [False] * 2
    assert not len(site.read("closure_daily", "s"))
    site.now += 7 * HOUR
    assert site.settle().read("closure", "s").final.all()
    assert len(site.read("closure_daily", "s")) == 1
