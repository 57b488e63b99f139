from typing import Annotated

import typer

from ..cli.options import Author, ConfigFile, Reason


def command(
    id: Annotated[str, typer.Argument(help="As printed, or as in `supersite export audit`.")],
    reason: Reason = "",
    author: Author = None,
    config_file: ConfigFile = None,
) -> None:
    """Take back an edit, a note, a whole import or an earlier undo."""
    from ...stream.config import load_config
    from ..editing.actions import Editor

    Editor(load_config(config_file), reason, author).undo(id)
