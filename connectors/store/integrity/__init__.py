"""Keeping a data folder whole: checksums, identity, upgrades, backups and salvage."""
