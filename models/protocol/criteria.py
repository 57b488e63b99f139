"""What a run must show to be accepted: its tracers, daily cycles and marker ions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, local_times
from ..rcmb import Spectra
from ..settings import DAY, HOUR
from ..settings.protocol import ProtocolSettings
from ..sources.kinds import family_named
from ..sources.tracers import FEWEST_BINS

TRACERS = {"HOA": ("bc_ff", "nox"), "BBOA": ("bc_bb", "levoglucosan")}
FEWEST_MEAL_BINS = 3
PRESENT = 1e-4
"""The fraction of a profile from which an ion counts as part of it."""


class Criterion(NamedTuple):
    """The outcome of one test in each run."""

    source: str
    test: str
    scores: Floats
    met: Bools

    @property
    def name(self) -> str:
        return f"{self.source}_{self.test}"


def judge(
    spectra: Spectra,
    sources: Sequence[str],
    g: Floats,
    f: Floats,
    settings: ProtocolSettings,
    timezone: str,
) -> list[Criterion]:
    """Every test that these spectra allow, of g (run, bin, source) and f (run, source, m/z).

    The last `settings.ooa` sources are the free ones.
    """
    constrained = len(sources) - settings.ooa
    found = []
    for a, name in enumerate(sources[:constrained]):
        family = family_named(name)
        kin = np.array([family_named(other) == family for other in sources])
        tests = [*_tracer_tests(spectra, family, g, kin, settings)]
        if family == "COA":
            tests += _lunch_test(spectra, g[:, :, a], settings, timezone)
        if family == "BBOA" and 60 in spectra.mz:
            at_60 = g.sum(axis=1) * f[:, :, spectra.mz == 60][:, :, 0]
            share = at_60[:, kin].sum(axis=1) / np.maximum(at_60.sum(axis=1), 1e-300)
            tests.append(("mz60", share, share >= settings.min_mz60))
        found += [Criterion(name, *test) for test in tests]

    f43, f44 = (f[:, :, spectra.mz == mz][:, :, 0] for mz in (43, 44))
    for a in range(constrained, len(sources) - 1):
        found += [
            Criterion(sources[a], test, ion[:, a], ion[:, a] > PRESENT)
            for test, ion in (("f43", f43), ("f44", f44))
        ]
    primary = [family_named(name) != "OOA" for name in sources]
    aged = f44[:, -1] > f44[:, primary].max(axis=1, initial=PRESENT)
    return [*found, Criterion(sources[-1], "f44", f44[:, -1], aged)]


def correlations(tracer: Floats, g: Floats) -> Floats:
    """Pearson's r of a tracer with each source of g (..., bin, source), 0 for a flat one."""
    known = ~np.isnan(tracer)
    x, y = tracer[known] - tracer[known].mean(), g[..., known, :]
    y = y - y.mean(axis=-2, keepdims=True)
    return x @ y / np.maximum(np.linalg.norm(x) * np.linalg.norm(y, axis=-2), 1e-300)


def usable_tracers(spectra: Spectra, family: str) -> dict[str, Floats]:
    """Total black carbon stands in for its fossil part."""
    series = {
        name: values
        for name, values in spectra.tracer_series.items()
        if np.isfinite(values).sum() >= FEWEST_BINS and np.nanmax(values) > np.nanmin(values)
    }
    names = [name for name in TRACERS.get(family, ()) if name in series]
    if family == "HOA" and "bc_ff" not in series and "bc_880" in series:
        names.append("bc_880")
    return {name: series[name] for name in names}


def _tracer_tests(
    spectra: Spectra, family: str, g: Floats, kin: Bools, settings: ProtocolSettings
) -> Iterator[tuple[str, Floats, Bools]]:
    """A source must follow its tracer, and better than any other source does."""
    for name, tracer in usable_tracers(spectra, family).items():
        own = correlations(tracer, g[:, :, kin].sum(axis=2, keepdims=True))[:, 0]
        others = correlations(tracer, g[:, :, ~kin]).max(axis=1)
        yield name, own, (own >= settings.min_r) & (own > others)


def _lunch_test(
    spectra: Spectra, cooking: Floats, settings: ProtocolSettings, timezone: str
) -> Iterator[tuple[str, Floats, Bools]]:
    hours = local_times((spectra.start + spectra.end) // 2, timezone) % DAY / HOUR
    lunch, morning = ((a <= hours) & (hours < b) for a, b in (settings.lunch, settings.morning))
    if min(lunch.sum(), morning.sum()) >= FEWEST_MEAL_BINS:
        least = 1e-3 * cooking.mean(axis=1) + 1e-300
        ratio = cooking[:, lunch].mean(axis=1) / np.maximum(cooking[:, morning].mean(axis=1), least)
        yield "lunch", ratio, ratio > settings.min_lunch
