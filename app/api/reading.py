"""`supersite.read`."""

from datetime import timedelta
from functools import partial
from os import PathLike
from typing import Literal

import pandas as pd

from ...connectors.read_options import ReadOptions
from ...stream.config import load_config
from ..cli.overrides import overridden
from ..inputs.files import read_aloud, read_options, reading_columns
from ..inputs.paths_and_frames import FileOrFrame, as_path, frames_as_files
from ..methods.keywords import as_option
from ..methods.setting_options import plain_type
from .frames import labelled
from .units import unit_of


def read(
    file: FileOrFrame,
    *,
    timezone: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    stamps: Literal["start", "middle", "end"] | None = None,
    interval: str | timedelta | None = None,
    sheet: str | None = None,
    gases_in: Literal["ppb", "ppm", "ug/m3"] | None = None,
    time_zero: str | None = None,
    errors: FileOrFrame | None = None,
    station: str | None = None,
    instrument: str | None = None,
    config: str | PathLike[str] | None = None,
) -> pd.DataFrame:
    """Read a file of any supported format, or your own frame, as `supersite read` does.

    Variables get their usual names and units. Invalid rows keep their values, and `valid` marks
    them. A table of several stations has a `station` column.

    Args:
        timezone: Zone of local times, such as Asia/Taipei.
        date_order: Order of day and month, where the file leaves it open.
        stamps: The point of its sample that a row's one time marks.
        interval: Length of a sample, such as 30min.
        sheet: Sheet of a workbook. By default, the largest.
        gases_in: Unit of gases such as NO2, where the file states none.
        time_zero: The date and time that a file's elapsed time counts from.
        errors: A table of the same shape, with the errors.
        station: The station to take, and whose rules in the config apply.
        instrument: The instrument whose rules in the config apply.
        config: Config file. By default supersite.toml, if the working folder has one.
    """
    given = {"date_order": date_order, "stamps": stamps, "sheet": sheet, "gases_in": gases_in}
    given |= {"interval": interval, "time_zero": time_zero and str(time_zero)}
    kinds = ReadOptions.__annotations__
    given = {k: as_option(k, v, plain_type(kinds[k])) for k, v in given.items() if v is not None}
    overridden(ReadOptions(), **given)  # Refuses a wrong choice, as the command line would.
    loaded = load_config(as_path(config) if config else None)
    options = read_options(
        loaded, station, instrument, timezone=timezone and str(timezone), **given
    )
    with frames_as_files() as files:
        reading = read_aloud(
            files.one(file), options, None if errors is None else files.one(errors)
        )
    unit = partial(unit_of, "observations")
    return labelled(reading_columns(reading, station), unit, instrument=instrument)
