"""The whole protocol: a seasonal step, then rolling windows of runs that criteria select."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Bools
from ..pmf.batch import in_parallel
from ..rcmb import Apportioned, ProfileSet, Spectra, Window, plan_windows
from ..settings.protocol import ProtocolSettings
from ..settings.rcmb import RcmbSettings
from .anchors import Anchors, ooa_names, published_profiles
from .result import ProtocolResult, Totals
from .runs import Protocol
from .seasons import Season, by_season, study_season
from .window import WindowRuns, fit_window

CANDIDATES = ("HOA", "COA", "BBOA")
BINS_A_FACTOR = 4


def fit_protocol(
    spectra: Spectra,
    given: ProfileSet | None = None,
    settings: ProtocolSettings | None = None,
    *,
    preparation: RcmbSettings | None = None,
    timezone: str = "UTC",
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> ProtocolResult:
    """Rolling PMF with constrained primary factors and free oxygenated ones.

    `spectra` come from `prepare_spectra` with `settings.preparation()`. Every profile in `given`
    is an anchor, and its bounds cap the a-values. Without any, each season gets its own anchors
    from the typical published profiles. `progress` is told the windows done, and of how many.
    """
    settings = settings or ProtocolSettings()
    protocol = Protocol(settings, settings.preparation(preparation or RcmbSettings()), timezone)
    spectra = spectra.select(np.isfinite(spectra.values).sum(axis=0) > 0)
    for mz in (43, 44):
        if mz not in spectra.mz or not protocol.preparation.fits(mz):
            raise ValueError(
                f"the protocol needs org_{mz}, and no {settings.average} bin is half covered by it"
            )
    profiles = given or published_profiles(spectra.mz, settings.sources or CANDIDATES)
    fitted = np.isin(spectra.mz, profiles.fitted_mz(spectra.mz, protocol.preparation))
    if not np.isin([43, 44], spectra.mz[fitted]).all():
        raise ValueError("the profiles need values at m/z 43 and 44")
    anchors = Anchors.of(profiles, spectra.mz[fitted], settings)
    sources = (*anchors.sources, *ooa_names(settings.ooa))
    for name in set(anchors.sources) & set(ooa_names(settings.ooa)):
        raise ValueError(f"{name} names a free factor: leave that profile out, or rename it")
    spectra = spectra.take(2 * np.isfinite(spectra.values[:, fitted]).sum(axis=1) >= fitted.sum())
    windows = _windows(spectra, fitted, len(sources), protocol)

    def study(own: Sequence[Window]) -> Season:
        return study_season(core, own, anchors, protocol, adapt=given is None)

    def fit(job: tuple[Window, Season]) -> tuple[WindowRuns, Apportioned | None]:
        own = spectra.take(slice(*np.searchsorted(spectra.start, job[0])))
        return fit_window(own, fitted, *job, protocol)

    core = spectra.select(fitted)
    seasons = tuple(in_parallel(study, by_season(windows, timezone), workers))
    jobs = [(window, season) for season in seasons for window in season.windows]
    totals, done = Totals(spectra, sources), []
    for window, rows in in_parallel(fit, jobs, workers):
        done.append(window)
        if rows is not None:
            totals.add(window, rows)
        if progress:
            progress(len(done), len(jobs))
    if not totals.runs.any():
        raise ValueError(_why_none(done))
    found = {name for window in done if window.accepted.any() for name in window.sources}
    sources = tuple(name for name in sources if name in found)
    return ProtocolResult(
        settings, spectra, fitted, sources, seasons, tuple(done), totals.runs,
        *totals.means(sources),
    )  # fmt: skip


def _windows(spectra: Spectra, fitted: Bools, factors: int, protocol: Protocol) -> list[Window]:
    """Those with enough samples for so many factors."""
    least = BINS_A_FACTOR * factors
    if fitted.sum() <= factors:
        raise ValueError(f"{fitted.sum()} fitted m/z are too few for {factors} factors")
    windows = [
        window
        for window in plan_windows(spectra.start, protocol.preparation)
        if len(np.unique(spectra.sample[slice(*np.searchsorted(spectra.start, window))])) >= least
    ]
    if not windows:
        raise ValueError(
            f"no window holds the {least} spectra that {factors} factors need: give a longer "
            "record or --window, or a shorter --average"
        )
    return windows


def _why_none(windows: Sequence[WindowRuns]) -> str:
    failed: Counter[str] = Counter()
    for window in windows:
        failed.update({each.name: int((~each.met).sum()) for each in window.criteria})
    counts = ", ".join(f"{count} fail {name}" for name, count in failed.most_common(3) if count)
    return (
        f"no run meets all criteria ({counts}): try more --runs, other --sources or wider a-values"
    )
