"""The steps of the dataflow. A module named `steps` or `*_steps` lists its own in `STEPS`."""

import importlib
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from .step import Step


@cache
def all_steps() -> tuple[Step, ...]:
    """Every step, each after those whose tables it reads."""
    root = Path(__file__).parents[1]
    names = (path.relative_to(root).with_suffix("").parts for path in root.rglob("*steps.py"))
    modules = (
        importlib.import_module(".." + ".".join(name), __package__) for name in sorted(names)
    )
    steps: dict[str, Step] = {step.name: step for module in modules for step in module.STEPS}
    writers = {table.name: step.name for step in steps.values() for table in step.tables}
    before = {
        name: sorted({*step.after, *(writers.get(table, name) for table in step.reads)} - {name})
        for name, step in steps.items()
    }
    return tuple(steps[name] for name in TopologicalSorter(before).static_order() if name in steps)
