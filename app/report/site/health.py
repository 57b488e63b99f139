"""The state of instruments and models, and the newest values."""

from typing import Any

import numpy as np

from ....connectors.data.times import DAY, FOREVER, HOUR, MINUTE, format_duration
from ....connectors.mqtt.messages import topic
from ....connectors.store.feeds import Feed
from ....connectors.store.notes import Health
from ....stream.engine.sources import ALIGNED, Table
from ....stream.flow import product
from ....stream.qc.closure.tables import CLOSURE, CLOSURE_DAILY, RATIOS
from ....stream.qc.feeds.silence import FEED_STATES, feed_state
from ..document import Report, as_text
from ..words import with_labels
from .place_view import PlaceView
from .view import HEALTH, View, overview, report_only

RECENT = 12 * HOUR
MAX_WARNINGS = 6
_HEADLINE = {"pm": "pm25", "acsm": "org", "photometer": "bc_880", "smps": "n_total"}


def newest_values(report: Report, shown: PlaceView) -> None:
    """The last hours' values, each with its time."""
    recent = shown.since(shown.end - RECENT)
    tiles: dict[str, Any] = {}

    def tile(table: Table, name: str, part: str = "") -> None:
        rows = recent.valid_rows(table, part)
        if len(known := np.flatnonzero(~np.isnan(rows.data.value(name)))):
            row = known[-1]
            end = min(rows.data.end[row], shown.now)
            time = as_text(shown.local([end])[0])[-5 if shown.now - end < DAY else 0 :]
            remark = f"to {time}" if rows.final[row] else "provisional"
            value = rows.data.value(name)[row], f"{table.unit(name)}\n{remark}"
            tiles.setdefault(table.label(name), value)

    for kind, name in _HEADLINE.items():
        for feed in shown.feeds(kind):
            tile(ALIGNED, name, feed.instrument)
    for table in product().tables.values():
        for name in table.headline:
            tile(table, name)
    if tiles:
        report.key_figures(tiles)


def badges(report: Report, shown: PlaceView) -> None:
    """Each feed's state and lag, and every model or connection that is not well."""
    if not shown.reaches_newest:
        return
    states = {}
    for feed in shown.feeds():
        state, ago = _state(shown, feed), lag(feed, shown.now)
        states[shown.feed_name(feed)] = state, ago if state == "ok" else f"{state}, {ago}"
    ailing = {row.subject: (row.state, row.state) for row in _models(shown) if row.state != "ok"}
    report.badges(states | {name: own for name, own in ailing.items() if name not in states})


def feed_table(report: Report, shown: PlaceView) -> None:
    feeds, refused = shown.feeds(), shown.run.live.quarantine.counts()
    columns = {
        "Feed": [shown.feed_name(feed) for feed in feeds],
        "State": [_state(shown, feed) for feed in feeds],
        "Last sample": shown.local([feed.last for feed in feeds]),
        "Lag": [lag(feed, shown.now) for feed in feeds],
        "Sample length": [format_duration(feed.cadence) for feed in feeds],
        "Samples": [feed.samples for feed in feeds],
        "Corrections": [feed.corrections for feed in feeds],
        "In quarantine": [refused.get(topic(f.station, f.instrument), 0) for f in feeds],
    }
    if feeds:
        report.section("Instruments").table(columns, states="State")


def model_table(report: Report, shown: PlaceView) -> None:
    if rows := _models(shown):
        columns = {
            "Name": [row.subject for row in rows],
            "State": [row.state for row in rows],
            "Since": shown.local([row.since for row in rows]),
            "Note": [with_labels(row.message) for row in rows],
        }
        report.section("Models and connections").table(columns, states="State")


def model_warnings(report: Report, shown: PlaceView) -> None:
    """Why a section may be missing or doubtful."""
    ailing = [row for row in _models(shown) if row.owner and row.state != "ok"]
    for row in ailing[:MAX_WARNINGS]:
        report.warning(f"{row.subject} ({row.state}): {row.message}")


def events(report: Report, shown: PlaceView) -> None:
    # An alert about silence begins after the newest sample.
    end = FOREVER if shown.reaches_newest else shown.end
    notes = shown.run.live.notes
    begun = [*notes.events(shown.place.name, end=end), *notes.events("", end=end)]
    begun.sort(key=lambda event: event.start)
    found = [event for event in reversed(begun) if event.active or event.end >= shown.start]
    columns = {
        "Start": shown.local([event.start for event in found]),
        "Kind": [event.kind.replace("_", " ") for event in found],
        "State": ["active" if event.active else "over" for event in found],
        "Message": [with_labels(event.message) for event in found],
    }
    if found:
        report.section("Alerts and events").table(columns, states="State")


def closure(report: Report, shown: PlaceView) -> None:
    report.section(RATIOS.title).figure(
        *shown.draw(CLOSURE_DAILY, RATIOS),
        caption="Daily medians of one instrument's mass over another's. A lasting shift is drift.",
    )


def _models(shown: PlaceView) -> list[Health]:
    """The rows of health that say more than a feed's state does."""
    notes = shown.run.live.notes
    told = {feed.instrument for feed in shown.feeds() if _state(shown, feed) != "invalid"}
    return [
        row
        for row in notes.health(shown.place.name)
        if row.subject not in told or row.state not in FEED_STATES
    ] + notes.health("")


def _state(shown: PlaceView, feed: Feed) -> str:
    return feed_state(shown.config, feed, shown.run.live.notes.state(*feed.name), shown.now)


def lag(feed: Feed, now: int) -> str:
    # Whole minutes, so that an idle page is not redrawn at every poll.
    minutes = max(now - feed.last, 0) // MINUTE
    return f"{format_duration(minutes * MINUTE)} ago" if minutes >= 2 else "just now"


VIEWS = (
    overview(1, newest_values, badges),
    overview(2, badges, for_cities=True),
    View(HEALTH, "Health", 100, [feed_table, model_table, events]),
    View(HEALTH, "Health", 100, [feed_table, model_table, events], for_cities=True),
    View(HEALTH, "Health", 101, [closure], [CLOSURE, CLOSURE_DAILY]),
    report_only(2, model_warnings),
    report_only(190, closure, events),
    report_only(190, events, for_cities=True),
)
