"""The audit trail as a table."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...connectors.data import edits
from ...connectors.data.edits import Edit
from ...connectors.data.times import BEGINNING, FOREVER, SECOND, Span, format_duration, format_time
from ...connectors.store.samples.trail import Trail

KINDS: dict[str, tuple[type[Edit], ...]] = {
    "audit": (Edit,),
    "edits": (edits.Flag, edits.Move, edits.Retirement),
    "notes": (edits.Note,),
    "flags": (edits.Flag,),
}
"""What each listing shows."""


def chosen_edits(
    trail: Trail, listing: str, station: str | None, instrument: str | None, span: Span
) -> list[Edit]:
    """In order of making, undone ones too. A feed is found under its old and its new name."""

    def is_chosen(edit: Edit) -> bool:
        names = [(edit.station, edit.instrument)]
        if isinstance(edit, edits.Import):
            names = [(file.station, file.instrument) for file in edit.files]
        elif isinstance(edit, edits.Renaming):
            names.append(edit.new_name(names[0]))
        names += [trail.present_name(edit, name) for name in names]
        return any(s in ("", station or s) and i in ("", instrument or i) for s, i in names)

    return [
        edit
        for edit in trail.edits.values()
        if isinstance(edit, KINDS[listing]) and is_chosen(edit)
        if edit.start < span[1] and max(edit.end, edit.start + 1) > span[0]
    ]


def edit_columns(chosen: list[Edit], listing: str) -> dict[str, Any]:
    def texts(values: Iterable[Any]) -> np.ndarray:
        return np.array(list(values), object)

    def times(name: str) -> np.ndarray:
        moments = (getattr(edit, name) for edit in chosen)
        return np.array(
            [None if m in (BEGINNING, FOREVER) else m for m in moments], "datetime64[us]"
        )

    columns: dict[str, Any] = {
        name: texts(getattr(edit, name) for edit in chosen)
        for name in ("id", "station", "instrument")
    }
    columns |= {"start": times("start"), "end": times("end")}
    if listing != "notes":
        columns["code"] = texts(getattr(edit, "code", None) for edit in chosen)
    variables = texts(" ".join(getattr(edit, "variables", ())) for edit in chosen)
    if listing == "flags":
        columns["variables"] = variables
    columns["text" if listing == "notes" else "reason"] = texts(edit.reason for edit in chosen)
    columns["author"] = texts(edit.author for edit in chosen)
    columns |= {"made": times("made"), "undone": times("undone")}
    if listing in ("audit", "edits"):
        columns["variables"] = variables
        columns["kind"] = texts(edit.kind for edit in chosen)
        columns["details"] = texts(map(_details, chosen))
    return columns


def _details(edit: Edit) -> str:
    if isinstance(edit, edits.Undo):
        return f"takes back {edit.target}"
    if isinstance(edit, edits.ConfigChange):
        return "; ".join(
            f"{key}: {_setting(old)} to {_setting(new)}" for key, (old, new) in edit.changes.items()
        )
    if isinstance(edit, edits.Import):
        files = (
            f"{f.samples} samples to {f.station}/{f.instrument} from {f.name} (sha256 {f.sha256})"
            for f in edit.files
        )
        return "; ".join([*files, *["with --replace"] * edit.replace])
    if not isinstance(edit, edits.Move):
        return ""
    parts = ["held samples only"] * edit.only_held
    if edit.received_after > BEGINNING:
        parts.append(f"received from {format_time(edit.received_after)} on")
    if isinstance(edit, edits.Shift):
        parts.append(f"by {format_duration(edit.by)} ({edit.by / SECOND:+.15g} s)")
    if isinstance(edit, edits.Renaming):
        parts.append(f"to {edit.new_station}/{edit.new_instrument}".rstrip("/"))
    return "; ".join(parts)


def _setting(value: Any) -> str:
    return "default" if value is None else json.dumps(value, ensure_ascii=False)
