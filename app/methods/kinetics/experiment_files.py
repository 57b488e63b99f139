"""A file as one chamber experiment, whether it gives dates or time since the start."""

import logging
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ....connectors import catalogue
from ....connectors.data.observations import Observations
from ....connectors.formats import read_frame
from ....connectors.formats.parsing.quantities.columns import split_unit
from ....connectors.read_options import ReadOptions
from ....models.arrays import Floats
from ....models.kinetics import Experiment
from ....stream.methods.aging.variables import Recording

log = logging.getLogger(__name__)

_SECONDS = {"s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
_UNIT_WORDS = {"s": "s|secs?|seconds?", "min": "mins?|minutes?", "h": "h|hrs?|hours?", "d": "days?"}
_RELATIVE = r"\b(elapsed|since|after|rel|relative)\b"
_TIME = rf"(t|time|seconds|minutes|hours)\b|.*{_RELATIVE}"
_NOT_VARIABLES = re.compile(
    r"(start|end|flags|valid|status)|.*_(err|flags|coverage)", re.IGNORECASE
)


def read_experiments(
    paths: Sequence[Path], dated: Callable[[Path], Observations], time_unit: str | None = None
) -> list[Recording]:
    """Read tables with a column of elapsed time. Any other file goes to `dated`."""
    stems = [path.stem for path in paths]
    names = [stem if stems.count(stem) == 1 else f"{stem}-{i}" for i, stem in enumerate(stems, 1)]
    return [_read(path, name, dated, time_unit) for path, name in zip(paths, names, strict=True)]


def _read(
    path: Path, name: str, dated: Callable[[Path], Observations], time_unit: str | None
) -> Recording:
    try:
        frame = read_frame(path)
    except ValueError as unreadable:
        try:
            return Recording.of(name, dated(path))
        except ValueError as error:
            raise (unreadable if "no column of times" in str(error) else error) from None
    units = frame.attrs.get("units", {})
    frame = frame.rename(
        columns={t: f"{t} ({u})" for t, u in units.items() if not split_unit(t)[1]}
    )
    title = _elapsed_title(frame)
    if title is None:
        return Recording.of(name, dated(path))
    try:
        return _from_frame(name, frame.drop(columns=title), _seconds(frame[title], time_unit))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _words(title: object) -> str:
    return re.sub(r"[\W_]+", " ", str(title).lower()).strip()


def _elapsed_title(frame: pd.DataFrame) -> str | None:
    titles = [str(title) for title in frame if re.match(_TIME, _words(title))]
    relative = [title for title in titles if re.search(_RELATIVE, _words(title))]
    if relative:
        return relative[0]
    if any(re.search(r"\b(start|date|datetime|year)\b", _words(title)) for title in frame):
        return None
    # `T` beside `time` is a temperature.
    for title in sorted(titles, key=lambda title: _words(title).split()[0] == "t")[:1]:
        column = np.asarray(frame[title])
        # Unix times and a spreadsheet's serial days are dates.
        if column.dtype.kind == "f" and (column < 20_000).any():
            return title
    return None


def _seconds(column: pd.Series | pd.DataFrame, time_unit: str | None) -> Floats:
    title = str(column.name)
    if column.dtype.kind != "f":
        times = pd.to_timedelta(pd.Series(column), errors="coerce")
        if times.isna().sum() > column.isna().sum():
            raise ValueError(f"{title} must hold numbers, or times as hours:minutes:seconds")
        return np.asarray(times / pd.Timedelta(seconds=1), np.float64)
    values = np.asarray(column, np.float64)
    words = _words(title)
    stated = (unit for unit, spelt in _UNIT_WORDS.items() if re.search(rf"\b({spelt})\b", words))
    unit = time_unit or next(stated, None)
    if unit is None and 0 < np.nanmax(values) - np.nanmin(values) < 60:
        raise ValueError(f"{title} states no unit: call it `time (h)`, or give --time-unit")
    if unit is None:
        log.warning("%s states no unit and is read as seconds; --time-unit changes that", title)
    return values * _SECONDS[unit or "s"]


def _from_frame(name: str, frame: pd.DataFrame, time: Floats) -> Recording:
    if (time < 0).any():
        log.info("%s: %d rows before time zero are left out", name, (time < 0).sum())
    rows = np.flatnonzero(time >= 0)
    rows = rows[np.argsort(time[rows], kind="stable")]
    titles = [
        str(title)
        for title in frame
        if frame[title].dtype.kind == "f"
        and not _NOT_VARIABLES.fullmatch(str(title))
        and not re.match(rf"time\b|.*{_RELATIVE}", _words(title))
    ]
    variables, units = _variables(titles)
    values = np.asarray(frame[titles], np.float64)[rows]
    values[np.isin(values, ReadOptions().missing)] = np.nan
    # A row saved twice is one row; two different rows at one time are refused.
    same = np.isclose(values[1:], values[:-1], 0, 0, equal_nan=True).all(axis=1)
    first = np.r_[True, ~(same & (np.diff(time[rows]) == 0))][: len(rows)]
    run = Experiment(name, time[rows][first], tuple(variables), values[first])
    return Recording(run, dict(zip(variables, units, strict=True)))


def _variables(titles: list[str]) -> tuple[list[str], list[str]]:
    """Names and units. Numbers are diameters if they rise by a steady ratio, else masses."""
    bare = {title: split_unit(title)[0].replace(",", ".") for title in titles}
    numbers = {t: float(name) for t, name in bare.items() if re.fullmatch(r"\d+(\.\d+)?", name)}
    ratios = np.diff(np.log([max(number, 1e-9) for number in numbers.values()]))
    sizes = len(ratios) > 3 and ratios.std() < 0.25 * ratios.mean() and ratios.sum() > 1
    variables, units = [], []
    for title in titles:
        spelling, unit = split_unit(title)
        if title in numbers:
            spelling = catalogue.member("dndlogdp" if sizes else "mz", numbers[title])
        variables.append(catalogue.recognise(spelling) or spelling)
        units.append(unit)
        if variables.count(variables[-1]) > 1:
            raise ValueError(f"two columns are {variables[-1]}")
    return variables, units
