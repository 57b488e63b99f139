"""Enters each change of the config in the audit trail, when it first takes effect."""

import hashlib
import secrets
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import msgspec
from msgspec import structs

from ...connectors.data.edits import CalibrationChange, ConfigChange
from ...connectors.store import Store
from ...connectors.store.samples.versions import PLACES_AN_ENTRY
from ..config import Config, plain

_UNRECORDED = ("folder", "file", "data_dir", "names_broker")
_REASON = "change.reason"


def record_config(config: Config, store: Store, now: int) -> None:
    """The trail itself tells what the config was, so that it outlasts the store."""
    before: dict[str, Any] = {}
    for edit in store.edits.all():
        if isinstance(edit, ConfigChange):
            before |= {key: new for key, (_, new) in edit.changes.items()}
    present = dict(_stated(config)) | dict(_model_files(config))
    keys = [key for key in before | present if before.get(key) != present.get(key)]
    if not keys:
        return
    # A reason that was left standing is that of an earlier change.
    reason = config.change.reason if _REASON in keys else ""
    author = (config.change.author if reason else "") or _file_owner(config)
    for (station, instrument), own in groupby(sorted(keys, key=_calibrated), _calibrated):
        kind = CalibrationChange if instrument else ConfigChange
        changes = {key: (before.get(key), present.get(key)) for key in sorted(own)}
        arrival = (store.cursor + 1) * PLACES_AN_ENTRY - 1
        made = {"reason": reason, "author": author, "made": now, "arrival": arrival}
        store.edits.put(kind(secrets.token_hex(4), station, instrument, changes=changes, **made))


def _stated(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting that differs from its default, by its dotted key."""
    if isinstance(value, msgspec.Struct):
        for field in structs.fields(value):
            own, made = getattr(value, field.name), field.default_factory
            default = field.default if made is msgspec.NODEFAULT else made()
            if own != default and (key or field.name not in _UNRECORDED):
                yield from list(_stated(own, f"{key}{field.encode_name}.")) or [
                    (key + field.encode_name, {})
                ]
    elif isinstance(value, dict):
        for name, own in value.items():
            yield from _stated(own, f"{key}{name}.")
    else:
        yield key.removesuffix("."), plain(value)


def _model_files(config: Config) -> Iterator[tuple[str, str]]:
    for path in config.model_files():
        if config.path(path).is_file():
            yield f"sha256 of {path}", hashlib.sha256(config.path(path).read_bytes()).hexdigest()


def _calibrated(key: str) -> tuple[str, str]:
    """The feed whose calibrations a key holds, or no feed."""
    station, _, rest = key.removeprefix("stations.").partition(".instruments.")
    instrument = rest.removesuffix(".calibrations")
    return (station, instrument) if instrument != rest else ("", "")


def _file_owner(config: Config) -> str:
    try:
        return config.path(config.file).owner() if config.file else ""
    except (KeyError, NotImplementedError, OSError):
        return ""  # A container's user may have no name.
