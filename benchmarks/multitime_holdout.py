"""Real hourly records with some species averaged to 12 h, and ways to predict the hidden hours."""

from pathlib import Path

import numpy as np
import pandas as pd

from supersite.models.multitime import SampleSet, fit_multitime
from supersite.models.pmf import fit_pmf
from supersite.models.settings import HOUR

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
PERIOD = 12 * HOUR
TAICHUNG = (
    "Si Ti Mn Fe Cu Zn Br Pb As Se Cr Ba BC Absorption PM2.5 O_OC O_EC SO42- NO3- NH4+ Cl- K+"
)


def st_louis():
    paths = (DATA / "pmf" / f"Dataset-StLouis-{part}.csv" for part in ("con", "unc"))
    return tuple(pd.read_csv(path, index_col=0, parse_dates=True) for path in paths)


def taichung():
    """The file states no errors: they are 10 % of the value with 5 % of the mean."""
    frame = pd.read_csv(DATA / "station" / "taichung-2021.csv", index_col=0, parse_dates=True)
    x = frame[TAICHUNG.split()].rename(columns={"PM2.5": "pm25"})
    return x, ((0.1 * x) ** 2 + (0.05 * x.mean()) ** 2) ** 0.5


def holdout(x, sigma, hidden, n_factors, **settings):
    """Each way's RMSE over the species' standard deviation, averaged over the hidden species."""
    start = x.index.as_unit("us").asi8
    period = start // PERIOD
    means = x.groupby(period).mean()
    errors = (sigma.where(x.notna()) ** 2).groupby(period).sum() ** 0.5 / x.groupby(period).count()
    begins, shown = means.index.to_numpy() * PERIOD, [name for name in x if name not in hidden]
    slow_feed = tuple(hidden), means[hidden].values, errors[hidden].values
    feeds = [
        SampleSet(
            "hourly", start, start + HOUR, tuple(shown), x[shown].values, sigma[shown].values
        ),
        SampleSet("12h", begins, begins + PERIOD, *slow_feed),
    ]
    fit = fit_multitime(feeds, n_factors, resamples=0, **settings)
    unit = np.searchsorted(fit.start, start).clip(max=len(fit.start) - 1)
    model = pd.DataFrame(fit.contributions @ fit.profiles, columns=fit.variables)
    plain = min(
        (fit_pmf(means, errors, n_factors, seed=seed) for seed in range(10)),
        key=lambda each: each.q_robust,
    )
    slow = pd.DataFrame(plain.contributions @ plain.profiles, means.index, means.columns)

    def interpolated(name):
        known = means[name].dropna()
        return np.interp(start + HOUR / 2, (known.index + 0.5) * PERIOD, known)

    ways = {
        "predict": lambda name: fit.predict(name)[unit],
        "model alone": lambda name: model[name].to_numpy()[unit],
        "interpolation": interpolated,
        "12 h PMF": lambda name: slow[name].loc[period].to_numpy(),
    }
    # St. Louis fills its gaps with means and huge errors: those are no truth.
    truth = x.where(sigma < 2 * x)
    return {
        way: np.mean([((guess(n) - truth[n]) ** 2).mean() ** 0.5 / x[n].std() for n in hidden])
        for way, guess in ways.items()
    }
