"""A station with spectra and no profiles discovers its own, and again as its record grows."""

import hashlib
from collections.abc import Iterator
from itertools import chain, count, takewhile
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from ....connectors.catalogue import members
from ....connectors.data.times import BEGINNING, DAY, FOREVER, format_time
from ....connectors.store.feeds import Feed
from ....connectors.store.runs.view import LIVE
from ...config import plain
from ...engine.context import Context
from ...engine.sources import ALIGNED, Change
from ...engine.step import Step
from ...engine.tasks import Task
from ...qc.checked import reach
from ..rcmb.state import DISCOVERED, measures_tracers, with_station_tracers

if TYPE_CHECKING:
    from ....models.rcmb import Spectra

FULL = 0.5
"""The share of a window's bins that must hold a spectrum."""
DOUBLINGS, YEAR = (1, 2, 4, 8), 12
"""The set is renewed after so many windows, and then after each further `YEAR` of them."""
LONGEST = 3 * YEAR
FEWEST_IONS = 12
"""Fewer fitted m/z are a list of marker ions, too few to tell what sources there are."""


class Discovery(Step[Task]):
    """The set is pinned to the longest of a fixed series of spans that the record has filled."""

    name = "discovery"
    writes = (DISCOVERED,)
    background = True

    def touched(self, ctx: Context, change: Change) -> Iterator[Task]:
        rcmb, feed = ctx.station.rcmb, ctx.feed(ctx.station.rcmb.feed)
        if change.source == ALIGNED:
            used = (
                feed and rcmb.tracers and _wanted(ctx) and measures_tracers(ctx, change.instrument)
            )
            if feed and used and change.start < _learning_until(ctx, feed):
                yield Task()
            return
        if change.instrument != rcmb.feed:
            return
        pinned = pinned_set(ctx.document(DISCOVERED))
        last = FOREVER
        if pinned and feed and not _is_filled(feed, pinned.get("next", 0), rcmb.step):
            # The checks of a span's last samples look at those just after it.
            last = pinned["end"] + reach(ctx.station.instrument(rcmb.feed))
        until = min(ctx.closed(rcmb.feed), last)
        if change.start < until or (_wanted(ctx) and not ctx.state(self.name)):
            yield Task()

    def run(self, ctx: Context, task: Task) -> None:
        feed, pinned = ctx.feed(ctx.station.rcmb.feed), pinned_set(ctx.document(DISCOVERED))
        if feed is None or not _wanted(ctx):
            ctx.health(self.name, None)
            if pinned:
                ctx.put_document(DISCOVERED, None)
            return
        if ctx.run != LIVE and pinned and pinned["settings"] == plain(ctx.station.discovery):
            return
        try:
            found = _discover(ctx, feed, pinned)
        except _NotYet as reason:
            ctx.health(self.name, "waiting", str(reason))
            if pinned:
                ctx.put_document(DISCOVERED, None)
            return
        if found is not pinned:
            ctx.put_document(DISCOVERED, msgspec.json.encode(found))
        ctx.health(self.name, "ok", describe(found, ctx.owner))

    def settings(self, ctx: Context) -> object:
        return _inputs(ctx) if _wanted(ctx) else None


class _NotYet(Exception):
    """Says what discovery waits for."""


def pinned_set(document: bytes | None) -> dict[str, Any] | None:
    return msgspec.json.decode(document) if document else None


def describe(pinned: dict[str, Any], station: str) -> str:
    renewal = f", to be renewed at {format_time(pinned['next'])}" if "next" in pinned else ""
    return (
        f"{pinned['reason']} Pinned as {pinned['name']}, from {format_time(pinned['start'])} to "
        f"{format_time(pinned['end'])}{renewal}. `supersite profiles --station {station}` "
        f"prints the set; rcmb.profiles in [stations.{station}] replaces it."
    )


def _wanted(ctx: Context) -> bool:
    return ctx.station.discovery.enabled and not ctx.station.rcmb.profiles


def _inputs(ctx: Context) -> tuple[object, ...]:
    station = ctx.station
    return station.discovery, station.rcmb, station.instruments.get(station.rcmb.feed)


def _is_filled(feed: Feed, end: int, step: int) -> bool:
    # The last sample need not reach the very end of its bin.
    return end <= feed.closed and end - step < feed.last


