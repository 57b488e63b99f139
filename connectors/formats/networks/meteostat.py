"""Meteostat's weather records, whose wind is in km/h and whose pressure is at sea level."""

from ..parsing.layout import Layout

FORMATS = [
    Layout(
        "Meteostat table",
        titles=("prcp", "wspd", "wpgt", "tsun"),
        columns={"pres": "sea_level_pressure", "tavg": "temp"},
        units={"ws": "km/h"},
    )
]
