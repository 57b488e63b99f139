"""Particle sizes and light absorption."""

from dataclasses import replace

from grafana_foundation_sdk.builders.dashboard import Dashboard

from ...app.colours import USUAL_SOURCES
from ...app.report.site.measurements import ABSORPTION, EXPONENT, FUELS, MODES
from ...stream.engine.columns import Chart
from ...stream.engine.sources import ALIGNED
from ...stream.methods.multitime.tables import OPTICS, SOURCES, STACK
from ..declared import panel, unit_of
from ..frame import board, choice, feed, has, station
from ..panels import FULL, SHARE, THIRD, bars, lines, rename, shade_band, size_map
from ..queries import STATION, Rows, chosen


def size() -> Dashboard:
    smps = Rows(ALIGNED.name).where(chosen("instrument", "smps"))
    moments = (
        Chart(ALIGNED.label(name), ALIGNED.label(name), (name,))
        for name in ("n_total", "surface", "volume")
    )
    modes = replace(MODES, columns=MODES.columns[1:], kind="stack")
    panels = [
        size_map("log₁₀ of dN/dlogDp in cm⁻³", smps.of("dndlogdp_.*")).span(FULL).height(13),
        *(panel(ALIGNED, chart, smps) for chart in (modes, *moments)),
    ]
    variables = [station("aligned", has("n_total")), feed("smps", "n_total")]
    return board("size", "Size distribution", variables, panels)


def optics() -> Dashboard:
    photometer = Rows(ALIGNED.name).where(chosen("instrument", "photometer"))
    fitted, one = Rows(OPTICS.name), Rows(SOURCES.name).where(chosen("variable", "source"))
    detail = lines(
        "Chosen source, ± 1σ", unit_of(SOURCES, STACK), one.series(), one.band("1σ"),
        names=USUAL_SOURCES,
    )  # fmt: skip
    channels = photometer.of("babs_[0-9.]+").series()
    by_source = (
        ("Ångström exponent", OPTICS.unit("any_aae"), "aae(_q25|_q75)?"),
        ("MAC", OPTICS.unit("any_mac_880"), "mac_${wavelength:regex}(_q25|_q75)?"),
        ("Share of absorption", SHARE, "share_${wavelength:regex}"),
    )
    panels = [
        lines(ABSORPTION.title, unit_of(ALIGNED, ABSORPTION), channels)
        .with_transformation(rename("babs_(.*)", "$1 nm"))
        .span(FULL),
        panel(ALIGNED, FUELS, photometer),
        panel(ALIGNED, EXPONENT, photometer),
        panel(SOURCES, STACK),
        shade_band(detail, "1σ"),
        *(
            bars(f"{title} by source", unit, fitted.of(f".*_{end}").overall(), names=USUAL_SOURCES)
            .description("The mean of the windows that begin in the time range.")
            .with_transformation(rename("(.*)_((aae|mac|share).*)", "$1 $2"))
            .span(THIRD)
            for title, unit, end in by_source
        ),
    ]
    variables = [
        station("aligned", '"variable" =~ /^babs_/'),
        choice("photometer", "aligned", "instrument", STATION, '"variable" =~ /^babs_/'),
        choice("source", "multitime_sources", "variable", STATION),
        choice("wavelength", "multitime_optics", "variable", STATION).regex("/_share_([0-9.]+)$/"),
    ]
    return board("optics", "Optics and multi-time sources", variables, panels, days=30)
