"""A matrix of values and one of errors, as EPA PMF and its kin take them."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ....connectors.data.observations import Observations, as_datetimes
from ....connectors.formats import read_frame
from ....models.arrays import Floats

MISSING = -999.0
_LABEL = re.compile(
    r"(sample|site|station)?[ _]?(id|no|name)?|date[ _/]?(time)?|time(stamp)?|start|end|index"
    r"|year|month|day|hour|valid|column 1|(.+_)?flags"
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Matrix:
    labels: dict[str, Any]
    """The columns that say which sample a row is, as the file has them."""
    variables: tuple[str, ...]
    values: Floats
    errors: Floats

    def excusing(self, unused: Iterable[str]) -> Self:
        """Without the unusable errors of variables that will not be fitted."""
        excused = np.isin(
            [name.lower() for name in self.variables], [name.lower() for name in unused]
        )
        return replace(self, errors=np.where(excused & (self.errors <= 0), np.nan, self.errors))


def read_matrices(values_file: Path, errors_file: Path, sheet: str | None = None) -> Matrix:
    """Rows and columns are matched by their names. −999 is missing.

    An error file of two rows holds each variable's detection limit and error in percent.
    """
    labels, values = _split(read_frame(values_file, sheet), values_file)
    error_labels, errors = _split(read_frame(errors_file, sheet), errors_file)
    for name in labels.columns.intersection(errors.columns):
        raise ValueError(f"{values_file}: column {name} has errors, but is mostly not numbers")
    errors = _same_columns(values, errors, values_file, errors_file)
    x = values.to_numpy(float)
    if len(errors) == 2 != len(values):
        sigma = _from_equation(x, *errors.to_numpy(float))
    else:
        rows = _same_rows(labels, error_labels, values_file, errors_file)
        sigma = errors.to_numpy(float)[rows]
    if lacking := np.count_nonzero(np.isnan(sigma) & ~np.isnan(x)):
        log.warning("%s: %d values have no error, and are left out", errors_file, lacking)
    named = {name: labels[name].to_numpy() for name in labels}
    return Matrix(named or {"sample": np.arange(1, len(x) + 1)}, tuple(values), x, sigma)


def matrix_of(data: Observations) -> Matrix:
    """The valid values of the variables that state errors."""
    stated = np.count_nonzero(~np.isnan(data.errors), axis=0)
    if not stated.any():
        raise ValueError("no errors are stated: give --errors FILE, or columns such as so4_err")
    if others := [name for name, known in zip(data.variables, stated, strict=True) if not known]:
        log.warning("Left out, as they state no errors: %s", ", ".join(others[:10]))
    data = data.masked().select(name for name in data.variables if name not in others)
    times = {"start": as_datetimes(data.start), "end": as_datetimes(data.end)}
    return Matrix(times, data.variables, data.values, data.errors)


def _split(frame: pd.DataFrame, file: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The columns that name samples, and those of variables."""
    numeric = frame.select_dtypes("number").columns
    # NO is a gas.
    names = [n for n in numeric if n.lower() == "no" or not _LABEL.fullmatch(n.lower())]
    if not names:
        raise ValueError(f"{file}: no column of numbers")
    return frame.drop(columns=names), frame.loc[:, names].replace(MISSING, np.nan)


def _same_columns(values: pd.DataFrame, errors: pd.DataFrame, *files: Path) -> pd.DataFrame:
    spelled = {re.sub("_(err|unc)$", "", name.lower()): name for name in errors}
    spelled |= {name: name for name in errors}
    found = [spelled.get(name, spelled.get(name.lower())) for name in values]
    if None in found:
        name = values.columns[found.index(None)]
        raise ValueError(f"{files[1]} has no column {name}, which {files[0]} has")
    return errors.loc[:, found]


def _same_rows(labels: pd.DataFrame, error_labels: pd.DataFrame, *files: Path) -> np.ndarray:
    """Where each sample is in the error file."""
    if len(labels) != len(error_labels):
        raise ValueError(
            f"{files[0]} has {len(labels)} samples, but {files[1]} has {len(error_labels)}"
        )
    shared = min(labels.shape[1], error_labels.shape[1])
    ours, theirs = (
        np.array([" ".join(map(str, row[:shared])) for row in frame.to_numpy()])
        for frame in (labels, error_labels)
    )
    rows = np.arange(len(ours))
    if (np.sort(ours) == np.sort(theirs)).all():
        rows[np.argsort(ours, kind="stable")] = np.argsort(theirs, kind="stable")
        return rows
    for row in np.flatnonzero(ours != theirs):
        if _digits(ours[row]) != _digits(theirs[row]):
            raise ValueError(
                f"sample {row + 1} is {ours[row]} in {files[0]}, but {theirs[row]} in {files[1]}"
            )
    return rows


def _digits(label: str) -> list[int]:
    """What two spellings of one date have in common."""
    return sorted(filter(None, (int(number) % 100 for number in re.findall(r"\d{1,9}", label))))


def _from_equation(x: Floats, limit: Floats, percent: Floats) -> Floats:
    """5/6 of the detection limit up to it, and √((x·percent/100)² + (limit/2)²) above."""
    return np.where(x <= limit, 5 / 6 * limit, np.hypot(x * percent / 100, limit / 2))
