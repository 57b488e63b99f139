"""The matrices of the PMF benchmarks, each as its values and their errors."""

from pathlib import Path

import numpy as np
import pandas as pd

import supersite
from supersite.app.methods.pmf.matrices import read_matrices

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TUNED = {
    "Baltimore": ("Dataset-Baltimore_{}.txt", (6, 7)),
    "Baton Rouge": ("Dataset-BatonRouge-{}.csv", (6, 7)),
    "St. Louis": ("Dataset-StLouis-{}.csv", (6, 7)),
    "Accra": ("accra-{}.csv", (5, 6)),
    "Redlands": ("redlands-{}.csv", (9, 10)),
}
# What the authors of the Redlands data left out.
NOT_FITTED = ("Diethylphthalate", "O3_form", "b1_b2_3hr", "b3_b2_3hr", "NOx")
NOT_USED = ("9/7/2021", "9/9/2021", "9/10/2021", "10/4/2021")
MOST_SAMPLES = 400


def files_of(name):
    return [DATA / "pmf" / TUNED[name][0].format(part) for part in ("con", "unc")]


def real(name):
    matrix = read_matrices(*files_of(name))
    rows = ~np.isin(next(iter(matrix.labels.values())), NOT_USED)
    kept = np.ix_(rows, ~np.isin(matrix.variables, NOT_FITTED))
    return matrix.values[kept], matrix.errors[kept]


def mixture(samples, variables, factors):
    rng = np.random.default_rng(samples)
    profiles = rng.gamma(0.5, size=(factors, variables))
    clean = rng.lognormal(0, 0.8, (samples, factors)) @ profiles
    sigma = 0.1 * clean + 0.01 * clean.mean()
    return np.abs(clean + sigma * rng.standard_normal(clean.shape)), sigma


def with_errors(table):
    """Evenly spread complete rows. An error is 10 % of its value and 5 % of its variable's mean."""
    x = table.loc[:, (table > 0).mean() >= 0.75].dropna().to_numpy()
    x = np.maximum(x[:: -(-len(x) // MOST_SAMPLES)], 1e-6)
    return x, 0.1 * x + 0.05 * x.mean(axis=0)


def taichung():
    table = pd.read_csv(DATA / "station" / "taichung-2021.csv")
    parts = table.loc[:, "Si":"Pb"], table.loc[:, "Na+":"SO42-"], table[["O_OC", "O_EC"]]
    return with_errors(pd.concat(parts, axis=1))


def beijing():
    return with_errors(pd.read_csv(DATA / "network" / "beijing-pm25.csv").iloc[:, 2:])


def sizes(name):
    return with_errors(supersite.read(DATA / "smps" / name, timezone="UTC").filter(regex="^dn"))


def spectra():
    """Without negative values, which ESAT's `ls-nmf` does not take."""
    table = supersite.read(DATA / "acsm" / "sgpaosacsmC1.b1.20120601.002649.cdf")
    errors = table.filter(regex=r"^org_\d+_err$")
    errors = errors.loc[:, (errors > 0).all()]
    values = table[errors.columns.str.removesuffix("_err")]
    return np.maximum(values.to_numpy(), 1e-6), errors.to_numpy()


# Never change the solver to suit these.
UNTUNED = {
    "Taichung species": (taichung, 7),
    "Beijing stations": (beijing, 4),
    "ARM spectra": (spectra, 3),
    "Boston sizes": (lambda: sizes("boston_wintertime.txt"), 5),
    "DMPS sizes": (lambda: sizes("dm180411.sum"), 4),
}
