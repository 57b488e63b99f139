"""The files of networks and archives. A module lists its formats in `FORMATS`."""
