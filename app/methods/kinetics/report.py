"""The tables, summary and report of a kinetic model."""

from typing import Any

import numpy as np

from ....connectors.data.observations import as_datetimes
from ....models.kinetics import Evolution, KineticFit
from ....models.kinetics.signals import best_window, one_sided_filter
from ....models.settings import SECOND
from ....stream.methods.aging.variables import Study
from ...colours import PALETTE, translucent
from ...report import charts
from ...report.chart_numbers import joined
from ...report.document import Report
from ...report.figure import Labels, figure, numbers, plain
from ...report.words import worded
from .graphs import add_graphs, species_names, term_words

_MOST_RUNS_DRAWN = len(PALETTE)
_SAW_RAW = "This search saw the measurements. That of --method paper sees the filtered series."


def kinetics_tables(study: Study) -> dict[str, Any]:
    evolution = joined([_evolution_columns(study, own) for own in study.evolutions])
    if np.isnat(evolution["start"]).all():
        del evolution["start"], evolution["end"]
    tables = {"terms.csv": study.fit.terms, "evolution.csv": evolution}
    if factors := study.factors:
        loadings = dict(zip(factors.names, factors.loadings.T, strict=True))
        tables["loadings.csv"] = {"variable": factors.ions} | loadings
    return tables


def kinetics_summary(study: Study) -> dict[str, Any]:
    fit = study.fit
    return {
        "method": fit.method,
        "variables": fit.variables,
        "units": {name: study.units.get(name, "") for name in fit.variables},
        "terms": len(fit.system.terms),
        "tuning": fit.chosen.tuning,
        "rmse": fit.chosen.rmse,
        "r_squared": dict(zip(fit.variables, fit.r_squared, strict=True)),
        "experiments": [
            {
                "name": evolution.experiment.name,
                "predicted": evolution.predicted,
                "rows": len(evolution.modelled),
                "rmse": dict(zip(fit.variables, evolution.rmse, strict=True)),
            }
            for evolution in study.evolutions
        ],
        "trials": fit.trials,
        "warnings": [*fit.warnings, *study.failures],
    }


def kinetics_report(study: Study, settings: Any) -> Report:
    fit = study.fit
    names = ", ".join(evolution.experiment.name for evolution in fit.evolutions)
    report = Report("Causal model of aging", names, settings)
    report.key_figures({
        "Experiments": len(fit.evolutions),
        "Variables": len(fit.variables),
        "Terms": len(fit.system.terms),
        "Error": (100 * (fit.chosen.rmse or 0), "% of each variable's peak"),
    })  # fmt: skip
    report.warning(*study.failures, *fit.warnings)
    weights = np.nan_to_num(fit.share) * np.sign(fit.system.coefficients)
    terms = zip(fit.system.responses, fit.system.factors, weights.tolist(), strict=True)
    add_graphs(
        report.section("Dependencies"),
        [*terms],
        fit.variables,
        "share of the target's gains and losses",
    )
    report.table(
        _term_table(fit),
        "Coefficients are per second, in the variables' own units. Stability is the share of "
        "searches on resampled data that find the term again.",
    )
    report.section("Evolution", "Measurements, and the integrated model with its 95 % band.")
    report.figure(*(_evolution_figure(study, column) for column in range(len(fit.variables))))
    errors = {f"RMSE, {_label(each)}": each.rmse for each in study.evolutions[:_MOST_RUNS_DRAWN]}
    report.table({"Variable": species_names(fit.variables), "R²": fit.r_squared} | errors)
    seen = "This search saw the filtered series." if fit.method == "paper" else _SAW_RAW
    report.section("Raw and filtered").figure(
        *(_filter_figure(study, column) for column in range(len(fit.variables))),
        caption=f"In {fit.evolutions[0].experiment.name}. {seen}",
    )
    if factors := study.factors:
        loadings = dict(zip(factors.names, factors.loadings.T, strict=True))
        report.section("PTR-MS factors").figure(
            charts.profiles(factors.ions, loadings, y_label="Loading")
        )
    return report.section("Candidates").table(worded(_trial_table(fit)))


