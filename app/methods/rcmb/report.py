"""The tables, summary and report of a rolling rCMB."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from ....connectors.catalogue import MASS
from ....connectors.data.observations import as_datetimes
from ....models.arrays import Floats, Times
from ....models.rcmb import RcmbResult, marker_fractions
from ....models.rcmb.balance import UNEXPLAINED
from ....models.rcmb.diagnostics import RESIDUAL_EDGES
from ....models.rcmb.spectra import signal_names
from ....models.sources import SUMS, sum_members
from ...report import analyses, charts
from ...report.document import Report, as_text
from ...report.words import species, worded
from .cautions import idle_tracers, iso, typical_misfit, warnings_of

Trust = dict[str, float]
"""In each tracer that helped to find the sources."""

log = logging.getLogger(__name__)


def rcmb_tables(result: RcmbResult) -> dict[str, dict[str, Any]]:
    contributions = result.contribution_columns()
    times = {name: contributions[name] for name in ("start", "end")}
    return {
        "contributions.csv": contributions,
        "profiles.csv": result.profile_columns(),
        "diagnostics.csv": times | result.rows.diagnostics(result.sources),
        "sums.csv": times | _sum_series(result),
        "windows.csv": _window_columns(result),
    }


def rcmb_summary(result: RcmbResult, trust: Trust | None = None) -> dict[str, Any]:
    """The figures of `summary.json`. What the user should know is also logged."""
    rows, table, warnings = result.rows, _source_columns(result), _warnings(result, trust)
    if how := _how(result):
        log.info(how)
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
        "sums": _sums(result),
        "added_sources": _added(result),
        "overruled_windows": sum(fit.overruled for fit in result.windows),
        "misfit": typical_misfit(result),
        "model_error": np.mean([fit.model.model_error for fit in result.windows]),
        "tracers": {
            name: {
                "trust": own,
                "r": dict(zip(result.sources, result.correlations(name), strict=True)),
            }
            for name, own in _trust(result, trust).items()
        },
        **dict(zip(UNEXPLAINED, rows.variation.mean(axis=0)[-2:], strict=True)),
        "unexplained_sources": [
            event._asdict() | {"start": iso(event.start), "end": iso(event.end)}
            for event in result.unexplained
        ],
        "warnings": warnings,
        "settings": result.settings,
    }


def rcmb_report(result: RcmbResult, subtitle: str = "", timezone: str | None = None) -> Report:
    report = Report("Organic aerosol sources by rolling rCMB", subtitle, result.settings)
    add_rcmb(report, result, timezone or "UTC")
    return report


def add_rcmb(
    report: Report, result: RcmbResult, timezone: str = "UTC", trust: Trust | None = None
) -> None:
    """Add the sources, their profiles and cycles, and the diagnostics of the fit."""
    rows, table = result.rows, _source_columns(result)
    series = dict(zip(result.sources, rows.contributions.T, strict=True))
    shares = {
        name: (
            f"{100 * table['share'][a]:.0f} ± {table['share_err'][a]:.0%}",
            f"{as_text(table['mean'][a])} {MASS}",
        )
        for a, name in enumerate(result.sources)
    }
    shares |= residual_tile(rows.org.mean(), table["mean"].sum())
    quality = (rows.q_ratio.mean(), f"{len(rows.start):,} bins of {result.settings.average}")
    report.key_figures({"Organics": (rows.org.mean(), MASS)} | shares | {"Q/Qexp": quality})
    for warning in _warnings(result, trust):
        report.warning(warning)
    errors, end = dict(zip(result.sources, rows.errors.T, strict=True)), _ends(result)
    analyses.parts_over_time(
        report.section("Sources", _how(result)), rows.start, end, series, errors=errors,
        total={"measured": rows.org}, timezone=timezone, quantity=f"Organic aerosol ({MASS})",
        caption="Bands: one standard deviation, from noise, the model's misfit and the profiles.",
    )  # fmt: skip
    _add_sums(report, result)
    _add_tracers(report, result, trust)
    profiles = dict(zip(result.sources, result.profiles, strict=True))
    report.section("Profiles").figure(
        charts.profiles(signal_names(result.mz), profiles),
        caption="Fractions of each source's mass, with the m/z left out of the fit given back.",
    ).table(_with_residual(result, table), "The residual is the organics that no source explains.")
    fits = (fit.model for fit in result.windows)
    add_patterns(
        report, rows.start, end, series, timezone, ((m.sources, m.mz, m.profiles) for m in fits)
    )
    _add_residuals(report, result, timezone)


def add_patterns(
    report: Report,
    start: Times,
    end: Times,
    series: Mapping[str, Floats],
    timezone: str,
    windows: Iterable[tuple[Sequence[str], Any, Floats]],
) -> None:
    """The sources' cycles, and the markers of each window's sources, m/z and profiles."""
    analyses.cycles(report, start, end, series, timezone)
    analyses.sundays(report, start, end, series, timezone)
    by_source: dict[str, dict[str, list[float]]] = {name: {} for name in series}
    for sources, mz, profiles in windows:
        for key, values in marker_fractions(mz, profiles).items():
            for name, value in zip(sources, values, strict=True):
                by_source[name].setdefault(key, []).append(value)
    analyses.oxidation(report, {}, by_source)


def residual_tile(organics: float, apportioned: float) -> dict[str, tuple[str, str]]:
    """What the sources' shares lack to make up the whole."""
    rest = organics - apportioned
    return {"Residual": (f"{round(100 * rest / organics)}%", f"{as_text(rest)} {MASS}")}


