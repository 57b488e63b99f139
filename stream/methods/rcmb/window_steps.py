"""What rolling rCMB keeps up to date behind its table: profiles, closed bins and window fits."""

import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from msgspec import structs

from ....connectors.data.times import format_time, whole_bins
from ....models.settings import duration
from ...engine.context import Context
from ...engine.sources import ALIGNED, SAMPLES, Change
from ...engine.step import Step
from ...engine.tasks import SpanTask, Task
from . import state
from .config import RcmbConfig
from .state import BASIS, BINS, BLOCK, DISCOVERED, FITS, STAMPS, Basis, named

if TYPE_CHECKING:
    from ....models.rcmb import Spectra, WindowFit

_encode = msgspec.msgpack.encode


class AdoptProfiles(Step[Task]):
    """Pins the settings and profiles in the store, so that every process works from the same."""

    name = "rcmb_profiles"
    writes = (BASIS,)

    def touched(self, ctx: Context, change: Change) -> Iterator[Task]:
        if (change.source == DISCOVERED or is_of_spectra(ctx, change)) and ctx.feed(
            ctx.station.rcmb.feed
        ):
            yield Task()

    def tick(self, ctx: Context) -> Iterator[Task]:
        if ctx.station.rcmb.profiles or ctx.document(BASIS):
            yield Task()

    def run(self, ctx: Context, task: Task) -> None:
        settings = ctx.station.rcmb
        try:
            profiles, origin = _profiles(ctx, settings)
        except (ValueError, OSError) as error:
            kept = "; the profiles read earlier stay in use" if ctx.document(BASIS) else ""
            ctx.health("rcmb.profiles", "error", f"{error}{kept}")
            if not kept:
                ctx.health("oa_sources", "error", f"rcmb.profiles cannot be used: {error}")
            return
        ctx.health("rcmb.profiles", None)
        ctx.put_document(state.PROFILE_FILE, origin)
        if profiles is None:
            ctx.put_document(BASIS, None)
            _report_no_profiles(ctx)
            return
        if not ctx.feed(settings.feed):
            ctx.health("oa_sources", "waiting", f"needs spectra from feed {settings.feed}")
            ctx.put_document(BASIS, None)
            return
        # Where the file lies changes no result.
        settings = structs.replace(settings, profiles=None)
        basis = Basis(settings, ctx.station.instrument(settings.feed).cycle, profiles)
        ctx.put_document(BASIS, _encode(structs.replace(basis, digest=state.digest(basis))))

    def settings(self, ctx: Context) -> object:
        return ctx.station.rcmb


class CloseBins(Step[SpanTask]):
    """Lists the closed bins with a checksum each, which tells when a window must be refitted."""

    name = "rcmb_bins"
    writes = (BINS,)

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        yield from spectra_touched(ctx, change)
        basis = state.stored_basis(ctx.documents) if change.source == ALIGNED else None
        if basis and basis.uses_tracers and state.measures_tracers(ctx, change.instrument):
            start, end = whole_bins(change.start, change.end, basis.settings.step)
            feed = ctx.feed(basis.settings.feed)
            if feed and start < min(feed.closed, feed.last) and end > feed.first:
                yield SpanTask(start, end)

    def run(self, ctx: Context, task: SpanTask) -> None:
        if not (basis := state.stored_basis(ctx.documents)):
            return
        spectra = state.read_spectra(ctx, basis, task.start, task.end)
        closed = spectra.take(spectra.end <= ctx.closed(basis.settings.feed))
        closed = state.with_station_tracers(ctx, closed) if basis.uses_tracers else closed
        fresh = dict(zip(closed.start.tolist(), _checksums(closed), strict=True))
        for block in range(*whole_bins(task.start, task.end, BLOCK), BLOCK):
            old = state.stored_bins(ctx, basis, block)
            bins = {time: old[time] for time in old if not task.start <= time < task.end}
            bins |= {time: fresh[time] for time in fresh if block <= time < block + BLOCK}
            body = _encode(state.Bins(basis.digest, dict(sorted(bins.items())))) if bins else None
            ctx.put_document(named(BINS, block), body, block, block + BLOCK)


