"""What can be seen of each source and pair once the chains have run, as numbers for `network`."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..arrays import Floats, Ints, Times
from ..pmf.bootstrap import correlations
from ..settings import DAY
from . import library
from .kinds import FAMILIES, GROUPS, KINDS, grouped
from .posterior import Posterior, unit_length
from .span import Span

IONS = {43: 0.02, 44: 0.02, 55: 0.01, 57: 0.005, 60: 0.003, 73: 0.002}
"""The marker ions, each with the share below which it is as good as absent."""
_LESSER_IONS = (
    *((26,), (27,), (41,), (42,), (45,), (53,), (58, 59), (61,), (82,), (98,)),
    *((51, 63, 65), (56, 70, 84), (67, 81, 95), (69, 83, 97), (71, 85, 99), (77, 91)),
)
"""Fragments of one family of molecules are summed."""
_FOSSIL = ("bc_ff", "nox", "bc_880")


class Traits(NamedTuple):
    """None depends on units or on the time zone."""

    sources: Floats
    """(source, trait). NaN where the record lacks an ion."""
    pairs: Floats
    """(source, other source, trait)."""
    variance: Floats
    """Of each source's share, between the draws."""


def traits_of(posterior: Posterior, span: Span, mz: Ints, start: Times) -> Traits:
    means = np.maximum(posterior.contributions.mean(axis=0), 1e-300)
    u = np.clip(posterior.contributions / means, -100, 100)
    sources = _of_kinds(posterior) | _of_profiles(posterior.profiles, mz) | _of_tracers(posterior)
    cycles, phases = _of_days(u, posterior, start)
    sources |= (
        _of_series(u, posterior, span)
        | cycles
        | {
            "sources": len(means),
            "length": np.log(len(start)),
            "model error": span.model_error,
            "pattern left": np.log(span.recurrence[-1] + 0.1),
        }
    )
    pairs = np.stack(list((_of_pairs(u, posterior) | phases).values()), axis=-1)
    return Traits(
        np.column_stack(np.broadcast_arrays(*sources.values())),
        np.concatenate([pairs, pairs.swapaxes(0, 1)], axis=-1),
        (posterior.shares @ posterior.rotations).var(axis=0),
    )


def _of_kinds(posterior: Posterior) -> dict[str, Floats]:
    chances = posterior.families @ grouped(FAMILIES)
    elsewhere = np.minimum(chances.sum(axis=0) - chances, 2)
    own = zip(FAMILIES, np.log(posterior.families.T + 0.02), strict=True)
    others = zip(GROUPS, elsewhere.T, strict=True)
    return {f"chance of {f}": p for f, p in own} | {f"other {g}": count for g, count in others}


def _of_profiles(profiles: Floats, mz: Ints) -> dict[str, Floats]:
    traits = {f"f{ion}": np.log(profiles[:, mz == ion][:, 0] + low) for ion, low in IONS.items()}
    traits |= {f"{name} below most": traits[name] - traits[name].max() for name in ("f44", "f60")}
    traits["sugar"] = np.clip(profiles[:, mz == 60][:, 0], 0.015, 0.035)
    for ions in _LESSER_IONS:
        own = np.isin(mz, ions)
        share = profiles[:, own].sum(axis=1) if own.sum() == len(ions) else np.nan
        traits[f"ions {ions}"] = np.log(share + 0.004)
    prior = library.published().over(mz)
    typical = np.zeros((len(KINDS), len(mz)))
    typical[:, prior.columns] = prior.typical
    densities = prior.log_densities(profiles)
    best = np.einsum("ccp->cp", prior.log_densities(typical)).mean(axis=0)
    odd = (best - densities.max(axis=1)) / [prior.markers, len(prior.columns)]
    for part, (name, temperature) in enumerate({"markers": 1, "spectrum": 4}.items()):
        like = np.log(softmax(densities[..., part] / temperature, axis=1) + 0.005)
        traits |= {f"{name} of {kind.name}": p for kind, p in zip(KINDS, like.T, strict=True)}
        traits[f"odd {name}"] = odd[:, part]
    return traits


def _of_series(u: Floats, posterior: Posterior, span: Span) -> dict[str, Floats]:
    """u is each contribution over its mean."""
    z = np.arcsinh(5 * u)
    z -= z.mean(axis=0)
    spread = z.std(axis=0) + 1e-6
    operator = np.linalg.lstsq(span.scores, u)[0]
    traits = {
        "spread": np.log(spread),
        "peaks": np.log(u.std(axis=0) + 1e-6),
        "haste": np.log(np.diff(z, axis=0).std(axis=0) / spread + 1e-6),
    }
    traits |= {f"{name} over mean": value - value.mean() for name, value in traits.items()}
    # Haste as such depends on the length of a bin.
    del traits["haste"]
    noise = (span.score_noise.mean(axis=0) @ operator * operator).sum(axis=0)
    draws = posterior.shares @ posterior.rotations
    total = u @ posterior.shares
    parts = (u / np.maximum(total, 0.15)[:, None])[total >= np.quantile(total, 0.25)]
    levels = (0.02, 0.15, 0.5, 0.98)
    lows = zip(levels, np.quantile(parts, levels, axis=0).clip(-1, 5), strict=True)
    traits |= {f"part at {level}": part for level, part in lows}
    return traits | {
        "skew": ((z / spread) ** 3).mean(axis=0),
        "tails": np.log(((z / spread) ** 4).mean(axis=0) + 1e-6),
        "share": np.log(posterior.shares + 0.01),
        "doubt": np.log(draws.std(axis=0) + 0.003),
        "floor": np.quantile(u, 0.05, axis=0).clip(-1, 1),
        "noise": np.log(np.abs(noise) + 0.001),
    }


