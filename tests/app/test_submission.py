"""EBAS files by NILU's templates, against planted values and read back by our own reader."""

from dataclasses import replace

import numpy as np
import pytest

from supersite.app.exporting import tables
from supersite.app.exporting.submission import write_submission
from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import HOUR, MINUTE, parse_time
from supersite.connectors.formats import read_file
from supersite.connectors.formats.feeds import Destination
from supersite.connectors.read_options import ReadOptions
from supersite.connectors.store.runs.view import RunView
from tests.stream.harness import Site

T0 = parse_time("2021-02-01")
EBAS = """
ebas.station_code = "HU0002R"
ebas.laboratory_code = "HU03L"
ebas.organisation = "Institute"
ebas.originator = "Last, First"
ebas.projects = "ACTRIS"
size_cut = "pm10"
"""
TAPE = 'aethalometer.tape = "M8060"\n'
OWN_FACTOR = 'ebas.header."Multi-scattering correction factor" = "2.45"'


def series(minutes, count, errors=None, **values):
    start = T0 + np.arange(count) * minutes * MINUTE
    return Observations.of(start, start + minutes * MINUTE, values, errors)


def station(folder, kind, settings, data, **others):
    site = Site(folder, f"[stations.s.instruments.{kind}]\n{settings}")
    for name, samples in {kind: data, **others}.items():
        site.load("s", name, samples)
    return site.settle()


def submit(site, kind, level, *span):
    """The file as our reader gives it, and its header's tags."""
    chosen = tables.Selection.of(
        "observations", "s", None, kind, *(span or (None, None)), raw=False, average=None
    )
    path = site.folder / "out.nas"
    with RunView(site.config.data_path) as view:
        write_submission(tables.Exporter(site.config, view, chosen), site.config, level, path)
    lines = (line.partition(":") for line in path.read_text().splitlines())
    return read_file(path).observations, {tag: text.strip() for tag, _, text in lines}


def aethalometer():
    """Three hours at 25 °C: whole, with 20 minutes of a tape advance, and with 40."""
    minute = np.arange(180)
    stopped = ((minute >= 60) & (minute < 80)) | (minute >= 140)
    bc = 1 + minute % 60 / 59
    state = {"reference_temp": 25, "reference_pressure": 1013.25, "status_code": stopped}
    state |= {"led_temp": 33, "valve_code": 10, "biomass_share": 12.5}
    return series(1, 180, bc_880=bc, spot2_880=bc - 0.5, **state)


def test_a_photometer_at_each_level(tmp_path, monkeypatch):
    monkeypatch.setattr("supersite.connectors.data.pieces.rows_a_piece", lambda _: 50)
    calibrations = (
        'calibrations = [{from = 2020-01-01, variables = ["bc_*"], slope = 3},'
        '{from = 2021-01-01, variables = ["bc_*"], slope = 1.1}]'
    )
    given = aethalometer()
    site = station(tmp_path, "photometer", EBAS + TAPE + calibrations, given)
    stopped = given.value("status_code") > 0

    raw, tags = submit(site, "photometer", 0)
    assert raw.select(given.variables).values == pytest.approx(given.values, rel=1e-6)
    assert raw.invalid.all(axis=1).tolist() == stopped.tolist()
    assert (tags["Volume std. temperature"], tags["Filter type"]) == ("298.15 K", "Magee M8060")

    right = given.value("bc_880") * 1.1 * 7.77 / 1.76 * 298.15 / 273.15
    right[stopped] = np.nan
    minutes, tags = submit(site, "photometer", 1)
    assert minutes.variables == ("babs_880",)
    assert minutes.value("babs_880") == pytest.approx(right, rel=1e-6, nan_ok=True)
    assert (tags["Volume std. temperature"], tags["Data level"]) == ("273.15 K", "1")
    assert "slope 1.1" in tags["Comment"] and "slope 3" not in tags["Comment"]
    assert "harmonisation factor 1.76 for tape M8060" in tags["Comment"]
    assert tags["Comment"][0] == '"' and "Filter type" not in tags

    hours, tags = submit(site, "photometer", 2, "2021-01-31T23:00", "2021-02-01T04:00")
    assert hours.start.tolist() == [T0 + n * HOUR for n in range(-1, 4)]
    assert hours.flagged([999]).all(axis=1).tolist() == [True, False, False, True, True]
    assert hours.flagged([392]).all(axis=1).tolist() == [False, False, True, False, False]
    for row, valid in ((1, right[:60]), (2, right[80:120])):
        expected = [valid.mean(), *np.percentile(valid, [15.87, 84.13])]
        assert hours.values[row] == pytest.approx(expected, rel=1e-6)
    assert (tags["Resolution code"], tags["Orig. time res."]) == ("1h", "1mn")


