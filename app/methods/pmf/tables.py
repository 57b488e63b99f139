"""The tables and summary of a PMF analysis."""

import logging
from typing import Any

import numpy as np

from ....models.pmf.analysis import GOOD_ENOUGH, POOR_FIT, WORTHWHILE, PmfAnalysis, Solution
from ....models.pmf.bootstrap import PERCENTILES
from ....models.pmf.bs_disp import ACCEPTED, LOWER_MINIMUM
from ....models.pmf.solver import OUTLIER
from .spectra import PreparedSpectra

Columns = dict[str, Any]
_SAME_MINIMUM = 1.001
_WELL_MAPPED = 0.8

log = logging.getLogger(__name__)


def pmf_tables(
    analysis: PmfAnalysis, labels: Columns, spectra: PreparedSpectra | None = None
) -> dict[str, Columns]:
    tables = _solution_tables(analysis, analysis.chosen, labels, "", spectra)
    tables["variables.csv"] = variable_columns(analysis)
    if len(analysis.scan) > 1:
        tables["scan.csv"] = scan_columns(analysis)
        for solution in analysis.scan:
            tables |= _solution_tables(
                analysis, solution, labels, f"-{len(solution.sources)}", spectra
            )
    if analysis.bootstrap:
        tables["mapping.csv"] = mapping_columns(analysis)
    if analysis.bootstrap or analysis.displacement:
        tables["intervals.csv"] = _interval_columns(analysis)
    return tables


def pmf_summary(analysis: PmfAnalysis, spectra: PreparedSpectra | None = None) -> dict[str, Any]:
    """The figures of `summary.json`."""
    chosen, fit, warnings = analysis.chosen, analysis.chosen.fit, warnings_of(analysis)
    log.info(
        "%d factors: Q(robust) %.1f, Q(true) %.1f, expected %.0f",
        len(chosen.sources), fit.q_robust, fit.q_true, fit.q_expected,
    )  # fmt: skip
    summary = {
        "method": "pmf",
        "factors": len(chosen.sources),
        "samples": int(analysis.cells.precision.any(axis=0).sum()),
        "variables": len(analysis.variables),
        "q_true": fit.q_true,
        "q_robust": fit.q_robust,
        "q_expected": fit.q_expected,
        "q_ratio": chosen.q_ratio,
        "converged": fit.converged,
        "q_of_runs": chosen.run_q,
        "poorly_fitted": poorly_fitted(analysis),
        "warnings": warnings,
        "settings": analysis.settings,
    }
    if len(analysis.scan) > 1:
        summary["reason"] = reason_for_count(analysis)
        log.info(summary["reason"])
    if spectra:
        summary["not_fitted"] = spectra.left_out
    if analysis.bootstrap:
        summary["bootstrap"] = {"block": analysis.bootstrap.block, "mapped": _mapped(analysis)}
    if disp := analysis.displacement:
        swaps = dict(zip(chosen.sources, disp.swaps, strict=True))
        summary["disp"] = {"swaps": swaps, "q_drop": disp.q_drop}
    if both := analysis.bs_disp:
        summary["bs_disp"] = both.outcomes | {
            "swaps": dict(zip(chosen.sources, both.swaps, strict=True)),
            "displaced": [analysis.variables[j] for j in both.displaced],
        }
    return summary


def poorly_fitted(analysis: PmfAnalysis) -> list[str]:
    """Over twice the expected Q, and twice the median variable's, which a general misfit raises."""
    table = variable_columns(analysis)
    limit = POOR_FIT * max(1, np.nanmedian(table["q_ratio"]))
    ratios = zip(table["variable"], table["q_ratio"], strict=True)
    return [name for name, ratio in ratios if ratio > limit]


def reason_for_count(analysis: PmfAnalysis) -> str:
    counts = ", ".join(str(len(solution.sources)) for solution in analysis.scan)
    why = f"the next count lowers Q/Qexp by under {1 - WORTHWHILE:.0%}"
    if analysis.chosen.q_ratio <= GOOD_ENOUGH:
        why = f"it is the first with Q/Qexp up to {GOOD_ENOUGH}"
    elif analysis.chosen is analysis.scan[-1]:
        why = "it is the last that was tried"
    return f"The scan ({counts} factors) took {len(analysis.chosen.sources)}, as {why}."


def _solution_tables(
    analysis: PmfAnalysis,
    solution: Solution,
    labels: Columns,
    suffix: str,
    spectra: PreparedSpectra | None,
) -> dict[str, Columns]:
    variables, solution = (
        spectra.whole(analysis, solution) if spectra else (analysis.variables, solution)
    )
    sources, fit = solution.sources, solution.fit
    for name in {"variable", *labels} & set(sources):
        raise ValueError(f"the source name {name!r} is taken: rename that profile")
    profiles = {"variable": variables} | dict(zip(sources, fit.profiles, strict=True))
    contributions = labels | dict(zip(sources, fit.contributions.T, strict=True))
    return {f"profiles{suffix}.csv": profiles, f"contributions{suffix}.csv": contributions}


