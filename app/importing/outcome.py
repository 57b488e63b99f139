"""What became of an import's samples, in words."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from ...connectors.data.edits import TOPIC, FeedName, Import, decode_edit
from ...connectors.data.instrument_status import flag_status
from ...connectors.data.observations import Bools
from ...connectors.data.pieces import Pieces, cut
from ...connectors.exports.tables import valid_rows
from ...connectors.formats.reading import listing
from ...connectors.store import Store
from ...connectors.store.series import are_same
from ...stream.config import Config
from ...stream.qc.checked import checked

log = logging.getLogger(__name__)
_SAMPLES_A_CHECK = 500


class Comparison(NamedTuple):
    """Imported samples beside the stored ones with the same starts."""

    differing: int
    absent: int
    variables: set[str]
    """Those that the stored ones have values for."""
    met: bool
    """Whether any has a stored one."""


def compare(
    store: Store, name: FeedName, parts: list[Pieces], *, values: bool = True
) -> Comparison:
    """Without `values`, it only counts the absent ones."""
    feed = store.feeds.get(*name)
    differing, absent, variables, met = 0, 0, set(), False
    for part, counting in _counting(parts):
        stored = np.zeros(len(part), bool)
        for span in cut(part.start, 0):
            if feed:
                rows = slice(*np.searchsorted(part.start, span))
                stored[rows] = np.isin(part.start[rows], store.samples.times(feed, *span).start)
        absent, met = absent + int((counting & ~stored).sum()), met or bool(stored.any())
        if not (feed and values and len(starts := part.start[counting & stored])):
            continue
        for span in store.samples.pieces(feed, int(starts[0]), int(starts[-1]) + 1):
            old, new = store.samples.read(feed, *span), part.starting_in(span)
            new = new.take(np.isin(new.start, starts[slice(*np.searchsorted(starts, span))]))
            _, was, now = np.intersect1d(old.start, new.start, return_indices=True)
            old = old.take(was)
            a, b = old.select(new.variables).values, new.values[now]
            rivals = ~np.isnan(a).all(axis=1)
            differing += int((rivals & ~are_same(a, b).all(axis=1)).sum())
            variables |= {old.variables[at] for at in np.flatnonzero(~np.isnan(old.values).all(0))}
    return Comparison(differing, absent, variables, met)


def _counting(parts: list[Pieces]) -> Iterator[tuple[Pieces, Bools]]:
    """Each with its rows that count. Where files have the same start, that is the last one's."""
    spans = [part.span for part in parts]
    for at, part in enumerate(parts):
        counting, (start, end) = np.ones(len(part), bool), spans[at]
        for later, span in zip(parts[at + 1 :], spans[at + 1 :], strict=True):
            if span[0] < end and start < span[1] and later.variables == part.variables:
                counting &= ~np.isin(part.start, later.start)
        yield part, counting


def refusals_of(store: Store, record: Import, arrival: int, *, running: bool) -> list[Exception]:
    origins = {file.origin for file in record.files}
    reasons = Counter(
        (row.reason, row.retry)
        for row in store.quarantine.since(arrival)
        if row.origin in origins
        or (row.topic == TOPIC and decode_edit(row.payload).id == record.id)
    )
    again = "If the config has changed, restart the service: it" if running else "The next start"
    return [
        ValueError(
            f"{count} of the import's messages went to quarantine: {reason}"
            + f". {again} tries them again" * retry
        )
        for (reason, retry), count in reasons.most_common(3)
    ]


def tell_changes(
    store: Store, name: FeedName, parts: list[Pieces], before: Comparison
) -> list[Exception]:
    feed, count = f"{name[1]} at {name[0]}", sum(map(len, parts))
    after = compare(store, name, parts, values=before.met)
    replaced, lost = before.differing - after.differing, before.variables - after.variables
    if replaced > 0 or lost:
        text = f"{max(replaced, 0) or 'Some'} earlier samples of {feed} are replaced"
        if lost:
            text += f", and lose {listing(sorted(lost))}. To keep all variables, import the "
            text += "earlier files and these in one command"
        log.warning("%s.", text)
    if after.differing:
        log.warning(
            "%d samples of %s keep their stored values: the imported ones were corrected before, "
            "or a numbered revision outranks them. --replace makes them current.",
            *(after.differing, feed),
        )
    known = store.feeds.ever(*name)
    starts = np.concatenate([data.start for data in parts])
    held = store.samples.rows("held", known, (starts.min(), starts.max() + 1)) if known else []
    future = int(np.isin(starts, [version.start for version in held]).sum())
    if after.absent > future:
        log.warning(
            "%d samples of %s stay out, since they were erased, shifted or renamed before. "
            "`undo` that edit, or use --replace.",
            *(after.absent - future, feed),
        )
    text = f"{future} samples of {feed} are held, as they lie in the future: check the time zone"
    if future == count:
        return [ValueError(text)]
    if future:
        log.warning("%s.", text)
    return []


def tell_validity(config: Config, name: FeedName, parts: list[Pieces]) -> None:
    feed, count = f"{name[1]} at {name[0]}", sum(map(len, parts))
    instrument, codes = config.station(name[0]).instrument(name[1]), set()
    for data in chain(*parts):
        for first in range(0, len(data), _SAMPLES_A_CHECK):
            own = checked(data.take(slice(first, first + _SAMPLES_A_CHECK)), instrument)
            if not np.isnan(own.masked().select(data.variables).values).all():
                if invalid := sum(
                    int((~valid_rows(flag_status(part))).sum()) for part in chain(*parts)
                ):
                    log.info("%d of the %d samples of %s are marked invalid.", invalid, count, feed)
                return
            codes |= own.flags.keys()
    why = (
        f"invalid (flags {listing([f'{code:03d}' for code in sorted(codes)])})"
        if codes
        else "empty"
    )
    log.warning("All %d samples of %s are %s, so no result uses them.", count, feed, why)
