from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from supersite.app.exporting.exchange import write_exchange
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import HOUR, parse_time
from supersite.connectors.formats import read_file
from supersite.connectors.read_options import ReadOptions
from supersite.stream.config import parse_config

START = parse_time("2020-12-31T22:00") + np.array([0, 1, 2, 3, 7]) * HOUR
SECTION = {"size_cut": "pm2.5", "volume": "standard", "ebas": {"station_code": "HU0002R"}}
CONFIG = parse_config(
    {"stations": {"s": {"latitude": 47.0, "instruments": {"marga": SECTION}}}}, Path()
)


def samples():
    values = {
        "so4": [3.25, -0.125, np.nan, 99.9, 1234.5],
        "hno3": [1, 2, 3, 4, 5],
        "Fe": [1e-4, 2e-4, 3e-4, 4e-4, 5e-4],
        "co": [0.1, 0.2, 0.3, 0.4, 0.5],
        "temp": [-5, 0, 5, 10, 15],
        "bc_880": [1, 2, 3, 4, 5],
        "dndlogdp_14.6": [10, 20, 30, 40, 50],
        "dndlogdp_100": [1e5, 2e5, 3e5, 4e5, 5e5],
    }
    data = Observations.of(START, START + HOUR, values, {"so4": np.full(5, 0.5)})
    return data.with_flag(699, data.values == 99.9).with_flag(147, data.values == -0.125)


def export(format, path, data=None, instrument="marga"):
    write_exchange(format, samples() if data is None else data, path, CONFIG, "s", instrument)
    return path


def test_ebas_comes_back_with_values_errors_flags_and_volume(tmp_path):
    reading, data = read_file(export("ebas", tmp_path / "a.nas"), ReadOptions()), samples()
    back = reading.observations.select(data.variables)
    assert (back.start.tolist(), back.end.tolist()) == (data.start.tolist(), data.end.tolist())
    assert back.values == pytest.approx(data.values, rel=1e-4, nan_ok=True)
    assert back.error("so4") == pytest.approx([0.5, 0.5, np.nan, 0.5, 0.5], nan_ok=True)
    assert np.array_equal(back.flagged([699, 147]), data.flagged([699, 147]))
    assert np.array_equal(back.flagged([999]), np.isnan(data.values))
    assert reading.volume == "standard"


def test_ebas_header_counts_its_lines_and_says_sulfate_is_not_sulfur(tmp_path):
    lines = export("ebas", tmp_path / "a.nas").read_text().splitlines()
    count, columns = int(lines[0].split()[0]), int(lines[9])
    assert lines[count - 1].startswith("starttime endtime so4 flag_so4")
    assert int(lines[13 + columns]) == count - 14 - columns
    assert {len(line.split()) for line in lines[count - 1 :]} == {columns + 1}
    assert lines[13] == "sulphate_total, ug/m3"
    assert "Station code:                 HU0002R" in lines


def test_a_sunset_file_exports_as_its_published_ebas_file(shared, tmp_path):
    raw = read_file(shared / "ocec/20171128_kpuszta_LCRes.csv", ReadOptions(timezone="UTC+1"))
    path = export("ebas", tmp_path / "a.nas", raw.observations, "ocec")
    files = (path, shared / "ocec/20171128_kpuszta_ebas.nas")
    ours, published = (read_file(f, ReadOptions()).observations.masked() for f in files)
    assert ours.start.tolist() == published.start.tolist()
    assert ours.value("oc") == pytest.approx(published.value("oc"), abs=6e-4, nan_ok=True)


def test_netcdf_opens_in_xarray_with_invalid_values_masked(tmp_path):
    with xr.open_dataset(export("netcdf", tmp_path / "a.nc")) as file:
        assert file.time_bounds.values[0].astype("M8[us]").view(int).tolist() == START[:2].tolist()
        assert file.so4.values == pytest.approx([3.25, -0.125, np.nan, np.nan, 1234.5], nan_ok=True)
        assert (file.so4.units, file.so4.ancillary_variables) == ("ug m-3", "so4_err so4_flags")
        masks = dict(
            zip(file.so4_flags.flag_meanings.split(), file.so4_flags.flag_masks, strict=True)
        )
        assert np.flatnonzero(file.so4_flags.values & masks["ebas_699"]).tolist() == [3]
        assert file.dndlogdp.sel(diameter=14.6).values.tolist() == [10, 20, 30, 40, 50]
        assert (file.latitude.item(), file.station.item()) == (47, "s")


def test_netcdf_keeps_awkward_names_apart(tmp_path):
    names = ["a/b", "a.b", "time", "2x", "marga.so4"]
    data = Observations.of(START, START + HOUR, {n: np.full(5, k) for k, n in enumerate(names)})
    with xr.open_dataset(export("netcdf", tmp_path / "a.nc", data, None)) as file:
        found = {v.original_name: v.values[0] for v in file.values() if "original_name" in v.attrs}
        assert found == {name: k for k, name in enumerate(names)}
        assert file.marga_so4.units == "ug m-3"


def test_openair_has_a_date_and_no_invalid_value(tmp_path):
    table = pd.read_csv(export("openair", tmp_path / "a.csv"))
    assert (table.date[0], table.site[0]) == ("2020-12-31 22:00:00", "s")
    assert table.so4.isna().tolist() == [False, False, True, True, False]
    back = read_file(tmp_path / "a.csv", ReadOptions(timezone="UTC")).observations
    assert (back.start.tolist(), back.end.tolist()) == (START.tolist(), (START + HOUR).tolist())


def test_the_epa_pair_matches_and_has_only_positive_uncertainties(tmp_path):
    export("epa-pmf", tmp_path / "a.csv")
    con, unc = (pd.read_csv(tmp_path / f"a_{end}.csv", index_col=0) for end in ("con", "unc"))
    assert con.index.equals(unc.index) and con.columns.equals(unc.columns)
    assert "temp" not in con
    assert con.so4.tolist() == [3.25, -0.125, -999, -999, 1234.5]
    assert unc.so4.tolist() == [0.5, 0.5, 13, 13, 0.5]
    assert (unc > 0).all(axis=None)
    back = read_file(tmp_path / "a_con.csv", ReadOptions()).observations
    assert back.start.tolist() == START.tolist()
    assert np.isnan(back.value("so4")).sum() == 2


@pytest.mark.parametrize(
    ("format", "data", "instrument", "cause"),
    [
        ("ebas", samples(), None, "one instrument"),
        ("ebas", Observations.of(START, START + 1, {"org_44": np.ones(5)}), "acsm", "no component"),
        ("netcdf", Observations.empty(), "acsm", "no samples"),
    ],
)
def test_a_refusal_leaves_the_file_alone(tmp_path, format, data, instrument, cause):
    (tmp_path / "old").write_text("kept")
    with pytest.raises(ValueError, match=cause):
        export(format, tmp_path / "old", data, instrument)
    assert (tmp_path / "old").read_text() == "kept"
