import numpy as np
import pytest

from supersite.app.web.page import page
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.results import Results
from supersite.connectors.data.times import DAY, HOUR
from supersite.models.episodes import describe_episodes, episode_columns, hourly_network
from tests.stream.city import T0, City, queued
from tests.stream.harness import sample

FIRST, SECOND = "town-20240110T02", "town-20240110T11"


@pytest.fixture
def city(tmp_path):
    return City(tmp_path, now=T0 + 400 * DAY)


def test_late_data_opens_extends_merges_splits_and_retracts(city):
    assert city.report(2, "#####").settle().episodes() == []
    assert city.report(7, "#...######").settle().episodes() == [(2, 8, FIRST), (11, 17, SECOND)]
    assert city.report(0, "##").settle().episodes() == [(0, 8, FIRST), (11, 17, SECOND)]
    assert city.report(8, "###").settle().episodes() == [(0, 17, FIRST)]
    city.hour(T0 + 9 * HOUR, dict.fromkeys("abcde", 1.0))
    assert city.settle().episodes() == [(0, 9, FIRST), (10, 17, "town-20240110T10")]
    city.hour(T0 + 4 * HOUR, dict.fromkeys("ab", 1.0))
    assert city.settle().episodes() == [(10, 17, "town-20240110T10")]


def test_an_id_is_not_given_twice(city):
    city.report(2, "#" * 30).settle()
    city.hour(T0 + 4 * HOUR, dict.fromkeys("ab", 1.0))
    city.hour(T0 + 8 * HOUR, dict.fromkeys("ab", 1.0))
    city.settle().hour(T0 + 4 * HOUR, dict.fromkeys("ab", 70.0))
    assert city.settle().episodes() == [(2, 8, f"{FIRST}.2"), (9, 32, FIRST)]


@pytest.mark.parametrize("seed", range(2))
def test_arrival_order_and_restarts_change_no_episode(city, seed):
    rng = np.random.default_rng(seed)
    hours = T0 + HOUR * np.arange(400)
    level = np.repeat(rng.choice([10, 27, 80, 80], 40), 10)
    level[100:220] = 80
    pm25 = level[:, None] + rng.normal(0, 2, (400, 5))
    pm25[rng.random(pm25.shape) < 0.08] = np.nan
    for batch in np.array_split(rng.permutation(400), 12):
        for row in [*batch, batch[0]]:
            city.hour(hours[row], dict(zip("abcde", pm25[row], strict=True)))
        city.settle().restart()
    series = {name: (hours, pm25[:, column]) for column, name in enumerate("abcde")}
    expected = episode_columns(describe_episodes(hourly_network(series)))
    rows = city.read("episodes", "town")
    assert rows.final.all() and len(set(rows.label("id"))) == len(rows) > 3
    np.testing.assert_array_equal(rows.data.start, expected["start"].view(np.int64))
    for name in ("hours", "mean", "peak", "max_min_ratio", "n_stations"):
        np.testing.assert_allclose(rows.data.value(name), expected[name])


def test_an_episode_is_provisional_until_nothing_can_extend_it(tmp_path):
    city = City(tmp_path).live(0, "######..", "abcd")
    assert city.read("episodes", "town").data.value("open")[0] == 1
    city.live(8, "..", "abcd")
    rows = city.read("episodes", "town")
    assert (rows.final[0], rows.data.value("open")[0]) == (False, 0)
    city.now += 11 * HOUR
    assert city.settle().read("episodes", "town").final[0]


def test_a_new_threshold_recomputes_the_record(city):
    assert len(city.report(0, "######").settle().episodes()) == 1
    city.restart(city.toml + "threshold = 75")
    assert city.settle().episodes() == []


def test_a_supersites_composition_follows_its_late_data(tmp_path):
    city = City(tmp_path, toml='supersites = ["roof"]', now=T0 + 400 * DAY)
    city.report(0, "." * 24 + "#" * 12 + "." * 12).settle()
    start = T0 + HOUR * np.arange(48)
    ec, so4 = np.ones(48), np.full(48, 4.0)
    ec[24:36], so4[24:36] = 2, 12
    for feed, values in (("ocec", {"oc": 2 * ec + 0.4 * so4, "ec": ec}), ("marga", {"so4": so4})):
        errors = {name: 1e-3 * column for name, column in values.items()}
        city.load("roof", feed, Observations.of(start, start + HOUR, values, errors))
    sources = Observations.of(start[::3], start[::3] + 3 * HOUR, {"HOA": 5 * ec[::3]})
    city.settle().store.results.write(
        ("oa_sources", "roof", ""), (0, 2**60), Results.of(sources, True)
    )
    city.hour(T0 + 40 * DAY, {"roof": 20.0})
    row = city.settle().read("episodes", "town").data
    found = [row.value(f"roof.{name}")[0] for name in ("soc_share", "poc_mir", "soc_mir", "HOA")]
    assert found == pytest.approx([4.8 / 8.8, 2, 3, 10], rel=0.04)
    assert np.isnan(row.value("roof.pm25_mir")[0])

    city.report(24, "#" * 12, ["roof"]).settle().hour(T0 - 20 * DAY, {"roof": 10.0})
    city.hour(T0 - 60 * DAY, {"roof": 1.0})
    assert city.settle().read("episodes", "town").data.value("roof.pm25_mir")[0] == 4


def _ions(city, feed, first, count, **values):
    for hour in range(first, first + count):
        city.send("roof", feed, sample(T0 + hour * HOUR, T0 + (hour + 1) * HOUR, values))


def test_the_alert_names_what_added_most_mass(tmp_path):
    toml = 'supersites = ["roof"]\n[stations.roof.instruments.ic]\nkind = "marga"'
    city = City(tmp_path, toml=toml, now=T0 + 6 * HOUR)
    _ions(city, "ic", -6, 6, no3=2, so4=4, k=0.1)
    _ions(city, "ic", 0, 4, no3=12, so4=4.2, k=1)
    (alert,) = queued(city.report(0, "######").settle(), "episode")
    wanted = "Nitrate (ic) 6.0 times, to 12.0 µg/m³; Potassium ion (ic) 10.0 times, to 1.0 µg/m³."
    assert f"at roof, against the season's other hours: {wanted}" in alert["text"]
    assert city.read("episodes", "town").data.value("roof.so4@ic_mir")[0] == pytest.approx(1.05)
    opened = page(
        city.config, {"place": "city:town", "episode": alert["id"], "view": "episodes"}, city.now
    )
    assert "Nitrate (ic)" in opened["body"].split("What rose at roof")[1].split("</table>")[0]


def test_the_alert_does_not_wait_for_a_supersite_and_the_all_clear_catches_up(tmp_path):
    city = City(tmp_path, toml='supersites = ["roof"]').live(0, "######")
    assert "roof has too little data" in queued(city, "episode")[0]["text"]
    _ions(city, "marga", -6, 6, so4=4)
    _ions(city, "marga", 0, 6, so4=12)
    assert city.settle().read("episodes", "town").data.value("roof.so4@marga_mir")[0] == 3
    _, cleared = queued(city.live(6, "..."), "episode")
    assert "Sulfate (marga) 3.0 times" in cleared["text"]