def source_table(columns: Mapping[str, Any]) -> dict[str, Any]:
    """In words, with shares in per cent as the tiles have them."""
    titled = {}
    for key, column in columns.items():
        if key in _PER_CENT:
            column = (100 * np.array(column, float)).round(1)
        titled[_TITLES.get(key, key)] = column
    return worded(titled)


_PER_CENT = {"share": "share (%)", "share_err": "± (%)", "explained": "explained variation (%)"}
_TITLES = _PER_CENT | {"mean": f"mean ({MASS})", "mean_err": f"± ({MASS})"}


def _ends(result: RcmbResult) -> Times:
    return result.rows.start + result.settings.step


def _with_residual(result: RcmbResult, table: dict[str, Any]) -> dict[str, Any]:
    rest = {"mean": result.rows.org.mean() - table["mean"].sum(), "share": 1 - table["share"].sum()}
    columns = {key: [*own, rest.get(key)] for key, own in table.items()}
    return source_table({"source": [*result.sources, "residual"]} | columns)


def _warnings(result: RcmbResult, trust: Trust | None) -> list[str]:
    asked = trust is not None or result.given.soft
    warnings = warnings_of(result, discovered=trust is not None)
    return warnings + idle_tracers(_trust(result, trust), asked=asked)


def _how(result: RcmbResult) -> str:
    """What became of profiles that came without bounds."""
    if not result.given.soft:
        return ""
    count, added = sum(fit.overruled for fit in result.windows), _added(result)
    if not count:
        return "The given profiles were kept, and only adjusted within bounds."
    return (
        f"In {count} of {len(result.windows)} window(s) the given profiles served as a prior, "
        "and the spectra set the sources' own. A given source that a window does not show is zero "
        "there." + f" Added to the given sources: {', '.join(added)}." * bool(added)
    )


def _added(result: RcmbResult) -> list[str]:
    return [name for name in result.sources if name not in result.given.sources]


def _add_sums(report: Report, result: RcmbResult) -> None:
    if sums := {name: own for name, own in _sums(result).items() if len(own["of"]) > 1}:
        table = {"sum": list(sums), "of": [", ".join(own["of"]) for own in sums.values()]}
        keys = ("mean", "mean_err", "share", "share_err")
        report.table(
            source_table(table | {key: [own[key] for own in sums.values()] for key in keys}),
            "Similar sources trade mass, so their sum is known better than their errors suggest.",
        )


def _add_tracers(report: Report, result: RcmbResult, trust: Trust | None) -> None:
    if not (trusted := _trust(result, trust)):
        return
    r = np.array([result.correlations(name) for name in trusted])
    report.section("Tracers").table(
        {
            "Tracer": species(trusted),
            "Trust": [f"{p:.0%}" if p else "not used" for p in trusted.values()],
        }
        | {
            f"r with {name}": column.round(2)
            for name, column in zip(result.sources, r.T, strict=True)
        },
        "Trust is the probability that a tracer follows the sources that emit it. Without trust it "
        "has no say. The correlations of a trusted tracer are no independent check.",
    )


