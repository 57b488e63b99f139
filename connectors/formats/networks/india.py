"""India's Central Pollution Control Board, which gives gases by mass and NOx in ppb."""

from dataclasses import replace

from ..parsing.layout import Layout

_CPCB = Layout(
    "CPCB download",
    # `Temp` is the analysers' rack, and `AT` the air.
    columns={"temp.*": "rack_temp", "rf(mm)?": "rain", "sr(wmt?2)?": "solar_radiation"},
    units={"nox": "ppb", "co": "mg/m3", "*": "ug/m3"},
    zone="UTC+5:30",
    order="dmy",
)

FORMATS = [
    replace(
        _CPCB,
        titles=("fromdate", "todate", "(pm25|pm10|no2|ozone).*"),
        also=lambda file: "central" in file.remarks.lower() or file.table.has("ozone.*|nh3.*"),
    ),
    replace(
        _CPCB,
        titles=("stationid|city", "pm25", "nh3", "aqibucket"),
        adapt=lambda layout, table, _: replace(layout, columns={"stationid|city": "station"}),
    ),
]
