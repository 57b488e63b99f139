"""Why a view has nothing to draw, and where its data is."""

from collections.abc import Sequence

import numpy as np

from ....connectors.catalogue import describe, is_housekeeping
from ....connectors.data.flags import INVALID, MISSING
from ....connectors.data.observations import Bools, Observations
from ....connectors.data.times import DAY
from ....connectors.store.feeds import Feed
from ....stream.engine.columns import ONE
from ....stream.engine.sources import ALIGNED, Table
from ....stream.flow import product
from ....stream.qc.stored_samples import checked_samples
from ..document import Report
from .place_view import PlaceView
from .view import View


def model_notes(report: Report, shown: PlaceView, views: Sequence[View]) -> None:
    """What the steps behind these views' tables say of themselves, if they are not well."""
    tables = {table for view in views for table in view.tables}
    subjects = {step.name for step in product().steps if tables.intersection(step.tables)}
    for row in shown.run.live.notes.health(shown.place.name):
        if row.subject in subjects and row.state != "ok":
            report.warning(f"{row.subject} ({row.state}): {row.message}")


def whereabouts(report: Report, shown: PlaceView, views: Sequence[View]) -> None:
    """A line for each of the views' tables and feeds that has nothing valid in the range."""
    report.section("Not in this range")
    tables = dict.fromkeys(table for view in views for table in view.tables if table.charts)
    for table in tables:
        for part in shown.parts(table):
            _elsewhere(report, shown, f"Results for {table.title}", table, shown.place.name, part)
    kinds = {kind for view in views for kind in view.kinds}
    for feed in shown.feeds():
        if shown.place.is_city or not kinds or shown.kind(feed.instrument) in kinds:
            name = f"Samples of {shown.feed_name(feed)}"
            if reason := _why_invalid(shown, feed):
                report.warning(f"{name} are invalid here: {reason}")
            else:
                _elsewhere(report, shown, name, ALIGNED, *feed.name)


def strays(report: Report, shown: PlaceView) -> None:
    """Name the early samples that the record's span leaves out."""
    if not (record := shown.place.extent(shown.config, shown.run)) or shown.start != record[0]:
        return
    if (time := min(feed.first for feed in shown.feeds())) < record[0]:
        day = shown.day(time)
        report.text(
            f"Samples of {day} lie over a year before the rest, and are left out.",
            day=day * shown.on_page,
        )


def _elsewhere(
    report: Report, shown: PlaceView, name: str, table: Table, owner: str, part: str
) -> None:
    key = table.name, owner, part
    extent = shown.run.extent(*key)
    before = shown.run.live.results.latest(*key, before=shown.end).data.end
    if not extent or (len(before) and before[0] > shown.start):
        return
    nearest = int(before[0]) if len(before) else min(extent[0] + shown.end - shown.start, extent[1])
    first, last = shown.day(extent[0]), shown.day(extent[1] - 1)
    gap = ", with a gap here" * (extent[0] < shown.start and shown.end < extent[1])
    report.text(f"{name} run from {first} to {last}{gap}.", day=shown.day(nearest - 1))


def _why_invalid(shown: PlaceView, feed: Feed) -> str:
    """The flags of its last day in the range, if they leave no value of the air."""
    end = min(shown.end, feed.last)
    if feed.remote or end <= shown.start:
        return ""
    store = shown.run.live
    samples = checked_samples(store, shown.config, feed, max(shown.start, end - DAY), end)
    codes = [
        code for code, cells in samples.flags.items() if code in INVALID | MISSING and cells.any()
    ]
    if not codes or holds_values(samples, shown.kind(feed.instrument)).any():
        return ""
    stated = (row for row in store.notes.health(feed.station) if row.subject == feed.instrument)
    reason = next((row.message for row in stated if row.state == "invalid"), "")
    return reason or f"they carry flag {', '.join(map(str, sorted(codes)))}."


def holds_values(samples: Observations, kind: str) -> Bools:
    """The rows with a valid value of what this kind of instrument is for."""

    def counts(name: str) -> bool:
        known = describe(name)
        sent_along = known is not None and known.kinds == ("weather",) != (kind,)
        return not (sent_along or is_housekeeping(name) or ALIGNED.unit(name) == ONE)

    main = samples.select(filter(counts, samples.variables))
    return np.isfinite(main.masked().values).sum(axis=1) > 0
