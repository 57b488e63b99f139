"""Profiles of a high-resolution aerosol mass spectrometer, summed to unit mass."""

import re
from typing import Any

import pandas as pd

from ..sheets.raw_table import key

_NOMINAL = {
    "C": 12, "H": 1, "D": 2, "N": 14, "O": 16, "F": 19, "Si": 28, "P": 31, "S": 32, "Cl": 35,
    "K": 39, "Ar": 40, "Br": 79,
}  # fmt: skip
_ATOM = re.compile(r"(?:j(\d+))?([A-Z][a-z]?)(\d*)")
_EXACT = re.compile(r"(?i)(?:org_|m/?z? ?)?(\d+(?:\.\d+)?)")
_DESCRIBING = re.compile("(exact|hr)?(mz|mass|amus?)|umr|(ion)?family|(hr)?ion(s|name)?|formula")


def at_unit_mass(frame: pd.DataFrame) -> pd.DataFrame:
    """A table with a row an ion, by formula or exact mass, as one with a row a whole m/z.

    Any other table is handed back as it is.

    >>> at_unit_mass(pd.DataFrame({"ion": ["C2H3O+", "C3H7+"], "HOA": [0.25, 0.5]})).values.tolist()
    [['org_43', 0.75]]
    """
    first = next((title for title in frame if key(title) == "variable"), frame.columns[0])
    labels = [str(label).strip() for label in frame[first]]
    masses = [_mass(label) for label in labels]
    resolved = sum(bool(re.search(r"\.\d*[1-9]|^C\d*H", label)) for label in labels)
    if 2 * resolved <= len(labels) or 2 * masses.count(None) > len(labels):
        return frame
    if None in masses:
        raise ValueError(f"{labels[masses.index(None)]!r} is neither an ion's formula nor its mass")
    sources = [title for title in frame if title != first and not _DESCRIBING.fullmatch(key(title))]
    summed: Any = frame[sources].select_dtypes("number").groupby(pd.Index(masses)).sum(min_count=1)
    return summed.rename(index="org_{}".format).rename_axis("variable").reset_index()


def _mass(label: str) -> int | None:
    """PIKA writes an isotope as j13C, and a double charge as plus2."""
    if match := _EXACT.fullmatch(label):
        return round(float(match[1]))
    formula = re.sub(r"plus2?$|\++$", "", label)
    atoms = _ATOM.findall(formula)
    if not atoms or _ATOM.sub("", formula) or any(atom[1] not in _NOMINAL for atom in atoms):
        return None
    mass = sum(int(isotope or _NOMINAL[name]) * int(count or 1) for isotope, name, count in atoms)
    return round(mass / 2) if label.endswith(("plus2", "++")) else mass
