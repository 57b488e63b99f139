"""Cells as numbers."""

import re
from functools import partial
from unicodedata import normalize

import numpy as np

from ....data.observations import Bools, Floats
from .cells import Cells

MISSING_WORDS = frozenset(
    ",-,--,---,na,n.a.,n/a,#n/a,nan,-nan,null,none,nodata,no data,no_data".split(",")  # noqa: SIM905
)
NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?"

_MISSING = f"^(?:{'|'.join(map(re.escape, sorted(MISSING_WORDS)))})$"
_SPACES = " '\u00a0\u202f"
COMMA_TO_POINT = bytes.maketrans(b",", b".")
# A point may then group thousands, so it must not pass for a decimal one.
_ONLY_COMMA = bytes.maketrans(b",.", b".?")


def decimal_marks(cells: Cells, separator: str) -> str:
    """The marks that cells beyond doubt use for decimals, the commoner first."""
    plain = cells.matches(r"^[+-]?\d*[.,]\d+$")
    votes = {}
    for mark, other in (".,", ",."):
        as_decimal = np.where(
            plain, cells.matches(f"[{mark}]"), _grouped(cells, other + _SPACES, mark)
        )
        votes[mark] = (as_decimal & ~_grouped(cells, mark, other)).sum()
    if marks := "".join(sorted(filter(votes.get, votes), key=lambda mark: -votes[mark])):
        return marks
    doubtful = cells.take(_grouped(cells, ",", "."))
    if len(doubtful) and separator != ";":
        raise ValueError(
            f"the comma in {doubtful.at(0)!r} may mark decimals or thousands: "
            "set `decimal` for the instrument in the config"
        )
    return "," if len(doubtful) else "."


def refuse_doubtful_points(cells: Cells) -> None:
    """Where semicolons divide the cells, a point more often groups thousands."""
    marked = cells.take(cells.matches(r"^-?\d*[.,]\d+$"))
    if len(marked) and marked.matches(r"^-?[1-9]\.\d{3}$").all():
        raise ValueError(
            f"the point in {marked.at(0)!r} may mark decimals or thousands: "
            "set `decimal` for the instrument in the config"
        )


def to_numbers(cells: Cells, marks: str = ".") -> tuple[Floats, Bools]:
    """Values, with NaN for a missing one, and the cells that hold something else than a number.

    >>> to_numbers(Cells.of(["1,5", "N.A.", "1.200,5", "x"]), ",")[0].tolist()
    [1.5, nan, 1200.5, nan]
    """
    values = (cells if marks[0] == "." else cells.translated(_ONLY_COMMA)).floats()
    bad = ~np.isfinite(values)
    if bad.any() and (bad := bad & (cells.lengths > 0)).any():
        odd = cells.take(bad)
        values[bad] = _carefully(odd, marks)
        bad[bad] = ~np.isfinite(values[bad]) & ~odd.matches(_MISSING)
        values[bad] = np.nan
    return values, bad


def _carefully(cells: Cells, marks: str) -> Floats:
    other = ",.".replace(marks[0], "")
    thousands, values = other + _SPACES, np.full(len(cells), np.nan)
    # Most odd cells are words.
    if not (hopeful := cells.matches("^[^a-df-z]+$")).any():
        return values
    cells = cells.take(hopeful)
    if not cells.characters.isascii():
        cells = cells.replaced("\u2212", "-").replaced("[\u00a0\u202f]", " ")
        wide = cells.matches(r"[^\0-\x7f]")
        narrow = cells.take(wide).mapped(partial(normalize, "NFKC")).replaced("\u2212", "-")
        cells = cells.patched(wide, narrow)
    # Accountants' formats write a negative number as (1.5) or 1.5-.
    cells = cells.replaced(r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$", r"-\1\2")
    grouped = _grouped(cells, thousands, marks[0])
    # Where a file uses both marks for decimals, 1,234 could be either.
    doubtful = grouped & cells.matches(rf"^[+-]?\d+[{other}]\d+$") & (other in marks)
    cells = cells.patched(grouped, cells.take(grouped).replaced(f"[{thousands}]"))
    values[hopeful] = np.where(doubtful, np.nan, cells.translated(COMMA_TO_POINT).floats())
    return values


def _grouped(cells: Cells, thousands: str, decimal: str) -> Bools:
    return cells.matches(rf"^[+-]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{decimal}]\d*)?$")
