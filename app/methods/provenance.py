"""The files that a fit read, with their checksums."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..inputs.checked import FitInputs

# The option of a method that a section of the station's config can stand in for.
_IN_CONFIG = {
    "rcmb": ("rcmb", "profiles"), "oom": ("oom", "train"), "kinetics": ("aging", "priors"),
}  # fmt: skip


@dataclass(frozen=True)
class Input:
    role: str
    """`data`, `config`, or the option that named it."""
    path: Path
    sha256: str | None
    """A pipe, or an experiment in a station's store, has none."""

    @property
    def name(self) -> str:
        """Without its folder, as results are passed on."""
        return os.fsencode(Path(str(self.path)).name).decode(errors="replace")


def inputs_of(method: str, inputs: FitInputs, options: Mapping[str, Any]) -> list[Input]:
    return [Input(role, path, checksum(path)) for role, path in _paths(method, inputs, options)]


def checksum(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _paths(
    method: str, inputs: FitInputs, options: Mapping[str, Any]
) -> Iterator[tuple[str, Path]]:
    yield from (("data", file) for file in inputs.files)
    for option, value in options.items():
        given = value if isinstance(value, list | tuple) else [value]
        yield from ((option, path) for path in given if isinstance(path, Path))
    if not (config := inputs.config).file:
        return
    yield "config", config.path(config.file)
    if method in _IN_CONFIG:
        section, option = _IN_CONFIG[method]
        named = getattr(getattr(inputs.site, section), option, None)
        if named and option not in options:
            yield option, config.path(named)
