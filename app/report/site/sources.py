"""What the models make of the measurements."""

from typing import TYPE_CHECKING

import numpy as np

from ....connectors.catalogue import MASS
from ....connectors.data.observations import Floats, Observations
from ....connectors.data.results import Results
from ....stream.engine.sources import Documents
from ....stream.methods.rcmb.state import newest_fit
from .. import charts
from ..analyses import CARBON, with_data
from ..document import Report, as_text
from .place_view import PlaceView

if TYPE_CHECKING:
    from ....models.rcmb import WindowFit

CARBON_COLUMNS = ("oc", "poc", "soc", "k1", "k2", "residual")


def carbon_rows(shown: PlaceView) -> Results:
    return shown.rows("carbon", wanted=CARBON_COLUMNS)


def source_series(data: Observations) -> dict[str, Floats]:
    return with_data({name: data.value(name) for name in data.variables if name != "residual"})


def source_markers(shown: PlaceView) -> dict[str, dict[str, Floats]]:
    """f43, f44, O:C and so on of each source's last profile in the span."""
    if not (fit := _last_fit(shown)):
        return {}
    from ....models.rcmb import marker_fractions

    markers = marker_fractions(fit.model.mz, fit.model.profiles)
    sources = enumerate(fit.model.sources)
    return {name: {key: values[[at]] for key, values in markers.items()} for at, name in sources}


def oa_stack(report: Report, shown: PlaceView) -> None:
    rows = shown.rows("oa_sources")
    names = list(source_series(rows.data))
    residual = rows.data.value("residual")
    measured = residual + np.nansum(rows.data.select(names).values, axis=1)
    report.section("Organic aerosol sources").figure(
        *shown.stacked(rows, names, MASS, "", measured)
    )


def oa_details(report: Report, shown: PlaceView) -> None:
    rows = shown.rows("oa_sources")
    if not (series := source_series(rows.data)):
        return
    means = {name: np.nanmean(values) for name, values in series.items()}
    total = sum(means.values())
    report.key_figures({
        name: (f"{mean / total:.0%}" if total > 0 else None, f"\nmean {as_text(mean)} {MASS}")
        for name, mean in means.items()
    }).figure(
        *shown.lines(rows, list(series), MASS),
        caption="Bands are one standard deviation. A value is provisional until every window "
        "that holds it has been fitted.",
    )  # fmt: skip
    _profiles(report, shown)
    checks = shown.rows("oa_diagnostics", wanted=("q_ratio",))
    report.section("Quality of the source fit").figure(
        *shown.lines(checks, ["q_ratio"], "", "Misfit against stated errors"),
        *shown.lines(rows, ["residual"], MASS, "Measured organics less the sources"),
    )


def carbon(report: Report, shown: PlaceView) -> None:
    report.section("Primary and secondary organic carbon").figure(
        *shown.lines(carbon_rows(shown), ["poc", "soc"], CARBON),
        caption="Bands are one standard deviation.",
    )


def carbon_details(report: Report, shown: PlaceView) -> None:
    rows = carbon_rows(shown)
    report.section("Carbon ratios").figure(
        *shown.lines(rows, ["k1"], "", "POC over EC"),
        *shown.lines(rows, ["k2"], "", "SOC over the tracer ion"),
    )
    report.section("Measured carbon")
    for feed in shown.feeds("ocec"):
        measured = shown.rows("aligned", feed.instrument, ("oc", "ec"))
        report.figure(*shown.lines(measured, ["oc", "ec"], CARBON, f"By {feed.instrument}"))
    report.figure(*shown.lines(rows, ["residual"], CARBON, "Measured OC less POC and SOC"))


def oom(report: Report, shown: PlaceView) -> None:
    # Taken from the table, as the model's own lists would load scikit-learn.
    rows = shown.rows("oom", wanted=lambda name: "_" not in name and name != "total")
    classes = [name for name in rows.data.variables if name.endswith("voc")]
    origins = [name for name in rows.data.variables if name not in classes]
    training = " and ".join(sorted(set(rows.label("training"))))
    report.section("Oxygenated organic molecules").figure(
        *shown.stacked(rows, origins, "", "By precursor")
    ).figure(
        *shown.stacked(rows, classes, "", "By volatility"),
        caption=f"In the units of the peaks. The classifier was trained on a {training} list.",
    )


def _last_fit(shown: PlaceView) -> "WindowFit | None":
    if not len(rows := shown.rows("oa_sources")):
        return None
    time = int(rows.data.start[-1])
    return newest_fit(Documents(shown.store_at(time).notes, shown.place.name), time + 1)


def _profiles(report: Report, shown: PlaceView) -> None:
    if not (fit := _last_fit(shown)):
        return
    model = fit.model
    start = as_text(shown.local([fit.window.start])[0])[:10]
    report.section("Source profiles").figure(
        charts.profiles(model.mz.tolist(), dict(zip(model.sources, model.profiles, strict=True))),
        caption=f"Fractions of each source's mass, as fitted in the window from {start}.",
    )
