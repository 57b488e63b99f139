"""Words for the names that tables and summaries give their columns."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from ...connectors import catalogue

_TITLES = {
    "q_true": "Q(true)", "q_robust": "Q(robust)", "q_expected": "Expected Q", "q_ratio": "Q/Qexp",
    "q_per_sample": "Q per sample", "snr": "Signal / noise", "signal_to_noise": "Signal / noise",
    "r2": "R²", "mass_r2": "R² of mass", "below_limit": "Share below detection limit",
    "most_unexplained": "Largest unexplained share of a species",
    "most_species_over_mass": "Largest species / mass of a source",
    "starts_at_minimum": "Starts at this minimum", "log_c_star": "log₁₀ C* (µg/m³)",
    "n_c": "C atoms", "n_h": "H atoms", "n_o": "O atoms", "n_n": "N atoms", "f1": "F1 score",
    "f43": "f43", "f44": "f44", "f55": "f55", "f57": "f57", "f60": "f60", "a_value": "a-value",
    "dbe": "Double bond equivalent", "h_to_c": "H:C", "o_to_c": "O:C", "osc": "Oxidation state",
}  # fmt: skip
_SPECIES = re.compile(r"(?<!\S)(?:org|so4|no3|nh4|chl)(?=[,.:;]?(?:\s|$))")


def worded(columns: Mapping[str, Any]) -> dict[str, Any]:
    """A table of the program's own columns, under titles for a reader.

    >>> [*worded({"q_ratio": [], "peak_station": []})]
    ['Q/Qexp', 'Peak station']
    """
    return {
        _TITLES.get(name, name[:1].upper() + name[1:].replace("_", " ")): column
        for name, column in columns.items()
    }


def species(names: Iterable[Any]) -> list[str]:
    """The catalogue's words for its names. Other names, and two of one meaning, stay as they are.

    >>> species(["so4", "Fe", "my_peak"])
    ['sulfate', 'Fe', 'my_peak']
    """
    names = [*map(str, names)]
    words = [_described(name) for name in names]
    return [w if words.count(w) == 1 else name for name, w in zip(names, words, strict=True)]


def with_labels(message: str) -> str:
    """A main species gets its label where first named. Its name stays, since settings use that.

    >>> with_labels("nh4 fits better than so4. Set tracer to nh4.")
    'ammonium (nh4) fits better than sulfate (so4). Set tracer to nh4.'
    """
    unsaid = {name: f"{_described(name)} ({name})" for name in _SPECIES.findall(message)}
    return _SPECIES.sub(lambda found: unsaid.pop(found[0], found[0]), message)


def number_ranges(numbers: Iterable[float]) -> str:
    """
    >>> number_ranges([16, 17, 18, 29, 31, 32])
    '16–18, 29, 31–32'
    """
    groups = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    stretches = ([number for _, number in group] for _, group in groups)
    return ", ".join(f"{own[0]:g}" + f"–{own[-1]:g}" * (len(own) > 1) for own in stretches)


def _described(name: str) -> str:
    known = catalogue.describe(name) if name.islower() and "." not in name else None
    return known.description if known else name
