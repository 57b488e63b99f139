"""Tables `oa_sources` and `oa_diagnostics`: organic aerosol by source, from rolling rCMB."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ....connectors.data.times import whole_bins
from ...engine.context import Context
from ...engine.sources import SAMPLES, Change
from ...engine.step import Step
from ...engine.tasks import SpanTask
from . import state
from .state import BINS, FITS, STAMPS, Basis
from .tables import OA_DIAGNOSTICS, OA_SOURCES
from .window_steps import has_spectra, spectra_touched

if TYPE_CHECKING:
    from ....models.rcmb import Apportioned, Spectra

TABLES = (OA_SOURCES, OA_DIAGNOSTICS)
_FIRST_RESAMPLES = 8


@dataclass(frozen=True)
class NewFitsTask(SpanTask):
    """It has no new spectra: it takes up window fits, and keeps the other rows."""


class OaSources(Step[SpanTask]):
    """A bin whose windows are all fitted gets their mean. Until then it is apportioned alone."""

    name = "oa_sources"
    writes = TABLES

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        yield from spectra_touched(ctx, change)
        of_fits = change.source in (BINS, STAMPS, FITS)
        if not of_fits and change.source != SAMPLES:
            return
        if not (basis := state.stored_basis(ctx.documents)):
            return
        length, shift = basis.settings.window_length, basis.settings.shift_length
        if of_fits:
            before = length if change.source == BINS else 0
            start, end = change.start - before, change.end + before
        else:
            # The bins whose last window has just closed.
            start, end = (
                (time - length) // shift * shift + shift for time in (change.start, change.end)
            )
            if start == end or change.instrument not in _needed_feeds(ctx, basis):
                return
        first, last = state.record_span(ctx, basis.settings.feed)
        if max(start, first) < min(end, last):
            step = basis.settings.step
            yield NewFitsTask(*whole_bins(max(start, first), min(end, last), step))

    def run(self, ctx: Context, task: SpanTask) -> None:
        basis = state.stored_basis(ctx.documents)
        if basis is None:
            for table in TABLES:
                ctx.write(table, task.start, task.end, Results.empty())
            return
        fitted, settled = _from_windows(ctx, basis, task)
        if isinstance(task, NewFitsTask):
            others = [ctx.read(table, task.start, task.end) for table in TABLES]
        else:
            others = _apportioned_alone(ctx, basis, task)
        for table, own, rest in zip(TABLES, fitted, others, strict=True):
            rest = rest.take(~np.isin(rest.data.start, settled))
            ctx.write(table, task.start, task.end, Results.concat([own, rest]))

    def margin(self, ctx: Context) -> tuple[int, int]:
        # Three windows on either side decide which windows hold a bin.
        reach = 3 * ctx.station.rcmb.window_length
        return reach, reach


def _from_windows(ctx: Context, basis: Basis, task: SpanTask) -> tuple[list[Results], list[int]]:
    """The rows of the bins whose windows are all up to date, and those bins."""
    from ....models.rcmb import closing_times, combine_windows, source_names

    fits, held, waiting = [], set(), set()
    for planned in state.planned_windows(ctx, basis, task.start, task.end):
        held.update(planned.bins)
        if not planned.is_met_by(state.stored_stamp(ctx.documents, planned.window.start)):
            waiting.update(planned.bins)
        elif fit := state.stored_fit(ctx.documents, planned.window.start):
            fits.append(fit)
    settled = [time for time in held - waiting if task.start <= time < task.end]
    if not fits or not settled:
        return [Results.empty()] * len(TABLES), settled
    rows = combine_windows(fits)
    rows = rows.take(np.isin(rows.start, settled))
    final = closing_times(rows.start, basis.settings) <= ctx.closed(*_needed_feeds(ctx, basis))
    return _results(rows, source_names(fits), basis, final), settled


def _needed_feeds(ctx: Context, basis: Basis) -> list[str]:
    return [basis.settings.feed, *(state.tracer_feeds(ctx) if basis.uses_tracers else ())]


def _apportioned_alone(ctx: Context, basis: Basis, task: SpanTask) -> list[Results]:
    """Provisional rows on the newest fitted profiles. Also says how the model is doing."""
    # The sample before a bin tells whether its residual repeats.
    feed = ctx.feed(basis.settings.feed)
    before = max(basis.settings.step, feed.longest if feed else 0)
    start = whole_bins(task.start - before, task.end, basis.settings.step)[0]
    spectra = state.read_spectra(ctx, basis, start, task.end)
    nothing = [Results.empty()] * len(TABLES)
    if feed and not has_spectra(ctx.variables(feed.instrument)):
        needed = f"needs spectra (org_44 and the like) from feed {feed.instrument}"
        ctx.health("oa_sources", "waiting", needed)
    if not (spectra.start >= task.start).any():
        return nothing
    try:
        rows, sources = _apportion(ctx, basis, spectra)
    except ValueError as error:
        ctx.health("oa_sources", "error", str(error))
        return nothing
    newest = feed is None or task.end >= feed.last - before
    if newest or ctx.state("oa_sources") != "ok":
        estimated = "errors are estimated from signal and detection limit, as the feed states none"
        ctx.health("oa_sources", "ok", estimated if spectra.estimated.any() else "")
    return _results(rows.take(rows.start >= task.start), sources, basis, False)


def _apportion(
    ctx: Context, basis: Basis, spectra: "Spectra"
) -> tuple["Apportioned", Sequence[str]]:
    from ....models.rcmb import ProfileSet, Window, apportion_spectra, fit_window

    end = int(spectra.end[-1])
    if fit := state.newest_fit(ctx.documents, end):
        rows = apportion_spectra(spectra, fit.model, basis.settings)
        if len(rows.start):
            return rows, fit.model.sources
    # No fitted profiles suit these spectra yet, so they get a quick fit of their own.
    quick = structs.replace(basis.settings, resamples=_FIRST_RESAMPLES)
    profiles = ProfileSet.from_document(basis.profiles)
    fit = fit_window(spectra, profiles, Window(int(spectra.start[0]), end), quick, hasty=True)
    return fit.rows, fit.model.sources


def _results(
    rows: "Apportioned", sources: Sequence[str], basis: Basis, final: np.ndarray | bool
) -> list[Results]:
    """An added source has no value where it is zero, as other windows need not know of it."""
    from ....models.sources import SUMS, sum_members

    given, times = basis.profiles["sources"], (rows.start, rows.start + basis.settings.step)
    values = dict(zip(sources, rows.contributions.T, strict=True)) | {"residual": rows.residual}
    errors = dict(zip(sources, rows.errors.T, strict=True))
    checks, check_errors = rows.diagnostics(sources), {}
    for name in set(sources) - set(given):
        known = np.where(values[name] > 0, 1, np.nan)
        values[name], errors[name] = values[name] * known, errors[name] * known
        checks[f"explained_{name}"] = checks[f"explained_{name}"] * known
    always = dict(zip(SUMS, sum_members(given).sum(axis=0) > 0, strict=True))
    for name, (value, error) in rows.sums(sources).items():
        known, title = np.where(always[name] | (value > 0), 1, np.nan), name.replace("+", "_")
        checks[f"sum_{title}"], check_errors[f"sum_{title}"] = value * known, error * known
    tables = Observations.of(*times, values, errors), Observations.of(*times, checks, check_errors)
    return [Results.of(data, final, rows.coverage) for data in tables]
