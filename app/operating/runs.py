"""What `supersite runs` prints."""

import json
import sys
from typing import Any

import msgspec

from ...connectors.data.times import format_time
from ...connectors.exports.tables import write_table
from ...connectors.store import Store
from ...connectors.store.runs.view import (
    LIVE,
    RunRecord,
    RunView,
    current_runs,
    read_record,
    run_names,
)
from ...stream.config import Config
from ...stream.refit.comparison import Difference, compare, is_outdated

_COLUMNS = (
    "name",
    "current",
    "state",
    "start",
    "end",
    "stations",
    "cities",
    "created",
    "code_version",
    "current_for",
    "outdated",
)


def print_runs(config: Config) -> None:
    with Store(config.data_path) as live:
        current = current_runs(live)
        everyone = {*live.feeds.stations(), *config.cities}
    rows: list[dict[str, Any]] = [{"name": LIVE, "state": "live"}]
    for name in run_names(config.data_path):
        record = read_record(config.data_path, name)
        owners = {"stations": " ".join(record.stations), "cities": " ".join(record.cities)}
        state: dict[str, Any] = {"state": "unfinished"}
        if record.finished:
            state = {"state": "finished", "outdated": str(is_outdated(config, name)).lower()}
        rows.append(_readable(record) | owners | state)
    for row in rows:
        users = sorted(o for o in {*everyone, *current} if current.get(o, LIVE) == row["name"])
        row["current"] = row["name"] in (current.values() or [LIVE])
        row["current_for"] = " ".join(users)
    write_table({key: [row.get(key, "") for row in rows] for key in _COLUMNS}, sys.stdout.buffer)


def print_record(config: Config, name: str) -> None:
    if name == LIVE:
        raise ValueError("only a re-fit has a record; the live run follows the config file")
    print(json.dumps(_readable(read_record(config.data_path, name)), indent=2))


def print_comparison(config: Config, first: str, second: str, table: str | None) -> None:
    with RunView(config.data_path, first) as a, RunView(config.data_path, second) as b:
        rows = list(compare(a, b, table))
    if not rows:
        raise ValueError(f"runs {first} and {second} have no {table or 'results'} to compare")
    write_table(
        dict(zip(Difference._fields, zip(*rows, strict=True), strict=True)), sys.stdout.buffer
    )


def _readable(record: RunRecord) -> dict[str, Any]:
    fields = msgspec.to_builtins(record)
    times = (key for key in ("start", "end", "created", "finished") if fields[key] is not None)
    return fields | {key: format_time(fields[key]) for key in times}
