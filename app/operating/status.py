"""The state of a data folder, for `supersite status`."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import structs
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...connectors.data.times import DAY, SECOND, format_duration, format_time, wall_clock
from ...connectors.mqtt.messages import topic
from ...connectors.store import Store
from ...connectors.store.feeds import Feed
from ...connectors.store.journal import Journal
from ...connectors.store.notes import Event, Health
from ...connectors.store.runs.view import current_runs, describe_choice
from ...stream.alerts.pager import episode_under_way
from ...stream.config import Config
from ...stream.intake import held_report
from ...stream.qc.feeds.silence import FEED_STATES, feed_state
from ...stream.service.folder_lock import is_running
from ...stream.service.relay.envelopes import SINK_PREFIX as HOST
from ...stream.service.watch.config_fingerprint import changes
from ...stream.service.watch.problems import (
    UNREADABLE,
    Problem,
    damage,
    is_unused,
    unreadable,
    verdict,
)
from ...stream.service.watch.vitals import distinct, read_vitals, service_problems

log = logging.getLogger(__name__)

# A larger database would take seconds, and is left to the service and to `verify`.
_SCANNED_BYTES = 200 * 2**20
_TOPICS_PRINTED = 20
# What these tell of is over, so no warning stands for them.
_LOSSES = ("influx_loss", "journal_lost", "messages_dropped", "overwritten", "session_lost")
_COLOURS = {"ok": "green", "retired": "dim"}


def gather_status(config: Config) -> dict[str, Any]:
    """If the store cannot be read, its figures are left out and `problems` says why."""
    path, now = config.data_path, wall_clock()
    vitals = read_vitals(path)
    try:
        running = path.exists() and is_running(config)
    except OSError:
        running = vitals.running  # The lock needs the right to write.
    # A service that is only starting has yet to make its databases.
    serving = running and (vitals.running or not is_unused(path))
    status = folder_status(config, now, list(damage(path, _SCANNED_BYTES)), running=serving)
    changed = changes(vitals.config, config) if running and vitals.running else []
    return status | {"config_changed": changed}


def folder_status(
    config: Config, now: int, known: Sequence[Problem] = (), *, running: bool
) -> dict[str, Any]:
    problems = distinct([*known, *service_problems(config.data_path, now, running=running)])
    try:
        stored = _of_unused(config, now) if is_unused(config.data_path) else _status(config, now)
    except UNREADABLE as error:
        stored = {"health": []}
        if verdict(problems) != "unavailable":
            problems.append(unreadable(config.data_path, "store", error))
    rows = {(row["owner"], row["subject"]): row for row in stored["health"]}
    for subject, severity, message, _ in problems:
        row = Health("", subject, "warning" if severity == "degraded" else "error", message, now)
        rows.setdefault(("", subject), _health(row))
    state = summary(problems)
    if not running and state["status"] in ("ok", "degraded"):
        state["status"] = "stopped"
    head = {"running": running, "time": format_time(now)}
    return head | state | stored | {"health": list(rows.values())}


def summary(problems: list[Problem]) -> dict[str, Any]:
    """The answer of `/healthz`."""
    texts = [f"{problem.subject}: {problem.message}" for problem in problems]
    return {"status": verdict(problems), "problems": texts}


def _of_unused(config: Config, now: int) -> dict[str, Any]:
    log.warning("%s holds no data yet", config.data_path)
    with TemporaryDirectory() as empty:
        Store(Path(empty), create=True).close()
        Journal(Path(empty), create=True).close()
        return _status(structs.replace(config, data_dir=empty), now)


def _status(config: Config, now: int) -> dict[str, Any]:
    with (
        Store(config.data_path) as store,
        closing(Journal(config.data_path)) as journal,
        store.transaction(write=False),
    ):
        refused, held, outbox = (
            store.quarantine.counts(),
            store.samples.held_counts(),
            store.outbox.waiting(),
        )
        feeds = store.feeds.all()
        states = {f.name: feed_state(config, f, store.notes.state(*f.name), now) for f in feeds}
        # A feed's own row is left out if it tells no more than its state does.
        told = {key for key, state in states.items() if state != "invalid"}
        return {
            "current_run": describe_choice(current_runs(store)),
            "current_runs": current_runs(store),
            "journal": max(journal.last_id() - store.cursor, 0),
            "tasks": store.tasks.waiting(),
            "outbox": sum(outbox.values()),
            "outbox_by_sink": outbox,
            "quarantine": sum(refused.values()),
            "held": sum(held.values()),
            "refused": _refusals(store, {topic(*key) for key in states}),
            "held_by_topic": held,
            "feeds": [_feed(f, states[f.station, f.instrument], now, refused) for f in feeds],
            "health": [
                _health(row)
                for row in store.notes.health()
                if row[:2] not in told or row.state not in FEED_STATES
            ],
            "open_episodes": _open_episodes(config, store),
            "recent_events": [
                event._asdict() | {"start": format_time(event.start), "end": format_time(event.end)}
                for event in recent_losses(store, now)
            ],
        }


def recent_losses(store: Store, now: int) -> list[Event]:
    return [event for event in store.notes.events(start=now - DAY) if event.kind in _LOSSES]


def print_status(status: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False, soft_wrap=True)
    head = f"service {'running' if status['running'] else 'not running'}"
    if status["status"] not in ("ok", "stopped"):
        head += f", {status['status']}"
    if "feeds" in status:
        head += (
            f"; waiting: journal {status['journal']}, tasks {sum(status['tasks'].values())}, "
            f"outbox {status['outbox']}, held {status['held']}; quarantine {status['quarantine']}"
        )
    console.print(head)
    if "feeds" in status:
        _print_feeds(console, status)
    for remark in _remarks(status):
        # A topic or a reason may hold anything, a terminal's commands too.
        console.print("".join(c if c.isprintable() else repr(c)[1:-1] for c in remark))
    for episode in status.get("open_episodes", ()):
        console.print(f"{episode['city']}: episode open since {episode['start']}", style="red")


def _print_feeds(console: Console, status: dict[str, Any]) -> None:
    table = Table(
        "station", "instrument", "last sample", "lag", "state", "samples", "quarantine", box=None
    )
    for feed in status["feeds"]:
        table.add_row(
            feed["station"],
            feed["instrument"],
            feed["last_sample"][:16] + "Z",
            format_duration(feed["lag_seconds"] * SECOND),
            Text(feed["state"], _COLOURS.get(feed["state"], "red")),
            str(feed["samples"]),
            str(feed["quarantine"]),
        )
    if not console.is_terminal:
        console.width = 240
    console.print(table if status["feeds"] else "no feed has reported yet")


def _remarks(status: dict[str, Any]) -> Iterator[str]:
    faults = [row for row in status["health"] if row["state"] != "ok"]
    for row in faults:
        yield f"{row['owner']} {row['subject']}: {row['state']}: {row['message']}".strip()
    for event in status.get("recent_events", ()):
        if not any(event["message"] in row["message"] for row in faults):
            name = " ".join(filter(None, (event["owner"], event["subject"], event["kind"])))
            refilled = event["kind"] == "influx_loss" and not event["active"]
            ending = "; it has been refilled" if refilled else ""
            yield f"{name} at {event['end'][:16]}Z: {event['message']}{ending}"
    for sink, count in status.get("outbox_by_sink", {}).items():
        if sink.startswith(HOST) and not status["running"]:
            yield f"{sink}: it has yet to confirm {count} messages, which the next run sends again"
    unnamed = [row for row in status.get("refused", ()) if not row["has_feed"]]
    for row in unnamed[:_TOPICS_PRINTED]:
        yield f"{row['topic'][:200]}: {row['count']} refused: {row['reason']}"
    if (more := len(unnamed) - _TOPICS_PRINTED) > 0:
        yield f"{more} more topics have refused messages: see `supersite export quarantine`"
    told = {topic(row["owner"], row["subject"].split()[0]) for row in faults if _is_of_held(row)}
    for name, count in status.get("held_by_topic", {}).items():
        if name not in told:
            yield f"{name}: {count} held for their stamps; see `supersite export held`"
    if changed := status["config_changed"]:
        yield (
            f"the config has changed since the service started ({', '.join(changed)}): "
            "restart the service to apply it"
        )


def _is_of_held(row: dict[str, Any]) -> bool:
    return row["subject"].endswith(f" {held_report.KIND}")


def _health(row: Health) -> dict[str, Any]:
    return row._asdict() | {"since": format_time(row.since)}


def _refusals(store: Store, feeds: set[str]) -> list[dict[str, Any]]:
    return [
        {"topic": name, "count": count, "reason": reason, "has_feed": name in feeds}
        for name, count, reason in store.quarantine.by_topic()
    ]


def _feed(feed: Feed, state: str, now: int, refused: dict[str, int]) -> dict[str, Any]:
    lag = max(now - feed.last, 0)
    return {
        "station": feed.station,
        "instrument": feed.instrument,
        "state": state,
        "last_sample": format_time(feed.last),
        "lag_seconds": round(lag / SECOND),
        "samples": feed.samples,
        "duplicates": feed.duplicates,
        "corrections": feed.corrections,
        "quarantine": refused.get(topic(feed.station, feed.instrument), 0),
    }


def _open_episodes(config: Config, store: Store) -> list[dict[str, str]]:
    latest = {city: episode_under_way(config, store, city) for city in sorted(config.cities)}
    return [
        {
            "city": city,
            "id": rows.label("id")[0],
            "start": format_time(rows.data.start[0]),
            "end": format_time(rows.data.end[0]),
        }
        for city, rows in latest.items()
        if len(rows)
    ]
