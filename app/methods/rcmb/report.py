"""The tables, summary and report of a rolling rCMB."""

import logging
from typing import Any

import numpy as np

from ....connectors.catalogue import MASS
from ....connectors.exports.tables import as_datetimes
from ....models.rcmb import RcmbResult, marker_fractions
from ....models.rcmb.balance import UNEXPLAINED
from ....models.rcmb.diagnostics import RESIDUAL_EDGES
from ....models.rcmb.spectra import signal_names
from ...report import analyses, charts
from ...report.document import Report, as_text

_ALIKE = 0.98

log = logging.getLogger(__name__)


def rcmb_tables(result: RcmbResult) -> dict[str, dict[str, Any]]:
    contributions = result.contribution_columns()
    times = {name: contributions[name] for name in ("start", "end")}
    return {
        "contributions.csv": contributions,
        "profiles.csv": result.profile_columns(),
        "diagnostics.csv": times | result.rows.diagnostics(result.sources),
        "windows.csv": _window_columns(result),
    }


def rcmb_summary(result: RcmbResult) -> dict[str, Any]:
    """The figures of `summary.json`. What the user should know is also logged."""
    rows, table, warnings = result.rows, _source_columns(result), _warnings(result)
    for warning in warnings:
        log.warning(warning)
    return {
        "method": "rcmb",
        "bins": len(rows.start),
        "windows": len(result.windows),
        "org": rows.org.mean(),
        "residual": rows.residual.mean(),
        "org_ratio": rows.org_ratio.mean(),
        "q_ratio": rows.q_ratio.mean(),
        "errors_estimated": result.errors_estimated,
        "sources": {
            name: {key: column[a] for key, column in table.items()}
            for a, name in enumerate(result.sources)
        },
        **dict(zip(UNEXPLAINED, rows.variation.mean(axis=0)[-2:], strict=True)),
        "unexplained_sources": [
            event._asdict() | {"start": _iso(event.start), "end": _iso(event.end)}
            for event in result.unexplained
        ],
        "warnings": warnings,
        "settings": result.settings,
    }


def rcmb_report(result: RcmbResult, subtitle: str = "", timezone: str | None = None) -> Report:
    report = Report("Organic aerosol sources by rolling rCMB", subtitle, result.settings)
    add_rcmb(report, result, timezone or "UTC")
    return report


def add_rcmb(report: Report, result: RcmbResult, timezone: str = "UTC") -> None:
    """Add the sources, their profiles and cycles, and the diagnostics of the fit."""
    rows, table = result.rows, _source_columns(result)
    series = dict(zip(result.sources, rows.contributions.T, strict=True))
    shares = {
        name: (f"{share:.0%}", f"{as_text(mean)} {MASS}")
        for name, share, mean in zip(result.sources, table["share"], table["mean"], strict=True)
    }
    fit = (rows.q_ratio.mean(), f"{len(rows.start):,} bins of {result.settings.average}")
    report.key_figures({"Organics": (rows.org.mean(), MASS)} | shares | {"Q/Qexp": fit})
    for warning in _warnings(result):
        report.warning(warning)
    timed: dict[str, Any] = {"timezone": timezone, "y_label": MASS}
    errors = dict(zip(result.sources, rows.errors.T, strict=True))
    report.section("Sources").figure(
        charts.stacked(rows.start, series, overlay={"measured": rows.org}, **timed)
    ).figure(
        charts.lines(rows.start, series, errors=errors, **timed),
        caption="Bands: one standard deviation, from measurement errors, resamples and windows.",
    )
    profiles = dict(zip(result.sources, result.profiles, strict=True))
    report.section("Profiles").figure(
        charts.profiles(signal_names(result.mz), profiles),
        caption="Fractions of each source's mass. The m/z left out of the fit are regressed.",
    ).table({"source": result.sources} | {_TITLES.get(key, key): table[key] for key in table})
    analyses.cycles(report, rows.start, rows.start + result.settings.step, series, timezone)
    markers = [marker_fractions(fit.model.mz, fit.model.profiles) for fit in result.windows]
    by_source = {
        name: {key: [window[key][a] for window in markers] for key in markers[0]}
        for a, name in enumerate(result.sources)
    }
    analyses.oxidation(report, {}, by_source)
    _add_residuals(report, result, timezone)


