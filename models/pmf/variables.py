"""Strong, weak and bad variables."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..settings.pmf import PmfSettings
from .solver import Cells

WEAK_FACTOR = 3.0
BAD_SNR, WEAK_SNR = 0.5, 1.0


def signal_to_noise(cells: Cells) -> Floats:
    """Each variable's mean of max(x/σ − 1, 0) over the cells that have a value."""
    excess = np.maximum(cells.x * cells.precision - 1, 0).sum(axis=1)
    return excess / np.maximum(np.count_nonzero(cells.precision, axis=1), 1)


def categorise(cells: Cells, variables: Sequence[str], settings: PmfSettings) -> np.ndarray:
    """`strong`, `weak` or `bad` for each variable. One without any value is bad."""
    classes = np.full(len(variables), "strong", object)
    if settings.by_snr:
        snr = signal_to_noise(cells)
        classes[snr < WEAK_SNR], classes[snr < BAD_SNR] = "weak", "bad"
    position = {name.lower(): j for j, name in enumerate(variables)}
    position |= {name: j for j, name in enumerate(variables)}
    for kind, names in (("weak", settings.weak), ("bad", settings.bad)):
        for name in names:
            j = position.get(name, position.get(name.lower()))
            if j is None:
                raise ValueError(f"no variable {name!r} to mark as {kind}")
            classes[j] = kind
    classes[~cells.precision.any(axis=1)] = "bad"
    return classes


def expected_q(cells: Cells, strong: np.ndarray, n_factors: int) -> float:
    """Qexp as EPA PMF has it: the cells of strong variables, less their part of G and F.

    A weak variable's tripled errors leave it next to no Q to expect.
    """
    known = cells.precision > 0
    fitted = n_factors * (np.count_nonzero(known.any(axis=0)) + np.count_nonzero(strong))
    return float(np.count_nonzero(known[strong]) - fitted)


def weighted(cells: Cells, classes: np.ndarray) -> Cells:
    """Without the bad variables, and with three times the error for the weak ones."""
    kept = classes != "bad"
    precision = cells.precision / np.where(classes == "weak", WEAK_FACTOR, 1.0)[:, None]
    return Cells(cells.x[kept], precision[kept], cells.counts)
