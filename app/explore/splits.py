"""The groups of times that a plot can be split into."""

import calendar

import numpy as np

from ...connectors.data.observations import Bools, Times
from ...models.analyses.cycles import Calendar
from ...models.arrays import rows_holding
from ..report import analyses
from ..report.site import PlaceView

SPLITS = {
    "season": "Season",
    "weekday": "Day of the week",
    "weekend": "Weekday and weekend",
    "episode": "Episode",
}


def groups(shown: PlaceView, split: str, times: Times) -> dict[str, Bools]:
    """Which of the times lie in each group. With no split there is one group, without a name."""
    if not split:
        return {"": np.ones(len(times), bool)}
    if split == "episode":
        inside = _in_episodes(shown, times)
        return {"in episodes": inside, "outside episodes": ~inside}
    local = Calendar.of(times, times + 2, shown.timezone)
    names, index = {
        "season": (analyses.SEASONS, (local.month + 1) % 12 // 3),
        "weekday": (calendar.day_name, local.weekday),
        "weekend": (("Monday to Friday", "Saturday and Sunday"), local.weekday // 5),
    }[split]
    return {name: index == at for at, name in enumerate(names)}


def _in_episodes(shown: PlaceView, times: Times) -> Bools:
    if not shown.cities():
        raise ValueError(
            f"episodes are those of a city, and the config has {shown.place.name} in none"
        )
    episodes = (shown.episodes(city) for city in shown.cities())
    return np.any([rows_holding(times, one.start, one.end) >= 0 for one in episodes], axis=0)
