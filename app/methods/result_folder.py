"""A folder that holds one fit. Its `summary.json` lists the tables that the next may remove."""

import logging
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from pathlib import Path

import msgspec

from .provenance import Input, checksum

SUMMARY, REPORT, KEPT = "summary.json", "report.html", "kept"

log = logging.getLogger(__name__)


class _Listing(msgspec.Struct):
    outputs: dict[str, str]


def replace_fit(folder: Path, contents: Mapping[str, bytes], inputs: Sequence[Input]) -> None:
    """Write `contents` in place of an earlier fit. Nothing is lost that a fit did not write."""
    folder.mkdir(parents=True, exist_ok=True)
    listed = _listed(folder)
    intact = set() if listed is None else {SUMMARY, REPORT}
    listed = listed or {}
    intact |= {name for name, digest in listed.items() if checksum(folder / name) == digest}
    read = {each.path.resolve() for each in inputs}
    foreign = [folder / name for name in contents if name not in intact]
    for path in foreign:
        if path.resolve() in read:
            raise ValueError(f"the result would replace its input {path}: choose another --output")
    for path in filter(Path.exists, foreign):
        log.warning("%s is not as a fit left it, and was moved to %s", path, _set_aside(path))
    for name in sorted(listed.keys() - contents.keys()):
        _remove_stale(folder / name, name in intact, read)
    for name, content in contents.items():
        (folder / name).write_bytes(content)


def _listed(folder: Path) -> dict[str, str] | None:
    """The earlier fit's tables that are still there, with the checksums that it gave them."""
    try:
        outputs = msgspec.json.decode((folder / SUMMARY).read_bytes(), type=_Listing).outputs
    except (FileNotFoundError, msgspec.DecodeError):
        return None
    # Only the folder's own entries count, whatever path a summary spells.
    present = {path.name for path in folder.iterdir()}
    return {name: digest for name, digest in outputs.items() if name in present}


def _remove_stale(path: Path, intact: bool, read: Collection[Path]) -> None:
    if path.resolve() in read:
        return
    if intact:
        path.unlink()
    else:
        log.warning("%s is from an earlier fit, but was changed since, and so stays", path)


def _set_aside(path: Path) -> Path:
    (kept := path.parent / KEPT).mkdir(exist_ok=True)
    names = (f"{path.stem}-{number}{path.suffix}" for number in count(1))
    return path.rename(next(kept / name for name in names if not (kept / name).exists()))
