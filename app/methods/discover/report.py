"""The tables, summary and report of a source discovery."""

import logging
from typing import Any

import numpy as np

from ....connectors.exports.tables import as_datetimes
from ....models.discovery import Discovery
from ....models.discovery.count import WITHIN_WINDOWS
from ....models.rcmb import RcmbResult, marker_fractions
from ....models.rcmb.spectra import signal_names
from ...report import charts
from ...report.document import Report
from ..rcmb.report import add_rcmb, rcmb_summary, rcmb_tables

log = logging.getLogger(__name__)


def discovery_tables(found: Discovery, result: RcmbResult) -> dict[str, dict[str, Any]]:
    classes = {
        "time": as_datetimes(found.centroid_times),
        "source": np.array(found.profiles.sources)[found.classes.labels],
        "silhouette": found.classes.silhouettes,
    }
    classes |= dict(zip(signal_names(found.mz), found.centroids.T, strict=True))
    return rcmb_tables(result) | {"profiles.csv": found.profiles.columns(), "classes.csv": classes}


def discovery_summary(found: Discovery, result: RcmbResult) -> dict[str, Any]:
    """The figures of `summary.json`. What the user should know is also logged."""
    summary, warnings = rcmb_summary(result), _warnings(found, result)
    log.info("%s", found.reason)
    for warning in warnings:
        log.warning(warning)
    for name, doubt in zip(result.sources, _share_doubt(found, result), strict=True):
        summary["sources"][name]["share_err"] = doubt
    return summary | {
        "method": "discover",
        "factors": found.factors,
        "classes": len(result.sources),
        "reason": found.reason,
        "components": _component_columns(found),
        "silhouettes": found.silhouettes,
        "q_ratio_pmf": np.mean([window.q_ratio for window in found.windows]),
        "warnings": warnings + summary["warnings"],
        "settings": {"discovery": found.settings, "rcmb": result.settings},
    }


def discovery_report(
    found: Discovery, result: RcmbResult, subtitle: str = "", timezone: str | None = None
) -> Report:
    settings = {"discovery": found.settings, "rcmb": result.settings}
    report = Report("Discovered sources of organic aerosol", subtitle, settings)
    for warning in _warnings(found, result):
        report.warning(warning)
    add_rcmb(report, result, timezone or "UTC")
    _add_count(report, found)
    _add_classes(report, found, result, timezone or "UTC")
    return report


def _add_count(report: Report, found: Discovery) -> None:
    table = _component_columns(found)
    strength = {"variance / noise": table["strength"]}
    figures = [
        charts.bars(table["component"], strength, title="Components", log_y=True, x_label="Rank")
    ]
    if scores := found.silhouettes:
        silhouettes = {"mean silhouette": list(scores.values())}
        figures.append(
            charts.bars(list(scores), silhouettes, title="Silhouette", x_label="Classes")
        )
    titles = ("component", "variance / noise", "ratio to the next", "share within windows")
    report.section("How many sources", found.reason).figure(*figures).table(
        dict(zip(titles, table.values(), strict=True)),
        f"The count is the last component with a ratio of at least {found.components.least_gap:.2g}"
        f" to the next and a share of at least {WITHIN_WINDOWS} within windows. A lower share "
        "marks a drifting profile.",
    )


def _add_classes(report: Report, found: Discovery, result: RcmbResult, timezone: str) -> None:
    profiles, classes = found.profiles, found.classes
    members = {name: classes.labels == a for a, name in enumerate(profiles.sources)}
    bounds = {name: (profiles.low[a], profiles.high[a]) for a, name in enumerate(members)}
    centres = dict(zip(members, profiles.values, strict=True))
    f = marker_fractions(found.mz, found.centroids)
    points = {name: (f["f43"][rows], f["f44"][rows]) for name, rows in members.items()}
    times, slot = np.unique(found.centroid_times, return_inverse=True)
    silhouettes = {name: np.full(len(times), np.nan) for name in members}
    for name, rows in members.items():
        silhouettes[name][slot[rows]] = classes.silhouettes[rows]
    report.section(
        "Classes and their bounds",
        "Names are suggested from marker ions: check them against tracers and daily cycles. "
        "To keep this set for a station, name profiles.csv as its rcmb.profiles.",
    ).figure(
        charts.profiles(signal_names(profiles.mz), centres, bounds=bounds),
        caption="Medians and quartiles of each class, which bound the rolling rCMB.",
    ).figure(
        charts.scatter(points, title="Each window's classes", x_label="f43", y_label="f44"),
        charts.lines(times, silhouettes, dots=members, title="Silhouettes", timezone=timezone),
        caption="Fractions here are of the fitted m/z.",
    ).table({
        "source": profiles.sources,
        "windows": [len(np.unique(slot[rows])) for rows in members.values()],
        "share, %": 100 * result.rows.contributions.mean(axis=0) / result.rows.org.mean(),
        "doubt from rotation, points": 100 * _share_doubt(found, result),
    })  # fmt: skip


def _component_columns(found: Discovery) -> dict[str, Any]:
    components = found.components
    return {
        "component": np.arange(1, len(components.strength)),
        "strength": components.strength[:-1],
        "gap": components.gaps,
        "within_windows": components.within_windows[:-1],
    }


def _share_doubt(found: Discovery, result: RcmbResult) -> np.ndarray:
    means = result.rows.contributions.mean(axis=0, keepdims=True)
    return found.rotation_errors(means)[0] / result.rows.org.mean()


def _warnings(found: Discovery, result: RcmbResult) -> list[str]:
    warnings = []
    if not found.settings.rotate:
        warnings.append("Without rotation, sources and shares may be far off although they fit.")
    weakest = found.components.strength[found.factors - 1]
    if weakest < 4:
        warnings.append(
            f"Component {found.factors} has only {weakest:.1f} times the variance of the noise, so "
            "the split between similar sources is poorly known. Try fewer --factors or a longer "
            "--average."
        )
    if (doubt := np.nan_to_num(_share_doubt(found, result)).max()) > 0.03:
        how = f"only to ± {100 * doubt:.0f} points" if doubt < 0.5 else "hardly at all"
        warnings.append(
            f"The record fixes the shares {how}. A longer one, or fewer factors, helps."
        )
    return warnings
