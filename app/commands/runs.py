from typing import Annotated

import typer

from ..cli.options import ConfigFile

command = typer.Typer(help="List, compare, choose and delete re-fits.", no_args_is_help=True)
Run = Annotated[str, typer.Argument(help="Name of a re-fit, or `live`.")]


@command.command("list")
def list_runs(config_file: ConfigFile = None) -> None:
    """Print the runs as a table."""
    from ...stream.config import load_config
    from ..operating.runs import print_runs

    print_runs(load_config(config_file))


@command.command()
def show(name: Run, config_file: ConfigFile = None) -> None:
    """Print a re-fit's record as JSON: config, seeds, code version and inputs."""
    from ...stream.config import load_config
    from ..operating.runs import print_record

    print_record(load_config(config_file), name)


@command.command()
def compare(
    first: Run,
    second: Run = "live",
    table: Annotated[str | None, typer.Option(help="Only this table.")] = None,
    config_file: ConfigFile = None,
) -> None:
    """Print how each variable differs between two runs."""
    from ...stream.config import load_config
    from ..operating.runs import print_comparison

    print_comparison(load_config(config_file), first, second, table)


@command.command()
def use(
    name: Run,
    station: Annotated[list[str] | None, typer.Option(help="Only for this station.")] = None,
    city: Annotated[list[str] | None, typer.Option(help="Only for this city.")] = None,
    config_file: ConfigFile = None,
) -> None:
    """Make a run current for its stations and cities: exports, reports and the page show it."""
    from ...stream.config import load_config
    from ...stream.refit.publishing import make_current

    make_current(load_config(config_file), name, [*(station or ()), *(city or ())])


@command.command()
def delete(name: Run, config_file: ConfigFile = None) -> None:
    """Remove a re-fit, and retract its points in InfluxDB."""
    from ...stream.config import load_config
    from ...stream.refit.publishing import delete_run

    delete_run(load_config(config_file), name)
