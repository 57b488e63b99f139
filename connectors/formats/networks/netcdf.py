"""Time series in netCDF, such as ARM's, with their spectra, sizes and quality bits."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ... import catalogue
from ...data.instrument_status import MALFUNCTION
from ...data.observations import Bools, Floats, Observations, Times
from ...data.times import DAY, HOUR, MINUTE, SECOND
from ..declaration import Format, Sign
from ..parsing.clocks.intervals import samples, spans
from ..parsing.clocks.stamps import NO_TIME, after, read_stamps
from ..parsing.quantities.columns import convert, name_columns
from ..parsing.sheets.cells import Cells
from ..parsing.sheets.open_file import HDF5, OpenFile
from ..reading import Reading, Source, check_size, listing

_STEPS = {"microsecond": 1, "millisecond": 1000, "second": SECOND, "minute": MINUTE, "hour": HOUR}
_STEPS["day"] = DAY
_OPENINGS = (b"CDF\x01", b"CDF\x02", b"CDF\x05", HDF5)
_KINDS = {"mobility": "smps", "aerodynamic": "aps", "optical": "opc"}
_KINDS |= {"aoscpc": "cpc", "aosneph": "nephelometer"}
_MARKS = {
    "end": r"previous|\bend(ing)? (time )?of (the |each )?(averag|sampl|interval|period|minute)",
    "middle": r"(middle|cent(er|re)|mid.?point) of (the |each )?(averag|sampl|interval|period)",
}
_ARM_MISSING = -9999
_CLOCKS = ("time", "time_offset", "base_time")


class _Series(NamedTuple):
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
            sizes = _distribution(file)
            series = [_series(source, file, name) for name in _measured(file, dimensions=1)]
            series += _spectra(source, file, sizes)
            kind, calibrated = _kind(file, sizes), _attribute(file, "calibrated") == "true"
            names = _known_names(file, kind, sizes)
    except (OSError, RuntimeError, LookupError, TypeError, AttributeError, UnicodeError) as error:
        raise ValueError(f"this netCDF file is cut short or damaged: {error}") from None
    if not series:
        raise ValueError("this netCDF file holds no time series")
    check_size(len(start), len(series))
    given = names | source.mapped
    series = [one for one in series if given.get(one.title.lower()) != ""]
    columns = name_columns(source, [s.title for s in series], [s.unit for s in series], given)
    values, errors, bad = map(np.column_stack, list(zip(*series, strict=True))[2:])
    values, errors = convert(values, columns), convert(errors, columns, differences=True)
    rows = Observations(start, end, tuple(column.name for column in columns), values, errors)
    data = samples(source, rows.with_flag(MALFUNCTION, bad), np.arange(len(rows)) + 1)
    reading = source.reading("ARM ACSM file" if kind == "acsm" else "netCDF file", data, kind)
    return replace(reading, calibrated=calibrated)


def _distribution(file: Any) -> str | None:
    """The size distribution to read: a merged one, or else the first."""
    found = [name for name in _measured(file, 2) if re.search("(?i)dn_?dlogdp?$", name)]
    return min(found, key=lambda name: not name.startswith("merged"), default=None)


def _kind(file: Any, sizes: str | None) -> str | None:
    stream = _attribute(file, "datastream").lower()
    if "acsm" in stream or "org_mx" in file.variables:
        return "acsm"
    said = " ".join(file[sizes].dimensions) if sizes else stream
    return next((kind for word, kind in _KINDS.items() if word in said), None)


def _known_names(file: Any, kind: str | None, sizes: str | None) -> dict[str, str]:
    """ARM's names that the catalogue cannot know without the instrument."""
    names = {"tbrg_precip_total_corr": "rain"}
    if sizes:
        names[re.sub("dn_?dlogdp?$", "total_n_conc", sizes.lower())] = "n_total"
    if kind == "cpc":
        names["concentration"] = "n_total"
    if kind == "nephelometer":
        for ours, theirs in (("bscat", "bs"), ("bback", "bbs")):
            for colour, nm in zip("bgr", (450, 550, 700), strict=True):
                names[f"{theirs}_{colour}_dry_neph3w"] = f"{ours}_{nm}"
        names |= {"rh_neph_dry": "sample_rh", "t_neph_dry": "sample_temp"}
    return names


