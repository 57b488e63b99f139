"""How near rolling rCMB comes to known sources, and how often its errors hold them."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from supersite.connectors.formats import read_file
from supersite.models.pmf import fit_pmf
from supersite.models.pmf.bootstrap import correlations
from supersite.models.rcmb import ProfileSet, fit_rcmb, prepare_spectra
from supersite.models.settings.rcmb import RcmbSettings
from supersite.stream.methods.rcmb.spectra import spectra_of
from tests.simulated_spectra import simulate

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "acsm"
THREE = ["LV-OOA", "SV-OOA", "HOA"]
# Sources, family of time series, noise, and how much each given profile element is disturbed.
# With None, the profiles are those of a free PMF.
CASES = {
    "exact profiles": (THREE, "lognormal", 1, 0.0),
    "disturbed 10 %": (THREE, "lognormal", 1, 0.1),
    "four sources": ([*THREE, "BBOA"], "gamma", 1, 0.1),
    "5 times the noise": (THREE, "lognormal", 5, 0.1),
    "a seasonal source": ([*THREE, "BBOA"], "absent", 1, 0.1),
    "drifting profiles": (THREE, "drift", 1, 0.1),
    "disturbed 20 %": (THREE, "lognormal", 1, 0.2),
    "a free PMF's profiles": (THREE, "lognormal", 1, None),
}


def disturbed(profiles, size, seed):
    factors = np.exp(size * np.random.default_rng(seed).standard_normal(profiles.shape))
    return ProfileSet.from_frame((profiles * factors).reset_index())


def rotated(spectra, names, truth, seed):
    """The profiles of a free PMF, each under the name of the source that it follows best."""
    core = spectra.select(spectra.fitted(RcmbSettings()))
    fit = fit_pmf(core.values, core.errors, len(names), seed=seed)
    order = linear_sum_assignment(-correlations(truth, fit.contributions))[1]
    return ProfileSet.from_frame(
        {"variable": core.mz} | dict(zip(names, fit.profiles[order], strict=True))
    )


def score(result, truth):
    """The worst r of a source above 6 % of the mass, the worst bias, coverages, and events."""
    g, means = result.rows.contributions[:, : truth.shape[1]], truth.mean(axis=0)
    major = np.flatnonzero(means > 0.06 * means.sum())
    distance = np.abs(g - truth) / result.rows.errors[:, : truth.shape[1]]
    return (
        min(np.corrcoef(g[:, a], truth[:, a])[0, 1] for a in major),
        np.abs(g.mean(axis=0) - means).max() / means.sum(),
        (distance <= 1).mean(),
        (distance <= 1.96).mean(),
        len(result.unexplained),
    )


def show(name, scores):
    r, bias, one, two, events = np.array(scores).T
    print(
        f"| {name} | {r.min():.3f} | {bias.max():.1%} | {one.mean():.0%} | {two.mean():.0%} "
        f"| {events.sum():.0f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--days", type=int, default=60)
    parser.add_argument("--resamples", type=int, default=100)
    args = parser.parse_args()
    settings, seeds = RcmbSettings(resamples=args.resamples), range(args.seeds)
    print("| data | lowest r | largest bias | within 1 σ | within 1.96 σ | events |")
    print("|---|---|---|---|---|---|")
    for name in ("paris", "rusanen"):
        spectra = spectra_of(read_file(DATA / f"{name}-spectra.csv").observations, settings)
        profiles = pd.read_csv(DATA / f"{name}-true-profiles.csv", index_col=0)
        hourly = pd.read_csv(DATA / f"{name}-true-contributions.csv")[profiles.columns].to_numpy()
        truth = hourly.reshape(len(spectra), 3, -1).mean(axis=1)
        fits = (fit_rcmb(spectra, disturbed(profiles, 0.1, seed), settings) for seed in seeds)
        show(f"`{name}`, disturbed 10 %", [score(fit, truth) for fit in fits])
    reference = pd.read_csv(DATA / "reference-profiles.csv", index_col=0)
    for name, (sources, family, noise, size) in CASES.items():
        scores = []
        for seed in seeds:
            mix = simulate(
                reference, sources, days=args.days, seed=seed, family=family, noise=noise
            )
            spectra = prepare_spectra(mix.start, mix.end, mix.variables, mix.values, mix.errors)
            if size is None:
                given = rotated(spectra, sources, mix.contributions, seed)
            else:
                given = disturbed(reference[sources], size, 1000 + seed)
            scores.append(score(fit_rcmb(spectra, given, settings), mix.contributions))
        show(name, scores)


if __name__ == "__main__":
    main()
