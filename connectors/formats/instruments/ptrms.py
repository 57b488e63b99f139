"""Ionicon PTR-MS data: the Viewer's text export and the instrument's HDF5 files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np

from ... import catalogue
from ...data.observations import Floats, Observations
from ...data.pieces import rows_a_piece
from ...data.times import SECOND
from ..declaration import Format, Sign
from ..parsing.clocks.intervals import samples, spans, table_stamps, to_utc
from ..parsing.clocks.stamps import IGOR_EPOCH, NO_TIME, Stamps, after, read_stamps
from ..parsing.quantities.columns import NUMBERED
from ..parsing.quantities.units import conversion
from ..parsing.sheets.cells import Cells
from ..parsing.sheets.open_file import OpenFile
from ..reading import Reading, Source, check_size

_PROCESSED = "PROCESSED/TraceData/ConcentrationsData"
_MISMATCH = "the traces do not match the times and masses"
_FILETIME_EPOCH = -11_644_473_600 * SECOND


@dataclass(frozen=True)
class _Peaks:
    """The column of each variable, and the factor to its unit."""

    columns: dict[str, int]
    scale: float

    def observations(self, start: np.ndarray, end: np.ndarray, values: Floats) -> Observations:
        if len(self.columns) < values.shape[1]:
            values = values[:, list(self.columns.values())]
        values *= self.scale
        values[np.isinf(values)] = np.nan
        return Observations(start, end, tuple(self.columns), values, np.full(values.shape, np.nan))


@dataclass(frozen=True)
class _Traces:
    """A dataset with a value for each cycle and mass, in whatever shape."""

    dataset: Any
    masses: list[float]

    def rows(self, cycles: np.ndarray) -> Floats:
        runs = np.split(cycles, np.flatnonzero(np.diff(cycles) != 1) + 1)
        return np.concatenate([self._run(int(run[0]), len(run)) for run in runs], dtype=float)

    def _run(self, first: int, count: int) -> np.ndarray:
        width, stride = len(self.masses), self.dataset.size // len(self.dataset)
        check_size(stride, 1)
        low, skipped = divmod(first * width, stride)
        cells = self.dataset[low : -(-(first + count) * width // stride)].ravel()
        return cells[skipped:][: count * width].reshape(count, width)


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
    values, peaks = table.numbers(list(masses)), _peaks(source, list(masses.values()), unit)
    rows = peaks.observations(*spans(source, stamps), values)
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


def is_ionicon(file: OpenFile) -> bool:
    return file.has_group("TRACEdata", "TimingData")


def read_hdf5(file: OpenFile) -> Reading:
    return hdf5_reading(file.source, Observations.concat(list(hdf5_pieces(file, whole=True))))


def hdf5_reading(source: Source, data: Observations) -> Reading:
    return source.reading("Ionicon HDF5 file", data, "ptrms")


def hdf5_pieces(file: OpenFile, *, whole: bool = False) -> Iterator[Observations]:
    """The concentration traces, without the raw spectra. `whole` says that all will be held."""
    source = file.source
    with file.hdf5() as groups:
        stamps, cycles, traces = (_ionitof if "TRACEdata" in groups else _tofdaq)(source, groups)
        peaks = _peaks(source, traces.masses, "ppb")
        check_size(len(stamps) * whole, len(peaks.columns))
        start, end = spans(source, stamps)

        def pieces(rows: np.ndarray) -> Iterator[Observations]:
            for first in range(0, len(rows), count := rows_a_piece(len(traces.masses))):
                own = rows[first : first + count]
                yield peaks.observations(start[own], end[own], traces.rows(cycles[own]))

        # For choosing among the rows, a checksum stands in for the values of each that has a rival.
        outline = Observations.of(start, end, {"checksum": np.zeros(len(start))})
        starts, counts = np.unique(start[start != NO_TIME], return_counts=True)
        rivals = np.flatnonzero(np.isin(start, starts[counts > 1]))
        outline.values[rivals, 0] = [crc32(r.tobytes()) for p in pieces(rivals) for r in p.values]
        samples(source, outline, np.arange(len(start)) + 1)
        yield from pieces(source.sample_lines[-1][1] - 1)


def _tofdaq(source: Source, file: Any) -> tuple[np.ndarray, np.ndarray, _Traces]:
    group = next((n for n in ("PTR-Concentration", "AddTraces/PTR-Concentration") if n in file), "")
    if _PROCESSED in file:
        traces = _processed(source, file)
    elif group:
        traces = _Traces(file[f"{group}/TwData"], _masses(file[f"{group}/TwInfo"]))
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
        clock = read_stamps(source, Cells.of([entry["timestring"][0].decode("latin-1")]))
        origin = int(to_utc(source, clock, np.ones(1, int))[0])
    stamps = after(origin, elapsed[written], SECOND)
    if traces.dataset.size == len(written) * len(traces.masses):
        return stamps, np.flatnonzero(written), traces
    return stamps, _every_cycle(traces, stamps), traces


def _ionitof(source: Source, file: Any) -> tuple[np.ndarray, np.ndarray, _Traces]:
    """Newer files: the third column of `Times` is LabVIEW's, in seconds of UTC since 1904."""
    stamps = after(IGOR_EPOCH, _array(file["SPECdata/Times"])[:, 2].astype(float), SECOND)
    if _PROCESSED in file:
        traces = _processed(source, file)
    else:
        masses = [float(mass) for mass in _array(file["TRACEdata/TraceInfo"])[2].tolist()]
        traces = _Traces(file["TRACEdata/TraceConcentration"], masses)
        if traces.dataset.shape[-1] != len(masses):
            raise ValueError(_MISMATCH)
    return stamps, _every_cycle(traces, stamps), traces


def _every_cycle(traces: _Traces, stamps: np.ndarray) -> np.ndarray:
    if traces.dataset.size != len(stamps) * len(traces.masses):
        raise ValueError(_MISMATCH)
    return np.arange(len(stamps))


def _processed(source: Source, file: Any) -> _Traces:
    """What the Viewer saved after recalibration, with a peak table of its own."""
    source.note("the traces that PTR-MS Viewer processed are read, not the instrument's first ones")
    return _Traces(file[_PROCESSED], _masses(file[_PROCESSED.replace("sData", "sInfo")]))


def _masses(info: Any) -> list[float]:
    """From labels such as `m59.049 (acetone)`. A label with no mass gives 0, and is left out."""
    labels = _array(info)
    labels = labels[0] if labels.ndim > 1 and labels.shape[1] > 1 else labels.ravel()
    found = (re.match(rb"\W*(?:m/?z? ?)?(\d+(?:\.\d+)?)", label) for label in labels.tolist())
    return [float(match[1]) if match else 0.0 for match in found]


def _array(dataset: Any) -> np.ndarray:
    check_size(dataset.size, 1)
    return dataset[()]


def _peaks(source: Source, masses: Sequence[float], unit: str) -> _Peaks:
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
    return _Peaks(columns, scale)


FORMATS = [
    Format(Sign.PATH, is_ionicon, read_hdf5),
    Format(
        Sign.TITLES, lambda file: file.table.has("abs(olute)?time", "rel(ative)?time"), read_viewer
    ),
]
