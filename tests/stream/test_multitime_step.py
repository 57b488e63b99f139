import numpy as np
import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY
from tests.multitime_campaign import START, simulate
from tests.stream.harness import Site

TOML = """
[stations.hill]
instruments.xact.kind = "filter"
[stations.hill.multitime]
feeds = ["xact", "photometer", "filter"]
starts = 3
resamples = 8
sources = { traffic = ["Cu"], biomass = ["levoglucosan", "K"], sulfate = ["S"], dust = ["Si"] }
"""


@pytest.fixture(scope="module")
def campaign():
    return simulate(4, 1, hours=40 * 24)


def observations(campaign):
    hourly, filters = (
        Observations(f.start, f.end, f.variables, f.values, f.errors) for f in campaign.feeds
    )
    optical = [name for name in hourly.variables if name.startswith("babs")]
    metals = hourly.select(name for name in hourly.variables if name not in optical)
    return {"xact": metals, "photometer": hourly.select(optical), "filter": filters}


def test_late_filters_revise_the_fit_and_arrival_order_changes_nothing(tmp_path, campaign):
    data, now = observations(campaign), START + 40 * DAY
    site = Site(tmp_path / "late", TOML, now)
    for name in ("xact", "photometer"):
        site.load("hill", name, data[name])
    early = site.settle().read("multitime_optics", "hill").data
    assert early.value("biomass_aae") == pytest.approx(1.85, abs=0.1)
    assert np.isnan(early.value("traffic_mac_780")).all()
    assert "no MAC" in site.health("hill")["multitime"].message

    site.load("hill", "filter", data["filter"])
    optics = site.settle().read("multitime_optics", "hill").data
    assert optics.value("traffic_mac_780") == pytest.approx(8, rel=0.12)
    assert (optics.error("traffic_aae") > 0).all()
    rows = site.read("multitime_sources", "hill")
    assert len(rows) == 40 * 24
    assert rows.final[0]
    assert not rows.final[-1]
    for number, name in enumerate(campaign.sources):
        assert np.corrcoef(rows.data.value(name), campaign.contributions[:, number])[0, 1] > 0.9

    other = Site(tmp_path / "backwards", TOML, now)
    for name in ("filter", "photometer", "xact"):
        half = len(data[name]) // 2
        for part in (slice(half, None), slice(half)):
            other.load("hill", name, data[name].take(part))
            other.settle()
    for table in ("multitime_sources", "multitime_optics"):
        mine, theirs = site.read(table, "hill").data, other.read(table, "hill").data
        np.testing.assert_array_equal(mine.values, theirs.select(mine.variables).values)

    site.restart('[stations.hill]\ninstruments.xact.kind = "filter"\n')
    assert not len(site.settle().read("multitime_sources", "hill"))


def test_a_source_without_a_tracer_waits(tmp_path, campaign):
    site = Site(tmp_path, TOML)
    site.load("hill", "photometer", observations(campaign)["photometer"].take(slice(100)))
    health = site.settle().health("hill")["multitime"]
    assert health.state == "waiting"
    assert "a tracer of traffic: Cu" in health.message


def test_a_rolling_fit_needs_named_sources(tmp_path):
    with pytest.raises(ValueError, match="each source's tracers"):
        Site(tmp_path, '[stations.hill.multitime]\nfeeds = ["filter"]\nfactors = 4\n')
