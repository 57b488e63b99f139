"""Finding the profiles of organic aerosol sources."""