def variable_columns(analysis: PmfAnalysis) -> Columns:
    residuals = analysis.scaled_residuals
    known = np.count_nonzero(~np.isnan(residuals), axis=0)
    strong = np.array([analysis.classes[name] == "strong" for name in analysis.variables])
    freedom = known / max(known[strong].sum(), 1) * max(analysis.chosen.fit.q_expected, 1)
    figures = {
        "q_ratio": np.nansum(residuals**2, axis=0) / freedom,
        "outliers": (np.abs(residuals) > OUTLIER).sum(axis=0),
    }
    columns: Columns = {"variable": list(analysis.classes), "class": [*analysis.classes.values()]}
    columns["snr"] = list(analysis.snr.values())
    for title, values in figures.items():
        by_name = dict(zip(analysis.variables, values.tolist(), strict=True))
        columns[title] = [by_name.get(name, np.nan) for name in analysis.classes]
    return columns


def scan_columns(analysis: PmfAnalysis) -> Columns:
    scan = analysis.scan
    return {
        "factors": [len(solution.sources) for solution in scan],
        "q_true": [solution.fit.q_true for solution in scan],
        "q_robust": [solution.fit.q_robust for solution in scan],
        "q_ratio": [solution.q_ratio for solution in scan],
        "starts_at_minimum": [at_minimum(solution) for solution in scan],
    }


def mapping_columns(analysis: PmfAnalysis) -> Columns:
    assert analysis.bootstrap
    sources, counts = analysis.chosen.sources, analysis.bootstrap.mapping.T
    return {"source": sources} | dict(zip((*sources, "unmapped"), counts, strict=True))


def _interval_columns(analysis: PmfAnalysis) -> Columns:
    sources, variables = analysis.chosen.sources, analysis.variables
    matrices = {"value": analysis.chosen.fit.profiles}
    if analysis.bootstrap:
        titles = (f"bootstrap_p{percent}" for percent in PERCENTILES)
        matrices |= dict(zip(titles, analysis.bootstrap.percentiles, strict=True))
    if disp := analysis.displacement:
        matrices |= {"disp_low": disp.low, "disp_high": disp.high}
    if both := analysis.bs_disp:
        displaced = np.isin(np.indices(both.low.shape)[1], both.displaced)
        matrices |= {"bs_disp_low": both.low, "bs_disp_high": both.high, "displaced": displaced}
    names = {"source": np.repeat(sources, len(variables)), "variable": variables * len(sources)}
    return names | {title: matrix.ravel() for title, matrix in matrices.items()}


def at_minimum(solution: Solution) -> int:
    return int((solution.run_q <= _SAME_MINIMUM * solution.run_q.min()).sum())


def _mapped(analysis: PmfAnalysis) -> dict[str, float]:
    """The share of resamples in which each factor stayed itself."""
    if not analysis.bootstrap:
        return {}
    shares = analysis.bootstrap.mapping.diagonal() / analysis.settings.bootstrap
    return dict(zip(analysis.chosen.sources, shares.tolist(), strict=True))


def warnings_of(analysis: PmfAnalysis) -> list[str]:
    chosen, warnings = analysis.chosen, []
    asked = {name.lower() for name in analysis.settings.bad}
    bad = [name for name, kind in analysis.classes.items() if kind == "bad"]
    if dropped := [name for name in bad if name.lower() not in asked]:
        warnings.append(f"Left out for lack of signal: {', '.join(dropped)}.")
    if chosen.q_ratio > POOR_FIT:
        warnings.append(
            f"Q/Qexp is {chosen.q_ratio:.1f}, far above 1: the model misses the data by about "
            f"{np.sqrt(chosen.q_ratio):.1f} times their errors or more. Factors are missing, "
            "profiles vary or are bound too tightly, or the errors are too small. Bootstrap and "
            "displacement intervals do not cover that."
        )
    elif chosen.q_ratio < 1 / POOR_FIT:
        warnings.append(
            f"Q/Qexp is {chosen.q_ratio:.2g}, far below 1: the errors are too large, or the "
            "factors so many that they fit noise."
        )
    elif np.isnan(chosen.q_ratio):
        warnings.append("There is no Q/Qexp: the strong variables have too few values for it.")
    if len(analysis.scan) > 1 and chosen is analysis.scan[-1] and chosen.q_ratio > GOOD_ENOUGH:
        warnings.append(
            f"The scan did not settle the count: the fit was still improving at "
            f"{len(chosen.sources)} factors, its last. Compare the profiles, or scan further."
        )
    if not chosen.fit.converged:
        warnings.append("The best fit had not converged when it was stopped.")
    if at_minimum(chosen) == 1 < len(chosen.run_q):
        warnings.append("Only one start reached this minimum. More --runs may find a lower one.")
    if unstable := [name for name, share in _mapped(analysis).items() if share < _WELL_MAPPED]:
        warnings.append(f"Unstable under resampling: {', '.join(unstable)}. Try fewer factors.")
    if disp := analysis.displacement:
        if swapped := [name for name, n in zip(chosen.sources, disp.swaps, strict=True) if n]:
            warnings.append(f"Displacement swapped {', '.join(swapped)}: they are ill defined.")
        if disp.q_drop > LOWER_MINIMUM * chosen.fit.q_true:
            warnings.append("Displacement found a Q more than 1 % lower. Use more --runs.")
    runs = analysis.settings.bootstrap
    if (both := analysis.bs_disp) and (accepted := both.outcomes[ACCEPTED]) < _WELL_MAPPED * runs:
        result = "its intervals are too narrow" if accepted else "it has no intervals"
        warnings.append(
            f"BS-DISP accepted {accepted} of {runs} resamples, so {result}. Try fewer factors."
        )
    return warnings
