"""The kinetic model of a station's marked experiments: one for the dark, one for UV light."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

from ....connectors.data.results import Results
from ....connectors.data.times import BEGINNING, FOREVER, SECOND
from ....models.settings import duration
from ....models.settings.kinetics import Light
from ...engine.sources import SAMPLES, Change, Table
from ...engine.step import Step
from ...engine.tasks import SpanTask
from .config import AgingConfig, ExperimentMark
from .signal_steps import closed, stored_factors
from .tables import EVOLUTION, STABILITY, TERMS

if TYPE_CHECKING:
    from ...engine.context import Context
    from .variables import Study


@dataclass(frozen=True)
class LightTask(SpanTask):
    """The experiments of one kind of light, which are fitted together."""

    light: str


class AgingModel(Step[LightTask]):
    name = "aging_model"
    writes = (EVOLUTION, TERMS, STABILITY)
    background = True

    def touched(self, ctx: "Context", change: Change) -> Iterable[LightTask]:
        settings = ctx.station.aging
        if not settings or (change.source == SAMPLES and change.instrument not in settings.feeds):
            return
        for light in get_args(Light):
            spans = [mark.span for mark in _finished(ctx, settings, light).values()]
            if any(a < change.end and change.start < b + settings.lookahead for a, b in spans):
                yield LightTask(min(spans)[0], max(spans)[1], light)

    def tick(self, ctx: "Context") -> Iterable[LightTask]:
        """Retracts a model whose experiments have left the config."""
        marks = ctx.station.aging.experiments.values() if ctx.station.aging else ()
        for light in set(get_args(Light)) - {mark.light for mark in marks}:
            if ctx.state(f"{self.name}.{light}") is not None:
                yield LightTask(BEGINNING, FOREVER, light)

    def run(self, ctx: "Context", task: LightTask) -> None:
        tables = dict.fromkeys(self.tables, Results.empty())
        subject, settings = f"{self.name}.{task.light}", ctx.station.aging
        marks = _finished(ctx, settings, task.light) if settings else {}
        if not settings or not marks:
            ctx.health(subject, None)
        elif all(mark.predict for mark in marks.values()):
            ctx.health(subject, "waiting", "no finished experiment is marked for fitting")
        else:
            try:
                study = _study(ctx, settings, marks)
                tables = _tables(study, marks, duration(settings.step))
                notes = " ".join([*study.failures, *study.fit.warnings])
                ctx.health(subject, "warning" if study.failures else "ok", notes)
            except (ValueError, OSError) as error:
                ctx.health(subject, "error", str(error))
        for table, rows in tables.items():
            ctx.write(table, BEGINNING, FOREVER, rows, task.light)

    def settings(self, ctx: "Context") -> object:
        settings = ctx.station.aging
        path = ctx.config.path(settings.priors) if settings and settings.priors else None
        return settings and (settings, path.read_bytes() if path and path.is_file() else None)


def _finished(ctx: "Context", settings: AgingConfig, light: str) -> dict[str, ExperimentMark]:
    until = closed(ctx, settings)
    marks = settings.experiments.items()
    return {name: mark for name, mark in marks if mark.light == light and mark.span[1] <= until}


def _study(ctx: "Context", settings: AgingConfig, marks: dict[str, ExperimentMark]) -> "Study":
    from ....models.kinetics import Priors
    from .table import study_marks
    from .variables import read_priors

    priors = read_priors(ctx.config.path(settings.priors)) if settings.priors else Priors()
    return study_marks(ctx, settings, marks, stored_factors(ctx), priors)


def _tables(study: "Study", marks: dict[str, ExperimentMark], step: int) -> dict[Table, Results]:
    import numpy as np

    from ....connectors.data.observations import Observations

    parts = []
    for evolution in study.evolutions:
        run = evolution.experiment
        start = marks[run.name].span[0] + np.round(run.time * SECOND).astype(np.int64) - step // 2
        data = Observations(start, start + step, run.variables, evolution.modelled, evolution.error)
        role = "predicted" if evolution.predicted else "fitted"
        labels = {"experiment": [run.name] * len(data), "role": [role] * len(data)}
        parts.append(Results.of(data, True, 1.0, labels))
    terms = study.fit.terms
    names = tuple(f"{a} ~ {b}" for a, b in zip(terms["response"], terms["term"], strict=True))
    fitted = {name: mark.span for name, mark in marks.items() if not mark.predict}
    span = np.array([[min(fitted.values())[0]], [max(fitted.values())[1]]])

    def one_row(values: np.ndarray, errors: np.ndarray) -> Results:
        data = Observations(span[0], span[1], names, values[None], errors[None])
        return Results.of(data, True, 1.0, {"experiments": [" ".join(fitted)]})

    return {
        EVOLUTION: Results.concat(parts),
        TERMS: one_row(terms["coefficient"], terms["coefficient_err"]),
        STABILITY: one_row(terms["stability"], np.full(len(names), np.nan)),
    }
