"""EBAS codes as files list them."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...data import flags as ebas
from ...data.observations import Bools, Floats, Observations
from ..reading import Source, listing
from .sheets.raw_table import RawTable

INVALIDATED = 456


def listed_codes(table: RawTable, column: int) -> dict[int, Bools]:
    """The rows that carry each code of a column of lists such as `559 640`."""
    cells, which = table.text(column).distinct()
    holders: dict[int, list[int]] = {}
    for index, text in enumerate(cells.tolist()):
        for code in re.findall(r"\b\d{1,3}\b", re.sub(r"[.,]0$", "", text)):
            holders.setdefault(int(code), []).append(index)
    return _rows_by_code(table.source, holders, which)


def packed_codes(source: Source, numflag: Floats) -> dict[int, Bools]:
    """The rows that carry each code of an EBAS flag column, where 0.659999 is 659 and 999."""
    packed, which = np.unique(numflag, return_inverse=True)
    holders: dict[int, list[int]] = {}
    for index, number in enumerate(packed.tolist()):
        # A flag column's own missing value, or a damaged cell, leaves the value in doubt.
        digits = f"{number:.15f}"[2:] if 0 <= number < 1 else "999"
        for code in re.findall("...", digits):
            holders.setdefault(int(code), []).append(index)
    return _rows_by_code(source, holders, which)


def with_codes(
    rows: Observations, codes: Mapping[int, Bools], columns: list[int] | slice
) -> Observations:
    """Flag some variables in the rows that carry each code."""
    flags = dict(rows.flags)
    for code, flagged in codes.items():
        flags[code] = flags[code].copy() if code in flags else np.zeros(rows.values.shape, bool)
        flags[code][:, columns] |= flagged[:, None]
    return replace(rows, flags=flags)


def _rows_by_code(
    source: Source, holders: dict[int, list[int]], which: np.ndarray
) -> dict[int, Bools]:
    holders.pop(0, None)
    if unknown := sorted(holders.keys() - ebas.KNOWN):
        # What an unknown code says of a value cannot be told, so the value is not trusted.
        codes = listing([f"{code:03d}" for code in unknown])
        source.note(f"unknown EBAS flags are read as {INVALIDATED}, invalid: {codes}")
        doubted = [index for code in unknown for index in holders.pop(code)]
        holders.setdefault(INVALIDATED, []).extend(doubted)
    return {code: np.isin(which, indices) for code, indices in holders.items()}
