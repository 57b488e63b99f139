"""EBAS NASA Ames 1001 (data definition EBAS_1.1): one instrument's samples with their flags."""

import logging
import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

import numpy as np

from .. import catalogue
from ..catalogue import DERIVED
from ..data import flags
from ..data.observations import Floats, Observations, Times
from .ebas_components import Component, component, particle_matrix
from .ebas_header import Subject, header
from .origin import Origin

log = logging.getLogger(__name__)

UNSPECIFIED_MISSING = 999
DIGITS = 7
"""Significant digits kept of a column's typical value."""
_DAY = 86_400_000_000
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class _Column:
    title: str
    description: str
    missing: str
    format: str
    cells: np.ndarray


def write_ebas(data: Observations, origin: Origin, target: BinaryIO, now: datetime) -> None:
    """Write the variables that EBAS has a component for. Invalid values keep their flags."""
    components = _components(data)
    data = data.select(components)
    matrices = {name: c.matrix or particle_matrix(origin) for name, c in components.items()}
    subject = Subject(
        ", ".join(names) if len(names := {c.name for c in components.values()}) == 1 else "",
        Counter(matrices.values()).most_common(1)[0][0],
        next(iter(components.values())).unit,
    )
    columns = []
    for name, known in components.items():
        own_matrix = None if matrices[name] == subject.matrix else f"Matrix={matrices[name]}"
        analyser = origin.ebas.instrument_types.get(name)
        own_type = analyser and f"Instrument type={analyser}"
        parts = [known.name, known.unit, own_matrix, own_type, known.characteristic]
        columns += _variable_columns(data.select([name]), ", ".join(filter(None, parts)), known)
    new_year = data.start[:1].view("datetime64[us]").astype("datetime64[Y]")
    reference = int(new_year.astype("datetime64[us]").view(np.int64)[0])
    start, end = _times(data.start, data.end, reference)
    columns = [end, *columns]
    lines = header(data, origin, subject, now, [(c.description, c.missing) for c in columns])
    columns = [start, *columns]
    lines.append(" ".join(column.title for column in columns))
    target.write("".join(f"{line}\n" for line in lines).encode())
    _write_rows(columns, target)


def _components(data: Observations) -> dict[str, Component]:
    found = {name: known for name in data.variables if (known := component(name))}
    others = [name for name in data.variables if name not in found and name not in DERIVED]
    if catalogue.members("dndlogdp", found):
        # EBAS takes a total only from a particle counter.
        found.pop("n_total", None)
    listed = ", ".join(others[:6]) + (f" and {len(others) - 6} more" if len(others) > 6 else "")
    if not found:
        raise ValueError(f"EBAS has no component for {listed or 'these'}: export as netcdf")
    if others:
        log.warning("left out, since EBAS has no component for them: %s", listed)
    return found


def _variable_columns(data: Observations, description: str, known: Component) -> list[_Column]:
    name = data.variables[0]
    values = np.where(data.flagged(flags.MISSING), np.nan, data.values)[:, 0] * known.factor
    errors = np.where(np.isnan(values), np.nan, data.errors[:, 0] * known.factor)
    columns = [_numbers(name, description, values), _flags(name, description, data, values)]
    if not np.isnan(errors).all():
        name, description = f"{name}_unc", f"{description}, Statistics=uncertainty"
        columns += [_numbers(name, description, errors), _flags(name, description, data, errors)]
    return columns


def _numbers(title: str, description: str, values: Floats, decimals: int | None = None) -> _Column:
    known = np.isfinite(values)
    sizes = np.abs(values[known & (values != 0)])
    decimals = _decimals(sizes) if decimals is None else decimals
    # The missing value must exceed every real one by an order of magnitude.
    nines = "9" * (len(f"{sizes.max(initial=1):.0f}") + 1)
    missing = f"{nines}.{'9' * decimals}"
    if len(missing) > 16:
        return _Column(title, description, missing, "%s", _as_text(values, decimals, missing))
    cells = np.where(known, values, float(missing))
    return _Column(title, description, missing, f"%.{decimals}f", cells)


def _as_text(values: Floats, decimals: int, missing: str) -> np.ndarray:
    """For a missing value with more nines than a float holds."""
    return np.where(np.isfinite(values), np.char.mod(f"%.{decimals}f", values), missing)


def _decimals(sizes: Floats) -> int:
    """The fewest decimals that lose nothing, up to `DIGITS` of the median."""
    most = max(DIGITS - 1 - math.floor(math.log10(np.median(sizes))), 1) if len(sizes) else 1
    exact = (d for d in range(1, most) if np.allclose(sizes.round(d), sizes, rtol=1e-12, atol=0))
    return next(exact, most)


def _flags(title: str, description: str, data: Observations, values: Floats) -> _Column:
    """Codes packed as 0.699999. EBAS wants a missing code on a missing value, and never 100."""
    absent = ~np.isfinite(values)
    rows = {code: cells[:, 0] for code, cells in data.flags.items() if code}
    unexplained = absent & ~data.flagged(flags.MISSING)[:, 0]
    rows[UNSPECIFIED_MISSING] = rows.get(UNSPECIFIED_MISSING, False) | unexplained
    if flags.OVERRIDE in rows:
        rows[flags.OVERRIDE] = rows[flags.OVERRIDE] & ~absent
    packed = np.full(len(values), "0.", object)
    for code in sorted(rows):
        packed[rows[code]] += f"{code:03d}"
    width = max(max(map(len, packed)), 5)
    cells = np.char.ljust(packed.astype(str), width, "0")
    name, _, *details = description.split(", ")
    description = ", ".join([f"numflag {name}", "no unit", *details])
    return _Column(f"flag_{title}", description, "9.".ljust(width, "9"), "%s", cells)


def _times(start: Times, end: Times, reference: int) -> tuple[_Column, _Column]:
    decimals = 11 if (start % 1_000_000).any() or (end % 1_000_000).any() else 6
    description = "end_time of measurement, days from the file reference point"
    return (
        _numbers("starttime", "", (start - reference) / _DAY, decimals),
        _numbers("endtime", description, (end - reference) / _DAY, decimals),
    )


def _write_rows(columns: list[_Column], target: BinaryIO) -> None:
    line = " ".join(column.format for column in columns) + "\n"
    step = _CELLS_AT_ONCE // len(columns) + 1
    for first in range(0, len(columns[0].cells), step):
        cells = (column.cells[first : first + step].tolist() for column in columns)
        target.write("".join(line % row for row in zip(*cells, strict=True)).encode())
