"""Ionicon PTR-MS data: the Viewer's text export and the instrument's HDF5 files."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from ... import catalogue
from ...data.observations import Floats, Observations
from ...data.times import SECOND
from ..declaration import Format, Sign
from ..parsing.columns import NUMBERED
from ..parsing.intervals import samples, spans, table_stamps, to_utc
from ..parsing.open_file import OpenFile
from ..parsing.stamps import IGOR_EPOCH, NO_TIME, Stamps, after, read_stamps
from ..parsing.units import conversion
from ..reading import Reading, Source, check_size

_PROCESSED = "PROCESSED/TraceData/ConcentrationsData"
_FILETIME_EPOCH = -11_644_473_600 * SECOND


def read_viewer(file: OpenFile) -> Reading:
    source, table = file.source, file.table
    masses = {
        column: float(match[1].replace(",", "."))
        for column, title in enumerate(table.titles)
        if (match := NUMBERED.match(title))
    }
    if not masses:
        raise ValueError("this Ionicon export has no column of a mass, such as m59.049")
    absolute = table_stamps(table, table.need("abs(olute)?time", "AbsTime"))
    elapsed = after(0, table.number(table.need("rel(ative)?time", "RelTime")), SECOND)
    clock = Stamps(_refined(absolute.times, elapsed), absolute.utc)
    stamps = to_utc(source, clock, table.lines)
    unit = source.options.units.get("*", "")
    rows = _traces(source, stamps, list(masses.values()), table.numbers(list(masses)), unit)
    table.note_unread()
    return source.reading("Ionicon Viewer export", samples(source, rows, table.lines), "ptrms")


def _refined(absolute: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
    """AbsTime is good to a second only. Within a run, RelTime counts on from its first value."""
    known = np.flatnonzero((absolute != NO_TIME) & (elapsed != NO_TIME))
    origins = absolute[known] - elapsed[known]
    new_run = np.abs(np.diff(origins, prepend=0)) > 3 * SECOND
    first = np.maximum.accumulate(np.where(new_run, np.arange(len(known)), 0))
    times = np.full(len(absolute), NO_TIME)
    times[known] = origins[first] + elapsed[known]
    return times


@contextmanager
def _opened(file: OpenFile) -> Iterator[Any]:
    """From disk, since raw spectra make these files far larger than the limit."""
    import h5py

    try:
        with h5py.File(file.path, "r", locking=False) as groups:
            yield groups
    except (OSError, KeyError, IndexError, TypeError, RuntimeError) as error:
        raise ValueError(f"this is no readable Ionicon HDF5 file: {error}") from None


def is_ionicon(file: OpenFile) -> bool:
    if not file.is_hdf5:
        return False
    with _opened(file) as groups:
        return "TRACEdata" in groups or "TimingData" in groups


def read_hdf5(file: OpenFile) -> Reading:
    """The concentration traces, without the raw spectra."""
    source = file.source
    with _opened(file) as groups:
        stamps, masses, values = (
            _ionitof(source, groups) if "TRACEdata" in groups else _tofdaq(source, groups)
        )
    if values.shape != (len(stamps), len(masses)):
        raise ValueError("the traces do not match the times and masses")
    rows = _traces(source, stamps, masses, values, "ppb")
    cycles = np.arange(len(stamps)) + 1
    return source.reading("Ionicon HDF5 file", samples(source, rows, cycles), "ptrms")


def _tofdaq(source: Source, file: Any) -> tuple[np.ndarray, list[float], Floats]:
    group = next((n for n in ("PTR-Concentration", "AddTraces/PTR-Concentration") if n in file), "")
    if _PROCESSED in file:
        masses, values = _processed(source, file)
    elif group:
        masses = _masses(file[f"{group}/TwInfo"])
        values = _array(file[f"{group}/TwData"]).reshape(-1, len(masses)).astype(float)
    else:
        raise ValueError("this file holds no concentrations: export them with PTR-MS Viewer")
    elapsed = _array(file["TimingData/BufTimes"]).ravel().astype(float)
    # An acquisition that was stopped leaves the rest of its last buffer at zero.
    written = (elapsed > 0) | (np.arange(len(elapsed)) == 0)
    entry = file["AcquisitionLog/Log"][:1]
    ticks = entry["timestamp"]
    # The log's stamp is a Windows FILETIME in UTC, whose bits some writers label as a float.
    ticks = ticks.view(np.int64) if ticks.dtype == np.float64 and ticks[0] < 1 else ticks
    origin = _FILETIME_EPOCH + int(ticks[0]) // 10
    if not 0 < origin < 2**52:
        clock = read_stamps(source, _as_texts(entry["timestring"]))
        origin = int(to_utc(source, clock, np.ones(1, int))[0])
    values = values[written] if len(values) == len(written) else values
    return after(origin, elapsed[written], SECOND), masses, values


def _ionitof(source: Source, file: Any) -> tuple[np.ndarray, list[float], Floats]:
    """Newer files: the third column of `Times` is LabVIEW's, in seconds of UTC since 1904."""
    stamps = after(IGOR_EPOCH, _array(file["SPECdata/Times"])[:, 2].astype(float), SECOND)
    if _PROCESSED in file:
        return stamps, *_processed(source, file)
    masses = [float(mass) for mass in _array(file["TRACEdata/TraceInfo"])[2].tolist()]
    return stamps, masses, _array(file["TRACEdata/TraceConcentration"]).astype(float)


