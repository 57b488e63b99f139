"""Promises 1 to 4, as seeded property tests with restarts, on one worker and on two."""

import io
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from supersite.app.demo.atmosphere import profiles
from supersite.connectors.data.times import DAY, HOUR, MINUTE
from supersite.connectors.store.archive import update_archive
from supersite.stream.engine.running import Merged, commit, compute
from tests.stream.harness import Site, assert_same_results, sample
from tests.stream.workload import T0, make_record, make_site, undisturbed_run


@pytest.fixture(scope="module")
def record():
    return make_record(8, 16 * HOUR)


@pytest.fixture(scope="module")
def undisturbed(record, tmp_path_factory):
    site = undisturbed_run(tmp_path_factory.mktemp("undisturbed"), record)
    assert {"carbon", "oa_sources", "episodes", "water"} <= {
        k[0] for k in site.store.results.keys(None)
    }
    return site


@pytest.fixture(params=[1, 2], autouse=True, scope="module", ids="{} workers".format)
def _workers(request):
    with patch.object(Site, "workers", request.param):
        yield


def run_alone(ledger, task):
    step = next(step for step in ledger.steps if step.name == task.step)
    commit(ledger, step, Merged(task, [task.id]), compute(ledger, step, task))


@pytest.mark.parametrize("seed", range(2))
def test_results_do_not_depend_on_arrival(record, undisturbed, tmp_path, seed):
    rng = np.random.default_rng(seed)
    site = make_site(tmp_path, T0 + 8 * DAY)
    order = rng.permutation(np.concatenate([np.arange(len(record)), rng.choice(len(record), 30)]))
    for index in order:
        site.processor.journal.append([record[index]])
        chance = rng.random()
        if chance < 0.03:
            site.settle()
        elif chance < 0.07:
            # Stopped with some steps done and others not.
            site.processor.record(site.processor.journal.read(0))
            for _ in range(rng.integers(20)):
                if due := site.processor.due_tasks():
                    run_alone(site.processor.ledger, due[rng.integers(len(due))])
            site.restart()
        elif chance < 0.09:
            site.now += int(rng.integers(40) * DAY)
            update_archive(site.store, site.processor.journal, site.now, everything=True)
    site.now = undisturbed.now
    assert_same_results(site.settle().store, undisturbed.store)


versions = st.tuples(st.integers(0, 3), st.sampled_from([1.0, 2.0, None]), st.integers(0, 2))


@settings(max_examples=25)
@given(st.lists(versions, min_size=1, max_size=12), st.lists(st.integers(0, 11), max_size=2))
def test_duplicates_corrections_and_revisions(tmp_path_factory, arrivals, pauses):
    site = Site(tmp_path_factory.mktemp("versions"))
    expected, seen = {}, set()
    for count, (hour, value, revision) in enumerate(arrivals):
        start = T0 + hour * HOUR
        # Equal content is spelt in two ways.
        values = {"o3": value, "no": 1.0} if count % 2 else {"no": 1, "so2": None, "o3": value}
        site.send("a", "gases", sample(start, start + HOUR, values, revision=revision))
        if (hour, value, revision) not in seen and revision >= expected.get(start, (0, 0))[1]:
            expected[start] = (value, revision)
        seen.add((hour, value, revision))
        if count in pauses:
            site.settle()
            update_archive(site.store, site.processor.journal, site.now, everything=True)
            site.restart()
    rows = site.settle().read("aligned", "a", "gases").data
    assert rows.start.tolist() == sorted(expected)
    wanted = [expected[start][0] for start in sorted(expected)]
    np.testing.assert_array_equal(rows.value("o3"), np.array(wanted, float))
    assert site.store.feeds.get("a", "gases").duplicates == len(arrivals) - len(seen)


