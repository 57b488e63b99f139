"""`supersite.open`, `read` and `fit`, against the commands and against planted truth."""

import inspect
import json

import numpy as np
import pandas as pd
import pytest

import supersite as ss
from supersite.app.methods.method import all_methods
from supersite.connectors.formats import read_file
from supersite.connectors.store import Store
from supersite.stream.engine.columns import ORGANIC_CARBON
from tests.browser import browser, page  # noqa: F401
from tests.kinetics_systems import CHAIN, TIME
from tests.stream.harness import Site

HOURS = pd.date_range("2021-02-01", periods=120, freq="h", tz="UTC")
SMALL = {"relative": 0.02, "absolute": 0.01}
EXACT = {"groups": "none", "oc_error": SMALL, "ec_error": SMALL, "ion_error": SMALL}
CONFIG = """
[stations.hill]
timezone = "Asia/Taipei"
soc.groups = "none"
instruments.marga.calibrations = [{from = 2020-01-01, variables = ["so4"], slope = 2}]
"""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def carbon():
    ec, so4 = np.random.default_rng(0).lognormal([[0], [1.5]], 0.4, (2, len(HOURS)))
    return pd.DataFrame({"oc": 1.5 * ec + 0.3 * so4, "ec": ec, "so4": so4}, HOURS)


@pytest.fixture
def site(tmp_path, carbon):
    live = Site(tmp_path, CONFIG)
    for feed, names in (("ocec", ["oc", "ec"]), ("marga", ["so4"])):
        carbon[names].to_csv(f"{feed}.csv", index_label="start")
        live.load("hill", feed, read_file(f"{feed}.csv").observations)
    live.settle()
    (tmp_path / "supersite.toml").write_text(CONFIG)
    return ss.open(tmp_path)


def test_a_frame_gives_the_commands_folder(supersite, shared, tmp_path):
    path, zone = shared / "station/taichung-2021.csv", "Asia/Taipei"
    supersite("fit", "soc", path, "--timezone", zone, "--k1-prior", "2,0.5", "-o", "command")
    frame = ss.read(path, timezone=zone)
    assert (frame.index.name, str(frame.index.tz)) == ("start", "UTC")
    assert frame.attrs["units"]["oc"] == "µg/m³"
    result = ss.fit.soc(frame, timezone=zone, k1_prior=(np.int64(2), 0.5), output="python")
    ours, theirs = (tmp_path / folder for folder in ("python", "command"))
    assert (ours / "carbon.csv").read_bytes() == (theirs / "carbon.csv").read_bytes()
    assert result.summary == json.loads((ours / "summary.json").read_text())
    commands = json.loads((theirs / "summary.json").read_text())
    assert result.summary == commands | {"inputs": result.summary["inputs"]}
    table = result.tables["carbon"]
    written = pd.read_csv("command/carbon.csv", index_col="start", parse_dates=["start"])
    pd.testing.assert_series_equal(table["soc"], written["soc"])
    assert table.attrs["units"]["poc_err"] == ORGANIC_CARBON


def in_nanograms(frame):
    frame = frame * [1000, 1000, 1]
    frame.attrs["units"] = {"oc": "ng/m3", "ec": "ng/m3"}
    return frame


