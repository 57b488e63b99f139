"""The tables of instruments against each other."""

from ....connectors.catalogue import MASS
from ...engine.columns import ONE, Chart, Column
from ...engine.sources import Table

_PAIRS = {
    "acsm_smps": ("ACSM", "SMPS"),
    "acsm_marga": ("ACSM ions", "MARGA ions"),
    "acsm_marga_so4": ("ACSM sulfate", "MARGA sulfate"),
    "acsm_pm25": ("ACSM", "PM2.5"),
    "smps_pm25": ("SMPS", "PM2.5"),
    "marga_pm25": ("MARGA", "PM2.5"),
    "marga_ocec_pm25": ("MARGA and carbon", "PM2.5"),
}
RATIOS = Chart("Closure between instruments", "Daily median ratio", (*_PAIRS, "ce"))

CLOSURE = Table(
    "closure",
    "hourly closure",
    tuple(
        column
        for name, (first, second) in _PAIRS.items()
        for column in (
            Column(f"{name}_ratio", ONE, f"{first} over {second}", "diagnostic"),
            Column(f"{name}_mass", MASS, f"{first}, compared with {second}"),
            Column(f"{name}_reference", MASS, f"{second}, the reference for {first}"),
        )
    ),
    (Chart("Hourly closure", "Ratio", tuple(f"{name}_ratio" for name in _PAIRS)),),
    section="closure",
)
CLOSURE_DAILY = Table(
    "closure_daily",
    "daily closure",
    (
        *(Column(name, ONE, " over ".join(pair), "diagnostic") for name, pair in _PAIRS.items()),
        Column("ce", ONE, "Collection efficiency against the SMPS", "diagnostic"),
    ),
    (RATIOS,),
    section="closure",
)
EFFICIENCY = Table(
    "collection_efficiency",
    "ACSM scaled to the SMPS",
    (
        Column("ce", ONE, "Collection efficiency over 2 months", "diagnostic"),
        Column("{variable}", MASS, "{variable}", "part"),
    ),
    (
        Chart("Species by the moving efficiency", "Mass", ("{variable}",), "stack"),
        Chart("Moving collection efficiency", "Efficiency", ("ce",)),
    ),
    section="closure",
)
