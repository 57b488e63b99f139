"""Limits on what a message may hold. All are well above what real sites send."""

MESSAGE_BYTES = 16 * 2**20
SAMPLE_VARIABLES = 5_000
FEED_VARIABLES = 20_000
STATIONS = 5_000
SAMPLE_DAYS = 35
MAGNITUDE = 1e30
FIRST_YEAR = 1950
