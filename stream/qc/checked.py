"""From raw samples to checked ones, for the dataflow and for files alike."""

from collections.abc import Sequence

import numpy as np

from ...connectors.catalogue import SIZERS
from ...connectors.data.edits import Flag
from ...connectors.data.instrument_status import flag_status
from ...connectors.data.observations import Observations
from ...connectors.data.times import FOREVER, HOUR, MINUTE
from ...models.settings import duration
from ..config.instrument import InstrumentConfig

SAMPLES_IN_REACH = 30
_LONGEST_REACH = 5 * HOUR
_REACH = {
    "acsm": 3 * HOUR, "smps": HOUR, "photometer": 30 * MINUTE, "cims": 5 * MINUTE,
    "ptrms": MINUTE, "filter": 0, "aps": HOUR, "opc": HOUR, "cpc": 30 * MINUTE,
    "nephelometer": 30 * MINUTE,
}  # fmt: skip


def reach(instrument: InstrumentConfig, longest: int = FOREVER) -> int:
    """How far, in microseconds, a sample can alter the result for its neighbours.

    It is shorter for a feed that is known to have no sample longer than `longest`.
    """
    if instrument.checks.window:
        return duration(instrument.checks.window)
    return min(_REACH.get(instrument.kind or "", _LONGEST_REACH), SAMPLES_IN_REACH * longest)


def checked(
    samples: Observations, instrument: InstrumentConfig, edits: Sequence[Flag] = ()
) -> Observations:
    """Samples in order of start, with flags added, corrections made and derived variables appended.

    A sample's result depends only on the samples that start within `reach` of it.
    """
    # Asking for the reach should not load these.
    from .corrections import calibrated, with_efficiency
    from .flags import flag_ranges, flag_series

    if not samples.values.size:
        return samples
    edits = [e for e in edits if e.start < samples.end.max() and e.end > samples.start[0]]
    data = calibrated(_edited(flag_status(samples), edits), instrument.calibrations)
    data = flag_ranges(data, instrument.checks)
    reaches = _reaches(data, instrument)
    if instrument.kind in SIZERS:
        # A scan is judged by its totals, since single bins jump with counting noise.
        return flag_series(_with_derived(data, instrument, edits), instrument.checks, reaches)
    data = with_efficiency(flag_series(data, instrument.checks, reaches), instrument)
    return _with_derived(data, instrument, edits)


def _with_derived(
    data: Observations, instrument: InstrumentConfig, edits: Sequence[Flag]
) -> Observations:
    """A station's ranges and edits may name derived variables too."""
    from .derived_variables import with_derived
    from .flags import flag_own_ranges

    return _edited(flag_own_ranges(with_derived(data, instrument), instrument.checks), edits)


def _reaches(data: Observations, instrument: InstrumentConfig) -> np.ndarray:
    if instrument.checks.window:
        return np.full(len(data), reach(instrument))
    return np.minimum(SAMPLES_IN_REACH * (data.end - data.start), reach(instrument))


def _edited(data: Observations, edits: Sequence[Flag]) -> Observations:
    from .spellings import matching

    cells: dict[int, np.ndarray] = {}
    for edit in edits:
        rows = (data.end > edit.start) & (data.start < edit.end)
        columns = matching(data.variables, edit.variables or ["*"])
        if edit.code not in cells:
            cells[edit.code] = np.zeros(data.values.shape, bool)
        cells[edit.code][rows] |= columns
    for code, flagged in cells.items():
        data = data.with_flag(code, flagged)
    return data