def test_a_submitted_file_is_not_harmonised_or_converted_again(tmp_path):
    first, _ = submit(
        station(tmp_path / "a", "photometer", EBAS + TAPE, aethalometer()), "photometer", 1
    )
    site = station(tmp_path / "b", "photometer", EBAS + TAPE + 'volume = "standard"', first)
    second, tags = submit(site, "photometer", 1)
    np.testing.assert_array_equal(second.values, first.values)
    assert "not harmonised again" in tags["Comment"] and "1.76" not in tags["Comment"]


def test_a_submitted_file_beside_its_own_samples_is_not_converted_again(tmp_path):
    site = station(tmp_path, "photometer", EBAS + TAPE + 'volume = "standard"', aethalometer())
    first, _ = submit(site, "photometer", 1)
    site.load("s", "photometer", first.take(slice(30)))
    second, _ = submit(site.settle(), "photometer", 1)
    assert second.values == pytest.approx(first.values, nan_ok=True)


@pytest.mark.parametrize("efficiency", ["0.5", '"composition"'])
def test_a_submitted_acsm_is_not_divided_again(tmp_path, efficiency):
    settings = EBAS + f'volume = "standard"\ncollection_efficiency = {efficiency}'
    site = station(tmp_path / "a", "acsm", settings, series(30, 2, org=[1, 3]))
    for level in (0, 1, 2):
        again = station(tmp_path / str(level), "acsm", settings, submit(site, "acsm", level)[0])
        assert submit(again, "acsm", 2)[0].value("org") == [4]


def test_a_raw_export_is_still_to_be_divided(tmp_path, supersite):
    station(tmp_path, "acsm", "collection_efficiency = 0.5", series(30, 2, org=[1, 3]))
    for options, applied in ((["--raw"], False), ([], True)):
        supersite("export", "observations", "--format", "ebas", "-o", "out.nas", *options)
        assert ("ce_applied" in read_file(tmp_path / "out.nas").observations.variables) == applied


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("standard_temperature = 25", "at 0 °C and the feed at 25 °C"),
        ('calibrations = [{from = 2020-01-01, variables = ["org"], slope = 2}]', "calibrate it"),
    ],
)
def test_a_feed_that_would_convert_or_calibrate_again_refuses(tmp_path, setting, cause):
    settings = f'{EBAS}volume = "standard"\n{setting}'
    site = station(tmp_path, "acsm", settings, series(30, 2, org=[1, 3]))
    submit(site, "acsm", 1)
    target = Destination("acsm", site.config.station("s").instrument("acsm"), tmp_path, "s")
    with pytest.raises(ValueError, match=cause):
        target.feeds(read_file(tmp_path / "out.nas"))


def test_scans_go_from_their_own_conditions_to_standard(tmp_path):
    bins = {"dndlogdp_20": 1000 + np.arange(12), "dndlogdp_40": 500 + np.arange(12)}
    humid = 30 + 20 * (np.arange(12) == 3)
    given = series(5, 12, **bins, sample_temp=27.315, sample_pressure=810.6, sample_rh=humid)
    site = station(tmp_path, "smps", EBAS + 'volume = "ambient"', given)
    raw, tags = submit(site, "smps", 0)
    assert raw.select(bins).values.tolist() == given.select(bins).values.tolist()
    assert tags["Volume std. pressure"] == "instrument internal"
    hour = submit(site, "smps", 2)[0].select(bins)
    assert hour.values[0] == pytest.approx(np.array([1005.5, 505.5]) * 1.1 / 0.8)
    assert hour.flagged([640]).all()


