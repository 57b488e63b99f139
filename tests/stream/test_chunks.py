"""Long tasks are cut by the samples that they hold, whatever a feed's cadence is now."""

import numpy as np
import pytest

from supersite.connectors.data.observations import Observations
from supersite.connectors.data.times import DAY, HOUR, SECOND, parse_time
from supersite.stream.engine.tasks import FeedSpanTask
from supersite.stream.qc.align_steps import Align
from tests.stream.harness import Site

T0 = parse_time("2021-03-01")


@pytest.mark.parametrize("archived", [False, True])
@pytest.mark.parametrize("fast_day", [0, 40])
def test_slow_and_fast_stretches_of_one_feed_get_their_own_chunks(tmp_path, fast_day, archived):
    site, fast, slow = Site(tmp_path), T0 + fast_day * DAY, T0 + 5 * DAY
    stretches = sorted([(fast, fast + DAY, 4 * SECOND), (slow, slow + 20 * DAY, HOUR)])
    for first, last, length in stretches:
        start = np.arange(first, last, length)
        site.load("a", "gases", Observations.of(start, start + length, {"o3": start % 7 + 20.0}))
        site.archive() if archived else site.settle()
    ctx, chunk_of = site.context("a"), Align().chunk
    assert chunk_of(ctx, FeedSpanTask(fast, fast + DAY, "gases")) <= 12 * HOUR
    assert chunk_of(ctx, FeedSpanTask(slow, slow + 20 * DAY, "gases")) >= 5 * DAY
