"""Peak lists and training lists of oxygenated organic molecules, from users' files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ....connectors.formats import read_frame
from ....models.arrays import Floats
from ....models.oom import TrainingSet, generated_training_set, identify
from ....models.settings.oom import Reagent

_SIGNALS = ("conc", "signal", "intensity", "abundance", "area", "height")
_LABELS = ("precursor", "label", "class", "source", "voc")


@dataclass(frozen=True)
class PeakList:
    labels: list[str]
    signals: Floats | None


def read_peak_list(
    path: Path, sheet: str | None = None, signal: str | None = None
) -> PeakList | None:
    """The formulas down a column of the file. None if they head the columns of a time series."""
    frame = read_frame(path, sheet)
    formulas = _formula_column(frame)
    if formulas is None:
        if _count_molecules(pd.Series(frame.columns)):
            return None
        raise ValueError(f"{path}: no column holds formulas such as C10H16O9 or C10H16O9(NO3)-")
    frame = _with_first_row(frame, formulas).dropna(subset=formulas)
    numeric = frame.select_dtypes("number")
    named = (
        [c for c in numeric if c.lower() == signal.lower()] if signal else _like(numeric, _SIGNALS)
    )
    if signal and not named:
        raise ValueError(f"{path}: no column of numbers is called {signal}")
    signals = np.asarray(numeric[named[0]], np.float64) if named else None
    return PeakList([text.strip() for text in frame[formulas]], signals)


def read_training_set(path: Path | None, reagent: Reagent) -> TrainingSet:
    """A table of formulas and precursors, or with no file the model-labelled set."""
    if path is None:
        return generated_training_set()
    frame = read_frame(path)
    formulas = _formula_column(frame)
    others = frame.select_dtypes(exclude="number").drop(columns=formulas or [])
    precursors = _like(others, _LABELS) or list(others)
    if formulas is None or not precursors:
        raise ValueError(f"{path}: a training list needs the columns formula and precursor")
    frame = _with_first_row(frame, formulas).dropna(subset=formulas)
    try:
        return TrainingSet.of(frame[formulas], frame[precursors[0]].fillna(""), reagent)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _formula_column(frame: pd.DataFrame) -> str | None:
    texts = frame.select_dtypes(exclude="number")
    counts = {str(name): _count_molecules(column) for name, column in texts.items()}
    best = max(counts, key=counts.__getitem__, default=None)
    if best is not None and counts[best]:
        return best
    return next(iter(_like(texts, ("formula",))), None)


def _count_molecules(texts: pd.Series) -> int:
    sample = texts.dropna().iloc[:: 1 + len(texts) // 500]
    return sum(identify(str(text)).neutral is not None for text in sample)


def _with_first_row(frame: pd.DataFrame, formulas: str) -> pd.DataFrame:
    """In a list of text with no header, the first row has been taken for one."""
    # "Ion" would pass for iodine, oxygen and nitrogen.
    if formulas.isalpha() or identify(formulas).kind == "unreadable":
        return frame
    titles = frame.select_dtypes(exclude="number").columns
    return pd.concat([pd.DataFrame([titles], columns=titles), frame], ignore_index=True)


def _like(frame: pd.DataFrame, words: tuple[str, ...]) -> list[str]:
    return [str(name) for word in words for name in frame if word in str(name).lower()]
