import h5py
import numpy as np
import pandas as pd
import pytest

from supersite.connectors.data import pieces
from supersite.connectors.data.observations import Observations
from supersite.connectors.formats import read_file, reading, row_blocks
from supersite.connectors.formats.in_pieces import read_in_pieces
from supersite.connectors.read_options import ReadOptions

OPTIONS = ReadOptions(timezone="Europe/Berlin")
ROWS = 3000


def table(first="2024-03-01", step="10min", spelling="%Y-%m-%d %H:%M:%S"):
    times = pd.date_range(first, periods=ROWS, freq=step, tz="Europe/Berlin")
    frame = pd.DataFrame(np.random.default_rng(1).uniform(5, 30, (ROWS, 3)).round(2), dtype=object)
    frame.columns = ["pm25", "temp", "other"]
    frame.insert(0, "time", times.strftime(spelling))
    return frame


def changed(rows, column, cell, **given):
    frame = table(**given)
    frame.loc[rows, column] = cell
    return frame


def viewer():
    seconds = np.arange(ROWS) * 2.13
    days = 45400 + np.floor(seconds + 0.4) / 86400
    return pd.DataFrame({"AbsTime": days, "RelTime": seconds, "m59.049": seconds % 7})


# Each with whether it needs no more than a piece at a time.
FILES = {
    "plain": (table, True),
    "only late dates tell their order": (lambda: table(spelling="%d/%m/%Y %H:%M"), True),
    "gaps and a new pace": (lambda: table().drop([*range(9, 900), *range(1500, ROWS, 2)]), True),
    "bad cells": (lambda: changed([5, 700, 701, 2999], "pm25", "x"), True),
    "bad times": (lambda: changed(range(3, ROWS, 97), "time", "never"), True),
    "a sentinel in one piece": (lambda: changed([1234], "pm25", -999), True),
    "a column that begins late": (lambda: changed(slice(0, 2500), "other", ""), True),
    "rival rows": (lambda: changed([1001], "time", table().time[1000]), True),
    "the repeated hour": (lambda: table("2024-10-27 01:30", "4s"), True),
    "times that count on from the first": (viewer, True),
    "nines below a higher value": (lambda: changed([99, 2222], "pm25", [9999, 12000]), False),
    "kelvin in the larger part": (lambda: changed(slice(1200, None), "temp", 290), False),
    "words in the larger part": (lambda: changed(slice(1200, None), "other", "ok"), False),
    "an early row at the end": (lambda: changed([2900], "time", "2024-02-01 00:00:00"), False),
    "newest first": (lambda: table()[::-1], False),
    "two stations": (lambda: table().assign(station=["a"] * 2900 + ["b"] * 100), False),
}  # fmt: skip


def check_equal_to_whole(path, monkeypatch, cells):
    whole = read_file(path, OPTIONS)
    monkeypatch.setattr(pieces, "CELLS_A_PIECE", cells)
    with pieces.Scratch(path) as scratch:
        outline, kept = read_in_pieces(path, OPTIONS, scratch)
        found = [Observations.concat(list(kept))] if kept else outline.stations.values()
    assert (outline.format, outline.remarks(999)) == (whole.format, whole.remarks(999))
    for data, expected in zip(found, whole.stations.values(), strict=True):
        np.testing.assert_equal(vars(data), vars(expected))
    return kept is not None


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("cells", "ending"), [(700, "\n"), (1900, "\r\r\n")])
def test_a_text_file_in_pieces_is_the_whole_file(tmp_path, monkeypatch, name, cells, ending):
    make, is_flat = FILES[name]
    make().to_csv(tmp_path / "file.csv", index=False, lineterminator=ending)
    assert check_equal_to_whole(tmp_path / "file.csv", monkeypatch, cells) >= is_flat


@pytest.mark.parametrize("name", FILES)
def test_a_parquet_file_in_pieces_is_the_whole_file(tmp_path, monkeypatch, name):
    make, is_flat = FILES[name]
    frame = make().infer_objects()
    frame = frame.astype(dict.fromkeys(frame.columns[frame.dtypes == "object"], str))
    frame.to_parquet(tmp_path / "file.parquet", index=False, row_group_size=1100)
    assert check_equal_to_whole(tmp_path / "file.parquet", monkeypatch, 900) >= is_flat


def test_a_small_parquet_file_that_claims_too_many_cells_is_refused(tmp_path, monkeypatch):
    pd.DataFrame({"time": 0, "pm25": np.ones(10**6)}).to_parquet(path := tmp_path / "file.parquet")
    for module in (row_blocks, reading):
        monkeypatch.setattr(module, "MAX_CELLS", 10**6)
    with pytest.raises(ValueError, match="cells are over the limit"), pieces.Scratch() as scratch:
        read_in_pieces(path, OPTIONS, scratch)


@pytest.mark.parametrize("first", range(1200, 1500, 43))
@pytest.mark.parametrize("behind", [6, 144])
def test_a_clock_that_was_behind_is_found_wherever_pieces_meet(
    tmp_path, monkeypatch, first, behind
):
    frame, run = table(), np.arange(first, first + 6)
    frame.loc[run, "time"] = frame.time[run - behind].to_numpy()
    frame.to_csv(path := tmp_path / "file.csv", index=False)
    assert read_file(path, OPTIONS).observations.value("pm25").tolist() == [*frame.pm25.drop(run)]
    check_equal_to_whole(path, monkeypatch, 700)


@pytest.mark.parametrize("limit", [1, 2**30])
def test_a_fault_in_a_late_piece_names_its_line(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(row_blocks, "MAX_BYTES", limit)
    text = table().to_csv(index=False).splitlines()
    text[2500] = "time,temp,pm25,other"
    (tmp_path / "file.csv").write_text("\n".join(text))
    monkeypatch.setattr(pieces, "CELLS_A_PIECE", 700)
    with pytest.raises(ValueError, match="line 2501 starts a table"), pieces.Scratch() as scratch:
        read_in_pieces(tmp_path / "file.csv", OPTIONS, scratch)


@pytest.mark.parametrize("cells", [70, 1000])
def test_hdf5_in_pieces_with_a_clock_that_steps_back(tmp_path, monkeypatch, cells):
    seconds = np.r_[0:600:2, 560:1160:2].astype(float)
    values = np.arange(1800.0).reshape(600, 3)
    values[300:310] = values[280:290]
    with h5py.File(tmp_path / "run.h5", "w") as file:
        file["SPECdata/Times"] = np.tile(3696019200 + seconds, (4, 1)).T
        file["TRACEdata/TraceInfo"] = [[b"0"]] * 3
        file["PROCESSED/TraceData/ConcentrationsInfo"] = [b"m59.049", b"none", b"m69.07"]
        file["PROCESSED/TraceData/ConcentrationsData"] = values.reshape(-1, 12, 3)
    assert check_equal_to_whole(tmp_path / "run.h5", monkeypatch, cells)
    reading = read_file(tmp_path / "run.h5")
    assert (
        reading.observations.value("mz_69.07").tolist()
        == np.delete(values[:, 2], np.s_[280:300]).tolist()
    )
    assert reading.problem_count == 10
