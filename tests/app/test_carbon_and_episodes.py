"""The installed command on files, and from a real Mosquitto to a real InfluxDB."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from supersite import fit
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import HOUR, wall_clock
from supersite.connectors.exports.tables import value_columns, write_table
from tests.models.carbon.planted import FEEDS, planted_record
from tests.stream.city import beijing
from tests.stream.harness import Site, sample


def run_on(supersite, broker, messages):
    # The first run makes the session that the broker queues for.
    supersite("run", "--until-idle")
    broker.publish(messages[index] for index in np.random.default_rng(0).permutation(len(messages)))
    supersite("run", "--until-idle")


def test_beijing_shuffled_with_duplicates(shared, supersite, broker, influx, tmp_path):
    table = beijing(shared)
    city = f"[cities.beijing]\nstations = {list(table.columns)}\n"
    (tmp_path / "supersite.toml").write_text(broker.section + influx.section + city)
    rng, messages = np.random.default_rng(1), []
    for station in table:
        values = table[station].dropna().sample(frac=1, random_state=rng)
        samples = [sample(start, start + HOUR, {"pm25": value}) for start, value in values.items()]
        lists = [samples[first : first + 200] for first in range(0, len(samples), 200)]
        messages += [(f"supersite/{station}/pm", body) for body in lists + samples[:100]]
    run_on(supersite, broker, messages)

    known = pd.read_csv(shared / "network/beijing-episodes.csv")
    points = influx.query("SELECT value FROM episodes WHERE variable = 'end' AND valid = true")
    assert [point["time"] for point in points] == known.start.tolist()
    ends = pd.to_datetime([point["value"] for point in points], unit="ms", utc=True)
    assert ends.tolist() == pd.to_datetime(known.end).tolist()
    assert influx.query("SELECT value FROM events WHERE variable = 'alert'") == []

    supersite("fit", "episodes", shared / "network/beijing-pm25.csv", "-o", "fit")
    fitted = pd.read_csv(tmp_path / "fit/episodes.csv")
    live = pd.read_csv(io.StringIO(supersite("export", "episodes", "--city", "beijing").stdout))
    names = ["start", "end", "mean", "peak", "stations", "max_min_ratio"]
    pd.testing.assert_frame_equal(live[names], fitted[names])


def test_taichung_live_equals_one_run_on_the_file(shared, supersite, broker, influx, tmp_path):
    file = shared / "station/taichung-2021.csv"
    station = '[stations.taichung]\ntimezone = "Asia/Taipei"\n'
    (tmp_path / "supersite.toml").write_text(broker.section + influx.section + station)
    table = pd.read_csv(file)
    starts = pd.DatetimeIndex(table.Time, tz="Asia/Taipei").as_unit("us").asi8
    feeds = {
        "ocec": {"O_OC": "oc", "O_EC": "ec"},
        "marga": {"SO42-": "so4", "NO3-": "no3", "NH4+": "nh4"},
        "weather": {"WS": "ws", "WD": "wd"},
    }
    messages = [
        (f"supersite/taichung/{feed}", sample(start, start + HOUR, known))
        for feed, names in feeds.items()
        for start, row in zip(starts, table.to_dict("records"), strict=True)
        if (known := {name: row[title] for title, name in names.items() if pd.notna(row[title])})
    ]
    run_on(supersite, broker, messages)

    supersite("fit", "soc", file, "-o", "fit")
    fitted = pd.read_csv(tmp_path / "fit/carbon.csv")
    assert len(fitted) == len(table.dropna(subset=["O_OC", "O_EC", "SO42-"]))
    for name in ("poc", "soc", "poc_given_oc", "soc_given_oc", "k1", "k2"):
        query = (
            f"SELECT value, error, status FROM carbon WHERE variable = '{name}' AND valid = true"
        )
        live = pd.DataFrame(influx.query(query))
        assert live.time.tolist() == fitted.start.tolist() and set(live.status) == {"final"}
        np.testing.assert_allclose(live[["value", "error"]], fitted[[name, f"{name}_err"]], 1e-9)


def test_fit_soc_gives_dianshans_known_ratios(shared, supersite, tmp_path):
    supersite("fit", "soc", shared / "station/dianshan-0200.csv", "--groups", "none", "-o", "fit")
    summary = json.loads((tmp_path / "fit/summary.json").read_text())
    found = [summary[name] for name in ("k1", "k1_err", "k2", "k2_err")]
    assert found == pytest.approx([1.4393, 0.2784, 0.1980, 0.0542], abs=1e-4)
    assert min(summary["bic"], key=summary["bic"].get) == "so4"
    assert "Minimum ratio" in (tmp_path / "fit/report.html").read_text()


@pytest.mark.parametrize(
    ("method", "header", "cause"),
    [("soc", "oc,ec", "valid so4"), ("episodes", "north,south", "found for 2 (north, south)")],
)
def test_a_file_that_cannot_serve_says_why(supersite, tmp_path, method, header, cause):
    (tmp_path / "a.csv").write_text(
        f"start,end,{header}\n2021-02-01T00:00Z,2021-02-01T01:00Z,3,1\n"
    )
    assert cause in supersite("fit", method, "a.csv", "-o", "fit", fails=True).stderr


def test_a_seasonal_refit_equals_one_run_on_the_file(supersite, tmp_path):
    start, columns = planted_record(np.random.default_rng(0), 8, "2021-02-25", tracer="nh4", k2=0.6)
    data = Observations.of(start, start + HOUR, columns)
    write_table(value_columns(data), tmp_path / "roof.csv")
    site = Site(tmp_path, '[stations.roof]\ntimezone = "Asia/Taipei"', wall_clock())
    for feed, names in FEEDS.items():
        site.load("roof", feed, data.select(names))
    site.settle().processor.close()
    options = "--groups", "seasons", "--tracer", "auto"
    supersite("refit", "--name", "paper", "--workers", "1", *options)
    supersite("fit", "soc", "roof.csv", "-o", "fit", *options)
    refitted = pd.read_csv(io.StringIO(supersite("export", "carbon", "--run", "paper").stdout))
    fitted = pd.read_csv(tmp_path / "fit/carbon.csv")
    pd.testing.assert_frame_equal(refitted[fitted.columns], fitted)
    assert set(fitted.tracer) == {"nh4"}


def test_taichung_is_split_within_its_oc_and_told_of_ammonium(shared):
    result = fit.soc(shared / "station/taichung-2021.csv", timezone="Asia/Taipei")
    rows, better = result.tables["carbon"], result.summary["better_tracer"]
    miss = ((rows.poc_given_oc + rows.soc_given_oc) / rows.oc - 1).abs()
    assert (rows.poc_given_oc > rows.oc + 1e-9).mean() < 0.01 and (miss > 0.3).mean() < 0.03
    assert (better["tracer"], round(better["lead"])) == ("nh4", 672)
    assert "ammonium (nh4) tracks SOC clearly better than sulfate (so4)" in result.report.body()
