"""The report of the protocol."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ....connectors.catalogue import MASS
from ....models.protocol import ProtocolResult
from ...report import analyses, charts
from ...report.document import Report, as_text
from ...report.words import species
from ..rcmb.report import add_patterns, residual_tile, source_table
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
    report.warning(*summary["warnings"])
    start, end = result.spectra.start, result.spectra.end
    series = dict(zip(result.sources, result.contributions.T, strict=True))
    errors = dict(zip(result.sources, result.errors.T, strict=False))
    analyses.parts_over_time(
        report.section("Sources"), start, end, series, errors=errors,
        total={"measured": result.org}, timezone=timezone, quantity=f"Organic aerosol ({MASS})",
        caption="Bands: one standard deviation of the accepted runs, with each bin's noise. They "
        "leave out a wrong anchor or choice of sources, so the truth often lies outside them.",
    )  # fmt: skip
    _add_profiles(report, result, summary)
    _add_runs(report, result, summary, timezone)
    if (tracers := correlation_columns(result))["tracer"]:
        report.section("Tracers").table(
            tracers | {"tracer": species(tracers["tracer"])},
            "Pearson's r. A tracer that selected the runs is no independent check.",
        )
    windows = (
        (window.sources, result.spectra.mz, window.profiles)
        for window in result.windows
        if window.accepted.any()
    )
    add_patterns(report, start, end, series, timezone, windows)
    _add_residuals(report, result, timezone)
    return report


def _add_profiles(report: Report, result: ProtocolResult, summary: Summary) -> None:
    mean, spread = (dict(zip(result.sources, part, strict=True)) for part in result.profiles())
    bounds = {n: (np.maximum(mean[n] - spread[n], 0), mean[n] + spread[n]) for n in mean}
    keys = ("mean", "share", "f43", "f44", "f60", "o_to_c", "a_value", "most_like")
    sources = summary["sources"].values()
    kinds, cosines, r = result.likeness()
    report.section("Profiles").figure(
        charts.profiles(result.spectra.variables, mean, bounds=bounds),
        caption="Fractions of each source's mass. Whiskers: one standard deviation over runs.",
    ).table(
        source_table(
            {"source": result.sources} | {key: [own[key] for own in sources] for key in keys}
        ),
        "The a-value is the mean of the accepted runs.",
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
            end=result.spectra.end,
            title="Accepted runs over time",
            y_label="Runs",
            timezone=timezone,
        ),
        charts.bars(
            [f"{a:g}" for a in steps],
            counts,
            title="Accepted runs by a-value",
            x_label="a-value",
            y_label="Runs",
        ),
    ).table(
        {
            "Criterion": [*map(_criterion, criteria)],
            "Runs judged": [own["runs"] for own in criteria.values()],
            "Met (%)": [100 * own["met"] for own in criteria.values()],
            "Median score": [own["median_score"] for own in criteria.values()],
        },
        "A score is the correlation with a tracer, the ratio of lunch to morning, the share of "
        "m/z 60 that is explained, or the fraction of an ion in the fitted profile.",
    ).table(
        {
            "Season from": [season["start"][:10] for season in seasons],
            "To": [season["end"][:10] for season in seasons],
            "Constrained": [", ".join(season["constrained"]) for season in seasons],
            "Criteria set aside": [
                ", ".join(map(_criterion, s["criteria_set_aside"])) or None for s in seasons
            ],
        }
    )


def _criterion(name: str) -> str:
    source, _, sign = name.partition("_")
    return f"{source}: {species([sign])[0]}".replace("mz", "m/z ")


def _add_residuals(report: Report, result: ProtocolResult, timezone: str) -> None:
    spectra, fitted = result.spectra, result.fitted
    scaled, quality = (result.residuals / spectra.errors)[:, fitted], {"Q/Qexp": result.q_ratio}
    timed: dict[str, Any] = {"end": spectra.end, "timezone": timezone}
    report.section("Quality of the fit").figure(
        analyses.scaled_residuals({"all cells": scaled}),
        charts.lines(spectra.start, quality, title="Q/Qexp", y_label="Q/Qexp", **timed),
    ).figure(
        charts.heat_map(
            spectra.start, spectra.mz[fitted], scaled, centred_within=4,
            title="Scaled residuals over time", z_label="Residual / error", y_label="m/z", **timed,
        ),
        caption="A stripe at some m/z for some days hints at a source that the fit lacks.",
    )  # fmt: skip
