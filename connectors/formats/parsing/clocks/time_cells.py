"""What the first cells of a column show it to hold: dates, hours, ranges or counts."""

import re
from collections.abc import Callable
from itertools import pairwise

from ..sheets.raw_table import RawTable

_DATE = r"\d{1,4}[-/. ]+(?:\d\d?|[A-Za-z]{3,9})[-/. ]+\d{1,4}"
IS_DATE = re.compile(rf"{_DATE}|[A-Za-z]{{3,9}}\.? \d").match
_HOUR = r"(?:\d\d?:\d\d(?: ?[aApP][mM])?|\d\d? ?[aApP][mM])"
_RANGE = re.compile(rf"(?:.*[ T])??({_HOUR})( ?[-–~] ?| to )({_HOUR})").fullmatch
RANGE_CUTS = (rf"( ?[-–~] ?| to ){_HOUR}$", rf"{_HOUR}( ?[-–~] ?| to )")
TWO_DATES = re.compile(rf"{_DATE}.* (?:[-–~]|to) {_DATE}").match
TWO_DATES_CUTS = (" ([-–~]|to) .*$", "^.* ([-–~]|to) ")
IS_HOUR = re.compile(rf"{_HOUR}([\d:.,– ~-]|to|[aApP][mM])*").fullmatch
IS_COUNT = re.compile(r"-?\d{1,8}([.,]\d*)?(e-\d+)?").fullmatch


def holds(table: RawTable, column: int, test: Callable[[str], object]) -> bool:
    return any(test(table.cell(row, column)) for row in range(min(len(table), 2)))


def holds_ranges(table: RawTable, column: int) -> bool:
    """Whether 08:00-09:00 is a sample's start and end, and not a time with its offset."""
    cells = (table.cell(row, column) for row in range(min(len(table), 8)))
    found = [match for cell in cells if (match := _RANGE(cell))]
    # Summer time makes two offsets, so it takes a third, or ends that are the next starts.
    follows = any(a[3] == b[1] and a[3] != b[3] for a, b in pairwise(found))
    alone = any(
        m[2] != "-" or m[3][-1] in "mM" or (len(table) == 1 and m.start(1) == 0) for m in found
    )
    return alone or follows or len({match[3] for match in found}) > 2


def is_bare_date(table: RawTable, column: int) -> bool:
    cells = [table.cell(row, column) for row in range(min(len(table), 3))]
    return not any(":" in cell.removesuffix(" 00:00:00") for cell in cells)