def test_an_acsm_states_its_efficiencies_and_takes_the_weather(tmp_path, caplog):
    settings = 'volume = "ambient"\ncollection_efficiency = 0.5\nebas.ionization_efficiency = 4e-11'
    given = series(30, 4, {"org": 0.5}, org=[1, 3, 2, 4])
    weather = series(60, 1, temp=27.315, pressure=1013.25)
    site = station(tmp_path, "acsm", EBAS + settings, given, weather=weather)
    raw, _ = submit(site, "acsm", 0)
    assert raw.values.T.tolist() == [[4e-11] * 4, [1, 3, 2, 4]]
    assert "ebas.relative_ionization_efficiencies.so4" in caplog.text
    assert 'ebas.header."Inlet type"' in caplog.text
    hours, tags = submit(site, "acsm", 2)
    assert hours.value("org") == pytest.approx([4.4, np.nan], nan_ok=True)
    assert hours.error("org")[0] == pytest.approx(1.1 / 2**0.5)
    assert "collection efficiency of 0.5" in tags["Comment"]
    assert "2 samples have no temperature" in caplog.text


def test_k_puszta_at_standard_volume_becomes_its_published_ambient_file(shared, tmp_path):
    published = read_file(shared / "ocec/20171128_kpuszta_ebas.nas").observations
    given = read_file(shared / "ocec/20171128_kpuszta_Res.csv", ReadOptions(timezone="UTC+1"))
    settings = EBAS + 'volume = "standard"'
    site = station(tmp_path, "ocec", settings, given.observations)
    ours, tags = submit(site, "ocec", 2)
    assert ours.start.tolist() == published.start.tolist()
    assert tags["Volume std. temperature"] == "ambient"
    assert set(ours.variables) == set(published.variables)
    for name in published.variables:
        theirs = np.where(published.invalid.any(axis=1), np.nan, published.value(name))
        assert ours.value(name) == pytest.approx(theirs, rel=2e-3, abs=1e-3, nan_ok=True), name


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("photometer", "", "ebas.station_code, .*ebas.projects, size_cut, aethalometer.tape in"),
        ("photometer", EBAS + 'aethalometer.tape = "M8020"', "set `harmonisation`"),
        ("photometer", EBAS + TAPE + OWN_FACTOR, "holds the harmonisation already"),
        ("photometer", EBAS + TAPE + 'ebas.header."Data level" = "1"', "take that out"),
        ("acsm", EBAS, "needs volume in"),
        ("acsm", EBAS + 'volume = "ambient"', "ebas.sample_temperature"),
        ("marga", EBAS, "not for marga"),
    ],
)  # fmt: skip
def test_what_only_the_station_knows_is_asked_for(tmp_path, kind, settings, cause):
    data = aethalometer() if kind == "photometer" else series(30, 2, so4=[1, 2])
    with pytest.raises(ValueError, match=cause):
        submit(station(tmp_path, kind, settings, data), kind, 2)
    assert not (tmp_path / "out.nas").exists()


def test_the_command_names_the_file_and_states_the_factor_without_a_level(tmp_path, supersite):
    station(tmp_path, "photometer", EBAS + "aethalometer.harmonisation = 2", aethalometer())
    supersite("export", "observations", "--format", "ebas", "--level", "2", "-o", ".")
    (path,) = tmp_path.glob("HU0002R.20210201000000.*.lev2.nas")
    assert f" {path.name}\n" in path.read_text()
    assert "harmonisation factor 2." in supersite("export", "aligned", "--format", "ebas").stdout


