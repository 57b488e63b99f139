"""One window: its runs, and the mean and spread of those that are accepted."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..rcmb import Apportioned, SourceModel, Spectra, Window
from ..rcmb.balance import balance, overall_ratio, whole_profiles
from ..sources.doubt import with_sums
from .criteria import Criterion
from .runs import Protocol
from .seasons import Season


@dataclass(frozen=True)
class WindowRuns:
    """What is kept of a window. Where no run is accepted, profiles and means are NaN."""

    window: Window
    bins: int
    sources: tuple[str, ...]
    a_values: Floats
    """(run, constrained source)."""
    q_ratio: Floats
    criteria: list[Criterion]
    """Those in force."""
    accepted: Bools
    profiles: Floats
    """(source, m/z) over every measured m/z, each summing to one."""
    profile_errors: Floats
    means: Floats
    """Each source's mean contribution."""


def fit_window(
    spectra: Spectra, fitted: Bools, window: Window, season: Season, protocol: Protocol
) -> tuple[WindowRuns, Apportioned | None]:
    """`spectra` are the window's own. It gives contributions if it accepts a run."""
    settings, anchors, rng = (
        protocol.settings,
        season.anchors,
        window.random(protocol.settings.seed),
    )
    core = spectra.select(fitted)
    cells = core.cells(protocol.preparation)
    a_values = np.tile(anchors.largest, (settings.runs, 1))
    a_values = anchors.draw(settings.runs, rng) if settings.random_a else a_values
    runs = protocol.run(core, cells, anchors, a_values, rng)
    accepted, rows = runs.accepted(season.set_aside), None
    profiles, errors = np.full((2, len(runs.sources), len(fitted)), np.nan)
    means = np.full(len(runs.sources), np.nan)
    if accepted.any():
        g, f = runs.contributions[accepted], runs.profiles[accepted]
        mean = g.mean(axis=0)
        # Weighted by mass, so that mean contributions times mean profiles keep the runs' fit.
        weights = g.sum(axis=1)[:, :, None] + 1e-300
        mean_f = (weights * f).sum(axis=0) / weights.sum(axis=0)
        full = whole_profiles(spectra, fitted, mean, mean_f, profiles)
        mass = np.maximum(full.sum(axis=1), 1e-300)
        profiles, mean = full / mass[:, None], mean * mass
        errors[:, fitted] = f.std(axis=0) / mass[:, None]
        spread = (g * mass @ with_sums(runs.sources)).std(axis=0)
        ratio = overall_ratio(spectra, mean @ profiles)
        model = SourceModel(runs.sources, spectra.mz, fitted, profiles, np.empty(0), ratio)
        rows = balance(spectra, cells, model, mean, spread)
        means = rows.contributions.mean(axis=0)
    in_force = [each for each in runs.criteria if each.name not in season.set_aside]
    return WindowRuns(
        window, len(spectra), runs.sources, a_values, runs.q_ratio, in_force, accepted,
        profiles, errors, means,
    ), rows  # fmt: skip
