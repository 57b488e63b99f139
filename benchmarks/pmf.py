"""CPU time and Q of `fit_pmf` beside ESAT's `ls-nmf`, each on one thread.

ESAT pins old versions of numpy and pandas, so it gets an environment of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import numpy as np

from supersite.app.methods.pmf.matrices import read_matrices
from supersite.models.pmf import fit_pmf

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "pmf"
ESAT = "esat==2025.0.1"
EXAMPLES = {
    "Baltimore": ("Dataset-Baltimore_con.txt", "Dataset-Baltimore_unc.txt"),
    "Baton Rouge": ("Dataset-BatonRouge-con.csv", "Dataset-BatonRouge-unc.csv"),
    "St. Louis": ("Dataset-StLouis-con.csv", "Dataset-StLouis-unc.csv"),
}
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "NUMBA_NUM_THREADS")


def esat_python(folder):
    python = folder / "bin" / "python"
    if not python.exists():
        venv.create(folder, with_pip=True)
    if subprocess.run([python, "-c", "import esat"], capture_output=True).returncode:
        subprocess.run([python, "-m", "pip", "install", "--quiet", ESAT], check=True)
    return python


def run_esat(python, x, sigma, factors, fits):
    """Mean CPU seconds and median Q(true)."""
    with tempfile.TemporaryDirectory() as folder:
        matrices, answer = Path(folder, "matrices.npz"), Path(folder, "answer.txt")
        np.savez(matrices, x=x, sigma=sigma)
        worker = Path(__file__).with_name("esat_worker.py")
        command = [python, worker, matrices, str(factors), str(fits), answer]
        env = os.environ | dict.fromkeys(THREADS, "1")
        subprocess.run(command, env=env, check=True, capture_output=True)
        seconds, q = np.loadtxt(answer, ndmin=2).T
    return seconds.mean(), np.median(q)


def run_ours(x, sigma, factors, fits, robust=False):
    began = time.process_time()
    q = [fit_pmf(x, sigma, factors, seed=seed, robust=robust).q_true for seed in range(fits)]
    return (time.process_time() - began) / fits, np.median(q)


def mixture(samples, variables, factors):
    rng = np.random.default_rng(samples)
    profiles = rng.gamma(0.5, size=(factors, variables))
    clean = rng.lognormal(0, 0.8, (samples, factors)) @ profiles
    sigma = 0.1 * clean + 0.01 * clean.mean()
    return np.abs(clean + sigma * rng.standard_normal(clean.shape)), sigma


def compare(name, x, sigma, factors, python, esat_fits, fits=40):
    ours, q = run_ours(x, sigma, factors, fits)
    robust, _ = run_ours(x, sigma, factors, fits, robust=True)
    theirs, their_q = run_esat(python, x, sigma, factors, esat_fits) if esat_fits else [np.nan] * 2
    peer = f"{theirs * 1e3:.0f} | {theirs / ours:.0f} | {q / their_q - 1:+.1%}"
    print(
        f"| {name} | {len(x)} × {x.shape[1]} | {factors} | {ours * 1e3:.1f} | {robust * 1e3:.1f} "
        f"| {peer if esat_fits else 'not run | | '} |",
        flush=True,
    )
    return theirs / ours, q / their_q


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--esat-fits", type=int, default=5, help="for each case")
    parser.add_argument("--esat-large", action="store_true", help="ESAT on 10,000 × 300 too: slow")
    parser.add_argument("--env", type=Path, default=Path(sys.prefix) / "esat")
    args = parser.parse_args()
    python = esat_python(args.env)
    run_ours(*mixture(50, 10, 2), 2, 1)
    print("| data | size | factors | ms | robust, ms | ESAT, ms | times faster | median Q |")
    print("|---|---|---|---|---|---|---|---|")
    results = []
    for name, files in EXAMPLES.items():
        matrix = read_matrices(*(DATA / file for file in files))
        for factors in (5, 6, 7):
            results += [
                compare(name, matrix.values, matrix.errors, factors, python, args.esat_fits)
            ]
    compare("simulated window", *mixture(240, 70, 3), 3, python, args.esat_fits)
    compare("simulated", *mixture(2000, 40, 8), 8, python, 1, fits=10)
    compare("simulated", *mixture(10_000, 300, 8), 8, python, int(args.esat_large), fits=3)
    speed, q = np.exp(np.log(results).mean(axis=0))
    print(f"\nEPA's examples, geometric means: {speed:.0f} times faster, Q {q - 1:+.1%}")


if __name__ == "__main__":
    main()
