from typing import Annotated

import typer

from ..cli.options import Author, ConfigFile, From, OptionalInstrument, OptionalStation, Reason, To


def command(
    station: OptionalStation = None,
    instrument: OptionalInstrument = None,
    start: From = None,
    end: To = None,
    code: Annotated[
        int | None, typer.Option(help="EBAS flag, such as 699 (invalid) or 100 (valid after all).")
    ] = None,
    variables: Annotated[
        list[str] | None,
        typer.Option("--variable", help="Only this variable or pattern. May be repeated."),
    ] = None,
    reason: Reason = "",
    author: Author = None,
    show: Annotated[bool, typer.Option("--list", help="Print the flags, undone ones too.")] = False,
    undo: Annotated[str | None, typer.Option(metavar="ID", help="Take an edit back.")] = None,
    config_file: ConfigFile = None,
) -> None:
    """Flag every sample that overlaps a span, and revise all that follows from it.

    Prints the edit's id. The raw data stays, and `undo` takes the edit back.
    """
    import sys

    from ...connectors.data.times import parse_span
    from ...connectors.exports.tables import write_table
    from ...stream.config import load_config
    from ..editing.actions import Editor
    from ..editing.committing import whole_trail
    from ..editing.listing import chosen_edits, edit_columns

    if [show, undo is not None, code is not None].count(True) != 1:
        raise ValueError("give one of --code, --list and --undo")
    config = load_config(config_file)
    editor, span = Editor(config, reason, author), parse_span(start, end)
    if undo is not None:
        editor.undo(undo)
    elif code is None:
        flags = chosen_edits(whole_trail(config), "flags", station, instrument, span)
        write_table(edit_columns(flags, "flags"), sys.stdout.buffer)
    elif station and instrument and start and end:
        editor.flag(station, instrument, span, code, variables or [])
    else:
        raise ValueError("a flag needs --station, --instrument, --from and --to")
