"""The steps and what flows between them, before bytewax is given them."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Self

from .sources import Source, Table
from .step import AnyStep


class Output(NamedTuple):
    """The changes of a source that one step makes, or with no step, that intake makes."""

    step: AnyStep | None
    source: Source


class Graph:
    """Steps stand in the order that they were added, each after all that it reads."""

    def __init__(self) -> None:
        self.inputs: dict[AnyStep, tuple[Output, ...]] = {}

    def add(self, step: AnyStep, *inputs: Output) -> list[Output]:
        """Returns an output for each source that the step writes."""
        self.inputs[step] = inputs
        return [Output(step, source) for source in step.writes]

    def follow_itself(self, output: Output) -> None:
        assert output.step
        self.inputs[output.step] += (output,)

    def keeping(self, wanted: Callable[[AnyStep], bool]) -> Self:
        graph = type(self)()
        for step in filter(wanted, self.inputs):
            graph.add(step, *(o for o in self.inputs[step] if o.step is None or wanted(o.step)))
        return graph

    @cached_property
    def steps(self) -> list[AnyStep]:
        return list(self.inputs)

    @cached_property
    def tables(self) -> dict[str, Table]:
        return {table.name: table for step in self.steps for table in step.tables}

    @cached_property
    def readers(self) -> dict[Source, list[AnyStep]]:
        sources = {source for step in self.steps for source in self.reads(step)}
        return {source: [s for s in self.steps if source in self.reads(s)] for source in sources}

    def reads(self, step: AnyStep) -> list[Source]:
        return list(dict.fromkeys(output.source for output in self.inputs[step]))

    def upstream(self, step: AnyStep) -> list[AnyStep]:
        writers = dict.fromkeys(output.step for output in self.inputs[step])
        return [writer for writer in writers if writer and writer is not step]

    def ancestors(self, step: AnyStep) -> set[AnyStep]:
        return {one for near in self.upstream(step) for one in (near, *self.ancestors(near))}

    def mermaid(self) -> str:
        """The diagram. Rounded steps run in the background, and hexagons are those of cities."""
        lines = ["flowchart LR", "  journal[(journal)] --> record"]
        for step, inputs in self.inputs.items():
            shape = "{{%s}}" if step.for_cities else "(%s)" if step.background else "[%s]"
            lines.append(f"  {step.name}{shape % step.name}")
            writers = dict.fromkeys(o.step.name if o.step else "record" for o in inputs)
            lines += [f"  {writer} --> {step.name}" for writer in writers if writer != step.name]
        return "\n".join(lines)
