"""Precursors of oxygenated organic molecules."""
