"""A station's 2-minute table, and the model of its marked experiments."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ....connectors.data.times import Span
from ....models.instruments.size_distribution import MODES
from ....models.kinetics import Experiment, Priors
from ....models.kinetics.factors import Factors
from ....models.kinetics.grid import on_grid
from ....models.kinetics.priors import Phase
from ....models.kinetics.signals import one_sided_filter
from ....models.settings import SECOND, duration
from ...engine.context import Context
from . import variables as aging
from .config import AgingConfig, ExperimentMark

FILTERED = "_filtered"
INTERPOLATED = "interpolated"

Signals = Callable[[str, int, int], Results]
"""Gives a feed's 2-minute rows that start in a span."""

# Spectra, ratios and sums of other variables are no species of a rate equation.
_NOT_SPECIES = re.compile(r"org_[\d.]+|f\d+|nox|ce|collection_efficiency|status_code")


def signal_rows(ctx: Context, settings: AgingConfig, feed: str, start: int, end: int) -> Results:
    """A feed's valid samples on the grid: averaged, or by spline if the feed is slower."""
    step, max_gap = duration(settings.step), duration(settings.max_gap)
    data = ctx.samples(feed, start - settings.spline_reach, end + settings.spline_reach)
    if feed == settings.smps_feed:
        data = data.select(name for name in MODES if name in data.variables)
    data = data.select(name for name in data.variables if not _NOT_SPECIES.fullmatch(name)).masked()
    if not data.values.size:
        return Results.empty()
    grid = on_grid(data.start, data.end, data.values, data.errors, step, max_gap)
    means = Observations(grid.start, grid.start + step, data.variables, grid.values, grid.errors)
    splined = grid.interpolated.any(axis=1)
    final = means.end + max_gap * splined <= ctx.closed(feed)
    rows = Results.of(means, final, grid.coverage, {INTERPOLATED: np.where(splined, feed, "")})
    return rows.take((grid.start >= start) & (grid.start < end))


def station_factors(ctx: Context, settings: AgingConfig, spans: list[Span]) -> Factors | None:
    """The factors of the PTR-MS spectra in these spans."""
    parts = [signal_rows(ctx, settings, settings.ptrms_feed, *span) for span in spans]
    spectra = aging.Recording.of("spectra", Results.concat(parts).data, 0)
    return aging.factors_of([spectra.experiment], settings)


def table_rows(
    signals: Signals, settings: AgingConfig, factors: Factors | None, start: int, end: int
) -> Results:
    """The model's variables and their filtered values, all marked final."""
    before, after = settings.table_reach
    parts: list[Results] = []
    for feed in dict.fromkeys(settings.feeds):
        rows = signals(feed, start - before, end + after)
        if len(rows) and feed == settings.ptrms_feed:
            rows = _from_spectra(rows, settings, factors)
        taken = {name for part in parts for name in part.data.variables}
        names = tuple(
            f"{feed}.{name}" if name in taken else _column(settings, feed, name)
            for name in rows.data.variables
        )
        parts.append(replace(rows, data=replace(rows.data, variables=names)))
    rows = _with_filtered(_side_by_side(parts, duration(settings.step)), settings)
    known = ~np.isnan(rows.data.values).all(axis=1)
    return rows.take(known & (rows.data.start >= start) & (rows.data.start < end))


def study_marks(
    ctx: Context,
    settings: AgingConfig,
    marks: Mapping[str, ExperimentMark],
    factors: Factors | None,
    priors: Priors,
) -> aging.Study:
    """Fit and predict experiments of one kind of light, under the paper's rules of phase."""
    runs, seen = {}, {}
    for name, mark in marks.items():
        data = table_rows(partial(signal_rows, ctx, settings), settings, factors, *mark.span).data
        data = data.take(data.end <= mark.span[1])
        if not len(data):
            raise ValueError(f"there are no data between the start and end of experiment {name}")
        seen |= dict.fromkeys(data.variables)
        own = [variable for variable in data.variables if not variable.endswith(FILTERED)]
        runs[name] = aging.Recording.of(name, data.select(sorted(own)), mark.span[0])
    names = dict.fromkeys(name for run in runs.values() for name in run.experiment.variables)
    by_phase = Priors.by_phase({name: _phase(ctx, settings, name) for name in names})
    # The user's own word on a pair outranks the general rule.
    stated = {rule[:2] for rule in priors.rules}
    rules = (*(rule for rule in by_phase.rules if rule[:2] not in stated), *priors.rules)
    fitted = [run for name, run in runs.items() if not marks[name].predict]
    predicted = [runs[name].select(settings.variables) for name in runs if marks[name].predict]
    light, priors = next(iter(marks.values())).light, Priors(rules, tuple(seen))
    return aging.study(fitted, predicted, priors, settings, settings.variables, light, factors)


def _column(settings: AgingConfig, feed: str, name: str) -> str:
    further = feed in (*settings.gas_feeds[1:], *settings.particle_feeds[1:])
    return f"{feed}.{name}" if further else name


def _phase(ctx: Context, settings: AgingConfig, name: str) -> Phase:
    for feed in settings.particle_feeds:
        known = ctx.variables(feed)
        if name.startswith(f"{feed}.") or name in {_column(settings, feed, v) for v in known}:
            return "particle"
    return "size" if name in MODES else "gas"


def _from_spectra(rows: Results, settings: AgingConfig, factors: Factors | None) -> Results:
    """Factors and OH. Ions too few to need reducing stand for themselves."""
    data = rows.data
    ions = aging.sample_ions(data.variables, settings)
    run = Experiment("spectra", data.start / SECOND, data.variables, data.values)
    values, errors = aging.factors_and_oh(run, factors, settings)
    if factors is None and len(ions) < 3 * settings.factors:
        values = {ion: data.value(ion) for ion in ions} | values
        errors = {ion: data.error(ion) for ion in ions} | errors
    derived = Observations.of(data.start, data.end, values, errors)
    coverage = np.where(np.isnan(derived.values), 0.0, rows.coverage.max(axis=1, keepdims=True))
    return Results.of(derived, True, coverage, rows.labels)


def _side_by_side(parts: Sequence[Results], step: int) -> Results:
    start = np.unique(np.concatenate([part.data.start for part in parts]))
    names = tuple(name for part in parts for name in part.data.variables)
    values, errors = np.full((2, len(start), len(names)), np.nan)
    coverage, splined = np.zeros(values.shape), np.full(len(start), "", object)
    for part in parts:
        rows = np.searchsorted(start, part.data.start)
        cells = np.ix_(rows, np.flatnonzero(np.isin(names, part.data.variables)))
        values[cells], errors[cells] = part.data.values, part.data.errors
        coverage[cells] = part.coverage
        splined[rows] += " " + part.label(INTERPOLATED)
    labels = {INTERPOLATED: [" ".join(text.split()) for text in splined]}
    return Results.of(
        Observations(start, start + step, names, values, errors), True, coverage, labels
    )


def _with_filtered(rows: Results, settings: AgingConfig) -> Results:
    data, window = rows.data, duration(settings.filter_window) / SECOND
    values = dict(zip(data.variables, data.values.T, strict=True))
    values |= {
        name + FILTERED: one_sided_filter(data.start / SECOND, column, window)
        for name, column in values.items()
    }
    errors = dict(zip(data.variables, data.errors.T, strict=True))
    both = Observations.of(data.start, data.end, values, errors)
    return Results.of(both, True, np.tile(rows.coverage, 2), rows.labels)
