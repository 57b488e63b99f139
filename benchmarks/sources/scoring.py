"""A method's answer against the truth, with sources grouped by the names that it gave them."""

from pathlib import Path

import numpy as np
import pandas as pd

GROUPS = {"HOA+COA": "HOA|COA|POA", "BBOA": "BBOA", "CCOA": "CCOA", "OOA": "(.*-)?OOA"}


def members(columns, group):
    return np.asarray(pd.Index(columns).str.fullmatch(rf"({GROUPS[group]})(-\d+)?"))


def read_answer(folder):
    """contributions.csv, and sums.csv if the method states the errors of sums."""
    paths = Path(folder, "contributions.csv"), Path(folder, "sums.csv")
    return [pd.read_csv(p, index_col="start", parse_dates=[0]) for p in paths if p.exists()]


def score(truth, sources, sums=None):
    """The worst group's miss and the mean 2σ, in % of OA, and the % of bins whose 2σ holds.

    `sources` has a column a source and one for its `_err`. A group's error is that in `sums`,
    or else its members' in quadrature. A source without a name counts for no group. A group
    that the method lacks is missed by its whole mean, and one that both lack is not counted.
    """
    step = sources.index.diff().min()
    truth = truth.groupby(truth.index.floor(step)).mean().reindex(sources.index)
    oa = truth.sum(axis=1).mean()
    misses, held, widths = {}, [], []
    for group in GROUPS:
        names = sources.columns[members(sources.columns, group)]
        planted = members(truth.columns, group)
        if not len(names) and not planted.any():
            continue
        off = sources[names].sum(axis=1) - truth.loc[:, planted].sum(axis=1)
        error = np.sqrt((sources[names + "_err"] ** 2).sum(axis=1))
        if sums is not None and f"{group}_err" in sums:
            error = sums[f"{group}_err"]
        misses[group] = 100 * off.mean() / oa
        if len(names):
            held.append((off.abs() <= 2 * error).mean())
            widths.append(2 * error.mean() / oa)
    smoke = sources.loc[:, members(sources.columns, "BBOA")].sum(axis=1).mean()
    return {
        "miss": max(map(abs, misses.values())),
        "held": 100 * np.mean(held or 0),
        "width": 100 * np.mean(widths or 0),
        "false_bboa": bool(smoke > 0.02 * oa and "BBOA" not in truth),
        "found": " ".join(name[:-4] for name in sources if name.endswith("_err")),
    } | misses


def summary(scores):
    """One line for a frame of `score`s. A record without one crashed."""
    done = scores.dropna(subset="miss")
    return (
        f"miss {done.miss.median():.1f} median, {done.miss.max():.1f} worst; "
        f"2σ holds {done.held.mean():.0f} %, mean 2σ {done.width.mean():.1f}; "
        f"false BBOA {done.false_bboa.sum()}; failed {len(scores) - len(done)} of {len(scores)}"
    )
