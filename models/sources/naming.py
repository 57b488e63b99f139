"""Names for sources, where the evidence supports one."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..arrays import Floats, Ints
from .kinds import FAMILIES, family_named
from .posterior import Posterior

LIKELY = 0.4
SMOKE = 0.5
"""BBOA's odds count for this much, as smoke that is not there misleads most."""
LEAST_F60 = 0.012
"""Below this they fall steeply. Cigarettes, for one, look like smoke but for m/z 60."""
ALIKE = 0.4
"""The least cosine to a published profile. Below it a spectrum is like none of them."""
VERY_ALIKE = 0.7
_COMMON = np.array([[f == g or {f, g} == {"HOA", "COA"} for f in FAMILIES] for g in FAMILIES])


def families_of(posterior: Posterior, alike: float = ALIKE) -> list[str]:
    """Each source's likeliest family, or `other`. Traffic and cooking vouch for each other."""
    own, smoke = posterior.families + 1e-9, FAMILIES.index("BBOA")
    named = own[:, :-1].sum(axis=1, keepdims=True)
    own[:, smoke] *= SMOKE
    own[:, :-1] *= named / own[:, :-1].sum(axis=1, keepdims=True)
    own[:, smoke] *= np.fmin(posterior.f60 / LEAST_F60, 1) ** 4
    own /= own.sum(axis=1, keepdims=True)
    chances = own @ _COMMON
    best = (chances + 1e-3 * own).argmax(axis=1)
    return [
        FAMILIES[f] if chances[a, f] >= LIKELY and posterior.likeness[a, f] >= alike else "other"
        for a, f in enumerate(best)
    ]


def name_sources(families: Sequence[str], mz: Ints, profiles: Floats) -> list[str]:
    """Oxygenated sources rank by f44 over f43, and one of no known family gets a number.

    >>> profiles = np.array([[1, 3], [1, 0], [1, 1]])
    >>> name_sources(["OOA", "other", "OOA"], np.array([43, 44]), profiles)
    ['LV-OOA', 'source_2', 'SV-OOA']
    """
    if not np.isin([43, 44], mz).all():
        return [f"source_{a + 1}" for a in range(len(families))]
    names = [f"source_{a + 1}" if name == "other" else name for a, name in enumerate(families)]
    age = profiles[:, mz == 44][:, 0] / np.maximum(profiles[:, mz == 43][:, 0], 1e-9)
    oxygenated = [a for a in np.argsort(age) if names[a] == "OOA"]
    if len(oxygenated) > 1:
        names[oxygenated[-1]] = "LV-OOA"
    if len(oxygenated) > 1 or (oxygenated and age[oxygenated[0]] < 1):
        names[oxygenated[0]] = "SV-OOA"
    seen: Counter[str] = Counter()
    for a, name in enumerate(names):
        seen[name] += 1
        names[a] = name if seen[name] == 1 else f"{name}-{seen[name]}"
    return names


def assign(
    posterior: Posterior, names: Sequence[str], profiles: Floats
) -> tuple[tuple[str, ...], Floats]:
    """The given sources and any added ones, and which of them each found source is part of.

    A further source that is clearly of some family joins the most similar given one of it, or
    is added if there is none. Any other is part of no source, and so of the residual.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to load, and seldom needed.

    found, given = posterior.profiles, posterior.given_families
    cosines = found @ profiles.T
    cosines /= np.outer(np.linalg.norm(found, axis=1), np.linalg.norm(profiles, axis=1))
    family = families_of(posterior)
    clear = families_of(posterior, VERY_ALIKE)
    related = np.array([[own == other != "other" for other in given] for own in family])
    unnamed = np.logical_or.outer(np.array(family) == "other", np.array(given) == "other")
    fits = related | unnamed & ((posterior.given >= LIKELY) | (cosines > 0.8)) | (cosines > 0.995)
    pairs = zip(*linear_sum_assignment(-(fits * (1 + posterior.given + cosines))), strict=True)
    target: dict[int, str] = {int(a): names[int(b)] for a, b in pairs if fits[a, b]}
    for a in range(len(found)):
        joins = np.where(related[a], clear[a] != "other", unnamed[a] & (cosines[a] > 0.95))
        if a in target:
            continue
        if joins.any():
            target[a] = names[int((joins * cosines[a]).argmax())]
        elif clear[a] not in ("other", *given, *map(family_named, names)):
            target[a] = clear[a]
    sources = (*names, *sorted(set(target.values()) - set(names)))
    return sources, np.array(
        [[target.get(a) == s for s in sources] for a in range(len(found))]
    ) * 1.0
