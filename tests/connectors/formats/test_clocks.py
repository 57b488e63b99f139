"""Summer time and durations, against pandas."""

from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from supersite.connectors.formats.parsing.durations import duration
from supersite.connectors.formats.parsing.summer_time import both_passes


# Negative summer time, a summer of one week, a step of half an hour, and a day that was skipped.
@pytest.mark.parametrize(
    "zone", ["Europe/Dublin", "America/Boa_Vista", "Australia/Lord_Howe", "Pacific/Apia"]
)
def test_both_passes_are_those_of_pandas(zone):
    years = [np.arange(f"{y}", f"{y + 1}", 30, "M8[m]").astype("M8[us]") for y in (2011, 2000)]
    wall = np.concatenate([*years, years[0] - np.timedelta64(1, "us")])
    stamps, where = pd.DatetimeIndex(wall), ZoneInfo(zone)
    both = [stamps.tz_localize(where, np.full(len(wall), s), "NaT").asi8 for s in (True, False)]
    np.testing.assert_array_equal(both_passes(wall.view(np.int64), where), np.sort(both, axis=0))


@pytest.mark.parametrize(
    "text", ["2s", "100ms", "0.5 s", "30 minutes", "1h30min", "1 day", "1 days 02:00:30", "1W"]
)
def test_a_duration_is_that_of_pandas(text):
    assert duration(text) == pd.Timedelta(text).value // 1000


@pytest.mark.parametrize(
    "text", ["", "30", "0s", "-1h", "1:30", "1 month", "99999999d", "1h or so"]
)
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(ValueError, match="not a duration"):
        duration(text)
