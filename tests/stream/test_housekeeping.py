"""Checks on an instrument's own state, and the spellings that a config may use."""

import numpy as np
import pytest
from msgspec import convert

from supersite.connectors.data.observations import Observations
from supersite.models.arrays import local_times
from supersite.stream.alerts.pager import local_text
from supersite.stream.config.instrument import InstrumentConfig
from supersite.stream.config.station import StationConfig
from supersite.stream.qc.checked import checked


def check(config, **values):
    start = np.arange(3) * 60_000_000
    data = Observations.of(start, start + 60_000_000, {n: np.array(v) for n, v in values.items()})
    return checked(data, convert(config, InstrumentConfig))


def test_a_humid_sample_is_marked_and_stays_valid():
    data = check(
        {"kind": "nephelometer"}, bscat_450=[4.0] * 3, bscat_900=[1.0] * 3, sample_rh=[30, 41, 40]
    )
    assert data.select(["sae"]).flags[640][:, 0].tolist() == [False, True, False]
    assert data.masked().value("sae") == pytest.approx([2, 2, 2])


@pytest.mark.parametrize(
    ("checks", "target"), [({"ranges": {"sample_flow": [4.5, 5.5]}}, np.nan), ({}, 5)]
)
def test_a_flow_off_its_range_or_set_point_rules_the_sample_out(checks, target):
    flows = {"sample_flow": [5, 4.2, 5.2], "flow_setpoint": [target] * 3}
    data = check({"kind": "photometer", "checks": checks}, bc_880=[1, 1.1, 1.2], **flows)
    assert data.select(["babs_880"]).invalid[:, 0].tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("spelling", "name"),
    [("SO42-", "so4"), ("K", "k"), ("SO2", "so2_mass"), ("NH3 (ug/m3)", "nh3")],
)
def test_a_calibration_takes_the_spellings_of_files(spelling, name):
    calibration = {"from": "1960-01-01", "variables": [spelling], "slope": 2}
    data = check(
        {"kind": "marga", "calibrations": [calibration]}, **{name: [1, 2, 3], "no3": [1, 2, 3]}
    )
    assert data.values[0].tolist() == [2, 1]


def test_a_station_takes_an_offset_for_its_zone():
    zone = StationConfig(timezone="UTC+5:30").timezone
    assert local_times(np.zeros(1, np.int64), zone)[0] == 19_800_000_000
    assert "05:30" in local_text(0, zone)
