"""The live processor under a clock that the test sets."""

import json
import tomllib
from collections import defaultdict
from threading import get_ident

import numpy as np

from supersite.connectors.data import edits
from supersite.connectors.data.times import format_time, parse_time
from supersite.connectors.mqtt import messages
from supersite.connectors.store import Store
from supersite.connectors.store.archive import partitions, update_archive
from supersite.stream.config import parse_config
from supersite.stream.engine.coalescing import Worker
from supersite.stream.engine.dataflow import execute, finite_flow, work_off
from supersite.stream.engine.ledger import Ledger
from supersite.stream.processor import Processor


def sample(start, end, values, **rest):
    """One message as a dict. Times are in microseconds."""
    return {"start": format_time(start), "end": format_time(end), "values": values, **rest}


class Site:
    """`Site(tmp_path, toml)`: `send` or `load` data, `settle`, then `read` or use `store`."""

    workers = 1

    def __init__(self, folder, toml="", now="2030-01-01", start=True):
        self.folder, self.toml = folder, toml
        self.now = parse_time(now) if isinstance(now, str) else now
        self.processor = None
        self.config = parse_config(tomllib.loads(toml), folder)
        if start:
            self.restart()

    def restart(self, toml=None):
        """Start afresh on the same data folder, perhaps with another config."""
        if self.processor:
            self.processor.close()
        self.toml = self.toml if toml is None else toml
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "supersite.toml").write_text(self.toml)
        self.config = parse_config(tomllib.loads(self.toml), self.folder)
        self.processor = Processor(self.config, lambda: self.now)
        self.store = self.processor.store
        self.processor.start()

    def send(self, station, instrument, *payloads, origin=None):
        """Journal messages: dicts, lists of them, or bytes."""
        topic = f"supersite/{station}/{instrument}"
        topic = edits.imported_topic(origin, topic) if origin else topic
        bodies = [p if isinstance(p, bytes) else json.dumps(p).encode() for p in payloads]
        self.processor.journal.append([(topic, body) for body in bodies], self.now)

    def load(self, station, instrument, observations):
        self.send(station, instrument, *messages.encode(observations))

    def settle(self, allow_faults=False):
        """Work off everything, background jobs too. A step that raised fails the test."""
        tasks = self.processor.catch_up()
        if self.workers > 1:
            self._work_in_threads(tasks)
        elif tasks:
            work_off(self.processor.ledger)
        faults = [row for row in self.store.notes.health() if row.subject.startswith("step ")]
        assert allow_faults or not faults, faults
        return self

    def _work_in_threads(self, tasks):
        ledgers = defaultdict(lambda: Ledger(self.config, Store(self.store.path), lambda: self.now))
        graph = self.processor.ledger.graph
        flow = finite_flow(graph, lambda: Worker(ledgers[get_ident()]), lambda: tasks)
        execute(flow, threads=self.workers)
        for ledger in ledgers.values():
            ledger.store.close()

    def edit(self, edit):
        self.processor.journal.append([edits.encode_edit(edit)], self.now)
        return self.settle()

    def archive(self):
        update_archive(self.settle().store, self.processor.journal, self.now, everything=True)
        return self

    def partitions(self):
        return list(partitions(self.store))

    def read(self, table, owner, part=""):
        return self.store.results.read(table, owner, part)

    def health(self, owner):
        return {row.subject: row for row in self.store.notes.health(owner)}

    def context(self, owner):
        return self.processor.ledger.context(owner)


def assert_same_results(store, reference, tables=None):
    """Both stores hold the same rows. An episode's id tells of its arrival, so it may differ."""
    keys, wanted = (
        [k for k in s.results.keys(None) if not tables or k[0] in tables]
        for s in (store, reference)
    )
    assert keys == wanted
    for key in keys:
        got, expected = store.results.read(*key), reference.results.read(*key)
        names = sorted({*got.data.variables, *expected.data.variables})
        got, expected = got.select(names), expected.select(names)
        for field in ("start", "end"):
            np.testing.assert_array_equal(
                getattr(got.data, field), getattr(expected.data, field), str(key)
            )
        for field in ("values", "errors"):
            a, b = getattr(got.data, field), getattr(expected.data, field)
            np.testing.assert_allclose(a, b, rtol=1e-9, atol=1e-12, err_msg=str(key))
        np.testing.assert_array_equal(got.final, expected.final, str(key))
