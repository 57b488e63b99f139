"""Primary and secondary organic carbon."""
