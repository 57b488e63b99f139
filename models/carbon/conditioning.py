"""The split of one hour, given that hour's own OC.

K1·EC and K2·S miss OC for two reasons. Measurements are noisy, and noise is new every hour. The
true ratios also wander about their group's, and that lasts for hours. A group's residuals tell
the two apart. The true POC and SOC are then jointly normal with OC, and are conditioned on it.
"""

import numpy as np

from ..arrays import Floats, Ints
from .density import deviation

SOC_WANDER = 2.0
"""How much more K2 wanders than K1, relative to its size: emissions are steadier than chemistry."""
FLOOR = 0.1
"""The share of the modelled OC that either part may take up, however small it is."""
LEAST_WANDER = 0.1
"""Of K1. The errors allow for this much, which a small group cannot rule out."""
MISSHARED = 0.3
"""The part of a real misfit that may go to the wrong one of the two."""
CHANCE = (2.0, 3.0)
"""In standard deviations: where a group's evidence begins to count, and where it counts fully."""
CLOSES = (0.2, 0.5)
"""The real share of the misfit's variance up to which the parts sum to the best estimate of the
true OC, and from which they sum to the measured one."""
SCATTER = ("misfit", "noise", "wander", "possible_wander")


def scatter(
    samples: Floats, members: Ints, offsets: Ints, previous: Ints, k1: Floats, k2: Floats
) -> Floats:
    """A row of `SCATTER` for each group. `previous` is each member's sample just before, or −1.

    `misfit` and `noise` are the variances of the residuals and of their noise, over that of the
    stated errors. `wander` is the part of K1's relative scatter that is beyond chance.
    """
    sizes, firsts = np.diff(offsets), offsets[:-1]
    k1, k2, own = np.repeat(k1, sizes), np.repeat(k2, sizes), samples[members].T
    residual, variance = _deviation(k1, k2, own)
    before, its_variance = _deviation(k1, k2, samples[previous].T)
    paired = (previous >= 0) & ~np.isnan(before)
    steps = np.where(paired, (residual - before) ** 2 / (variance + its_variance), 0)
    pairs = np.add.reduceat(paired, firsts, dtype=np.int64)
    seen = np.add.reduceat(steps, firsts) / np.maximum(pairs, 1)
    seen = np.where(pairs > 2, np.clip(seen, 1e-4, 1), 1)
    noise = seen ** _credence(1 / seen, pairs)
    misfit = np.add.reduceat(residual**2 / variance, firsts) / np.maximum(sizes - 2, 1)
    reach = np.add.reduceat(sum(_wandering(k1 * own[1], k2 * own[2])) / variance, firsts) / sizes
    excess = np.maximum(misfit - noise, 0) / (reach + 1e-300)
    sure = excess * _credence(misfit / noise, sizes - 2)
    # A variance from few samples is itself in doubt, as in Student's t.
    possible = np.sqrt(excess * (1 + 4 / sizes)).clip(LEAST_WANDER)
    return np.column_stack([misfit, noise, np.sqrt(sure), possible])


def given_oc(values: Floats, errors: Floats, fitted: dict[str, Floats]) -> tuple[Floats, Floats]:
    """POC and SOC as rows, and their errors, for hours of OC, EC and tracer as rows too.

    `fitted` holds each hour's `Ratios` and its group's `SCATTER`.
    """
    oc, noise = values[0], fitted["noise"]
    k, k_err = (np.array([fitted[f"k1{end}"], fitted[f"k2{end}"]]) for end in ("", "_err"))
    parts = k * values[1:]
    residual, wandering = oc - parts.sum(axis=0), _wandering(*parts)
    real, blur = fitted["wander"] ** 2 * wandering, noise * (k * errors[1:]) ** 2
    oc_blur = noise * (_level(oc, errors[0], residual) * errors[0]) ** 2
    of_sum = (real + blur).sum(axis=0) + 1e-300
    closing = np.interp(real.sum(axis=0) / (of_sum + oc_blur), CLOSES, (0, 1))
    gain = (real + blur) / of_sum * (1 - (1 - closing) * oc_blur / (of_sum + oc_blur))
    split = parts + gain * residual
    total = split.sum(axis=0)
    # Neither part is negative, unless noise makes their sum so.
    poc = np.clip(split[0], np.minimum(total, 0), np.maximum(total, 0))
    split = np.array([poc, total - poc])

    own = blur + fitted["possible_wander"] ** 2 * wandering
    variance = own * (1 - 2 * gain) + gain**2 * (own.sum(axis=0) + oc_blur)
    # The ratios' posterior has seen this hour already, but knows only the stated errors.
    one, two = (np.eye(2)[:, :, None] - gain) * (k_err * values[1:])[:, None]
    doubt = one**2 + two**2 + 2 * fitted["correlation"] * one * two
    variance += doubt * np.maximum(fitted["misfit"], 1)
    variance += (MISSHARED * residual * real.sum(axis=0) / of_sum) ** 2
    # What OC's stated error does not show as noise may be calibration, which scales both parts.
    variance += (1 - noise) * (errors[0] * split / np.maximum(np.abs(total), errors[0])) ** 2
    return split, np.sqrt(np.maximum(variance, 0))


def _deviation(k1: Floats, k2: Floats, samples: Floats) -> tuple[Floats, Floats]:
    residual, variance = deviation(k1, k2, samples)
    level = _level(samples[0], np.sqrt(samples[3]), residual)
    return residual, variance + (level**2 - 1) * samples[3]


def _level(oc: Floats, error: Floats, residual: Floats) -> Floats:
    """The factor that moves OC's error halfway to the modelled OC.

    Errors grow with the value, so a reading that noise has lowered would seem the better one.
    """
    return np.clip(1 - residual / 2 / np.maximum(oc, error), 0.5, 2)


def _credence(ratio: Floats, count: Ints) -> Floats:
    """From 0 to 1: how surely a ratio of variances over so many samples exceeds one."""
    return np.interp(
        np.log(np.maximum(ratio, 1)) * np.sqrt(np.maximum(count, 0) / 2), CHANCE, (0, 1)
    )


def _wandering(poc: Floats, soc: Floats) -> Floats:
    """The variances of both parts, if K1 wandered by its whole size."""
    floor = (FLOOR * (poc + soc)) ** 2
    return np.array([poc**2 + floor, SOC_WANDER**2 * (soc**2 + floor)])
