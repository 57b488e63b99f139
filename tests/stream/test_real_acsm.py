"""A real day of ACSM spectra through Mosquitto, read back from InfluxDB."""

import pandas as pd
import pytest

from supersite.connectors.formats import read_file
from supersite.connectors.mqtt import messages
from supersite.connectors.read_options import ReadOptions

SOURCES = ["HOA", "BBOA", "SV-OOA", "LV-OOA"]


def test_sources_and_residual_equal_measured_organics(shared, tmp_path, broker, influx, supersite):
    day = shared / "acsm/sgpaosacsmC1.b1.20120601.002649.cdf"
    (tmp_path / "supersite.toml").write_text(
        f"{broker.section}{influx.section}[stations.sgp]\nrcmb.sources = {SOURCES}\n"
        f"rcmb.profiles = '{shared / 'acsm/reference-profiles.csv'}'\n"
    )
    supersite("run", "--until-idle")
    data = read_file(day, ReadOptions()).observations
    single = (data.take(slice(row, row + 1)) for row in reversed(range(len(data))))
    broker.publish(("supersite/sgp/acsm", *messages.encode(sample)) for sample in single)
    supersite("run", "--until-idle")

    query = "SELECT value, error, status FROM oa_sources WHERE valid = true GROUP BY variable"
    points = pd.DataFrame(influx.query(query))
    sources = points.pivot(index="time", columns="variable", values="value")
    assert sorted(sources.columns) == sorted([*SOURCES, "residual"])
    assert set(points.status) == {"final"}
    assert (points.error[points.variable != "residual"] > 0).all()
    assert sources[SOURCES].mean().idxmax() == "LV-OOA"

    edges = pd.date_range("2012-06-01", periods=9, freq="3h").as_unit("us").asi8
    overlap = (data.end.clip(max=edges[1:, None]) - data.start.clip(min=edges[:-1, None])).clip(0)
    measured = overlap @ data.value("org") / overlap.sum(axis=1)
    assert sources.sum(axis=1).tolist() == pytest.approx(measured)

    supersite("fit", "rcmb", day, "-o", "fit")
    fitted = pd.read_csv(tmp_path / "fit/contributions.csv")
    assert fitted[SOURCES].to_numpy() == pytest.approx(sources[SOURCES].to_numpy())
