import json

import numpy as np
import pandas as pd
import pytest

from supersite.connectors.formats import read_file
from supersite.models.alignment import align
from supersite.models.settings import HOUR

FOUR = ["HOA", "BBOA", "SV-OOA", "LV-OOA"]


def test_real_day_closes_the_mass_balance(shared, supersite, tmp_path):
    day = shared / "acsm" / "sgpaosacsmC1.b1.20120601.002649.cdf"
    profiles = shared / "acsm" / "reference-profiles.csv"
    supersite("fit", "rcmb", day, "--profiles", profiles, "--sources", ",".join(FOUR), "-o", "out")
    rows = pd.read_csv(tmp_path / "out" / "contributions.csv")
    data = read_file(day).observations.masked()
    measured = align(data.start, data.end, ["org"], data.value("org"), step=3 * HOUR).values[:, 0]
    np.testing.assert_allclose(rows[[*FOUR, "residual"]].sum(axis=1), measured[~np.isnan(measured)])
    assert abs(rows.residual.mean()) < 0.15 * rows.org.mean()
    assert rows[FOUR].mean().idxmax() == "LV-OOA"
    fitted = pd.read_csv(tmp_path / "out" / "profiles.csv", index_col=0)
    np.testing.assert_allclose(fitted.loc["org_18"], fitted.loc["org_44"], rtol=1e-3)


def test_recovers_the_paris_sources_from_disturbed_profiles(shared, supersite, tmp_path):
    folder = shared / "acsm"
    profiles = pd.read_csv(folder / "paris-true-profiles.csv", index_col=0)
    profiles *= np.random.default_rng(0).normal(1, 0.1, profiles.shape)
    profiles.to_csv(tmp_path / "given.csv")
    options = ("--profiles", "given.csv", "--average", "1h", "--resamples", 20, "-o", "out")
    supersite("fit", "rcmb", folder / "paris-spectra.csv", *options)
    truth = pd.read_csv(folder / "paris-true-contributions.csv")[profiles.columns]
    found = pd.read_csv(tmp_path / "out" / "contributions.csv")[profiles.columns]
    total = truth.mean().sum()
    assert found.corrwith(truth)[truth.mean() > 0.06 * total].min() >= 0.98
    assert (found - truth).mean().abs().max() < 0.03 * total


def test_a_bad_option_is_named(shared, supersite):
    spectra = shared / "acsm" / "paris-spectra.csv"
    done = supersite("fit", "rcmb", spectra, "--resamples", 1, "-o", "out", fails=True)
    assert "--resamples" in done.stderr


def test_a_bad_fit_within_bounds_is_said_and_tracers_are_checked(shared, supersite, tmp_path):
    spectra, truth = (
        shared / f"acsm/rusanen-{name}.csv" for name in ("spectra", "true-contributions")
    )
    given = ("--profiles", shared / "acsm/reference-profiles.csv", "--sources", ",".join(FOUR))
    done = supersite(
        "fit", "rcmb", spectra, *given, "--a-value", 0.3, "--resamples", 4, "-o", "hard"
    )
    assert "cannot fit these spectra within their bounds" in done.stderr

    table = pd.read_csv(truth)
    table[["start", "end"]].assign(NOx=30 * table.HOA).to_csv(tmp_path / "gas.csv", index=False)
    supersite("fit", "rcmb", spectra, *given, "--tracers", "gas.csv", "-o", "soft")
    summary = json.loads((tmp_path / "soft/summary.json").read_text())
    assert summary["tracers"]["nox"]["trust"] > 0.9 and summary["overruled_windows"] == 1
    hoa, sums = summary["sources"]["HOA"], pd.read_csv(tmp_path / "soft/sums.csv")
    assert abs(hoa["mean"] - table.HOA.mean()) < 2 * hoa["mean_err"]
    assert sums.OOA.mean() == pytest.approx(summary["sums"]["OOA"]["mean"], rel=1e-4)
    noise = np.random.default_rng(0).lognormal(size=len(table))
    table[["start", "end"]].assign(NOx=noise).to_csv(tmp_path / "gas.csv", index=False)
    few = ("--sources", "HOA,OOA", "--tracers", "gas.csv")
    said = supersite("fit", "rcmb", spectra, *given[:2], *few, "-o", "few").stderr
    for words in ("had no say: nox", "Added to the given sources: BBOA", "Q/Qexp is"):
        assert words in said
    wrong = supersite("fit", "rcmb", spectra, *given, "--tracers", truth, "-o", "no", fails=True)
    assert "none of the tracers" in wrong.stderr
