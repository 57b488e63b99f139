"""When an alert opens and when it clears."""
