"""Re-fits beside the live run, and which of them users see."""
