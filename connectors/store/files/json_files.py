"""Small JSON files in the data folder, for what must outlive the store."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock


def update_json(path: Path, content: Callable[[], Any]) -> None:
    """Replace a file whole or not at all. No other writer comes between `content` and that."""
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        body = msgspec.json.format(msgspec.json.encode(content(), order="sorted"))
        with (draft := path.with_name(f".{path.name}.new")).open("wb") as file:
            file.write(body + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