class FitWindows(Step[SpanTask]):
    """A task is the place on the grid where a window starts."""

    name = "rcmb_windows"
    writes = (STAMPS, FITS)
    background = True

    def touched(self, ctx: Context, change: Change) -> Iterator[SpanTask]:
        if not (basis := state.stored_basis(ctx.documents)):
            return
        shift, reach = basis.settings.shift_length, state.reach(basis)
        if change.source == STAMPS:
            start, end = change.start, change.start + 1
        else:
            start, end = whole_bins(change.start - reach, change.end + reach, shift)
        wanted = {p.window.start: p for p in state.planned_windows(ctx, basis, start, end)}
        for place in range(start, end, shift):
            stamp = state.stored_stamp(ctx.documents, place)
            is_current = wanted[place].is_met_by(stamp) if place in wanted else stamp is None
            if not is_current:
                yield SpanTask(place, place + basis.settings.window_length)

    def run(self, ctx: Context, task: SpanTask) -> None:
        from ....models.rcmb import ProfileSet, try_window

        if not (basis := state.stored_basis(ctx.documents)):
            return
        place, span = task.start, (task.start, task.start + state.reach(basis))
        near = state.planned_windows(ctx, basis, place, place + 1)
        planned = next((p for p in near if p.window.start == place), None)
        old = state.stored_stamp(ctx.documents, place)
        if planned and planned.is_met_by(old):
            return
        stamp, fit, problem = None, None, ""
        if planned:
            spectra = state.read_spectra(ctx, basis, *planned.window)
            spectra = spectra.take(np.isin(spectra.start, planned.bins))
            spectra = state.with_station_tracers(ctx, spectra) if basis.uses_tracers else spectra
            profiles = ProfileSet.from_document(basis.profiles)
            outcome = try_window(spectra, profiles, planned.window, basis.settings)
            if isinstance(outcome, str):
                problem = outcome
            else:
                fit = outcome.to_bytes()
                newest = max(ctx.documents.keys(STAMPS), default="")
                if named(STAMPS, place).key >= newest:
                    _report_bounds(ctx, outcome)
            stamp = _encode(state.Stamp(basis.digest, planned.input, problem))
        ctx.put_document(named(STAMPS, place), stamp, *span)
        ctx.put_document(named(FITS, place), fit, *span)
        if problem:
            message = f"the window from {format_time(place)} was not fitted: {problem}"
            ctx.health("rcmb windows", "warning", message)
        elif old and old.problem:
            ctx.health("rcmb windows", None)


def _report_bounds(ctx: Context, fit: "WindowFit") -> None:
    if not fit.breaks_bounds:
        ctx.health("rcmb bounds", None)
        return
    ctx.health(
        "rcmb bounds",
        "warning",
        f"the profiles' bounds do not fit the spectra from {format_time(fit.window.start)}: the "
        f"misfit is {fit.misfit:.1f} times that of free profiles, so the sources may be far off",
    )


def is_of_spectra(ctx: Context, change: Change) -> bool:
    return (change.source, change.instrument) == (SAMPLES, ctx.station.rcmb.feed)


def spectra_touched(ctx: Context, change: Change) -> Iterator[SpanTask]:
    """The bins that a change of the feed's samples, or of the basis, reaches."""
    of_basis = change.source == BASIS
    if not of_basis and not is_of_spectra(ctx, change):
        return
    basis = state.stored_basis(ctx.documents)
    settings = basis.settings if basis else ctx.station.rcmb
    if of_basis or (basis and change.instrument == settings.feed):
        cycle = duration(basis.cycle) if basis and basis.cycle else 0
        start, end = change.start, change.end
        if of_basis:
            start, end = state.record_span(ctx, settings.feed)
        if start < end:
            yield SpanTask(*whole_bins(start - cycle, end + cycle, settings.step))


def _profiles(ctx: Context, settings: RcmbConfig) -> tuple[dict[str, Any] | None, bytes | None]:
    """With a digest of their origin. Reading a file anew would cost each command a second."""
    if not settings.profiles:
        return _discovered(ctx, settings), None
    from ...refit.plan import code_version

    path = ctx.config.path(settings.profiles)
    origin = state.digest([path.read_bytes(), settings, code_version()]).encode()
    basis = state.stored_basis(ctx.documents)
    is_known = ctx.document(state.PROFILE_FILE) == origin
    return basis.profiles if basis and is_known else _read(path, settings, origin), origin


def _discovered(ctx: Context, settings: RcmbConfig) -> dict[str, Any] | None:
    if not (body := ctx.document(DISCOVERED)):
        return None
    from ....models.rcmb import ProfileSet

    found = ProfileSet.from_document(msgspec.json.decode(body))
    if settings.sources:
        found = ProfileSet.from_frame(found.columns(), settings.sources)
    return found.to_document()


@lru_cache(maxsize=256)
def _read(path: Path, settings: RcmbConfig, _origin: bytes) -> dict[str, Any]:
    from .spectra import read_profiles

    return read_profiles(path, settings).to_document()


def _report_no_profiles(ctx: Context) -> None:
    feed = ctx.feed(ctx.station.rcmb.feed)
    if not feed or not has_spectra(ctx.variables(feed.instrument)):
        ctx.health("oa_sources", None)
    elif ctx.station.discovery.enabled:
        ctx.health("oa_sources", "waiting", "needs profiles, from discovery or rcmb.profiles")
    else:
        ctx.health("oa_sources", "waiting", "needs rcmb.profiles, as discovery is switched off")


def has_spectra(variables: Iterable[str]) -> bool:
    return any(name.removeprefix("org_").isdecimal() for name in variables)


def _checksums(spectra: "Spectra") -> Iterator[int]:
    rest = np.nan_to_num(np.column_stack([spectra.total, spectra.coverage, spectra.share]), nan=-1)
    rows = spectra.values, spectra.errors, rest, np.nan_to_num(spectra.tracers, nan=-1)
    for values, errors, others, tracers in zip(*rows, strict=True):
        known = ~np.isnan(values)
        numbers = np.concatenate([spectra.mz[known], values[known], errors[known], others])
        yield zlib.crc32(numbers.tobytes() + tracers.tobytes())
