"""The tables and summary of the protocol."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ....connectors.data.observations import as_datetimes
from ....connectors.data.times import format_time
from ....models.pmf.analysis import POOR_FIT
from ....models.protocol import ProtocolResult
from ....models.protocol.criteria import TRACERS
from ....models.protocol.window import WindowRuns
from ....models.rcmb import marker_fractions

Columns = dict[str, Any]
FEW_ACCEPTED = 0.2


def protocol_tables(result: ProtocolResult) -> dict[str, Columns]:
    spectra, held = result.spectra, result.runs > 0
    every = {"start": as_datetimes(spectra.start), "end": as_datetimes(spectra.end)}
    times = {name: column[held] for name, column in every.items()}

    def series(columns: Iterable[tuple[str, int]]) -> Columns:
        parts = (("", result.values), ("_err", result.errors))
        return times | {name + end: part[held, a] for name, a in columns for end, part in parts}

    def by_mz(matrix: np.ndarray) -> Columns:
        return times | dict(zip(spectra.variables, matrix[held].T, strict=True))

    org, (profiles, spread) = result.org[held], result.profiles()
    closure = {"residual": org - result.contributions[held].sum(axis=1), "org": org}
    return {
        "contributions.csv": series((n, a) for a, n in enumerate(result.sources)) | closure,
        "sums.csv": series(result.sums.items()),
        "profiles.csv": {"variable": spectra.variables}
        | dict(zip(result.sources, profiles, strict=True))
        | {f"{name}_err": row for name, row in zip(result.sources, spread, strict=True)},
        "diagnostics.csv": every | {"accepted_runs": result.runs, "q_ratio": result.q_ratio},
        "windows.csv": window_columns(result),
        "runs.csv": _joined(_run_columns(window) for window in result.windows),
        "window_profiles.csv": _joined(
            _profile_columns(window, spectra.variables)
            for window in result.windows
            if window.accepted.any()
        ),
        "anchors.csv": _anchor_columns(result),
        "residuals.csv": by_mz(result.residuals),
        "scaled_residuals.csv": by_mz(result.residuals / spectra.errors),
        "correlations.csv": correlation_columns(result),
        "likeness.csv": _likeness_columns(result),
    }


def protocol_summary(result: ProtocolResult) -> dict[str, Any]:
    """The figures of `summary.json`."""
    held, org = result.runs > 0, np.nanmean(result.org)
    means, errors = result.values[held].mean(axis=0), result.errors[held].mean(axis=0)
    markers = marker_fractions(result.spectra.mz, result.profiles()[0])
    kinds, cosines, _ = result.likeness()
    a_values = accepted_a_values(result)
    accepted = np.concatenate([window.accepted for window in result.windows])

    def amount(a: int) -> dict[str, Any]:
        return {"mean": means[a], "share": means[a] / org, "typical_err": errors[a]}

    summary = {
        "method": "protocol",
        "bins": int(held.sum()),
        "unmodelled_bins": int((~held).sum()),
        "windows": len(result.windows),
        "runs": len(accepted),
        "accepted": int(accepted.sum()),
        "org": org,
        "residual": org - means[: len(result.sources)].sum(),
        "q_ratio": np.nanmean(result.q_ratio),
        "sources": {
            name: amount(a)
            | {"a_value": a_values[name].mean() if name in a_values else None}
            | {key: column[a] for key, column in markers.items()}
            | {"most_like": kinds[cosines[a].argmax()], "cosine": cosines[a].max()}
            for a, name in enumerate(result.sources)
        },
        "sums": {name: amount(a) for name, a in result.sums.items()},
        "criteria": _criteria(result),
        "tracers": {
            name: {"r": dict(zip(result.sources, r, strict=True))}
            for name, (_, r) in result.correlations().items()
        },
        "seasons": [
            {
                "start": format_time(season.span.start),
                "end": format_time(season.span.end),
                "constrained": season.anchors.sources,
                "criteria_set_aside": season.set_aside,
            }
            for season in result.seasons
        ],
    }
    return summary | {"warnings": _warnings(result, summary), "settings": result.settings}


def window_columns(result: ProtocolResult) -> Columns:
    def row(window: WindowRuns) -> Columns:
        kept = window.accepted
        own = {"bins": window.bins, "runs": len(kept), "accepted": kept.sum()}
        own |= {f"failed_{each.name}": (~each.met).sum() for each in window.criteria}
        if kept.any():
            own["q_ratio"] = window.q_ratio[kept].mean()
            own |= _a_columns(window, window.a_values[kept].mean(axis=0))
            own |= dict(zip(window.sources, window.means, strict=True))
        return _times(window.window, 1) | own

    return _joined(map(row, result.windows))


def correlation_columns(result: ProtocolResult) -> Columns:
    found = result.correlations()
    columns: Columns = {"tracer": list(found), "bins": [bins for bins, _ in found.values()]}
    return columns | {n: [r[a] for _, r in found.values()] for a, n in enumerate(result.sources)}


def accepted_a_values(result: ProtocolResult) -> dict[str, np.ndarray]:
    parts: dict[str, list[np.ndarray]] = {}
    for window in (window for window in result.windows if window.accepted.any()):
        for name, own in zip(window.sources, window.a_values[window.accepted].T, strict=False):
            parts.setdefault(name, []).append(own)
    return {name: np.concatenate(parts[name]) for name in result.sources if name in parts}


def _run_columns(window: WindowRuns) -> Columns:
    count = len(window.accepted)
    own = {"run": np.arange(1, count + 1), "accepted": window.accepted, "q_ratio": window.q_ratio}
    scores = {each.name: each.scores for each in window.criteria}
    return _times(window.window, count) | own | _a_columns(window, window.a_values.T) | scores


def _profile_columns(window: WindowRuns, variables: tuple[str, ...]) -> Columns:
    by_mz = dict(zip(variables, window.profiles.T, strict=True))
    return _times(window.window, len(window.sources)) | {"source": window.sources} | by_mz


def _anchor_columns(result: ProtocolResult) -> Columns:
    variables = result.spectra.select(result.fitted).variables
    return _joined(
        _times(s.span, len(s.anchors.sources))
        | {"source": s.anchors.sources, "largest_a": s.anchors.largest}
        | dict(zip(variables, s.anchors.profiles.T, strict=True))
        for s in result.seasons
    )


def _likeness_columns(result: ProtocolResult) -> Columns:
    kinds, cosines, r = result.likeness()
    return {
        "source": np.repeat(result.sources, len(kinds)),
        "published": kinds * len(result.sources),
        "cosine": cosines.ravel(),
        "r_above_44": r.ravel(),
    }


def _a_columns(window: WindowRuns, a_values: np.ndarray) -> Columns:
    return {f"a_{name}": own for name, own in zip(window.sources, a_values, strict=False)}


def _times(span: Any, count: int) -> Columns:
    return {name: as_datetimes(np.full(count, t)) for name, t in span._asdict().items()}


def _joined(parts: Iterable[Columns]) -> Columns:
    """One under another. Seasons differ in their sources, and a column that one lacks is blank."""
    frame = pd.concat(map(pd.DataFrame, parts))
    return {name: np.asarray(frame[name]) for name in frame}


def _criteria(result: ProtocolResult) -> dict[str, dict[str, Any]]:
    """For each criterion: the runs that it judged, the share that met it, the median score."""
    parts: dict[str, list[Any]] = {}
    for each in (each for window in result.windows for each in window.criteria):
        parts.setdefault(each.name, []).append([each.met, each.scores])
    joined = {name: np.hstack(own) for name, own in parts.items()}
    return {
        name: {"runs": len(met), "met": met.mean(), "median_score": np.median(scores)}
        for name, (met, scores) in joined.items()
    }


def _warnings(result: ProtocolResult, summary: dict[str, Any]) -> list[str]:
    warnings = []
    if unmodelled := summary["unmodelled_bins"]:
        warnings.append(
            f"No accepted run holds {unmodelled:,} of {len(result.runs):,} bins, so they have no "
            "sources. windows.csv counts what each criterion rejected."
        )
    if summary["accepted"] < FEW_ACCEPTED * summary["runs"]:
        warnings.append(
            f"Only {summary['accepted']:,} of {summary['runs']:,} runs were accepted, so the "
            "errors may be too small. Take more --runs, or other --sources."
        )
    if set_aside := sorted({name for season in result.seasons for name in season.set_aside}):
        warnings.append(
            f"Hardly any run of a whole season meets {', '.join(set_aside)}, which is not applied "
            "there. Either the tracer misleads, or that source is not well separated."
        )
    if not result.correlations().keys() & {"bc_880", *TRACERS["HOA"]}:
        warnings.append("No black carbon or NOx checks the runs: give --tracers.")
    if summary["q_ratio"] > POOR_FIT:
        warnings.append(
            f"Q/Qexp is {summary['q_ratio']:.1f}, far above 1: the anchors do not fit, a source "
            "is missing, profiles vary within a window, or the stated errors are too small."
        )
    if result.spectra.estimated.any():
        warnings.append("Unstated errors were estimated from the signal and detection limit.")
    return warnings
