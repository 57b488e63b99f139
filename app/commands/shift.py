from typing import Annotated

import typer

from ..cli.options import (
    Author,
    ConfigFile,
    From,
    Instrument,
    OnlyHeld,
    Reason,
    ReceivedAfter,
    Station,
    To,
)


def command(
    station: Station,
    instrument: Instrument,
    by: Annotated[
        str, typer.Option(metavar="LENGTH", help="Added to the stamps, as --by=-1h or --by=2d3h.")
    ],
    reason: Reason,
    start: From = None,
    end: To = None,
    held: OnlyHeld = False,
    received_after: ReceivedAfter = None,
    author: Author = None,
    config_file: ConfigFile = None,
) -> None:
    """Move the samples that a wrong clock stamped with a start in a span.

    Where held samples claim a time, they move and the others stay. Prints the edit's id.
    """
    from ...connectors.data.times import parse_span
    from ...stream.config import load_config
    from ..editing.actions import Editor, parse_offset

    span, since = parse_span(start, end), parse_span(received_after, None)[0]
    editor = Editor(load_config(config_file), reason, author)
    editor.shift(station, instrument, span, parse_offset(by), held, since)
