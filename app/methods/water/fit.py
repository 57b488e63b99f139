"""`supersite fit water` and `supersite.fit.water`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ....models.settings.water import WaterSettings
from ..method import method

if TYPE_CHECKING:
    from ...inputs.checked import FitInputs
    from ..result import FitResult


@method(WaterSettings)
def water(
    inputs: "FitInputs",
    gas_unit: Annotated[
        Literal["ug/m3", "ppb"], typer.Option(help="Unit of NH3, HNO3 and HCl in a bare column.")
    ] = "ug/m3",
) -> "FitResult":
    """Hourly aerosol liquid water and pH from ions, gases, temperature and humidity."""
    import numpy as np

    from ....connectors.exports.tables import value_columns
    from ....connectors.formats.joining import merge
    from ....models.water import CHEMISTRY, REQUIRED, WEATHER
    from ....stream.methods.water.rows import water_rows
    from ..result import FitResult
    from .report import water_report, water_summary

    settings = inputs.settings(inputs.site.water)
    units = {"nh3": "ppb", "hno3": "ppb", "hcl": "ppb"} if gas_unit == "ppb" else {}
    feeds = (settings.ion_feed, CHEMISTRY), (settings.weather_feed, WEATHER)
    ions, weather = inputs.hourly(*feeds, units=units)
    hourly = merge([ions.data, weather.data])
    hourly = hourly.select((*CHEMISTRY, *WEATHER))
    if absent := [name for name in REQUIRED if np.isnan(hourly.value(name)).all()]:
        raise ValueError(f"aerosol water needs {', '.join(absent)}, and the files have no value")
    hourly = hourly.take(np.flatnonzero(np.isfinite(hourly.select(CHEMISTRY).values).any(axis=1)))
    rows = water_rows(ions.take(np.isin(ions.data.start, hourly.start)), weather.data, settings)
    if np.isnan(rows.data.value("alwc")).all():
        raise ValueError("no hour has ions together with temp in °C and rh between 0 and 100 %")
    if np.nanmax(hourly.value("rh")) <= 1:
        raise ValueError("rh never exceeds 1: give it in per cent, not as a fraction")
    table = value_columns(rows.data) | {"coverage": rows.coverage[:, 0]} | dict(rows.labels)
    report = water_report(rows, hourly, settings, inputs.title, inputs.local_zone)
    return FitResult({"water.csv": table}, water_summary(rows), report)
