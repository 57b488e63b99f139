import json

import pandas as pd
import pytest

from supersite.stream.methods.oom.peaks import read_peak_list, read_training_set


def test_a_peak_list_with_the_users_training(supersite, tmp_path):
    rows = [f"C5H10O{o};Isoprene\nC10H16O{o};α-pinene\n" for o in range(3, 9)]
    (tmp_path / "train.csv").write_text("Formula;Precursor\n" + "".join(rows))
    peaks = "ion,signal\nC10H16O7(NO3)-,3\nC5H10NO8-,1\nNO3-,900\nC20H30O12,4\n=cmd(),1\n"
    (tmp_path / "peaks.csv").write_text(peaks)
    supersite("fit", "oom", "peaks.csv", "--train", "train.csv", "-o", "out")
    table = pd.read_csv(tmp_path / "out/precursors.csv")
    calls = ["monoterpene", "isoprene", "reagent", "unassigned", "unreadable"]
    assert table.precursor.tolist() == calls
    assert table.formula[4] == "'=cmd()"
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["shares"]["signal"]["monoterpene"] == pytest.approx(3 / 8)
    assert summary["training"]["origin"] == "user-labelled"


def test_a_time_series_gives_concentrations(supersite, tmp_path):
    (tmp_path / "cims.csv").write_text(
        "start,end,C10H14O9(NO3)-,C5H12O4,NO3-\n"
        "2021-02-01T00:00:00Z,2021-02-01T01:00:00Z,4e6,1e6,1e9\n"
        "2021-02-01T01:00:00Z,2021-02-01T02:00:00Z,2e6,,1e9\n"
    )
    assert "model-labelled" in supersite("fit", "oom", "cims.csv", "-o", "out").stderr
    table = pd.read_csv(tmp_path / "out/concentrations.csv")
    assert table.total.tolist() == [5e6, 2e6]
    assert table.monoterpene_elvoc.tolist() == pytest.approx([4e6, 2e6], rel=0.1)


@pytest.mark.parametrize(
    "text",
    [
        "C10H16O9\nC5H10O3\n",
        "C10H16O9,247.1\nC5H10O3,118.1\n",
        "Peaks of 3 May\n\nm/z;Sum formula;note\n247,1;C10H16O9;big\n\n118,1;C5H10O3;small\n",
    ],
)
def test_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "peaks.txt").write_text(text)
    assert read_peak_list(tmp_path / "peaks.txt").labels == ["C10H16O9", "C5H10O3"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("formula\nC10H16O9\nC5H10O3\n", "needs the columns formula and precursor"),
        ("formula,precursor\nC10H16O9,cooking\n", "'cooking' of C10H16O9 must be one of"),
        ("formula,precursor\nC10H16O9,monoterpene\n", "two precursors"),
        ("formula,precursor\nC5H10O3,isoprene\nC10H16Q9,aromatic\n", "'C10H16Q9' is not"),
    ],
)
def test_a_bad_training_list_is_refused_by_cause(tmp_path, text, cause):
    (tmp_path / "train.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        read_training_set(tmp_path / "train.csv", "nitrate")