def _evolution_columns(study: Study, evolution: Evolution) -> dict[str, Any]:
    run = evolution.experiment
    rows, origin = len(run.time), study.origins.get(run.name)
    half = np.median(np.diff(run.time)) / 2 if rows > 1 else 0.0
    columns: dict[str, Any] = {"experiment": np.full(rows, run.name, object)}
    for edge, shift in (("start", -half), ("end", half)):
        times = as_datetimes(np.round((run.time + shift) * SECOND).astype(np.int64) + (origin or 0))
        columns[edge] = np.full(rows, "NaT", times.dtype) if origin is None else times
    columns |= {"elapsed_s": run.time, "predicted": np.full(rows, evolution.predicted)}
    kinds = {"": evolution.modelled, "_low": evolution.low, "_high": evolution.high}
    for index, name in enumerate(run.variables):
        for ending, values in (kinds | {"_observed": run.values}).items():
            if name + ending in columns:
                raise ValueError(f"rename the variable {name}: {name}{ending} is an output column")
            columns[name + ending] = values[:, index]
    return columns


def _term_table(fit: KineticFit) -> dict[str, Any]:
    terms = fit.terms
    return {
        "Rate of": species_names(terms["response"]),
        "Term": [*map(term_words, terms["term"])],
        "Coefficient": terms["coefficient"],
        "Standard error": terms["coefficient_err"],
        "Stability": terms["stability"],
        "Share": terms["share"],
    }


def _trial_table(fit: KineticFit) -> dict[str, Any]:
    trials = fit.trials
    return {key: [trial.tuning[key] for trial in trials] for key in fit.chosen.tuning} | {
        "terms": [trial.terms for trial in trials],
        "error, % of peak": [trial.rmse and 100 * trial.rmse for trial in trials],
        "outcome": [trial.failure or ("chosen" if trial is fit.chosen else "") for trial in trials],
    }


def _label(evolution: Evolution) -> str:
    return evolution.experiment.name + (" (predicted)" if evolution.predicted else "")


def _axes(study: Study, name: str) -> Labels:
    words, unit = species_names([name])[0], study.units.get(name) or "data's unit"
    return {
        "title": words,
        "x_label": "Elapsed time (h)",
        "y_label": f"{words} ({unit})",
        "height": 280,
    }


def _filter_figure(study: Study, column: int) -> charts.Figure:
    runs = [(e.experiment.time, e.experiment.values[:, column]) for e in study.fit.evolutions]
    time, raw = runs[0]
    series = {"raw": raw, "filtered": one_sided_filter(time, raw, best_window(runs))}
    labels = _axes(study, study.fit.variables[column])
    return charts.lines(time / 3600, series, dots=["raw"], **labels)


def _evolution_figure(study: Study, column: int) -> charts.Figure:
    """One colour an experiment: dots are measured, and the line is the model."""
    name, shown = study.fit.variables[column], study.evolutions[-_MOST_RUNS_DRAWN:]
    traces = []
    for evolution, shade in zip(shown, PALETTE, strict=False):
        label, every = _label(evolution), slice(None, None, len(evolution.modelled) // 400 + 1)
        hours = numbers(evolution.experiment.time[every] / 3600)
        model, low, high, measured = (
            numbers(values[every, column])
            for values in (
                evolution.modelled, evolution.low, evolution.high, evolution.experiment.values
            )
        )  # fmt: skip
        group = {"legendgroup": plain(label), "name": plain(label)}
        hidden = group | {"showlegend": False}
        traces += [
            hidden | {
                "x": hours + hours[::-1], "y": high + low[::-1], "mode": "none", "fill": "toself",
                "fillcolor": translucent(shade, 0.2), "hoverinfo": "skip",
            },
            hidden | {
                "x": hours, "y": measured, "mode": "markers",
                "marker": {"color": translucent(shade, 0.55), "size": 4},
            },
            group | {
                "x": hours, "y": model, "mode": "lines",
                "line": {"color": shade, "dash": "dash" if evolution.predicted else "solid"},
            },
        ]  # fmt: skip
    tables = [_evolution_columns(study, evolution) for evolution in shown]
    kept = ("experiment", "elapsed_s", *(name + end for end in ("_observed", "", "_low", "_high")))
    columns = joined([{key: table[key] for key in kept} for table in tables])
    return figure(traces, columns, _axes(study, name), showlegend=True)
