"""The `supersite` command."""

import importlib
import logging
import os
import pkgutil
import sqlite3
import sys
from types import ModuleType

import typer

from .. import commands, methods
from .wildcards import PathCommand


def build() -> typer.Typer:
    root = _group("An open stream processor for aerosol supersites.", commands)
    root.add_typer(_group("Run one method on files, with no service.", methods), name="fit")
    return root


def main() -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("supersite").setLevel(logging.INFO)
    try:
        sys.exit(build()(standalone_mode=False, windows_expand_args=False))
    except typer.TyperException as error:
        text = getattr(error, "format_message", error.__str__)()
        # A group given no command answers with its help.
        print(text if text.startswith("Usage:") else _one_line(text), file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, sqlite3.Error) as error:
        if os.environ.get("SUPERSITE_TRACEBACK"):
            raise
        sys.exit(_one_line(str(error)))


def _one_line(text: str) -> str:
    return "supersite: " + " ".join(text.split())


def _group(summary: str, package: ModuleType) -> typer.Typer:
    group = typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(package.__path__):
        if package is methods and not module.ispkg:
            continue
        home = f"{package.__name__}.{module.name}" + ".command" * module.ispkg
        command = importlib.import_module(home).command
        name = module.name.rstrip("_").replace("_", "-")
        if isinstance(command, typer.Typer):
            for inner in command.registered_commands:
                inner.cls = PathCommand
            group.add_typer(command, name=name)
        else:
            group.command(name, cls=PathCommand)(command)
    return group
