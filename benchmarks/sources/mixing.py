"""Spectra and tracers from real factor series, with the faults of real ones drawn at random."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

TWINS = 0.997
"""Published profiles more alike than this come from one site, or one was held to the other."""
HABITS = {
    "HOA": (0.95, 0.6, (8, 19), 0.9, 0.45),
    "COA": (0.35, 0.6, (13, 20), 1.2, 0.45),
    "BBOA": (0.75, 0.9, (21, 23), 0.9, 0.35),
    "CCOA": (0.15, 0.6, (20, 7), 0.7, 0.35),
    "LO-OOA": (0.75, 1.2, (2, 14), 0.4, 0.15),
    "MO-OOA": (1, 1.7, (14, 15), 0.2, 0.15),
}
"""The chance of a source, its mean, the hours and size of its peaks, and its quick changes."""
MANNERS = {"equal": 0.45, "unequal": 0.3, "along lines": 0.15, "shared": 0.1}
"""How often sources drift alike, each by its own amount, each in one direction, or as one."""


def made_up(days, rng):
    """Series under one weather and one boundary layer, some rough and cut off as a fit's are."""
    times = pd.date_range("2020-01-01", periods=24 * days, freq="h", tz="UTC")
    kinds = [kind for kind, habit in HABITS.items() if rng.random() < habit[0]]

    def wander(memory):
        return _wander(times, 1, memory, rng)[:, 0]

    def wave(hour):
        return np.cos(2 * np.pi * (times.hour.to_numpy() - hour) / 24)

    weather = rng.uniform(0.3, 0.8) * wander(rng.uniform(15, 60))
    layer = rng.uniform(0.1, 0.5) * (wander(5) + 0.7 * wave(2))
    series, rough = {}, rng.choice([0, 0.03, 0.08])
    # At some sites OOA follows the boundary layer too, and has few ways of its own.
    local, apart = rng.random(), rng.uniform(0.35, 1.1)
    for kind in kinds:
        (_, mean, hours, size, quick), primary = HABITS[kind], "OOA" not in kind
        z = sum(
            rng.uniform(0, 1.5) * size * np.exp(4 * (wave(hour + rng.normal()) - 1))
            for hour in hours
        )
        z += weather * rng.uniform(0.6, 1.2)
        z += layer * rng.uniform(0.6, 1.3) * {"LO-OOA": 0.7, "MO-OOA": 0.8 * local}.get(kind, 1)
        z += rng.uniform(0.2, 0.55) * wander(rng.uniform(15, 70)) * (0.7 if primary else apart)
        z += rng.uniform(0.5, 1.3) * quick * wander(rng.uniform(1.5, 5))
        z, power = z - z.mean(), rng.uniform(-0.05, 0.45)
        g = np.maximum(1 + power * z, 0) ** (1 / power) if power > 0.02 else np.exp(z)
        g /= g.mean()
        g += rough * (1 + primary) * np.sqrt(g + 0.3) * rng.standard_normal(len(g))
        series[kind] = np.maximum(g, 0) * mean * rng.lognormal(0, 0.45)
    return pd.DataFrame(series, times) * rng.lognormal(0.2, 0.5)


def varied(truth, rng):
    """With other sizes and peaks, and often with OOA that forms from fresh emissions at once."""
    shape = (truth / truth.mean()).clip(lower=0) ** rng.uniform(0.8, 1.3, truth.shape[1])
    truth = shape / shape.mean() * truth.mean() * rng.lognormal(0, 0.3, truth.shape[1])
    secondary = truth.columns.str.endswith("OOA")
    formed = rng.exponential(0.15, (truth.shape[1],) * 2) * np.outer(~secondary, secondary)
    return truth + truth.to_numpy() @ formed * (rng.random() < 0.5)


def gusty(truth, rng):
    """With plumes that lift all sources or all emissions at once, and the zeros of a fit."""
    primary, count = ~truth.columns.str.endswith("OOA"), truth.shape[1]
    gusts = np.sinh(0.7 * _wander(truth.index, 1, rng.uniform(1, 4), rng)) / 0.9
    plumes = _wander(truth.index, 1, rng.uniform(1.5, 8), rng) * primary
    z = rng.uniform(0.1, 0.55) * gusts * rng.uniform(0.6, 1.2, count)
    z += rng.uniform(0, 0.85) * plumes * rng.uniform(0.5, 1.2, count)
    shape = truth.clip(lower=0) * np.exp(z)
    shape /= shape.mean()
    lost = rng.exponential(0.07, count) * (rng.random(count) < 0.5)
    shape = (shape - np.outer(shape.mean(axis=1), np.minimum(lost, 0.3))).clip(lower=0)
    return shape / shape.mean() * truth.mean()


