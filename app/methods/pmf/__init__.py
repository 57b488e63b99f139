"""Positive matrix factorisation."""
