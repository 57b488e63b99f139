"""From measurements to the matrix that is fitted: detection limits, errors and replicates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, Times
from ..pmf import prepare
from ..pmf.variables import BAD_SNR, WEAK_FACTOR, signal_to_noise
from ..settings import HOUR, duration
from ..settings.multitime import MultitimeSettings
from .timeline import SampleSet, overlaps

MASS_NAMES = ("pm10", "pm25", "pm1", "mass", "pm")
MASS_ERROR = 4.0
# The least S/N of each class, and what its errors are multiplied by.
CLASSES = {"strong": (1.2, 1.0), "weak": (BAD_SNR, WEAK_FACTOR), "bad": (0.0, 10.0)}
# An unstated error is this share of the value, and this share of the variable's mean.
ESTIMATED_ERROR = (0.1, 0.05)
# Fewer common samples than this give no usable ratio between two methods.
MIN_PAIRS = 3


@dataclass(frozen=True)
class Species:
    """How one variable of one feed was treated."""

    feed: str
    variable: str
    samples: int
    signal_to_noise: float
    below_limit: float
    category: str
    """`strong`, `weak`, `bad`, `mass` or `dropped`."""


@dataclass(frozen=True)
class Matrix:
    """Every feed's samples, one under another, with NaN for what a feed does not measure."""

    start: Times
    end: Times
    feed: Ints
    feeds: tuple[str, ...]
    """Names, from the fastest to the slowest."""
    variables: tuple[str, ...]
    values: Floats
    """As measured, but for detection limits. Divide by `adjustment` to compare with the model."""
    errors: Floats
    adjustment: Floats
    """η as (feed, variable): what a method reads for each unit that the slowest one reads."""
    mass: str | None
    species: tuple[Species, ...]
    notes: tuple[str, ...]

    @property
    def strong(self) -> Bools:
        """The cells, as (sample, variable), of species whose class leaves their errors alone."""
        own = {(each.feed, each.variable) for each in self.species if each.category == "strong"}
        return np.array([[(f, v) in own for v in self.variables] for f in self.feeds])[self.feed]

    @cached_property
    def fast(self) -> Bools:
        """The samples that are short enough to follow the sources."""
        lengths = self.end - self.start
        return lengths <= _fast_limit(np.median(lengths[self.feed == 0]))


def treat(feeds: Sequence[SampleSet], settings: MultitimeSettings) -> Matrix:
    """Check and treat the feeds, and stack them. What is left out is said in `notes`."""
    feeds = _selected(feeds, settings)
    names = tuple(dict.fromkeys(name for feed in feeds for name in feed.variables))
    mass = find(names, settings.mass, MASS_NAMES)
    notes: list[str] = []
    species: list[Species] = []
    treated = []
    for feed in feeds:
        slow = feed.resolution > _fast_limit(feeds[0].resolution)
        feed, own = _treat_feed(feed, slow, mass, settings, notes)
        species += own
        if len(feed.start):
            treated.append(feed)
    if not treated:
        raise ValueError("no species has a valid value to fit")
    variables = tuple(dict.fromkeys(name for feed in treated for name in feed.variables))
    values, errors = np.full((2, sum(len(feed.start) for feed in treated), len(variables)), np.nan)
    owner = np.repeat(np.arange(len(treated)), [len(feed.start) for feed in treated])
    for number, feed in enumerate(treated):
        cells = np.ix_(owner == number, [variables.index(name) for name in feed.variables])
        values[cells], errors[cells] = feed.values, feed.errors
    equal = np.ones((len(treated), len(variables)))
    return Matrix(
        start=np.concatenate([feed.start for feed in treated]),
        end=np.concatenate([feed.end for feed in treated]),
        feed=owner,
        feeds=tuple(feed.name for feed in treated),
        variables=variables,
        values=values,
        errors=errors,
        adjustment=equal if settings.replicated == "equal" else _homogenise(treated, variables),
        mass=mass if mass in variables else None,
        species=tuple(species),
        notes=tuple(notes),
    )


def find(variables: Sequence[str], chosen: str | None, usual: Sequence[str] = ()) -> str | None:
    """The variable that the user chose, in any letter case, or else the first usual one."""
    by_case = {name.lower(): name for name in variables} | {name: name for name in variables}
    if chosen is None:
        return next((by_case[name] for name in usual if name in by_case), None)
    if found := by_case.get(chosen) or by_case.get(chosen.lower()):
        return found
    raise ValueError(f"no valid value of {chosen} is among the variables: {', '.join(variables)}")


def _fast_limit(shortest: float) -> float:
    return max(1.5 * shortest, 2 * HOUR)


def _selected(feeds: Sequence[SampleSet], settings: MultitimeSettings) -> list[SampleSet]:
    """The wanted variables of each feed, fastest feed first."""
    if len({feed.name for feed in feeds}) < len(feeds):
        raise ValueError("each feed needs a name of its own")
    if settings.variables:
        measured = [name for feed in feeds for name in feed.measured]
        wanted = dict.fromkeys(str(find(measured, name)) for name in settings.variables)
        feeds = [feed.select(list(wanted)) for feed in feeds]
    feeds = [feed.checked() for feed in feeds if feed.values.size]
    if settings.step:
        feeds = [feed.averaged(duration(settings.step)) for feed in feeds]
    return sorted(feeds, key=lambda feed: (feed.resolution, feed.name))


