"""Samples, their versions, and the edits that act on them."""
