"""What a frame's times say: their zone, and whether `end` still belongs to `start`."""

import re

import pandas as pd

from ...connectors.data.zones import fixed

AS_SAMPLED = "as_sampled"
"""The key of `attrs` that vouches for samples which overlap, or leave regular gaps."""


def zone_of(table: pd.DataFrame) -> str | None:
    """The first zone other than UTC among the columns of times."""
    for title in table.select_dtypes("datetimetz"):
        times = pd.DatetimeIndex(table[title].dropna())
        if named := re.search(r"([A-Z][\w+-]*/)+[A-Z][\w+-]*", str(times.tz)):
            return named[0]
        if minutes := len(times) and int(table[title].min().utcoffset().total_seconds() // 60):
            return fixed(minutes)
    return None


def stale_ends(table: pd.DataFrame) -> str | None:
    """How `end` shows that pandas averaged it, or left it behind when `start` moved."""
    if not {"start", "end"} <= set(table.select_dtypes(["datetime", "datetimetz"])):
        return None
    if (table["start"].dt.tz is None) != (table["end"].dt.tz is None):
        return "only one of `start` and `end` has a time zone"
    times = table.loc[:, ["start", "end"]].dropna().drop_duplicates("start").sort_values("start")
    if len(times) < 3:
        return None
    length, step = (times["end"] - times["start"]).median(), times["start"].diff().median()
    share = length / step
    if share <= 0:
        return "its samples do not end after they start"
    # The mean of n ends lies (1 + 1/n) / 2 of the way. Analysers do sample 45 min an hour.
    averaged = 0.5 < share <= 0.75 and length != pd.Timedelta(minutes=45)
    if averaged or share > 1.1:
        hours = (f"{each / pd.Timedelta(hours=1):.3g} h" for each in (length, step))
        return "its samples last {}, but start every {}".format(*hours)
    return None
