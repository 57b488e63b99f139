"""Settings that name variables as files do, and what an export says of them."""

import re

import numpy as np
import pytest

from supersite.app.exporting import tables
from supersite.connectors.formats import read_file
from supersite.connectors.read_options import ReadOptions
from supersite.connectors.store.runs.view import RunView
from supersite.models.settings.kinetics import AgingSettings
from supersite.models.settings.multitime import MultitimeSettings, Ratio
from supersite.stream.methods.aging.variables import tracer_of
from supersite.stream.methods.multitime.inputs import with_own_names
from supersite.stream.qc.spellings import by_variable, matching
from tests.app.test_submission import EBAS, TAPE, aethalometer, series, station, submit
from tests.sample_files import SAMPLES

AE33 = [f"bc_{nm}" for nm in (370, 470, 520, 590, 660, 880, 950)] + ["sample_flow", "spot1_880"]
BC1054 = [f"bc_{nm}" for nm in (370, 430, 470, 525, 565, 590, 660, 700, 880, 950)]


@pytest.mark.parametrize(
    ("names", "spelling", "meant"),
    [
        (AE33, "BC6", ["bc_880"]),
        (AE33, "bc1 (ng/m3)", ["bc_370"]),
        (AE33, "FlowC", ["sample_flow"]),
        (AE33, "BC61", ["spot1_880"]),
        (AE33, "BC_9*", ["bc_950"]),
        (AE33, "BC9", []),
        (BC1054, "BC6", ["bc_590"]),
        (["bc_375", "bc_880"], "UV BCc", ["bc_375"]),
        (["levoglucosan"], "Levoglucosan", ["levoglucosan"]),
        (["Co"], "CO", []),
    ],
)
def test_a_title_names_the_variable_that_it_is_read_as(names, spelling, meant):
    assert np.array(names)[matching(names, [spelling])].tolist() == meant


def test_a_spelling_wins_over_a_pattern():
    assert by_variable(AE33[5:7], {"BC6": 1, "bc_*": 2}) == {"bc_880": 1, "bc_950": 2}


def exported(site, instrument):
    chosen = tables.Selection("observations", "s", instrument)
    with RunView(site.config.data_path) as view:
        return tables.Exporter(site.config, view, chosen).columns()


@pytest.mark.parametrize(("name", "applied"), [("BC6", True), ("BC66", False)])
def test_only_a_calibration_that_fits_is_claimed(tmp_path, caplog, name, applied):
    settings = f'calibrations = [{{from = 2020-01-01, variables = ["{name}"], slope = 2}}]'
    site = station(tmp_path, "photometer", EBAS + TAPE + settings, aethalometer())
    columns = exported(site, "photometer")
    assert (columns["bc_880"][0], "calibrated" in columns) == (1 + applied, applied)
    caplog.clear()
    assert ("slope 2" in submit(site, "photometer", 2)[1]["Comment"]) == applied
    assert (f"no variable {name} to calibrate" in caplog.text) != applied
    with RunView(site.config.data_path) as view:
        health = tables.Exporter(site.config, view, tables.Selection("health", "s")).columns()
    assert ("to calibrate" in str([list(cells) for cells in health.values()])) != applied


def test_a_value_under_its_detection_limit_is_flagged_and_kept(tmp_path):
    settings = EBAS + 'volume = "ambient"\nebas.detection_limits = { EC = 0.4 }'
    site = station(tmp_path, "ocec", settings, series(60, 2, oc=[0.3, 2], ec=[0.3, 0.5]))
    data = submit(site, "ocec", 2)[0].select(["oc", "ec"])
    assert data.flagged([147]).tolist() == [[False, True], [False, False]]
    assert data.value("ec") == pytest.approx([0.3, 0.5])


def test_level_0_names_what_it_leaves_out(tmp_path, caplog):
    given = series(30, 2, org=[1, 2], inlet_pressure=1.3, airbeam_normalization_factor=1.1)
    site = station(tmp_path, "acsm", EBAS + 'volume = "ambient"', given)
    submit(site, "acsm", 0)
    assert "pressure, Torr" in (site.folder / "out.nas").read_text()
    assert "not in the template: airbeam_normalization_factor" in caplog.text