SHAPES = {
    "local index": lambda f: f.tz_convert("Asia/Taipei").tz_localize(None),
    "zoned index": lambda f: f.tz_convert("America/Denver").rename_axis("Date"),
    "periods": lambda f: f.tz_convert("Asia/Taipei").tz_localize(None).to_period("h"),
    "column": lambda f: f.reset_index(names="time").iloc[::-1],
    "column and index": lambda f: f.assign(time=f.index),
    "text": lambda f: f.reset_index(names="time").astype(str).astype(object),
    "nullable": lambda f: f.convert_dtypes().rename(columns={"oc": "OC", "so4": "Sulfate"}),
    "several": lambda f: [f[["oc", "ec"]], f["so4"]],
    "units": in_nanograms,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_users_frame_of_any_shape_gives_the_same_result(carbon, shape):
    before = carbon.copy()
    plain = ss.fit.soc(carbon, **EXACT)
    assert plain.summary["k1"] == pytest.approx(1.5, abs=0.1)
    found = ss.fit.soc(SHAPES[shape](carbon), timezone="Asia/Taipei", **EXACT)
    pd.testing.assert_series_equal(found.tables["carbon"]["soc"], plain.tables["carbon"]["soc"])
    pd.testing.assert_frame_equal(carbon, before)


def test_errors_follow_the_unit_of_their_values(carbon):
    frame = in_nanograms(carbon).assign(oc_err=100.0)
    np.testing.assert_allclose(ss.read(frame)["oc_err"], 0.1)


def test_a_frames_stamps_may_be_ends(carbon):
    assert ss.read(carbon, stamps="end")["end"].tolist() == HOURS.tolist()


def test_a_frame_is_not_converted_twice(tmp_path, carbon):
    (tmp_path / "supersite.toml").write_text('[stations.a.instruments.marga.units]\nso4 = "ng/m3"')
    (1000 * carbon["so4"]).to_csv("ions.csv", index_label="start")
    ions = ss.read("ions.csv", instrument="marga")
    result = ss.fit.soc(carbon[["oc", "ec"]], ions, **EXACT)
    assert result.summary["k2"] == pytest.approx(0.3, abs=0.03)


def test_mistakes_name_their_cause(carbon):
    with pytest.raises(ValueError, match=r"^frame: .*times"):
        ss.fit.soc(carbon.reset_index(drop=True))
    with pytest.raises(ValueError, match="tracer"):
        ss.fit.soc(carbon, tracer="lead")
    with pytest.raises(ValueError, match="gas-unit"):
        ss.fit.water(carbon, gas_unit="ppm")
    with pytest.raises(ValueError, match="cannot name"):
        ss.fit.soc({"../a": carbon})
    with pytest.raises(TypeError, match="grups"):
        ss.fit.soc(carbon, grups="none")
    with pytest.raises(TypeError, match="ndarray"):
        ss.fit.soc(carbon.to_numpy())


def test_a_table_equals_export_and_changes_nothing(site, supersite, tmp_path):
    start = pd.Timestamp("2021-02-02 08:00", tz="Asia/Taipei")
    supersite("export", "carbon", "--from", "2021-02-02", "-o", "carbon.parquet")
    watcher = Store(tmp_path / "data")
    before = watcher.version()
    table = site.table("carbon", station="hill", start=start)
    pd.testing.assert_frame_equal(table, pd.read_parquet("carbon.parquet").set_index("start"))
    assert (table.index[0], table.attrs["units"]["soc"]) == (start, ORGANIC_CARBON)
    assert site.stations == ["hill"] and "carbon" in site.tables
    for name in site.tables:
        assert "units" in site.table(name).attrs
    assert site.table("carbon", end="2020-01-01").empty
    with watcher:
        assert watcher.version() == before


def test_a_table_is_read_while_another_connection_writes(site, tmp_path):
    with Store(tmp_path / "data") as store, store.transaction():
        store.put("pending", 1)
        assert len(site.table("carbon")) == len(HOURS)


@pytest.mark.parametrize(
    ("name", "raw"), [("observations", True), ("observations", False), ("aligned", False)]
)
def test_a_stored_table_is_calibrated_once(site, carbon, name, raw):
    table = site.table(name, raw=raw)
    np.testing.assert_allclose(table["so4"].dropna(), carbon["so4"] * (1 if raw else 2))
    assert ss.fit.soc(table).summary["k2"] == pytest.approx(ss.fit.soc(carbon).summary["k2"])


def test_pmf_takes_frames_of_values_and_errors():
    rng = np.random.default_rng(1)
    sources = rng.lognormal(0, 1, (len(HOURS), 2))
    values = pd.DataFrame(sources @ [[1, 2, 0, 0, 1], [0, 0, 3, 1, 1]], HOURS, [*"abcd", "1,3-x"])
    result = ss.fit.pmf(values, errors=0.05 * values + 0.01, factors=2, runs=3, bad=["1,3-x"])
    found = result.tables["contributions"]
    assert found.index.equals(HOURS) and result.summary["variables"] == 4
    assert np.corrcoef(found.T, sources.T)[:2, 2:].max(axis=1).min() > 0.99


def test_episodes_take_a_frame_a_station():
    pm25 = 10 + 40 * ((np.arange(len(HOURS)) // 12) == 3) + np.sin(np.arange(len(HOURS)))
    frames = {name: pd.DataFrame({"pm25": pm25}, HOURS) for name in ("a", "b")}
    for given in (frames, list(frames.values()), pd.DataFrame({"a": pm25, "b": pm25}, HOURS)):
        table = ss.fit.episodes(given, min_stations=2).tables["episodes"]
        assert (table.index.tolist(), table["hours"].tolist()) == ([HOURS[36]], [12])


def test_kinetics_takes_frames_of_elapsed_time():
    runs = [CHAIN.run(rng, 0.001) for rng in np.random.default_rng(0).spawn(3)]
    elapsed = pd.to_timedelta(TIME, "s")
    frames = {
        f"run {n}.5": pd.DataFrame(r.values, elapsed, r.variables) for n, r in enumerate(runs)
    }
    result = ss.fit.kinetics(frames, resamples=0)
    assert [each["name"] for each in result.summary["experiments"]] == list(frames)
    assert min(result.summary["r_squared"].values()) > 0.99


def test_a_notebook_draws_the_report(page, carbon, tmp_path):  # noqa: F811
    shown = ss.fit.soc({'"><b>a': carbon}, groups="none")._repr_html_()
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8">{shown}', "utf-8")
    page.goto((tmp_path / "notebook.html").as_uri())
    report = page.frame_locator("iframe")
    report.locator(".plot svg").first.wait_for()
    report.locator("nav a").last.click()
    assert report.locator("header p").inner_text() == '"><b>a'


@pytest.mark.parametrize("method", all_methods(), ids=lambda method: method.name)
def test_every_option_is_a_keyword_with_help(method):
    function = getattr(ss.fit, method.name)
    options = inspect.signature(method.as_command()).parameters
    assert options.keys() <= inspect.signature(function).parameters.keys()
    assert all(setting.meaning for setting in method.settings.values())
