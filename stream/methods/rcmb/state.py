"""The documents in which the rCMB steps keep a station's profiles, bins and window fits."""

import hashlib
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from ....connectors.data.times import DAY, HOUR, Span, format_time, parse_time, whole_bins
from ....models.settings import duration
from ....models.settings.rcmb import tracer_named
from ...engine.context import Context
from ...engine.sources import Document, Documents
from ...engine.tasks import HISTORY
from .config import RcmbConfig
from .tables import OA_SOURCES

if TYPE_CHECKING:
    from ....models.rcmb import Spectra, Window, WindowFit

DISCOVERED, BASIS = Document("profiles/discovered"), Document("rcmb/basis")
PROFILE_FILE = Document("rcmb/file")
"""A digest of the file, settings and code that the profiles of the basis come from."""
BINS, STAMPS, FITS = Document("rcmb/bins/"), Document("rcmb/stamp/"), Document("rcmb/fit/")
BLOCK = 10 * DAY


class Basis(msgspec.Struct, frozen=True):
    """All that a station's fits depend on besides its spectra."""

    settings: RcmbConfig
    cycle: str | None
    profiles: dict[str, Any]
    digest: str = ""

    @property
    def uses_tracers(self) -> bool:
        return self.settings.tracers and self.profiles.get("soft", False)


class Bins(msgspec.Struct):
    """The closed bins of one block that have a spectrum, each with a checksum of it."""

    basis: str
    checksums: dict[int, int]


class Stamp(msgspec.Struct):
    """What a window was last fitted to, and why that gave no fit, if so."""

    basis: str
    input: str
    problem: str = ""


class Planned(NamedTuple):
    window: "Window"
    bins: list[int]
    input: str
    """A digest of the basis, the spectra and their tracers."""

    def is_met_by(self, stamp: Stamp | None) -> bool:
        return stamp is not None and stamp.input == self.input


def digest(value: Any) -> str:
    return hashlib.blake2b(msgspec.msgpack.encode(value), digest_size=12).hexdigest()


def named(kind: Document, start: int) -> Document:
    return kind.at(format_time(start))


def stored_basis(documents: Documents) -> Basis | None:
    body = documents.get(BASIS)
    return _decode_basis(body) if body else None


def stored_bins(ctx: Context, basis: Basis, block: int) -> dict[int, int]:
    body = ctx.document(named(BINS, block))
    bins = msgspec.msgpack.decode(body, type=Bins) if body else None
    return bins.checksums if bins and bins.basis == basis.digest else {}


def stored_stamp(documents: Documents, start: int) -> Stamp | None:
    body = documents.get(named(STAMPS, start))
    return msgspec.msgpack.decode(body, type=Stamp) if body else None


def stored_fit(documents: Documents, start: int) -> "WindowFit | None":
    from ....models.rcmb import WindowFit

    body = documents.get(named(FITS, start))
    return WindowFit.from_bytes(body) if body else None


def newest_fit(documents: Documents, until: int | None = None) -> "WindowFit | None":
    """The last window fitted on the present basis that starts before `until`, or else the next.

    Its `model` holds the station's fitted `sources`, `mz` and `profiles`.
    """
    basis, starts = stored_basis(documents), list(map(parse_time, documents.keys(FITS)))
    before = [start for start in starts if until is None or start < until]
    for start in [*reversed(before), *starts[len(before) :]]:
        stamp = stored_stamp(documents, start)
        if basis and stamp and stamp.basis == basis.digest:
            return stored_fit(documents, start)
    return None


def reach(basis: Basis) -> int:
    """How far a bin can affect which windows there are: a short record's one window spans two."""
    return 2 * basis.settings.window_length


def planned_windows(ctx: Context, basis: Basis, start: int, end: int) -> list[Planned]:
    """The windows that the whole record has over a span, from the bins near it alone."""
    import numpy as np

    from ....models.rcmb import plan_windows

    margin = reach(basis) + basis.settings.window_length
    checksums: dict[int, int] = {}
    for block in range(*whole_bins(start - margin, end + margin, BLOCK), BLOCK):
        checksums |= stored_bins(ctx, basis, block)
    starts = np.array(sorted(checksums), np.int64)
    planned = []
    for window in plan_windows(starts, basis.settings):
        if window.start < end and window.end > start:
            bins = starts[slice(*np.searchsorted(starts, window))].tolist()
            contents = [(time, checksums[time]) for time in bins]
            planned.append(Planned(window, bins, digest((basis.digest, window, contents))))
    return planned


def read_spectra(ctx: Context, basis: Basis, start: int, end: int) -> "Spectra":
    """The bins that start in a span."""
    from ....models.rcmb import Spectra
    from .spectra import spectra_of

    settings, cycle = basis.settings, duration(basis.cycle) if basis.cycle else 0
    binned = partial(spectra_of, settings=settings, cycle=basis.cycle)

    def within(low: int, high: int) -> Spectra:
        span = low - cycle, high + settings.step + cycle
        return ctx.of_samples(settings.feed, span, basis.digest, binned).between(low, high)

    if end - start <= HISTORY:
        return within(start, end)
    # Whole blocks, which windows and steps then share.
    blocks = range(*whole_bins(start, end, BLOCK), BLOCK)
    return Spectra.concat([within(block, block + BLOCK) for block in blocks]).between(start, end)


def measures_tracers(ctx: Context, instrument: str) -> bool:
    feed = ctx.feed(instrument)
    names = ctx.variables(feed.instrument) if feed else ()
    # The checks split black carbon by fuel, from any of its wavelengths.
    return any(tracer_named(name) or name.startswith(("bc_", "babs_")) for name in names)


def tracer_feeds(ctx: Context) -> list[str]:
    return [name for name in sorted(ctx.feeds()) if measures_tracers(ctx, name)]


def with_station_tracers(ctx: Context, spectra: "Spectra") -> "Spectra":
    from .spectra import with_tracers

    if not len(spectra):
        return spectra
    span = whole_bins(int(spectra.start[0]), int(spectra.end[-1]), HOUR)
    return with_tracers(spectra, (ctx.aligned(name, *span).data for name in tracer_feeds(ctx)))


def record_span(ctx: Context, feed_name: str) -> Span:
    """Where the feed has samples or the station has rows."""
    feed = ctx.feed(feed_name)
    spans = [(feed.first, feed.last)] if feed else []
    spans += filter(None, [ctx.extent(OA_SOURCES)])
    return min((span[0] for span in spans), default=0), max((span[1] for span in spans), default=0)


@lru_cache(maxsize=64)
def _decode_basis(body: bytes) -> Basis:
    return msgspec.msgpack.decode(body, type=Basis)
