"""Edits, undos and losses in the orders in which they get in each other's way."""

import shutil

import pytest

from supersite.connectors.data import edits
from supersite.connectors.data.times import DAY, HOUR, parse_time
from supersite.connectors.store.integrity.safekeeping import verify
from supersite.stream.intake.repair import repair
from tests.stream.harness import Site, sample

T0 = parse_time("2021-02-10")


def hour(index, values, **rest):
    return sample(T0 + index * HOUR, T0 + (index + 1) * HOUR, values, **rest)


def means(site, station, name="o3"):
    data = site.settle().read("aligned", station, "gases").data
    found = zip((data.start - T0) // HOUR, data.value(name), strict=True)
    return {int(at): value for at, value in found if value == value}


def repaired(site, *lost):
    site.archive().processor.close()
    for name in lost:
        path = site.config.data_path / name
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    findings = repair(site.config, lambda: site.now)
    site.restart()
    assert not verify(site.config.data_path).faults
    return " ".join(findings.lost)


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    site.send("a", "gases", [hour(index, {"o3": 10 + index}) for index in range(4)])
    return site.settle()


def test_edits_under_a_new_name_outlast_the_renaming(site):
    site.edit(edits.Renaming("first", "a", new_station="b"))
    site.edit(edits.Renaming("second", "b", new_station="c"))
    site.edit(edits.Flag("flag", "c", "gases", T0, T0 + HOUR, 699))
    site.edit(edits.Erasure("erase", "c", "", T0 + HOUR, T0 + 2 * HOUR))
    site.edit(edits.Shift("shift", "c", "gases", T0 + 3 * HOUR, T0 + DAY, by=HOUR))
    site.edit(edits.Undo("1", target="first"))
    assert means(site, "a") == {2: 12, 4: 13}
    site.edit(edits.Erasure("too late", "c"))
    for target in ("flag", "erase", "shift"):
        site.edit(edits.Undo(f"no {target}", target=target))
    assert means(site, "a") == {0: 10, 1: 11, 2: 12, 3: 13}


def test_publishers_that_send_null_for_each_other_merge(site):
    site.send("n", "gases", hour(0, {"o3": 1, "no2": None}), hour(1, {"o3": 1, "no2": 1}))
    site.send("n", "gases", hour(0, {"o3": None, "no2": 2}, flags=[699]))
    site.send("n", "gases", hour(1, {"o3": None, "no2": 2}))
    assert (means(site, "n"), means(site, "n", "no2")) == ({0: 1}, {1: 2})


def test_a_moved_month_is_made_again_from_its_versions(site):
    site.edit(edits.Renaming("rename", "a", new_station="b"))
    site.send("b", "gases", hour(0, {"o3": 20}))
    assert not repaired(site, "archive/observations/station=b")
    assert site.store.samples.read(site.store.feeds.get("b", "gases")).value("o3").tolist() == [
        20,
        11,
        12,
        13,
    ]


def test_moved_samples_outlive_the_store_and_their_versions(site, tmp_path):
    site.edit(edits.Shift("shift", "a", "gases", T0, T0 + DAY, by=-DAY))
    versions = site.archive().config.data_path / "archive/superseded"
    shutil.copytree(versions, tmp_path / "copy")
    assert "erased and held versions of a/gases" in repaired(site, "store.db", versions)
    assert means(site, "a") == {-24: 10, -23: 11, -22: 12, -21: 13}
    shutil.copytree(tmp_path / "copy", versions, dirs_exist_ok=True)
    repaired(site)
    site.edit(edits.Undo("undo", target="shift"))
    assert means(site, "a") == {0: 10, 1: 11, 2: 12, 3: 13}


def test_what_is_lost_with_the_store_is_named(site):
    site.send("a", "gases", hour(0, {"o3": 20}))
    site.edit(edits.Flag("flag", "a", "gases", T0, T0 + HOUR, 699))
    lost = repaired(site, "store.db", "archive/audit.jsonl", "archive/observations")
    assert "the audit trail" in lost and "the samples of a/gases from 2021-02-01" in lost
    assert not site.settle().store.feeds.all()
