from typing import Annotated

import typer

from ..cli.options import ConfigFile


def command(
    until_idle: Annotated[
        bool,
        typer.Option(
            "--until-idle", help="Exit once broker backlog, journal and outbox are worked off."
        ),
    ] = False,
    workers: Annotated[
        int, typer.Option(min=1, max=64, help="Processes that share the stations among them.")
    ] = 1,
    config_file: ConfigFile = None,
) -> None:
    """Run the service: ingest, the dataflow, background fits, the outbox and the live page."""
    from ...stream.config import load_config
    from ...stream.service.running import UntilIdle
    from ..operating.serving import log, log_with_times, make_service, stop_on_signal

    config = load_config(config_file)
    stop = stop_on_signal()
    service = make_service(config, workers=workers, until_idle=until_idle, from_file=True)
    log_with_times()
    service.run(stop, UntilIdle(service) if until_idle else bool)
    log.info("stopped" if stop.is_set() else "idle: everything is worked off")
