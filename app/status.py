"""The state of a data folder, for `supersite status`."""

import logging
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from msgspec import structs
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..connectors.journal import Journal
from ..connectors.messages import topic
from ..connectors.runs import LIVE
from ..connectors.store import FILE_NAME, Store
from ..connectors.store.feeds import Feed
from ..connectors.times import SECOND, format_duration, format_time, wall_clock
from ..stream.alerting import episode_under_way
from ..stream.config import Config
from ..stream.offline import is_running
from ..stream.silence import silence_limit

log = logging.getLogger(__name__)


def gather_status(config: Config) -> dict[str, Any]:
    if (config.data_path / FILE_NAME).exists():
        return _status(config)
    log.warning("%s holds no data yet", config.data_path)
    with TemporaryDirectory() as empty:
        Store(Path(empty), create=True).close()
        return _status(structs.replace(config, data_dir=empty))


def _status(config: Config) -> dict[str, Any]:
    now = wall_clock()
    with (
        Store(config.data_path) as store,
        closing(Journal(config.data_path)) as journal,
        store.transaction(write=False),
    ):
        refused, held, outbox = (
            store.quarantine.counts(),
            store.held.counts(),
            store.outbox.waiting(),
        )
        feeds = store.feeds.all()
        own = {(feed.station, feed.instrument) for feed in feeds}
        return {
            "running": is_running(config),
            "time": format_time(now),
            "current_run": store.get("current run", LIVE),
            "journal": max(journal.last_id() - store.cursor, 0),
            "tasks": store.tasks.waiting(),
            "outbox": sum(outbox.values()),
            "outbox_by_sink": outbox,
            "quarantine": sum(refused.values()),
            "held": sum(held.values()),
            "feeds": [_feed(config, feed, now, refused) for feed in feeds],
            "health": [
                row._asdict() | {"since": format_time(row.since)}
                for row in store.notes.health()
                if row[:2] not in own
            ],
            "open_episodes": _open_episodes(config, store),
        }


def print_status(status: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False, soft_wrap=True)
    console.print(
        f"service {'running' if status['running'] else 'not running'}; waiting: "
        f"journal {status['journal']}, tasks {sum(status['tasks'].values())}, "
        f"outbox {status['outbox']}, held {status['held']}; quarantine {status['quarantine']}"
    )
    table = Table(
        "station", "instrument", "last sample", "lag", "state", "samples", "quarantine", box=None
    )
    for feed in status["feeds"]:
        table.add_row(
            feed["station"],
            feed["instrument"],
            feed["last_sample"][:16] + "Z",
            format_duration(feed["lag_seconds"] * SECOND),
            Text(feed["state"], "green" if feed["state"] == "ok" else "red"),
            str(feed["samples"]),
            str(feed["quarantine"]),
        )
    if not console.is_terminal:
        console.width = 240
    console.print(table if status["feeds"] else "no feed has reported yet")
    for row in status["health"]:
        if row["state"] != "ok":
            console.print(
                f"{row['owner']} {row['subject']}: {row['state']}: {row['message']}".strip()
            )
    for episode in status["open_episodes"]:
        console.print(f"{episode['city']}: episode open since {episode['start']}", style="red")


def _feed(config: Config, feed: Feed, now: int, refused: dict[str, int]) -> dict[str, Any]:
    lag = max(now - feed.last, 0)
    return {
        "station": feed.station,
        "instrument": feed.instrument,
        "state": "silent" if lag > silence_limit(config, feed) else "ok",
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
