"""No result depends on the size of the pieces that files, the archive and exports go in."""

import logging
import re

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import xarray as xr

from supersite.app import importing
from supersite.app.commands import erase, export, import_, undo
from supersite.connectors.data import pieces
from supersite.connectors.store import Store
from supersite.connectors.store.files import partitions
from supersite.connectors.store.journal import Journal
from tests.stream.harness import Site

ROWS = 1500
TOML = "[mqtt]\nenabled = false\n[stations.roof]\n"


def record():
    """Minutes over the turn of a month, with what only some pieces have."""
    random = np.random.default_rng(3)
    times = pd.date_range("2024-01-31 12:00", periods=ROWS, freq="min", tz="UTC")
    frame = pd.DataFrame({"time": times.strftime("%Y-%m-%dT%H:%M:%SZ")})
    for name in ("pm25", "pm10", "o3 (ppb)"):
        frame[name] = random.normal(20, 1, ROWS).round(2)
    frame.loc[49::50, "pm25"] = 900
    frame.loc[590:640, "pm10"] = 17.0
    frame.loc[1200:, "pm25_err"] = 0.5
    frame.loc[:900, "o3 (ppb)"] = np.nan
    return frame


def take_in(folder, *names, **options):
    files = [folder / name for name in names]
    import_.command(files, station="roof", config_file=folder / "supersite.toml", **options)


def exported(folder, name, table="observations", **options):
    config = folder / "supersite.toml"
    export.command(table, target=str(folder / name), config_file=config, **options)
    return folder / name


def whole_story(folder, caplog):
    folder.mkdir()
    (folder / "supersite.toml").write_text(TOML)
    record()[:1400].to_csv(folder / "a.csv", index=False)
    caplog.clear()
    take_in(folder, "a.csv")
    grown = record()
    grown.loc[700:760, "pm10"] += 1
    grown.to_csv(folder / "a.csv", index=False)
    grown[["time", "pm10"]].assign(pm1=3.5)[1000:].to_csv(folder / "b.csv", index=False)
    take_in(folder, "a.csv", "b.csv", instruments=["pm"])
    with pytest.raises(ValueError, match="already, at other times"):
        take_in(folder, "a.csv", instruments=["pm"], stamps="middle")
    with xr.open_dataset(exported(folder, "pm.nc", instrument="pm", format="netcdf")) as cube:
        cube = cube.load().assign_attrs(history="")
    with Store(folder / "data") as store:
        files = [
            (f.samples, f.values, f.start)
            for e in store.edits.all()
            for f in getattr(e, "files", ())
        ]
    return {
        "said": [
            re.sub(r"undo \w+", "", text.replace(str(folder), "")) for text in caplog.messages
        ],
        "files": files,
        "all": exported(folder, "all.csv").read_text(),
        "raw": exported(folder, "raw.csv", instrument="pm", raw=True).read_text(),
        "aligned": exported(folder, "aligned.csv", "aligned").read_text(),
        "parquet": pd.read_parquet(exported(folder, "all.parquet")).to_csv(),
        "archive": [
            pd.read_parquet(p).to_csv() for p in sorted(folder.glob("data/archive/*/*/*/*"))
        ],
    }, cube


def test_imports_the_archive_and_exports_are_the_same_in_small_pieces(
    tmp_path, monkeypatch, caplog
):
    caplog.set_level(logging.INFO, "supersite")
    expected, cube = whole_story(tmp_path / "whole", caplog)
    monkeypatch.setattr(pieces, "CELLS_A_PIECE", 500)
    monkeypatch.setattr(partitions, "_SMALL_FILE_BYTES", 0)
    found, other = whole_story(tmp_path / "pieces", caplog)
    for key in expected:
        assert found[key] == expected[key], key
    xr.testing.assert_identical(cube, other)
    assert {"pm25_err", "pm25_flags", "pm10_flags", "o3", "pm1"} < set(
        found["all"].split("\n")[0].split(",")
    )
    assert cube.pm25_err.notnull().sum() > 250
    assert any("61 earlier samples" in text for text in found["said"])
    path = next(tmp_path.glob("pieces/data/archive/observations/*/*=pm/*"))
    assert pq.read_metadata(path).num_row_groups > 10


@pytest.mark.parametrize(("commits", "service"), [(0, False), (3, False), (1, True), (3, True)])
def test_an_interrupted_import_is_taken_back(tmp_path, monkeypatch, caplog, commits, service):
    site = Site(tmp_path, TOML)
    record()[:100].to_csv(tmp_path / "a.csv", index=False)
    take_in(tmp_path, "a.csv", instruments=["pm"])
    before = exported(tmp_path, "before.csv").read_text()
    record().assign(pm10=5).to_csv(tmp_path / "a.csv", index=False)
    append, left = Journal.append, [commits]

    def dying(journal, messages):
        if service:
            site.processor.tick()
            site.settle()
        if not left[0]:
            raise KeyboardInterrupt
        left[0] -= 1
        append(journal, messages)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pieces, "CELLS_A_PIECE", 2000)
        patch.setattr(importing, "_MESSAGES_A_COMMIT", 1)
        patch.setattr(Journal, "append", dying)
        take_in(tmp_path, "a.csv", instruments=["pm"], replace=True)
    exported(tmp_path, "half.csv", station="roof")
    assert "may hold a part" in caplog.text
    site.processor.tick()
    assert not site.settle().store.quarantine.read()
    assert exported(tmp_path, "after.csv").read_text() == before

    take_in(tmp_path, "a.csv", instruments=["pm"])
    assert pd.read_csv(exported(tmp_path, "again.csv")).pm10.tolist() == [5] * ROWS
    undo.command(site.store.edits.all()[-1].id, config_file=tmp_path / "supersite.toml")
    assert exported(tmp_path, "after.csv").read_text() == before


def test_an_erased_feed_is_archived_in_pieces_too(tmp_path, monkeypatch):
    (tmp_path / "supersite.toml").write_text(TOML)
    wide = {f"mz_{mass}": np.arange(40.0) for mass in range(21, 71)}
    record()[["time"]][:40].assign(**wide).to_csv(tmp_path / "a.csv", index=False)
    monkeypatch.setattr(pieces, "CELLS_A_PIECE", 500)
    take_in(tmp_path, "a.csv", instruments=["ptrms"])
    erase.command("roof", "a leak", config_file=tmp_path / "supersite.toml")
    (file,) = tmp_path.glob("data/archive/superseded/**/*.parquet")
    assert pq.read_metadata(file).num_row_groups == 4
