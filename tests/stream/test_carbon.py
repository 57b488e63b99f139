import numpy as np
import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, HOUR, MINUTE
from supersite.models.alignment import align
from supersite.models.carbon import split as model
from supersite.stream.qc.checked import checked
from tests.models.carbon.planted import FEEDS, planted_record
from tests.stream.harness import Site, sample

ZONE = "America/New_York"


def record(days, carbon_hours=1):
    """It starts before a change of season and of clocks."""
    start, columns = planted_record(np.random.default_rng(7), days, "2021-02-24")
    data = Observations.of(start, start + HOUR, columns)
    feeds = {feed: data.select(names) for feed, names in FEEDS.items()}
    long = feeds["ocec"].take(slice(None, None, carbon_hours))
    long = Observations(
        long.start, long.start + carbon_hours * HOUR, *list(vars(long).values())[2:]
    )
    feeds["ocec"] = long
    return {feed: own.take(~np.isnan(own.values).all(axis=1)) for feed, own in feeds.items()}


def assert_equals_one_run(site, feeds):
    station, hourly = site.config.station("roof"), []
    for feed, data in feeds.items():
        data = checked(data, station.instrument(feed)).masked()
        hourly.append(align(data.start, data.end, data.variables, data.values))
    expected = model.split_carbon(*hourly, station.soc, ZONE)
    rows = site.read("carbon", "roof")
    np.testing.assert_array_equal(rows.data.start, expected.start)
    for name, values in expected.values.items():
        np.testing.assert_allclose(rows.data.value(name), values, rtol=1e-12, atol=1e-12)
    np.testing.assert_array_equal(rows.label("group"), expected.group)
    assert rows.final.all()


@pytest.mark.parametrize(
    ("soc", "carbon_hours"),
    [
        ('window = "9d", min_samples = 4', 1),
        ('window = "9d", min_samples = 4', 3),
        ('window = "9d", tracer = "auto"', 1),
        ('groups = "seasons"', 1),
        ('groups = "none"', 24),
    ],
)
def test_any_order_of_arrival_equals_one_run(tmp_path, soc, carbon_hours):
    site = Site(tmp_path, f'[stations.roof]\ntimezone = "{ZONE}"\nsoc = {{{soc}}}')
    feeds, rng = record(21, carbon_hours), np.random.default_rng(1)
    arrivals = [(feed, row) for feed, data in feeds.items() for row in range(len(data))]
    order = rng.permutation(len(arrivals))
    for batch in np.split(order, [len(order) - n for n in (400, 12, 6, 3, 2, 1)]):
        for feed, data in feeds.items():
            rows = sorted(arrivals[index][1] for index in batch if arrivals[index][0] == feed)
            site.load("roof", feed, data.take(np.array(rows, int)))
        site.settle().restart()
    assert_equals_one_run(site, feeds)

    carbon = feeds["ocec"]
    carbon.values[5], carbon.values[9, 0] = (7.0, 1.0), np.nan
    for row in (5, 9):
        site.load("roof", "ocec", carbon.take(slice(row, row + 1)))
        site.settle()
    assert_equals_one_run(site, feeds)


def test_a_late_hour_refits_few_groups(tmp_path, monkeypatch):
    site, feeds = Site(tmp_path, "[stations.roof]\nsoc.min_samples = 3"), record(20)
    for feed, data in feeds.items():
        site.load("roof", feed, data)
    site.settle()
    fitted, fit = [], model.fit_groups
    monkeypatch.setattr(model, "fit_groups", lambda *a: fitted.append(len(a[2]) - 1) or fit(*a))
    start = int(feeds["ocec"].start[0]) + 10 * DAY
    site.send("roof", "ocec", sample(start, start + HOUR, {"oc": 5, "ec": 1}))
    site.settle()
    assert 0 < sum(fitted) <= 20


def test_health_and_status_say_what_is_awaited(tmp_path):
    site = Site(tmp_path, now="2024-01-10T01:01")
    start, end = site.now - HOUR - MINUTE, site.now - MINUTE
    site.send("roof", "ocec", sample(start, end, {"oc": 4, "ec": 1}))
    site.send("roof", "acsm", sample(start, end, {"so4": 3}))
    site.send("roof", "weather", sample(start - HOUR, start, {"wd": 10}))
    assert len(site.settle().read("carbon", "roof")) == 0
    assert "so4 from feed marga" in site.health("roof")["carbon"].message
    site.send("roof", "marga", sample(start, end, {"so4": 3}))
    assert site.settle().read("carbon", "roof").final.tolist() == [False]
    assert site.health("roof")["carbon"].state == "ok"
    site.now += 6 * HOUR
    assert site.settle().read("carbon", "roof").final.tolist() == [True]
    site.restart('[stations.roof]\nsoc.carbon_feed = "filter"')
    assert len(site.settle().read("carbon", "roof")) == 0


def test_health_names_a_clearly_better_tracer_until_it_is_chosen(tmp_path):
    start, columns = planted_record(np.random.default_rng(7), 10, tracer="nh4", gaps=0)
    data, said = Observations.of(start, start + HOUR, columns), {}
    site = Site(tmp_path, "[stations.roof]")
    for feed, names in FEEDS.items():
        site.load("roof", feed, data.select(names))
    for tracer in ("so4", "nh4"):
        site.restart(f'[stations.roof]\nsoc.tracer = "{tracer}"')
        said[tracer] = site.settle().health("roof").get("carbon tracer")
    assert "nh4 tracks SOC clearly better than so4" in str(said["so4"]) and not said["nh4"]