def _time(file: Any) -> Any:
    for name in ("time", "time_offset"):
        if name in file.variables:
            return file[name]
    raise ValueError("this netCDF file has no variable `time`, nor `base_time` with `time_offset`")


def _intervals(source: Source, file: Any) -> tuple[Times, Times]:
    time = _time(file)
    units = _attribute(time, "units")
    if "since" not in units and "base_time" in file.variables:
        base = after(0, _numbers(file["base_time"]).ravel()[:1], SECOND)[0]
        step = "seconds" if units in ("", "s", "sec") else units
        units = f"{step} since {np.datetime64(int(base), 'us')}"
    match = re.fullmatch(r"(\w+?)s? since (\d+)-(\d+)-(\d+)(.*?)(?: ([+-]?\d\d?:\d\d))?", units)
    if not match or match[1] not in _STEPS:
        raise ValueError(f"the time unit {units!r} is not understood")
    clock, offset = (match[5], match[6] or "") if match[5] else (f" {match[6] or '0:00'}", "")
    offset = offset if offset[:1] in "+-" else f"+{offset}"
    text = f"{match[2]}-{match[3]}-{match[4]}{clock}{offset}"
    origin = int(read_stamps(source, Cells.of([text])).times[0])
    if origin == NO_TIME:
        raise ValueError(f"the time unit {units!r} is not understood")
    if (bounds := _attribute(time, "bounds")) in file.variables:
        times = after(origin, _numbers(file[bounds]), _STEPS[match[1]])
        return times[:, 0].copy(), times[:, 1].copy()
    said = [_attribute(file, n) for n in file.ncattrs() if re.search("averag|time|sampl", n)]
    said = " ".join(said + [_attribute(time, name) for name in time.ncattrs()]).lower()
    marks = next((marks for marks, words in _MARKS.items() if re.search(words, said)), "start")
    return spans(source, after(origin, _numbers(time), _STEPS[match[1]]), marks)


def _measured(file: Any, dimensions: int) -> list[str]:
    """The numeric variables along time, without those that only describe another."""
    helpers = {*_CLOCKS, _attribute(_time(file), "bounds")}
    for name, variable in file.variables.items():
        helpers |= {f"qc_{name}", f"{name}_err"}
        helpers.update(_attribute(variable, "ancillary_variables").split())
    return [
        name
        for name, variable in file.variables.items()
        if _time(file).dimensions[0] in variable.dimensions
        and variable.ndim == dimensions
        and name not in helpers
        and np.issubdtype(variable.dtype, np.number)
    ]


def _spectra(source: Source, file: Any, sizes: str | None) -> list[_Series]:
    """Variables along time and a mass, wavelength or diameter, such as ARM's `org_mx`."""
    series, left = [], []
    for name in _measured(file, dimensions=2):
        family = "dndlogdp" if name == sizes else re.sub("_(mx|spectrum|spectra)$", "", name)
        time_first = file[name].dimensions[:1] == _time(file).dimensions
        axis = file[name].dimensions[time_first]
        if family not in catalogue.FAMILIES or axis not in file.variables:
            left.append(name)
            continue
        _, unit, values, errors, bad = _series(source, file, name)
        if not time_first:
            values, errors, bad = values.T, errors.T, bad.T
        numbers = _numbers(file[axis])
        if name == sizes:
            in_um = re.match("(?i)[uµμ]m|micro", _attribute(file[axis], "units"))
            numbers = np.array([float(f"{nm:.6g}") for nm in numbers * (1000 if in_um else 1)])
        series += [
            _Series(catalogue.member(family, number), unit, values[:, n], errors[:, n], bad[:, n])
            for n, number in enumerate(numbers.tolist())
            if name != sizes or not np.isnan(values[:, n]).all()
        ]
    if left:
        source.note(f"these variables have a second axis, and are left out: {listing(left)}")
    return series