def test_values_past_nilus_bounds_are_kept_and_flagged_or_named(tmp_path, caplog):
    noise = np.tile([-1.0, 1], 30)
    babs = np.concatenate([noise - 0.02, noise + 0.5, 8 * noise + 1, noise + 300])
    site = station(
        tmp_path, "photometer", EBAS + 'volume = "standard"', series(1, 240, babs_880=babs)
    )
    assert not submit(site, "photometer", 1)[0].flagged([147]).any()
    assert "refuses" not in caplog.text
    hours, _ = submit(site, "photometer", 2)
    assert hours.value("babs_880") == pytest.approx([-0.02, 0.5, 1, 300])
    assert hours.flagged([147]).tolist() == [[1, 1, 1], [0, 0, 0], [0, 1, 0], [0, 0, 0]]
    assert "refuses babs_880 over 200" in caplog.text


def test_negative_carbon_is_flagged_at_any_level(tmp_path):
    site = station(tmp_path, "ocec", EBAS + 'volume = "ambient"', series(60, 2, ec=[-1.5, 1]))
    assert submit(site, "ocec", 0)[0].select(["ec"]).flagged([147]).tolist() == [[True], [False]]


def test_percentiles_and_flags_take_the_samples_of_the_mean(tmp_path):
    start = T0 + np.array([-20, 10, 40]) * MINUTE
    given = Observations.of(start, start + 30 * MINUTE, {"org": [8, 2, 2], "sample_rh": [50, 9, 9]})
    hours, _ = submit(station(tmp_path, "acsm", EBAS + 'volume = "standard"', given), "acsm", 2)
    hour = hours.take(hours.start == T0)
    # The weights are 1/6, 1/2 and 1/3, so the window is 14/36 wide.
    high = 2 + 6 * (0.8413 * 22 / 36 + 14 / 36 - 5 / 6) / (14 / 36)
    assert hour.values[0, 1:4] == pytest.approx([3, 2, high], rel=1e-5)
    assert hour.select(["org"]).flagged([640]).all()


def test_a_stored_pressure_of_zero_is_in_no_mean(tmp_path):
    given = series(15, 4, org=[1, 2, 3, 4], sample_pressure=[1030, 0, 1032, 1031])
    site = station(tmp_path, "acsm", EBAS + 'volume = "standard"', given)
    assert submit(site, "acsm", 0)[0].invalid.tolist() == [[0, 0], [1, 0], [0, 0], [0, 0]]
    assert submit(site, "acsm", 2)[0].values[0, :2].tolist() == [1031, 2.5]


def test_a_3082_is_converted_at_its_sheath_temperature(shared, tmp_path):
    path = shared / "smps/SMPS_3082001426002_20260205_174800.csv"
    given = read_file(path, ReadOptions(timezone="UTC")).observations
    # The classifier reports a low flow throughout.
    given = replace(given, flags={})
    scans, _ = submit(station(tmp_path, "smps", EBAS + 'volume = "ambient"', given), "smps", 1)
    name = given.variables[40]
    factor = 303.15 / 273.15 * 1013.25 / 1015
    assert scans.value(name)[0] == pytest.approx(given.value(name)[0] * factor, rel=1e-5)


@pytest.mark.parametrize(("flow", "invalid"), [(0.2, True), (3, False), (0, False)])
def test_an_acsms_flow_is_checked_where_it_is_logged(tmp_path, flow, invalid):
    path = tmp_path / "acsm.txt"
    path.write_text(f"ACSM_time\tOM\tSampling_Flowrate\n2022/01/01 00:52:05\t2\t{flow}\n")
    given = read_file(path, ReadOptions(timezone="UTC")).observations
    settings = EBAS + 'volume = "standard"\nchecks.ranges = { sample_flow = [2.5, 3.5] }'
    raw, _ = submit(station(tmp_path, "acsm", settings, given), "acsm", 0)
    assert raw.flagged([664]).all() == invalid
    assert raw.values[0].tolist() == ([flow, 2] if flow else [2])


@pytest.mark.parametrize(
    ("minutes", "code"), [(2022, "34h"), (10_600, "1w"), (40_320, "1mo"), (510, "510mn")]
)
def test_the_period_code_is_rounded_as_nilu_does(tmp_path, minutes, code):
    given = series(minutes // 2, 2, oc=[1, 2])
    site = station(tmp_path, "ocec", EBAS + 'volume = "ambient"', given)
    assert submit(site, "ocec", 0)[1]["Period code"] == code
