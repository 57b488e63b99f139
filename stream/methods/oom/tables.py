"""The tables of OOM precursors."""

from ...engine.sources import Table

OOM = Table("oom", "Oxygenated organic molecules by precursor and volatility")
