"""Files that carry their own SHA-256, so that they can be trusted when the store is gone."""

import hashlib
import os
from pathlib import Path

from ...data.times import format_time, wall_clock

_MARK = b"supersite-sha256:"
BLANK_SEAL = _MARK.decode() + "0" * 64
"""Stands near the end of a file's content, where `write_sealed` fills in the digits."""
SET_ASIDE = "damaged"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_sealed(path: Path, content: bytes) -> str:
    """Replace a file, once the new one is on disk and reads back equal. Returns its checksum."""
    at = content.rindex(_MARK) + len(_MARK)
    content = b"".join([content[:at], checksum(content).encode(), content[at + 64 :]])
    path.parent.mkdir(parents=True, exist_ok=True)
    # Readers of a folder pass over names that begin with a dot.
    draft = path.with_name(f".{path.stem}.draft")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if draft.read_bytes() != content:
        raise OSError(f"{draft} does not read back as written")
    draft.replace(path)
    _sync_folder(path.parent)
    return checksum(content)


def is_sealed(content: bytes) -> bool:
    at = content.rfind(_MARK) + len(_MARK)
    blank = b"".join([content[:at], b"0" * 64, content[at + 64 :]])
    return checksum(blank).encode() == content[at : at + 64]


def read_sealed(path: Path) -> bytes | None:
    """The content, unless the file is missing or damaged."""
    content = path.read_bytes() if path.exists() else b""
    return content if is_sealed(content) else None


def set_aside(data_path: Path, *paths: Path) -> Path:
    """Move files of a data folder out of the way, since what is in them may yet be wanted."""
    folder = data_path / SET_ASIDE / format_time(wall_clock()).replace(":", "")
    for path in filter(Path.exists, paths):
        target = folder / path.relative_to(data_path)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.rename(target)
    return folder


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
