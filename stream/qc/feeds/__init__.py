"""What is wrong with one feed: silence, its clock, gaps and units."""
