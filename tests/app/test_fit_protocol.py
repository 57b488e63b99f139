import json

import numpy as np
import pandas as pd


def test_the_files_agree_with_the_truth_and_with_each_other(shared, supersite, tmp_path):
    folder = shared / "acsm"
    truth = pd.read_csv(folder / "paris-true-contributions.csv")
    profiles = pd.read_csv(folder / "paris-true-profiles.csv", index_col=0)
    traffic, smoke = profiles.columns[:2]
    profiles[[traffic, smoke]].set_axis(["HOA", "BBOA"], axis=1).to_csv(tmp_path / "anchors.csv")
    truth[["start", "end"]].assign(nox=30 * truth[traffic]).to_csv(
        tmp_path / "gas.csv", index=False
    )
    options = ("--profiles", "anchors.csv", "--tracers", "gas.csv", "--a-values", "HOA=0.1")
    supersite("fit", "protocol", folder / "paris-spectra.csv", *options, "--runs", 10, "-o", "out")
    out = {path.stem: pd.read_csv(path) for path in (tmp_path / "out").glob("*.csv")}
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())

    found, runs = out["contributions"], out["runs"]
    assert found.HOA.corr(truth[traffic]) > 0.95 and found.BBOA.corr(truth[smoke]) > 0.95
    assert runs.a_HOA.max() == 0.1 < runs.a_BBOA.max()
    assert summary["accepted"] == runs.accepted.sum() == out["windows"].accepted.sum() > 0
    assert np.isclose(out["correlations"].HOA[0], found.HOA.corr(truth[traffic]))
    mz, sources = out["profiles"].variable, list(summary["sources"])
    model = found[sources].to_numpy() @ out["window_profiles"][mz].to_numpy()
    measured = pd.read_csv(folder / "paris-spectra.csv")[mz]
    np.testing.assert_allclose(model + out["residuals"][mz], measured, atol=1e-9)
    assert out["likeness"].set_index(["source", "published"]).cosine["HOA"].idxmax() == "HOA"


def test_cooking_that_is_left_out_for_want_of_a_zone_is_named(shared, supersite):
    command = "fit", "protocol", shared / "acsm/paris-spectra.csv", "--runs", 5
    assert "lunch in UTC" in supersite(*command, "-o", "utc").stderr
    assert "lunch in UTC" not in supersite(*command, "--timezone", "UTC+1", "-o", "own").stderr