def contributions(series, days, rng):
    """A stretch of the series with its gaps, and a random set and size of sources."""
    length = pd.Timedelta(days=days)
    while True:
        first = series.index[rng.integers(len(series))]
        part = series[first : first + length - pd.Timedelta("1h")]
        if len(part) > 24 * days * (0.75 if days < 200 else 0.4):
            break
    part = part.fillna(0).rename(columns={"Amine-OA": "CCOA"})
    chance = pd.Series({"COA": 0.55, "CCOA": 0.15, "BBOA": 0.9, "LO-OOA": 0.9})
    kept = rng.random(part.shape[1]) < chance.reindex(part.columns, fill_value=1)
    part = part.loc[:, kept & (part.mean() > 0.1)]
    if rng.random() < 0.3:
        # A site further from its sources, where none of them ever falls to zero.
        part = 0.6 * part + 0.4 * part.ewm(halflife=12).mean()
    sizes = rng.lognormal(0, 0.4, part.shape[1]) * np.where(part.columns == "BBOA", 1.6, 1)
    return part * sizes * rng.lognormal(0.2, 0.5)


def profiles(library, kinds, rng):
    """A published profile of each kind, and the rows of those and their twins."""
    table = library.filter(like="org_").fillna(0).clip(lower=0)
    mz = table.columns.str[4:].astype(int)
    unit = table.loc[:, (mz > 18) & (mz != 29) & (mz <= 100)].to_numpy()
    unit = unit / np.linalg.norm(unit, axis=1, keepdims=True)
    rows = [rng.choice(np.flatnonzero(library.kind == kind)) for kind in kinds]
    low, high = [(12, 100), (12, 100), (24, 100), (13, 120)][rng.integers(4)]
    chosen = table.loc[rows, (mz >= low) & (mz <= high)]
    own = np.flatnonzero((unit @ unit[rows].T).max(axis=1) > TWINS).tolist()
    return whole(chosen), own


def remeasured(profiles, rng):
    """Every peak moves. Instruments differ in m/z 44, and in how their signal falls with mass."""
    profiles = profiles * rng.lognormal(0, 0.2, profiles.shape)
    profiles["org_44"] *= rng.lognormal(0, 0.2)
    return profiles * (profiles.columns.str[4:].astype(int).to_numpy() / 50) ** rng.normal(0, 0.2)


def whole(profiles):
    profiles = _tied(profiles)
    return profiles.div(profiles.sum(axis=1), axis=0)


def unpublished(library, kinds, rng):
    """Between two published profiles, with every peak moved, and some smoke more oxidised."""
    (first, own), (second, _) = (profiles(library, kinds, rng) for _ in range(2))
    second = second.reindex(columns=first.columns).to_numpy()
    part = rng.uniform(0, 0.4, (len(first), 1))
    mixed = remeasured((1 - part) * first + part * np.where(np.isnan(second), first, second), rng)
    if rng.random() < 0.3:
        smoke = np.asarray(kinds) == "BBOA"
        mixed.loc[smoke, "org_44"] += rng.uniform(0.03, 0.2)
        mixed.loc[smoke, "org_60"] *= rng.uniform(0.6, 1.6)
    return whole(mixed), own


def _drifts(manner, times, shape, memory, rng):
    """(source, time, m/z): how each peak moves, in multiples of the usual drift."""
    k, m = shape
    if manner == "shared":
        return np.broadcast_to(_wander(times, m, memory, rng), (k, len(times), m))
    if manner == "along lines":
        return _wander(times, k, memory, rng).T[:, :, None] * rng.standard_normal((k, 1, m))
    each = np.array([_wander(times, m, memory, rng) for _ in range(k)])
    return each * rng.lognormal(-0.08, 0.4, (k, 1, 1)) if manner == "unequal" else each


