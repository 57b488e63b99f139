"""An organic matrix that pandas saved as HDF5: the frames `data` and `error`, a column a mass."""

import numpy as np

from ... import catalogue
from ...data.observations import Observations
from ..declaration import Format, Sign
from ..parsing.clocks.durations import duration
from ..parsing.clocks.intervals import samples, spans, time_zero, to_utc
from ..parsing.clocks.stamps import Stamps, plausible
from ..parsing.sheets.open_file import OpenFile
from ..reading import Reading, check_size


def read_store(file: OpenFile) -> Reading:
    source = file.source
    with file.hdf5() as store:
        if "data/block1_values" in store or store["data/axis0"].dtype.kind not in "fiu":
            raise ValueError("of pandas's HDF5 files, only a matrix with a column a mass is read")
        check_size(*store["data/block0_values"].shape)
        masses, index = store["data/axis0"][:], store["data/axis1"][:]
        values = store["data/block0_values"][:].astype(float)
        errors = np.full(values.shape, np.nan)
        if "error" in store:
            axes = store["error/axis0"][:], store["error/axis1"][:]
            if not all(map(np.array_equal, axes, (masses, index))):
                raise ValueError("the frames `data` and `error` differ in their rows or columns")
            errors = store["error/block0_values"][:].astype(float)
        source.note_unread([name for name in store if name not in ("data", "error")])
        zoned = "tz" in store["data/axis1"].attrs
    lines = np.arange(len(index)) + 1
    if index.max(initial=0) > 10**17:
        stamps = to_utc(source, Stamps(plausible(index // 1000), lines * zoned > 0), lines)
    elif source.options.time_zero and source.options.interval:
        stamps = time_zero(source) + index.astype(np.int64) * duration(source.options.interval)
    else:
        raise ValueError("its rows have numbers and no times: give --time-zero and --interval")
    names = tuple(catalogue.member("org", mass) for mass in masses.tolist())
    rows = Observations(*spans(source, stamps), names, values, errors)
    return source.reading("organic matrix of pandas", samples(source, rows, lines), "acsm")


FORMATS = [Format(Sign.PATH, lambda file: file.has_group("data/block0_values"), read_store)]
