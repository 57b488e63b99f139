"""The forest beside the published trees: accuracy and time. `python -m benchmarks.oom`."""

import time
from itertools import product
from pathlib import Path

import numpy as np

from supersite.models import oom
from supersite.models.oom.chemistry import DESCRIPTORS
from supersite.models.oom.training import PUBLISHED_MEANS
from supersite.models.settings.oom import OomSettings
from supersite.stream.methods.oom.peaks import read_peak_list

DATA = Path(__file__).resolve().parents[2] / "shared/data/oom"
MEASURED = {"monoterpene": "alpha-pinene.csv", "aromatic": "Molteni_2018_CIMS_Signal.xlsx"}


def timed(function, *arguments):
    oom.identify.cache_clear()
    began = time.process_time()
    return function(*arguments), time.process_time() - began


def main():
    training = oom.generated_training_set()
    print("model-labelled (published)", *DESCRIPTORS)
    for name, means in training.mean_descriptors().items():
        pairs = zip(means, PUBLISHED_MEANS[name], strict=True)
        print(name, np.sum(training.labels == name), *(f"{a:.1f} ({b})" for a, b in pairs))

    atoms = product(range(4, 24), range(4, 44), range(2, 22), range(3))
    many = [f"{oom.Formula(*counts)}(NO3)-" for counts in atoms]
    seconds = {}
    for classifier in ("trees", "forest"):
        settings = OomSettings(classifier=classifier)
        model, seconds[classifier, "training"] = timed(oom.train, training, settings)
        print(f"\n{classifier}")
        for name, s in oom.cross_validate(training, settings).items():
            print(f"  {name}: precision {s.precision:.2f}, recall {s.recall:.2f}, F1 {s.f1:.2f}")
        for name, file in MEASURED.items():
            peaks = oom.assign_precursors(read_peak_list(DATA / file).labels, settings, model)
            share = peaks.shares[:, oom.ORIGINS.index(name)].mean()
            print(f"  {file}: {share:.0%} by share, {np.mean(peaks.calls == name):.0%} by call")
        for labels in (many[::160], many):
            job = classifier, f"{len(labels):,} ions"
            _, seconds[job] = timed(oom.assign_precursors, labels, settings, model)
    print()
    for (classifier, job), forest in seconds.items():
        if classifier == "forest":
            print(f"{job}: forest {forest:.3f} s, {forest / seconds['trees', job]:.1f} × the trees")

    peaks = oom.assign_precursors(many[::48])
    values = np.random.default_rng(0).random((8760, len(peaks.labels)))
    _, summing = timed(oom.concentrations, peaks, values, values / 10)
    print(f"a year of hours of {len(peaks.labels):,} peaks: {summing:.2f} s")


if __name__ == "__main__":
    main()
