"""The first screen: the whole network at this moment."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np

from ...connectors.data.edits import FeedName
from ...connectors.data.times import DAY, HOUR, format_duration
from ...connectors.mqtt.messages import topic
from ...connectors.store import Store
from ...connectors.store.feeds import Feed
from ...connectors.store.runs.view import RunView
from ...stream.config import Config
from ...stream.engine.sources import ALIGNED
from ...stream.qc.feeds.silence import FEED_STATES, feed_state, silence_limit
from ...stream.service.watch.problems import verdict
from ...stream.service.watch.vitals import service_problems
from ..methods.episodes.views import present_state
from ..operating.status import recent_losses
from ..report.document import Report
from ..report.site import Place, PlaceView
from ..report.site.absence import holds_values
from ..report.site.health import lag
from ..report.site.view import HEALTH

CAPTURE_SPANS = {"24 hours": DAY, "7 days": 7 * DAY, "30 days": 30 * DAY}
_MAX_ROWS = 2000


class Fault(NamedTuple):
    place: str
    subject: str
    state: str
    message: str


def network_report(config: Config, run: RunView, now: int) -> Report:
    store = run.live
    problems = service_problems(config.data_path, now)
    feeds = [feed for feed in store.feeds.all() if not feed.retired]
    states = {f.name: feed_state(config, f, store.notes.state(*f.name), now) for f in feeds}
    faults = [*_of_feeds(config, store, states, now), *_refusals(store, now)]
    faults += _warnings(config, store, now)
    capture = {feed.name: _capture(config, store, feed, now) for feed in feeds}
    cities = {
        name: present_state(PlaceView(config, run, Place(name, True), now, now, now))
        for name in config.cities
        if config.hosts_city(name)
    }

    report = Report("Network", "All stations, as they are now")
    for state, text in cities.values():
        if state != "none":
            report.warning(text, urgent=state == "episode")
    for problem in problems:
        subject = "broker (mqtt)" if problem.subject == "mqtt" else problem.subject
        report.warning(f"{subject}: {problem.message}", urgent=problem.severity != "degraded")
    tiles: dict[str, object] = {
        f"Episode in {name}": "under way" if state == "episode" else state
        for name, (state, _) in cities.items()
    }
    tiles["Service"] = verdict(problems)
    tiles["Feeds reporting"] = [*states.values()].count("ok"), f"of {len(feeds)}"
    tiles["Faults"] = len(faults)
    if known := [shares[0] for shares in capture.values() if not np.isnan(shares[0])]:
        tiles["Data capture"] = f"{np.mean(known):.0f} %", "in 24 hours"
    report.key_figures(tiles)
    for text in (text for state, text in cities.values() if state == "none"):
        report.text(text)
    _fault_table(report, faults, {*config.stations, *(feed.station for feed in feeds)})
    _feed_table(report, feeds, states, capture, now)
    return report


def _fault_table(report: Report, faults: list[Fault], stations: set[str]) -> None:
    if faults:
        columns = zip(("Place", "What", "State", "Why"), zip(*faults, strict=True), strict=True)
        links = [_address(f.place, HEALTH) if f.place in stations else "" for f in faults]
        report.section("Needs attention")
        report.table(dict(columns), states="State", links=links, max_rows=_MAX_ROWS)


def _feed_table(
    report: Report,
    feeds: list[Feed],
    states: Mapping[FeedName, str],
    capture: Mapping[FeedName, list[float]],
    now: int,
) -> None:
    if not feeds:
        return
    feeds = sorted(feeds, key=lambda feed: states[feed.name] == "ok")
    columns: dict[str, object] = {
        "Station": [feed.station for feed in feeds],
        "Feed": [feed.instrument for feed in feeds],
        "State": [states[feed.name] for feed in feeds],
        "Lag (h)": [max(now - feed.last, 0) // (HOUR // 10) / 10 for feed in feeds],
    }
    for at, name in enumerate(CAPTURE_SPANS):
        columns[f"{name} (%)"] = [capture[feed.name][at] for feed in feeds]
    report.section("Feeds and data capture").table(
        columns, "Capture is the share of the hours due that have a valid mean.", states="State",
        links=[_address(feed.station) for feed in feeds], max_rows=_MAX_ROWS,
    )  # fmt: skip


def _of_feeds(
    config: Config, store: Store, states: Mapping[FeedName, str], now: int
) -> Iterator[Fault]:
    """Those that are silent or invalid, or that the config names and have never reported."""
    said = {(row.owner, row.subject): row.message for row in store.notes.health()}
    for feed in store.feeds.all():
        if states.get(feed.name) == "silent":
            limit = format_duration(silence_limit(config, feed))
            text = f"last sample {lag(feed, now)}; expected one within {limit}"
            yield Fault(*feed.name, "silent", text)
        elif states.get(feed.name) == "invalid":
            yield Fault(*feed.name, "invalid", said[feed.name])
    named = {(name, own) for name, site in config.stations.items() for own in site.instruments}
    named |= {(name, city.feed) for city in config.cities.values() for name in city.stations}
    for name in sorted(named - {feed.name for feed in store.feeds.all_ever()}):
        if config.hosts_station(name[0]):
            yield Fault(*name, "silent", "it is in the config, and has never reported")


def _refusals(store: Store, now: int) -> Iterator[Fault]:
    names = {topic(*feed.name): feed.name for feed in store.feeds.all()}
    for name, count, reason in store.quarantine.by_topic(now - DAY):
        text = f"{count:,} in the last 24 hours; the latest: {reason}"
        yield Fault(*names.get(name, ("", name[:200])), "refused", text)


def _warnings(config: Config, store: Store, now: int) -> Iterator[Fault]:
    """Wrong clocks and units, drift, failing models, and the last day's losses."""
    for row in store.notes.health():
        told = row.state in (*FEED_STATES, "waiting") or not row.owner
        if not told and not (row.owner in config.cities and row.subject == "episodes"):
            yield Fault(*row[:4])
    for event in recent_losses(store, now):
        subject = f"{event.subject} {event.kind.replace('_', ' ')}".strip()
        yield Fault(event.owner, subject, "warning", event.message)


def _capture(config: Config, store: Store, feed: Feed, now: int) -> list[float]:
    """Percent for each span. Hours before its first sample, or not yet overdue, do not count."""
    end = min(max(feed.last, now - silence_limit(config, feed)), now) // HOUR * HOUR
    first = max(-(-feed.first // HOUR) * HOUR, end - max(CAPTURE_SPANS.values()))
    data = store.results.read(ALIGNED.name, *feed.name, first, end).data
    declared = config.station(feed.station).instruments.get(feed.instrument)
    valid = data.start[holds_values(data, (declared and declared.kind) or feed.instrument)]
    starts = (max(end - length, first) for length in CAPTURE_SPANS.values())
    return [
        np.floor(100 * HOUR * (valid >= start).sum() / (end - start)) if start < end else np.nan
        for start in starts
    ]


def _address(station: str, view: str = "") -> str:
    return "?" + urlencode({"place": station} | ({"view": view} if view else {}))
