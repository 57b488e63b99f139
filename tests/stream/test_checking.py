import tomllib
from pathlib import Path

import numpy as np
import pytest

from supersite.connectors.data.edits import Flag
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import HOUR, MINUTE, parse_time
from supersite.connectors.formats import read_file
from supersite.connectors.read_options import ReadOptions
from supersite.stream.config import parse_config
from supersite.stream.qc.checked import checked, reach
from tests.stream.harness import Site

T0 = parse_time("2021-02-01")
NM = (370, 470, 520, 590, 660, 880, 950)


def instrument(name, toml=""):
    document = tomllib.loads(f"[stations.s.instruments.{name}]\n{toml}")
    return parse_config(document, Path()).station("s").instrument(name)


def feed(step=MINUTE, errors=None, **values):
    start = T0 + np.arange(len(next(iter(values.values())))) * step
    return Observations.of(start, start + step, values, errors)


def noisy(level, count=60, seed=0):
    return level * (1 + 0.05 * np.random.default_rng(seed).standard_normal(count))


def rows_with(data, code, name=None):
    cells = data.flagged([code]) if code else data.invalid
    return np.flatnonzero(cells[:, data.variables.index(name or data.variables[0])]).tolist()


def edit(first, last, code, *variables):
    return Flag("1", "s", "i", T0 + first * MINUTE, T0 + last * MINUTE, code, variables)


def test_a_glitch_is_invalid_and_plumes_are_not():
    pm25, pm10 = noisy(10), noisy(20, seed=1)
    pm25[10] = 900
    pm25[20:23] = 700, 900, 400
    pm25[30:32] = 900, 200
    pm25[40], pm10[40] = 900, 1100
    pm25[50] = 60
    data = checked(feed(pm25=pm25, pm10=pm10), instrument("pm"))
    assert rows_with(data, None) == [10]
    assert rows_with(data, 458) == [40, 50]
    assert rows_with(data, None, "pm10") == []
    assert data.value("pm25").tolist() == pm25.tolist()
    strict = checked(feed(pm25=pm25, pm10=pm10), instrument("pm", 'checks.spikes = "invalidate"'))
    assert rows_with(strict, None) == [10, 50]


def test_an_hour_of_fireworks_stays_valid():
    pm25 = noisy(10)
    pm25[10] = 900
    data = checked(feed(HOUR, pm25=pm25), instrument("pm"))
    assert (rows_with(data, 458), rows_with(data, None)) == ([10], [])


def test_fill_values_are_invalid_but_negatives_and_smoke_are_not():
    pm25 = np.array([3, -4, -999, 5, 9999, 9999, 8, 900, 3100, 6500, 5200, 800.0])
    data = checked(feed(HOUR, pm25=pm25, rh=np.full(12, 140.0)), instrument("pm"))
    assert rows_with(data, None) == [2, 4, 5]
    assert len(rows_with(data, 459, "rh")) == 12
    own = instrument("pm", 'checks.ranges = { "pm*" = [0, 1], pm25 = [-5, 1000] }')
    assert rows_with(checked(feed(HOUR, pm25=pm25), own), None) == [2, 4, 5, 8, 9, 10]


def test_stuck_values_are_marked_and_invalid_only_on_request():
    o3 = noisy(30, 200)
    o3[20:70], o3[100:110], o3[120:190] = 31, 29, 0
    data = checked(feed(o3=o3), instrument("gases"))
    assert (rows_with(data, 660), rows_with(data, None)) == (list(range(20, 70)), [])
    strict = checked(feed(o3=o3), instrument("gases", 'checks.stuck = "invalidate"'))
    assert rows_with(strict, None) == list(range(20, 70))


@pytest.mark.parametrize("values", [np.full(9000, 7.0), np.arange(9000.0)])
def test_constant_and_rising_feeds_lose_nothing(values):
    assert not checked(feed(pm25=values), instrument("pm")).invalid.any()


