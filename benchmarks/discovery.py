"""Source discovery against planted truth and the published workflow, and at the paper's size.

python -m benchmarks.discovery [accuracy | published | size]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from supersite.connectors.formats import read_file
from supersite.models.discovery import apportion_discovered, discover
from supersite.models.rcmb import prepare_spectra
from supersite.models.settings.discovery import DiscoverySettings
from supersite.models.settings.rcmb import RcmbSettings
from tests.simulated_spectra import FAMILIES, compare, simulate

DATA = Path(__file__).resolve().parents[2] / "shared/data/acsm"
THREE = ("LV-OOA", "SV-OOA", "HOA")
SETS = (THREE, ("OOA", "HOA"), (*THREE, "BBOA"), (*THREE, "BBOA", "OOA"))
SEEDS = range(100, 105)
# The means hardly change beyond this, and the study takes a fifth of the time.
RCMB = RcmbSettings(resamples=20)


def trial(data, truth, settings):
    """With too few sources found, the largest true ones are compared."""
    spectra = prepare_spectra(data.start, data.end, data.variables, data.values, data.errors, RCMB)
    truth = truth.reshape(len(spectra), -1, truth.shape[1]).mean(axis=1)
    began = time.process_time()
    found = discover(spectra, settings, RCMB, workers=1)
    rows = apportion_discovered(spectra, found, RCMB, workers=1).rows
    seconds, count = time.process_time() - began, len(found.profiles.sources)
    if count < truth.shape[1]:
        truth = truth[:, np.argsort(-truth.mean(axis=0))[:count]]
    r, bias, order = compare(rows.contributions, truth)
    held = np.abs(rows.contributions[:, order] - truth) < 2 * rows.errors[:, order]
    return count, r, 100 * bias, 100 * held.mean(), seconds


def show(label, trials):
    counts, *figures = np.array(trials).T
    r, bias, held, seconds = (pd.Series(figure) for figure in figures)
    print(
        f"{label:38} counts {' '.join(f'{c:.0f}' for c in counts):10} lowest r {r.min():.3f}  "
        f"error of a mean {bias.median():4.1f} % median {bias.max():4.1f} % worst  "
        f"within 2σ {held.mean():3.0f} %  {seconds.mean():.1f} s",
        flush=True,
    )


def study(label, settings, sources=THREE, **kind):
    records = (simulate(reference(), sources, seed=seed, **kind) for seed in SEEDS)
    show(label, [trial(record, record.contributions, settings) for record in records])


def outside(name, settings):
    data = read_file(DATA / f"{name}-spectra.csv").observations
    truth = pd.read_csv(DATA / f"{name}-true-contributions.csv").iloc[:, 2:].to_numpy()
    show(f"{name}, factors {settings.factors}", [trial(data, truth, settings)])


def reference():
    return pd.read_csv(DATA / "reference-profiles.csv", index_col=0)


def accuracy():
    default = DiscoverySettings()
    for sources in SETS:
        study(f"{len(sources)} sources", default, sources)
    for noise in (0.3, 2):
        study(f"3 sources, noise × {noise}", default, noise=noise)
    for family in FAMILIES[1:]:
        study(f"3 sources, {family}", default, family=family)
    study("3 sources, 30 days", default, days=30)
    outside("rusanen", default)
    outside("paris", default)


def published():
    study("3 sources, unaided", DiscoverySettings(rotate=False))
    for sources in SETS:
        k = len(sources)
        study(f"{k} sources, told the count", DiscoverySettings(k, rotate=False), sources)
    outside("rusanen", DiscoverySettings(4, rotate=False))
    outside("paris", DiscoverySettings(5, rotate=False))


def size():
    """The installed command at its defaults, from file to results."""
    command, first = Path(sys.executable).with_name("supersite"), None
    with tempfile.TemporaryDirectory() as folder:
        for years in (1, 4, 8):
            simulate(reference(), THREE, days=365 * years).write(Path(folder, "in.csv"))
            before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            arguments = [command, "fit", "discover", "in.csv", "-o", "out"]
            subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
            first = first or cpu
            print(
                f"{years} years: {time.perf_counter() - began:.1f} s, {cpu:.1f} s of CPU "
                f"({cpu / first:.1f} × one year), peak {after.ru_maxrss / 1024:.0f} MB"
            )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("accuracy", "published", "size"):
        print(f"\n{part}")
        {"accuracy": accuracy, "published": published, "size": size}[part]()
