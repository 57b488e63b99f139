"""Organic mass spectra, averaged and weighted for a fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from ..alignment import align
from ..arrays import Bools, Floats, Ints, Times
from ..pmf import Cells, prepare
from ..settings import MINUTE
from ..settings.rcmb import TRACERS, RcmbSettings, tracer_named

TOTAL = "org"
_SIGNAL = re.compile(r"org_(\d+)")


@dataclass(frozen=True)
class Spectra:
    """One row a bin that has a spectrum, one column an m/z, in µg/m³."""

    mz: Ints
    start: Times
    end: Times
    values: Floats
    errors: Floats
    total: Floats
    """Total organics, where the feed reports them."""
    coverage: Floats
    share: Floats
    """How much of one sample the bin holds, at most 1."""
    sample: Times
    """Equal for bins that one long sample fills."""
    estimated: Bools
    """Rows with errors that the feed did not state."""
    tracers: Floats
    """A column for each of `TRACERS`."""

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Parts in order of time, over the m/z of all."""
        mz = np.unique(np.concatenate([part.mz for part in parts]))
        parts = [part.at(mz) for part in parts]
        return cls(mz, *(np.concatenate([getattr(p, name) for p in parts]) for name in _BY_ROW))

    def __len__(self) -> int:
        return len(self.start)

    @property
    def variables(self) -> tuple[str, ...]:
        return signal_names(self.mz)

    @property
    def tracer_series(self) -> dict[str, Floats]:
        columns = zip(TRACERS, self.tracers.T, strict=True)
        return {name: column for name, column in columns if not np.isnan(column).all()}

    @property
    def has_signal(self) -> bool:
        """Whether the cells are positive beyond chance. No single spectrum can decide that."""
        scaled = np.clip(np.nan_to_num(self.values / self.errors), -10, 10)
        return bool(scaled.sum() > 5 * np.linalg.norm(scaled))

    @property
    def summed(self) -> Floats:
        """The sum over m/z, with the mean spectrum standing in for missing cells."""
        return np.where(np.isnan(self.values), self._expected(), self.values).sum(axis=1)

    def take(self, rows: Any) -> Self:
        return type(self)(self.mz, *(getattr(self, name)[rows] for name in _BY_ROW))

    def at(self, mz: Ints) -> Self:
        """With these columns, which are NaN where it has none."""
        values, errors = np.full((2, len(self), len(mz)), np.nan)
        _, ours, theirs = np.intersect1d(self.mz, mz, return_indices=True)
        values[:, theirs], errors[:, theirs] = self.values[:, ours], self.errors[:, ours]
        return replace(self, mz=mz, values=values, errors=errors)

    def select(self, columns: Bools) -> Self:
        values, errors = (np.compress(columns, part, 1) for part in (self.values, self.errors))
        return replace(self, mz=self.mz[columns], values=values, errors=errors)

    def between(self, start: int, end: int) -> Self:
        """The bins that start in [start, end), and only the m/z measured in them."""
        part = self.take(slice(*np.searchsorted(self.start, [start, end])))
        return part.select(np.count_nonzero(~np.isnan(part.values), axis=0) > 0)

    def with_tracers(self, *tables: tuple[Any, Any, Sequence[str], Floats]) -> Self:
        """From tables of start, end, variables and values. Of several, a bin takes the mean."""
        sums, counts = np.zeros(self.tracers.shape), np.zeros(self.tracers.shape)
        for start, end, variables, values in tables if len(self) else ():
            bins = align(start, end, variables, values, step=int(self.end[0] - self.start[0]))
            _, ours, theirs = np.intersect1d(self.start, bins.start, return_indices=True)
            for title, column in zip(bins.variables, bins.values[theirs].T, strict=True):
                if name := tracer_named(title):
                    sums[ours, TRACERS.index(name)] += np.nan_to_num(column)
                    counts[ours, TRACERS.index(name)] += ~np.isnan(column)
        return replace(self, tracers=sums / np.where(counts, counts, np.nan))

    def widened(self, model_error: float, signal: Floats) -> Self:
        """With a share of each cell's signal added to its error."""
        return replace(self, errors=np.hypot(self.errors, model_error * signal))

    def fitted(self, settings: RcmbSettings) -> Bools:
        """The columns that a fit may use."""
        return np.array([settings.fits(mz) for mz in self.mz.tolist()], bool)

    def cells(self, settings: RcmbSettings, signal: Floats | None = None) -> Cells:
        """All columns for the solver, with σ/SNR for σ where SNR < 1, up to `max_downweight`.

        A cell's signal is its expected value, by default from its bin's level and the mean
        spectrum. Its own value would favour the cells that noise has raised, and bias the fit.
        """
        signal = self._expected() if signal is None else signal
        snr = np.clip(signal / self.errors, 1 / settings.max_downweight, 1)
        return prepare(self.values, self.errors / snr, self.share, self.variables)

    def _expected(self) -> Floats:
        known, x = ~np.isnan(self.values), np.nan_to_num(self.values)
        mean = np.maximum(x.sum(axis=0) / np.maximum(known.sum(axis=0), 1), 0)
        return np.outer(x.sum(axis=1) / np.maximum(known @ mean, 1e-300), mean)