_TITLES = {"mean": f"mean, {MASS}", "o_to_c": "O:C", "h_to_c": "H:C"}


def _add_residuals(report: Report, result: RcmbResult, timezone: str) -> None:
    rows = result.rows
    centres = (RESIDUAL_EDGES[1:] + RESIDUAL_EDGES[:-1]) / 2
    counts = np.sum([fit.residual_counts for fit in result.windows], axis=0)
    density = counts / counts.sum() / np.diff(RESIDUAL_EDGES)
    histogram = charts.lines(
        centres, {"fit": density}, title="Scaled residuals", x_label="Residual / error"
    )
    charts.guide(histogram, centres, np.exp(-(centres**2) / 2) / np.sqrt(2 * np.pi), "normal")
    mz = np.concatenate([fit.model.mz[fit.model.fitted] for fit in result.windows])
    means = np.concatenate([fit.mean_residuals for fit in result.windows])
    masses, index = np.unique(mz, return_inverse=True)
    by_mz = {"residual": np.bincount(index, means) / np.bincount(index)}
    names = [*result.sources, "unexplained, noisy cells", "unexplained, other cells"]
    variation = dict(zip(names, rows.variation.T, strict=True))
    quality = {"Q/Qexp": rows.q_ratio}
    report.section("Quality of the fit").figure(
        histogram, charts.bars(masses.tolist(), by_mz, title="Mean scaled residual", x_label="m/z")
    ).figure(
        charts.lines(rows.start, quality, title="Q/Qexp", timezone=timezone, height=260)
    ).figure(charts.stacked(rows.start, variation, title="Explained variation", timezone=timezone))


def _source_columns(result: RcmbResult) -> dict[str, Any]:
    means = result.rows.contributions.mean(axis=0)
    explained = result.rows.variation.mean(axis=0)[:-2]
    shares = means / result.rows.org.mean()
    return {"mean": means, "share": shares, "explained": explained} | result.markers


def _window_columns(result: RcmbResult) -> dict[str, Any]:
    """One row for each source in each window."""
    parts = []
    for fit in result.windows:
        model, each = fit.model, np.ones(len(result.sources), np.int64)
        times = {name: as_datetimes(each * time) for name, time in fit.window._asdict().items()}
        figures = {"bins": each * len(fit.rows.start), "q_ratio": each * fit.rows.q_ratio.mean()}
        sources = {"source": model.sources, "mean": fit.rows.contributions.mean(axis=0)}
        parts.append(times | sources | figures | marker_fractions(model.mz, model.profiles))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _warnings(result: RcmbResult) -> list[str]:
    warnings = [
        f"The window from {_iso(window.start)} was not fitted: {reason}."
        for window, reason in list(result.skipped.items())[:3]
    ]
    if result.errors_estimated:
        warnings.append("Unstated errors were estimated from the signal and detection limit.")
    ratio = result.rows.org_ratio.mean()
    if not 0.8 < ratio < 1.25:
        warnings.append(
            f"Total organics are {ratio:.2f} times the sum of the spectrum. "
            "The sources are scaled to the total."
        )
    unit = result.given.values / np.linalg.norm(result.given.values, axis=1, keepdims=True)
    for a, b in np.argwhere(np.triu(unit @ unit.T, 1) > _ALIKE):
        warnings.append(
            f"The profiles of {result.sources[a]} and {result.sources[b]} are nearly the same, so "
            "only their sum is well known. Choose columns with --sources."
        )
    if events := result.unexplained:
        worst = max(events, key=lambda event: (event.end - event.start) * event.share)
        warnings.append(
            f"A source may be missing from the profiles in {len(events)} period(s), most of all "
            f"from {_iso(worst.start)} to {_iso(worst.end)}, with an excess at m/z {worst.mz}."
        )
    return warnings


def _iso(time: int) -> str:
    return str(np.datetime_as_string(np.datetime64(time, "us"), "s", "UTC"))
