from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write.")] = Path(),
    station: Annotated[
        list[str] | None, typer.Option(help="Give this station a login at the broker. Repeatable.")
    ] = None,
    influx: Annotated[
        bool, typer.Option("--influx", help="Switch on [influx] in the new config.")
    ] = False,
    upgrade: Annotated[
        bool,
        typer.Option(
            "--upgrade", help="Mend an older site: its broker config, the page's password."
        ),
    ] = False,
) -> None:
    """Write a config, a safe broker set-up, passwords and Grafana's files. Overwrites nothing."""
    from ..setup.site import set_up

    set_up(folder, station or [], influx=influx, upgrade=upgrade)
