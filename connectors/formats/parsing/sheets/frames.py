"""A table that need not be a time series, as a pandas frame."""

import numpy as np
import pandas as pd

from .raw_table import RawTable


def as_frame(table: RawTable) -> pd.DataFrame:
    """Columns of numbers as floats, and the others as text. Blank rows and columns are dropped.

    A row or cell that cannot be read is an error: a matrix with a hole would be another matrix.
    `attrs["units"]` holds the row of units below the titles, by column.
    """
    every = list(range(len(table.titles)))
    values, bad = table.parse(every)
    numbers = np.isfinite(values).sum(axis=0)
    worded = bad.sum(axis=0) >= np.maximum(numbers, 1)
    table.report_cells(every, bad & ~worded)
    if table.source.problems:
        raise ValueError(str(min(table.source.problems)).partition(";")[0])
    if not len(table):
        raise ValueError("the table has no rows")
    columns, units = {}, {}
    for index, title in enumerate(table.titles):
        if not title and not numbers[index] and not worded[index]:
            continue
        if title in columns:
            raise ValueError(f"two columns are called {title}")
        cells = _words(table, index) if worded[index] else values[:, index]
        name = title or f"column {index + 1}"
        columns[name] = cells
        if unit := table.units[index].strip("-"):
            units[name] = unit
    frame = pd.DataFrame(columns)
    # pandas copies these at every step, so an empty one is left off.
    frame.attrs = {"units": units} if units else {}
    return frame


def _words(table: RawTable, column: int) -> pd.Series:
    words = pd.Series(table.text(column).tolist(), dtype="str")
    # `Na` is sodium here, and only an empty cell is missing.
    return words.str.replace(r"^'(?=[=+\-@])", "", regex=True).replace("", np.nan)
