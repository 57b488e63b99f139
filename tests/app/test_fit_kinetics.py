import json

import numpy as np
import pandas as pd
import pytest

from supersite.app.methods.kinetics.experiment_files import read_experiments
from supersite.app.methods.kinetics.study import Choices, study_files
from supersite.models.kinetics import Priors
from supersite.models.settings.kinetics import AgingSettings
from tests.kinetics_systems import CHAIN, TIME

RATES = {(response, "*".join(factors)): rate for (response, factors), rate in CHAIN.terms.items()}


def frames(count):
    rng = np.random.default_rng(0)
    return [pd.DataFrame(CHAIN.run(rng, 0.001).values, columns=[*"abcd"]) for _ in range(count)]


def elapsed(tmp_path, *tables, **saving):
    paths = [tmp_path / f"{index}.csv" for index in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        table.to_csv(path, index=False, **saving)
    return read_experiments(paths, dated=None)


def test_dated_runs_give_the_rates_and_a_prediction(supersite, tmp_path):
    for index, frame in enumerate(frames(4)):
        start = pd.Timestamp(f"2021-02-0{index + 1}T03:01Z") + pd.to_timedelta(TIME, unit="s")
        frame.assign(start=start, end=start + pd.Timedelta("2min")).to_csv(
            tmp_path / f"{index}.csv", index=False
        )
    (tmp_path / "priors.csv").write_text("response,predictor\nd,c\n")
    options = ["--priors", "priors.csv", "--predict", "3.csv", "-o", "out"]
    supersite("fit", "kinetics", "0.csv", "1.csv", "2.csv", *options)
    terms = pd.read_csv(tmp_path / "out/terms.csv").set_index(["response", "term"])
    assert terms["coefficient"].to_dict() == pytest.approx(RATES, rel=0.01)
    predicted = pd.read_csv(tmp_path / "out/evolution.csv").query("predicted")
    assert predicted["start"].iloc[0] == "2021-02-04T03:01:00Z"
    np.testing.assert_allclose(predicted["d"], predicted["d_observed"], atol=0.2)
    assert (predicted["d_low"] <= predicted["d_high"]).all()


@pytest.mark.parametrize(
    ("title", "times"),
    [
        ("time", TIME),
        ("t_min", TIME / 60),
        ("Time since lights on (hour)", TIME / 3600),
        ("Elapsed", [f"{t // 3600:02.0f}:{t % 3600 // 60:02.0f}:00" for t in TIME]),
    ],
)
def test_elapsed_time_in_any_unit(tmp_path, title, times):
    frame = frames(1)[0]
    (file,) = elapsed(tmp_path, frame.assign(**{title: times}), sep=";", decimal=",")
    np.testing.assert_allclose(file.experiment.time, TIME)
    np.testing.assert_allclose(file.experiment.values, frame)


def test_a_short_span_without_a_unit_is_refused(tmp_path):
    with pytest.raises(ValueError, match="time states no unit"):
        elapsed(tmp_path, frames(1)[0].assign(time=TIME / 3600))


def test_letter_case_may_differ_between_files(tmp_path):
    first, second = (frame.assign(time_s=TIME) for frame in frames(2))
    files = elapsed(tmp_path, first, second.rename(columns=str.upper))
    fit = study_files(files, [], Priors(), AgingSettings(resamples=0), Choices()).fit
    assert set(zip(fit.system.responses, fit.system.names, strict=True)) == RATES.keys()


def test_files_in_different_units_are_refused(tmp_path):
    tables = (pd.DataFrame({"t (s)": TIME, f"NO ({unit})": TIME}) for unit in ("ppb", "ppm"))
    with pytest.raises(ValueError, match="no in ppb and ppm"):
        study_files(elapsed(tmp_path, *tables), [], Priors(), AgingSettings(), Choices())


def test_ions_sizes_and_the_tracer_become_factors_modes_and_oh(tmp_path):
    rng, decay = np.random.default_rng(0), np.exp(-1e-4 * TIME)
    ions = {f"mz_{70 + i}": decay ** (1 + 4 * (i % 2)) + rng.normal(0, 0.01, 121) for i in range(8)}
    sizes = {f"dndlogdp_{nm}": 1000 * decay for nm in (20, 50, 120, 280, 600)}
    tracer = {"mz_66.126": np.exp(-3.4e-12 * 2e6 * TIME)}
    files = elapsed(tmp_path, pd.DataFrame({"time (s)": TIME} | ions | sizes | tracer))
    fit = study_files(files, [], Priors(), AgingSettings(factors=1, resamples=0), Choices()).fit
    assert fit.variables == (
        "n_nucleation",
        "n_aitken",
        "n_accumulation",
        "n_coarse",
        "ptr_1",
        "oh",
    )
    assert fit.evolutions[0].modelled[:, -1] == pytest.approx(2e6, rel=0.01)


def test_real_chamber_runs(supersite, shared, tmp_path):
    done = supersite("fit", "kinetics", *sorted(shared.glob("chamber/*_11.xlsx")), "-o", "out")
    explained = json.loads((tmp_path / "out/summary.json").read_text())["r_squared"]
    assert min(explained[name] for name in ("no", "no2", "o3", "APINENE")) > 0.9
    assert "explains little of hono" in done.stderr
    terms = pd.read_csv(tmp_path / "out/terms.csv").set_index(["response", "term"])
    assert terms["coefficient"]["APINENE", "o3*APINENE"] < 0
