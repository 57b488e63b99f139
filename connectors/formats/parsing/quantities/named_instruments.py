"""A bare BC is at 637 nm in the rows that name a MAAP as their instrument."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from ....data.observations import Bools, Observations
from ..sheets.raw_table import RawTable
from .columns import Column, is_bare_carbon

OF_MAAP = "bc_637"
_TITLE = ".*(?:instr|model|method|analy[sz]er|monitor|device|sensor|technique).*"
_MAAP = "maap|multi.?angle absorption"
_OTHERS = r"aethalo|\bae.?\d\d"


def maap_rows(table: RawTable, column: Column, given: Collection[str]) -> Bools:
    """The rows in which this column is a MAAP's black carbon."""
    found = np.zeros(len(table), bool)
    if is_bare_carbon(column) and column.title.lower() not in given:
        for index in table.find_all(_TITLE):
            cells, which = table.peek(index).distinct()
            maap = cells.matches(_MAAP) & ~cells.matches(_OTHERS)
            # Where only a MAAP is named, an empty cell names no other.
            found |= maap[which] | (maap.any() and (maap | (cells.lengths == 0)).all())
    if found.any():
        table.source.note(f"{column.title} is {OF_MAAP} in the rows that name a MAAP")
    return found


def with_maap_apart(data: Observations, maap: Bools) -> Observations:
    """For a table whose other rows are of other instruments."""
    own = data.variables.index("bc_880")
    places = [*range(len(data.variables)), own]
    values, errors = data.values[:, places], data.errors[:, places]
    for cells in (values, errors):
        cells[maap, own] = cells[~maap, -1] = np.nan
    flags = {code: flagged[:, places] for code, flagged in data.flags.items()}
    names = (*data.variables, OF_MAAP)
    return replace(data, variables=names, values=values, errors=errors, flags=flags)