def test_photometer_variables_and_their_flags():
    bc = {f"bc_{nm}": noisy(2, 6) for nm in NM}
    samples = feed(status_code=np.array([0, 1, 0, 0, 0, 0.0]), **bc)
    edits = [edit(2, 3, 456, "bc_370"), edit(3, 5, 699), edit(4, 5, 100), edit(5, 6, 456, "aae")]
    data = checked(samples, instrument("photometer", "aethalometer.harmonisation = 1.76"), edits)
    assert data.value("babs_880") == pytest.approx(bc["bc_880"] * 7.77 / 1.76)
    assert data.value("bc_ff") + data.value("bc_bb") == pytest.approx(bc["bc_880"])
    assert rows_with(data, None, "bc_bb") == [1, 3]
    assert rows_with(data, None, "babs_370") == [1, 2, 3]
    assert rows_with(data, None, "aae") == [1, 2, 3, 5]


def test_humid_sheath_air_is_marked():
    data = checked(feed(n_total=[900.0, 800], sheath_rh=[30, 60]), instrument("smps"))
    assert (rows_with(data, 640), rows_with(data, None)) == ([1], [])


def test_a_flow_under_any_setting_of_an_ae33_is_invalid():
    state = {"bc_880": noisy(2, 3), "sample_flow": [5, 1, 2], "spot2_flow": [1, 0.2, 0.4]}
    ae33, usual = feed(**state, status_code=[0, 0, 0]), instrument("photometer")
    assert rows_with(checked(ae33, usual), 664) == [1]
    assert rows_with(checked(feed(**state), usual), 664) == []
    own = instrument("photometer", "checks.ranges = { FlowC = [0.5, 6] }")
    assert rows_with(checked(ae33, own), 664) == []


def test_a_station_adopts_its_own_exponents():
    samples = feed(
        bc_470=[(470 / 880) ** -2 / 14.54], bc_880=[1 / 7.77], bc_950=[(950 / 880) ** -2 / 7.19]
    )
    own = instrument("photometer", "aethalometer = { fossil_exponent = 1, biomass_exponent = 2 }")
    assert checked(samples, own).value("bc_ff") == pytest.approx([0], abs=1e-12)
    assert checked(samples, instrument("photometer")).value("bc_ff") < -0.01


def test_efficiency_is_applied_only_when_declared_and_never_twice():
    samples = feed(errors={"org": [0.1]}, org=[4.5], org_44=[0.9], so4=[4.8], no3=[0], nh4=[1.8])
    assert checked(samples, instrument("acsm")).value("org") == [4.5]
    uncorrected = instrument("acsm", 'collection_efficiency = "composition"')
    once = checked(samples, uncorrected)
    found = [once.value(name)[0] for name in ("ce", "org", "org_44", "f44")]
    assert found == pytest.approx([0.45, 10, 2, 0.2])
    assert once.error("org") == pytest.approx([0.1 / 0.45])
    assert checked(once, uncorrected).values.tolist() == once.values.tolist()


def test_calibrated_bins_renew_the_total_that_the_scan_stated():
    samples = feed(n_total=[201.0, 201], dndlogdp_10=[100.0, 100], dndlogdp_100=[100.0, 100])
    toml = 'calibrations = [{ from = 2021-02-01T00:01:00Z, variables = ["dnd*"], slope = 2 }]'
    assert checked(samples, instrument("smps", toml)).value("n_total") == pytest.approx([201, 400])


