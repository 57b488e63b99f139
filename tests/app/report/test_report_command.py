import json
import re

import numpy as np
import pytest

from supersite.app.report.site.full_report import choose_place, parse_sectors
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import BEGINNING, DAY, FOREVER, HOUR, parse_time
from supersite.connectors.store.runs.view import RunView
from tests.stream.harness import Site

START = parse_time("2010-07-20")
TOML = """
[stations.site]
timezone = "Asia/Tokyo"
[cities.town]
stations = ["a", "b", "c", "d"]
supersites = ["site"]
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Twenty days. EC peaks at 08:00 local time, and sulfate triples in one day's episode."""
    site, rng = Site(tmp_path_factory.mktemp("site"), TOML), np.random.default_rng(0)
    hours = np.arange(START, START + 20 * DAY, HOUR)
    episode = hours // DAY == START // DAY + 15
    ec = np.where((hours // HOUR + 9) % 24 == 8, 3, 1) * rng.uniform(0.8, 1.2, len(hours))
    so4 = np.where(episode, 3, 1) * rng.uniform(3, 5, len(hours))
    weather = {
        name: rng.uniform(1, top, len(hours)) for name, top in (("ws", 5), ("wd", 90), ("temp", 30))
    }
    feeds = {"ocec": {"oc": 2 * ec + so4 / 2, "ec": ec}, "marga": {"so4": so4}, "weather": weather}
    for instrument, values in feeds.items():
        site.load("site", instrument, Observations.of(hours, hours + HOUR, values))
    for station in "abcd":
        site.load(station, "pm", Observations.of(hours, hours + HOUR, {"pm25": 10 + 40 * episode}))
    return site.settle()


def test_a_station_report_holds_the_planted_patterns(site, supersite, shared, tmp_path):
    houston = shared / "trajectories/houstonaug300.0summer2010080100"
    supersite("report", "-c", site.folder / "supersite.toml", "--trajectories", houston)
    html = (tmp_path / "report.html").read_text()
    figures = json.loads(re.search(r'application/json">(.*?)</script>', html)[1])
    diurnal = next(figure for figure in figures if figure["title"] == "Diurnal cycle")
    assert np.argmax(next(t["y"] for t in diurnal["data"] if t.get("name") == "POC")) == 8
    increments = html.split("<h2>Increments at site")[1].split("</table>")[0]
    assert float(re.findall(r">([\d.]+)</td>", increments)[-1]) == pytest.approx(3, rel=0.15)
    titles = set(re.findall("<h2>(.*)</h2>", html))
    assert {
        "Wind plots of POC and SOC",
        "SOC drivers by day and night",
        "Time over land",
        "Settings",
    } <= titles
    assert "<dt>soc.tracer</dt><dd>so4</dd>" in html


def test_a_city_report_keeps_to_its_range(site, supersite):
    options = ["-c", site.folder / "supersite.toml", "--city", "town", "-o", "-"]
    html = supersite("report", *options, "--from", "2010-08-04T12:00").stdout
    assert "2010-08-04 21:00 to 2010-08-09 09:00 (Asia/Tokyo)" in html
    assert "<dt>Episode hours</dt><dd>12 <small>of 108" in html


@pytest.mark.parametrize(
    ("station", "city", "span", "message"),
    [
        ("sight", None, (BEGINNING, FOREVER), "no data for 'sight': --station site, --city town"),
        ("site", "town", (BEGINNING, FOREVER), "not both"),
        ("site", None, (0, DAY), "site has data from 2010-07-20"),
    ],
)
def test_mistakes_are_named(site, station, city, span, message):
    with RunView(site.config.data_path) as run, pytest.raises(ValueError, match=message):
        choose_place(site.config, run, station, city, span)


def test_a_malformed_sector_is_refused():
    with pytest.raises(ValueError, match="must look like clean=270-15"):
        parse_sectors(["clean=270-400"])
