"""Numbers such as 9999 or -99, which loggers write where they have no value."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from .... import catalogue
from ....data.observations import Bools, Floats
from ...reading import Source
from .columns import Column, median

_REPEATS = re.compile(r"9{3,}0*|([78])\1{3,}|-9900|-([789])\2+|-9|-200|-127|-1").fullmatch
# The ends of a Campbell logger's range and of integers'.
_ENDS = frozenset(("6999", "7999", "32767", "32768", "65535", "2147483647", "4294967295"))
# The tops of the ranges of a BAM, an SDS011 and a byte.
_TOPS = {985: "pm", 995: "pm", 1999.9: "pm", 255: "rh"}
_OVERFLOW = 1e19
_NEVER_NEGATIVE = ("ws", "rh", "rain", "n_total")
_PRESSURES = ("pressure", "sample_pressure", "reference_pressure")
_NEVER_ZERO = re.compile(r"(?i)(?:co2|ch4|p)$|.*(?:press|baro)").match
_MOST_MARKS = 4


def drop_gap_marks(
    source: Source, columns: Sequence[Column], values: Floats, most: Callable[[str], float]
) -> None:
    """In place. A mark is a column's extreme that looks like one, beyond air or far from the rest.

    `most` gives the highest value of a variable that air holds.
    """
    _drop_marked_rows(source, columns, values)
    marked: dict[float, Bools] = {}
    doubted: list[tuple[Column, Floats, float]] = []
    for extreme in (np.fmax, np.fmin):
        for index, number in enumerate(extreme.reduce(values, axis=0, initial=np.nan).tolist()):
            column, cells = columns[index], values[:, index]
            for _ in range(_MOST_MARKS):
                if not _looks_like_mark(column, number):
                    break
                # Other marks are no measure of the rest.
                others = np.unique(cells[~np.isnan(cells) & (cells != number)])
                while len(others) and others[-1] >= 99 and _looks_like_mark(column, others[-1]):
                    others = others[:-1]
                while len(others) and others[0] <= -77 and _looks_like_mark(column, others[0]):
                    others = others[1:]
                if not _is_mark(column, number, others, most(column.name)):
                    doubted += [(column, cells, number)] * _stands_apart(column, number, others)
                    break
                marked[number] = marked.get(number, False) | (cells == number)
                _drop(source, column, cells, number)
                number = float(extreme.reduce(cells, initial=np.nan))
    # What is a mark in one column needs less proof in the others.
    for column, cells, number in doubted:
        # A dust storm may reach 999, so a known variable's mark must share its rows.
        rows = (cells == number) & bool(catalogue.lookup(column.name))
        if number in marked and marked[number][rows].all():
            _drop(source, column, cells, number)


def _drop(source: Source, column: Column, cells: Floats, number: float) -> None:
    source.note(f"{number:g} in {column.title} is read as a missing value")
    cells[cells == number] = np.nan


def _stands_apart(column: Column, number: float, others: Floats) -> bool:
    """A pressure or CO₂ may stay at 999 for a while, and noise may reach -9."""
    if -77 < number < 900 or (900 < number < 1100 and _NEVER_ZERO(column.name)):
        return False
    return bool((3 * np.abs(others) < abs(number)).all())


def _drop_marked_rows(source: Source, columns: Sequence[Column], values: Floats) -> None:
    """Three quantities do not have one lowest, negative value at one time by chance."""
    lowest = np.fmin.reduce(values, axis=0, initial=0)
    for number in set(lowest[lowest <= -1].tolist()) & {-1, -9, -99, -200}:
        sharing = np.flatnonzero(lowest == number).tolist()
        marked = values[:, sharing] == number
        # Thermometers do, and so do an instrument's channels, whose noise has other values below 0.
        if not any(columns[n].name.startswith(("pm", "no", "o3")) for n in sharing):
            continue
        if ((values[:, sharing] < 0) == marked).all() and (marked.sum(axis=1) > 2).any():
            marked &= (marked.sum(axis=1) > 2)[:, None]
            source.note(f"{number:g} in several columns of a row is read as a missing value")
            values[:, sharing] = np.where(marked, np.nan, values[:, sharing])


def _looks_like_mark(column: Column, number: float) -> bool:
    if number == 0 or number in _TOPS:
        return column.name.startswith(_TOPS[number]) if number else bool(_NEVER_ZERO(column.name))
    if not 1 <= abs(number) < _OVERFLOW:
        return abs(number) >= _OVERFLOW
    digits = f"{number:.12g}".replace(".", "")
    return digits.lstrip("-") in _ENDS or bool(_REPEATS(digits))


def _is_mark(column: Column, number: float, others: Floats, most: float) -> bool:
    """`others` are the column's other values, in rising order."""
    known, foreign = catalogue.lookup(column.name), not column.has_our_name or not most < np.inf
    low, high = (others[0], others[-1]) if len(others) else (np.nan, np.nan)
    if abs(number) >= _OVERFLOW:
        return not max(-low, high) > abs(number) / 1e3
    if number == 0:
        if column.name in ("co2", "ch4"):
            return low > 0 and high > 1
        # A bare P may be phosphorus, and another pressure a difference.
        return column.name in _PRESSURES or 500 < median(others) < 1100
    if number > 0:
        # If all numbers are beyond air, they are in another unit.
        beyond = number >= 99 and number * column.scale + column.offset > most
        beyond = beyond and not (column.assumed and high * column.scale > max(most, number / 3))
        return beyond or (number > 900 and foreign and 0 < (3 if known else 10) * high < number)
    # Noise in a small unit, such as ng/m³, reaches these.
    if number <= -99 and most < np.inf and column.scale > 0.1 and "_" not in column.name:
        return True
    if column.name in ("temp", "dew_point") or not known:
        return number <= -99 and low > number / 10 and high < -10 * number
    if column.name in _NEVER_NEGATIVE:
        return not low < 0
    # Noise that reached so low would pass zero too.
    if number <= -77:
        return column.scale > 0.1 and low > number / 10 and high < -number
    return number in (-1, -9, -9.9, -9.99, -9.999) and foreign and len(others) > 1 and low > 1
