"""Aerosol water and pH of aligned ions and weather, as rows of a table."""

import numpy as np

from ....connectors.data.observations import Observations
from ....connectors.data.results import Results
from ....models.arrays import at_times
from ....models.settings.water import WaterSettings
from ....models.water import CHEMISTRY, REQUIRED, WEATHER, WaterFlag, aerosol_water


def water_rows(
    hours: Results, weather: Observations, settings: WaterSettings, closed: int | None = None
) -> Results:
    """A row for each of the ions' hours, with the `weather` that starts at the same time."""
    ions = hours.data
    values = {name: ions.value(name) for name in CHEMISTRY}
    errors = {name: ions.error(name) for name in CHEMISTRY}
    for name in WEATHER:
        values[name] = at_times(ions.start, weather.start, weather.value(name))
        errors[name] = at_times(ions.start, weather.start, weather.error(name))
    result = aerosol_water(values, errors, settings)
    data = Observations.of(
        ions.start,
        ions.end,
        {
            "alwc": result.alwc,
            "ph": result.ph,
            "ph_isorropia": result.ph_isorropia,
            "ionic_strength": result.ionic_strength,
            "out_of_range": (~result.in_range).astype(np.float64),
        },
        {"alwc": result.alwc_err, "ph": result.ph_err},
    )
    flags, which = np.unique(result.flag, return_inverse=True)
    reasons = [" ".join(str(r.name).lower() for r in WaterFlag(int(flag))) for flag in flags]
    final = True if closed is None else ions.end <= closed
    major = hours.select([name for name in REQUIRED if name not in WEATHER])
    coverage = result.coverage * major.coverage.min(axis=1)
    return Results.of(data, final, coverage, {"reason": np.array(reasons, object)[which]})
