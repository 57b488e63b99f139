"""Where `export -o` writes."""

import os
from pathlib import Path

from ..cli.wildcards import one_path

_SUFFIXES = {"table": ".csv", "openair": ".csv", "netcdf": ".nc"}
"""The other formats name their own files in a folder."""


def destination(given: str, format: str, *words: str | None) -> Path:
    """A path that ends in a separator is a folder, and is made. `words` name a file there."""
    path = one_path(Path(given))
    if given.endswith(("/", os.sep)):
        if path.is_file():
            raise ValueError(f"{path} is a file, and cannot be the folder {given}")
        path.mkdir(parents=True, exist_ok=True)
    if not path.parent.is_dir():
        raise ValueError(f"there is no folder {path.parent}: make it first")
    if path.is_dir() and format in _SUFFIXES:
        return path / ("_".join(filter(None, words)) + _SUFFIXES[format])
    return path
