"""Time series in netCDF, such as ARM's ACSM files with their spectra and quality bits."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from ... import catalogue
from ...instrument_status import MALFUNCTION
from ...observations import Bools, Floats, Observations, Times
from ...times import DAY, HOUR, MINUTE, SECOND
from ..declaration import Format, Sign
from ..parsing.columns import convert, name_columns
from ..parsing.intervals import samples, spans
from ..parsing.open_file import HDF5, OpenFile
from ..parsing.stamps import NO_TIME, after, read_stamps
from ..reading import Reading, Source, check_size, listing

_STEPS = {"microsecond": 1, "millisecond": 1000, "second": SECOND, "minute": MINUTE, "hour": HOUR}
_STEPS["day"] = DAY
_OPENINGS = (b"CDF\x01", b"CDF\x02", b"CDF\x05", HDF5)
_CLOCKS = ("time", "time_offset", "base_time")


@dataclass(frozen=True)
class _Series:
    title: str
    unit: str
    values: Floats
    errors: Floats
    bad: Bools


def read_netcdf(opened: OpenFile) -> Reading:
    import netCDF4

    source, content = opened.source, opened.content
    try:
        # From memory the library refuses a file cut short, where from disk it would read zeros.
        with netCDF4.Dataset("file", memory=content) as file:
            # Masking would take out the values below `valid_min`, and so bias every mean.
            file.set_auto_mask(False)
            start, end = _intervals(source, file)
            series = [*_time_series(source, file), *_spectra(source, file)]
            acsm = "acsm" in _attribute(file, "datastream").lower() or "org_mx" in file.variables
    except (OSError, RuntimeError, LookupError, TypeError, AttributeError, UnicodeError) as error:
        raise ValueError(f"this netCDF file is cut short or damaged: {error}") from None
    if not series:
        raise ValueError("this netCDF file holds no time series")
    check_size(len(start), len(series))
    given = {title.lower(): name for title, name in source.options.columns.items()}
    series = [one for one in series if given.get(one.title.lower()) != ""]
    columns = name_columns(source, [s.title for s in series], [s.unit for s in series], given)
    rows = Observations(
        start,
        end,
        tuple(column.name for column in columns),
        convert(np.column_stack([one.values for one in series]), columns),
        convert(np.column_stack([one.errors for one in series]), columns, differences=True),
    ).with_flag(MALFUNCTION, np.column_stack([one.bad for one in series]))
    data = samples(source, rows, np.arange(len(rows)) + 1)
    return source.reading(
        "ARM ACSM file" if acsm else "netCDF file", data, "acsm" if acsm else None
    )


def _intervals(source: Source, file: Any) -> tuple[Times, Times]:
    if "time" not in file.variables:
        raise ValueError("this netCDF file has no variable `time`")
    time = file["time"]
    units = _attribute(time, "units")
    match = re.fullmatch(r"(\w+?)s? since (\d+)-(\d+)-(\d+)(.*?)(?: ([+-]?\d\d?:\d\d))?", units)
    if not match or match[1] not in _STEPS:
        raise ValueError(f"the time unit {units!r} is not understood")
    clock, offset = (match[5], match[6] or "") if match[5] else (f" {match[6] or '0:00'}", "")
    offset = offset if offset[:1] in "+-" else f"+{offset}"
    text = f"{match[2]}-{match[3]}-{match[4]}{clock}{offset}"
    origin = int(read_stamps(source, pa.array([text])).times[0])
    if origin == NO_TIME:
        raise ValueError(f"the time unit {units!r} is not understood")
    if (bounds := _attribute(time, "bounds")) in file.variables:
        times = after(origin, _numbers(file[bounds]), _STEPS[match[1]])
        return times[:, 0].copy(), times[:, 1].copy()
    comments = " ".join(_attribute(file, name) for name in file.ncattrs() if "averaging" in name)
    stamps = after(origin, _numbers(time), _STEPS[match[1]])
    return spans(source, stamps, "end" if "previous" in comments else "start")


def _measured(file: Any, dimensions: int) -> list[str]:
    """The numeric variables along time, without those that only describe another."""
    helpers = {*_CLOCKS, _attribute(file["time"], "bounds")}
    for name, variable in file.variables.items():
        helpers |= {
            f"qc_{name}",
            f"{name}_err",
            *_attribute(variable, "ancillary_variables").split(),
        }
    return [
        name
        for name, variable in file.variables.items()
        if file["time"].dimensions[0] in variable.dimensions
        and variable.ndim == dimensions
        and name not in helpers
        and np.issubdtype(variable.dtype, np.number)
    ]


def _time_series(source: Source, file: Any) -> list[_Series]:
    return [
        _Series(name, _attribute(file[name], "units"), *_with_quality(source, file, name))
        for name in _measured(file, dimensions=1)
    ]


def _spectra(source: Source, file: Any) -> list[_Series]:
    """Variables along time and a mass, wavelength or diameter, such as ARM's `org_mx`."""
    series, left = [], []
    for name in _measured(file, dimensions=2):
        family = re.sub("_(mx|spectrum|spectra)$", "", name)
        time_first = file[name].dimensions[:1] == file["time"].dimensions
        axis = file[name].dimensions[time_first]
        if family not in catalogue.FAMILIES or axis not in file.variables:
            left.append(name)
            continue
        unit = _attribute(file[name], "units")
        values, errors, bad = _with_quality(source, file, name)
        if not time_first:
            values, errors, bad = values.T, errors.T, bad.T
        series += [
            _Series(catalogue.member(family, number), unit, values[:, n], errors[:, n], bad[:, n])
            for n, number in enumerate(_numbers(file[axis]).tolist())
        ]
    if left:
        source.note(f"these variables have a second axis, and are left out: {listing(left)}")
    return series


