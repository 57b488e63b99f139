"""The tables of episodes."""

from ...engine.sources import Table

EPISODES = Table("episodes", "City-wide PM2.5 episodes", episodic=True)
