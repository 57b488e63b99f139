"""The seasonal step: which primary sources a season has, and their profiles at this site."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from msgspec import structs

from ..arrays import Floats
from ..rcmb import Spectra, Window
from ..seasons import season_spans
from ..settings import DAY
from ..settings.soc import SEASON_STARTS
from .anchors import Anchors
from .criteria import correlations, usable_tracers
from .runs import Protocol, Runs

ONE_SEASON = 120 * DAY
RUNS = 30
SITE_A_VALUE = 1.0
"""How far a site's own profile may lie from the typical published one."""
SMOKE_F60, TRACED_F60, TRACED = 0.018, 0.009, 0.5
"""The f60 from which a free factor is smoke, and the same if it follows a tracer with this r."""
ATTAINABLE = 0.2
"""A criterion that fewer of a season's runs meet would leave it without results."""


@dataclass(frozen=True)
class Season:
    span: Window
    windows: tuple[Window, ...]
    anchors: Anchors
    set_aside: tuple[str, ...]
    """Criteria that hardly any run of the whole season meets."""


def by_season(windows: Sequence[Window], timezone: str) -> list[list[Window]]:
    """Windows by the season of their middle. A record of up to 120 days is one season."""
    if windows[-1].end - windows[0].start <= ONE_SEASON:
        return [list(windows)]
    middles = np.array([sum(window) // 2 for window in windows])
    firsts = season_spans(middles, SEASON_STARTS, timezone)[0]
    return [list(compress(windows, firsts == first)) for first in np.unique(firsts)]


def study_season(
    spectra: Spectra, windows: Sequence[Window], anchors: Anchors, protocol: Protocol, adapt: bool
) -> Season:
    """Fit a season's fitted m/z as a whole. With `adapt`, the anchors become the site's own."""
    span, settings = Window(windows[0].start, windows[-1].end), protocol.settings
    spectra = spectra.take(slice(*np.searchsorted(spectra.start, span)))
    cells, rng = spectra.cells(protocol.preparation), span.random(settings.seed + 1)
    choose, kept = adapt and not settings.sources, anchors

    def run(anchors: Anchors, more: int = 0) -> Runs:
        widest = np.full(len(anchors.sources), SITE_A_VALUE) if adapt else anchors.largest
        own = replace(protocol, settings=structs.replace(settings, ooa=settings.ooa + more))
        return own.run(spectra, cells, anchors, np.tile(widest, (RUNS, 1)), rng)

    if adapt and "BBOA" in kept.sources:
        others = kept.without(["BBOA"])
        smoke = _smoke(spectra, run(others, more=1), len(others.sources))
        if smoke is not None:
            own = np.array(kept.sources)[:, None] == "BBOA"
            kept = kept.moved_to(np.where(own, smoke, kept.profiles))
        elif choose:
            kept = others
    runs = run(kept)
    met = {each.name: each.met.mean() for each in runs.criteria}
    if choose and met.get("COA_lunch", 0) <= 0.5:
        kept = kept.without(["COA"])
        runs = run(kept)
    set_aside = tuple(each.name for each in runs.criteria if each.met.mean() < ATTAINABLE)
    if adapt:
        accepted = runs.accepted(set_aside)
        profiles = runs.profiles[accepted] if accepted.any() else runs.profiles
        kept = kept.moved_to(profiles.mean(axis=0)[: len(kept.sources)])
    return Season(span, tuple(windows), kept, set_aside)


def _smoke(spectra: Spectra, runs: Runs, constrained: int) -> Floats | None:
    """The mean profile of the free factor that is richest in m/z 60, if it is one of smoke."""
    if 60 not in spectra.mz:
        return None
    at_60, every = int(np.searchsorted(spectra.mz, 60)), np.arange(len(runs.profiles))
    richest = constrained + runs.profiles[:, constrained:, at_60].argmax(axis=1)
    profile = runs.profiles[every, richest].mean(axis=0)
    series = runs.contributions[every, :, richest].mean(axis=0)[:, None]
    tracers = usable_tracers(spectra, "BBOA").values()
    traced = any(correlations(tracer, series)[0] > TRACED for tracer in tracers)
    return profile if profile[at_60] > (TRACED_F60 if traced else SMOKE_F60) else None
