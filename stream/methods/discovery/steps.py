"""A station with spectra and no profiles discovers its own, on its first full window."""

import hashlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from ....connectors.catalogue import members
from ....connectors.data.times import BEGINNING, DAY, FOREVER, format_time
from ....connectors.store.feeds import Feed
from ....connectors.store.runs.view import LIVE
from ...engine.context import Context
from ...engine.step import Change, Step, Task
from ...qc.checked import reach
from ..rcmb.state import DISCOVERED

if TYPE_CHECKING:
    from ....models.rcmb import Spectra

FULL = 0.5
"""The share of a window's bins that must hold a spectrum."""
FEWEST_IONS = 12
"""Fewer fitted m/z are a list of marker ions, too few to tell what sources there are."""


class Discovery(Step):
    """The set is pinned to its window: only data in or before it, or settings, can change it."""

    name = "discovery"
    reads = ("samples",)
    background = True

    def touched(self, ctx: Context, change: Change) -> Iterator[Task]:
        feed = ctx.station.rcmb.feed
        if change.part != feed:
            return
        pinned = pinned_set(ctx.document(DISCOVERED))
        # The checks of a window's last samples look at those just after it.
        last = pinned["end"] + reach(ctx.station.instrument(feed)) if pinned else FOREVER
        until, reported = min(ctx.closed(feed), last), ctx.store.notes.state(ctx.owner, self.name)
        if change.start < until or (_wanted(ctx) and not reported):
            yield Task(BEGINNING, FOREVER)

    def run(self, ctx: Context, task: Task) -> None:
        feed, pinned = ctx.feed(ctx.station.rcmb.feed), pinned_set(ctx.document(DISCOVERED))
        if feed is None or not _wanted(ctx):
            ctx.health(self.name, None)
            if pinned:
                ctx.put_document(DISCOVERED, None)
            return
        if ctx.run != LIVE and pinned and pinned["settings"] == _plain(ctx.station.discovery):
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
    return (
        f"{pinned['reason']} Pinned as {pinned['name']}, from {format_time(pinned['start'])} to "
        f"{format_time(pinned['end'])}. `supersite profiles --station {station}` prints the set; "
        f"rcmb.profiles in [stations.{station}] replaces it."
    )


def _wanted(ctx: Context) -> bool:
    return ctx.station.discovery.enabled and not ctx.station.rcmb.profiles


def _inputs(ctx: Context) -> tuple[object, ...]:
    station = ctx.station
    return station.discovery, station.rcmb, station.instruments.get(station.rcmb.feed)


def _plain(settings: object) -> Any:
    return msgspec.json.decode(msgspec.json.encode(settings))


def _discover(ctx: Context, feed: Feed, pinned: dict[str, Any] | None) -> dict[str, Any]:
    """The set of the first full window that gives one. It is `pinned` if nothing changed."""
    rcmb, failure = ctx.station.rcmb, ""
    sent = members("org", ctx.source.feeds.variables(feed)).values()
    if (ions := sum(rcmb.fits(int(mz)) for mz in sent)) < FEWEST_IONS:
        raise _NotYet(
            f"waiting for organic spectra (org_44 and the like) from {feed.instrument}: it sends "
            f"{ions} of the fitted m/z, and discovery needs {FEWEST_IONS} or more"
        )
    from ....models.discovery import discover

    bins = rcmb.window_length // rcmb.step
    waiting = f"waiting for {rcmb.window} of valid spectra from {feed.instrument}"
    for start, spectra in _windows(ctx, feed):
        end = start + rcmb.window_length
        # The last sample need not reach the very end of its bin.
        if end > feed.closed or end - rcmb.step >= feed.last:
            days = len(spectra) * rcmb.step / DAY
            waiting += f": it has {days:.1f} d, and the window ends at {format_time(end)}"
            break
        measured = np.isfinite(spectra.values[:, spectra.fitted(rcmb)]).sum(axis=1)
        if (measured >= FEWEST_IONS).sum() < FULL * bins:
            continue
        parts = (msgspec.json.encode(_inputs(ctx)), spectra.start, spectra.values, spectra.errors)
        digest = hashlib.sha256(b"".join(bytes(part) for part in parts)).hexdigest()[:8]
        name = f"discovered-{format_time(start)[:10]}-{digest}"
        if pinned and pinned["name"] == name:
            return pinned
        try:
            found = discover(spectra, ctx.station.discovery, rcmb, workers=1)
        except ValueError as error:
            failure = f"; the window from {format_time(start)} failed: {error}"
            continue
        facts = {"name": name, "start": start, "end": end, "reason": found.reason}
        return found.profiles.to_document() | facts | {"settings": _plain(found.settings)}
    raise _NotYet(waiting + failure)


def _windows(ctx: Context, feed: Feed) -> Iterator[tuple[int, "Spectra"]]:
    """Windows that start on a spectrum: the very first, then at least a shift apart."""
    from ..rcmb.spectra import spectra_of

    rcmb, cycle = ctx.station.rcmb, ctx.station.instrument(feed.instrument).cycle
    start = feed.first // rcmb.step * rcmb.step
    while start < feed.last:
        end = start + rcmb.window_length
        spectra = spectra_of(ctx.samples(feed.instrument, start, end), rcmb, cycle)
        spectra = spectra.between(start, end)
        if not len(spectra):
            start = end // rcmb.step * rcmb.step
        elif spectra.start[0] > start:
            start = int(spectra.start[0])
        else:
            yield start, spectra
            start += rcmb.shift_length // rcmb.step * rcmb.step


STEPS = [Discovery()]
