"""Readers of instrument, network and exchange files. The content tells the format."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..read_options import ReadOptions
from .reading import Problem, Reading, Source

# An instrument's PC has no pandas, and reads no frames.
if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Problem", "Reading", "read_file", "read_frame", "read_profile_frame"]

log = logging.getLogger(__name__)

_OF_BINARY_FORMATS = ("h5py", "netCDF4", "pyarrow")
"""Libraries that the light install leaves out."""


def read_file(
    path: Path | str, options: ReadOptions | None = None, *, whole_lines: bool = False
) -> Reading:
    """Read a file of any supported format. What it leaves unsaid comes from `options`.

    `whole_lines` leaves out a last line that has no line end, as one still being written.
    """
    # Loading the readers takes 60 MB, which a process that wants only `reading` is spared.
    from .detect import read_any
    from .parsing.sheets.open_file import OpenFile

    source = Source(Path(path).name, options or ReadOptions(), growing=whole_lines)
    with refusing(path):
        return read_any(OpenFile(source, Path(path), whole_lines))


def read_frame(path: Path | str, sheet: str | None = None) -> "pd.DataFrame":
    """Read a plain table, with its columns as they are named and its times as text."""
    from .parsing.sheets.frames import as_frame
    from .parsing.sheets.open_file import OpenFile

    source = Source(Path(path).name, ReadOptions(sheet=sheet))
    with refusing(path):
        frame = as_frame(OpenFile(source, Path(path)).table)
    for note in source.notes:
        log.info("%s: %s", path, note)
    return frame


def read_profile_frame(path: Path | str) -> "pd.DataFrame":
    """Read a table of source profiles. High-resolution spectra are summed to unit mass."""
    from .parsing.quantities.unit_mass import at_unit_mass

    frame = read_frame(path)
    with refusing(path):
        return at_unit_mass(frame)


@contextmanager
def refusing(path: Path | str) -> Iterator[None]:
    """Whatever is wrong with a file becomes a ValueError that names it."""
    try:
        # A damaged number may overflow. It is left out, and numpy need not warn of it.
        with np.errstate(all="ignore"):
            yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    except ModuleNotFoundError as error:
        if error.name not in _OF_BINARY_FORMATS:
            raise
        raise ValueError(f"{path}: its format needs a library: pip install {error.name}") from None
