"""The files that instruments write. A module lists its formats in `FORMATS`."""
