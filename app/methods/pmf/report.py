"""The report of a PMF analysis."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....connectors.catalogue import MASS, members
from ....models.pmf.analysis import PmfAnalysis, Solution
from ....models.pmf.bs_disp import ACCEPTED, FELL, LOWER_MINIMUM, SWAPPED, UNMAPPED
from ....models.pmf.solver import OUTLIER
from ...report import analyses, charts
from ...report.document import Report
from ...report.words import number_ranges, species, worded
from .sample_times import SampleAxis
from .spectra import PreparedSpectra
from .tables import (
    at_minimum,
    mapping_columns,
    poorly_fitted,
    reason_for_count,
    scan_columns,
    variable_columns,
    warnings_of,
)

_FOOT = "The foot of the axis stands for zero and for anything below it."
_OUTCOMES = {
    ACCEPTED: "Accepted",
    UNMAPPED: "Its factors did not map one to one",
    SWAPPED: "Factors changed places on displacement",
    FELL: "Displacement found a lower minimum",
}
_POOR = "a Q/Qexp over 2 and over twice the median variable's"


def pmf_report(
    analysis: PmfAnalysis,
    axis: SampleAxis,
    subtitle: str = "",
    spectra: PreparedSpectra | None = None,
) -> Report:
    chosen, fit = analysis.chosen, analysis.chosen.fit
    report = Report("Positive matrix factorization", subtitle, analysis.settings).key_figures({
        "Factors": len(chosen.sources),
        "Q(robust)": fit.q_robust,
        "Q(true)": fit.q_true,
        "Q/Qexp": (chosen.q_ratio, f"expected Q {fit.q_expected:,.0f}"),
        "Starts at this minimum": f"{at_minimum(chosen)} of {len(chosen.run_q)}",
    })  # fmt: skip
    report.warning(*warnings_of(analysis))
    if len(analysis.scan) > 1:
        report.text(reason_for_count(analysis))
    if spectra:
        left_out = number_ranges(members("org", spectra.left_out).values())
        report.text(
            "Prepared as organic mass spectra: cells with a signal-to-noise ratio under 1 weigh "
            f"less, and these m/z are not fitted: {left_out or 'none'}. The "
            "contributions, and profiles.csv, give their mass back to the factors."
        )
    _add_profiles(report, analysis, log=not spectra)
    whole = spectra.whole(analysis, chosen)[1] if spectra else chosen
    _add_contributions(report, whole, axis, MASS if spectra else "data's unit")
    if len(analysis.scan) > 1:
        _add_scan(report, analysis)
    if analysis.bootstrap:
        report.section("Bootstrap").table(
            mapping_columns(analysis),
            "How often each resampled factor (row) followed each base factor (column).",
        )
    if analysis.displacement:
        _add_disp(report, analysis)
    if analysis.bs_disp:
        _add_bs_disp(report, analysis, log=not spectra)
    _add_quality(report, analysis)
    return report


def _add_profiles(report: Report, analysis: PmfAnalysis, *, log: bool) -> None:
    chosen, poor, ends = analysis.chosen, poorly_fitted(analysis), {}
    if analysis.bootstrap:
        ends["bootstrap, 5 to 95 %"] = analysis.bootstrap.percentiles[[0, -1]]
    if disp := analysis.displacement:
        ends["displacement (DISP)"] = disp.low, disp.high
    marks = f" Hatched: poorly fitted variables, with {_POOR}."
    report.section("Profiles").figure(
        _shares(analysis, chosen, "Share of each variable", poor),
        caption="Markers of a source stand out here, whatever their units." + marks * bool(poor),
    ).figure(
        _profile_chart(chosen, analysis.variables, chosen.fit.profiles, ends, "Profile", log, poor),
        caption=_FOOT * log,
    )


def _profile_chart(
    solution: Solution,
    variables: Sequence[str],
    fractions: np.ndarray,
    ends: dict[str, Any],
    title: str,
    log: bool,
    poor: Sequence[str] = (),
) -> charts.Figure:
    intervals = {
        kind: dict(zip(solution.sources, zip(*pair, strict=True), strict=True))
        for kind, pair in ends.items()
    }
    return charts.profiles(
        variables, dict(zip(solution.sources, fractions, strict=True)), intervals=intervals,
        marked=poor, title=title, y_label="Fraction of the factor", log_y=log,
    )  # fmt: skip


def _shares(
    analysis: PmfAnalysis, solution: Solution, title: str, poor: list[str]
) -> charts.Figure:
    mass = np.nanmean(solution.fit.contributions, axis=0)[:, None] * solution.fit.profiles
    percent = 100 * mass / np.maximum(mass.sum(axis=0), 1e-300)
    shares = dict(zip(solution.sources, percent, strict=True))
    return charts.profiles(
        analysis.variables, shares, marked=poor, title=title, y_label="Share of the variable (%)"
    )


def _add_contributions(report: Report, solution: Solution, axis: SampleAxis, unit: str) -> None:
    report.section(
        "Contributions", f"Each factor's part in the sum of all variables. {axis.remark}"
    )
    for name, values in zip(solution.sources, solution.fit.contributions.T, strict=True):
        chart = charts.lines(
            axis.x, {name: values}, end=axis.end, timezone=axis.timezone, title=name,
            height=220, x_label=axis.label, y_label=f"Contribution ({unit})",
        )  # fmt: skip
        chart["layout"] |= {"showlegend": False, "margin": {"t": 10}}
        report.figure(chart)


def _add_scan(report: Report, analysis: PmfAnalysis) -> None:
    scan = scan_columns(analysis)
    report.section(
        "Number of factors",
        f"{reason_for_count(analysis)} Q alone cannot decide: compare the other counts' profiles.",
    ).figure(
        charts.bars(
            scan["factors"], {"Q/Qexp": scan["q_ratio"]}, x_label="Factors", y_label="Q/Qexp"
        )
    ).table(worded(scan))
    for solution in analysis.scan:
        if solution is not analysis.chosen:
            report.figure(_shares(analysis, solution, f"With {len(solution.sources)} factors", []))


def _add_disp(report: Report, analysis: PmfAnalysis) -> None:
    chosen, disp = analysis.chosen, analysis.displacement
    assert disp
    report.section(
        "DISP",
        f"Profile elements were displaced until Q rose by {analysis.settings.dq_max:g}. The "
        f"largest fall of Q was {disp.q_drop:.3g}, or {100 * disp.q_drop / chosen.fit.q_true:.2g} "
        f"% of Q(true). Over {100 * LOWER_MINIMUM:g} %, the solution is not the global minimum.",
    ).table(
        {"Source": chosen.sources, "Swaps": disp.swaps},
        "Intervals that end early, where factors change places. A well-defined factor has none.",
    )


def _add_bs_disp(report: Report, analysis: PmfAnalysis, *, log: bool) -> None:
    chosen, both, settings = analysis.chosen, analysis.bs_disp, analysis.settings
    assert both and analysis.bootstrap
    moved = list(both.displaced)
    others = " Only the displaced variables are drawn." * (len(moved) < len(analysis.variables))
    report.section(
        "BS-DISP",
        f"In each resample, {len(moved)} of the {len(analysis.variables)} variables were displaced "
        f"until Q rose by {settings.bs_dq_max:g}. The intervals hold both random error and "
        "rotational ambiguity.",
    ).table(
        {
            "Outcome": [_OUTCOMES[name] for name in both.outcomes],
            "Resamples": [*both.outcomes.values()],
        }
    )
    if both.swaps.any():
        report.table({"Source": chosen.sources, "Resamples in which it changed places": both.swaps})
    if both.outcomes[ACCEPTED]:
        ends = {
            "BS-DISP, 5 to 95 %": (both.low[:, moved], both.high[:, moved]),
            "bootstrap, 5 to 95 %": analysis.bootstrap.percentiles[[0, -1]][..., moved],
        }
        names = [analysis.variables[j] for j in moved]
        chart = _profile_chart(
            chosen, names, chosen.fit.profiles[:, moved], ends, "Profile with BS-DISP", log
        )
        report.figure(chart, caption=(_FOOT * log + others).strip())


def _add_quality(report: Report, analysis: PmfAnalysis) -> None:
    run_q, table, poor = analysis.chosen.run_q, variable_columns(analysis), poorly_fitted(analysis)
    table["fit"] = ["poor" if name in poor else "" for name in table["variable"]]
    table["variable"] = species(table["variable"])
    report.section("Quality of the fit").figure(
        analyses.scaled_residuals({"all cells": analysis.scaled_residuals}),
        charts.bars(
            range(1, len(run_q) + 1), {"Q": 100 * (run_q / run_q.min() - 1)},
            title="Q of each start", x_label="Start", y_label="Q above the best (%)",
        ),
    ).table(
        worded(table),
        f"A poor fit has {_POOR}. An outlier misses by over {OUTLIER:g} times its error.",
    )  # fmt: skip
