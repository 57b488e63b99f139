"""The flags of checks, on the page's charts."""

import numpy as np
import pytest

from supersite.app.report.site import flagged, place_view
from supersite.app.web.page import page as view
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, MINUTE, parse_time
from tests.app.web.serving import served
from tests.browser import browser, page  # noqa: F401
from tests.stream.harness import Site

START, STEP = parse_time("2021-03-01"), 10 * MINUTE
TIMES = np.arange(START, START + 3 * DAY, STEP)
MIDDLES = ((TIMES + STEP // 2) // 1000).tolist()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Samples 30 and 400 are out of range, and 200 is a spike that stays valid."""
    site = Site(tmp_path_factory.mktemp("site"), now=START + 3 * DAY)
    values = 10 + np.sin(np.arange(len(TIMES)) / 9)
    values[[30, 200, 400]] = -500, 40, -600
    site.load("s", "pm", Observations.of(TIMES, TIMES + STEP, {"pm25": values}))
    site.load("s", "marga", Observations.of(TIMES, TIMES + STEP, {"so4": values}))
    return site.settle()


def ticks(site, **choice):
    traces = view(site.config, choice, site.now)["figures"][0]["data"]
    return {trace["name"]: trace["x"] for trace in traces if trace.get("yaxis") == "y2"}


@pytest.mark.parametrize("name", ["overview", "composition", "explore"])
def test_lines_stacks_and_explore_show_what_the_checks_found(site, name):
    assert ticks(site, view=name) == {
        "invalid samples": [MIDDLES[30], MIDDLES[400]],
        "marked, still valid": [MIDDLES[200]],
    }


def test_a_long_range_marks_every_invalid_stretch_and_gives_the_flags_of_the_newest(
    site, monkeypatch
):
    monkeypatch.setattr(place_view, "MOST_SAMPLES", 100)
    assert ticks(site) == {"invalid samples": [MIDDLES[30], MIDDLES[400]]}
    monkeypatch.setattr(flagged, "MOST_STRETCHES", 1)
    assert ticks(site) == {
        "invalid samples": [MIDDLES[400]],
        "invalid or missing samples": [(TIMES[30] + 30 * MINUTE) // 1000],
    }


def test_a_tick_tells_its_reason_and_leaves_the_scale_alone(page, site):  # noqa: F811
    with served(site) as url:
        page.goto(url)
        tick = page.locator(".subplot.xy2 .point, .overplot .xy2 .point").last.bounding_box()
        page.mouse.move(tick["x"] + 1, tick["y"] + 2)
        page.wait_for_selector(".hoverlayer :text('-600: flag 459 (out of range')")
        assert page.evaluate("document.querySelector('.plot')._fullLayout.yaxis.range[0]") > 0
