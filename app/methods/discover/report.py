"""The tables, summary and report of a source discovery."""

import logging
from collections.abc import Container, Mapping
from typing import Any, Unpack

import numpy as np

from ....connectors.data.observations import as_datetimes
from ....models.discovery import Discovery
from ....models.rcmb import RcmbResult, marker_fractions
from ....models.rcmb.spectra import signal_names
from ....models.sources.kinds import FAMILIES
from ....models.sources.tracers import TRUSTED
from ...colours import GREY
from ...report import charts
from ...report.document import Report
from ...report.figure import Labels
from ..rcmb.report import Trust, add_rcmb, rcmb_summary, rcmb_tables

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
    summary, warnings = rcmb_summary(result, _trust(found)), _warnings(found, result)
    log.info("%s %s", found.reason, found.evidence)
    for warning in warnings:
        log.warning(warning)
    for name, evidence in _evidence(found).items():
        summary["sources"][name]["evidence"] = evidence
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
    add_rcmb(report, result, timezone or "UTC", _trust(found))
    _add_names(report, found)
    _add_count(report, found)
    _add_classes(report, found, timezone or "UTC")
    return report


def _trust(found: Discovery) -> Trust:
    return (
        {tracer.name: tracer.trust for tracer in found.posterior.tracers} if found.posterior else {}
    )


def _evidence(found: Discovery) -> dict[str, dict[str, Any]]:
    """What speaks for each source's name."""
    if not (posterior := found.posterior):
        return {}
    evidence = {}
    for a, name in enumerate(found.profiles.sources):
        likeness, series = posterior.likeness[a, :-1], posterior.contributions[:, a]
        evidence[name] = {
            "probabilities": dict(zip(FAMILIES, posterior.families[a], strict=True)),
            "most_like": FAMILIES[likeness.argmax()],
            "cosine": likeness.max(),
            "autocorrelation": np.corrcoef(series[1:], series[:-1])[0, 1],
            "tracer_shares": {
                tracer.name: tracer.shares[a]
                for tracer in posterior.tracers
                if tracer.trust >= TRUSTED
            },
        }
    return evidence


def _add_names(report: Report, found: Discovery) -> None:
    if not (evidence := _evidence(found)):
        return

    def listed(shares: dict[str, float], least: float) -> str:
        ranked = sorted(shares.items(), key=lambda item: -item[1])
        return ", ".join(f"{name} {min(p, 1):.0%}" for name, p in ranked if p >= least) or "none"

    rows = evidence.values()
    report.section(
        "Evidence for the names",
        "A name weighs a source's spectrum against published ones, how fast it changes, its share "
        "and the tracers. A source that is likely none of the known kinds gets a number.",
    ).table({
        "Source": list(evidence),
        "Probability": [listed(row["probabilities"], 0.05) for row in rows],
        "Spectrum most like": [f"{row['most_like']}, cosine {row['cosine']:.2f}" for row in rows],
        "r with the bin before": [round(row["autocorrelation"], 2) for row in rows],
        "Share of tracers": [listed(row["tracer_shares"], 0.25) for row in rows],
    })  # fmt: skip


def _add_count(report: Report, found: Discovery) -> None:
    """Recurrence decides the count, or in the published workflow the silhouette does."""
    report.section("How many sources", found.reason)
    count = len(found.profiles.sources)
    if not found.settings.rotate:
        chart = _kept_bars(found.silhouettes, {count}, x_label="Classes", y_label="Mean silhouette")
        report.figure(*[chart] * bool(found.silhouettes), caption="Each class is a source.")
        return
    table = _component_columns(found)
    strengths = dict(zip(table["component"].tolist(), table["strength"], strict=True))
    rule = f"The first pattern under {found.needed:.1f} ends the count."
    if found.settings.factors:
        rule = f"The count was given. Left to itself, a source needs {found.needed:.1f}."
    chart = _kept_bars(
        {1: np.nan} | strengths, range(count + 1), title="Recurrence", x_label="Source",
        y_label="Variance over the next pattern's", log_y=True,
    )  # fmt: skip
    first = {"x": 0, "y": 1, "yref": "paper", "yanchor": "top", "showarrow": False}
    chart["layout"]["annotations"] = [first | {"text": "taken<br>untested"}]
    report.figure(
        charts.level(chart, found.needed, "needed"),
        caption="The first source needs no test. Each further one's pattern is found on some days "
        f"and measured on the others, where a drifting profile does not recur. {rule}",
    )


def _kept_bars(
    values: Mapping[int, float], kept: Container[int], **labels: Unpack[Labels]
) -> charts.Figure:
    series = {
        name: [value if (number in kept) == wanted else np.nan for number, value in values.items()]
        for name, wanted in (("taken", True), ("not taken", False))
    }
    chart = charts.bars([*values], series, stack=True, **labels)
    chart["data"][1]["marker"]["color"] = GREY
    return chart


def _add_classes(report: Report, found: Discovery, timezone: str) -> None:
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
        "To keep this set for a station, name profiles.csv as its rcmb.profiles.",
    ).figure(
        charts.profiles(signal_names(profiles.mz), centres, bounds=bounds),
        caption="The profiles, and the bounds within which the rolling rCMB lets them drift.",
    )
    if len(times) < 2:
        return
    report.figure(
        charts.scatter(points, title="Each window's classes", x_label="f43", y_label="f44"),
        charts.lines(
            times,
            silhouettes,
            dots=members,
            title="Silhouettes",
            y_label="Silhouette",
            timezone=timezone,
        ),
        caption="Fractions here are of the fitted m/z.",
    )


def _component_columns(found: Discovery) -> dict[str, Any]:
    return {"component": np.arange(len(found.recurrence)) + 2, "strength": found.recurrence}


def _warnings(found: Discovery, result: RcmbResult) -> list[str]:
    warnings = []
    if not found.settings.rotate:
        warnings.append("Without rotation, sources and shares may be far off although they fit.")
    if found.factors > 1 and (weakest := found.recurrence[-2]) < 1.5:
        warnings.append(
            f"The pattern of source {found.factors} hardly recurs ({weakest:.1f}), so the split "
            "between similar sources is poorly known. Try fewer --factors."
        )
    if (doubt := result.mean_errors["sources"].max() / result.rows.org.mean()) > 0.1:
        how = f"only to ± {100 * doubt:.0f} points" if doubt < 0.5 else "hardly at all"
        helps = "A longer one" if _trust(found) else "A longer one, or --tracers,"
        warnings.append(f"The record fixes single sources' shares {how}. {helps} helps.")
    return warnings
