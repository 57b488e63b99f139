"""The rolling multi-time PMF: each block of time is fitted in the window centred on it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ....connectors.data.times import BEGINNING, FOREVER, Span, format_time
from ....models.settings import duration
from ...engine.context import Context
from ...engine.sources import Change
from ...engine.step import Step
from ...engine.tasks import SpanTask
from .config import MultitimeConfig
from .tables import OPTICS, SOURCES

if TYPE_CHECKING:
    from ....models.multitime import MultitimeResult, SampleSet

SAMPLES_PER_FACTOR = 10
NORMAL_IQR = 1.349
_UNSET = MultitimeConfig()


class Multitime(Step[SpanTask]):
    name = "multitime"
    writes = (SOURCES, OPTICS)
    background = True

    def settings(self, ctx: Context) -> object:
        config = _config(ctx)
        return config, [ctx.station.instruments.get(name) for name in config.feeds]

    def margin(self, ctx: Context) -> tuple[int, int]:
        config = _config(ctx)
        reach = _reach(config) + duration(config.shift) if config.feeds else 0
        return reach, reach

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        config = _config(ctx)
        if not config.feeds and len(ctx.read(SOURCES, change.start, change.end)):
            yield SpanTask(BEGINNING, FOREVER)
        feed = ctx.feed(change.instrument) if change.instrument in config.feeds else None
        # An open hour is fitted once it closes, so a fast feed starts one fit an hour.
        if feed is None or change.start >= feed.closed:
            return
        feeds = [each for name in config.feeds if (each := ctx.feed(name))]
        reach, shift = _reach(config), duration(config.shift)
        # An edit may have shortened the feeds, so the stored rows count too.
        spans = [(each.first, each.last) for each in feeds]
        spans += filter(None, [ctx.extent(SOURCES)])
        start = max(change.start - reach, min(first for first, _ in spans))
        end = min(change.end + reach, max(last for _, last in spans))
        for block in range(start // shift * shift, end, shift):
            yield SpanTask(block, block + shift)

    def run(self, ctx: Context, task: SpanTask) -> None:
        sources = optics = Results.empty()
        if _config(ctx).feeds:
            sources, optics = self._block(ctx, task)
        else:
            ctx.health(self.name, None)
        ctx.write(SOURCES, task.start, task.end, sources)
        ctx.write(OPTICS, task.start, task.end, optics)

    def _block(self, ctx: Context, task: SpanTask) -> tuple[Results, Results]:
        """The newest block speaks as `multitime` in health, and older ones only if they fail."""
        config = _config(ctx)
        window = task.start - _reach(config), task.end + _reach(config)
        feeds, config = _feeds(ctx, config, window)
        dated = f"{self.name} {format_time(task.start)}"
        ctx.health(dated, None)
        if not any(((feed.start < task.end) & (feed.end > task.start)).any() for feed in feeds):
            return Results.empty(), Results.empty()
        known = [feed for name in config.feeds if (feed := ctx.feed(name))]
        newest = max(min(feed.last, feed.closed) for feed in known) <= task.end
        try:
            fit = _fit(feeds, config)
        except ValueError as error:
            ctx.health(self.name if newest else dated, "waiting", str(error))
            return Results.empty(), Results.empty()
        if newest:
            ctx.health(self.name, "ok", "; ".join(fit.notes))
        final = window[1] <= ctx.closed(*config.feeds)
        sources = _source_rows(fit, task, final)
        return sources, _optics_row(fit, sources, window, final)


def _config(ctx: Context) -> MultitimeConfig:
    return ctx.station.multitime or _UNSET


def _reach(config: MultitimeConfig) -> int:
    return (duration(config.window) - duration(config.shift)) // 2


def _feeds(
    ctx: Context, config: MultitimeConfig, window: Span
) -> tuple[list["SampleSet"], MultitimeConfig]:
    """The window's samples, and the config with their names for its variables."""
    from .inputs import feed_of, with_own_names

    parts = {
        name: ctx.samples(name, window[0], min(window[1], ctx.closed(name)))
        for name in config.feeds
    }
    config = with_own_names(config, parts.values())
    return [feed_of(name, data, config) for name, data in parts.items() if len(data)], config


def _fit(feeds: list["SampleSet"], config: MultitimeConfig) -> "MultitimeResult":
    """Fit with the tracers and variables that have arrived: the filters' may take weeks."""
    from ....models.multitime import fit_multitime

    needed = SAMPLES_PER_FACTOR * config.n_factors
    if sum(len(feed.start) for feed in feeds) < needed:
        raise ValueError(f"the window has fewer than the {needed} samples that a fit needs")
    arrived = {name.lower() for feed in feeds for name in feed.measured}

    def present(names: tuple[str, ...], what: str) -> tuple[str, ...]:
        found = tuple(name for name in names if name.lower() in arrived)
        if names and not found:
            raise ValueError(f"the window has no value of {what}: {', '.join(names)}")
        return found

    settings = structs.replace(
        config,
        sources={name: present(own, f"a tracer of {name}") for name, own in config.sources.items()},
        variables=present(config.variables, "the variables"),
        ratios=tuple(
            r for r in config.ratios if {r.numerator.lower(), r.denominator.lower()} <= arrived
        ),
        pulls=tuple(pull for pull in config.pulls if pull.variable.lower() in arrived),
        ec=config.ec if config.ec and config.ec.lower() in arrived else None,
        mass=config.mass if config.mass and config.mass.lower() in arrived else None,
        step=config.step or "1h",
    )
    return fit_multitime(feeds, settings=settings)


def _source_rows(fit: "MultitimeResult", task: SpanTask, final: bool) -> Results:
    data = Observations(fit.start, fit.end, fit.sources, fit.contributions, fit.contribution_errors)
    rows = Results.of(data, final, fit.coverage)
    return rows.take((fit.start >= task.start) & (fit.start < task.end))


def _optics_row(fit: "MultitimeResult", sources: Results, window: Span, final: bool) -> Results:
    """One row over the block's hours, with a column `<source>_<quantity>`."""
    from ....connectors.catalogue import member
    from .inputs import optics_estimates

    if not len(sources) or not len(fit.optics.wavelengths):
        return Results.empty()
    values, errors = {}, {}
    for quantity, estimate in optics_estimates(fit.optics).items():
        for row, source in enumerate(fit.optics.names):
            name, one = f"{source}_{quantity}", slice(row, row + 1)
            values[name] = estimate.value[one]
            errors[name] = (estimate.q75[one] - estimate.q25[one]) / NORMAL_IQR
            if quantity == "aae" or quantity.startswith("mac"):
                values |= {f"{name}_q25": estimate.q25[one], f"{name}_q75": estimate.q75[one]}
    if beside := fit.aethalometer:
        values["fossil_exponent"] = beside.fitted.fossil_exponent
        values["biomass_exponent"] = beside.fitted.biomass_exponent
        for nm, share in zip(fit.optics.wavelengths, beside.aethalometer_default, strict=True):
            values[member("aethalometer_biomass_share", nm)] = share
    data = Observations.of(sources.data.start[:1], sources.data.end[-1:], values, errors)
    covered = np.sum((fit.end - fit.start) * fit.coverage) / (window[1] - window[0])
    return Results.of(data, final, min(float(covered), 1.0))
