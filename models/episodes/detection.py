"""The rule for an episode: the same stations above the threshold for hours on end."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints, Times, as_times
from ..settings import HOUR
from ..settings.episodes import EpisodeSettings


@dataclass(frozen=True)
class Network:
    """A row an hour and a column a station. Long silences are cut short, but never closed."""

    start: Times
    stations: tuple[str, ...]
    pm25: Floats
    exceeding: Bools
    """Above the threshold, or in a short gap between two such hours."""
    sustained: Bools
    """Exceeding throughout a span that enough stations exceed in together."""

    def rows(self, start: int, end: int) -> slice:
        return slice(*np.searchsorted(self.start, [start, end]))


def hourly_network(
    series: Mapping[str, tuple[Any, Floats]], settings: EpisodeSettings | None = None
) -> Network:
    """Apply the rule to each station's hour starts and hourly PM2.5 (µg/m³, NaN for missing)."""
    settings = settings or EpisodeSettings()
    known = [as_times(times)[~np.isnan(values)] for times, values in series.values()]
    reported = np.unique(np.concatenate([np.empty(0, np.int64), *known]))
    if (reported % HOUR).any():
        raise ValueError("PM2.5 must be aligned to whole hours")
    start = np.unique(reported[:, None] + HOUR * np.arange(settings.max_gap + 2))
    pm25 = np.full((len(start), len(series)), np.nan)
    for column, (_, values) in enumerate(series.values()):
        pm25[np.searchsorted(start, known[column]), column] = values[~np.isnan(values)]
    exceeding = _bridged(pm25, settings)
    return Network(start, tuple(series), pm25, exceeding, _sustained(exceeding, settings))


def find_episodes(network: Network) -> tuple[Times, Times]:
    """Start and end of each maximal run of hours that lie in a qualifying span.

    >>> hours = HOUR * np.arange(8)
    >>> pm25 = np.array([9, 30, 30, np.nan, 30, 30, 30, 9])
    >>> start, end = find_episodes(hourly_network(dict.fromkeys("abcd", (hours, pm25))))
    >>> (start // HOUR).tolist(), (end // HOUR).tolist()
    ([1], [7])
    """
    steps = np.diff(network.sustained.any(axis=1).astype(np.int8), prepend=0, append=0)
    return network.start[steps[:-1] == 1], network.start[steps[1:] == -1] + HOUR


def clear_spans(network: Network, settings: EpisodeSettings) -> Times:
    """The start of every span that allows an all-clear.

    In each of its hours, exceeding and unknown stations together are too few for an episode.
    A station is unknown while it is silent, until it is out of service.
    """
    unknown = np.isnan(network.pm25) & ~out_of_service(network, settings)
    possible = (network.exceeding | unknown).sum(axis=1)
    clean = (possible < settings.min_stations) & ~np.isnan(network.pm25).all(axis=1)
    return network.start[_ahead(clean, settings.clear_hours) == settings.clear_hours]


def out_of_service(network: Network, settings: EpisodeSettings) -> Bools:
    """By hour and station: silent for too long by the end of that hour, or never heard of."""
    hours = (network.start // HOUR)[:, None]
    reported = np.maximum.accumulate(np.where(np.isnan(network.pm25), -np.inf, hours))
    return hours - reported > settings.out_of_service_hours


def is_over(network: Network, settings: EpisodeSettings, end: int, until: int) -> bool:
    """Whether an episode that ended at `end` is over by `until`, where `network` stops.

    It is after clean hours, or once the whole network is out of service, as at a record's end.
    """
    reported = network.start[~np.isnan(network.pm25).all(axis=1)]
    silences = np.diff([end - HOUR, *reported[reported >= end], until]) - HOUR
    abandoned = (silences > settings.out_of_service_hours * HOUR).any()
    return bool(abandoned or (clear_spans(network, settings) >= end).any())


def look_back(settings: EpisodeSettings) -> int:
    """How much of the time before an hour it takes to tell whether that hour is clean."""
    return context(settings) + settings.out_of_service_hours * HOUR


def context(settings: EpisodeSettings) -> int:
    """How far from a changed hour the rule's verdict can change, in microseconds."""
    return (settings.min_hours + settings.max_gap) * HOUR


def _bridged(pm25: Floats, settings: EpisodeSettings) -> Bools:
    # Rounding keeps a mean of samples that all equal the threshold from exceeding it.
    above, known = pm25.round(9) > settings.threshold, ~np.isnan(pm25)
    rows = np.arange(len(pm25))[:, None]
    before = np.maximum.accumulate(np.where(known, rows, 0))
    after = np.minimum.accumulate(np.where(known, rows, len(pm25) - 1)[::-1])[::-1]
    between = np.take_along_axis(above, before, 0) & np.take_along_axis(above, after, 0)
    return between & (after - before - 1 <= settings.max_gap)


def _sustained(exceeding: Bools, settings: EpisodeSettings) -> Bools:
    spans = _ahead(exceeding, settings.min_hours) == settings.min_hours
    spans &= spans.sum(axis=1, keepdims=True) >= settings.min_stations
    return _ahead(spans[::-1], settings.min_hours)[::-1] > 0


def _ahead(cells: Bools, length: int) -> Ints:
    """How many of the `length` rows from each row on are true."""
    total = np.cumsum(cells, axis=0)
    return total[np.minimum(np.arange(len(cells)) + length, len(cells)) - 1] - total + cells
