"""The tables of aerosol water."""

from ...engine.sources import Table

WATER = Table("water", "Hourly aerosol liquid water (µg/m³) and pH.")
