"""Writing a site's files, of which some are secret."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)
TEMPLATES.filters["apparmor_path"] = lambda text: re.sub(r'[][*?{}^"\\]', r"\\\g<0>", text)
_PRIVATE = (".env", ".passwords", ".acl", ".pem")


def render(name: str, **values: Any) -> str:
    return TEMPLATES.get_template(f"{name}.j2").render(values)


def create(path: Path, text: str) -> bool:
    """False if the file exists. A secret is its owner's alone from the first byte."""
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o600 if path.name.endswith(_PRIVATE) else 0o666
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    except FileExistsError:
        return False
    with os.fdopen(descriptor, "wb") as file:
        file.write(text.encode())
    return True


def append(path: Path, lines: str) -> None:
    unfinished = path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("ab") as file:
        file.write(b"\n" * unfinished + lines.encode())


def rewrite(path: Path, text: str) -> None:
    """Change a file, and keep what it held as NAME.old."""
    shutil.copy2(path, f"{path}.old")
    path.write_bytes(text.encode())
