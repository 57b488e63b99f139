from typing import Annotated, Literal

import typer

from ..cli.options import ConfigFile, From, OptionalInstrument, OptionalStation, To

_TABLES = "observations, aligned, capture, oa_sources, carbon, episodes, health, audit, notes, …"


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
        str | None,
        typer.Option(
            metavar="LENGTH",
            help="Means of observations: over a length such as 1d, or by local day, month or year.",
        ),
    ] = None,
    format: Annotated[
        Literal["table", "ebas", "netcdf", "openair", "epa-pmf"], typer.Option()
    ] = "table",
    level: Annotated[
        int | None,
        typer.Option(min=0, max=2, help="An EBAS file by NILU's template of this level."),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A folder/, or a table's .csv, .parquet or .xlsx.",
        ),
    ] = None,
    config_file: ConfigFile = None,
) -> None:
    """Print a stored table as CSV, or write it in another format."""
    import sys

    from ...connectors.data.arrow import spare_pandas
    from ...connectors.data.pieces import Scratch
    from ...connectors.exports.tables import write_table
    from ...connectors.store.runs.view import RunView
    from ...stream.config import load_config
    from ...stream.intake.interrupted import warn_of_half_import
    from ..exporting.destination import destination
    from ..exporting.tables import Exporter, Selection

    def unit(column: str) -> str:
        from ..api.units import unit_of  # Only a workbook asks, and the dataflow is slow to load.

        return unit_of(table, column)

    spare_pandas()
    selection = Selection.of(table, station, city, instrument, start, end, raw=raw, average=average)
    if level is not None and (format != "ebas" or table != "observations" or raw or average):
        raise ValueError(
            "--level goes with `observations --format ebas`, and no --raw or --average"
        )
    config = load_config(config_file)
    output = destination(target, format, selection.owner, instrument, table) if target else None
    with RunView(config.data_path, run) as view, Scratch(output or config.data_path) as scratch:
        warn_of_half_import(view.live)
        exporter = Exporter(config, view, selection)
        is_sheet = output and output.suffix.lower() == ".xlsx"
        if format == "table" and selection.is_of_samples and not is_sheet:
            exporter.write_observations(output or sys.stdout.buffer, scratch)
        elif format == "table":
            write_table(exporter.columns(), output or sys.stdout.buffer, unit)
        elif level is not None:
            from ..exporting.submission import write_submission

            write_submission(exporter, config, level, output)
        else:
            from ..exporting.exchange import write_exchange

            in_pieces = format == "netcdf" and selection.is_of_samples
            data, owner, feed = (
                exporter.samples_in_pieces(scratch) if in_pieces else exporter.samples()
            )
            stated = None if raw else exporter.stated(owner, feed)
            calibrated = exporter.check_calibrations()
            write_exchange(format, data, output, config, owner, feed, table, stated, calibrated)