def test_an_imbalance_of_ions_is_marked_but_valid():
    data = checked(feed(HOUR, so4=[9.6, 9.6], no3=[0, 0], nh4=[3.6, 1]), instrument("marga"))
    assert rows_with(data, 476, "ion_balance") == [1]
    assert not data.invalid.any()


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("pm", ["pm25", "pm10"]),
        ("smps", [f"dndlogdp_{nm}" for nm in (20, 40, 80, 160)]),
        ("photometer", ["bc_470", "bc_880", "bc_950"]),
        ("acsm", ["org", "org_44", "so4", "no3", "nh4"]),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_a_result_depends_only_on_the_samples_within_reach(kind, names, seed):
    random = np.random.default_rng(seed)
    values = random.normal(10, 0.5, (400, len(names)))
    for value in (np.nan, 400, 6000, 7000, -999):
        values[random.random(values.shape) < 0.02] = value
    values[200:260] = 11
    lengths = random.choice([MINUTE // 6, MINUTE, 5 * MINUTE], 400)
    start = T0 + np.cumsum(lengths + random.choice([0, 0, 0, 9 * MINUTE], 400)) - lengths
    samples = Observations.of(start, start + lengths, dict(zip(names, values.T, strict=True)))
    config = instrument(kind, 'collection_efficiency = "composition"' * (kind == "acsm"))
    whole = checked(samples, config)
    assert {459, 660} <= whole.flags.keys()
    for row in range(0, 400, 3):
        near = np.abs(start - start[row]) <= reach(config, lengths.max())
        part = checked(samples.take(near), config)
        part, expected = part.take(part.start == start[row]), whole.take(start == start[row])
        assert np.array_equal(part.values, expected.values, equal_nan=True)
        assert {c: f.tolist() for c, f in part.flags.items()} == {
            c: f.tolist() for c, f in expected.flags.items()
        }


@pytest.mark.parametrize(
    ("file", "kind"),
    [
        ("station/taichung-2021.csv", "marga"),
        ("network/beijing-dongsi-raw.csv", "gases"),
        ("photometer/AE33_AE33-S05-00503_20250305.dat", "photometer"),
        ("smps/boston_wintertime.txt", "smps"),
        ("acsm/sgpaosacsmC1.b1.20120601.002649.cdf", "acsm"),
        ("ptrms/viewer-export.txt", "ptrms"),
    ],
)
def test_default_checks_invalidate_nothing_in_real_files(shared, file, kind):
    samples = read_file(shared / file, ReadOptions(timezone="UTC")).observations
    data = checked(samples, instrument(kind)).select(samples.variables)
    assert np.array_equal(data.masked().values, samples.masked().values, equal_nan=True)


def test_beijing_keeps_every_hour(shared):
    stations = read_file(shared / "network/beijing-pm25.csv", ReadOptions()).observations
    for pm25 in stations.values.T:
        assert not checked(feed(HOUR, pm25=pm25), instrument("pm")).invalid.any()


def test_the_integral_of_real_scans_is_their_own_total(shared):
    for file in (shared / "smps").iterdir():
        scans = read_file(file, ReadOptions(timezone="UTC")).observations
        bins = scans.select(name for name in scans.variables if name != "n_total")
        total = checked(bins, instrument("smps")).value("n_total")
        assert total == pytest.approx(scans.value("n_total"), rel=0.01, abs=0.01), file.name


def test_a_changed_calibration_revises_the_hours_from_its_date(tmp_path):
    site = Site(tmp_path)
    site.load("s", "gases", feed(HOUR, errors={"o3": [1.0] * 4}, o3=[10.0, 11, 12, 13]))
    site.settle().restart("""[[stations.s.instruments.gases.calibrations]]
        from = 2021-02-01T10:00:00+08:00
        variables = ["o3"]
        slope = 2
        offset = -1""")
    hours = site.settle().read("aligned", "s", "gases").data
    assert hours.value("o3").tolist() == [10, 11, 23, 25]
    assert hours.error("o3").tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('calibrations = [{ from = "1/2/21", variables = ["org"] }]', "not a time"),
        ("checks.ranges.org = [5, 1]", "lowest value, then the highest"),
        ("aethalometer.fossil_exponent = 2", "below biomass_exponent"),
        ("collection_efficiency = 2.0", "collection_efficiency"),
        ('ebas.organisation = "a\\nb"', "organisation"),
    ],
)
def test_a_mistake_in_the_config_is_named(toml, cause):
    with pytest.raises(ValueError, match=cause):
        instrument("acsm", toml)
