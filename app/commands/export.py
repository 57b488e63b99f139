from pathlib import Path
from typing import Annotated, Literal

import typer

from ..cli.options import ConfigFile, From, OptionalInstrument, OptionalStation, To

_TABLES = "observations, aligned, oa_sources, carbon, episodes, health, held, audit, notes, …"


def command(
    table: Annotated[str, typer.Argument(help=_TABLES)],
    station: OptionalStation = None,
    city: Annotated[str | None, typer.Option(help="City name.")] = None,
    instrument: OptionalInstrument = None,
    run: Annotated[str | None, typer.Option(help="`live` or a re-fit [default: current].")] = None,
    start: From = None,
    end: To = None,
    raw: Annotated[bool, typer.Option("--raw", help="Observations as received.")] = False,
    average: Annotated[
        str | None, typer.Option(metavar="LENGTH", help="Means of observations, such as 1d.")
    ] = None,
    format: Annotated[
        Literal["table", "ebas", "netcdf", "openair", "epa-pmf"], typer.Option()
    ] = "table",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A .csv, .parquet or .xlsx for a table.")
    ] = None,
    config_file: ConfigFile = None,
) -> None:
    """Print a stored table as CSV, or write it in another format."""
    import sys

    from ...connectors.exports.tables import write_table
    from ...connectors.store.runs.view import RunView
    from ...stream.config import load_config
    from ..exporting.tables import Exporter, Selection

    selection = Selection.of(table, station, city, instrument, start, end, raw=raw, average=average)
    config = load_config(config_file)
    with RunView(config.data_path, run) as view:
        exporter = Exporter(config, view, selection)
        if format == "table":
            write_table(exporter.columns(), output or sys.stdout.buffer)
        else:
            from ..exporting.exchange import write_exchange

            data, owner, feed = exporter.samples()
            write_exchange(format, data, output, config, owner, feed, table)