def _with_quality(source: Source, file: Any, name: str) -> tuple[Floats, Floats, Bools]:
    values = _numbers(file[name])
    errors, bad = np.full(values.shape, np.nan), np.zeros(values.shape, bool)
    if f"{name}_err" in file.variables:
        errors = _numbers(file[f"{name}_err"])
        errors[errors <= 0] = np.nan
    if f"qc_{name}" in file.variables:
        quality = file[f"qc_{name}"]
        bits = np.nan_to_num(_numbers(quality)).astype(np.int64)
        ruling_out, doubting = _assessed_bits(file, quality)
        bad = (bits & ruling_out != 0) & ~np.isnan(values)
        if (bits & doubting).any():
            source.note("values that ARM assesses as indeterminate are kept as valid")
    return values, errors, bad


def _assessed_bits(file: Any, quality: Any) -> tuple[int, int]:
    """The bits assessed as bad, and as indeterminate. Noise below `valid_min` is neither."""
    masks = {"bad": 0, "indeterminate": 0}
    holder, prefix = (
        (quality, "bit") if "bit_1_assessment" in quality.ncattrs() else (file, "qc_bit")
    )
    for name in holder.ncattrs():
        if match := re.fullmatch(rf"({prefix}_([1-9]|[1-5]\d))_assessment", name):
            verdict = _attribute(holder, name).lower()
            test = _attribute(holder, f"{match[1]}_description")
            if verdict in masks and not re.search("less than .*(valid|fail|warn)_min", test):
                masks[verdict] |= 1 << int(match[2]) - 1
    return masks["bad"], masks["indeterminate"]


def _numbers(variable: Any) -> Floats:
    check_size(variable.size, 1)
    values = np.array(variable[:], float)
    marks = [
        m for name in ("missing_value", "_FillValue") for m in np.ravel(getattr(variable, name, []))
    ]
    scale, offset = getattr(variable, "scale_factor", 1), getattr(variable, "add_offset", 0)
    marks = np.array(marks, float) * scale + offset
    # Cells never written hold netCDF's default fill, near 1e37.
    return np.where(np.isin(values, marks) | ~(np.abs(values) < 9e36), np.nan, values)


def _attribute(holder: Any, name: str) -> str:
    return str(holder.getncattr(name)).strip() if name in holder.ncattrs() else ""


FORMATS = [Format(Sign.BYTES, lambda file: file.content.startswith(_OPENINGS), read_netcdf)]
