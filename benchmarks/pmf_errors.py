"""CPU time of the PMF error estimates and of one large fit, beside ESAT's.

ESAT's estimates would take hours, so its times are scaled from a few resamples and elements.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.pmf_cases import files_of, mixture, real
from benchmarks.pmf_peers import Peers, esat_errors, esat_traces, timed
from supersite.models.pmf import fit_pmf, prepare
from supersite.models.pmf.analysis import best_of_starts
from supersite.models.pmf.batch import core_count
from supersite.models.pmf.bootstrap import Base, bootstrap
from supersite.models.pmf.bs_disp import bs_disp
from supersite.models.pmf.displacement import displace
from supersite.models.settings.pmf import PmfSettings

FACTORS, RESAMPLES = 7, 100
FEW_RESAMPLES, FEW_ELEMENTS = 5, ((0, 10), (3, 21))


def command_seconds():
    values, errors = files_of("Baltimore")
    with tempfile.TemporaryDirectory() as folder:
        command = [
            Path(sys.executable).with_name("supersite"), "fit", "pmf", values, "--errors", errors,
            f"--factors={FACTORS}", f"--bootstrap={RESAMPLES}", "--disp", "-o", Path(folder, "out"),
        ]  # fmt: skip
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(command, check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def error_estimates(peers):
    x, sigma = real("Baltimore")
    cells, settings = prepare(x, sigma), PmfSettings(bootstrap=RESAMPLES)
    whole = np.median([command_seconds() for _ in range(5)])
    base = Base(cells, best_of_starts(cells, FACTORS, settings, workers=1).fit, None, settings)
    fewer = base._replace(settings=PmfSettings(bootstrap=FEW_RESAMPLES))
    few, _ = timed(bs_disp, range(x.shape[1]), fewer, 1)
    start, resample, element = peers.run(
        esat_errors, x, sigma, FACTORS, FEW_RESAMPLES, FEW_ELEMENTS
    )
    resampling, disp = RESAMPLES * resample, FACTORS * x.shape[1] * element
    rows = {
        f"{RESAMPLES} resamples": (timed(bootstrap, base, 1)[0], resampling),
        "DISP": (timed(displace, base, 1)[0], disp),
        "BS-DISP of all variables": (
            few * RESAMPLES / FEW_RESAMPLES,
            resampling + RESAMPLES * disp,
        ),
        "the whole command": (whole, settings.runs * start + resampling + disp),
    }
    print("| work | ours, s | ESAT, s | times faster |\n|---|---|---|---|")
    for work, (ours, theirs) in rows.items():
        print(f"| {work} | {ours:.2f} | {theirs:,.0f} | {theirs / ours:,.0f} |", flush=True)


def large_fit(peers):
    x, sigma = mixture(10_000, 300, 8)
    print("\nOne robust fit of 8 factors to 10,000 × 300, the median of 5 starts:")
    for workers in sorted({1, core_count()}):
        runs = []
        for seed in range(5):
            began = time.perf_counter()
            seconds, fit = timed(fit_pmf, x, sigma, 8, seed=seed, workers=workers)
            runs.append((seconds, time.perf_counter() - began, fit.q_true))
        cpu, wall, q = np.median(runs, axis=0)
        print(f"{workers} cores: {cpu:.2f} s of CPU, {wall:.2f} s in all, Q(true) {q:,.0f}")
    [[(seconds, their_q)]] = peers.run(esat_traces, x, sigma, 8, 1, 200, ["k-means"]).values()
    print(f"ESAT after {seconds[-1] / cpu:.0f} times that CPU time: Q {their_q[-1] / q - 1:+.0%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env", type=Path, default=Path(sys.prefix) / "pmf-peers")
    peers = Peers(parser.parse_args().env)
    error_estimates(peers)
    large_fit(peers)


if __name__ == "__main__":
    main()
