"""Rows of zeros, which loggers and spreadsheets write where they have no values."""

import numpy as np

from .... import catalogue
from ....data.observations import Bools, Observations
from ...reading import Source
from ..flagging import INVALIDATED
from .units import FAHRENHEIT

# From such levels, an instrument's next reading may well be rounded or clipped to 0.
_NEAR_ZERO = {
    **dict.fromkeys(("pm", "pm1", "pm25", "pm4", "pm10"), 5),
    **dict.fromkeys(("o3", "no", "no2", "nox", "so2"), 3),
    **dict.fromkeys(("co", "na", "k", "mg", "ca", "chl"), 0.2),
    **dict.fromkeys(("n", "dndlogdp"), 100),
    **dict.fromkeys(("temp", "dew"), np.inf),
}
_TRACE = 0.05
_OFTEN_ZERO = ("rain", "ws", "wd")
# What 0 °C, 0 °F and 0 K have become.
_COLD_ZEROS = (0, FAHRENHEIT[1], -273.15)
_SELDOM = 0.05


def with_zero_rows_invalid(source: Source, data: Observations) -> Observations:
    """The weather and the pollutants are also judged apart, since they fail apart."""
    known = {n: one for n, name in enumerate(data.variables) if (one := catalogue.lookup(name))}
    measured = [n for n, one in known.items() if one.unit != "1" and one.kinds != catalogue.KINDS]
    weather = [n for n in measured if "weather" in known[n].kinds]
    zero = data.values == 0
    for column in (n for n in weather if known[n].unit == "°C"):
        zero[:, column] = np.isin(data.values[:, column].round(6), np.round(_COLD_ZEROS, 6))
    if np.count_nonzero(zero.any(axis=0)) < 2:
        return data
    gaps = np.zeros_like(zero)
    for group in map(list, {(*measured,), (*weather,), (*sorted({*measured} - {*weather}),)}):
        gaps[_gap_rows(data, group, zero[:, group])[:, None], group] = True
    if gaps.any() and (gaps := gaps & zero & ~data.invalid).any():
        source.note_cells("rows that drop to 0 in every value are gaps, and are read as invalid")
    return data.with_flag(INVALIDATED, gaps)


def _gap_rows(data: Observations, group: list[int], zero: Bools) -> np.ndarray:
    """Air comes to zero by degrees. In a gap, a value that is seldom 0 jumps there and back."""
    names = [data.variables[column] for column in group]
    telling = np.array([name not in _OFTEN_ZERO for name in names], bool)
    rows = np.flatnonzero(np.count_nonzero(zero & telling, axis=1) > 1)
    if not len(rows):
        return rows
    values = data.values[:, group]
    filled = ~np.isnan(values)
    is_live = np.count_nonzero(filled & ~zero, axis=1) > 0
    rows, live = rows[~is_live[rows]], np.flatnonzero(is_live)
    if not len(rows) or not len(live):
        return rows[:0]
    telling &= zero[live].sum(axis=0) <= _SELDOM * filled[live].sum(axis=0)
    near = np.array([_NEAR_ZERO.get(name.partition("_")[0], _TRACE) for name in names])
    after = np.searchsorted(live, rows)
    sides = values[live[np.clip([after - 1, after], 0, len(live) - 1)]]
    return rows[((np.abs(sides) > near).all(axis=0) & zero[rows] & telling).any(axis=1)]
