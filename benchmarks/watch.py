"""The watch on the second half of Beijing's year, against plain rules and a constant chance.

Each hour is judged as the service would: by odds learnt only from the weeks before it.
"""

import numpy as np

from supersite.models.episodes import hourly_network
from supersite.models.episodes.watch import judge_watch, learn_odds, learning_span, watched_hours
from supersite.models.settings import HOUR
from supersite.models.settings.episodes import EpisodeSettings
from tests.conftest import SHARED
from tests.stream.city import beijing


def network_of(table, settings):
    return hourly_network({n: (table.index, table[n].to_numpy(float)) for n in table}, settings)


def chances_ahead(table, settings, starts, hours):
    """NaN while the past is too short."""
    spans = [learning_span(start + HOUR) for start in starts.tolist()]
    chances = np.full(len(starts), np.nan)
    for start, end in set(spans):
        odds = learn_odds(network_of(table.loc[start : end - 1], settings), settings)
        own = np.array(spans)[:, 1] == end
        chances[own] = odds.chances(hours)[own]
    return chances


def score(hours, chances, rows, opens_at):
    leads, false_alarms, opened = [], 0, None
    for row in rows:
        if hours.under_way[row]:
            leads += [] if opened is None else [row - opened]
            opened = None
        elif np.isnan(chances[row]):
            false_alarms, opened = false_alarms + (opened is not None), None
        else:
            action = judge_watch(chances[row], hours.building[row], opened is not None, opens_at)
            false_alarms += action == "lapse"
            opened = {"open": row, "lapse": None, "nothing": opened}[action]
    lead = f"{np.median(leads):g} h (mean {np.mean(leads):.1f})"
    return f"{len(leads)} hits, {false_alarms} false alarms, median lead {lead}"


def report(table, settings):
    network = network_of(table, settings)
    hours, ahead = watched_hours(network, settings), settings.min_hours
    chances = chances_ahead(table, settings, network.start, hours)
    later = np.flatnonzero(network.start >= table.index[len(table) // 2])
    pages = (hours.under_way[later] & ~hours.under_way[later - 1]).sum()
    quiet = np.isnan(chances).argmin() // 24
    print(f"\n{settings.threshold:g} µg/m³: {pages} pages. Quiet for the first {quiet} days.")
    for opens_at in (0.5, 0.7):
        print(f"watch at {opens_at}:", score(hours, chances, later, opens_at))
    for length in (1, 2, 3):
        plain = 1.0 * (hours.signs[:, 0] >= length / ahead)
        print(f"4 stations above for {length} h:", score(hours, plain, later, 1))
    came = np.array([hours.under_way[row + 1 :][:ahead].any() for row in range(len(chances))])
    usual = came[: later[0]][~hours.under_way[: later[0]]].mean()
    rows = later[~hours.under_way[later] & ~np.isnan(chances[later])]
    said, came = chances[rows], came[rows]
    print(f"Brier {np.mean((said - came) ** 2):.3f}, constant {np.mean((usual - came) ** 2):.3f}")
    for quarter in range(4):
        own = said * 4 // 1 == quarter
        print(f"said {said[own].mean():.0%}, came {came[own].mean():.0%} ({own.sum()} hours)")


if __name__ == "__main__":
    for threshold in (25, 50, 75, 150):
        report(beijing(SHARED), EpisodeSettings(threshold=threshold))
