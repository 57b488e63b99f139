"""Changes of unit planted in two real station records, and those found in them as they are."""

import logging

import numpy as np

from supersite.app.inputs.files import read_aloud
from supersite.connectors import catalogue
from supersite.connectors.read_options import ReadOptions
from supersite.models.checks.units import unit_steps
from tests.conftest import SHARED

BEFORE, AFTER = 90, 40


def planted(data, random, count=100):
    """Whether each step is found, in variables that are positive for 6 hours either side."""
    known = np.array([catalogue.lookup(name) is not None for name in data.variables])
    for row in random.integers(BEFORE, len(data) - AFTER, count):
        values = data.values[row - BEFORE : row + AFTER].copy()
        values[BEFORE:] *= random.choice([1000, 0.001])
        found = {step.column for step in unit_steps(values) if step.is_new}
        measured = known & (values[BEFORE - 6 : BEFORE + 6] > 0).all(axis=0)
        yield from (column in found for column in np.flatnonzero(measured))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    hits, false, random = [], 0, np.random.default_rng(0)
    for path in sorted((SHARED / "station").glob("taichung*.csv")):
        data = read_aloud(path, ReadOptions(timezone="Asia/Taipei"), None, set()).observations
        false += sum(step.is_new for step in unit_steps(data.values))
        hits += planted(data, random)
    print(f"{np.mean(hits):.1%} of {len(hits)} planted steps found; {false} in the plain records")
