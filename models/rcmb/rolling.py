"""Rolling relaxed chemical mass balance (Heikkinen et al., 2021)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..pmf.batch import in_parallel
from ..settings.rcmb import RcmbSettings
from ..sources.doubt import SUMS, sum_members, variances
from .balance import Apportioned
from .diagnostics import UnexplainedSource, marker_fractions, unexplained_sources
from .profiles import ProfileSet
from .spectra import Spectra, signal_names
from .window_fit import WindowFit, fit_window
from .windows import Window, plan_windows


@dataclass(frozen=True)
class RcmbResult:
    given: ProfileSet
    settings: RcmbSettings
    rows: Apportioned
    mz: Ints
    profiles: Floats
    """(source, m/z) over every measured m/z: the mean over windows, each summing to one."""
    windows: tuple[WindowFit, ...]
    skipped: dict[Window, str]
    """Windows that could not be fitted, and why."""
    errors_estimated: bool
    tracers: dict[str, Floats]
    """Each tracer's value in each row."""

    @property
    def sources(self) -> tuple[str, ...]:
        return source_names(self.windows)

    @property
    def markers(self) -> dict[str, Floats]:
        return marker_fractions(self.mz, self.profiles)

    @property
    def unexplained(self) -> list[UnexplainedSource]:
        rows = self.rows
        return unexplained_sources(rows.start, rows.repeating, rows.excess_mz, self.settings)

    @property
    def mean_errors(self) -> dict[str, Floats]:
        """Of the means of `sources` and of the `sums`: the part of the errors that bins share."""
        k, total = len(self.sources), np.zeros(len(self.sources) + len(SUMS))
        for fit in self.windows:
            model, g = fit.model, fit.rows.contributions.mean(axis=0, keepdims=True)
            own = [*map(self.sources.index, model.sources), *range(k, len(total))]
            shared = variances(model.doubt, g)[0] if len(model.doubt) else 0
            total[own] += np.sqrt((model.spread * g.sum()) ** 2 + shared) / len(self.windows)
        return {"sources": total[:k], "sums": total[k:]}

    def correlations(self, tracer: str) -> Floats:
        """Pearson's r of a tracer with each source."""
        known = ~np.isnan(self.tracers[tracer])
        series = np.column_stack([self.tracers[tracer], self.rows.contributions])[known]
        series = series - series.mean(axis=0)
        sizes = np.linalg.norm(series, axis=0)
        series /= np.where(sizes > 0, sizes, np.nan)
        return series[:, 0] @ series[:, 1:]

    def contribution_columns(self) -> dict[str, Any]:
        rows = self.rows
        times = {"start": rows.start, "end": rows.start + self.settings.step}
        stamps = {name: column.view("datetime64[us]") for name, column in times.items()}
        scaling = {"org_ratio": rows.org_ratio, "coverage": rows.coverage}
        return stamps | rows.columns(self.sources) | scaling

    def profile_columns(self) -> dict[str, Any]:
        names = {"variable": list(signal_names(self.mz))}
        return names | dict(zip(self.sources, self.profiles, strict=True))


def fit_rcmb(
    spectra: Spectra,
    profiles: ProfileSet,
    settings: RcmbSettings | None = None,
    *,
    workers: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> RcmbResult:
    """Apportion spectra to sources whose profiles may vary within bounds from window to window.

    `spectra` must come from `prepare_spectra` with the same settings. `progress` is told how
    many windows are done, and of how many.
    """
    settings = settings or RcmbSettings()
    if not len(spectra):
        raise ValueError(
            f"no {settings.average} bin is half covered by valid organic spectra "
            "(columns such as org_44)"
        )
    windows = plan_windows(spectra.start, settings)
    outcomes = in_parallel(lambda w: try_window(spectra, profiles, w, settings), windows, workers)
    fits, skipped = [], {}
    for done, (window, outcome) in enumerate(zip(windows, outcomes, strict=True), 1):
        if isinstance(outcome, str):
            skipped[window] = outcome
        else:
            fits.append(outcome)
        if progress:
            progress(done, len(windows))
    if not fits:
        raise ValueError(skipped[windows[0]])
    rows, estimated = combine_windows(fits), bool(spectra.estimated.any())
    mz, mean = mean_profiles(fits)
    tracers = spectra.take(np.isin(spectra.start, rows.start)).tracer_series
    return RcmbResult(profiles, settings, rows, mz, mean, tuple(fits), skipped, estimated, tracers)


def try_window(
    spectra: Spectra, profiles: ProfileSet, window: Window, settings: RcmbSettings
) -> WindowFit | str:
    """A window's fit, or the reason why it has none."""
    try:
        return fit_window(spectra, profiles, window, settings)
    except ValueError as error:
        return str(error)


def source_names(fits: Sequence[WindowFit]) -> tuple[str, ...]:
    """The given sources, which every window has, then those that some have added."""
    everywhere = [
        name for name in fits[0].model.sources if all(name in f.model.sources for f in fits)
    ]
    return (*everywhere, *sorted({n for fit in fits for n in fit.model.sources} - set(everywhere)))


def combine_windows(fits: Sequence[WindowFit]) -> Apportioned:
    """Each bin's mean over the windows that hold it. Its error adds the spread between them."""
    sources, fits = source_names(fits), sorted(fits, key=lambda fit: fit.window)
    parts = [fit.rows.spread_over(fit.model.sources, sources) for fit in fits]
    joined = Apportioned(
        *(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Apportioned))
    )
    joined = joined.take(np.argsort(joined.start, kind="stable"))
    _, first, counts = np.unique(joined.start, return_index=True, return_counts=True)

    def mean(values: Floats) -> Floats:
        return (np.add.reduceat(values, first).T / counts).T

    averaged = ("contributions", "org", "org_ratio", "q_ratio", "variation", "repeating")
    means = {name: mean(getattr(joined, name)) for name in averaged}
    between = joined.contributions - np.repeat(means["contributions"], counts, axis=0)
    errors = np.sqrt(mean(joined.errors**2 + between**2))
    sum_errors = np.sqrt(mean(joined.sum_errors**2 + (between @ sum_members(sources)) ** 2))
    return replace(joined.take(first), errors=errors, sum_errors=sum_errors, **means)


def mean_profiles(fits: Sequence[WindowFit]) -> tuple[Ints, Floats]:
    """The m/z of any window, and the profiles weighted by each source's mass in each window."""
    mz = np.unique(np.concatenate([fit.model.mz for fit in fits]))
    sources = source_names(fits)
    total, weight = np.zeros((2, len(sources), len(mz)))
    for fit in fits:
        mass = fit.rows.contributions.sum(axis=0)[:, None] + 1e-30
        rows = np.array([sources.index(name) for name in fit.model.sources])
        own = np.ix_(rows, np.searchsorted(mz, fit.model.mz))
        total[own] += mass * fit.model.profiles
        weight[own] += mass
    mean = total / np.maximum(weight, 1e-300)
    return mz, mean / mean.sum(axis=1, keepdims=True)
