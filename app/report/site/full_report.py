"""The document that `supersite report` writes."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ....connectors.data.times import BEGINNING, HOUR, Span, format_time, wall_clock
from ....connectors.formats.hysplit import Trajectories, read_trajectories
from ....connectors.store.runs.view import LIVE, RunView
from ....models.analyses.air_masses import QUADRANTS
from ....stream.config import Config
from ....stream.flow import product
from ..document import Report
from ..time_over_land import time_over_land
from . import Place, PlaceView, add_everything, places
from .absence import strays
from .patterns import source_groups

Sectors = Mapping[str, tuple[float, float]]
_NEAR_DEGREES = 0.9
_SECTOR = re.compile(r"(.+)=(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)")


def parse_sectors(texts: Sequence[str] | None) -> Sectors:
    """
    >>> parse_sectors(["clean=270-15"])
    {'clean': (270.0, 15.0)}
    """
    sectors = {}
    for text in texts or ():
        match = _SECTOR.fullmatch(text)
        if not match or max(float(match[2]), float(match[3])) > 360:
            raise ValueError(f"--sector {text!r} must look like clean=270-15, in degrees to 360")
        sectors[match[1]] = float(match[2]), float(match[3])
    return sectors or QUADRANTS


def choose_place(
    config: Config,
    run: RunView,
    station: str | None,
    city: str | None,
    span: Span,
    *,
    run_only: bool = False,
) -> PlaceView:
    """The named place, or else the foremost, over that part of the span that has data.

    With `run_only`, a re-fit limits both to what it covers.
    """
    if station and city:
        raise ValueError("give --station or --city, not both")
    known = [place for place in places(config, run) if place.extent(config, run)]
    record = run.record if run_only else None
    if record:
        known = [p for p in known if p.name in (record.cities if p.is_city else record.stations)]
    if not known:
        raise ValueError("no feed has reported yet")
    place = Place(station or city or "", bool(city)) if station or city else known[0]
    if place not in known or not (extent := place.extent(config, run)):
        options = ", ".join(f"--{'city' if p.is_city else 'station'} {p.name}" for p in known)
        raise ValueError(f"there is no data for {place.name!r}: {options}")
    if span[0] > BEGINNING or span[1] <= extent[0]:
        # Stray early samples are shown to those who ask for them.
        extent = min(feed.first for feed in place.feeds(config, run)) // HOUR * HOUR, extent[1]
    if record:
        extent = max(extent[0], record.start), min(extent[1], record.end)
    start, end = max(span[0], extent[0]), min(span[1], extent[1])
    if start >= end:
        first, last = map(format_time, extent)
        raise ValueError(f"{place.name} has data from {first} to {last}, and none in this range")
    return PlaceView(config, run, place, start, end, wall_clock())


def full_report(shown: PlaceView, trajectories: Sequence[Path] | None, sectors: Sectors) -> Report:
    if trajectories and shown.place.is_city:
        raise ValueError("trajectories arrive at a station: give --station")
    paths = read_trajectories(trajectories) if trajectories else None
    report = Report(shown.place.name, shown.description(), _settings(shown))
    strays(report, shown)
    add_everything(report, shown)
    if paths:
        hours, series = shown.hours(), source_groups(shown)[0].series
        time_over_land(report, paths, hours.start, hours.end, series, sectors)
        _warn_if_elsewhere(report, shown, paths)
    return report


def _warn_if_elsewhere(report: Report, shown: PlaceView, paths: Trajectories) -> None:
    latitude, longitude = shown.station.latitude, shown.station.longitude
    if latitude is None or longitude is None:
        return
    north, east = paths.latitude - latitude, (paths.longitude - longitude + 180) % 360 - 180
    away = np.hypot(north, east * np.cos(np.radians(latitude))) > _NEAR_DEGREES
    if count := (away & (paths.age == 0)).sum():
        report.warning(f"{count:,} of the trajectories arrive over 100 km from this station.")


def _settings(shown: PlaceView) -> dict[str, Any]:
    """Those of the models that have results: as a re-fit recorded them, or as configured now."""
    name, refit = shown.place.name, shown.run.run_of(shown.place.name)
    record = refit.record if refit else None
    group = "cities" if shown.place.is_city else "stations"
    recorded = record.config.get(group, {}).get(name) if record else None
    settings = recorded or msgspec.to_builtins(
        shown.config.cities[name] if shown.place.is_city else shown.station
    )
    if not shown.place.is_city:
        used = (t.section for t in product().tables.values() if t.section and shown.parts(t))
        settings = {key: settings.get(key) for key in ("timezone", *used)}
    return {
        "supersite": record.code_version if record and recorded else version("supersite"),
        "run": record.name if record else LIVE,
        "from": format_time(shown.start),
        "to": format_time(shown.end),
    } | settings
