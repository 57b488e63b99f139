from pathlib import Path
from typing import Annotated

import typer

from ..cli.options import ConfigFile, From, To


def command(
    name: Annotated[str, typer.Option(help="Name of the run. An interrupted one resumes.")],
    station: Annotated[list[str] | None, typer.Option(help="A station [default: all].")] = None,
    city: Annotated[list[str] | None, typer.Option(help="A city, with its stations.")] = None,
    start: From = None,
    end: To = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="As rcmb.a_value=0.1, city.threshold=35."),
    ] = None,
    profiles: Annotated[Path | None, typer.Option(help="Other profiles for rCMB.")] = None,
    groups: Annotated[str | None, typer.Option(help="POC/SOC groups, such as seasons.")] = None,
    tracer: Annotated[str | None, typer.Option(help="SOC tracer: so4, no3, nh4 or auto.")] = None,
    sampler: Annotated[str | None, typer.Option(help="pymc samples the POC/SOC posterior.")] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="[default: all cores]")
    ] = None,
    config_file: ConfigFile = None,
) -> None:
    """Recompute a span from the archive as a named run, also while the service runs."""
    import json
    import logging
    import os

    from ...connectors.data.times import format_time, parse_span
    from ...stream.config import load_config
    from ...stream.refit.execution import refit
    from ...stream.refit.plan import Request
    from ..cli.progress import stages

    shorthands = {
        "rcmb.profiles": profiles and str(profiles.absolute()),
        "soc.groups": groups,
        "soc.tracer": tracer,
        "soc.sampler": sampler,
    }
    overrides = [f"{key}={json.dumps(value)}" for key, value in shorthands.items() if value]
    request = Request(
        name,
        tuple(station or ()),
        tuple(city or ()),
        parse_span(start, end),
        (*overrides, *(settings or ())),
    )
    with stages() as progress:
        record = refit(load_config(config_file), request, workers or os.cpu_count() or 1, progress)
    span = format_time(record.start), format_time(record.end)
    logging.getLogger(__name__).info("run %s holds %s to %s", name, *span)
