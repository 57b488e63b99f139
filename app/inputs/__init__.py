"""Users' files, read and checked by the config's rules."""
