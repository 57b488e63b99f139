import numpy as np
import pytest

from supersite.models.carbon import split_carbon
from supersite.models.carbon.rival import rival_tracer
from supersite.models.settings.soc import SocSettings
from tests.models.carbon import planted


def split_of(days=60, **traits):
    table, truth = planted.wandering_record(np.random.default_rng(0), days, **traits)
    return split_carbon(table, table, table), truth


@pytest.mark.parametrize("stated", [False, True])
def test_is_closer_to_wandering_truth_and_its_errors_hold(stated):
    split, truth = split_of(stated=stated)
    scores = planted.against_truth(split, truth)
    for name in truth:
        rms, held = scores[f"{name}_given_oc"]
        assert rms < 0.9 * scores[name][0]
        assert 0.88 < held < 0.995
    poc, soc, oc = (split.values[name] for name in ("poc_given_oc", "soc_given_oc", "oc"))
    assert min(poc.min(), soc.min()) >= 0
    assert np.isclose(poc + soc, oc).mean() > 0.6


def test_noise_in_oc_is_not_copied_into_the_parts():
    split, truth = split_of(wander=(0, 0), precision=1)
    values, total = split.values, truth["poc"] + truth["soc"]

    def miss(estimate):
        return np.sqrt(np.mean((estimate - total) ** 2))

    alone = miss(values["poc"] + values["soc"]), miss(values["oc"])
    assert miss(values["poc_given_oc"] + values["soc_given_oc"]) < 0.95 * min(alone)


def test_zeros_and_negative_readings_give_numbers():
    start, columns = planted.planted_record(np.random.default_rng(1), 3, gaps=0)
    columns["oc"][:3], columns["ec"][2:5], columns["so4"][2:4] = (-0.2, 0, 0), (0, 0, -0.1), 0
    table = planted.hourly(start, columns)
    split = split_carbon(table, table, table)
    for name in ("poc_given_oc", "soc_given_oc"):
        assert np.isfinite(split.values[name]).all() and np.isfinite(split.errors[name]).all()


@pytest.mark.parametrize(
    ("true", "chosen", "named"),
    [("nh4", "so4", "nh4"), ("so4", "so4", None), ("nh4", "auto", None)],
)
def test_a_clearly_better_tracer_is_named(true, chosen, named):
    table = planted.hourly(*planted.planted_record(np.random.default_rng(2), 20, tracer=true))
    rival = rival_tracer(table, table, SocSettings(tracer=chosen))
    assert (rival and rival.tracer) == named
    if rival:
        assert rival.soc_share == pytest.approx(0.3 * 4 / (0.3 * 4 + 1.6), abs=0.06)
