"""From raw samples to checked hourly means, and what is wrong with them."""
