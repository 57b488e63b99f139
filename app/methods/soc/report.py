"""The summary and report of a POC/SOC split."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from ....models.arrays import Floats
from ....models.carbon import CarbonSplit
from ....models.carbon.ratios import convergence_warning
from ....models.carbon.rival import Rival
from ....models.carbon.split import GIVEN_OC
from ....models.settings.soc import SocSettings
from ...report import analyses, charts
from ...report.analyses import CARBON
from ...report.document import Report
from ...report.words import species

_QUANTITY = f"Organic carbon ({CARBON})"


def soc_summary(
    split: CarbonSplit, bic: Mapping[str, float], rival: Rival | None, settings: SocSettings
) -> dict[str, Any]:
    """Means over the hours. With one group, `k1` and `k2` are its posterior."""
    values = split.values
    summary: dict[str, Any] = {"hours": len(split.start)}
    summary["tracer"] = Counter(split.tracer).most_common(1)[0][0]
    for name in ("k1", "k2"):
        summary |= {name: values[name].mean(), f"{name}_err": split.errors[name].mean()}
    summary |= {name: values[name].mean() for name in ("oc", "poc", "soc", "residual")}
    summary |= {"soc_share": summary["soc"] / (summary["poc"] + summary["soc"]), "bic": bic}
    poc, soc = (values[name].mean() for name in GIVEN_OC)
    summary |= {"poc_given_oc": poc, "soc_given_oc": soc, "soc_share_given_oc": soc / (poc + soc)}
    warnings = (rival and rival.message, convergence_warning(values))
    summary |= {"better_tracer": rival, "warnings": [text for text in warnings if text]}
    if "r_hat" in values:
        summary |= {"r_hat": values["r_hat"].max(), "ess": values["ess"].min()}
        summary["converged"] = convergence_warning(values) is None
    return summary | {"settings": settings}


def soc_report(
    split: CarbonSplit,
    summary: Mapping[str, Any],
    drivers: Mapping[str, Floats],
    subtitle: str,
    timezone: str,
) -> Report:
    """`drivers` holds weather, gases and PM2.5 for the split's hours."""
    report = Report("Primary and secondary organic carbon", subtitle, summary["settings"])
    (tracer,) = species([summary["tracer"]])
    report.key_figures({
        "Hours": summary["hours"],
        "POC": (summary["poc_given_oc"], CARBON),
        "SOC": (summary["soc_given_oc"], CARBON),
        "SOC share": (100 * summary["soc_share_given_oc"], "%"),
        "K1 = POC/EC": (summary["k1"], f"± {summary['k1_err']:.2g}"),
        f"K2 = SOC/{tracer}": (summary["k2"], f"± {summary['k2_err']:.2g}"),
    })  # fmt: skip
    report.warning(*summary["warnings"])
    parts = {"POC": split.values["poc_given_oc"], "SOC": split.values["soc_given_oc"]}
    _series(report, split, parts, timezone)
    analyses.cycles(report, split.start, split.end, parts, timezone, CARBON)
    analyses.sundays(report, split.start, split.end, parts, timezone, CARBON)
    if (settings := summary["settings"]).groups != "none":
        span = split.start, split.end
        analyses.carbon_ratios(report, *span, split.values, settings.seasons, timezone)
    _checks(report, split, summary)
    if {"ws", "wd"} <= drivers.keys():
        analyses.wind(report, drivers["ws"], drivers["wd"], parts, CARBON)
    analyses.soc_drivers(
        report, split.start, split.end, parts["SOC"], drivers, timezone, settings.seasons
    )
    return report


def _series(report: Report, split: CarbonSplit, parts: dict[str, Floats], timezone: str) -> None:
    errors = {name: split.errors[column] for name, column in zip(parts, GIVEN_OC, strict=True)}
    report.section(
        "POC and SOC",
        "Each hour's split is conditioned on its own OC. In carbon.csv these are poc_given_oc and "
        "soc_given_oc; poc and soc are the published method's, from the ratios alone.",
    )
    analyses.parts_over_time(
        report, split.start, split.end, parts, errors=errors,
        total={"measured OC": split.values["oc"]}, timezone=timezone, quantity=_QUANTITY,
        caption="Bands are one standard deviation, from the measurements, the ratios and their "
        "scatter from hour to hour.",
    )  # fmt: skip


def _checks(report: Report, split: CarbonSplit, summary: Mapping[str, Any]) -> None:
    values = split.values
    closure = {
        "ratios alone": (values["oc"], values["poc"] + values["soc"]),
        "given OC": (values["oc"], values["poc_given_oc"] + values["soc_given_oc"]),
    }
    scaled = values["residual"] / np.sqrt(sum(split.errors[n] ** 2 for n in ("oc", "poc", "soc")))
    report.section("Checks").figure(
        charts.scatter(
            closure, one_to_one=True, title="Closure", x_label=f"Measured OC ({CARBON})",
            y_label=f"POC + SOC ({CARBON})",
        ),
        charts.histogram(
            {"residual": scaled}, limits=(-4, 4), title="Residuals of the ratios alone",
            x_label="(OC − POC − SOC) / σ", y_label="Hours",
        ),
    )  # fmt: skip
    bic = {ion: value for ion, value in summary["bic"].items() if not np.isnan(value)}
    if bic:
        behind = [value - min(bic.values()) for value in bic.values()]
        report.table(
            {"Tracer": species(bic), "BIC": [*bic.values()], "Above the best": behind},
            "One pair of ratios for the whole record, on the same hours. Lower is better.",
        )
    methods = {
        "Bayesian, given OC": "soc_given_oc",
        "Bayesian, ratios alone": "soc",
        "Minimum ratio": "soc_min",
        "Minimum R²": "soc_mrs",
    }
    shared = ~np.isnan(sum(values[name] for name in methods.values()))
    if shared.any():
        means = [values[name][shared].mean() for name in methods.values()]
        report.table(
            {"Method": [*methods], f"Mean SOC ({CARBON})": means},
            f"On the same groups, for the {shared.sum():,} hours that all methods cover.",
        )
