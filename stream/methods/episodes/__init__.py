"""City-wide PM2.5 episodes."""
