"""Requests to bring InfluxDB in line with the store, and whose points this folder may retract."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from ..data.endpoints import InfluxConfig
from ..data.times import BEGINNING, FOREVER
from ..store import Store
from ..store.files.json_files import update_json

RESEND_SINK = "influx resend"


class Resend(msgspec.Struct, frozen=True):
    """What to compare. None stands for all. It waits in the outbox until it is done."""

    run: str | None = None
    table: str | None = None
    owner: str | None = None
    start: int = BEGINNING
    end: int = FOREVER
    retract: bool = True

    def queue(self, store: Store) -> None:
        store.outbox.add(RESEND_SINK, msgspec.json.encode(self))


def owners_sent(data_path: Path, influx: InfluxConfig) -> list[str] | None:
    """The stations and cities that a database got from here, or None if it is new to us."""
    return _sent(data_path).get(influx.target)


def note_owners_sent(data_path: Path, influx: InfluxConfig, owners: Collection[str]) -> None:
    def with_them() -> dict[str, list[str]]:
        sent = _sent(data_path)
        return sent | {influx.target: sorted({*sent.get(influx.target, ()), *owners})}

    if with_them() != _sent(data_path):
        update_json(data_path / "influx.json", with_them)


def _sent(data_path: Path) -> dict[str, list[str]]:
    try:
        body = (data_path / "influx.json").read_bytes()
        return msgspec.json.decode(body, type=dict[str, list[str]])
    except (FileNotFoundError, msgspec.DecodeError):
        return {}  # The owners that the store still has are soon noted again.
