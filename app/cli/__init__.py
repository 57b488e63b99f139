"""The `supersite` command."""

import atexit
import gc
import os
import sqlite3
import sys

from ...stream.process_setup import set_up_process


def main() -> None:
    set_up_process("%(message)s")
    # Each process of the service loads this module again, and needs none of these.
    import typer

    from .tree import NEEDS_FULL, build, is_light

    # The collector need not scan all the libraries' objects before the process ends.
    atexit.register(gc.freeze)
    try:
        sys.exit(build("".join(sys.argv[1:2]))(standalone_mode=False, windows_expand_args=False))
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
        hint = ": `supersite verify` checks the data folder" * isinstance(error, sqlite3.Error)
        sys.exit(_one_line(f"{error}{hint}"))
    except ModuleNotFoundError:
        # Such as `read` to a workbook.
        if not is_light() or os.environ.get("SUPERSITE_TRACEBACK"):
            raise
        sys.exit(_one_line(NEEDS_FULL))


def _one_line(text: str) -> str:
    return "supersite: " + " ".join(text.split())
