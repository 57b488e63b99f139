"""The tables of aging in a chamber."""

from ...engine.sources import Table

SIGNALS = Table("aging_signals", "Each chamber feed in 2-minute means, or by spline if slower")
TABLE = Table("aging", "The 2-minute table: gases, particles, size modes, PTR-MS factors and OH")
EVOLUTION = Table("aging_model", "Each marked experiment as the kinetic model integrates it")
TERMS = Table("aging_terms", "The kinetic model's coefficients, per second", episodic=True)
STABILITY = Table("aging_stability", "Share of resamples that find each term", episodic=True)