def _series(source: Source, file: Any, name: str) -> _Series:
    values = _numbers(file[name])
    errors, bad = np.full(values.shape, np.nan), np.zeros(values.shape, bool)
    if f"{name}_err" in file.variables:
        errors = _numbers(file[f"{name}_err"])
        errors[errors <= 0] = np.nan
    helpers = {f"qc_{name}", *_attribute(file[name], "ancillary_variables").split()}
    for quality in (file[helper] for helper in sorted(helpers & file.variables.keys())):
        numeric = np.issubdtype(quality.dtype, np.number)
        if quality.shape != values.shape[: quality.ndim] or not numeric:
            continue
        codes = np.nan_to_num(_numbers(quality)).astype(np.int64)
        codes = codes.reshape(codes.shape + (1,) * (values.ndim - codes.ndim))
        if quality.name.startswith("qc_"):
            ruling_out, doubting = _assessed_bits(file, quality)
            bad |= codes & ruling_out != 0
            if (codes & doubting).any():
                source.note("values that ARM assesses as indeterminate are kept as valid")
        for code, meaning in zip(*_lists(quality, "values", "meanings"), strict=False):
            bad |= (codes == code) & bool(re.search("(?i)bad|invalid|fail|incorrect", meaning))
    return _Series(name, _attribute(file[name], "units"), values, errors, bad & ~np.isnan(values))


def _assessed_bits(file: Any, quality: Any) -> tuple[int, int]:
    """The bits assessed as bad, and as indeterminate. Noise below `valid_min` is neither."""
    masks = {"bad": 0, "indeterminate": 0}
    own = "bit_1_assessment" in quality.ncattrs()
    holder, prefix = (quality, "bit") if own else (file, "qc_bit")
    tests = [
        (1 << int(m[2]) - 1, _attribute(holder, m[0]), _attribute(holder, f"{m[1]}_description"))
        for name in holder.ncattrs()
        if (m := re.fullmatch(rf"({prefix}_([1-9]|[1-5]\d))_assessment", name))
    ]
    if "flag_assessments" in quality.ncattrs():
        tests = zip(*_lists(quality, "masks", "assessments", "meanings"), strict=False)
    for mask, verdict, test in tests:
        if verdict.lower() in masks and not re.search("less.than.*(valid|fail|warn)_min", test):
            masks[verdict.lower()] |= int(mask)
    return masks["bad"], masks["indeterminate"]


def _lists(quality: Any, *names: str) -> list[list[Any]]:
    """CF's lists that describe flags, each an array or words in one text."""
    lists = (np.ravel(getattr(quality, f"flag_{name}", [])).tolist() for name in names)
    return [its[0].split() if len(its) == 1 and isinstance(its[0], str) else its for its in lists]


def _numbers(variable: Any) -> Floats:
    check_size(variable.size, 1)
    values = np.array(variable[:], float)
    marks = np.hstack([getattr(variable, name, []) for name in ("missing_value", "_FillValue")])
    scale, offset = getattr(variable, "scale_factor", 1), getattr(variable, "add_offset", 0)
    marks = np.append(np.array(marks, float) * scale + offset, _ARM_MISSING)
    # Cells never written hold netCDF's default fill, near 1e37.
    return np.where(np.isin(values, marks) | ~(np.abs(values) < 9e36), np.nan, values)


def _attribute(holder: Any, name: str) -> str:
    return str(holder.getncattr(name)).strip() if name in holder.ncattrs() else ""


FORMATS = [Format(Sign.BYTES, lambda file: file.content.startswith(_OPENINGS), read_netcdf)]
