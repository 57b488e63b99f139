"""Finding the profiles of a station's organic aerosol sources."""
