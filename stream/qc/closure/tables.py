"""The tables of instruments against each other."""

from ...engine.sources import Table

CLOSURE = Table("closure", "hourly mass by one instrument, by another, and their ratio")
CLOSURE_DAILY = Table("closure_daily", "each whole day's median of the closure ratios")
EFFICIENCY = Table(
    "collection_efficiency", "ACSM species by the 2-month moving efficiency against the SMPS"
)
