"""Any text goes into a workbook."""

import numpy as np
import openpyxl
import pytest

from supersite.connectors.exports.tables import write_table


def written(columns, path):
    write_table(columns, path)
    return list(openpyxl.load_workbook(path).active.values)


def test_control_characters_are_spelled_out_in_cells_and_titles(tmp_path):
    every = "".join(map(chr, [*range(0x300), 0xFFFE, 0xFFFF]))
    rows = written({"a\x1b": ["\x02OK\x03", None, every], "b": [1, 2, 3]}, tmp_path / "a.xlsx")
    assert rows[:3] == [(r"a\x1b", "b"), (r"\x02OK\x03", 1), (None, 2)]
    assert rows[3][0].startswith(r"\x00\x01") and rows[3][0].endswith(r"\ufffe\uffff")


def test_a_cell_that_is_too_long_is_cut_with_a_mark_and_a_warning(tmp_path, caplog):
    texts = ["x" * 32_767, "x" * 32_768, "\x01" * 9000, "😀" * 20_000]
    cells = [cell for (cell,) in written({"a": texts}, tmp_path / "a.xlsx")[1:]]
    assert cells[0] == texts[0] and "3 cells are too long" in caplog.text
    assert all(c.endswith("…") and len(c.encode("utf-16-le")) == 2 * 32_767 for c in cells[1:])


def test_too_many_rows_are_refused_before_a_file_is_made(tmp_path):
    with pytest.raises(ValueError, match=r"write \.csv or \.parquet"):
        write_table({"a": np.zeros(2**20)}, tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())