def _of_days(
    u: Floats, posterior: Posterior, start: Times
) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """The daily cycles of sources and of pairs. Only hours between peaks count, not the clock's."""
    z = np.arcsinh(5 * np.column_stack([u, u @ posterior.shares]))
    z = (z - z.mean(axis=0)) / (z.std(axis=0) + 1e-6)
    waves = np.exp(2j * np.pi * (start % DAY) / DAY * np.array([[1], [2]])) @ z / len(z)
    apart = waves[:, :, None] * waves[:, None].conj()
    apart /= np.sqrt(np.abs(apart) + 0.01)
    daily, twice = waves[:, :-1]
    size, shape = np.log(abs(daily) ** 2 + abs(twice) ** 2 + 0.01), daily**2 * twice.conj()

    def parts(phases: dict[str, np.ndarray]) -> dict[str, Floats]:
        return {f"{n} {f.__name__}": f(p) for n, p in phases.items() for f in (np.real, np.imag)}

    sources = parts({
        "shape": shape / (np.abs(shape) + 0.003) ** (2 / 3),
        "daily lag": apart[0, :-1, -1],
        "twice daily lag": apart[1, :-1, -1],
    })  # fmt: skip
    sources |= {"daily cycle": size, "daily cycle over mean": size - size.mean()}
    sources["twice daily"] = np.log(np.abs(twice) + 0.04)
    return sources, parts({"daily lag": apart[0, :-1, :-1], "twice daily lag": apart[1, :-1, :-1]})


def _of_tracers(posterior: Posterior) -> dict[str, Floats]:
    """A source's share of each kind of tracer, less an even one. Zero without the tracer."""
    k, traits = len(posterior.profiles), {}
    kinds = {
        "fossil": _FOSSIL,
        "smoke": ("bc_bb", "levoglucosan"),
        "so4": ("so4",),
        "no3": ("no3",),
    }
    for name, members in kinds.items():
        own = [tracer.shares for tracer in posterior.tracers if tracer.name in members]
        traits[f"has {name}"] = np.full(k, float(bool(own)))
        traits[name] = np.mean(own, axis=0).clip(-0.2, 1.2) - 1 / k if own else np.zeros(k)
    uses = {tracer.name: tracer for tracer in posterior.tracers}
    for name in (*_FOSSIL, "bc_bb", "so4", "no3"):
        trust, shares = (uses[name].trust, uses[name].shares) if name in uses else (0, np.zeros(k))
        traits[f"trust in {name}"] = np.full(k, trust)
        traits[f"trusted {name}"] = trust * (shares.clip(-0.3, 1.3) - 1 / k)
    smoke, fossil = (np.maximum(traits[name] + 1 / k, 0) for name in ("smoke", "fossil"))
    traits["no smoke"] = traits["has smoke"] * np.exp(-6 * smoke)
    traits["smoke over fossil"] = traits["has smoke"] * np.maximum(smoke - fossil, 0)
    return traits


def _of_pairs(u: Floats, posterior: Posterior) -> dict[str, Floats]:
    """How alike two sources are, and how much of the second could be taken out of the first."""
    z, f, total = np.arcsinh(5 * u), posterior.profiles, u @ posterior.shares
    ratios = np.where(u[:, None] > 0.3, u[:, :, None] / np.maximum(u[:, None], 0.3), 9)
    least, low = np.quantile(ratios, [0.02, 0.1], axis=0).clip(-1, 1.5)
    peaks = np.sort(np.where(f > 0.004, f[:, None] / np.maximum(f, 0.004), 9)).clip(0, 1.5)
    steps = np.diff(u, axis=0) / np.maximum(total[1:] + total[:-1], 0.3)[:, None]
    return {
        "together": _correlations(z),
        "changing together": _correlations(np.diff(z, axis=0)),
        "peaking together": _correlations(u),
        "least ratio": least,
        "low ratio": low,
        "slope": (steps.T @ steps / ((steps**2).sum(axis=0) + 1e-12)).clip(-1, 3),
        "least ratio of peaks": peaks[..., 0],
        "low ratio of peaks": peaks[..., 2],
        "unlike": np.log(1.01 - unit_length(f) @ unit_length(f).T),
        "doubt": np.log(posterior.rotations.std(axis=0) * posterior.shares[:, None] + 0.003),
        "trading": _correlations(posterior.shares @ posterior.rotations),
    }


def _correlations(columns: Floats) -> Floats:
    return correlations(columns, columns)
