"""Aligned rows into the POC/SOC model, and its result as a table."""

from dataclasses import dataclass

import numpy as np

from ....connectors.data.observations import Bools, Floats, Observations, Times
from ....connectors.data.results import Results
from ....connectors.data.times import parse_time
from ....models.carbon import CarbonSplit
from ....models.carbon.hours import SPECIES


@dataclass(frozen=True)
class HourlyRows:
    start: Times
    variables: tuple[str, ...]
    values: Floats
    errors: Floats
    coverage: Floats
    longest_start: Times


def hourly_rows(aligned: Results) -> HourlyRows:
    rows = aligned.select((*SPECIES, "wd"))
    data, labels = rows.data, rows.label("long_sample")
    longest_start = data.start.copy()
    long = np.flatnonzero(labels)
    # One less, so that it differs from an ordinary hour that starts with it.
    longest_start[long] = [parse_time(label) - 1 for label in labels[long]]
    return HourlyRows(
        data.start, data.variables, data.values, data.errors, rows.coverage, longest_start
    )


def carbon_rows(split: CarbonSplit, final: Bools) -> Results:
    data = Observations.of(split.start, split.end, split.values, split.errors)
    return Results.of(data, final, split.coverage, {"tracer": split.tracer, "group": split.group})