def test_a_flow_range_that_rules_out_every_sample_is_the_cause(tmp_path):
    state = {"reference_temp": 25, "reference_pressure": 1013.25, "sample_flow": 5}
    settings = EBAS + TAPE + "checks.ranges = { FlowC = [5.5, 6.5] }"
    site = station(tmp_path, "photometer", settings, series(1, 3, bc_880=[1, 2, 3], **state))
    with pytest.raises(ValueError, match=r"664 \(a flow outside"):
        submit(site, "photometer", 2)
    assert submit(site, "photometer", 0)[1]["Volume std. temperature"] == "298.15 K"


def test_a_declared_instrument_without_samples(tmp_path):
    site = station(tmp_path, "photometer", "[stations.s.instruments.ocec]", aethalometer())
    with pytest.raises(ValueError, match="s/ocec has no samples"):
        exported(site, "ocec")


def test_an_unknown_key_is_placed_in_its_instrument(tmp_path):
    with pytest.raises(ValueError, match=r"`typo` in stations\.s\.instruments\.ocec\.ebas"):
        station(tmp_path, "ocec", "ebas.typo = 1", series(60, 1, oc=1))


def test_a_range_that_fits_no_variable_is_named(tmp_path, caplog):
    ranges = "checks.ranges = { BC66 = [0, 9], BC6 = [0, 9], babs_880 = [0, 99], AAE = [0, 3] }"
    site = station(tmp_path, "photometer", TAPE + ranges, aethalometer())
    exported(site, "photometer")
    assert "has no variable BC66 to check" in caplog.text
    with RunView(site.config.data_path) as view:
        health = tables.Exporter(site.config, view, tables.Selection("health", "s")).columns()
    assert "no variable BC66 to check" in str([list(cells) for cells in health.values()])


def test_methods_take_the_spellings_of_files():
    given = MultitimeSettings(
        sources={"sea": ("Na+", "Cl-")}, mass="PM2.5", keep=("Iron", "absent"),
        detection_limits={"day.1.SO42-": 1, "PM2.5": 2}, ratios=(Ratio("sea", "Cl-", "Na+", 1.8),),
    )  # fmt: skip
    own = with_own_names(given, [series(60, 1, na=1, chl=1, so4=1), series(60, 1, pm25=1, Fe=1)])
    assert (own.sources, own.mass, own.keep) == ({"sea": ("na", "chl")}, "pm25", ("Fe", "absent"))
    assert own.detection_limits == {"day.1.so4": 1, "pm25": 2} and own.ratios[0].numerator == "chl"
    assert tracer_of(["mz_59", "mz_66"], AgingSettings(oh_tracer="m66")) == "mz_66"


def test_pmf_takes_them_too(supersite, tmp_path):
    rows = np.random.default_rng(0).uniform(1, 9, (20, 4))
    for name, cells in (("x.csv", rows), ("s.csv", rows / 10)):
        np.savetxt(tmp_path / name, cells, delimiter=",", header="so4,no3,Fe,Zn", comments="")
    supersite(
        "fit", "pmf", "x.csv", "--errors", "s.csv", "--factors", 2, "--bad", "Iron", "-o", "a"
    )
    assert "Fe" not in (tmp_path / "a/profiles.csv").read_text()


@pytest.mark.parametrize("own", ["", "7"])
def test_an_ae33s_serial_number_goes_from_its_file_to_ebas(tmp_path, own):
    rows = SAMPLES["ae33"].text(70)
    (tmp_path / "a.dat").write_text(re.sub(r"AE33-S[\d-]+", "AE33-S01-00042", rows))
    data = read_file(tmp_path / "a.dat", ReadOptions(timezone="UTC")).observations
    stated = f'ebas.header."Instrument serial number" = "{own}"' * bool(own)
    stated += "\nchecks.ranges = { sample_flow = [0, 9] }"
    site = station(tmp_path, "photometer", EBAS + TAPE + stated + '\nvolume = "standard"', data)
    for level in (0, 2):
        tags = submit(site, "photometer", level)[1]
        assert tags["Instrument serial number"] == (own or "AE33-S01-00042")
