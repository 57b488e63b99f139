import hashlib
import json

import numpy as np
import pandas as pd
import pytest

import supersite as ss


@pytest.fixture
def pmf(tmp_path):
    rng = np.random.default_rng(0)
    clean = pd.DataFrame(rng.lognormal(size=(40, 2)) @ rng.random((2, 6)), columns=[*"abcdef"])
    clean.mul(rng.normal(1, 0.05, clean.shape)).to_csv(tmp_path / "con.csv", index=False)
    clean.mul(0.05).to_csv(tmp_path / "unc.csv", index=False)

    def fit(**options):
        options = {"factors": 2, "runs": 2, "output": tmp_path / "out"} | options
        return ss.fit.pmf(tmp_path / "con.csv", errors=tmp_path / "unc.csv", **options)

    return fit


def names(folder):
    return {path.name for path in folder.iterdir()}


def test_a_second_fit_removes_the_first_ones_tables_and_nothing_else(pmf, tmp_path):
    out = tmp_path / "out"
    pmf(factors="2-3", bootstrap=2)
    (out / "profiles-9.csv").write_text("mine")
    (out / "mapping.csv").write_text("edited")
    second = {*pmf().summary["outputs"], "summary.json", "report.html"}
    assert "intervals.csv" not in second
    assert names(out) == second | {"profiles-9.csv", "mapping.csv"}
    assert (out / "mapping.csv").read_text() == "edited"


def test_a_users_file_in_the_way_is_kept(pmf, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "summary.json").write_text("[1]")
    for text in ("first", "second"):
        (out / "variables.csv").write_text(text)
        pmf()
    assert {path.read_text() for path in (out / "kept").iterdir()} == {"[1]", "first", "second"}


def test_an_input_is_neither_replaced_nor_removed(pmf, tmp_path):
    (given := tmp_path / "profiles.csv").write_text("variable,salt_high\na,0.5\n")
    before = names(tmp_path)
    with pytest.raises(ValueError, match="would replace its input"):
        pmf(profiles=given, output=tmp_path)
    assert names(tmp_path) == before and "salt_high" in given.read_text()
    pmf(factors="2-3")
    pmf(profiles=tmp_path / "out/profiles-2.csv")
    assert names(tmp_path / "out") & {"profiles-2.csv", "profiles-3.csv"} == {"profiles-2.csv"}


def test_a_result_names_its_inputs_and_version(pmf, tmp_path):
    (tmp_path / "site.toml").write_text("")
    pmf(config=tmp_path / "site.toml")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    page = (tmp_path / "out/report.html").read_text()
    assert summary["version"] == ss.__version__ and f"supersite {ss.__version__}" in page
    roles = {each["name"]: each["role"] for each in summary["inputs"]}
    assert roles == {"con.csv": "data", "unc.csv": "errors", "site.toml": "config"}
    for each in summary["inputs"]:
        digest = hashlib.sha256((tmp_path / each["name"]).read_bytes()).hexdigest()
        assert each["sha256"] == digest and digest in page
