"""Size bins: their diameters in nm, and their counts as dN/dlogDp."""

import numpy as np

from .... import catalogue
from ....data.observations import Floats
from ..layout import Computed

SMALLEST = 0.8
"""No instrument sizes particles under this many nm, so a smaller number is in µm."""


def rising(diameters: Floats) -> Floats:
    if len(diameters) < 2 or not (np.diff(diameters, prepend=0) > 1e-3).all():
        raise ValueError("the diameters do not rise from one bin to the next")
    return diameters


def log_widths(diameters: Floats) -> Floats:
    """Of bins known by their middles. Files round a grid that has a whole number to a decade."""
    logs = np.log10(diameters)
    per_decade = max(round((len(logs) - 1) / (logs[-1] - logs[0])), 1)
    even = np.abs(logs - logs[0] - np.arange(len(logs)) / per_decade).max() < 0.01
    return np.full(len(logs), 1 / per_decade) if even else np.gradient(logs)


def distribution(diameters: Floats, dndlogdp: Floats, total: Floats | None = None) -> Computed:
    names = tuple(catalogue.member("dndlogdp", diameter) for diameter in rising(diameters))
    if total is None:
        return names, dndlogdp
    return (*names, "n_total"), np.column_stack([dndlogdp, total])


def from_bin_counts(lower: Floats, upper: Floats, counts: Floats) -> Computed:
    """From particles per cm³ between these edges. A bin is named for its geometric middle."""
    if not ((lower > 0) & (upper > lower)).all():
        raise ValueError("the diameters do not rise from one bin to the next")
    middles = np.array([float(f"{nm:.4g}") for nm in np.sqrt(lower * upper)])
    return distribution(middles, counts / np.log10(upper / lower), counts.sum(axis=1))
