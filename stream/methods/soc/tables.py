"""The tables of the POC/SOC split."""

from ...engine.sources import Table

CARBON = Table("carbon", "Primary and secondary organic carbon")
