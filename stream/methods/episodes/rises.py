"""What rose at a supersite in an episode, read from its row for the page and the alert."""

from typing import NamedTuple

from ....connectors.data.observations import Observations
from ...engine.sources import ALIGNED
from ..soc.tables import CARBON
from .composition import GASES
from .tables import EPISODES

_CLEAR_RISE, _MOST_NAMED = 1.2, 4


class Rise(NamedTuple):
    variable: str
    label: str
    mean: float
    unit: str
    ratio: float

    @property
    def added(self) -> float:
        """The episode's mean less that of the season's other hours."""
        return self.mean - self.mean / self.ratio


def ratio_columns(episodes: Observations, site: str) -> dict[str, str]:
    """The label of each of a site's increment ratios, by its column."""
    labels = {}
    for name in episodes.variables:
        if name.startswith(f"{site}.") and name.endswith("_mir"):
            feed, variable = _feed_and_variable(name, site)
            words = (CARBON if variable in ("poc", "soc") else ALIGNED).label(variable)
            labels[name] = f"{words} ({feed})" if feed else words
    return labels


def rises(episode: Observations, site: str) -> list[Rise]:
    """Of one episode, with the highest ratio first."""
    found = []
    for name, label in ratio_columns(episode, site).items():
        own, (_, variable) = name.removesuffix("_mir"), _feed_and_variable(name, site)
        mean, ratio = episode.value(own)[0], episode.value(name)[0]
        if ratio > 0:
            found.append(Rise(variable, label, mean, EPISODES.unit(own), ratio))
    return sorted(found, key=lambda rise: -rise.ratio)


def drivers_text(episode: Observations, site: str) -> str:
    """Particles go by the mass that they added, or a trace ion that tripled would lead."""
    known = [rise for rise in rises(episode, site) if rise.variable != "pm25"]
    if not known:
        return f"{site} has too little data so far to say what rose."
    risen = [rise for rise in known if rise.ratio >= _CLEAR_RISE]
    particles: dict[str, Rise] = {}
    for rise in sorted(risen, key=lambda rise: -rise.added):
        if rise.variable not in GASES:
            particles.setdefault(rise.variable, rise)
    named = [*particles.values()][:_MOST_NAMED] + [rise for rise in risen if rise.variable in GASES]
    if not named:
        return f"At {site}, nothing clearly rose among {', '.join(rise.label for rise in known)}."
    parts = (f"{r.label} {r.ratio:.1f} times, to {r.mean:.1f} {r.unit}" for r in named)
    return f"What rose at {site}, against the season's other hours: {'; '.join(parts)}."


def _feed_and_variable(column: str, site: str) -> tuple[str, str]:
    variable, _, feed = column.removeprefix(f"{site}.").removesuffix("_mir").partition("@")
    return feed, variable
