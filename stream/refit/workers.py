"""A re-fit's workers, which run the product's dataflow over the run's own queue."""

from pathlib import Path

from ...connectors.store import Store
from ...connectors.store.runs.view import open_run
from ..engine.coalescing import Worker
from ..engine.dataflow import execute, finite_flow
from ..engine.ledger import Ledger
from .plan import ledger_of


def open_ledger(data_path: Path, name: str) -> Ledger:
    store, record = open_run(data_path, name)
    return ledger_of(store, Store(data_path), record)


def work(data_path: Path, name: str, ports: list[int], index: int) -> None:
    work_off(open_ledger(data_path, name), ports, index)


def work_off(ledger: Ledger, ports: list[int], index: int) -> None:
    worker = Worker(ledger)
    flow = finite_flow(ledger.graph, lambda: worker, lambda: ledger.store.tasks.due(ledger.clock()))
    execute(flow, ports, index)
