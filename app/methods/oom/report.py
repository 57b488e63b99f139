"""The tables, summary and report of a precursor apportionment."""

import logging
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ....connectors.data.observations import Observations
from ....connectors.exports.tables import value_columns
from ....models.arrays import Floats
from ....models.oom import ORIGINS, PRECURSORS, Assignment, Scores, TrainingSet, concentrations
from ....models.oom.chemistry import DESCRIPTORS, VOLATILITY_CLASSES
from ....models.oom.training import PUBLISHED_MEANS
from ....models.settings.oom import OomSettings
from ...report import charts
from ...report.document import Report

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OomFit:
    assignment: Assignment
    training: TrainingSet
    scores: dict[str, Scores]
    settings: OomSettings
    signals: Floats | None = None
    """One for each peak of a list."""
    series: Observations | None = None

    @cached_property
    def grouped(self) -> Observations | None:
        if (series := self.series) is None:
            return None
        sums = concentrations(self.assignment, series.values, series.errors)
        return Observations(series.start, series.end, sums.groups, sums.values, sums.errors)

    @cached_property
    def shares(self) -> dict[str, dict[str, float]]:
        """Each group's share of the OOMs: by number, and by signal where there is one."""
        weights = {"formulas": np.ones(len(self.assignment.labels))}
        if self.series is not None:
            weights["signal"] = np.nansum(self.series.values, axis=0)
        elif self.signals is not None:
            weights["signal"] = np.nan_to_num(self.signals)
        groups = self.assignment.groups()
        return {
            basis: {name: float(weight @ group / total) for name, group in groups.items()}
            for basis, weight in weights.items()
            if (total := weight @ groups["total"]) > 0
        }


def oom_tables(fit: OomFit) -> dict[str, dict[str, Any]]:
    peaks = fit.assignment
    columns = {"formula": peaks.labels, **dict(zip(ORIGINS, peaks.shares.T, strict=True))}
    columns |= {"precursor": peaks.calls, "kind": peaks.kinds, "neutral": peaks.neutrals}
    columns |= {"log_c_star": peaks.log_c_star, "volatility": peaks.volatility}
    columns |= dict(zip(DESCRIPTORS, peaks.descriptors.T, strict=True))
    columns |= {} if fit.signals is None else {"signal": fit.signals}
    series = {} if fit.grouped is None else {"concentrations.csv": value_columns(fit.grouped)}
    return {"precursors.csv": columns} | series


def oom_summary(fit: OomFit) -> dict[str, Any]:
    """The figures of `summary.json`. What the user should know is also logged."""
    warnings, training = _warnings(fit), fit.training
    for warning in warnings:
        log.warning(warning)
    means = {
        name: dict(zip(DESCRIPTORS, row, strict=True))
        for name, row in training.mean_descriptors().items()
    }
    return {
        "method": "oom",
        "peaks": Counter(fit.assignment.kinds.tolist()),
        "shares": fit.shares,
        "training": {"origin": training.origin, "scores": fit.scores, "mean_descriptors": means},
        "warnings": warnings,
        "settings": fit.settings,
    }


def oom_report(fit: OomFit, subtitle: str = "", timezone: str | None = None) -> Report:
    report, peaks = (
        Report("Precursors of oxygenated organic molecules", subtitle, fit.settings),
        fit.assignment,
    )
    tiles: dict[str, Any] = {"OOMs": (np.sum(peaks.kinds == "oom"), f"of {len(peaks.kinds)} peaks")}
    for basis, shares in fit.shares.items():
        tiles |= {name: (f"{shares[name]:.0%}", f"of the {basis}") for name in ORIGINS}
    report.key_figures(tiles)
    for warning in _warnings(fit):
        report.warning(warning)
    if fit.grouped is not None:
        series = {name: fit.grouped.value(name) for name in ORIGINS}
        chart = charts.stacked(fit.grouped.start, series, sparse=True, timezone=timezone or "UTC")
        report.section("Concentrations").figure(chart, caption="In the units of the peaks.")
    if fit.shares:
        _add_composition(report, fit)
    table = oom_tables(fit)["precursors.csv"]
    shown = ("formula", "neutral", "precursor", *PRECURSORS, "log_c_star", "volatility")
    _add_training(report, fit)
    return report.section("Peaks").table({name: table[name] for name in shown}, max_rows=100)


def _add_composition(report: Report, fit: OomFit) -> None:
    classes = [name.upper() for name in VOLATILITY_CLASSES]
    by_volatility = [
        charts.bars(
            classes,
            {p: [100 * shares[f"{p}_{v}"] for v in VOLATILITY_CLASSES] for p in PRECURSORS},
            stack=True, title=f"Volatility, by {basis}", y_label="% of OOMs",
        )
        for basis, shares in fit.shares.items()
    ]  # fmt: skip
    column = dict(zip(DESCRIPTORS, fit.assignment.descriptors.T, strict=True))
    members = {name: rows for name in ORIGINS if (rows := fit.assignment.calls == name).any()}

    def plane(x: str, y: str) -> dict[str, tuple[Floats, Floats]]:
        return {name: (column[x][rows], column[y][rows]) for name, rows in members.items()}

    report.section("Composition").figure(*by_volatility).figure(
        charts.scatter(plane("o_to_c", "h_to_c"), x_label="O:C", y_label="H:C"),
        charts.scatter(plane("n_c", "osc"), x_label="Carbon atoms", y_label="Oxidation state"),
        caption="Each formula in the colour of its largest share.",
    )


def _add_training(report: Report, fit: OomFit) -> None:
    origin, scores = fit.training.origin, fit.scores
    fields = ("formulas", "precision", "recall", "f1")
    rows = {}
    for name, means in fit.training.mean_descriptors().items():
        rows |= {f"{name}, {origin}": means, f"{name}, published": PUBLISHED_MEANS[name]}
    report.section(f"The {origin} training set").table(
        {"precursor": list(scores)} | {f: [getattr(s, f) for s in scores.values()] for f in fields},
        f"Scores of the {fit.settings.classifier} on {origin} formulas left out of training.",
    ).table(
        {"set": list(rows)} | dict(zip(DESCRIPTORS, np.array([*rows.values()]).T, strict=True)),
        "Mean descriptors, beside those of the laboratory lists behind the published method.",
    )


def _warnings(fit: OomFit) -> list[str]:
    peaks, warnings = fit.assignment, []
    if fit.training.origin == "model-labelled":
        warnings.append(
            "The training set is model-labelled: it comes from oxidation rules, not from "
            "experiments. --train takes your own list."
        )
    if len(unread := np.flatnonzero(peaks.kinds == "unreadable")):
        warnings.append(
            f"{len(unread)} label(s) could not be read as a formula, such as "
            f"{peaks.labels[unread[0]][:60]!r}."
        )
    if unassigned := np.count_nonzero(peaks.calls == "unassigned"):
        warnings.append(f"{unassigned} formula(s) are unlike any in training, and are unassigned.")
    return warnings
