"""The samples of several files or instruments as one table."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..data.observations import Observations


def merge(parts: Iterable[Observations]) -> Observations:
    """One row for each interval. Where two parts have a value for a cell, the later stands."""
    data = Observations.concat(list(parts))
    if (np.diff(data.start) > 0).all():
        return data
    data = data.take(np.lexsort((data.end, data.start)))
    opens = np.flatnonzero(np.append(True, (np.diff(data.start) != 0) | (np.diff(data.end) != 0)))
    rows = np.where(np.isnan(data.values), 0, np.arange(len(data))[:, None])
    chosen = np.maximum(np.maximum.reduceat(rows, opens), opens[:, None])
    return replace(
        data.take(opens),
        values=np.take_along_axis(data.values, chosen, 0),
        errors=np.take_along_axis(data.errors, chosen, 0),
        flags={code: np.take_along_axis(cells, chosen, 0) for code, cells in data.flags.items()},
    )


def merge_shared(parts: Sequence[Observations]) -> list[Observations]:
    """The parts in order, except that rows with one start and different variables become one.

    Among parts with the same variables, a later row is a correction, and replaces the earlier.
    """
    layouts: dict[frozenset[str], list[np.ndarray]] = {}
    for part in parts:
        layouts.setdefault(frozenset(map(_quantity, part.variables)), []).append(part.start)
    if len(layouts) < 2:
        return list(parts)
    starts = np.concatenate([np.unique(np.concatenate(its)) for its in layouts.values()])
    starts, counts = np.unique(starts, return_counts=True)
    shared = [np.isin(part.start, starts[counts > 1]) for part in parts]
    rows = Observations.concat([p.take(s) for p, s in zip(parts, shared, strict=True) if s.any()])
    # A feed has one sample for each start, so the last file's end stands.
    rows = replace(rows, end=rows.end[np.searchsorted(rows.start, rows.start, "right") - 1])
    rest = [p.take(~s) if s.any() else p for p, s in zip(parts, shared, strict=True)]
    return [part for part in (*rest, merge([rows])) if len(part)]


def _quantity(name: str) -> str:
    """Size bins count as one, since two grids in a sample would count each particle twice."""
    return "dndlogdp" if name.startswith("dndlogdp_") else name


def own_variables(instrument: str, data: Observations) -> Observations:
    """An instrument's rows of an export, without the columns that only others fill."""
    filled = np.flatnonzero(~np.isnan(data.values).all(axis=0))
    data = data.select(data.variables[column] for column in filled)
    names = tuple(name.removeprefix(f"{instrument}.") for name in data.variables)
    return replace(data, variables=names) if len(set(names)) == len(names) else data


def join_instruments(feeds: Mapping[str, Observations]) -> Observations:
    """One table, with `<instrument>.<variable>` where two instruments share a variable."""
    holders = Counter(name for data in feeds.values() for name in data.variables)
    return merge(
        replace(
            data, variables=tuple(f"{feed}.{n}" if holders[n] > 1 else n for n in data.variables)
        )
        for feed, data in feeds.items()
    )
