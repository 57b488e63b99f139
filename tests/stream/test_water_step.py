import numpy as np
import pytest

from supersite.connectors.data.times import HOUR, parse_time
from supersite.models.water import aerosol_water
from tests.stream.harness import Site, sample

START = parse_time("2021-02-01")
IONS = {"so4": 4.0, "no3": 5.0, "nh4": 3.0, "nh3": 8.0}


def hour(number, values):
    return sample(START + number * HOUR, START + (number + 1) * HOUR, values)


def test_water_waits_for_weather_and_flags_humid_hours(tmp_path):
    site = Site(tmp_path, now=START + 3 * HOUR)
    site.send("hill", "marga", hour(0, IONS), hour(1, IONS))
    rows = site.settle().read("water", "hill")
    assert np.isnan(rows.data.value("alwc")).all()
    assert not rows.final.any()
    assert site.health("hill")["water"].state == "waiting"

    site.send("hill", "weather", hour(1, {"temp": 20, "rh": 98}), hour(0, {"temp": 20, "rh": 75}))
    rows = site.settle().read("water", "hill")
    expected = aerosol_water(IONS | {"temp": 20, "rh": [75, 98]})
    assert rows.data.value("alwc") == pytest.approx(expected.alwc)
    assert rows.data.error("ph") == pytest.approx(expected.ph_err)
    assert rows.data.value("out_of_range").tolist() == [0, 1]
    assert rows.label("reason").tolist() == ["", "humidity"]
    assert rows.final.all()
    assert site.health("hill")["water"].state == "ok"
