"""Columns of text and their split, against Python's own strings."""

import csv
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from supersite.connectors.formats.parsing.sheets import grid
from supersite.connectors.formats.parsing.sheets.cells import Cells

TEXTS = st.lists(st.text("0179.,-() µ年", max_size=8) | st.just(" " * 40 + "7 7" + " " * 40))


def sliced(texts):
    """As a part of a longer column, whose bytes do not start at zero."""
    return Cells.of([" 9", *texts, "9 "])[1:-1]


@given(TEXTS)
def test_cells_are_trimmed_joined_and_told_apart(texts):
    cells = sliced(texts)
    assert cells.trimmed(" (").tolist() == [text.strip(" (") for text in texts]
    assert Cells.join([cells, cells], "–").tolist() == [f"{text}–{text}" for text in texts]
    assert cells.among(["7", "µ", "1."]).tolist() == [text in ("7", "µ", "1.") for text in texts]
    distinct, which = cells.distinct()
    assert distinct.tolist() == list(dict.fromkeys(texts))
    assert distinct.take(which).tolist() == texts


@pytest.mark.parametrize(
    ("pattern", "new"), [(r"\(.*", ""), ("年", "-"), ("µ", "0"), (r"^(\d+)[.,]\d*-$", r"-\1")]
)
@given(texts=TEXTS)
def test_a_pattern_on_shapes_does_what_it_would_on_cells(pattern, new, texts):
    texts = [*texts, "97.71-", "79(17)"]
    assert sliced(texts).replaced(pattern, new).tolist() == [re.sub(pattern, new, t) for t in texts]
    assert sliced(texts).matches(pattern).tolist() == [bool(re.search(pattern, t)) for t in texts]


@given(st.lists(st.floats(allow_nan=False)))
def test_numbers_are_read_to_the_last_bit(numbers):
    found = sliced(["", *map(repr, numbers), "1-2"]).floats()
    np.testing.assert_array_equal(found, [np.nan, *numbers, np.nan])


@pytest.mark.parametrize("block", [3, 20, 2**19])
def test_rows_do_not_depend_on_the_size_of_a_block(monkeypatch, block):
    monkeypatch.setattr(grid, "_BLOCK", block)
    lines = ["a,b,c", "", '1,"2,5",µ', ",,", '"x","y"', "7", '"1,5",,"3,5"']
    found = grid.Text.decode("\n".join(lines).encode()).grid(",")
    assert [found.row(n) for n in range(len(found))] == list(filter(any, csv.reader(lines)))
    assert found.lines.tolist() == [1, 3, 5, 6, 7]
