"""Organic aerosol sources on records that others made, scored by the names that a method gives."""
