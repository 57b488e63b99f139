"""The tables, summary and report of a precursor apportionment."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ....connectors.data.observations import Observations
from ....connectors.exports.tables import value_columns
from ....models.arrays import Bools, Floats
from ....models.oom import ORIGINS, Assignment, Scores, TrainingSet, concentrations
from ....models.oom.chemistry import DESCRIPTORS, VOLATILITY_CLASSES
from ....models.oom.training import PUBLISHED_MEANS
from ....models.settings.oom import OomSettings
from ...report import charts
from ...report.document import Report
from ...report.words import worded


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
    def weights(self) -> dict[str, Floats]:
        """Each peak over the sum of the OOMs: by number, and by signal where there is one."""
        weights = {"formulas": np.ones(len(self.assignment.labels))}
        if self.series is not None:
            weights["signal"] = np.nansum(self.series.values, axis=0)
        elif self.signals is not None:
            weights["signal"] = np.nan_to_num(self.signals)
        oom = self.assignment.kinds == "oom"
        return {
            basis: weight / total
            for basis, weight in weights.items()
            if (total := weight @ oom) > 0
        }

    @cached_property
    def shares(self) -> dict[str, dict[str, float]]:
        """Each group's share of the OOMs, on each basis of `weights`."""
        groups = self.assignment.groups()
        return {
            basis: {name: float(weight @ group) for name, group in groups.items()}
            for basis, weight in self.weights.items()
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
    """The figures of `summary.json`."""
    warnings, training = _warnings(fit), fit.training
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
    report.warning(*_warnings(fit))
    if fit.grouped is not None:
        series = {name: fit.grouped.value(name) for name in ORIGINS}
        chart = charts.stacked(
            fit.grouped.start,
            series,
            end=fit.grouped.end,
            sparse=True,
            timezone=timezone or "UTC",
            y_label="OOMs (unit of the peaks)",
        )
        report.section("Concentrations").figure(chart)
    if fit.shares:
        _add_volatility(report, fit)
        _add_composition(report, fit)
    table = oom_tables(fit)["precursors.csv"]
    table["precursor"] = [call.replace("_", " ") for call in peaks.calls.tolist()]
    table["volatility"] = [name.upper() for name in peaks.volatility.tolist()]
    shares = np.where((peaks.kinds == "oom")[:, None], peaks.shares.round(2), np.nan)
    table |= dict(zip(ORIGINS, shares.T, strict=True))
    shown = ("formula", "neutral", "precursor", *ORIGINS, "log_c_star", "volatility")
    _add_training(report, fit)
    return report.section("Peaks").table(
        worded({name: table[name] for name in shown}),
        "Each precursor's share of the peak.",
        max_rows=100,
    )


def _split_bars(fit: OomFit, classes: dict[str, Bools], quantity: str) -> list[charts.Figure]:
    """Each class's share of the OOMs by origin. A chart's bars add up to 100."""
    members = np.array([*classes.values()])
    return [
        charts.bars(
            [*classes],
            dict(zip(ORIGINS, 100 * (members * weight @ fit.assignment.shares).T, strict=True)),
            stack=True, title=f"{quantity}, by {basis}", x_label=quantity,
            y_label=f"Share of the {basis} (%)",
        )
        for basis, weight in fit.weights.items()
    ]  # fmt: skip


def _add_volatility(report: Report, fit: OomFit) -> None:
    peaks = fit.assignment
    classes = {name.upper(): peaks.volatility == name for name in VOLATILITY_CLASSES}
    table = {
        f"Share of the {basis} (%)": [100 * shares[name] for name in VOLATILITY_CLASSES]
        for basis, shares in fit.shares.items()
    }
    oom = peaks.kinds == "oom"
    levels, level = np.unique(peaks.log_c_star[oom], return_inverse=True)
    cumulative = {
        f"of the {basis}": 100 * np.bincount(level, weight[oom]).cumsum()
        for basis, weight in fit.weights.items()
    }
    report.section("Volatility").figure(*_split_bars(fit, classes, "Volatility class")).table(
        {"Class": [*classes]} | table
    ).figure(
        charts.lines(
            levels, cumulative, title="Cumulative volatility", x_label="log₁₀ C* (µg/m³)",
            y_label="Share up to this C* (%)",
        )
    )  # fmt: skip


def _add_composition(report: Report, fit: OomFit) -> None:
    column = dict(zip(DESCRIPTORS, fit.assignment.descriptors.T, strict=True))
    members = {name: rows for name in ORIGINS if (rows := fit.assignment.calls == name).any()}

    def plane(x: str, y: str) -> dict[str, tuple[Floats, Floats]]:
        return {name: (column[x][rows], column[y][rows]) for name, rows in members.items()}

    nitrogen = {name: column["n_n"] == count for count, name in enumerate("012")}
    nitrogen["3 or more"] = column["n_n"] >= 3
    by_nitrogen = _split_bars(fit, nitrogen, "Nitrogen atoms")
    report.section("Composition").figure(*by_nitrogen).figure(
        charts.scatter(plane("o_to_c", "h_to_c"), x_label="O:C", y_label="H:C"),
        charts.scatter(plane("n_c", "osc"), x_label="Carbon atoms", y_label="Oxidation state"),
        caption="Each formula in the colour of its largest share.",
    )


def _add_training(report: Report, fit: OomFit) -> None:
    origin, scores = fit.training.origin, fit.scores
    fields = ("formulas", "precision", "recall", "f1")
    scored, rows = {f: [getattr(s, f) for s in scores.values()] for f in fields}, {}
    for name, means in fit.training.mean_descriptors().items():
        rows |= {f"{name}, {origin}": means, f"{name}, published": PUBLISHED_MEANS[name]}
    described = dict(zip(DESCRIPTORS, np.array([*rows.values()]).T, strict=True))
    report.section(f"The {origin} training set").table(
        worded({"precursor": list(scores)} | scored),
        f"Scores of the {fit.settings.classifier} on {origin} formulas left out of training.",
    ).table(
        worded({"set": list(rows)} | described),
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
