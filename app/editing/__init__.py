"""Operators' edits: checking them, committing them, and listing them."""
