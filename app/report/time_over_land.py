"""Sources against the time that the air spent over land, by sector."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...connectors.catalogue import MASS
from ...connectors.formats.hysplit import Trajectories
from ...models.analyses.air_masses import HOURS, QUADRANTS, air_masses
from ...models.analyses.groups import spread_by
from ...models.arrays import Bools, Floats, Ints, as_times, rows_holding
from .analyses import quartile_lines, with_data
from .charts import Series
from .document import MISSING, Report, as_text

ARRIVAL_HEIGHT = 100
BIN_HOURS = 5
FIT_HOURS = (20, 70)
MIN_FIT_POINTS = 5


def time_over_land(
    report: Report,
    paths: Trajectories,
    start: Any,
    end: Any,
    series: Series,
    sectors: Mapping[str, tuple[float, float]] = QUADRANTS,
) -> None:
    """Pair each trajectory with the sample that holds its arrival. Samples are in time order."""
    # Runs shorter than usual are still comparable with each other.
    lengths = np.zeros(len(paths.arrival))
    np.maximum.at(lengths, paths.trajectory, paths.age)
    hours = min(HOURS, np.quantile(lengths, 0.5, method="higher"))
    masses = air_masses(
        paths.trajectory, paths.age, paths.latitude, paths.longitude, sectors=sectors, hours=hours
    )
    chosen = _one_for_each_arrival(paths)
    chosen = chosen[~np.isnan(masses.hours_over_land[chosen])]
    land, sector = masses.hours_over_land[chosen], masses.sector[chosen]
    row = rows_holding(paths.arrival[chosen], as_times(start), as_times(end))
    paired = with_data({name: np.append(values, np.nan)[row] for name, values in series.items()})

    report.section(
        "Time over land",
        f"{len(chosen):,} arrival times have a back trajectory of {hours:g} h, and "
        f"{(row >= 0).sum():,} of them a sample. A sector takes those that spend 90 % of that "
        "time in it.",
    )
    groups = {"All": np.ones(len(chosen), bool)} | {
        f"{name} ({low:g}° to {high:g}°)": sector == index
        for index, (name, (low, high)) in enumerate(sectors.items())
    }
    groups = {name: rows for name, rows in groups.items() if rows.any()}
    _curves(report, land, paired, groups, hours)
    _slopes(report, land, paired, groups)


def _one_for_each_arrival(paths: Trajectories) -> Ints:
    """Of several trajectories for one time, that which arrives nearest the usual height."""
    order = np.lexsort((abs(paths.height - ARRIVAL_HEIGHT), paths.arrival))
    return order[np.unique(paths.arrival[order], return_index=True)[1]]


def _curves(
    report: Report, land: Floats, paired: dict[str, Floats], groups: dict[str, Bools], hours: float
) -> None:
    size, figures = int(hours // BIN_HOURS) + 1, []
    for name, rows in groups.items():
        bins = (land[rows] // BIN_HOURS).astype(np.int64)
        shown = with_data({source: values[rows] for source, values in paired.items()})
        if spreads := {source: spread_by(bins, values, size) for source, values in shown.items()}:
            centres = BIN_HOURS * (np.arange(size) + 0.5)
            figures.append(quartile_lines(centres, spreads, name, "Time over land (h)", MASS))
    report.figure(*figures, caption=f"Medians with quartiles, in bins of {BIN_HOURS} h.")


def _slopes(
    report: Report, land: Floats, paired: dict[str, Floats], groups: dict[str, Bools]
) -> None:
    table = {
        "Sector": list(groups),
        "Trajectories": [int(rows.sum()) for rows in groups.values()],
        "Median time over land (h)": [np.median(land[rows]) for rows in groups.values()],
    }
    for source, values in paired.items():
        table[f"{source} slope"] = [_slope(land[r], values[r]) for r in groups.values()]
    caption = (
        "Slopes in ng/m³ an hour, by least squares between {} and {} h over land. Their standard "
        "errors take the hours as independent, and so are lower limits."
    )
    report.table(table, caption.format(*FIT_HOURS))


def _slope(hours: Floats, values: Floats) -> str:
    used = (hours >= FIT_HOURS[0]) & (hours <= FIT_HOURS[1]) & ~np.isnan(values)
    if len(set(hours[used])) < MIN_FIT_POINTS:
        return MISSING
    line, covariance = np.polyfit(hours[used], 1000 * values[used], 1, cov=True)
    return f"{as_text(line[0])} ± {as_text(np.sqrt(covariance[0, 0]))}"
