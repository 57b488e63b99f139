"""EBAS NASA Ames 1001 (data definition EBAS_1.1): one instrument's samples with their flags."""

import logging
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import BinaryIO, Self

import numpy as np

from .. import catalogue
from ..catalogue import DERIVED
from ..data import flags
from ..data.observations import Bools, Floats, Observations, Times
from ..formats.reading import listing
from .ebas_bounds import LOWEST_PERCENTILES, flagged_below, is_bounded, warn_of_high_values
from .ebas_components import Component, component, particle_matrix
from .ebas_header import Subject, data_level, header
from .ebas_templates import is_concentration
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


@dataclass(frozen=True)
class _Series:
    title: str
    description: str
    values: Floats
    codes: dict[int, Bools]

    def is_flagged_as(self, other: Self) -> bool:
        return self.codes.keys() == other.codes.keys() and all(
            np.array_equal(rows, other.codes[code]) for code, rows in self.codes.items()
        )


def write_ebas(
    data: Observations, origin: Origin, target: BinaryIO, now: datetime, tags: Mapping[str, str]
) -> str:
    """Write the variables that EBAS has a component for, and give the file's name by EBAS's rule.

    Invalid values keep their flags.
    """
    components = _components(data)
    matrices = Counter(known.matrix or particle_matrix(origin) for known in components.values())
    subject = _subject(list(components.values()), matrices.most_common(1)[0][0], tags)
    series = _all_series(data, components, {}, origin, subject)
    return _write(data, [[one] for one in series], origin, subject, target, now)


def write_by_template(
    data: Observations,
    components: Mapping[str, Component],
    percentiles: Mapping[float, Observations],
    origin: Origin,
    target: BinaryIO,
    now: datetime,
    tags: Mapping[str, str],
) -> str:
    """As `write_ebas`, with these components. Neighbours with equal flags share their column."""
    measured = [known for name, known in components.items() if is_concentration(name)]
    subject = _subject(measured, particle_matrix(origin), tags)
    groups: list[list[_Series]] = []
    for one in _all_series(data, components, percentiles, origin, subject):
        if groups and one.is_flagged_as(groups[-1][0]):
            groups[-1].append(one)
        else:
            groups.append([one])
    # EBAS takes no overlap, and an instrument's stamps jitter.
    data = replace(data, end=np.minimum(data.end, np.append(data.start[1:], data.end[-1])))
    return _write(data, groups, origin, subject, target, now)


def _subject(components: list[Component], matrix: str, tags: Mapping[str, str]) -> Subject:
    first = components[0]
    alone = all(known.name == first.name for known in components)
    return Subject(first.name if alone else "", matrix, first.unit, tags)


def _write(
    data: Observations,
    groups: list[list[_Series]],
    origin: Origin,
    subject: Subject,
    target: BinaryIO,
    now: datetime,
) -> str:
    new_year = data.start[:1].view("datetime64[us]").astype("datetime64[Y]")
    reference = int(new_year.astype("datetime64[us]").view(np.int64)[0])
    columns = list(_times(data.start, data.end, reference))
    for group in groups:
        columns += [_numbers(one.title, one.description, one.values) for one in group]
        columns.append(_flags(group))
    described = [(column.description, column.missing) for column in columns[1:]]
    name, lines = header(data, origin, subject, now, described)
    lines.append(" ".join(column.title for column in columns))
    target.write("".join(f"{line}\n" for line in lines).encode())
    _write_rows(columns, target)
    return name


def _components(data: Observations) -> dict[str, Component]:
    found = {name: known for name in data.variables if (known := component(name))}
    others = [name for name in data.variables if name not in found and name not in DERIVED]
    others = [name for name in others if not catalogue.is_housekeeping(name)]
    if catalogue.members("dndlogdp", found):
        # EBAS takes a total only from a particle counter.
        found.pop("n_total", None)
    listed = listing(others, 6)
    if not found:
        raise ValueError(f"EBAS has no component for {listed or 'these'}: export as netcdf")
    if others:
        log.warning("left out, since EBAS has no component for them: %s", listed)
    return found


def _all_series(
    data: Observations,
    components: Mapping[str, Component],
    percentiles: Mapping[float, Observations],
    origin: Origin,
    subject: Subject,
) -> list[_Series]:
    level = data_level(data, origin, subject)
    bounded = {name: known for name, known in components.items() if is_bounded(known, level)}
    warn_of_high_values(data, bounded)
    series = []
    for name, known in components.items():
        matrix = known.matrix or particle_matrix(origin)
        analyser = origin.ebas.instrument_types.get(name)
        parts = [
            known.name,
            known.unit,
            matrix != subject.matrix and f"Matrix={matrix}",
            analyser and f"Instrument type={analyser}",
            known.characteristic,
        ]
        description, own = ", ".join(part for part in parts if part), data.select([name])
        values = np.where(own.flagged(flags.MISSING), np.nan, own.values)[:, 0] * known.factor
        limit = origin.ebas.detection_limits.get(name)
        # A negative amount is under any detection limit. Some stations' lower bound is 0.
        if limit or name in bounded:
            own = flagged_below(own, limit or 0)
        detail = f", Detection limit={limit * known.factor:g} {known.unit}" if limit else ""
        columns = {name: (detail, values + known.offset, own)}
        errors = np.where(np.isnan(values), np.nan, own.errors[:, 0] * known.factor)
        if not np.isnan(errors).all():
            columns[f"{name}_unc"] = (", Statistics=uncertainty", errors, own)
        for share, spread in percentiles.items():
            if name in spread.variables:
                cells = np.where(np.isnan(values), np.nan, spread.value(name) * known.factor)
                low = flagged_below(replace(own, values=cells[:, None]), LOWEST_PERCENTILES[share])
                columns[f"{name}_p{share:.0f}"] = (f", Statistics=percentile:{share}", cells, low)
        series += [
            _Series(title, description + more, cells, _codes(flagged, cells))
            for title, (more, cells, flagged) in columns.items()
        ]
    return series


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


def _codes(data: Observations, values: Floats) -> dict[int, Bools]:
    """EBAS wants a missing code on a missing value, and never 100."""
    absent = ~np.isfinite(values)
    rows = {code: cells[:, 0] for code, cells in data.flags.items() if code}
    unexplained = absent & ~data.flagged(flags.MISSING)[:, 0]
    rows[UNSPECIFIED_MISSING] = rows.get(UNSPECIFIED_MISSING, False) | unexplained
    if flags.OVERRIDE in rows:
        rows[flags.OVERRIDE] = rows[flags.OVERRIDE] & ~absent
    return {code: rows[code] for code in sorted(rows) if rows[code].any()}


def _flags(group: list[_Series]) -> _Column:
    """The codes of the columns before it, packed as 0.699999."""
    first = group[0]
    packed = np.full(len(first.values), "0.", object)
    for code, rows in first.codes.items():
        packed[rows] += f"{code:03d}"
    width = max(max(map(len, packed)), 5)
    cells = np.char.ljust(packed.astype(str), width, "0")
    name, _, *details = first.description.split(", ")
    named = [f"numflag {name}", "no unit", *details] if len(group) == 1 else ["numflag", "no unit"]
    return _Column(f"flag_{first.title}", ", ".join(named), "9.".ljust(width, "9"), "%s", cells)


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
