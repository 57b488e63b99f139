"""The tables of episodes."""

from ....connectors.catalogue import MASS
from ...engine.columns import ONE, ORGANIC_CARBON, Chart, Column, text
from ...engine.sources import Table

EPISODES = Table(
    "episodes",
    "city-wide PM2.5 episodes",
    (
        Column("hours", "h", "Length"),
        Column("mean", MASS, "Mean PM2.5"),
        Column("peak", MASS, "Peak PM2.5"),
        Column("max_min_ratio", ONE, "Highest station mean over the lowest"),
        Column("n_stations", ONE, "Stations"),
        Column("open", ONE, "Under way", "diagnostic"),
        text("id", "Name"),
        text("stations", "Stations that took part"),
        text("peak_station", "Station of the peak"),
        text("peak_time", "Time of the peak"),
        Column("{site}.poc", ORGANIC_CARBON, "POC at {site}"),
        Column("{site}.soc", ORGANIC_CARBON, "SOC at {site}"),
        Column("{site}.soc_share", ONE, "Share of SOC in POC and SOC at {site}"),
        Column("{site}.poc_mir", ONE, "POC at {site}, increment ratio"),
        Column("{site}.soc_mir", ONE, "SOC at {site}, increment ratio"),
        Column("{site}.{variable}@{feed}_mir", ONE, "{variable} at {site}/{feed}, increment ratio"),
        Column("{site}.{variable}_mir", ONE, "{variable} at {site}, increment ratio"),
        Column("{site}.{variable}@{feed}", MASS, "{variable} at {site}/{feed}"),
        # What the catalogue does not know is an OA source.
        Column("{site}.{variable}", MASS, "{variable} at {site}"),
    ),
    (Chart("PM2.5 in episodes", "PM2.5", ("mean", "peak")),),
    episodic=True,
)