def _trust(result: RcmbResult, trust: Trust | None) -> Trust:
    """Zero for a tracer that took no part."""
    used = [trust] if trust else [fit.tracers for fit in result.windows]
    return {
        name: float(np.mean([own[name] for own in used if name in own] or 0))
        for name in result.tracers
    }


def _sums(result: RcmbResult) -> dict[str, dict[str, Any]]:
    org, series = result.rows.org.mean(), result.rows.sums(result.sources)
    sums = {}
    columns = zip(SUMS, result.mean_errors["sums"], sum_members(result.sources).T, strict=True)
    for name, error, members in columns:
        if name in series:
            mean, own = series[name][0].mean(), list(compress(result.sources, members))
            sums[name] = {"of": own, "mean": mean, "mean_err": error}
            sums[name] |= {"share": mean / org, "share_err": error / org}
    return sums


def _sum_series(result: RcmbResult) -> dict[str, Any]:
    columns = {}
    for name, (values, errors) in result.rows.sums(result.sources).items():
        columns[name], columns[f"{name}_err"] = values, errors
    return columns


def _add_residuals(report: Report, result: RcmbResult, timezone: str) -> None:
    rows = result.rows
    centres = (RESIDUAL_EDGES[1:] + RESIDUAL_EDGES[:-1]) / 2
    counts = np.sum([fit.residual_counts for fit in result.windows], axis=0)
    density = counts / counts.sum() / np.diff(RESIDUAL_EDGES)
    histogram = charts.lines(
        centres,
        {"fit": density},
        title="Scaled residuals",
        x_label="Residual / error",
        y_label="Probability density",
    )
    charts.guide(histogram, centres, np.exp(-(centres**2) / 2) / np.sqrt(2 * np.pi), "normal")
    mz = np.concatenate([fit.model.mz[fit.model.fitted] for fit in result.windows])
    means = np.concatenate([fit.mean_residuals for fit in result.windows])
    masses, index = np.unique(mz, return_inverse=True)
    by_mz = {"residual": np.bincount(index, means) / np.bincount(index)}
    names = [*result.sources, "unexplained, noisy cells", "unexplained, other cells"]
    variation = dict(zip(names, rows.variation.T, strict=True))
    timed: dict[str, Any] = {"end": _ends(result), "timezone": timezone}
    report.section("Quality of the fit").figure(
        histogram,
        charts.bars(
            masses.tolist(),
            by_mz,
            title="Mean scaled residual",
            x_label="m/z",
            y_label="Residual / error",
        ),
    ).figure(
        charts.lines(
            rows.start,
            {"Q/Qexp": rows.q_ratio},
            title="Q/Qexp",
            y_label="Q/Qexp",
            height=260,
            **timed,
        )
    ).figure(
        charts.stacked(
            rows.start,
            variation,
            title="Explained variation",
            y_label="Share of the variation",
            **timed,
        )
    )


def _source_columns(result: RcmbResult) -> dict[str, Any]:
    means = result.rows.contributions.mean(axis=0)
    explained = result.rows.variation.mean(axis=0)[:-2]
    shares = means / result.rows.org.mean()
    errors = result.mean_errors["sources"]
    return {
        "mean": means,
        "mean_err": errors,
        "share": shares,
        "share_err": errors / result.rows.org.mean(),
        "explained": explained,
    } | result.markers


def _window_columns(result: RcmbResult) -> dict[str, Any]:
    """One row for each source in each window."""
    parts = []
    for fit in result.windows:
        model, each = fit.model, np.ones(len(fit.model.sources), np.int64)
        times = {name: as_datetimes(each * time) for name, time in fit.window._asdict().items()}
        figures = {"bins": each * len(fit.rows.start), "q_ratio": each * fit.rows.q_ratio.mean()}
        sources = {"source": model.sources, "mean": fit.rows.contributions.mean(axis=0)}
        parts.append(times | sources | figures | marker_fractions(model.mz, model.profiles))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
