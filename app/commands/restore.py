from pathlib import Path
from typing import Annotated

import typer

from ..cli.options import ConfigFile


def command(
    folder: Annotated[Path, typer.Argument(help="A folder that `backup` made.")],
    replace_original: Annotated[
        bool,
        typer.Option(
            "--replace-original",
            help="The original is gone: take over its session at the broker, and what waits there.",
        ),
    ] = False,
    config_file: ConfigFile = None,
) -> None:
    """Fill an empty data folder from a backup, and verify it."""
    from ...connectors.store.integrity.safekeeping import restore
    from ...stream.config import load_config
    from ...stream.service.folder_lock import hold_data_folder
    from ..operating.safekeeping import announce, log

    config = load_config(config_file)
    with hold_data_folder(config):
        announce(restore(folder, config.data_path, replace_original=replace_original))
    if not replace_original:
        log.info(
            "This copy has its own session at the broker, and takes nothing from the original. "
            "To get what the broker has queued for an original that is gone, restore with "
            "--replace-original."
        )
