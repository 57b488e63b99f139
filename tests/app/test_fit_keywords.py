"""What a scientist hands to `fit`: several files, reworked frames and Python's own values."""

import logging
from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pytest

import supersite as ss
from supersite.app.methods.method import all_methods
from supersite.app.report import analyses
from supersite.app.report.document import Report
from tests.app.test_api import EXACT, HOURS, _in_own_folder, carbon  # noqa: F401
from tests.browser import browser, page  # noqa: F401

MASSES = [f"org_{mz}" for mz in range(41, 71)]


@pytest.fixture
def table(carbon):  # noqa: F811
    return ss.read(carbon)[["end", "oc", "ec", "so4"]]


@pytest.fixture
def organics():
    """Spectra, their profiles, and the contributions of HOA and OOA."""
    random = np.random.default_rng(1)
    profiles = random.dirichlet(np.ones(len(MASSES)), 2)
    parts = random.lognormal(1, 0.6, (len(HOURS), 2))
    noise = random.normal(0, 0.01, (len(HOURS), len(MASSES)))
    known = pd.DataFrame({"variable": MASSES, "HOA": profiles[0], "OOA": profiles[1]})
    return pd.DataFrame(parts @ profiles + noise, HOURS, MASSES), known, pd.DataFrame(parts, HOURS)


def test_several_tracers_and_a_table_of_errors(organics, caplog):
    spectra, profiles, parts = organics
    tracers = [parts.set_axis(["bc_ff", "soot"], axis=1), parts[1].rename("so4")]
    with caplog.at_level(logging.INFO, "supersite"):
        result = ss.fit.rcmb(spectra, profiles=profiles, tracers=tracers, errors=spectra * 0 + 0.01)
    assert "found: bc_ff" in caplog.text and "found: so4" in caplog.text
    assert "are tracers: soot" in caplog.text
    assert "sulfate" in result.report.body() and "black carbon" in result.report.body()
    assert not result.summary["errors_estimated"]
    for name, frame in result.tables.items():
        assert set(frame.attrs["units"]) == set(frame.select_dtypes("number")), name
    units = result.tables["contributions"].attrs["units"]
    assert (units["HOA"], units["org_ratio"]) == ("µg/m³", "1")
    assert set(result.tables["profiles"].attrs["units"].values()) == {"1"}


def test_a_second_file_is_refused_where_one_is_taken(organics):
    spectra, profiles, _ = organics
    with pytest.raises(ValueError, match="--profiles takes one file"):
        ss.fit.rcmb(spectra, profiles=[profiles, profiles])
    command = next(m for m in all_methods() if m.name == "rcmb").as_command()
    with pytest.raises(ValueError, match="--profiles takes one file"):
        command(["s.csv"], "out", profiles=["a.csv", "b.csv"])


def test_every_method_takes_the_reading_options(supersite, carbon):  # noqa: F811
    for method in all_methods():
        assert {"stamps", "interval", "time_zero", "sheet"} <= method.options.keys()
    carbon.to_csv("ends.csv", index_label="time")
    supersite("fit", "soc", "ends.csv", "--stamps", "end", "--tracer", "SO4", "-o", "out")
    assert pd.Timestamp(pd.read_csv("out/carbon.csv")["end"][0]) == HOURS[0]


@pytest.mark.parametrize(
    "rework",
    [
        lambda f: f.resample("3h").mean(),
        lambda f: f.resample("2h").mean().reset_index(),
        lambda f: f.resample("D").median(),
        lambda f: f.shift(-8, freq="h"),
        lambda f: f.shift(8, freq="h"),
        lambda f: f.tz_localize(None),
    ],
)
def test_an_end_that_pandas_spoilt_is_refused(table, rework):
    with pytest.raises(ValueError, match="drop the column `end`"):
        ss.fit.soc(rework(table), **EXACT)


def test_sound_ends_pass(table):
    assert ss.fit.soc(table.iloc[::2], **EXACT).summary["hours"] == 60
    means = table.drop(columns="end").resample("3h").mean()
    assert ss.fit.soc(means, **EXACT).summary["hours"] == 120
    means.assign(end=means.index + timedelta(hours=2)).to_csv("two_of_three.csv")
    assert ss.fit.soc(ss.read("two_of_three.csv"), **EXACT).summary["hours"] == 80


@pytest.mark.parametrize(
    "zone", ["Asia/Taipei", "dateutil/Asia/Taipei", timezone(timedelta(hours=8))]
)
def test_a_frames_zone_is_the_local_one(table, zone):
    found = ss.fit.soc(table.tz_convert(zone)).tables["carbon"]
    pd.testing.assert_frame_equal(found, ss.fit.soc(table, timezone="UTC+8").tables["carbon"])
    in_utc = ss.fit.soc(table.tz_convert(zone), timezone="UTC").tables["carbon"]
    pd.testing.assert_frame_equal(in_utc, ss.fit.soc(table).tables["carbon"])
    assert not found.equals(in_utc)


def test_pythons_own_values(table, organics):
    for window in (pd.Timedelta("30D"), timedelta(30), np.timedelta64(30, "D")):
        settings = ss.fit.soc(table, window=window, tracer="SO4", **EXACT).summary["settings"]
        assert (settings["window"], settings["tracer"]) == ("30d", "so4")
    with pytest.raises(ValueError, match="not one of so4, no3, nh4, auto"):
        ss.fit.soc(table, tracer="lead")
    with pytest.raises(ValueError, match="'HOA=much' must be written"):
        ss.fit.protocol(organics[0], a_values={"HOA": "much"})


def test_the_report_gives_disp(organics):
    result = ss.fit.pmf(organics[0], errors=organics[0] * 0 + 0.01, factors=2, disp=True)
    body = result.report.body()
    assert f"fall of Q was {result.summary['disp']['q_drop']:.3g}" in body and "Swaps" in body


@pytest.mark.parametrize("count", [7, 8, 9])
def test_tiles_and_time_axes_line_up(page, tmp_path, count):  # noqa: F811
    report = Report("Layout").key_figures({f"S{n}": "37 ± 15%" for n in range(count)})
    start = HOURS.tz_localize(None).to_numpy()
    parts = {"A": np.where(np.isin(np.arange(120), [1, 118]), np.nan, 1.0)}
    analyses.parts_over_time(
        report, start, start + np.timedelta64(1, "h"), parts,
        errors=parts, total=parts, timezone="UTC", quantity="A", caption="",
    )  # fmt: skip
    report.write(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    boxes = [tile.bounding_box() for tile in page.locator(".tiles dd").all()]
    assert len({box["y"] for box in boxes}) == 1 and boxes[0]["height"] < 30
    page.wait_for_function("document.querySelectorAll('.js-plotly-plot .xtick').length > 1")
    page.wait_for_function("document.querySelectorAll('.js-plotly-plot').length == 2")
    ranges = page.locator(".js-plotly-plot").evaluate_all("p => p.map(x => x.layout.xaxis.range)")
    assert ranges[0] == ranges[1]


def test_the_protocols_tables_have_units(shared):
    spectra = shared / "acsm/rusanen-spectra.csv"
    result = ss.fit.protocol(spectra, a_values={"HOA": 0.1}, runs=6, window=timedelta(14))
    for name, frame in result.tables.items():
        assert set(frame.attrs["units"]) == set(frame.select_dtypes("number")), name
    units = result.tables["windows"].attrs["units"]
    assert (units["HOA"], units["a_HOA"]) == ("µg/m³", "1")
    assert result.tables["runs"]["a_HOA"].max() <= 0.1
