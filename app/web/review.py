"""Edits made on the page, by the same code as the commands."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ...connectors.data.edits import Erasure, Flag, Note
from ...connectors.data.times import BEGINNING, FOREVER, Span, parse_time
from ...connectors.data.zones import zone
from ...connectors.store import Store
from ...stream.config import Config
from ..editing.actions import Editor
from ..report.document import Report, as_text
from ..report.site import PlaceView
from ..report.site.marks import edits_in, meaning


class EditRequest(Struct, forbid_unknown_fields=True):
    action: Literal["flag", "erase", "note", "undo"]
    reason: Annotated[str, Meta(max_length=2000)] = ""
    station: str = ""
    instrument: str = ""
    start: str = ""
    end: str = ""
    timezone: str = "UTC"
    """The clock that `start` and `end` were read from."""
    code: int = 699
    variables: tuple[str, ...] = ()
    target: str = ""
    """The edit to undo."""

    def span(self) -> Span:
        start, end = (self._moment(text) for text in (self.start, self.end))
        if start > end or (start == end and self.action != "note"):
            raise ValueError("the span must end after it starts")
        return start, end

    def _moment(self, text: str) -> int:
        parse_time(text)  # Its refusal shows how to write a time.
        moment = datetime.fromisoformat(text)
        return parse_time(moment.replace(tzinfo=moment.tzinfo or zone(self.timezone)).isoformat())


def carry_out(config: Config, asked: EditRequest, author: str) -> dict[str, str]:
    """The new edit's `id`, and its `outcome` in words."""
    editor = Editor(config, asked.reason.strip(), author)
    if asked.action == "undo":
        with Store(config.data_path) as store:
            target = store.edits.trail.edits.get(asked.target)
        if target and not isinstance(target, Flag | Erasure | Note):
            raise ValueError(f"take this back with `supersite undo {target.id}`")
        editor.undo(asked.target)
    elif not editor.reason:
        raise ValueError("give a reason")
    elif asked.action == "note":
        editor.note(asked.station, asked.instrument or None, asked.span())
    elif not asked.instrument:
        raise ValueError(f"choose the instrument to {asked.action}")
    elif asked.action == "flag":
        editor.flag(asked.station, asked.instrument, asked.span(), asked.code, asked.variables)
    elif asked.variables:
        raise ValueError("erasing takes whole samples: flag single variables instead")
    else:
        editor.erase(asked.station, asked.instrument, asked.span(), False, BEGINNING)
    if not editor.made:
        return {"id": "", "outcome": "It was undone already."}
    with Store(config.data_path) as store:
        if editor.made["id"] not in store.edits.trail.edits:
            editor.made["outcome"] = "The edit is kept, and waits for the service to take it in."
    return editor.made


def editable(shown: PlaceView) -> dict[str, Any]:
    """What the page's form offers."""
    feeds = [feed.name for feed in shown.feeds() if not feed.remote]
    return {"owner": shown.place.name, "timezone": shown.timezone, "feeds": feeds}


def list_edits(report: Report, shown: PlaceView) -> None:
    """Those in the range. An erasure may have cut the record short, and must still be found."""
    first = min((feed.first for feed in shown.feeds()), default=FOREVER)
    start = BEGINNING if shown.start <= first else shown.start
    if not (found := edits_in(shown, (start, FOREVER if shown.reaches_newest else shown.end))):
        return
    found.reverse()

    def times(moments: list[int]) -> list[str]:
        return [as_text(shown.local([t])[0] if BEGINNING < t < FOREVER else None) for t in moments]

    edits = [edit for edit, _ in found]
    columns = {
        "Edit": [meaning(edit) for edit in edits],
        "Of": ["/".join(filter(None, name)) for _, name in found],
        "From": times([edit.start for edit in edits]),
        "To": times([edit.end for edit in edits]),
        "Reason": [edit.reason for edit in edits],
        "Author": [edit.author for edit in edits],
    }
    links = [f"#undo={edit.id}" for edit in edits]
    report.section("Edits and notes").table(columns, links=links, verb="Undo")
