from pathlib import Path
from typing import Annotated

import typer

from ..cli.options import ConfigFile, From, OptionalStation, To


def command(
    station: OptionalStation = None,
    city: Annotated[str | None, typer.Option(help="City name.")] = None,
    start: From = None,
    end: To = None,
    run: Annotated[str | None, typer.Option(help="`live` or a re-fit [default: current].")] = None,
    trajectories: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH", help="HYSPLIT back trajectories: a file or folder. Repeatable."
        ),
    ] = None,
    sector: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=FROM-TO", help="Bearings, clockwise. Repeatable [default: 4 winds]."
        ),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="`-` for standard output.")
    ] = Path("report.html"),
    config_file: ConfigFile = None,
) -> None:
    """Write a station's or a city's results and analyses as one self-contained HTML file."""
    import logging
    import sys

    from ...connectors.data.times import parse_span
    from ...connectors.store.runs.view import RunView
    from ...stream.config import load_config
    from ..report.site.full_report import choose_place, full_report, parse_sectors

    config, span, sectors = load_config(config_file), parse_span(start, end), parse_sectors(sector)
    with RunView(config.data_path, run) as view, view.live.transaction(write=False):
        shown = choose_place(config, view, station, city, span, run_only=run is not None)
        report = full_report(shown, trajectories, sectors)
    if str(output) == "-":
        sys.stdout.buffer.write(report.html().encode())
        return
    target = output / "report.html" if output.is_dir() else output
    target.parent.mkdir(parents=True, exist_ok=True)
    report.write(target)
    logging.getLogger(__name__).info("Wrote %s, on %s", target, shown.place.name)
