"""From a table's stamps to samples in UTC."""
