from typing import Annotated

import typer

from ..cli.options import Author, ConfigFile, From, OptionalInstrument, Station, To


def command(
    text: Annotated[str, typer.Argument(help="What happened.")],
    station: Station,
    start: From = None,
    end: To = None,
    instrument: OptionalInstrument = None,
    author: Author = None,
    config_file: ConfigFile = None,
) -> None:
    """Write in the logbook, about a moment or a span [default: now]. `export notes` prints it."""
    from ...connectors.data.times import SECOND, format_time, parse_span, wall_clock
    from ...stream.config import load_config
    from ..editing.actions import Editor

    first, last = parse_span(start or format_time(wall_clock() // SECOND * SECOND), end)
    editor = Editor(load_config(config_file), text, author)
    editor.note(station, instrument, (first, last if end else first))