@settings(max_examples=25)
@given(
    st.lists(st.one_of(st.binary(max_size=40), st.integers(0, 50)), max_size=25), st.integers(0, 24)
)
def test_journalled_means_kept(tmp_path_factory, items, restart_at):
    site = Site(tmp_path_factory.mktemp("kept"))
    for count, item in enumerate(items):
        good = isinstance(item, int)
        site.send(
            "a",
            "pm",
            sample(T0 + item * HOUR, T0 + (item + 1) * HOUR, {"pm25": item})
            if good
            else b"x" + item,
        )
        if count == restart_at:
            site.processor.record(site.processor.journal.read(0)[: count // 2])
            site.restart()
    site.settle()
    assert site.read("aligned", "a", "pm").data.value("pm25").tolist() == sorted(
        {i for i in items if isinstance(i, int)}
    )
    refused = site.store.quarantine.read()
    assert {row.payload for row in refused} == {b"x" + i for i in items if isinstance(i, bytes)}
    assert all(row.reason for row in refused)


def test_one_implementation(undisturbed, tmp_path, supersite):
    """Live rows, a re-fit of part of the span, and `fit` on an exported file agree."""
    config = ("-c", undisturbed.folder / "supersite.toml")
    supersite("refit", "--name", "again", "--from", "2021-01-30", "--to", "2021-02-02", *config)
    compared = pd.read_csv(io.StringIO(supersite("runs", "compare", "again", *config).stdout))
    assert {"aligned", "carbon", "oa_sources", "episodes"} <= set(compared.table)
    assert (compared.rows_first_only + compared.rows_second_only == 0).all()
    assert compared.max_difference.max() < 1e-9

    supersite(
        "export",
        "observations",
        "--station",
        "demo",
        "--instrument",
        "acsm",
        "--raw",
        "-o",
        "acsm.csv",
        *config,
    )
    supersite("fit", "rcmb", "acsm.csv", "--station", "demo", "-o", "fit", *config)
    fitted, live = (
        pd.read_csv(tmp_path / "fit/contributions.csv"),
        undisturbed.read("oa_sources", "demo"),
    )
    for name in profiles():
        np.testing.assert_allclose(fitted[name], live.data.value(name), rtol=1e-9)


@settings(max_examples=20)
@given(
    st.lists(
        st.tuples(st.sampled_from(["ocec", "marga", "wait", "restart"]), st.integers(0, 9)),
        max_size=12,
    )
)
def test_no_result_hides_its_state(tmp_path_factory, happenings):
    site = Site(tmp_path_factory.mktemp("state"), now=T0 + 4 * HOUR)
    sent = {"ocec": set(), "marga": set()}
    for what, number in happenings:
        if what == "wait":
            site.now += number * 25 * MINUTE
        elif what == "restart":
            site.restart()
        else:
            values = {"oc": 4, "ec": 1} if what == "ocec" else {"so4": 3}
            values = {name: value + site.now / 1e18 for name, value in values.items()}
            site.send("a", what, sample(T0 + number * HOUR, T0 + (number + 1) * HOUR, values))
            # One from the future is held, and waiting does not release it.
            if T0 + number * HOUR <= site.now + 5 * MINUTE:
                sent[what].add(T0 + number * HOUR)
        site.settle()
        closed = {}
        for feed, starts in sent.items():
            due = sorted(starts)
            passed = min(max(due, default=0) + HOUR, site.now + 5 * MINUTE)
            closed[feed] = max(passed, site.now - 6 * HOUR)
            rows = site.read("aligned", "a", feed)
            assert rows.data.start.tolist() == due
            assert (rows.final == (rows.data.end <= closed[feed])).all()
        carbon = site.read("carbon", "a")
        assert (carbon.final == (carbon.data.end <= min(closed.values()))).all()
        lacking = ~np.isin(carbon.data.start, list(sent["marga"]))
        assert np.isnan(carbon.data.value("soc")[lacking]).all()
        if len(site.read("aligned", "a", "ocec")) and not sent["marga"]:
            assert "marga" in site.health("a")["carbon"].message
