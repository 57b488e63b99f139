"""The report of the protocol."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ....connectors.catalogue import MASS
from ....models.protocol import ProtocolResult
from ....models.rcmb import marker_fractions
from ...report import analyses, charts
from ...report.document import Report, as_text
from ...report.words import species
from ..rcmb.report import residual_tile
from .tables import accepted_a_values, correlation_columns

Summary = Mapping[str, Any]


def protocol_report(
    result: ProtocolResult, summary: Summary, subtitle: str, timezone: str
) -> Report:
    report = Report("Organic aerosol sources by rolling PMF", subtitle, result.settings)
    shares = {
        name: (f"{own['share']:.0%}", f"{as_text(own['mean'])} {MASS}")
        for name, own in summary["sources"].items()
    }
    shares |= residual_tile(summary["org"], sum(own["mean"] for own in summary["sources"].values()))
    accepted = (f"{summary['accepted'] / summary['runs']:.0%}", f"of {summary['runs']:,} runs")
    quality = (summary["q_ratio"], f"{summary['bins']:,} bins of {result.settings.average}")
    report.key_figures(
        {"Organics": (summary["org"], MASS)} | shares | {"Accepted": accepted, "Q/Qexp": quality}
    )
    for warning in summary["warnings"]:
        report.warning(warning)
    start, end = result.spectra.start, result.spectra.end
    series = dict(zip(result.sources, result.contributions.T, strict=True))
    errors = dict(zip(result.sources, result.errors.T, strict=False))
    timed: dict[str, Any] = {"timezone": timezone, "y_label": f"Organic aerosol ({MASS})"}
    report.section("Sources").figure(
        charts.stacked(start, series, overlay={"measured": result.org}, **timed)
    ).figure(
        charts.lines(start, series, errors=errors, **timed),
        caption="Bands: one standard deviation of the accepted runs, with each bin's noise. They "
        "leave out a wrong anchor or choice of sources, so the truth often lies outside them.",
    )
    _add_profiles(report, result, summary)
    _add_runs(report, result, summary, timezone)
    if (tracers := correlation_columns(result))["tracer"]:
        report.section("Tracers").table(
            tracers | {"tracer": species(tracers["tracer"])},
            "Pearson's r. A tracer that selected the runs is no independent check.",
        )
    analyses.cycles(report, start, end, series, timezone)
    analyses.sundays(report, start, end, series, timezone)
    by_source: dict[str, dict[str, list[float]]] = {name: {} for name in result.sources}
    for window in (window for window in result.windows if window.accepted.any()):
        for key, values in marker_fractions(result.spectra.mz, window.profiles).items():
            for name, value in zip(window.sources, values, strict=True):
                by_source[name].setdefault(key, []).append(value)
    analyses.oxidation(report, {}, by_source)
    _add_residuals(report, result, timezone)
    return report


def _add_profiles(report: Report, result: ProtocolResult, summary: Summary) -> None:
    mean, spread = (dict(zip(result.sources, part, strict=True)) for part in result.profiles())
    bounds = {n: (np.maximum(mean[n] - spread[n], 0), mean[n] + spread[n]) for n in mean}
    titles = {"mean": f"mean, {MASS}", "share": "share", "f43": "f43", "f44": "f44", "f60": "f60"}
    titles |= {"o_to_c": "O:C", "a_value": "mean a-value", "most_like": "most like"}
    sources = summary["sources"].values()
    kinds, cosines, r = result.likeness()
    report.section("Profiles").figure(
        charts.profiles(result.spectra.variables, mean, bounds=bounds),
        caption="Fractions of each source's mass. Whiskers: one standard deviation over runs.",
    ).table(
        {"source": result.sources} | {titles[key]: [own[key] for own in sources] for key in titles}
    ).figure(
        charts.matrix(
            result.sources, kinds, cosines, z_label="Cosine", title="Cosine over the fitted m/z"
        ),
        charts.matrix(result.sources, kinds, r, z_label="r", title="Pearson's r above m/z 44"),
        caption="Likeness of each source (row) to the typical published profile of each kind.",
    )


def _add_runs(report: Report, result: ProtocolResult, summary: Summary, timezone: str) -> None:
    a_values = {name: own.round(2) for name, own in accepted_a_values(result).items()}
    steps = np.unique(np.concatenate([*a_values.values()]))
    counts = {name: (own[:, None] == steps).sum(axis=0) for name, own in a_values.items()}
    runs, criteria, seasons = {"runs": result.runs}, summary["criteria"], summary["seasons"]
    report.section("Runs").figure(
        charts.lines(
            result.spectra.start,
            runs,
            title="Accepted runs a bin",
            y_label="Runs",
            timezone=timezone,
        ),
        charts.bars(
            [f"{a:g}" for a in steps],
            counts,
            title="Accepted runs",
            x_label="a-value",
            y_label="Runs",
        ),
    ).table(
        {
            "criterion": [name.replace("_", " ") for name in criteria],
            "runs judged": [own["runs"] for own in criteria.values()],
            "met": [f"{own['met']:.0%}" for own in criteria.values()],
            "median score": [own["median_score"] for own in criteria.values()],
        },
        "A score is the correlation with a tracer, the ratio of lunch to morning, the share of "
        "m/z 60 that is explained, or the fraction of an ion in the fitted profile.",
    ).table(
        {
            "season from": [season["start"][:10] for season in seasons],
            "to": [season["end"][:10] for season in seasons],
            "constrained": [", ".join(season["constrained"]) for season in seasons],
            "criteria set aside": [", ".join(s["criteria_set_aside"]) or None for s in seasons],
        }
    )


def _add_residuals(report: Report, result: ProtocolResult, timezone: str) -> None:
    spectra, fitted = result.spectra, result.fitted
    scaled, quality = (result.residuals / spectra.errors)[:, fitted], {"Q/Qexp": result.q_ratio}
    report.section("Quality of the fit").figure(
        charts.histogram(
            {"all cells": scaled},
            limits=(-6, 6),
            title="Scaled residuals",
            x_label="Residual / error",
            y_label="Cells",
        ),
        charts.lines(spectra.start, quality, title="Q/Qexp", y_label="Q/Qexp", timezone=timezone),
    ).figure(
        charts.heat_map(
            spectra.start,
            spectra.mz[fitted],
            scaled.clip(-4, 4),
            z_label="Residual / error",
            y_label="m/z",
            timezone=timezone,
        ),
        caption="A stripe at some m/z for some days hints at a source that the fit lacks.",
    )
