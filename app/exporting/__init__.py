"""`supersite export`."""
