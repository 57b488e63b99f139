"""Hourly POC and SOC, each hour from the ratios of its group."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, Times
from ..seasons import AFTER_ALL, BEFORE_ALL, local_hours, periods
from ..settings import HOUR
from ..settings.soc import IONS, SocSettings
from .comparisons import information_criteria, primary_ratios
from .conditioning import SCATTER, given_oc, scatter
from .groups import Groups, describe, select_groups
from .hours import NO_WIND, Hourly, Hours, join_hours
from .ratios import Ratios, fit_groups, prior_of

ESTIMATES = (
    *(field.name for field in fields(Ratios)),
    *SCATTER,
    *("ratio_min", "ratio_mrs", "samples"),
)
GIVEN_OC = ("poc_given_oc", "soc_given_oc")
CRITERIA = tuple(f"bic_{ion}" for ion in IONS)


@dataclass(frozen=True)
class CarbonSplit:
    """A row for each hour with OC, EC and the tracer. Concentrations are in µg/m³."""

    start: Times
    values: dict[str, Floats]
    errors: dict[str, Floats]
    coverage: Floats
    """The least coverage of OC, EC and the tracer."""
    tracer: np.ndarray
    group: np.ndarray

    @property
    def end(self) -> Times:
        return self.start + HOUR

    def columns(self) -> dict[str, Any]:
        """The table, as `pandas.DataFrame` takes it."""
        table: dict[str, Any] = {
            "start": self.start.view("datetime64[us]"),
            "end": self.end.view("datetime64[us]"),
        }
        for name, values in self.values.items():
            table[name] = values
            if name in self.errors:
                table[f"{name}_err"] = self.errors[name]
        return table | {"tracer": self.tracer, "group": self.group, "coverage": self.coverage}


@dataclass(frozen=True)
class Scope:
    """The rows to fit: those in a span and, with `hour`, whose group draws on that local hour."""

    start: int = BEFORE_ALL
    end: int = AFTER_ALL
    hour: int | None = None


def split_carbon(
    carbon: Hourly,
    ions: Hourly,
    wind: Hourly | None = None,
    settings: SocSettings | None = None,
    timezone: str = "UTC",
    scope: Scope | None = None,
) -> CarbonSplit:
    """POC = K1·EC and SOC = K2·tracer, with errors √(K²σ_c² + c²σ_K²).

    The inputs are hourly, as `align` gives them: `oc` and `ec`, then `so4`, `no3` or `nh4`, then
    `wd`. One table may serve as all three. POC and SOC need not add up to OC, and `residual` is
    the rest. `poc_given_oc` and `soc_given_oc` are conditioned on the hour's own OC as well.
    """
    settings, scope = settings or SocSettings(), scope or Scope()
    hours = join_hours(carbon, ions, wind, settings)
    clock = local_hours(hours.start, timezone)
    spans = np.searchsorted(hours.start, periods(hours.start, settings, timezone))
    keys, least = np.column_stack([*spans, clock, hours.quadrant]), settings.min_samples
    if settings.groups == "none":
        keys[:, 2:], least = (0, NO_WIND), len(clock) + 1
    wanted = np.arange(*np.searchsorted(hours.start, [scope.start, scope.end]))
    tracers = _choose_tracers(hours, keys[wanted, :2], settings)

    by_ion = hours.by_ion()
    estimates = np.full((len(clock), len(ESTIMATES) + len(CRITERIA)), np.nan)
    tracer, label = np.full(len(clock), -1), np.full(len(clock), "", object)
    for ion in np.unique(tracers):
        usable = np.isfinite(hours.values[:, 2 + ion])
        rows = wanted[(tracers == ion) & usable[wanted]]
        if scope.hour is not None:
            reach = np.maximum(select_groups(hours, clock, usable, keys[rows], least).level - 1, 0)
            rows = rows[12 - abs(abs(clock[rows] - scope.hour) - 12) <= reach]
        distinct, own = np.unique(keys[rows], axis=0, return_inverse=True)
        groups = select_groups(hours, clock, usable, distinct, least)
        # No group looks back past the start of its period.
        earliest = np.repeat(hours.sample[distinct[:, 0]], np.diff(groups.offsets))
        previous = np.where(groups.members > earliest, hours.previous()[groups.members], -1)
        estimates[rows] = _estimate(by_ion, ion, groups, previous, settings)[own]
        names = map(describe, *distinct[:, 2:].T.tolist(), groups.level.tolist())
        tracer[rows], label[rows] = ion, np.array(list(names), object)[own]
    rows = np.flatnonzero(tracer >= 0)
    named = dict(zip((*ESTIMATES, *CRITERIA), estimates[rows].T, strict=True))
    return _apportion(hours, rows, tracer[rows], named, label[rows], settings)


def record_bic(carbon: Hourly, ions: Hourly, settings: SocSettings) -> dict[str, float]:
    """Each tracer's BIC, with one pair of ratios for the whole record."""
    hours = join_hours(carbon, ions, None, settings)
    (criteria,) = _compare_tracers(hours, np.array([[0, len(hours.start)]]), settings)
    return dict(zip(IONS, criteria.tolist(), strict=True))


