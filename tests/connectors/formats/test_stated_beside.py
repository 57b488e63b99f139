"""Made-up files that state a unit, an instrument or a clock beside the values."""

import numpy as np
import pytest


def ebas(columns):
    count = len(columns) + 2
    head = [
        "A", "B", "C", "D", "1 1", "2021 01 01 2021 06 30", "0.041667", "days", f"{count}",
        "1 " * count, "99999.9 " * count, "end_time, days", *columns, "numflag, no unit", "0", "3",
        "Data definition: EBAS_1.1", "Timezone: UTC", "starttime endtime" + " x" * (count - 1),
    ]  # fmt: skip
    row = " ".join(map(str, [0, 0.041667, *columns.values(), "0.000\n"]))
    return "\n".join([f"{len(head) + 1} 1001", *head, row])


@pytest.mark.parametrize(
    ("name", "statistic", "means", "statistics", "expected"),
    [
        ("ozone", "maximum", {"ug/m3": 80, "nmol/mol": 40}, {"ug/m3": 90, "nmol/mol": 45}, 45),
        ("ozone", "minimum", {"nmol/mol": 40}, {"ug/m3": 59.86}, 30),
        ("ozone", "median", {}, {"ug/m3": 59.86}, 30),
        ("lead", "percentile:84.13", {"ng/m3": 4}, {"ng/m3": 6}, 0.006),
        ("sulphate_total", "stddev", {"ug S/m3": 2}, {"ug S/m3": 1}, 2.996),
        ("temperature", "maximum", {"K": 280}, {"K": 283.15}, 10),
        ("temperature", "stddev", {"K": 280}, {"K": 2}, 2),
        ("ethane", "maximum", {"pmol/mol": 900, "ng/m3": 1}, {"ng/m3": 2, "pmol/mol": 950}, 950),
    ],
)
def test_an_ebas_statistic_is_in_its_variables_unit(
    read, name, statistic, means, statistics, expected
):
    columns = {f"{name}, {unit}": value for unit, value in means.items()}
    columns |= {f"{name}, {u}, Statistics={statistic}": value for u, value in statistics.items()}
    data = read(ebas(columns)).observations
    assert data.value(f"{name}_{statistic}")[0] == pytest.approx(expected, rel=1e-3)


def test_an_ebas_uncertainty_in_another_unit_is_converted(read):
    columns = {"nitrate, ug/m3": 9, "nitrate, ug N/m3, Statistics=uncertainty": 0.1}
    np.testing.assert_allclose(read(ebas(columns)).observations.errors, 0.4427, rtol=1e-3)
