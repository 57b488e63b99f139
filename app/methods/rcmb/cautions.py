"""What a user should know before trusting a rolling rCMB."""

from collections.abc import Mapping

import numpy as np

from ....models.pmf.analysis import POOR_FIT
from ....models.rcmb import RcmbResult
from ....models.sources.tracers import TRUSTED

_ALIKE = 0.98
_MOST_RESIDUAL = 0.1


def warnings_of(result: RcmbResult, *, discovered: bool) -> list[str]:
    warnings = [
        f"The window from {iso(window.start)} was not fitted: {reason}."
        for window, reason in list(result.skipped.items())[:3]
    ]
    if broken := [fit.misfit for fit in result.windows if fit.breaks_bounds]:
        cure = "Discover the sources of this record anew, or with more --factors."
        if result.given.soft:
            cure = "Try `supersite fit discover`, which needs no profiles."
        elif result.given.doubt is None and not discovered:
            cure = (
                "Widen the bounds, add a missing source, or leave out the bounds and --a-value, "
                "so that the data may overrule the profiles."
            )
        warnings.append(
            f"The profiles cannot fit these spectra within their bounds: in {len(broken)} of "
            f"{len(result.windows)} window(s) the misfit is {np.median(broken):.1f} times that of "
            f"free profiles, so the sources may be far off. The errors are widened. {cure}"
        )
    if result.given.soft and typical_misfit(result) is None:
        warnings.append(
            "The record is too short to check the profiles, so they are taken on trust and the "
            "errors are wide."
        )
    if (q_ratio := result.rows.q_ratio.mean()) > POOR_FIT and not broken:
        warnings.append(
            f"Q/Qexp is {q_ratio:.1f}, far above 1: the model misses the spectra by about "
            f"{np.sqrt(q_ratio):.1f} times their errors. Profiles drift, a source is missing, or "
            "the errors are too small."
        )
    if abs(left := result.rows.residual.mean() / result.rows.org.mean()) > _MOST_RESIDUAL:
        warnings.append(f"The sources add up to {1 - left:.0%} of the organics.")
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
        missing = (
            f"A source may be missing from the profiles in {len(events)} period(s), most of all "
            f"from {iso(worst.start)} to {iso(worst.end)}, with an excess at m/z {worst.mz}."
        )
        if not result.given.soft:
            missing += " Within bounds the others absorb it, perhaps throughout the record."
        warnings.append(missing)
    return warnings


def idle_tracers(trust: Mapping[str, float], *, asked: bool) -> list[str]:
    """A warning if none had a say. An ACSM's own sulfate and nitrate come unbidden."""
    names = [name for name in trust if name not in ("so4", "no3")]
    if not names or max(trust[name] for name in names) >= TRUSTED:
        return []
    why = "Tracers count only where sources are discovered, or profiles have no bounds."
    if asked:
        why = "They follow no source, or have too few values. Check their time zone."
    return [f"These tracers had no say: {', '.join(names)}. {why}"]


def typical_misfit(result: RcmbResult) -> float | None:
    known = [fit.misfit for fit in result.windows if not np.isnan(fit.misfit)]
    return float(np.median(known)) if known else None


def iso(time: int) -> str:
    return str(np.datetime_as_string(np.datetime64(time, "us"), "s", "UTC"))