_BY_ROW = [field.name for field in fields(Spectra)][1:]


def prepare_spectra(
    start: Any,
    end: Any,
    variables: Sequence[str],
    values: Floats,
    errors: Floats | None = None,
    settings: RcmbSettings | None = None,
    cycle: int | None = None,
) -> Spectra:
    """Average the `org_<m/z>` columns of valid samples onto the grid of `settings.average`.

    An unstated error is √((L/3)²·30 min/t + (ρx)²), for the detection limit L, the time t that
    the bin covers and the relative error ρ.
    """
    settings = settings or RcmbSettings()
    variables = list(variables)
    signals = sorted(
        (int(match[1]), column)
        for column, name in enumerate(variables)
        if (match := _SIGNAL.fullmatch(name))
    )
    size = len(signals)
    columns = [column for _, column in signals]
    columns += [variables.index(TOTAL)] if TOTAL in variables else []
    names = [variables[column] for column in columns]
    values = np.take(np.asarray(values, np.float64), np.array(columns, int), axis=1)
    if errors is not None:
        errors = np.take(np.asarray(errors, np.float64), np.array(columns, int), axis=1)
        refused = ((errors <= 0) & ~np.isnan(values))[:, :size].any(axis=0)
        if refused.any():
            raise ValueError(f"{names[refused.argmax()]} has an error that is zero or negative")
    bins = align(start, end, names, values, errors, step=settings.step, cycle=cycle)
    x, sigma, coverage = bins.values[:, :size], bins.errors[:, :size], bins.coverage[:, :size]
    unstated = np.isnan(sigma) & ~np.isnan(x)
    noise = settings.detection_limit / 3 * np.sqrt(30 * MINUTE / settings.step / coverage[unstated])
    sigma[unstated] = np.hypot(noise, settings.relative_error * x[unstated])
    spectra = Spectra(
        mz=np.array([mz for mz, _ in signals], np.int64),
        start=bins.start,
        end=bins.end,
        values=x,
        errors=sigma,
        total=bins.values[:, size] if TOTAL in names else np.full(len(x), np.nan),
        coverage=coverage.max(axis=1, initial=0.0),
        share=bins.share,
        sample=bins.longest_start,
        estimated=np.count_nonzero(unstated, axis=1) > 0,
        tracers=np.full((len(x), len(TRACERS)), np.nan),
    )
    return spectra.take(~np.isnan(x[:, spectra.fitted(settings)]).all(axis=1))


def signal_names(mz: Ints) -> tuple[str, ...]:
    return tuple(f"org_{number}" for number in mz.tolist())
