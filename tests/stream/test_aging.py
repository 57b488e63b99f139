import numpy as np
import pandas as pd
import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, HOUR, MINUTE, SECOND, format_time, parse_time
from supersite.stream.config import parse_config
from tests.kinetics_systems import integrate
from tests.stream.harness import Site

START = parse_time("2021-02-01")
LENGTH = 3 * HOUR
OH = 2e6
TERMS = {
    ("no", ("no", "o3")): -6e-6,
    ("o3", ("no", "o3")): -6e-6,
    ("no2", ("no", "o3")): 6e-6,
}
STARTS = [(50, 30, 5), (25, 60, 10), (40, 45, 2), (35, 25, 8)]


def config(count=4, variables='["no", "o3", "no2"]'):
    marks = (
        f"[stations.lab.aging.experiments.e{index}]\n"
        f"start = {format_time(START + index * DAY)}\n"
        f"end = {format_time(START + index * DAY + LENGTH)}\n"
        f"predict = {str(index == 3).lower()}\n"
        for index in range(count)
    )
    return f"[stations.lab.aging]\nfactors = 2\nresamples = 3\nvariables = {variables}\n" + "".join(
        marks
    )


def feeds(index):
    """One experiment as its three instruments report it."""
    rng = np.random.default_rng(index)

    def feed(step, values):
        start = np.arange(0, LENGTH, step)
        columns = values((start + step / 2) / SECOND)
        noisy = {name: v * rng.normal(1, 0.002, len(v)) for name, v in columns.items()}
        start += START + index * DAY
        return Observations.of(start, start + step, noisy)

    def gases(time):
        names = ["no", "o3", "no2"]
        return dict(
            zip(names, integrate(TERMS, names, np.array(STARTS[index]), time).T, strict=True)
        )

    def ions(time):
        sources = (1 + index) * np.exp(-2e-4 * time), 2 + np.sin(time / 900)
        signals = {f"mz_{70 + ion}": sources[ion < 3] * (1 + ion) for ion in range(8)}
        return signals | {"mz_66.126": 20 * np.exp(-3.4e-12 * OH * time)}

    def sizes(time):
        return {f"dndlogdp_{nm}": 1e4 * np.exp(-1e-4 * time) for nm in (16, 40, 100, 250, 625)}

    steps = {"gases": (MINUTE, gases), "ptrms": (20 * SECOND, ions), "smps": (5 * MINUTE, sizes)}
    return {name: feed(*made) for name, made in steps.items()}


def loaded(folder, toml, count=4):
    site = Site(folder, toml)
    for index in range(count):
        for name, data in feeds(index).items():
            site.load("lab", name, data)
    return site.settle()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return loaded(tmp_path_factory.mktemp("aging"), config())


def test_the_table_holds_factors_modes_oh_and_their_filtered_values(site):
    rows = site.read("aging", "lab")
    data = rows.data.take(slice(0, 90))
    time = (data.start - START) / SECOND + 60
    assert len(rows) == 4 * 90
    assert rows.final.all()
    assert np.median(data.value("oh")) == pytest.approx(OH, rel=0.05)
    aitken = 1e4 * np.exp(-1e-4 * time) * np.log10(4)
    np.testing.assert_allclose(data.value("n_aitken")[1:-1], aitken[1:-1], rtol=0.01)
    assert set(rows.label("interpolated")[1:89]) == {"smps"}
    assert np.corrcoef(data.value("ptr_1"), np.exp(-2e-4 * time))[0, 1] > 0.999
    assert np.corrcoef(data.value("ptr_2"), np.sin(time / 900))[0, 1] > 0.999
    np.testing.assert_allclose(data.value("no_filtered"), data.value("no"), rtol=0.02)


def test_marked_experiments_are_fitted_and_one_is_predicted(site):
    terms = site.read("aging_terms", "lab", "uv").data
    expected = {"no ~ no*o3": -6e-6, "o3 ~ no*o3": -6e-6, "no2 ~ no*o3": 6e-6}
    assert dict(zip(terms.variables, terms.values[0], strict=True)) == pytest.approx(
        expected, rel=0.02
    )
    model = site.read("aging_model", "lab", "uv")
    predicted = model.take(model.label("role") == "predicted").data
    measured = site.read("aging", "lab").data.take(slice(270, None))
    np.testing.assert_array_equal(predicted.start, measured.start)
    np.testing.assert_allclose(predicted.value("no2"), measured.value("no2"), rtol=0.02)


def test_the_command_gives_the_stored_model_from_the_samples(site, supersite, tmp_path):
    supersite(
        "fit", "kinetics", "--station", "lab", "-c", site.folder / "supersite.toml", "-o", "out"
    )
    stored = site.read("aging_terms", "lab", "uv").data
    for term in pd.read_csv(tmp_path / "out/terms.csv").itertuples():
        assert term.coefficient == pytest.approx(stored.value(f"{term.response} ~ {term.term}")[0])
    assert len(pd.read_csv(tmp_path / "out/loadings.csv")) == 8


@pytest.mark.parametrize("marked", [0, 1])
def test_arrival_changes_nothing(tmp_path, marked):
    whole = loaded(tmp_path / "whole", config(marked), 1)
    site = Site(tmp_path / "pieces", config(marked), START + LENGTH + MINUTE)
    pieces = [
        (name, data.take(rows))
        for name, data in feeds(0).items()
        for rows in np.array_split(np.arange(len(data)), 5)
    ]
    for index in np.random.default_rng(marked).permutation(len(pieces)):
        site.load("lab", *pieces[index])
        site.settle()
    assert not site.read("aging", "lab").final[-1]
    site.now += DAY
    site.settle()
    for table, part in (("aging", ""), ("aging_model", "uv")):
        first, second = whole.read(table, "lab", part), site.read(table, "lab", part)
        assert first.data.variables == second.data.variables
        np.testing.assert_allclose(first.data.values, second.data.values, rtol=1e-6)
        assert second.final.all()
    assert "ptr_1" in site.read("aging", "lab").data.variables


def test_by_default_all_variables_are_modelled_and_phases_keep_apart(tmp_path):
    site = loaded(tmp_path, config(2, "[]"), 2)
    names = site.read("aging_terms", "lab", "uv").data.variables
    assert any(name.startswith("n_aitken ~") for name in names)
    for response, term in (name.split(" ~ ") for name in names):
        assert all(
            f.startswith("n_") == response.startswith("n_") for f in term.split("*") if f != "1"
        )


def test_a_model_that_cannot_run_says_why_and_leaves_no_rows(tmp_path):
    site = loaded(tmp_path, config(1), 1)
    assert len(site.read("aging_terms", "lab", "uv"))
    site.restart(config(1, '["no", "hono"]'))
    assert "hono" in site.settle().health("lab")["aging_model.uv"].message
    assert not len(site.read("aging_terms", "lab", "uv"))
    site.restart(config(0))
    assert "aging_model.uv" not in site.settle().health("lab")


def test_a_station_without_the_section_gets_no_table(tmp_path):
    assert not len(loaded(tmp_path, "", 1).read("aging", "lab"))


def test_overlapping_experiments_are_refused(tmp_path):
    mark = {"start": "2021-02-01T00:00:00Z", "end": "2021-02-01T04:00:00Z"}
    with pytest.raises(ValueError, match="a and b overlap"):
        parse_config(
            {"stations": {"lab": {"aging": {"experiments": {"a": mark, "b": mark}}}}}, tmp_path
        )
