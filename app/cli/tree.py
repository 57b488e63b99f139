"""The commands, found in `app/commands/` and `app/methods/`."""

import importlib
import pkgutil
from importlib.util import find_spec
from typing import Annotated, Any

import typer

from .. import commands
from .wildcards import PathCommand

_LIGHT = ("forward", "read")
"""The commands that run on the libraries of requirements-forward.txt, with pyarrow for `read`."""
NEEDS_FULL = "this needs the full install, not that of `forward`: run `pip install .` in a clone"


class FullCommand(PathCommand):
    """Refused before it starts: `run` would otherwise take messages that it cannot process."""

    def invoke(self, ctx: Any) -> Any:
        if is_light():
            raise ValueError(NEEDS_FULL)
        return super().invoke(ctx)


def build(asked: str = "") -> typer.Typer:
    """All commands, or just the one that is asked for if there is such a one."""
    root = _group("An open stream processor for aerosol supersites.")
    root.callback()(_root_options)
    found = (module.name for module in pkgutil.iter_modules(commands.__path__))
    modules = {name.rstrip("_").replace("_", "-"): name for name in found}
    for name in [asked] if asked in modules else modules:
        command = importlib.import_module(f"{commands.__name__}.{modules[name]}").command
        if isinstance(command, typer.Typer):
            for inner in command.registered_commands:
                inner.cls = FullCommand
            root.add_typer(command, name=name)
        else:
            root.command(name, cls=PathCommand if name in _LIGHT else FullCommand)(command)
    root.add_typer(fit := _group("Run one method on files, with no service."), name="fit")
    if asked not in modules:
        from ..methods.method import all_methods

        for method in all_methods():
            fit.command(method.name, cls=FullCommand)(method.as_command())
    return root


def is_light() -> bool:
    return not all(map(find_spec, ("bytewax", "numba", "pandas")))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("supersite", version("supersite"))
        raise typer.Exit


def _root_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