def spectra(truth, profiles, library, rng, manner=None):
    """Values, stated errors, and a description of the drift and noise."""
    manner = manner or rng.choice(list(MANNERS), p=list(MANNERS.values()))
    drift, memory = rng.choice([0.03, 0.1, 0.1, 0.1, 0.15]), rng.choice([24, 72, 168])
    ageing = rng.random() < 0.3
    clean = np.zeros((len(truth), profiles.shape[1]))
    paths = _drifts(manner, truth.index, profiles.shape, memory, rng)
    for (kind, series), profile, path in zip(truth.items(), profiles.values, paths, strict=True):
        moved = profile * np.exp(drift * path)
        if ageing:
            # Towards another site's profile and back, so that all m/z move together.
            other = library[library.kind == kind].sample(random_state=rng)[profiles.columns]
            other = other.fillna(0).clip(lower=0).to_numpy()
            ratio = (other / other.sum() + 1e-3) / (profile + 1e-3)
            moved *= ratio ** (0.15 * _wander(truth.index, 1, 4 * memory, rng))
        moved = _tied(pd.DataFrame(moved, columns=profiles.columns)).to_numpy()
        clean += series.to_numpy()[:, None] * moved / moved.sum(axis=1, keepdims=True)
    mz = profiles.columns.str[4:].astype(int).to_numpy()
    noise = rng.choice([0.3, 1, 1, 2])
    # Electronic noise and ion counts, over a transmission that falls with mass.
    floor = 0.003 * rng.lognormal(0, 0.3, len(mz)) * np.where(mz < 45, 1.5, 1)
    errors = noise * np.sqrt((floor**2 + 2e-4 * clean) * np.maximum(mz / 60, 1))
    values = clean + errors * rng.standard_normal(clean.shape)
    values += (rng.random(clean.shape) < 5e-4) * errors * rng.exponential(15, clean.shape)
    errors *= rng.choice([0.7, 1, 1, 1.4])
    values, errors = (pd.DataFrame(a, truth.index, profiles.columns) for a in (values, errors))
    traits = (
        f"drift {drift:.0%} {manner} over {memory} h{' and ageing' * ageing}, noise × {noise:g}"
    )
    return _tied(values), _tied(errors), traits


def tracers(truth, rng):
    """Emission ratios wander, black carbon's parts leak, and some tracers lack or mislead."""

    def source(*kinds):
        return truth.loc[:, truth.columns.isin(kinds)].sum(axis=1)

    def wander(size, hours=None):
        return np.exp(size * _wander(truth.index, 1, hours or rng.choice([3, 6, 12]), rng)[:, 0])

    size, leak = rng.uniform(0.3, 0.6), rng.uniform(0.03, 0.2, 2)
    traffic, smoke, coal = source("HOA"), source("BBOA"), source("CCOA")
    aged, fresh = source("MO-OOA"), source("LO-OOA")
    fossil, wood = (1.5 * traffic + 0.2 * coal) * wander(size), 0.25 * smoke * wander(size)
    bc_ff = (1 - leak[0] / 2) * fossil + leak[1] * wood
    table = pd.DataFrame({
        "bc_ff": bc_ff,
        "bc_bb": fossil + wood - bc_ff,
        "nox": (30 * traffic + 2 * smoke + 3 * coal + 3 * traffic.mean()) * wander(size),
        "so4": (aged + 0.3 * coal + 0.3 * aged.mean()) * wander(0.6, 48),
        "no3": (fresh + 0.3 * aged + 0.3 * traffic) * wander(0.7, 24),
    })  # fmt: skip
    table += 0.03 * table.mean().to_numpy() * rng.standard_normal(table.shape)
    fault = rng.choice(["sound", "sound", "sound", "few", "gaps", "misleading"])
    if fault == "few":
        table = table[["nox", "so4"]].assign(bc_880=table.bc_ff + table.bc_bb)
    elif fault == "gaps":
        table = table.mask(_wander(truth.index, table.shape[1], 72, rng) > 0.3)
    elif fault == "misleading":
        wrong = rng.choice(["bc_ff", "bc_bb", "nox"])
        follows = aged + fresh if rng.random() < 0.5 else wander(0.7, 24)
        table[wrong] = table[wrong].mean() * follows / follows.mean() * wander(0.3)
        fault = f"misleading {wrong}"
    return table, f"tracers {fault}"


def _tied(frame):
    """With m/z 16 to 18 computed from m/z 44, as the instrument's software does."""
    copies = {"org_16": 0.04, "org_17": 0.25, "org_18": 1}
    return frame.assign(**{name: copies[name] * frame.org_44 for name in copies if name in frame})


def _wander(times, count, memory, rng):
    """Standard normal series that forget in `memory` hours."""
    hours = np.asarray((times - times[0]) // pd.Timedelta("1h"))
    keep = np.exp(-1 / memory)
    shocks = rng.standard_normal((hours[-1] + 1, count))
    shocks[1:] *= np.sqrt(1 - keep**2)
    return lfilter([1], [1, -keep], shocks, axis=0)[hours]
