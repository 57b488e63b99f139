"""Whether a feed still measures anything, and if not, why."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from ....connectors import catalogue
from ....connectors.data.flags import INVALID, MISSING
from ....connectors.data.instrument_status import flag_status
from ....connectors.data.observations import Observations
from ....connectors.store.feeds import Feed
from ...engine.context import Context


def holds_measurement(ctx: Context, feed: Feed, data: Observations) -> bool:
    """There is a valid value of what the instrument is for."""
    return bool(np.isfinite(_measured(ctx, feed.instrument, data).masked().values).any())


def any_valid(ctx: Context, feed: Feed, start: int) -> bool:
    """Among the samples from `start` on. The newest alone usually tells."""
    firsts = max(feed.last - feed.cadence, start), start
    samples = (ctx.samples(feed.instrument, first, feed.last) for first in firsts)
    return any(holds_measurement(ctx, feed, data) for data in samples)


def why_invalid(ctx: Context, feed: Feed, start: int) -> str:
    """What rules out the samples from `start` on."""
    raw = ctx.raw_samples(feed, start, feed.last)
    checked = _measured(ctx, feed.instrument, ctx.samples(feed.instrument, start, feed.last))
    return "; ".join(_reasons(raw, checked)) or "their values are missing"


def _reasons(raw: Observations, checked: Observations) -> Iterator[str]:
    from ..flags import INVALID_ANOMALY, INVALID_EXTREME

    checks = {INVALID_EXTREME: "the range and spike checks", INVALID_ANOMALY: "the stuck check"}
    by_status = flag_status(raw).flags
    for code in sorted(checked.flags.keys() & (INVALID | MISSING)):
        if not checked.flags[code].any():
            continue
        if code in raw.flags:
            origin = "sent with the samples"
        elif code in by_status:
            origin = "from the instrument's status"
        else:
            origin = f"from {checks[code]} or an edit" if code in checks else "from an edit"
        yield f"flag {code}, {origin}"


def _measured(ctx: Context, instrument: str, data: Observations) -> Observations:
    """Without statuses, ratios, and the temperature that many an instrument sends along."""
    kind = ctx.station.instrument(instrument).kind
    aside = [
        known is not None and (known.unit == "1" or known.kinds == ("weather",) != (kind,))
        for known in map(catalogue.describe, data.variables)
    ]
    return data.select(compress(data.variables, np.logical_not(aside)))
