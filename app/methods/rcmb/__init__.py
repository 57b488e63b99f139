"""Organic aerosol sources by rolling rCMB."""
