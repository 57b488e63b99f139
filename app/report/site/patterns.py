"""The papers' analyses of a station's record."""

from typing import NamedTuple

import numpy as np

from ....connectors.catalogue import MASS
from ....connectors.data.observations import Floats, Observations
from ....models.instruments.marker_fractions import elemental_ratios
from .. import analyses
from ..analyses import CARBON
from ..document import Report
from .measurements import ACSM, MARKERS, WATER
from .place_view import PlaceView, sampled
from .sources import carbon_rows, source_markers, source_series

_DRIVERS = {"weather": ("temp", "rh"), "gases": ("o3", "no2", "no", "nox"), "pm": ("pm25",)}


class Group(NamedTuple):
    """Series of one unit, on the hours of the span."""

    name: str
    unit: str
    series: dict[str, Floats]


def source_groups(shown: PlaceView) -> list[Group]:
    """OA sources, POC and SOC, and multi-time sources; failing those, PM2.5."""
    hours, carbon = shown.hours(), carbon_rows(shown).data

    def sources(table: str) -> dict[str, Floats]:
        data = shown.rows(table).data
        return analyses.with_data({n: sampled(data, n, hours) for n in source_series(data)})

    split = analyses.with_data({n.upper(): sampled(carbon, n, hours) for n in ("poc", "soc")})
    groups = (
        Group("OA sources", MASS, sources("oa_sources")),
        Group("POC and SOC", CARBON, split),
        Group("multi-time sources", MASS, sources("multitime_sources")),
    )
    return [group for group in groups if group.series] or [_pm25(shown)]


def means(report: Report, shown: PlaceView) -> None:
    tiles = {}
    for _, unit, series in (_pm25(shown), *source_groups(shown)[:2]):
        for name, values in series.items():
            share = 1 - np.isnan(values).mean()
            tiles[f"Mean {name}"] = np.nanmean(values), f"{unit}\nin {share:.0%} of hours"
    report.key_figures(tiles)


def cycles_and_wind(report: Report, shown: PlaceView) -> None:
    hours, weather = shown.hours(), shown.rows("aligned", shown.station.soc.wind_feed).data
    span, wind = (hours.start, hours.end), [sampled(weather, n, hours) for n in ("ws", "wd")]
    for name, unit, series in source_groups(shown):
        analyses.cycles(report, *span, series, shown.timezone, unit, heading=f"Cycles of {name}")
        analyses.wind(report, wind[0], wind[1], series, unit, heading=f"Wind plots of {name}")


def oxidation(report: Report, shown: PlaceView) -> None:
    data = shown.rows("aligned", shown.station.rcmb.feed, ACSM).data
    samples = {name: data.value(name) for name in MARKERS}
    if analyses.with_data(samples):
        ratios = elemental_ratios(samples["f43"], samples["f44"])
        analyses.oxidation(report, samples | ratios, source_markers(shown))


def soc_patterns(report: Report, shown: PlaceView) -> None:
    data = carbon_rows(shown).data
    if not len(data):
        return
    ratios, seasons = {n: data.value(n) for n in analyses.RATIO_TITLES}, shown.station.soc.seasons
    analyses.carbon_ratios(report, data.start, data.end, ratios, seasons, shown.timezone)
    water = shown.rows("water", wanted=WATER).data
    drivers = {name: sampled(water, name, data) for name in WATER}
    drivers |= {
        n: _measured(shown, kind, n, data) for kind, names in _DRIVERS.items() for n in names
    }
    analyses.soc_drivers(report, data.start, data.end, data.value("soc"), drivers, shown.timezone)


def _measured(shown: PlaceView, kind: str, name: str, at: Observations) -> Floats:
    """From the feed named after its kind, or else the first of that kind."""
    feed = min((f.instrument for f in shown.feeds(kind)), key=lambda n: n != kind, default=kind)
    return sampled(shown.rows("aligned", feed).data, name, at)


def _pm25(shown: PlaceView) -> Group:
    values = _measured(shown, "pm", "pm25", shown.hours())
    return Group("PM2.5", MASS, analyses.with_data({"PM2.5": values}))
