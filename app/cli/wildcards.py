"""Wildcards and `~` in paths, which Windows shells leave to the program.

typer would expand every word of the command line, also a `--pattern` or a reason.
"""

import glob
import os
from pathlib import Path
from typing import Any

from typer.core import TyperCommand


class PathCommand(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        ctx.params = {name: _expanded(given) for name, given in ctx.params.items()}
        return super().invoke(ctx)


def matching_paths(pattern: Path) -> list[Path]:
    return _matches(pattern, "*?[")


def one_path(given: Path) -> Path:
    # It may be a new one, such as `-o run[2]`.
    path, *more = _matches(given, "*?")
    if more:
        raise ValueError(f"{given} matches {len(more) + 1} files, and only one is taken")
    return path


def _expanded(given: Any) -> Any:
    if isinstance(given, list | tuple) and given and isinstance(given[0], Path):
        return [path for pattern in given for path in matching_paths(pattern)]
    return one_path(given) if isinstance(given, Path) else given


def _matches(path: Path, wildcards: str) -> list[Path]:
    if os.path.lexists(path):
        return [path]
    text = os.path.expanduser(path)  # noqa: PTH111 - pathlib's refuses a name such as ~draft.csv
    found = glob.glob(text, recursive=True) if set(wildcards) & set(text) else []  # noqa: PTH207
    return [Path(name) for name in sorted(found) or [text]]
