from typing import Annotated

import typer

from ..cli.options import Author, ConfigFile, OptionalInstrument, Reason, Station


def command(
    new_name: Annotated[
        str, typer.Argument(help="With --instrument, an instrument or STATION/INSTRUMENT.")
    ],
    station: Station,
    reason: Reason,
    instrument: OptionalInstrument = None,
    author: Author = None,
    config_file: ConfigFile = None,
) -> None:
    """Give the samples of a station or instrument another name, with their flags and notes.

    If that name has samples already, the two records are joined.
    """
    from ...stream.config import load_config
    from ..editing.actions import Editor

    Editor(load_config(config_file), reason, author).rename(station, instrument, new_name)
