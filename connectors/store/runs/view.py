"""Results as users see them: of the live run, of a named re-fit, or of the current choice."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ...data.names import check_name
from ...data.observations import Bools, Observations
from ...data.results import Results
from ...data.times import BEGINNING, FOREVER, Span
from .. import FILE_NAME, Store
from ..files.json_files import update_json
from ..series import Key
from .inputs import MEASURED, RunInputs, reach_into

LIVE = "live"
CHOICE_FILE = Path("runs/_current.json")
"""No run can have this name."""


class RunRecord(msgspec.Struct, frozen=True):
    """What a re-fit was asked to do, and all that is needed to do it again."""

    name: str
    start: int
    end: int
    stations: list[str]
    cities: list[str]
    created: int
    code_version: str
    libraries: dict[str, str]
    config: dict[str, Any]
    """Every model setting, with defaults and seeds spelled out."""
    inputs: dict[str, Any]
    finished: int | None = None


def run_path(data_path: Path, name: str) -> Path:
    return data_path / "runs" / check_name(name, "run")


def run_names(data_path: Path) -> list[str]:
    return sorted(path.parent.name for path in data_path.glob(f"runs/[!.]*/{FILE_NAME}"))


def open_run(data_path: Path, name: str) -> tuple[Store, RunRecord]:
    if name not in (names := run_names(data_path)):
        raise ValueError(f"there is no run {name!r}; the runs are {', '.join([LIVE, *names])}")
    store = Store(run_path(data_path, name))
    return store, msgspec.json.decode(store.get("record"), type=RunRecord)


def read_record(data_path: Path, name: str) -> RunRecord:
    store, record = open_run(data_path, name)
    store.close()
    return record


def current_runs(live: Store) -> dict[str, str]:
    """The chosen re-fit of each station and city that has one."""
    path = live.path / CHOICE_FILE
    if path.exists():
        try:
            return msgspec.json.decode(path.read_bytes(), type=dict[str, str])
        except msgspec.DecodeError:
            raise ValueError(
                f"{path} is damaged: delete it, and choose again with `supersite runs use`"
            ) from None
    # Format 1 kept one choice for all in the store.
    name: str = live.get("current run", LIVE)
    if name == LIVE:
        return {}
    record = read_record(live.path, name)
    return dict.fromkeys(record.stations + record.cities, name)


def choose_runs(live: Store, choices: Mapping[str, str]) -> None:
    """Give these stations and cities a run each, and leave the others theirs."""

    def chosen() -> dict[str, str]:
        return {o: name for o, name in {**current_runs(live), **choices}.items() if name != LIVE}

    with live.transaction():
        update_json(live.path / CHOICE_FILE, chosen)
        live.put("current run", None)


def describe_choice(choices: Mapping[str, str]) -> str:
    """The names of the current runs.

    >>> describe_choice({}), describe_choice({"roof": "b", "park": "a", "town": "a"})
    ('live', 'a b')
    """
    return " ".join(sorted(set(choices.values()))) or LIVE


class Refit(NamedTuple):
    store: Store
    record: RunRecord
    inputs: RunInputs

    def read(self, key: Key, span: Span) -> Results:
        """Its own rows. One whose input has changed since is provisional."""
        rows = self.store.results.read(*key, *span)
        outdated = self.inputs.outdated(rows.data, self.inputs.dependence(*key))
        return replace(rows, final=rows.final & ~outdated)


class RunView(AbstractContextManager["RunView"]):
    """Reads results. `live` is the store of samples, feeds, health and events.

    With no name it shows each station's and city's current run where that reaches, and live
    results elsewhere. Hourly means are measurements, and then always live. `store` and `record`
    are those of a named run.
    """

    def __init__(self, data_path: Path, name: str | None = None) -> None:
        self.live = Store(data_path)
        self._choices = {} if name else current_runs(self.live)
        self.name: str = name or describe_choice(self._choices)
        self._refits: dict[str, Refit] = {}
        self._named = self._open(name) if name and name != LIVE else None
        self.store = self._named.store if self._named else self.live
        self.record = self._named.record if self._named else None

    def run_of(self, owner: str) -> Refit | None:
        """The re-fit that is shown for a station or city."""
        return self._open(self._choices[owner]) if owner in self._choices else self._named

    def read(
        self, table: str, owner: str, part: str = "", start: int = BEGINNING, end: int = FOREVER
    ) -> Results:
        """The rows that start in a span."""
        key = table, owner, part
        if self._named:
            return self._named.read(key, (start, end))
        if table == MEASURED or not (run := self.run_of(owner)):
            return self.live.results.read(*key, start, end)
        low, high = max(start, run.record.start), min(end, run.record.end)
        return Results.concat(
            [
                self.live.results.read(*key, start, min(end, low)),
                self._overlaid(run, key, (low, high)),
                self.live.results.read(*key, max(start, high), end),
            ]
        )

    def keys(self, table: str | None = None, owner: str | None = None) -> list[Key]:
        """The tables, owners and parts that hold rows."""
        keys = set(self.store.results.keys(table, owner))
        for chooser in self._choices.keys() if owner is None else self._choices.keys() & {owner}:
            run = self._open(self._choices[chooser])
            if chooser in run.record.cities or self.live.feeds.of(chooser):
                keys |= {k for k in run.store.results.keys(table, chooser) if k[0] != MEASURED}
        return sorted(keys)

    def extent(self, table: str, owner: str, part: str = "") -> Span | None:
        run = self.run_of(owner) if table != MEASURED else None
        stores = {self.store, run.store} if run else {self.store}
        spans = [span for store in stores if (span := store.results.extent(table, owner, part))]
        return (min(a for a, _ in spans), max(b for _, b in spans)) if spans else None

    def close(self) -> None:
        for run in self._refits.values():
            run.store.close()
        self.live.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self, name: str) -> Refit:
        if name not in self._refits:
            store, record = open_run(self.live.path, name)
            if record.finished is None:
                store.close()
                raise ValueError(f"run {name!r} is not finished: resume it with `refit`")
            inputs = RunInputs(store, self.live, (record.start, record.end), record.created)
            self._refits[name] = Refit(store, record, inputs)
        return self._refits[name]

    def _overlaid(self, run: Refit, key: Key, span: Span) -> Results:
        """Where a row's own hours have changed, the live one stands in, as provisional.

        Not every format shows a status, and a flagged value must not leave as a valid one.
        """
        rows = run.read(key, span)
        if not run.inputs.is_noted:
            return rows
        reach = span[0], int(rows.data.end.max(initial=span[1]))
        changed = [run.inputs.changed(feed, reach) for feed in run.inputs.dependence(*key).feeds]
        hours = np.unique(np.concatenate([np.empty(0, np.int64), *changed]))
        # An episode that was under way goes on in the live run alone.
        gone = reach_into(rows.data.start, rows.data.end, hours) | (rows.data.value("open") == 1)
        if not len(hours) and not gone.any():
            return rows
        kept, live = rows.take(~gone), self.live.results.read(*key, *span)
        wanted = reach_into(live.data.start, live.data.end, hours)
        wanted |= _overlap(live.data, rows.take(gone).data)
        live = live.take(wanted & ~_overlap(live.data, kept.data))
        return Results.concat([kept, replace(live, final=np.zeros(len(live), bool))])


def _overlap(rows: Observations, others: Observations) -> Bools:
    latest_end = np.maximum.accumulate(np.append(BEGINNING, others.end))
    return latest_end[np.searchsorted(others.start, rows.end)] > rows.start
