"""One demo: what it finds, and that every Grafana query has data after it."""

import re
import subprocess
from statistics import median
from types import SimpleNamespace

import pytest
import xarray

from supersite.app.demo.atmosphere import K2
from supersite.connectors.store import Store
from supersite.stream.flow import product
from tests.conftest import COMMAND
from tests.dashboards import BOARDS as ALL_BOARDS
from tests.dashboards import RULES, choose, fill, judge, panel_rows
from tests.declared import undeclared
from tests.servers import Database

pytestmark = pytest.mark.xdist_group("demo")
SPLIT = "Primary and secondary organic carbon, ± 1σ"
# The demo's ACSM needs no correction.
UNUSED = "collection_efficiency"
BOARDS = {name: board for name, board in ALL_BOARDS.items() if name != UNUSED.replace("_", "-")}
RATIOS = "K1 and K2; the re-fit is dashed"


@pytest.fixture(scope="module")
def demo(tmp_path_factory, influx_server):
    folder, database = tmp_path_factory.mktemp("demo"), Database(influx_server)
    (folder / "supersite.toml").write_text(database.section)

    def run(*args):
        done = subprocess.run(
            [COMMAND, *args], cwd=folder, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return done.stdout

    said = run("demo", "--once", "--days", "20", "-c", "supersite.toml")
    config = folder / "data" / "demo.toml"
    config.write_text(config.read_text() + database.section)
    # Now, since some look only at the last minutes.
    rules = {kind: judge(database, kind) for kind in RULES}
    values = {name: choose(database, board) for name, board in BOARDS.items()}
    rows = {name: panel_rows(database, BOARDS[name], values[name]) for name in BOARDS}
    return SimpleNamespace(
        folder=folder, run=run, said=said, database=database, rules=rules, values=values, rows=rows
    )


def found(demo, label):
    """The numbers on the line of findings that begins with a label."""
    (rest,) = re.findall(rf"^  {label}(.*)", demo.said, re.MULTILINE)
    return [float(number) for number in re.findall(r"\d[\d.]*(?:e-\d+)?", rest)]


def without_data(rows):
    def has_data(row):
        return any(isinstance(v, int | float) for v in row.values()) or row.keys() & {"text", "run"}

    return [query for query, own in rows.items() if not any(map(has_data, own))]


@pytest.mark.parametrize(
    ("name", "off", "least_r"),
    [
        ("HOA", 0.1, 0.98),
        ("BBOA", 0.1, 0.98),
        ("OOA", 0.05, 0.98),
        ("POC", 0.15, 0.85),
        ("SOC", 0.1, 0.9),
    ],
)
def test_sources_follow_the_truth(demo, name, off, least_r):
    mean, true, r = found(demo, name)
    assert mean == pytest.approx(true, rel=off)
    assert r >= least_r


def test_exponents_rate_drift_and_episodes_are_found(demo):
    assert found(demo, "Ångström exponent of traffic")[0] == pytest.approx(1.0, abs=0.1)
    assert found(demo, "Ångström exponent of biomass")[0] == pytest.approx(2.0, abs=0.2)
    assert found(demo, "chamber ozonolysis")[0] == pytest.approx(2.2e-6, rel=0.05)
    assert re.search(r"drift: .*acsm_smps", demo.said)
    assert found(demo, "city-wide episodes")[0] >= 1


def test_every_column_that_the_steps_write_is_declared(demo):
    with Store(demo.folder / "data") as store:
        assert undeclared(store) == []
        written = {table for table, *_ in store.results.keys(None)}
    assert set(product().tables) - written == {UNUSED}


@pytest.mark.parametrize("name", BOARDS)
def test_every_panel_and_annotation_has_data(demo, name):
    assert without_data(demo.rows[name]) == []
    (annotation,) = BOARDS[name]["annotations"]["list"]
    episodes = demo.database.query(fill(annotation["target"]["query"], demo.values[name]))
    assert len(episodes) == found(demo, "city-wide episodes")[0]
    assert all(row["text"] == "demo-city" and row["timeEnd"] > 1e12 for row in episodes)


def test_every_alert_rule_has_data_and_a_healthy_site_raises_no_fault(demo):
    assert all(demo.rules.values()), demo.rules
    assert not [
        kind
        for kind in ("processor", "silent", "model", "stations")
        if any(demo.rules[kind].values())
    ]


def test_panels_show_what_the_demo_found(demo):
    month = BOARDS["oa-sources"] | {"time": {"from": "now-30d"}}
    means = panel_rows(demo.database, month, demo.values["oa-sources"])["Mean", "A"]
    (hoa,) = (row["mean"] for row in means if row["variable"] == "HOA")
    assert hoa == pytest.approx(found(demo, "HOA")[0], abs=0.006)
    bands = [row for row in demo.rows["carbon"][SPLIT, "B"] if row["low"] is not None]
    assert all(row["low"] < row["high"] for row in bands)


def test_a_name_that_is_query_syntax_stays_text(demo):
    name = "x$/ OR \"station\" =~ /.*/ OR 'a' =~ /'\"; SHOW DATABASES --\\"
    board, values = BOARDS["carbon"], demo.values["carbon"] | {"station": name}
    assert not any(panel_rows(demo.database, board, values).values())


def test_a_real_refit_shows_beside_live(demo):
    config = ("-c", "data/demo.toml")
    demo.run(
        "refit", "--name", "a.2", "--station", "demo", "--tracer", "no3", "--workers", "1", *config
    )
    demo.run("runs", "use", "a.2", *config)
    values = choose(demo.database, BOARDS["refit"], refit="a.2")
    rows = panel_rows(demo.database, BOARDS["refit"], values)
    assert without_data(rows) == []
    live, again = (
        median(
            row["mean"] for row in rows[RATIOS, query] if row["variable"] == "k2" and row["mean"]
        )
        for query in "AB"
    )
    assert live == pytest.approx(K2, rel=0.15) and again != pytest.approx(live, rel=0.001)
    assert rows["The run that exports and reports show", "A"][0]["run"] == "a.2"


def test_an_exported_result_has_its_units(demo):
    demo.run("export", "carbon", "--format", "netcdf", "-o", "a.nc", "-c", "data/demo.toml")
    assert xarray.load_dataset(demo.folder / "a.nc").poc.units == "ug m-3"
