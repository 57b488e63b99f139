"""The page's Explore tab: its choices, read from the address, and what its form offers."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from ...connectors.data.times import EPOCH, MICROSECOND
from ...connectors.data.zones import zone
from ...connectors.store.runs.view import LIVE, run_names
from ..explore.question import MOST_VARIABLES, PLOTS, Question, answer, in_runs
from ..explore.splits import SPLITS
from ..explore.variables import Variable, offered
from ..report.document import Report
from ..report.site import PlaceView
from ..report.site.place_view import axis_label

EXPLORE = "explore"


def zoomed(shown: PlaceView, choice: Mapping[str, str]) -> PlaceView:
    """`zoom` is two local times, with a slash between."""
    if not (text := choice.get("zoom")):
        return shown
    try:
        times = (datetime.fromisoformat(part) for part in text.split("/"))
        local = (time.replace(tzinfo=zone(shown.timezone)) for time in times)
        start, end = sorted((time - EPOCH) // MICROSECOND for time in local)
    except (ValueError, OverflowError):
        raise ValueError("zoom must be two times, as in 2021-02-01T06:00/2021-02-02") from None
    start, end = max(start, shown.start), min(end, shown.end)
    return replace(shown.since(start), end=end) if start < end else shown


def explore(shown: PlaceView, choice: Mapping[str, str]) -> tuple[Report, dict[str, Any]]:
    """The charts and the form. A choice that cannot be drawn is explained, and can be mended."""
    report = Report(shown.place.name, shown.description())
    plot, split, run, against = (choice.get(n, "") for n in ("plot", "split", "run", "against"))
    keys = [*dict.fromkeys(filter(None, choice.get("vars", "").split(",")))]
    known = offered(shown)
    try:
        with in_runs(shown, run, against) as views:
            known = offered(*views) if run or against else known
            report.subtitle = views[0].description()
            keys = keys if "vars" in choice else _first_choice(shown, known, results=bool(against))
            if keys:
                answer(report, views, Question(keys, plot or "time", split))
            else:
                report.text("Add a variable." if known else "This place has no data yet.")
    except ValueError as error:
        report.warning(f"This cannot be drawn: {error}.")
    listed: dict[str, list[tuple[str, str]]] = {}
    for key, one in known.items():
        words = one.name if one.label == one.name else f"{one.name}: {one.label}"
        listed.setdefault(one.origin.name, []).append((key, axis_label(words, one.unit)))
    refits = run_names(shown.config.data_path)
    runs = [(name, name) for name in ([LIVE, *refits] if refits else [])]
    return report, {
        "variables": list(listed.items()), "chosen": keys, "most": MOST_VARIABLES,
        "zoomed": bool(choice.get("zoom")),
        "selects": {
            "plot": (list(PLOTS.items()), plot or "time"),
            "split": ([("", "Nothing"), *SPLITS.items()], split),
            "run": ([("", "Current"), *runs], run),
            "against": ([("", "None"), *runs], against),
        },
    }  # fmt: skip


def _first_choice(shown: PlaceView, known: dict[str, Variable], *, results: bool) -> list[str]:
    """PM2.5 if there is any. Runs differ in their results, so a comparison starts with one."""

    def rank(key: str) -> tuple[bool, ...]:
        feed = known[key].origin.feed
        elsewhere = not feed or feed.last <= shown.start or shown.end <= feed.first
        return bool(feed) == results, elsewhere, known[key].name != "pm25"

    return sorted(known, key=rank)[:1]
