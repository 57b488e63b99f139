"""Instruments against each other."""
