"""Data folders of every format version open whole."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from supersite.connectors.data.times import DAY, FOREVER, HOUR
from supersite.connectors.store import Store
from supersite.connectors.store.database import FORMAT_VERSION
from supersite.connectors.store.integrity.safekeeping import verify
from supersite.connectors.store.runs.view import RunView
from supersite.stream.intake.repair import repair
from tests.stored.make_sample import NOW, T0
from tests.stream.harness import Site, sample


def unpack(version, folder):
    with tarfile.open(Path(__file__).with_name(f"format-{version}.tar.xz")) as archive:
        archive.extractall(folder)
    return Site(folder, (folder / "supersite.toml").read_text(), NOW + 2 * DAY, start=False)


@pytest.mark.parametrize("store_is_lost", [False, True])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_sample_opens_whole(version, store_is_lost, tmp_path):
    site = unpack(version, tmp_path)
    verdict = verify(tmp_path / "data")
    assert (verdict.faults, verdict.samples) == ([], 385)

    site.restart()
    if store_is_lost:
        site.archive().processor.close()
        (tmp_path / "data/store.db").unlink()
        repair(site.config, lambda: site.now)
        site.restart()
    site.settle()
    pm25 = site.context("demo").samples("pm", 0, FOREVER).value("pm25")
    assert (len(pm25), *pm25[[0, -2, -1]]) == (26, 7.5, 6.5, 8.5)
    assert site.store.samples.held_counts() == {"supersite/demo/pm": 1}
    assert [row.payload for row in site.store.quarantine.read()] == [b"not JSON"]
    assert (
        np.isnan(site.read("aligned", "demo", "ocec").data.value("oc")).tolist()
        == [True] + [False] * 23
    )
    with RunView(site.config.data_path, "kept") as run:
        for table, variable, rows in (("carbon", "soc", 23), ("oa_sources", "HOA", 8)):
            kept = run.read(table, "demo").data.value(variable)
            assert len(kept) == rows
            # The kept sources had m/z 16 to 18 regressed, where today's follow m/z 44.
            close = pytest.approx(kept, rel=0.01 if table == "oa_sources" else None)
            assert site.read(table, "demo").data.value(variable) == close


def columns(db):
    tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return {t: [row[1:3] for row in db.execute(f"PRAGMA table_info({t})")] for (t,) in tables}


def test_an_upgraded_store_has_the_tables_of_a_new_one(tmp_path):
    unpack(1, tmp_path)
    with Store(tmp_path / "data") as old, Store(tmp_path / "new", create=True) as new:
        assert columns(old.db) == columns(new.db)


def test_a_folder_is_not_upgraded_under_an_older_release(tmp_path):
    unpack(1, tmp_path)
    with closing(sqlite3.connect(tmp_path / "data/store.db")) as older:
        older.execute("SELECT * FROM feeds").fetchall()
        with pytest.raises(ValueError, match="an older release has it open"):
            Store(tmp_path / "data")


def test_format_1_keeps_its_versions_and_forgets_the_rank_of_replace(tmp_path):
    site = unpack(1, tmp_path)
    with closing(sqlite3.connect(tmp_path / "data/store.db")) as db, db:
        db.execute("UPDATE samples SET revision = ? WHERE end = ?", (NOW, NOW))
    site.restart()
    site.send(
        "demo", "pm", sample(T0, T0 + HOUR, {"pm25": 1}), sample(NOW - HOUR, NOW, {"pm25": 2})
    )
    pm25 = site.settle().context("demo").samples("pm", 0, FOREVER).value("pm25")
    assert pm25[[0, -1]].tolist() == [7.5, 2]


def test_an_archive_of_format_1_outlives_its_store(tmp_path):
    site = unpack(1, tmp_path)
    (tmp_path / "data/store.db").unlink()
    with pytest.raises(OSError, match="supersite repair"):
        site.restart()
    assert any("flags" in line for line in repair(site.config, lambda: site.now).lost)
    assert verify(tmp_path / "data").samples == 386
