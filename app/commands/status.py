from typing import Annotated

import typer

from ..cli.options import ConfigFile


def command(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    config_file: ConfigFile = None,
) -> None:
    """Show each feed's last sample and lag, the queues, faults and open episodes."""
    import json

    from ...stream.config import load_config
    from ..operating.status import gather_status, print_status

    status = gather_status(load_config(config_file))
    if as_json:
        print(json.dumps(status, indent=2))
    else:
        print_status(status)
    if status["status"] == "unavailable":
        raise ValueError(status["problems"][0])
