"""The tables of multi-time PMF."""

from ...engine.sources import Table

SOURCES = Table("multitime_sources", "Each source's mass by multi-time PMF, µg/m³.")
OPTICS = Table(
    "multitime_optics", "Each source's Ångström exponent, MAC and absorption.", episodic=True
)
