"""Event `unit_step`: a variable has moved about 1000-fold, and stays there."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from math import log10
from typing import NamedTuple

import numpy as np

from ....connectors import catalogue
from ....connectors.data.observations import Floats, Observations
from ....connectors.data.times import DAY, HOUR, whole_bins
from ....connectors.store.feeds import Feed
from ....connectors.store.notes import Event
from ....models.checks.units import REACH, unit_steps
from ...engine.context import Context
from ...engine.sources import EVENTS, Change
from ...engine.step import Step
from ...engine.tasks import FeedSpanTask
from . import findings
from .findings import UNIT, command, moment
from .surroundings import judged, surrounded

# A spectrum's single channels come and go, so its sum is judged.
_SPECTRA = ("org", "dndlogdp", "mz", "signal", "cps")
_NAMES_SHOWN = 5


class Jump(NamedTuple):
    time: int
    variable: str
    ratio: float
    is_new: bool


class UnitSteps(Step[FeedSpanTask]):
    """Judges closed hourly means, so a flag or a calibration that mends a step also ends it."""

    name = "unit_steps"
    writes = (EVENTS,)
    in_refits = False
    longest_task = 120 * DAY

    def touched(self, ctx: Context, change: Change) -> Iterable[FeedSpanTask]:
        if change.start < ctx.closed(change.instrument) or findings.recall(
            ctx, change.instrument, UNIT, list
        ):
            yield FeedSpanTask(*whole_bins(change.start, change.end, HOUR), change.instrument)

    def run(self, ctx: Context, task: FeedSpanTask) -> None:
        if (feed := ctx.feed(task.instrument)) is None:
            return
        known = findings.recall(ctx, task.instrument, UNIT, list[Jump]) or []
        read = partial(_closed_means, ctx, feed)
        data = surrounded(read, feed, task.span, 2 * REACH, max(feed.cadence, HOUR))
        low, high = judged(data, task.span, REACH)
        names, values = _watched(data)
        new = (
            Jump(int(data.start[s.row]), names[s.column], s.ratio, s.is_new)
            for s in unit_steps(values)
        )
        jumps = [jump for jump in new if low <= jump.time < high]
        jumps = sorted(jumps + [jump for jump in known if not low <= jump.time < high])
        if jumps or known:
            findings.note(ctx, task.instrument, UNIT, jumps)
            # In a chamber, such steps are the experiment.
            findings.report(
                ctx, task.instrument, UNIT, [] if ctx.station.aging else [*_events(feed, jumps)]
            )

    def settings(self, ctx: Context) -> object:
        return ctx.station.aging is None


def _closed_means(ctx: Context, feed: Feed, start: int, end: int) -> Observations:
    """Those with a value. A sample of several hours counts once."""
    rows = ctx.aligned(feed.instrument, start, min(end, feed.closed))
    repeated = np.zeros(len(rows), bool)
    if "long_sample" in rows.labels:
        label = rows.label("long_sample")
        repeated[1:] = (label[1:] == label[:-1]) & (label[1:] != "")
    return rows.data.take(~repeated & ~np.isnan(rows.data.values).all(axis=1))


def _watched(data: Observations) -> tuple[list[str], Floats]:
    groups = _groups(data.variables)
    values = np.empty((len(data), len(groups)))
    for at, columns in enumerate(groups.values()):
        own = data.values[:, columns]
        values[:, at] = np.where(np.isnan(own).all(axis=1), np.nan, np.nansum(own, axis=1))
    return list(groups), values


@lru_cache(maxsize=256)
def _groups(variables: tuple[str, ...]) -> dict[str, list[int]]:
    """The columns of each series that has a unit to change, and was measured as such."""
    groups = defaultdict(list)
    for column, name in enumerate(variables):
        family, known = name.partition("_")[0], catalogue.describe(name)
        if family in _SPECTRA and catalogue.members(family, [name]):
            groups[f"{family}_*"].append(column)
        elif not (name in (*catalogue.DERIVED, "rain", "wd") or (known and known.unit == "1")):
            groups[name].append(column)
    return groups


def _events(feed: Feed, jumps: list[Jump]) -> Iterator[Event]:
    """A step lasts until the variable steps back. Variables that step together share an event."""
    spells: dict[int, list[tuple[Jump, int]]] = defaultdict(list)
    running: dict[str, Jump] = {}
    for jump in jumps:
        if begun := running.pop(jump.variable, None):
            spells[begun.time].append((begun, jump.time))
        if jump.is_new and (not begun or (begun.ratio > 1) == (jump.ratio > 1)):
            running[jump.variable] = jump
    for begun in running.values():
        spells[begun.time].append((begun, feed.last))
    for start, own in spells.items():
        names, end = sorted(jump.variable for jump, _ in own), max(end for _, end in own)
        ratio = own[0][0].ratio
        factor = 1000.0 ** max(round(abs(log10(ratio)) / 3), 1)
        shown = ", ".join(names[:_NAMES_SHOWN]) + " and more" * (len(names) > _NAMES_SHOWN)
        text = (
            f"{shown} {'rose' if ratio > 1 else 'fell'} about {factor:.0f}-fold at "
            f"{moment(start)}, as after a change of unit. If the later values are wrong, add a "
            f"calibration with slope = {1 / factor if ratio > 1 else factor:g} from then, or use "
            f"{command('erase', feed, start, end)}"
        )
        yield Event(feed.station, UNIT, feed.instrument, start, end, True, text)
