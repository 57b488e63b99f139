"""Aerosol water and pH."""