def _processed(source: Source, file: Any) -> tuple[list[float], Floats]:
    """What the Viewer saved after recalibration, with a peak table of its own."""
    source.note("the traces that PTR-MS Viewer processed are read, not the instrument's first ones")
    masses = _masses(file[_PROCESSED.replace("sData", "sInfo")])
    return masses, _array(file[_PROCESSED]).reshape(-1, len(masses)).astype(float)


def _masses(info: Any) -> list[float]:
    """From labels such as `m59.049 (acetone)`. A label with no mass gives 0, and is left out."""
    labels = _array(info)
    labels = labels[0] if labels.ndim > 1 and labels.shape[1] > 1 else labels.ravel()
    found = (re.match(rb"\W*(?:m/?z? ?)?(\d+(?:\.\d+)?)", label) for label in labels.tolist())
    return [float(match[1]) if match else 0.0 for match in found]


def _array(dataset: Any) -> np.ndarray:
    check_size(dataset.size, 1)
    return dataset[()]


def _as_texts(cells: np.ndarray) -> Any:
    import pyarrow as pa

    return pa.array([cell.decode("latin-1") for cell in cells.tolist()], pa.string())


def _traces(
    source: Source, stamps: np.ndarray, masses: Sequence[float], values: Floats, unit: str
) -> Observations:
    family, scale = "signal", 1.0
    for name in ("mz", "cps"):
        if factors := conversion(catalogue.FAMILIES[name], unit):
            family, scale = name, factors[0]
    if family == "signal":
        source.note(
            "the export states no unit, so its columns are signal_<m/z>: "
            'set units = { "*" = "ppb" }, or "cps", for the instrument in the config'
        )
    # A peak table may list a mass twice, and pad itself with zeros.
    columns: dict[str, int] = {}
    repeats = []
    for column, mass in enumerate(masses):
        if 0 < mass < 1e6 and columns.setdefault(catalogue.member(family, mass), column) != column:
            repeats.append(f"a further trace at m/z {mass:g}")
    if not columns:
        raise ValueError("no trace is labelled with its mass")
    source.note_unread(repeats)
    check_size(len(stamps), len(columns))
    if len(columns) < len(masses):
        values = values[:, list(columns.values())]
    values *= scale
    start, end = spans(source, stamps)
    return Observations(start, end, tuple(columns), values, np.full(values.shape, np.nan))


FORMATS = [
    Format(Sign.PATH, is_ionicon, read_hdf5),
    Format(
        Sign.TITLES, lambda file: file.table.has("abs(olute)?time", "rel(ative)?time"), read_viewer
    ),
]
