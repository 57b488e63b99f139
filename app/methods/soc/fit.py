"""`supersite fit soc` and `supersite.fit.soc`."""

from typing import TYPE_CHECKING

from ....models.settings.soc import IONS, SocSettings
from ..method import method

if TYPE_CHECKING:
    from ....connectors.data.results import Results
    from ....models.arrays import Floats, Times
    from ...inputs.checked import FitInputs
    from ..result import FitResult

_DRIVERS = ("ws", "wd", "temp", "rh", "o3", "no2", "no", "nox", "pm25")
# The catalogue lacks these, so they keep the file's own titles.
_TITLES = {
    "alwc": ("alwc", "ALWC", "Alwc", "alw", "ALW", "lwc", "LWC", "water", "Water"),
    "ph": ("ph", "pH", "PH"),
}


@method(SocSettings)
def soc(inputs: "FitInputs") -> "FitResult":
    """Split hourly organic carbon into primary and secondary, by Bayesian inference."""
    from ....models.carbon.rival import rival_tracer
    from ....models.carbon.split import record_bic, split_carbon
    from ....stream.methods.soc.rows import hourly_rows
    from ..result import FitResult
    from .report import soc_report, soc_summary

    settings = inputs.settings(inputs.site.soc)
    carbon_means, ion_means, weather = inputs.hourly(
        (settings.carbon_feed, ("oc", "ec")),
        (settings.ion_feed, IONS),
        (settings.wind_feed, (*_DRIVERS, *_TITLES["alwc"], *_TITLES["ph"])),
    )
    tracers = IONS if settings.tracer == "auto" else (settings.tracer,)
    for rows, names in ((carbon_means, ("oc",)), (carbon_means, ("ec",)), (ion_means, tracers)):
        _require_any(rows, names, inputs.title)
    carbon, ions, wind = map(hourly_rows, (carbon_means, ion_means, weather))
    split = split_carbon(carbon, ions, wind, settings, inputs.local_zone)
    if not len(split.start):
        raise ValueError(f"no hour has oc, ec and {' or '.join(tracers)} together")
    bic, rival = record_bic(carbon, ions, settings), rival_tracer(carbon, ions, settings)
    summary = soc_summary(split, bic, rival, settings)
    drivers = _at_hours(weather, split.start)
    report = soc_report(split, summary, drivers, inputs.title, inputs.local_zone)
    return FitResult({"carbon.csv": split.columns()}, summary, report, warnings=summary["warnings"])


def _require_any(rows: "Results", names: tuple[str, ...], files: str) -> None:
    import numpy as np

    if np.isnan(rows.data.select(names).values).all():
        raise ValueError(
            f"{files}: no hour is at least half covered by valid "
            f"{' or '.join(names)}. `supersite read` shows what was read; the config can map "
            "`columns`, and give the `cycle` of an instrument that samples for part of each hour"
        )


def _at_hours(rows: "Results", start: "Times") -> dict[str, "Floats"]:
    from ....models.arrays import at_times

    values = at_times(start, rows.data.start, rows.data.values)
    names = {title: name for name, titles in _TITLES.items() for title in titles}
    columns = zip(rows.data.variables, values.T, strict=True)
    return {names.get(title, title): column for title, column in columns}