def _treat_feed(
    feed: SampleSet, slow: bool, mass: str | None, settings: MultitimeSettings, notes: list[str]
) -> tuple[SampleSet, list[Species]]:
    values, errors = feed.values.copy(), feed.errors.copy()
    limits = {key.lower(): limit for key, limit in settings.detection_limits.items()}
    keep = {name.lower() for name in settings.keep}
    species, estimated = [], []
    for name, x, sigma in zip(feed.variables, values.T, errors.T, strict=True):
        known = ~np.isnan(x)
        if np.isinf(x).any() or (sigma[known] <= 0).any():
            raise ValueError(
                f"{feed.name}: {name} has an infinite value, or an error that is zero or negative"
            )
        if not x[known].any():
            notes.append(f"{feed.name}: {name} has no valid value, or only zeros, and is left out")
            species.append(Species(feed.name, name, 0, np.nan, np.nan, "dropped"))
            continue
        limit = limits.get(f"{feed.name}.{name}".lower(), limits.get(name.lower()))
        if _estimate_errors(x, sigma, limit):
            estimated.append(name)
        ratio = float(signal_to_noise(prepare(x[:, None], sigma[:, None]))[0])
        below = _apply_limit(x, sigma, limit)
        category = "mass" if name == mass else next(c for c in CLASSES if ratio >= CLASSES[c][0])
        if below > settings.max_below_limit and name.lower() not in keep:
            notes.append(f"{feed.name}: {name} is left out: {below:.0%} is below detection")
            category = "dropped"
        elif not settings.raw_errors:
            sigma[:] = _model_errors(x, sigma, category, slow, settings)
        if settings.missing == "interpolate":
            x[~known] = np.interp(feed.start[~known], feed.start[known], x[known])
            sigma[~known] = np.maximum(3 * np.abs(x[~known]), np.median(sigma[known]))
        species.append(Species(feed.name, name, int(known.sum()), ratio, below, category))
    if estimated:
        notes.append(f"{feed.name}: errors are estimated for {', '.join(estimated)}")
    feed = replace(feed, values=values, errors=errors)
    feed = feed.select([each.variable for each in species if each.category != "dropped"])
    return feed.take(~np.isnan(feed.values).all(axis=1)), species


def _estimate_errors(x: Floats, sigma: Floats, limit: float | None) -> bool:
    """Fill in unstated errors, in place, and say if there were any."""
    unstated = np.isnan(sigma) & ~np.isnan(x)
    floor = ESTIMATED_ERROR[1] * np.nanmean(np.abs(x)) if limit is None else limit / 3
    sigma[unstated] = np.hypot(ESTIMATED_ERROR[0] * x[unstated], floor)
    return bool(unstated.any())


def _apply_limit(x: Floats, sigma: Floats, limit: float | None) -> float:
    """Polissar's rule, in place. Returns the share of values below the limit."""
    if limit is None:
        return 0.0
    below = x < limit
    sigma += limit / 3
    x[below], sigma[below] = limit / 2, limit * 5 / 6
    return float(below.sum() / np.count_nonzero(~np.isnan(x)))


def _model_errors(
    x: Floats, sigma: Floats, category: str, slow: bool, settings: MultitimeSettings
) -> Floats:
    if category == "mass":
        # Without a floor, one reading near zero would outweigh all others.
        return MASS_ERROR * np.maximum(np.abs(x), 0.25 * np.nanmean(np.abs(x)))
    weight = settings.slow_weight if slow and category == "strong" else 1.0
    return (CLASSES[category][1] * sigma + settings.extra_error * np.abs(x)) * weight


def _homogenise(feeds: Sequence[SampleSet], variables: tuple[str, ...]) -> Floats:
    """η from the samples of the slowest method that a faster one also covers."""
    adjustment = np.ones((len(feeds), len(variables)))
    for column, name in enumerate(variables):
        *others, benchmark = (n for n, feed in enumerate(feeds) if name in feed.variables)
        for number in others:
            adjustment[number, column] = _ratio(feeds[number], feeds[benchmark], name)
    return adjustment


def _ratio(fast: SampleSet, slow: SampleSet, name: str) -> float:
    fast, slow = (feed.select([name]) for feed in (fast, slow))
    fast, slow = (feed.take(~np.isnan(feed.values[:, 0])) for feed in (fast, slow))
    sample, unit, shared = overlaps(slow.start, slow.end, fast.start, fast.end)
    time = np.bincount(sample, shared, len(slow.start))
    total = np.bincount(sample, shared * fast.values[unit, 0], len(slow.start))
    paired = time >= 0.75 * (slow.end - slow.start)
    own, benchmark = (total[paired] / time[paired]).sum(), slow.values[paired, 0].sum()
    return own / benchmark if paired.sum() >= MIN_PAIRS and min(own, benchmark) > 0 else 1.0
