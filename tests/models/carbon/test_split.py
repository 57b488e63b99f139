import numpy as np
import pandas as pd
import pytest

from supersite.models.carbon import fit_ratios, split_carbon
from supersite.models.carbon.split import Scope
from supersite.models.seasons import season_spans
from supersite.models.settings import DAY
from supersite.models.settings.soc import SocSettings
from tests.models.carbon.planted import hourly, planted_record


def split(start, columns, timezone="UTC", scope=None, **settings):
    table = hourly(start, columns)
    result = split_carbon(table, table, table, SocSettings(**settings), timezone, scope)
    return pd.DataFrame(result.columns()).set_index("start")


def default_errors(values):
    return abs(values) * [0.24, 0.24, 0.10] + [0.033, 0.013, 0.01]


def test_rolling_groups_follow_the_rule_across_a_change_of_clocks():
    start, columns = planted_record(np.random.default_rng(0), 110, "2021-02-01")
    found = split(start, columns, "Europe/Paris")
    data = pd.DataFrame(columns, start.view("datetime64[us]")).dropna(subset=["oc", "ec", "so4"])
    data["hour"] = data.index.tz_localize("UTC").tz_convert("Europe/Paris").hour
    assert found.index.equals(data.index)
    for time in data.index[::29]:
        own, row = data.loc[time], found.loc[time]
        past = data[(data.index > time - pd.Timedelta(days=90)) & (data.index <= time)]
        apart = np.minimum((past.hour - own.hour) % 24, (own.hour - past.hour) % 24)
        choices = [(apart == 0) & (past.wd // 90 == own.wd // 90), *(apart <= d for d in range(13))]
        group = past[next((c for c in choices if c.sum() >= 10), choices[-1])]
        values = group[["oc", "ec", "so4"]].to_numpy()
        ratios = fit_ratios(values, default_errors(values))
        assert (row.samples, row.k1, row.k2) == pytest.approx((len(group), ratios.k1, ratios.k2))
        assert row.poc == pytest.approx(ratios.k1 * own.ec)
        relative = np.hypot((0.1 * own.so4 + 0.01) / own.so4, ratios.k2_err / ratios.k2)
        assert row.soc_err == pytest.approx(ratios.k2 * own.so4 * relative)
        assert row.poc + row.soc + row.residual == pytest.approx(own.oc)
    assert {"all hours", "02h all winds", "02h NE", "01-03h all winds"} <= set(found.group)


def test_seasonal_groups_recover_ratios_that_differ_by_season_and_wind():
    june = np.datetime64("2021-06-01", "us").view(np.int64)
    start, columns = planted_record(
        np.random.default_rng(1),
        180,
        "2021-03-03",
        k1=lambda start, wd: np.where(wd < 180, 1.2, 2.6),
        k2=lambda start, wd: np.where(start < june, 0.2, 0.6),
    )
    found = split(start, columns, groups="seasons")
    east, west = found.group.str.endswith("E"), found.group.str.endswith("W")
    assert (found.k1[east].mean(), found.k1[west].mean()) == pytest.approx((1.2, 2.6), rel=0.2)
    spring, summer = found.k2[:"2021-05-31"], found.k2["2021-06-01":]
    assert (spring.mean(), summer.mean()) == pytest.approx((0.2, 0.6), abs=0.06)
    assert found[east | west].k1.nunique() <= 2 * 24 * 4


@pytest.mark.parametrize("groups", ["rolling", "seasons", "none"])
def test_auto_finds_the_planted_tracer(groups):
    start, columns = planted_record(np.random.default_rng(2), 15, k2=0.6, tracer="nh4")
    found = split(start, columns, groups=groups, tracer="auto")[48:]
    assert set(found.tracer) == {"nh4"}
    assert found.bic_nh4.mean() < min(found.bic_so4.mean(), found.bic_no3.mean())


def test_the_scopes_of_an_hour_and_the_next_hold_every_row_that_a_change_there_alters():
    start, columns = planted_record(np.random.default_rng(3), 24)
    settings = {"window": "14d", "min_samples": 4}
    before = split(start, columns, **settings)
    for row, name, value in [(30, "oc", 9.0), (31, "ec", np.nan), (300, "wd", 5.0)]:
        columns[name][row] = value
        after = split(start, columns, **settings)
        scopes = (Scope(start[row], start[row] + 14 * DAY, hour % 24) for hour in (row, row + 1))
        part = pd.concat(split(start, columns, scope=scope, **settings) for scope in scopes)
        pd.testing.assert_frame_equal(part, after.loc[part.index], check_exact=True)
        rest = after.index.difference(part.index)
        pd.testing.assert_frame_equal(before.loc[rest], after.loc[rest], check_exact=True)
        assert len(part) < 60
        before = after


def test_a_daily_sample_counts_once_against_the_days_mean_tracer():
    start, columns = planted_record(np.random.default_rng(4), 20, gaps=0)
    daily = {name: values.reshape(20, 24).mean(axis=1) for name, values in columns.items()}
    carbon = hourly(start[::24], {"oc": daily["oc"], "ec": daily["ec"]}, DAY, np.full((20, 2), 0.2))
    ions = hourly(start, {"so4": columns["so4"]}, errors=np.full((480, 1), 0.5))
    values = np.column_stack([daily["oc"], daily["ec"], daily["so4"]])
    once = fit_ratios(values, np.tile([0.2, 0.2, 0.5 / np.sqrt(24)], (20, 1)))
    found = split_carbon(carbon, ions, settings=SocSettings(groups="none"))
    assert len(found.start) == 480 and set(found.values["samples"]) == {20}
    assert (found.values["k2"][0], found.errors["k2"][0]) == pytest.approx((once.k2, once.k2_err))
    assert split_carbon(carbon, ions).values["samples"][[0, 23, 24]].tolist() == [1, 1, 2]


def test_zero_ec_has_an_error_and_no_tracer_gives_no_rows():
    start, columns = planted_record(np.random.default_rng(5), 1, gaps=0)
    columns["ec"][-1] = 0
    last = split(start, columns).iloc[-1]
    assert (last.poc, last.poc_err) == pytest.approx((0, last.k1 * 0.013))
    assert split(start, {"oc": columns["oc"], "ec": columns["ec"]}).empty
    assert split(start[:0], {name: values[:0] for name, values in columns.items()}).empty


def test_dated_seasons_begin_at_local_midnight():
    times = np.array(["2020-10-07T15", "2020-10-07T16", "2024"], "datetime64[us]").view(np.int64)
    start, end = season_spans(times, ["2020-11-24", "2020-10-08"], "Asia/Hong_Kong")
    assert end[0] == start[1] == times[1] and start[2] == end[1] == times[1] + 47 * DAY
