"""Many constrained PMF runs of one stretch of spectra."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..arrays import Bools, Floats
from ..pmf import Cells, Options, factorise, random_profiles
from ..rcmb import Spectra, resample_counts
from ..settings.protocol import ProtocolSettings
from ..settings.rcmb import RcmbSettings
from .anchors import Anchors, ooa_names
from .criteria import Criterion, judge

TOLERANCE = 1e-4
"""Resamples differ in Q by percents, so finer convergence would change nothing."""


@dataclass(frozen=True)
class Runs:
    sources: tuple[str, ...]
    a_values: Floats
    """(run, constrained source)."""
    contributions: Floats
    """(run, bin, source), to the fitted m/z."""
    profiles: Floats
    """(run, source, fitted m/z)."""
    q_ratio: Floats
    criteria: list[Criterion]

    def accepted(self, set_aside: Collection[str] = ()) -> Bools:
        met = [each.met for each in self.criteria if each.name not in set_aside]
        return np.all([np.ones(len(self.q_ratio), bool), *met], axis=0)


@dataclass(frozen=True)
class Protocol:
    """What all runs of a record share."""

    settings: ProtocolSettings
    preparation: RcmbSettings
    timezone: str

    def run(
        self,
        spectra: Spectra,
        cells: Cells,
        anchors: Anchors,
        a_values: Floats,
        rng: np.random.Generator,
    ) -> Runs:
        """A run for each row of `a_values`, on a bootstrap resample and from a random start."""
        free, count = self.settings.ooa, len(anchors.sources)
        options = Options(self.preparation.robust, tolerance=TOLERANCE)
        oxidised = int(np.searchsorted(spectra.mz, 44))
        g, f, q_ratio = [], [], []
        for own, counts in zip(a_values, resample_counts(spectra, len(a_values), rng), strict=True):
            limits, start = anchors.limits(own, free), random_profiles(cells, count + free, rng)
            start[:count] = rng.uniform(limits.low[:count], limits.high[:count])
            fit = factorise(cells._replace(counts=counts), start, limits, options)
            # Free factors come out in any order.
            order = [*range(count), *(count + np.argsort(fit.profiles[count:, oxidised]))]
            g.append(fit.contributions[:, order])
            f.append(fit.profiles[order])
            q_ratio.append(fit.q_true / max(fit.q_expected, 1))
        sources, g, f = (*anchors.sources, *ooa_names(free)), np.array(g), np.array(f)
        criteria = judge(spectra, sources, g, f, self.settings, self.timezone)
        return Runs(sources, a_values, g, f, np.array(q_ratio), criteria)
