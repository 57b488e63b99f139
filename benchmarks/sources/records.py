"""Records with known sources. A third is held out: judge a finished method on those only."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from benchmarks.sources import mixing

DATA = Path(__file__).resolve().parents[3] / "shared/data/acsm"
CITIES = (
    *("Krakow_0", "Megacity_0", "Krakow_2"),
    *("Megacity_6", "Paris_1", "Megacity_1"),
    *("Paris_3", "Zurich_0", "Zurich_1"),
)
OUTSIDE = ("paris", "rusanen", *CITIES)
DEVELOPMENT = (*OUTSIDE, *(f"mixed_{number}" for number in range(54)))
HELD_OUT = (
    *(f"mixed_{number}" for number in range(9000, 9024)),
    *(f"{city}-9000" for city in CITIES),
)
"""A city with a number has its own series, times other profiles, with drift and ACSM noise."""
_CITY_KINDS = ["HOA", "BBOA", "LO-OOA", "MO-OOA", "LO-OOA"]
_MEGACITY_KINDS = ["MO-OOA", "HOA", "COA", "BBOA", "CCOA"]
_DAYS = (14, 14, 30, 14, 60, 21, 120, 14, 30, 365, 45, 14, 90, 30, 14, 21, 1400)


@dataclass(frozen=True)
class Record:
    """Hourly frames, indexed by their start in UTC."""

    name: str
    values: pd.DataFrame
    errors: pd.DataFrame
    truth: pd.DataFrame
    """A column a source, titled by its kind. Titles may repeat."""
    tracers: pd.DataFrame
    own_profiles: list[int] = field(default_factory=list)
    """Rows of `published()` that no prior may use for this record: its own and their twins."""
    traits: str = ""

    def write(self, folder):
        """spectra.csv and tracers.csv, as a user would give them."""
        spectra = self.values.join(self.errors.add_suffix("_err"))
        for name, frame in (("spectra", spectra), ("tracers", self.tracers)):
            times = {"start": frame.index, "end": frame.index + pd.Timedelta("1h")}
            table = pd.concat([pd.DataFrame(times, frame.index), frame], axis=1)
            table.to_csv(
                Path(folder, f"{name}.csv"),
                index=False,
                float_format="%.6g",
                date_format="%Y-%m-%dT%H:%M:%SZ",
            )


@cache
def barcelona():
    return pd.read_csv(DATA / "barcelona-sources.csv", index_col=0, parse_dates=True)


@cache
def published():
    # A copy holds its columns in one block, which is far quicker to work on.
    return pd.read_csv(DATA / "published-profiles.csv").copy()


def load(name):
    rng = np.random.default_rng(list(name.encode()))
    if name.startswith("mixed"):
        days = _DAYS[int(name.split("_")[1]) % len(_DAYS)]
        return _mixed(name, mixing.contributions(barcelona(), days, rng), days, rng)
    if "-" in name:
        return _mixed(name, load(name.split("-")[0]).truth, 14, rng)
    values, errors, truth = _city(name) if name in CITIES else _table(name)
    hours = pd.date_range("2020-01-01", periods=len(values), freq="h", tz="UTC")
    values, errors, truth = (frame.set_axis(hours) for frame in (values, errors, truth))
    tracers, traits = mixing.tracers(truth, rng)
    return Record(name, values, errors, truth, tracers, traits=traits)


def at_site(series, draw):
    """From a site's NAME-series.csv, and its NAME-profiles.csv or else published profiles.

    Both have a column a factor, after one of hours or of m/z.
    """
    name = f"{series.name.removesuffix('-series.csv')}-{draw}"
    rng = np.random.default_rng(list(name.encode()))
    truth = pd.read_csv(series, index_col=0, parse_dates=True).clip(lower=0)
    truth = truth.loc[:, truth.any()].set_axis(pd.to_datetime(truth.index, utc=True))
    titles, table = truth.columns, series.with_name(series.name.replace("series", "profiles"))
    truth.columns = titles.str.replace(r"-\d$", "", regex=True).str.replace(
        "^OOA$", "MO-OOA", regex=True
    )
    if not table.exists():
        return _mixed(name, truth, 12, rng)
    profiles = pd.read_csv(table, index_col=0)[titles].clip(lower=0).T.add_prefix("org_")
    profiles = profiles.loc[:, profiles.columns.isin(published().columns)]
    values, errors, traits = mixing.spectra(truth, profiles, published(), rng)
    return Record(name, values, errors, truth, mixing.tracers(truth, rng)[0], traits=traits)


def _city(name):
    with h5py.File(DATA / f"cities/{name}.h5") as file:
        x, errors, g, f = (file[f"{key}/block0_values"][:] for key in ("data", "error", "G", "F"))
        names = [f"org_{mz:.0f}" for mz in file["data/axis0"][:]]
    # Some files' profiles do not sum to one.
    truth = pd.DataFrame(
        g * f.sum(axis=1), columns=_MEGACITY_KINDS if "Megacity" in name else _CITY_KINDS
    )
    return pd.DataFrame(x, columns=names), pd.DataFrame(errors, columns=names), truth


def _table(name):
    table = pd.read_csv(DATA / f"{name}-spectra.csv").iloc[:, 2:]
    values = table.loc[:, ~table.columns.str.endswith("_err")]
    errors = table[values.columns + "_err"].set_axis(values.columns, axis=1)
    truth = pd.read_csv(DATA / f"{name}-true-contributions.csv").iloc[:, 2:]
    return values, errors, truth.set_axis(_CITY_KINDS[: truth.shape[1]], axis=1)


def _mixed(name, truth, days, rng):
    """Factor series times published profiles."""
    library = published()
    profiles, own = mixing.profiles(library, truth.columns, rng)
    values, errors, traits = mixing.spectra(truth, profiles, library, rng)
    tracers, tracer_traits = mixing.tracers(truth, rng)
    traits = f"{days} d, {traits}, {tracer_traits}"
    return Record(name, values, errors, truth, tracers, own, traits)
