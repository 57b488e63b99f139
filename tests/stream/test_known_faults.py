"""Faults that users of other tools have met, from a file to its hourly means."""

import numpy as np
import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, HOUR, MINUTE, parse_time
from supersite.connectors.formats import read_file
from supersite.connectors.read_options import ReadOptions
from supersite.models.alignment import align
from tests.stream.harness import Site

T0 = parse_time("2021-02-01")


def minutes(starts, ends, **values):
    return Observations.of(T0 + np.array(starts) * MINUTE, T0 + np.array(ends) * MINUTE, values)


@pytest.fixture
def hours(tmp_path):
    def run(instrument, *parts):
        site = Site(tmp_path / "site")
        for part in parts:
            site.load("s", instrument, part)
        return site.settle().read("aligned", "s", instrument)

    return run


def test_hour_ending_stamps_do_not_shift_daily_means(tmp_path, hours):
    rows = [f"2021-02-0{day},{hour:02d},{day * 10}" for day in (1, 2) for hour in range(1, 25)]
    (tmp_path / "pm.csv").write_text("\n".join(["date,hour,pm25", *rows]))
    data = hours(
        "pm", read_file(tmp_path / "pm.csv", ReadOptions(timezone="UTC")).observations
    ).data
    days = align(data.start, data.end, data.variables, data.values, step=DAY)
    assert days.start.tolist() == [T0, T0 + DAY]
    assert days.values.ravel() == pytest.approx([10, 20])


def test_bins_do_not_move_with_the_first_stamp(hours):
    start = np.arange(17, 137)
    data = hours("pm", minutes(start, start + 1, pm25=start * 1.0)).data
    assert data.start.tolist() == [T0, T0 + HOUR, T0 + 2 * HOUR]
    assert data.value("pm25")[:2] == pytest.approx([38, 89.5])


def test_a_sparse_edge_bin_is_missing(hours):
    start = np.arange(55, 125)
    rows = hours("pm", minutes(start, start + 1, pm25=start * 1.0))
    assert np.isnan(rows.data.value("pm25")).tolist() == [True, False, True]
    assert rows.coverage[:, 0] == pytest.approx([5 / 60, 1, 5 / 60])


def test_irregular_samples_all_count_by_their_overlap(hours):
    data = hours("pm", minutes([0, 7, 41, 83], [7, 41, 83, 120], pm25=[1, 2, 4, 8])).data
    assert data.value("pm25") == pytest.approx([(7 + 68 + 76) / 60, (92 + 296) / 60])


def test_negatives_are_not_clipped(hours):
    start = np.arange(60)
    data = hours("photometer", minutes(start, start + 1, bc_880=np.tile([-0.3, 0.1], 30))).data
    assert data.value("bc_880") == pytest.approx([-0.1])
    assert data.value("babs_880") == pytest.approx([-0.777])


def test_flagged_values_stay_out_of_means_and_of_what_is_derived(hours):
    data = minutes([0, 20, 40], [20, 40, 60], bc_880=[1, 50, 3], bc_370=[2, 5, 2])
    data = data.with_flag(699, data.values == 50)
    means = hours("photometer", data).data
    assert [means.value(name)[0] for name in ("bc_880", "bc_370")] == pytest.approx([2, 3])
    assert means.value("babs_880") == pytest.approx([2 * 7.77])


def test_size_bins_survive_a_change_of_grid(hours):
    old = minutes([0], [60], dndlogdp_10=[100], dndlogdp_100=[300])
    new = minutes([60], [120], dndlogdp_10=[200], dndlogdp_20=[200], dndlogdp_40=[200])
    data = hours("smps", old, new).data
    assert (data.value("dndlogdp_100")[0], data.value("dndlogdp_40")[1]) == (300, 200)
    assert data.value("n_total") == pytest.approx([400, 600 * np.log10(2)])


def test_one_nan_loses_no_record(hours):
    bins = {f"dndlogdp_{nm}": [100.0, 100.0] for nm in (10, 20, 40, 80, 160)}
    data = hours("smps", minutes([0, 60], [60, 120], **bins | {"dndlogdp_40": [100, np.nan]})).data
    assert data.value("dndlogdp_20").tolist() == [100, 100]
    assert data.value("n_total") == pytest.approx([500 * np.log10(2)] * 2)