def _learning_until(ctx: Context, feed: Feed) -> int:
    """Tracers before this time may be in the set, or in one that is being found."""
    rcmb, pinned = ctx.station.rcmb, pinned_set(ctx.document(DISCOVERED))
    due = pinned.get("next", 0) if pinned else feed.first + rcmb.window_length - rcmb.step
    if _is_filled(feed, due, rcmb.step):
        return min(feed.closed, feed.last + rcmb.step)
    return pinned["end"] if pinned else BEGINNING


def _renewals(start: int, window: int) -> Iterator[int]:
    return (start + windows * window for windows in chain(DOUBLINGS, count(YEAR, YEAR)))


def _discover(ctx: Context, feed: Feed, pinned: dict[str, Any] | None) -> dict[str, Any]:
    """The set from the first full window on that gives one. It is `pinned` if nothing changed."""
    rcmb, failure = ctx.station.rcmb, ""
    sent = members("org", ctx.variables(feed.instrument)).values()
    if (ions := sum(rcmb.fits(int(mz)) for mz in sent)) < FEWEST_IONS:
        raise _NotYet(
            f"waiting for organic spectra (org_44 and the like) from {feed.instrument}: it sends "
            f"{ions} of the fitted m/z, and discovery needs {FEWEST_IONS} or more"
        )
    bins = rcmb.window_length // rcmb.step
    waiting = f"waiting for {rcmb.window} of valid spectra from {feed.instrument}"
    for start, spectra in _windows(ctx, feed):
        end = start + rcmb.window_length
        if not _is_filled(feed, end, rcmb.step):
            days = len(spectra) * rcmb.step / DAY
            waiting += f": it has {days:.1f} d, and the window ends at {format_time(end)}"
            break
        measured = np.isfinite(spectra.values[:, spectra.fitted(rcmb)]).sum(axis=1)
        if (measured >= FEWEST_IONS).sum() < FULL * bins:
            continue
        ends = _renewals(start, rcmb.window_length)
        filled = list(takewhile(lambda time: _is_filled(feed, time, rcmb.step), ends))
        following = next(end for end in _renewals(start, rcmb.window_length) if end > filled[-1])
        for end in reversed(filled):
            try:
                found = _set_of(
                    ctx, feed, max(start, end - LONGEST * rcmb.window_length), end, pinned
                )
            except ValueError as error:
                failure = f"; the window from {format_time(start)} failed: {error}"
            else:
                return found if found.get("next") == following else found | {"next": following}
    raise _NotYet(waiting + failure)


def _set_of(
    ctx: Context, feed: Feed, start: int, end: int, pinned: dict[str, Any] | None
) -> dict[str, Any]:
    from ....models.discovery import discover

    rcmb, spectra = ctx.station.rcmb, _spectra(ctx, feed, start, end)
    spectra = with_station_tracers(ctx, spectra) if rcmb.tracers else spectra
    arrays = spectra.start, spectra.values, spectra.errors, np.nan_to_num(spectra.tracers, nan=-1)
    digest = hashlib.sha256(msgspec.json.encode((_inputs(ctx), end)))
    for array in arrays:
        digest.update(array.tobytes())
    name = f"discovered-{format_time(start)[:10]}-{digest.hexdigest()[:8]}"
    if pinned and pinned["name"] == name:
        return pinned
    found = discover(spectra, ctx.station.discovery, rcmb, workers=1)
    facts = {"name": name, "start": start, "end": end, "reason": f"{found.reason} {found.evidence}"}
    return found.profiles.to_document() | facts | {"settings": plain(found.settings)}


def _spectra(ctx: Context, feed: Feed, start: int, end: int) -> "Spectra":
    from ..rcmb.spectra import spectra_of

    samples = ctx.samples(feed.instrument, start, end)
    cycle = ctx.station.instrument(feed.instrument).cycle
    return spectra_of(samples, ctx.station.rcmb, cycle).between(start, end)


def _windows(ctx: Context, feed: Feed) -> Iterator[tuple[int, "Spectra"]]:
    """Windows that start on a spectrum: the very first, then at least a shift apart."""
    rcmb = ctx.station.rcmb
    start = feed.first // rcmb.step * rcmb.step
    while start < feed.last:
        end = start + rcmb.window_length
        spectra = _spectra(ctx, feed, start, end)
        if not len(spectra):
            start = end // rcmb.step * rcmb.step
        elif spectra.start[0] > start:
            start = int(spectra.start[0])
        else:
            yield start, spectra
            start += rcmb.shift_length // rcmb.step * rcmb.step
