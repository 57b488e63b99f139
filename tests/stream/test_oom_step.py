import pytest

from supersite.connectors.data.times import HOUR, MINUTE, parse_time
from tests.stream.harness import Site, sample

START = parse_time("2021-02-01")


def half_hour(number, pinene):
    start = START + number * 30 * MINUTE
    peaks = {"C10H14O9(NO3)-": pinene, "C5H12O4": 1e6, "NO3-": 1e9, "C6H5NO3": 5e7}
    return sample(start, start + 30 * MINUTE, peaks)


def test_hours_are_summed_by_precursor_and_revised_by_late_data(tmp_path):
    site = Site(tmp_path, now=START + 2 * HOUR)
    site.send("hill", "cims", half_hour(0, 2e6), half_hour(2, 8e6))
    rows = site.settle().read("oom", "hill")
    assert rows.data.value("total").tolist() == [3e6, 9e6]
    assert rows.final.tolist() == [True, False]
    assert rows.data.value("monoterpene_elvoc") == pytest.approx([2e6, 8e6], rel=0.1)
    assert rows.data.value("isoprene") == pytest.approx([1e6, 1e6], rel=0.2)
    assert set(rows.label("training")) == {"model-labelled"}

    site.send("hill", "cims", half_hour(1, 4e6), half_hour(3, 8e6))
    rows = site.settle().read("oom", "hill")
    assert rows.data.value("total").tolist() == [4e6, 9e6]
    assert rows.final.all()


def test_an_edited_training_list_redoes_the_record(tmp_path):
    site = Site(tmp_path, '[stations.hill]\noom.train = "own.csv"\n')
    site.send("hill", "cims", half_hour(0, 2e6))
    assert not len(site.settle().read("oom", "hill"))
    assert "own.csv" in site.health("hill")["oom"].message

    (tmp_path / "own.csv").write_text("formula,precursor\nC10H14O9,aromatic\nC5H12O4,isoprene\n")
    site.restart()
    assert site.settle().read("oom", "hill").data.value("aromatic").tolist() == [2e6]
    assert site.health("hill")["oom"].state == "ok"