def _compare_tracers(hours: Hours, spans: Ints, settings: SocSettings) -> Floats:
    """The BIC of each of `IONS`, with one pair of ratios for each span of rows."""
    by_ion, prior = hours.by_ion(), prior_of(settings)
    criteria = np.full((len(spans), len(IONS)), np.nan)
    for index, (first, after) in enumerate(spans.tolist()):
        members = np.arange(int(hours.sample[first]), int(hours.sample[after - 1]) + 1)
        criteria[index] = information_criteria(by_ion, members, np.array([0, len(members)]), prior)
    return criteria


def _choose_tracers(hours: Hours, spans: Ints, settings: SocSettings) -> Ints:
    """`auto` judges on the whole period, since one group's few samples choose erratically."""
    if settings.tracer != "auto":
        return np.full(len(spans), IONS.index(settings.tracer))
    distinct, own = np.unique(spans, axis=0, return_inverse=True)
    criteria = _compare_tracers(hours, distinct, settings)
    chosen = np.nan_to_num(criteria, nan=np.inf).argmin(axis=1)
    for index in np.flatnonzero(np.isnan(criteria).all(axis=1)):
        # Too few samples to judge: the ion with the most.
        chosen[index] = np.isfinite(hours.values[slice(*distinct[index]), 2:]).sum(axis=0).argmax()
    return chosen[own]


def _estimate(
    by_ion: Floats, ion: int, groups: Groups, previous: Ints, settings: SocSettings
) -> Floats:
    members, offsets = groups.members, groups.offsets
    ratios = fit_groups(by_ion[ion], members, offsets, settings)
    return np.column_stack(
        [
            ratios,
            scatter(by_ion[ion], members, offsets, previous, ratios[:, 0], ratios[:, 2]),
            primary_ratios(by_ion[ion], members, offsets),
            np.diff(offsets),
            information_criteria(by_ion, members, offsets, prior_of(settings)),
        ]
    )


def _apportion(
    hours: Hours,
    rows: np.ndarray,
    tracer: Ints,
    fitted: dict[str, Floats],
    label: np.ndarray,
    settings: SocSettings,
) -> CarbonSplit:
    cells = rows[:, None], np.column_stack([0 * tracer, 0 * tracer + 1, tracer + 2])
    (oc, ec, ion), (oc_err, ec_err, ion_err) = hours.values[cells].T, hours.errors[cells].T
    k1, k2, k1_err, k2_err = (fitted[name] for name in ("k1", "k2", "k1_err", "k2_err"))
    values = {"poc": k1 * ec, "soc": k2 * ion, "k1": k1, "k2": k2, "oc": oc, "ec": ec}
    values["residual"] = oc - values["poc"] - values["soc"]
    for method in ("min", "mrs"):
        values[f"ratio_{method}"] = fitted[f"ratio_{method}"]
        values[f"soc_{method}"] = oc - fitted[f"ratio_{method}"] * ec
    checks = ("r_hat", "ess") if settings.sampler == "pymc" else ()
    values |= {name: fitted[name] for name in (*CRITERIA, "samples", *checks)}
    split, split_errors = given_oc(hours.values[cells].T, hours.errors[cells].T, fitted)
    values |= dict(zip(GIVEN_OC, split, strict=True))
    errors = dict(zip(GIVEN_OC, split_errors, strict=True)) | {
        "poc": np.hypot(k1 * ec_err, ec * k1_err),
        "soc": np.hypot(k2 * ion_err, ion * k2_err),
        **{"k1": k1_err, "k2": k2_err, "oc": oc_err, "ec": ec_err},
    }
    coverage = hours.coverage[cells].min(axis=1)
    names = np.array(IONS, object)[tracer]
    return CarbonSplit(hours.start[rows], values, errors, coverage, names, label)
