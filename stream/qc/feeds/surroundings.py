"""The rows of a span with a number of rows on either side, whatever gaps lie between."""

from collections.abc import Callable

from ....connectors.data.observations import Observations
from ....connectors.data.times import Span
from ....connectors.store.feeds import Feed

_GROWTH, _LONGEST_READ, _MOST_READS = 4, 20_000, 10


def surrounded(
    read: Callable[[int, int], Observations], feed: Feed, span: Span, count: int, spacing: int
) -> Observations:
    """`read` gives the rows that overlap a span, and `spacing` is their usual distance.

    The search ends with the feed, or after about 100,000 times `spacing`.
    """
    length = (count + 2) * spacing
    low, high = span[0] - length, span[1] + length
    parts = [data := read(low, high)]
    before, after = (data.start < span[0]).sum(), (data.start >= span[1]).sum()
    for _ in range(_MOST_READS):
        length = min(_GROWTH * length, _LONGEST_READ * spacing)
        if before < count and low > feed.first:
            part = read(low - length, low)
            parts.append(part := part.take(part.end <= low))
            low, before = low - length, before + len(part)
        if after < count and high < feed.last:
            part = read(high, high + length)
            parts.append(part := part.take(part.start >= high))
            high, after = high + length, after + len(part)
    return Observations.concat(parts) if len(parts) > 1 else data


def judged(data: Observations, span: Span, count: int) -> Span:
    """The span, widened to the starts of `count` rows on either side."""
    earlier, later = data.start[data.start < span[0]], data.start[data.start >= span[1]]
    last = int(later[:count].max(initial=span[1] - 1))
    return int(earlier[-count:].min(initial=span[0])), last + 1
