"""The tables of organic aerosol sources."""

from ...engine.sources import Table

OA_SOURCES = Table("oa_sources", "organic aerosol by source, and the residual")
OA_DIAGNOSTICS = Table("oa_diagnostics", "measured organics, and how well the sources explain them")
