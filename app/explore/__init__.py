"""Any stored variables in any of a few plots, for the live page and for Python alike."""
