from pathlib import Path
from typing import Annotated

import typer

from ..cli.options import ConfigFile


def command(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    config_file: ConfigFile = None,
) -> None:
    """Copy the data folder and verify the copy. Safe while the service runs."""
    from ...connectors.store.integrity.safekeeping import back_up
    from ...stream.config import load_config
    from ..operating.safekeeping import announce

    announce(back_up(load_config(config_file).data_path, folder))
