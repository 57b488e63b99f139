from pathlib import Path
from typing import Annotated

import typer

from ..cli.file_options import Errors, Interval, Sheet, Stamps, TimeZero
from ..cli.options import (
    ConfigFile,
    DateOrder,
    GasesIn,
    OptionalInstrument,
    OptionalStation,
    Timezone,
)


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file of any supported format.")],
    timezone: Timezone = None,
    date_order: DateOrder = None,
    stamps: Stamps = None,
    interval: Interval = None,
    sheet: Sheet = None,
    gases_in: GasesIn = None,
    time_zero: TimeZero = None,
    errors: Errors = None,
    station: OptionalStation = None,
    instrument: OptionalInstrument = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write CSV, Parquet or xlsx here."),
    ] = None,
    config_file: ConfigFile = None,
) -> None:
    """Print a file as a table of observations. Invalid rows keep their values."""
    import sys
    from importlib.util import find_spec

    if not find_spec("pyarrow"):
        raise ValueError("`read` writes its table with a library: pip install pyarrow")

    from ...connectors.exports.tables import write_table
    from ...stream.config import load_config
    from ..inputs.files import read_aloud, read_options, reading_columns

    if output and output.exists() and output.samefile(file):
        raise ValueError(f"--output would overwrite {file}")
    given = {"date_order": date_order, "stamps": stamps, "interval": interval, "sheet": sheet}
    given |= {"gases_in": gases_in, "time_zero": time_zero}
    options = read_options(
        load_config(config_file), station, instrument, timezone=timezone, **given
    )
    reading = read_aloud(file, options, errors)
    write_table(reading_columns(reading, station), output or sys.stdout.buffer)
