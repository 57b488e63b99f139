"""The profiles that constrained factors are held to, and how far they may leave them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Floats, Ints
from ..pmf import Bounds
from ..pmf.solver import Limits
from ..rcmb import ProfileSet
from ..settings.protocol import ProtocolSettings
from ..sources.kinds import KINDS, family_named
from ..sources.library import published

PUBLISHED = ("HOA", "COA", "BBOA", "CCOA", "LO-OOA", "MO-OOA")
PRIMARY = PUBLISHED[:4]
A_VALUE, BBOA_A_VALUE, A_STEP = 0.4, 0.5, 0.1


@dataclass(frozen=True)
class Anchors:
    """Matrices are (source, fitted m/z)."""

    sources: tuple[str, ...]
    profiles: Floats
    """Each sums to one."""
    low: Floats
    high: Floats
    """Bounds that a user wrote, which no a-value passes. Otherwise zero and infinity."""
    largest: Floats
    """Each source's largest a-value."""

    @classmethod
    def of(cls, given: ProfileSet, mz: Ints, settings: ProtocolSettings) -> Self:
        own = {name.lower(): a_value for name, a_value in settings.a_by_source().items()}
        for name in own.keys() - {name.lower() for name in given.sources}:
            known = ", ".join(given.sources)
            raise ValueError(f"an a-value is given for {name}, but the constrained are {known}")
        usual = [BBOA_A_VALUE if family_named(n) == "BBOA" else A_VALUE for n in given.sources]
        usual = usual if settings.a_value is None else [settings.a_value] * len(usual)
        largest = [own.get(n.lower(), a) for n, a in zip(given.sources, usual, strict=True)]
        given = given.normalised(mz)
        values, low, high = (given.at(mz, part) for part in (given.values, given.low, given.high))
        for a, j in np.argwhere((values < low) | (values > high)):
            raise ValueError(f"{given.sources[a]} lies outside its own bounds at m/z {mz[j]}")
        return cls(given.sources, values, low, high, np.array(largest))

    def without(self, names: Sequence[str]) -> Self:
        kept = ~np.isin(self.sources, list(names))
        sources = tuple(name for name in self.sources if name not in names)
        parts = (self.profiles, self.low, self.high, self.largest)
        return type(self)(sources, *(part[kept] for part in parts))

    def moved_to(self, profiles: Floats) -> Self:
        return replace(self, profiles=profiles / profiles.sum(axis=1, keepdims=True))

    def draw(self, runs: int, rng: np.random.Generator) -> Floats:
        """a-values as (run, source), from zero to the largest in even steps of at most 0.1."""
        steps = np.maximum(np.ceil(self.largest / A_STEP - 1e-9), 1).astype(int)
        return (rng.integers(steps + 1, size=(runs, len(steps))) / steps * self.largest).round(9)

    def limits(self, a_values: Floats, free: int) -> Limits:
        """Each element within its a-value of the anchor, then `free` factors without bounds."""
        count, reach = len(self.sources), a_values[:, None] * self.profiles
        bounds = Bounds.free(count + free, self.profiles.shape[1])
        bounds.low[:count] = np.maximum(self.profiles - reach, self.low)
        bounds.high[:count] = np.minimum(self.profiles + reach, self.high)
        constrained = np.arange(count + free) < count
        return Limits(bounds.low, bounds.high, constrained, ~constrained)


def published_profiles(mz: Ints, names: Sequence[str] = PUBLISHED) -> ProfileSet:
    """The typical published profile of each kind, at those of these m/z that papers give."""
    spelled = {name.lower(): name for name in PUBLISHED}
    for name in names:
        if name.lower() not in spelled:
            known = ", ".join(PRIMARY)
            raise ValueError(f"no profile of {name} is built in, only {known}: give --profiles")
    names = tuple(spelled[name.lower()] for name in names)
    prior, kinds = published().over(mz), [kind.name for kind in KINDS]
    order = np.argsort(prior.columns)
    values = prior.typical[[kinds.index(name) for name in names]][:, order]
    return ProfileSet(names, mz[prior.columns[order]], values, 0 * values, np.ones(values.shape))


def ooa_names(count: int) -> tuple[str, ...]:
    """From the least oxidised to the most.

    >>> ooa_names(1), ooa_names(3)
    (('OOA',), ('LO-OOA', 'LO-OOA-2', 'MO-OOA'))
    """
    between = (f"LO-OOA-{number}" for number in range(2, count))
    return ("OOA",) if count == 1 else ("LO-OOA", *between, "MO-OOA")
